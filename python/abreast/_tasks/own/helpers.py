"""Tables, histories and rotations for a task's functions. `abreast.terms` makes them public."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from abreast._base import arguments
from abreast._tasks.own.view import View
from abreast._tracing import Table, Traced

_MOST_HISTORY = 1000


def _array(values: Any) -> Any:
    return values if isinstance(values, Traced) else np.asarray(values)


def table(array: ArrayLike) -> Any:
    """A constant that a traced index can look into: `table(clip)[frame]`."""
    return Table(array)


def history(view: View, values: Any, length: int) -> Any:
    """The latest `length` of these values, oldest first, along a new second axis.

    An episode's first values also stand for those before it. A function must call this and
    `running_sum` in the same order each time.
    """
    length, newest = arguments.whole_number("length", length, 1, _MOST_HISTORY), _array(values)
    row = newest.reshape(len(newest), -1)
    width = row.shape[1]

    def step(earlier: Any, first: Any) -> Any:
        return np.where(first, np.tile(row, length), np.concatenate([earlier[:, width:], row], 1))

    return view._source.remember(step, length * width).reshape(len(row), length, *newest.shape[1:])


def running_sum(view: View, values: Any, decay: Any = 1.0) -> Any:
    """The sum of these values over the episode. At each step the old sum is first times `decay`."""
    newest = _array(values)

    def step(earlier: Any, first: Any) -> Any:
        total = np.where(first, 0, earlier).reshape(newest.shape) * decay + newest
        return total.reshape(earlier.shape)

    return view._source.remember(step, newest.size // len(newest)).reshape(newest.shape)


def quat_conjugate(quat: Any) -> Any:
    """The inverse of a rotation."""
    return _array(quat) * np.array([1.0, -1, -1, -1])


def quat_mul(a: Any, b: Any) -> Any:
    """The rotation by `b` and then by `a`."""
    (s, u), (t, v) = (np.split(_array(quat), [1], -1) for quat in (a, b))
    return np.concatenate(
        [s * t - np.sum(u * v, -1, keepdims=True), s * v + t * u + np.cross(u, v)], -1
    )


def quat_apply(quat: Any, vector: Any) -> Any:
    """Rotates a vector: from a frame with this orientation into the world."""
    scalar, axis = np.split(_array(quat), [1], -1)
    once = np.cross(axis, vector)
    return vector + 2 * (scalar * once + np.cross(axis, once))


def quat_apply_inverse(quat: Any, vector: Any) -> Any:
    """A vector of the world, in a frame with this orientation."""
    return quat_apply(quat_conjugate(quat), vector)


def quat_from_rotvec(rotvec: Any) -> Any:
    """The rotation about a vector by its length in rad."""
    half = np.linalg.norm(rotvec, axis=-1, keepdims=True) / 2
    return np.concatenate([np.cos(half), np.sinc(half / np.pi) / 2 * rotvec], -1)


def quat_to_rotvec(quat: Any) -> Any:
    """The axis of a rotation, times its angle of at most pi."""
    scalar, axis = np.split(_array(quat), [1], -1)
    sine = np.linalg.norm(axis, axis=-1, keepdims=True)
    angle = np.copysign(2 * np.arctan2(sine, abs(scalar)), scalar)
    return axis * angle / np.where(sine > 0, sine, 1)
