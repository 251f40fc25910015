"""Checks on a task file's values. Each returns the plain value, or raises `MistakeError`."""

from __future__ import annotations

import difflib
import math
import numbers
import os
from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np

Check = Callable[[Any], Any]

UNLIMITED = 1e30


class MistakeError(ValueError):
    """What is wrong, and the keys that lead to it from the value that was being checked."""

    def __init__(self, cause: str, *path: str) -> None:
        super().__init__(cause)
        self.path = path


def rounded(value: float) -> float:
    """To three digits, which is all that a default in a task file deserves."""
    return float(f"{value:.3g}")


def under(key: str, check: Check, value: Any) -> Any:
    try:
        return check(value)
    except MistakeError as mistake:
        raise MistakeError(str(mistake), key, *mistake.path) from None


def nearest(word: Any, valid: Collection[str]) -> str:
    near = difflib.get_close_matches(str(word)[:120], valid, 1, cutoff=0)
    return f"; did you mean {near[0]!r}?" if near else ""


def _refuse(value: Any, wanted: str) -> MistakeError:
    return MistakeError(f"it must be {wanted}, not {value!r:.80}")


def number(least: float = -math.inf, most: float = math.inf, *, limit: bool = False) -> Check:
    """A `limit` may be infinite."""
    wanted = "a number" if limit else "a finite number"
    if least > -math.inf:
        wanted += f" from {least:g}" + (f" to {most:g}" if most < math.inf else " up")

    def check(value: Any) -> float:
        if isinstance(value, bool) or not isinstance(value, numbers.Real):
            raise _refuse(value, wanted)
        real: Any = value
        bounded = float(min(max(real, -UNLIMITED), UNLIMITED))
        if not (least <= bounded <= most and (limit or abs(bounded) < UNLIMITED)):
            raise _refuse(value, wanted)
        return bounded

    return check


def whole(least: int, most: int) -> Check:
    def check(value: Any) -> int:
        if isinstance(value, bool) or not isinstance(value, numbers.Integral):
            raise _refuse(value, "a whole number")
        if not least <= int(value) <= most:
            raise _refuse(value, f"from {least} to {most}")
        return int(value)

    return check


def switch(value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise _refuse(value, "true or false")
    return bool(value)


def text(value: Any) -> str:
    if not isinstance(value, str | os.PathLike):
        raise _refuse(value, "text in quotation marks")
    return str(os.fspath(value))


def choice(*words: str) -> Check:
    def check(value: Any) -> str:
        if text(value) not in words:
            raise _refuse(value, " or ".join(map(repr, words)))
        return text(value)

    return check


def several(each: Check, least: int = 0, most: int = 1000, *, distinct: bool = False) -> Check:
    def check(value: Any) -> list[Any]:
        if not isinstance(value, list | tuple) and np.ndim(value) != 1:
            raise _refuse(value, "a list in square brackets")
        if not least <= len(value) <= most:
            raise _refuse(value, f"a list of {least} to {most} items")
        items = [each(item) for item in value]
        if distinct and len(set(items)) < len(items):
            raise MistakeError(f"it lists {max(items, key=items.count)!r} twice")
        return items

    return check


def interval(least: float = -math.inf, most: float = math.inf) -> Check:
    """[low, high], or one number for both."""
    end = number(least, most)

    def check(value: Any) -> list[float]:
        ends = [end(value)] * 2 if np.isscalar(value) else several(end)(value)
        if len(ends) != 2 or ends[0] > ends[1]:
            raise _refuse(value, "[low, high]")
        return ends

    return check


def by_name(each: Check) -> Check:
    def check(value: Any) -> dict[str, Any]:
        if not isinstance(value, Mapping):
            raise _refuse(value, "a table")
        return {text(name): under(str(name), each, item) for name, item in value.items()}

    return check


def by_joint(each: Check) -> Check:
    """One value for all joints, or a table by name."""
    return lambda value: by_name(each)(value) if isinstance(value, Mapping) else each(value)


def table(
    keys: Mapping[str, Check], sections: Mapping[str, Collection[str]] | None = None
) -> Check:
    """`sections` are other tables with their keys, where one that is unknown here may belong."""

    def check(value: Any) -> dict[str, Any]:
        if not isinstance(value, Mapping):
            raise _refuse(value, "a table")
        for key in value:
            if key not in keys:
                homes = [f"[{name}]" for name, others in (sections or {}).items() if key in others]
                hint = f" There is one in {' and '.join(homes)}" if homes else ""
                raise MistakeError(f"there is no such key{nearest(key, keys)}{hint}", str(key))
        return {key: under(key, keys[key], item) for key, item in value.items()}

    return check
