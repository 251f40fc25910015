"""Checks on users' arguments, on their way to the extension. Each failure is a ValueError."""

from __future__ import annotations

import hashlib
import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from abreast import _core


def whole_number(name: str, value: Any, least: int, most: int = 2**63 - 1) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise ValueError(f"{name} must be a whole number, not {value!r}") from None
    if not least <= number <= most:
        bound = f"at least {least}" if number < least else f"at most {most}"
        raise ValueError(f"{name}={number}: it must be {bound}")
    return number


def is_float64(name: str, dtype: Any) -> bool:
    try:
        known = None if dtype is None else np.dtype(dtype).name
    except TypeError:
        known = None
    if known not in ("float32", "float64"):
        raise ValueError(f"{name} must be 'float32' or 'float64', not {dtype!r}")
    return bool(known == "float64")


def simulator_options(num_envs: Any, precision: Any, num_threads: Any) -> _core.SimulatorOptions:
    return _core.SimulatorOptions(
        whole_number("num_envs", num_envs, 1),
        is_float64("precision", precision),
        None if num_threads is None else whole_number("num_threads", num_threads, 1),
    )


def real_array(name: str, values: Any, *shapes: tuple[int, ...]) -> NDArray[Any]:
    """`values` as an array of real numbers that has one of the shapes. Nothing is broadcast."""
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} must have shape {shapes[0]}: {error}") from None
    if array.shape not in shapes:
        expected = " or ".join(map(str, shapes))
        raise ValueError(f"{name} must have shape {expected}, not {array.shape}")
    if array.dtype.kind not in "fiub":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}")
    return array


def env_mask(name: str, mask: Any, num_envs: int) -> NDArray[np.bool_] | None:
    if mask is None:
        return None
    array = real_array(name, mask, (num_envs,))
    if array.dtype != np.bool_:
        raise ValueError(f"{name} must hold a bool for each environment, not {array.dtype}")
    return array


def seed_word(seed: Any) -> int | None:
    """A seed of any size as 64 bits."""
    if seed is None:
        return None
    number = whole_number("seed", seed, 0, 2**4096)
    if number < 2**64:
        return number
    return int.from_bytes(hashlib.blake2b(hex(number).encode(), digest_size=8).digest(), "little")


def snapshot_bytes(snapshot: Any) -> bytes:
    if not isinstance(snapshot, bytes | bytearray | memoryview):
        raise ValueError(f"expected the bytes from snapshot(), not {type(snapshot).__name__}")
    return bytes(snapshot)
