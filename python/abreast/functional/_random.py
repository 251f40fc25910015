"""Random streams as arrays: each row is a key and a counter, as in cpp/src/base/random.h."""

from __future__ import annotations

import math
import secrets
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from abreast._base import arguments

Words = NDArray[np.uint64]
_Size = int | tuple[int, ...] | None


def _mix(x: Words) -> Words:
    x = x + np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ x >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ x >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return x ^ x >> np.uint64(31)


def _word(seed: Any) -> int:
    word = arguments.seed_word(seed)
    return secrets.randbits(64) if word is None else word


def streams(seed: Any, shape: tuple[int, ...]) -> Words:
    """A stream for each place of `shape`, as Gymnasium's `reset` gives for a seed or a list."""
    count = math.prod(shape)
    if np.ndim(seed) == 0:
        seeds, numbers = [_word(seed)], np.arange(count, dtype=np.uint64)
    elif np.shape(seed) == shape == (count,):
        seeds, numbers = [_word(one) for one in seed], np.zeros(count, np.uint64)
    else:
        each = f", a seed for each of {count} environments" if len(shape) == 1 else ""
        raise ValueError(
            f"expected one seed{each} or a state's rng, not something of shape {np.shape(seed)}"
        )
    rng = np.zeros((count, 2), np.uint64)
    rng[:, 0] = _mix(_mix(np.array(seeds, np.uint64)) ^ _mix(~numbers))
    return rng.reshape(*shape, 2)


def is_rng(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype == np.uint64 and value.shape[-1:] == (2,)


def advanced(rng: Words) -> Words:
    return rng + np.array([0, 1], np.uint64)


class Draws:
    """Any amount of random numbers for each environment, all from one word of its stream.

    Results have the batch's axis, and then `size`, which defaults to the arguments' shape.
    """

    def __init__(self, rng: Words) -> None:
        if not is_rng(rng) or rng.ndim != 2:
            raise ValueError("expected the rng that reset was given, or state.rng")
        self._keys = _mix(rng[:, :1] ^ _mix(rng[:, 1:]))
        self._used = 0

    def _fractions(self, size: _Size, *parameters: ArrayLike) -> NDArray[np.float64]:
        shape = np.broadcast_shapes(*(map(np.shape, parameters) if size is None else [size]))
        counters = np.arange(self._used, self._used + math.prod(shape), dtype=np.uint64)
        self._used += len(counters)
        bits = _mix(self._keys ^ _mix(counters)) >> np.uint64(11)
        return (bits.astype(np.float64) * 2.0**-53).reshape(len(self._keys), *shape)

    def uniform(self, low: ArrayLike = 0, high: ArrayLike = 1, size: _Size = None) -> NDArray[Any]:
        return np.asarray(np.add(low, np.subtract(high, low) * self._fractions(size, low, high)))

    def normal(self, loc: ArrayLike = 0, scale: ArrayLike = 1, size: _Size = None) -> NDArray[Any]:
        radius = np.sqrt(-2 * np.log1p(-self._fractions(size, loc, scale)))
        unit = radius * np.cos(2 * np.pi * self._fractions(size, loc, scale))
        return np.asarray(np.add(loc, np.multiply(scale, unit)))
