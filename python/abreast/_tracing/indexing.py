"""Indexing, also by indices that differ among robots, and the tables that they look into."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from abreast import _core
from abreast._tracing.array import Op, Trace, Traced


def _items_of(key: Any) -> list[Any]:
    """Traced items that are in fact constant become plain."""

    def plain(item: Any) -> Any:
        values = item.constant_values() if isinstance(item, Traced) else None
        return item if values is None else values

    return list(map(plain, key if isinstance(key, tuple) else (key,)))


def _axes_of(items: list[Any], ndim: int) -> list[int]:
    """The first axis that each item indexes."""

    def width(item: Any) -> int:
        if item is None or item is Ellipsis:
            return 0
        is_mask = not isinstance(item, slice | Traced) and np.asarray(item).dtype == bool
        return np.ndim(item) if is_mask else 1

    skipped = ndim - sum(map(width, items))
    widths = [skipped if item is Ellipsis else width(item) for item in items]
    return list(itertools.accumulate(widths, initial=0))


def _index_along(axis: int, shape: tuple[int, ...]) -> NDArray[np.intp]:
    return np.broadcast_to(
        np.arange(shape[axis]).reshape(-1, *[1] * (len(shape) - axis - 1)), shape
    )


def _flat_offsets(
    shape: tuple[int, ...], items: list[Any]
) -> tuple[NDArray[np.intp], Traced, Iterator[int]]:
    """Each selected element lies at the sum of a fixed and a traced offset.

    The iterator gives every value that the traced offset can take.
    """
    axes, strides = (
        _axes_of(items, len(shape)),
        [math.prod(shape[i + 1 :]) for i in range(len(shape))],
    )
    traced = [(place, axes[place]) for place, item in enumerate(items) if isinstance(item, Traced)]
    trace: Trace = items[traced[0][0]].trace
    offset: Any = 0
    for place, axis in traced:
        index, size = items[place], shape[axis]
        if index.dtype.kind != "i":
            trace.refuse("it selects by a mask, so the result's shape depends on the state")
        outside = np.moveaxis(~((index >= -size) & (index < size)), _robot_axis(index), 0)
        trace.faults.append(outside.reshape(trace.robots, -1).any(axis=1))
        offset = offset + np.where(index < 0, index + size, index) * strides[axis]

    key = [np.zeros(offset.shape, int) if isinstance(item, Traced) else item for item in items]
    fixed = sum(_index_along(axis, shape)[tuple(key)] * strides[axis] for axis in range(len(shape)))
    # NumPy says where the indices' own axes go in the result, by indexing a count of them.
    place, axis = traced[0]
    key[place] = np.arange(offset.size).reshape(offset.shape)
    which = _index_along(axis, (*shape[:axis], offset.size, *shape[axis + 1 :]))[tuple(key)]
    choices = itertools.product(*(range(0, shape[a] * strides[a], strides[a]) for _, a in traced))
    return np.asarray(fixed), offset.ravel()[which], map(sum, choices)


def _robot_axis(index: Traced) -> int:
    """A wrong guess mixes robots, which the graph then refuses."""
    if index.trace.robots not in index.shape:
        index.trace.refuse("it indexes by one robot's value")
    return index.shape.index(index.trace.robots)


def _get_item(array: Traced, key: Any) -> Traced:
    items = _items_of(key)
    if not any(isinstance(item, Traced) for item in items):
        return array.with_ids(array.ids[tuple(items)])
    fixed, offset, choices = _flat_offsets(array.shape, items)
    flat = array.ravel()
    result: Any = None
    for choice in choices:
        chosen = flat[fixed + choice]
        result = chosen if result is None else np.where(offset == choice, chosen, result)
    assert isinstance(result, Traced)
    return result


def _set_item(array: Traced, key: Any, value: Any) -> None:
    items, trace = _items_of(key), array.trace
    given = trace.lift(value).astype(array.dtype, copy=False)
    if not any(isinstance(item, Traced) for item in items):
        array.ids[tuple(items)] = given.ids
        return
    mask, *rest = items
    # With more axes, the value would have a row for each robot that the mask selects.
    if not isinstance(mask, Traced) or mask.dtype != bool or (rest and mask.ndim != 1):
        trace.refuse("it assigns at an index that depends on the state; np.where can choose")
    if not all(isinstance(item, int | slice) for item in rest):
        trace.refuse("it assigns at a mask and an array of indices; np.where can choose")
    part = array[(slice(None), *rest)]
    if mask.shape != part.shape[: mask.ndim] or given.ndim > part.ndim - mask.ndim:
        trace.refuse("it assigns a value for each element of a mask; np.where can choose")
    wide = mask.reshape(mask.shape + (1,) * (part.ndim - mask.ndim))
    part.ids[...] = trace.apply(Op.SELECT, wide, given, part).ids


Traced.get_item, Traced.set_item = staticmethod(_get_item), staticmethod(_set_item)


class Table:
    """A constant array that a traced index can look into. A float index is cut to a whole one."""

    def __init__(self, array: ArrayLike) -> None:
        self._array = np.asarray(array)
        if self._array.dtype.kind not in "biuf":
            raise ValueError(f"a table must hold real numbers, not {self._array.dtype}")
        self.shape = self._array.shape

    def __len__(self) -> int:
        return len(self._array)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self._array, dtype)

    def __getitem__(self, key: Any) -> Any:
        def whole(item: Any) -> Any:
            is_array = isinstance(item, np.ndarray | Traced)
            return item.astype(int) if is_array and item.dtype.kind == "f" else item

        items = list(map(whole, _items_of(key)))
        if not any(isinstance(item, Traced) for item in items):
            return self._array[tuple(items)]
        fixed, offset, _ = _flat_offsets(self.shape, items)
        trace, indices = offset.trace, (offset + fixed).ids
        # The array is kept with it, so that no other can take its identity.
        place = self._array.__array_interface__["data"][0], self._array.strides, self.shape
        if place not in trace.tables:
            trace.tables[place] = _core.Table(self._array), self._array
        ids = trace.graph.look_up(trace.tables[place][0], indices).reshape(indices.shape)
        return Traced(trace, ids, self._array.dtype)
