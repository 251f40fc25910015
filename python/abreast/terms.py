"""The built-in terms, and helpers for rotations, histories and running sums, for use in any task.

Each built-in term is a function of the view, such as `projected_gravity(view)`, without scale or
weight. Some take a setting: `velocity_tracking(view, tracking_width=0.3)`. Among a task's
`observations` a term sees the sensors' readings, and anywhere else the truth. docs/locomotion.md
lists them.

Quaternions are w, x, y, z along the last axis. All helpers can be traced.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from abreast import _core
from abreast._tasks.own.helpers import (
    history,
    quat_apply,
    quat_apply_inverse,
    quat_conjugate,
    quat_from_rotvec,
    quat_mul,
    quat_to_rotvec,
    running_sum,
    table,
)
from abreast._tasks.own.view import View


def _built_in(term: _core.BuiltinTerm) -> Callable[..., Any]:
    def function(view: View, **settings: float) -> Any:
        source = view._source
        for key in settings.keys() - term.settings.keys():
            raise TypeError(f"the term {term.name} has no setting {key!r}")
        if term.is_reward:
            argument = "".join(f"?{key}={float(value)!r}" for key, value in settings.items())
            return source.measured(f"reward.{term.name}{argument}")[:, 0]
        group = "actor" if source.function.kind in ("observations", "update") else "critic"
        return source.measured(f"{group}.{term.name}")

    function.__name__ = function.__qualname__ = term.name
    function.__doc__ = f"{term.meaning[0].upper()}{term.meaning[1:]}. Its unit is {term.unit}."
    return function


_BUILT_IN = {term.name: _built_in(term) for term in _core.builtin_terms()}
globals().update(_BUILT_IN)

__all__ = [
    "history",
    "quat_apply",
    "quat_apply_inverse",
    "quat_conjugate",
    "quat_from_rotvec",
    "quat_mul",
    "quat_to_rotvec",
    "running_sum",
    "table",
]
__all__.extend(_BUILT_IN)

if TYPE_CHECKING:

    def __getattr__(name: str) -> Callable[..., Any]: ...
