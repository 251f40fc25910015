"""Checks on users' arguments. Each failure is a ValueError."""

from __future__ import annotations

import copy
import math
from typing import Any, TypeVar, cast

import numpy as np
from gymnasium import spaces

from abreast._base import arguments

T = TypeVar("T")


def member(name: str, value: Any, space: spaces.Space[T]) -> T:
    """A copy of `value` in the space's own type. A float may be rounded, but not to an integer."""
    try:
        converted = _converted(value, space)
        if converted is not None and converted in space:
            return cast("T", converted)
    except (TypeError, ValueError, OverflowError):
        pass
    raise ValueError(f"{name} {value!r} is not in {space}")


def _converted(value: Any, space: spaces.Space[Any]) -> Any:
    if not isinstance(space, spaces.Box | spaces.Discrete | spaces.MultiDiscrete):
        return copy.deepcopy(value)
    given = arguments.real_array("it", value, space.shape or ())
    with np.errstate(over="ignore", invalid="ignore"):
        array = given.astype(space.dtype)
    if array.dtype.kind != "f" and not np.array_equal(array, given):
        return None
    return array[()] if isinstance(space, spaces.Discrete) else array


def number(name: str, value: Any, least: float = -math.inf, most: float = math.inf) -> float:
    result = float(arguments.real_array(name, value, ()))
    if not math.isfinite(result):
        raise ValueError(f"{name}={result}: it must be finite")
    if not least <= result <= most:
        bound = f"at least {least}" if result < least else f"at most {most}"
        raise ValueError(f"{name}={result}: it must be {bound}")
    return result
