"""Buffer: one block of memory, seen as a nest, by path, and flat."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from abreast import _core
from abreast._structured.structure import Path

if TYPE_CHECKING:
    from abreast._structured.layout import Layout


class Cut(NamedTuple):
    """Where a leaf lies along the last axis of a flat array."""

    key: tuple[Any, ...]
    shape: tuple[int, ...] | None  # None if indexing alone gives the leaf's shape.

    @classmethod
    def of(cls, start: int, shape: tuple[int, ...]) -> Cut:
        if not shape:
            return cls((..., start), None)
        return cls((..., slice(start, start + math.prod(shape))), shape if shape[1:] else None)


def cut(flat: Any, where: Cut) -> Any:
    """Always a view, since splitting one axis needs no copy whatever its stride."""
    key, shape = where
    return flat[key] if shape is None else flat[key].reshape((*flat.shape[:-1], *shape))


class Buffer:
    """Memory for a batch of a layout's values, as `Layout.allocate` returns it.

    The leaves of one dtype lie side by side in a segment, which starts on a 64-byte boundary.
    """

    def __init__(self, layout: Layout, batch_shape: int | Sequence[int] = ()) -> None:
        self.layout = layout
        self.batch_shape = _as_shape(batch_shape)
        rows = math.prod(self.batch_shape)
        self._starts: list[int] = layout._native.segment_starts(rows).tolist()
        self._place(layout._native.allocate(rows))

    @property
    def tree(self) -> Any:
        """The nest of views."""
        return self.layout._structure.nest(self._views)

    @property
    def leaves(self) -> dict[Path, NDArray[Any]]:
        """The same views in one dict, keyed by `layout.paths`."""
        return dict(zip(self.layout.paths, self._views, strict=True))

    @property
    def segments(self) -> dict[np.dtype[Any], NDArray[Any]]:
        """For each dtype, a flat view of the leaves that have it."""
        return {segment.dtype: segment for segment in self._segments}

    @property
    def flat(self) -> NDArray[Any]:
        """The view of shape `(*batch_shape, size)`.

        Leaves of several dtypes have no such view. Each read then casts them into a new array,
        which is read-only because writing to it would change no leaf.
        """
        if len(self._segments) == 1:
            return self._segments[0]
        flat = np.empty((*self.batch_shape, self.layout.size), self.layout.dtype)
        _core.transfer(self.layout._native, self._views, flat, None, False, False)
        flat.flags.writeable = False
        return flat

    def __repr__(self) -> str:
        return f"Buffer({self.layout!r}, batch_shape={self.batch_shape})"

    # Pickled one by one, the views would no longer share memory.
    def __getstate__(self) -> tuple[Any, ...]:
        return self.layout, self.batch_shape, self._segments

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        Buffer.__init__(self, state[0], state[1])
        for segment, values in zip(self._segments, state[2], strict=True):
            segment[...] = values

    def _place(self, storage: NDArray[Any]) -> None:
        self._storage = storage
        self._segments: list[NDArray[Any]] = [
            np.ndarray((*self.batch_shape, size), dtype, storage, start)
            for (dtype, size), start in zip(self.layout._segments, self._starts, strict=False)
        ]
        self._views: list[NDArray[Any]] = [
            cut(self._segments[segment], where) for segment, where in self.layout._segment_cuts
        ]

    def _on(self, storage: NDArray[Any]) -> Buffer:
        """A buffer like this one, on other bytes."""
        other = object.__new__(Buffer)
        other.layout, other.batch_shape, other._starts = self.layout, self.batch_shape, self._starts
        other._place(storage)
        return other


def _as_shape(batch_shape: Any) -> tuple[int, ...]:
    lengths = tuple(batch_shape) if np.iterable(batch_shape) else (batch_shape,)
    if all(isinstance(length, int | np.integer) and length >= 0 for length in lengths):
        shape = tuple(map(int, lengths))
        if math.prod(shape) < 2**63:
            return shape
    raise ValueError(f"batch_shape must be non-negative integers that fit, got {batch_shape!r}")
