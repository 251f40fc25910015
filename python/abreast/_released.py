"""Keeps importable the private modules of earlier releases, because stored pickles name them."""

from __future__ import annotations

import importlib
import importlib.abc
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# Each released module that a pickle or a Gymnasium spec can name, and its name today.
MOVED = {
    "_batch": "_structured.batch",
    "_batch.batch": "_structured.batch.batch",
    "_buffer": "_structured.buffer",
    "_drawing": "_visualisation",
    "_drawing.modes": "_visualisation.modes",
    "_envs": "_tasks",
    "_envs.locomotion": "_tasks.locomotion.envs",
    "_envs.single": "_tasks.single",
    "_envs.vector": "_tasks.vector",
    "_errors": "_base.errors",
    "_extras": "_base.extras",
    "_layout": "_structured.layout",
    "_locomotion.checks": "_tasks.locomotion.checks",
    "_locomotion.own_terms": "_tasks.own.functions",
    "_moments": "_structured.moments",
    "_policy": "_policies",
    "_policy.controller": "_policies.controller",
    "_policy.policy": "_policies.policy",
    "_ray": "adapters._ray",
    "_rollout": "_training.rollout",
    "_structure": "_structured.structure",
}
_PRESENT = {f"abreast.{old}": f"abreast.{new}" for old, new in MOVED.items()}


class _Forwarder(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name in _PRESENT else None

    def exec_module(self, module: ModuleType) -> None:
        present = importlib.import_module(_PRESENT[module.__name__])
        vars(module)["__getattr__"] = lambda name: getattr(present, name)


# It goes first, or a folder that an upgrade left behind would pass for an empty package.
sys.meta_path.insert(0, _Forwarder())
