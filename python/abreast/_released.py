"""Keeps importable the private modules of earlier releases, because stored pickles name them."""

from __future__ import annotations

import importlib
import importlib.abc
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# A released module or package, and its name today. The first that matches applies.
MOVED = {
    "_arguments": "_base.arguments",
    "_batch": "_structured.batch",
    "_buffer": "_structured.buffer",
    "_drawing": "_visualisation",
    "_envs.locomotion": "_tasks.locomotion.envs",
    "_envs": "_tasks",
    "_errors": "_base.errors",
    "_following": "_structured.following",
    "_layout": "_structured.layout",
    "_leaf": "_structured.leaf",
    "_locomotion": "_tasks.locomotion",
    "_moments": "_structured.moments",
    "_one_hot": "_structured.one_hot",
    "_policy": "_policies",
    "_rollout": "_training.rollout",
    "_simulator": "_simulation.simulator",
    "_structure": "_structured.structure",
}


def _present_name(name: str) -> str | None:
    for old, new in MOVED.items():
        if f"{name}.".startswith(f"abreast.{old}."):
            return f"abreast.{new}{name.removeprefix(f'abreast.{old}')}"
    return None


class _Forwarder(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if _present_name(name) else None

    def exec_module(self, module: ModuleType) -> None:
        present = importlib.import_module(_present_name(module.__name__) or "")
        vars(module)["__getattr__"] = lambda name: getattr(present, name)


sys.meta_path.append(_Forwarder())
