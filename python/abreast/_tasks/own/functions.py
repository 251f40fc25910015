"""A user's functions, with what is known of each: its kind, its line, and its program."""

from __future__ import annotations

import dataclasses
import functools
import inspect
import math
import traceback
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from abreast import _core
from abreast._tasks.locomotion.checks import nearest
from abreast._tracing import Traced
from abreast._tracing.side_effects import is_users_file

Functions = Mapping[str, Callable[[Any], Any]]
Shape = tuple[int, ...]

# Each kind of function, and the batch call that serves it. They run in this order.
STAGES = {
    "reset": "reset",
    "terminations": "terminations",
    "rewards": "rewards",
    "metrics": "rewards",
    "update": "update",
    "observations": "observe",
    "critic_observations": "observe",
}
ASSIGNING = ("reset", "update")


class TermError(ValueError):
    """Its message names the term already."""


def check_functions(kind: str, functions: Any) -> None:
    if not isinstance(functions, Mapping) or not all(
        isinstance(name, str) and callable(function) for name, function in functions.items()
    ):
        raise ValueError(f"{kind} must be a dict from names to functions of the batch")


@dataclasses.dataclass
class OwnTerms:
    """The locomotion task's keywords."""

    rewards: Functions = dataclasses.field(default_factory=dict)
    terminations: Functions = dataclasses.field(default_factory=dict)
    observations: Functions = dataclasses.field(default_factory=dict)
    critic_observations: Functions = dataclasses.field(default_factory=dict)
    metrics: Functions = dataclasses.field(default_factory=dict)
    trace: bool = False

    def __post_init__(self) -> None:
        for kind in vars(self).keys() & STAGES.keys():
            check_functions(kind, getattr(self, kind))


@dataclasses.dataclass
class Function:
    kind: str
    name: str
    call: Callable[[Any], Any]
    program: _core.Program | None = None  # None while it runs in Python

    # What its calls have shown.
    width: int | None = None
    rounds_to_float32: bool = False
    counts_calls: bool = False
    reads: set[str] = dataclasses.field(default_factory=set)
    sets: set[str] = dataclasses.field(default_factory=set)
    memory: dict[str, int] = dataclasses.field(default_factory=dict)
    bounds_by_robot: dict[int, bool] = dataclasses.field(default_factory=dict)  # of each draw

    @property
    def label(self) -> str:
        return self.kind if self.kind in ASSIGNING else f"{self.kind}[{self.name!r}]"

    def place(self, error: BaseException | None = None) -> tuple[str, int]:
        """The user's line that an error came from, or else the function's first."""
        frames = traceback.extract_tb(error.__traceback__) if error else []
        for frame in reversed(frames):
            if is_users_file(frame.filename):
                return frame.filename, frame.lineno or 0
        inner: Any = inspect.unwrap(self.call)
        while isinstance(inner, functools.partial):
            inner = inner.func
        code = getattr(inner, "__code__", None) or getattr(type(inner).__call__, "__code__", None)
        return (code.co_filename, code.co_firstlineno) if code else ("<built-in>", 0)

    def origin(self, error: BaseException | None = None) -> str:
        return "{}:{}".format(*self.place(error))

    def error(self, complaint: str) -> TermError:
        return TermError(f"{self.label} {complaint} ({self.origin()})")

    def outputs(
        self, result: Any, robots: int, settable: Mapping[str, tuple[str, Shape]], flattens: bool
    ) -> dict[str, Any]:
        """What it returned, as rows by the names of a program's ports."""
        if self.kind in ASSIGNING:
            return dict(self._assignments(result, robots, settable))
        values = self._array(result, "")
        many = self.kind not in ("rewards", "terminations")
        fits = values.ndim == 1 or (many and (values.ndim == 2 or (flattens and values.ndim > 2)))
        width = math.prod(values.shape[1:]) if many else 1
        if not fits or len(values) != robots or not 0 < width == (self.width or width):
            wanted = (robots, self.width or max(width, 1)) if many else (robots,)
            raise self.error(f"must have shape {wanted}, not {values.shape}")
        self.width = width
        return {"value": values.reshape(robots, width)}

    def _assignments(
        self, result: Any, robots: int, settable: Mapping[str, tuple[str, Shape]]
    ) -> Iterator[tuple[str, Any]]:
        if not isinstance(result, Mapping | None):
            raise self.error(f"must return a dict of new values, not {type(result).__name__}")
        for key, given in (result or {}).items():
            if key not in settable:
                raise self.error(
                    f"returns {key!r}, which is no writable field, parameter or state"
                    f"{nearest(key, settable)}"
                )
            (port, shape), values = settable[key], self._array(given, f"[{key!r}]")
            if math.prod(shape) == 1 and values.shape in [(robots,), (robots, 1)]:
                values = values.reshape(robots, *shape)
            if values.shape not in [(robots, *shape), (1, *shape), shape, ()]:
                raise self.error(
                    f"must give {key!r} the shape {(robots, *shape)} or {shape}, not {values.shape}"
                )
            yield port, np.broadcast_to(values, (robots, *shape)).reshape(robots, math.prod(shape))

    def _array(self, result: Any, key: str) -> Any:
        values = result if isinstance(result, Traced) else np.asarray(result)
        if values.dtype.kind not in "biuf":
            raise self.error(f"must give real numbers{key and ' for ' + key}, not {result!r:.60}")
        return values


def functions_of(terms: Any) -> list[Function]:
    """Of a Task, or of OwnTerms."""
    found = []
    for kind in STAGES:
        given = getattr(terms, kind, None) or {}
        named = {kind: given} if callable(given) else given
        found += [Function(kind, name, call) for name, call in named.items()]
    return found
