"""Train robots on the CPU: MuJoCo's physics, one robot per SIMD lane."""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

from abreast import _released, _tasks, adapters, functional, spaces, terms, tree, wrappers  # noqa: F401
from abreast._core import Model, ModelError
from abreast._policies import Controller, Policy
from abreast._simulation.simulator import Simulator
from abreast._structured.batch import Batch
from abreast._structured.buffer import Buffer
from abreast._structured.layout import Layout
from abreast._structured.moments import RunningMoments
from abreast._tasks.own.task import Task
from abreast._training.evaluation import evaluate
from abreast._training.rollout import rollout
from abreast._training.training import train
from abreast.adapters._policy_adapter import PolicyAdapter
from abreast.adapters._time_step import PolicyStep, TimeStep

__version__ = "0.2.0"

__all__ = [
    "Batch",
    "Buffer",
    "Controller",
    "Layout",
    "Model",
    "ModelError",
    "Policy",
    "PolicyAdapter",
    "PolicyStep",
    "RunningMoments",
    "Simulator",
    "Task",
    "TimeStep",
    "adapters",
    "evaluate",
    "functional",
    "rollout",
    "seals",
    "spaces",
    "terms",
    "testing",
    "train",
    "tree",
    "wrappers",
]

if TYPE_CHECKING:
    from abreast import seals, testing
else:

    def __getattr__(name: str) -> ModuleType:
        """These modules are loaded on first use."""
        if name in ("seals", "testing"):
            return importlib.import_module(f"abreast.{name}")
        raise AttributeError(f"module 'abreast' has no attribute {name!r}")
