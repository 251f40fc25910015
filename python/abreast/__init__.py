"""Train robots on the CPU: MuJoCo's physics, one robot per SIMD lane."""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

from abreast import _envs, adapters, functional, spaces, tree, wrappers  # noqa: F401 (_envs registers tasks)
from abreast._batch import Batch
from abreast._buffer import Buffer
from abreast._core import Model, ModelError
from abreast._layout import Layout
from abreast._moments import RunningMoments
from abreast._policy import Controller, Policy
from abreast._rollout import rollout
from abreast._simulator import Simulator
from abreast.adapters._policy_adapter import PolicyAdapter
from abreast.adapters._time_step import PolicyStep, TimeStep

__version__ = "0.1.0"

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
    "TimeStep",
    "adapters",
    "functional",
    "rollout",
    "seals",
    "spaces",
    "testing",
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
