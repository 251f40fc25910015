"""One leaf of a layout, and its translation to and from Gymnasium's spaces and the C++ library."""

from __future__ import annotations

import dataclasses
import enum
import math
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from abreast._structured.structure import Path, name_of

# In the order of abreast::DType.
_DTYPES = [np.dtype(code) for code in "? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8".split()]  # noqa: SIM905


class Kind(enum.IntEnum):
    """The kinds of leaf, with the values of C++'s abreast::Space::Kind."""

    DICT = 0
    TUPLE = 1
    BOX = 2
    DISCRETE = 3
    MULTI_DISCRETE = 4
    MULTI_BINARY = 5


@dataclasses.dataclass(frozen=True, eq=False)
class Leaf:
    """Bounds are inclusive for every kind, and are scalars or have the leaf's shape."""

    kind: Kind
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    low: Any
    high: Any

    @classmethod
    def unbounded(cls, dtype: np.dtype[Any], shape: tuple[int, ...]) -> Leaf:
        if dtype.kind in "iu":
            return cls(Kind.BOX, dtype, shape, np.iinfo(dtype).min, np.iinfo(dtype).max)
        low, high = (False, True) if dtype.kind == "b" else (-np.inf, np.inf)
        return cls(Kind.BOX, dtype, shape, low, high)

    @classmethod
    def of(cls, value: Any, path: Path) -> Leaf:
        """From a space or an example array."""
        if isinstance(value, Leaf):
            return value
        if isinstance(value, spaces.Space):
            leaf = cls._of_space(value, path)
        else:
            array = np.asarray(value)
            leaf = cls.unbounded(array.dtype.newbyteorder("="), array.shape)
        if leaf.dtype not in _DTYPES:
            raise ValueError(
                f"{name_of(path)}: expected booleans, integers or floats of up to 64 bits, "
                f"got {type(value).__name__} with dtype {leaf.dtype}"
            )
        return leaf

    @classmethod
    def _of_space(cls, space: Any, path: Path) -> Leaf:
        low: Any
        high: Any
        if isinstance(space, spaces.Box):
            kind, low, high = Kind.BOX, space.low, space.high
        elif isinstance(space, spaces.Discrete):
            kind, low, high = Kind.DISCRETE, space.start, space.start + (space.n - 1)
        elif isinstance(space, spaces.MultiDiscrete):
            kind, low, high = Kind.MULTI_DISCRETE, space.start, space.start + (space.nvec - 1)
        elif isinstance(space, spaces.MultiBinary):
            kind, low, high = Kind.MULTI_BINARY, 0, 1
        else:
            raise ValueError(
                f"{name_of(path)}: a {type(space).__name__} space has no fixed layout; use Dict, "
                "Tuple, Box, Discrete, MultiDiscrete or MultiBinary"
            )
        dtype = np.dtype(space.dtype)
        shape = tuple(map(int, space.shape or ()))
        return cls(kind, dtype, shape, np.array(low, dtype), np.array(high, dtype))

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def is_categorical(self) -> bool:
        return self.kind in (Kind.DISCRETE, Kind.MULTI_DISCRETE)

    @property
    def is_continuous(self) -> bool:
        return self.dtype.kind == "f"

    def bounds(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """New arrays of the leaf's shape and dtype."""
        return np.full(self.shape, self.low, self.dtype), np.full(self.shape, self.high, self.dtype)

    def to_space(self) -> spaces.Space[Any]:
        low, high = self.bounds()
        dtype: Any = self.dtype
        if self.kind == Kind.DISCRETE:
            # Early versions of Gymnasium 1 have only int64, and no keyword for it.
            options = {} if dtype == np.int64 else {"dtype": dtype}
            return spaces.Discrete(int(high) - int(low) + 1, start=int(low), **options)
        if self.kind == Kind.MULTI_DISCRETE:
            return spaces.MultiDiscrete(high - low + 1, dtype=dtype, start=low)
        if self.kind == Kind.MULTI_BINARY:
            return spaces.MultiBinary(self.shape[0] if len(self.shape) == 1 else self.shape)
        return spaces.Box(low, high, self.shape, dtype)


def to_space(nest: Any) -> Any:
    """The Gymnasium space for dicts and tuples of Leaf or of spaces."""
    if isinstance(nest, dict):
        # Given a dict rather than pairs, Gymnasium would sort the keys.
        return spaces.Dict([(key, to_space(child)) for key, child in nest.items()])
    if isinstance(nest, tuple):
        return spaces.Tuple([to_space(child) for child in nest])
    return nest.to_space() if isinstance(nest, Leaf) else nest


def is_storable(key: Any) -> bool:
    return isinstance(key, str) or (
        isinstance(key, int | np.integer) and -(2**63) <= int(key) < 2**63
    )


def to_native(nest: Any, key: Any = "") -> tuple[Any, ...]:
    """Dicts and tuples of Leaf, as `_core.Layout` takes them."""
    if not is_storable(key):
        key = "/".join(map(str, key)) if isinstance(key, tuple) else repr(key)
    if isinstance(nest, dict):
        return Kind.DICT, key, [to_native(child, name) for name, child in nest.items()]
    if isinstance(nest, tuple):
        return Kind.TUPLE, key, [to_native(child) for child in nest]
    low, high = np.asarray(nest.low, nest.dtype), np.asarray(nest.high, nest.dtype)
    return nest.kind, key, _DTYPES.index(nest.dtype), nest.shape, low, high


def from_native(node: tuple[Any, ...]) -> Any:
    if node[0] == Kind.DICT:
        return {item[1]: from_native(item) for item in node[2]}
    if node[0] == Kind.TUPLE:
        return tuple(from_native(item) for item in node[2])
    dtype, shape = _DTYPES[node[2]], tuple(node[3].tolist())
    low, high = (bound.astype(dtype).reshape(shape if bound.size > 1 else ()) for bound in node[4:])
    return Leaf(Kind(node[0]), dtype, shape, low, high)
