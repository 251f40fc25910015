"""The operations that resolve the structure on every call."""

from __future__ import annotations

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from abreast import _core, tree
from abreast._structured.layout import Layout
from abreast._structured.leaf import Leaf
from abreast._structured.structure import is_mapping, is_sequence


def zeros(space: Any, dtype: DTypeLike | None = None, enforce_bounds: bool = True) -> Any:
    """A new nest of zeros, or with `enforce_bounds` of the values nearest zero in the space."""
    layout = layout_of(space)
    leaves = [np.zeros(leaf.shape, dtype or leaf.dtype) for leaf in layout._leaves]
    _core.transfer(layout._native, leaves, leaves, layout._transform(enforce_bounds), True, False)
    return layout._structure.nest(leaves)


def fill(data: Any, fill_value: Any) -> None:
    """Sets every element of every leaf. An integer leaf must be able to hold the value."""
    if np.ndim(fill_value) != 0:
        raise ValueError(f"fill_value must be a scalar, got shape {np.shape(fill_value)}")
    copyto(data, tree.map_structure(lambda leaf: np.broadcast_to(fill_value, np.shape(leaf)), data))


def copyto(dst: Any, src: Any, *, lossy: bool = False) -> None:
    """Copies the leaves of `src` into those of `dst`.

    Either may be the sequence of leaves that `tree.flatten` gives for the other. With `lossy`, a
    cast to or from an integer type may change a value.
    """
    if _is_leaves_of(dst, src):
        dst = tree.unflatten_as(src, dst)
    elif _is_leaves_of(src, dst):
        src = tree.unflatten_as(dst, src)
    layout = Layout(dst)
    leaves = layout._structure.leaves
    _core.transfer(layout._native, leaves(src), leaves(dst), None, lossy, False)


def clip(data: Any, space: Any) -> Any:
    """A new nest, with each leaf clipped to its bounds. NaN stays NaN."""
    layout = layout_of(space)
    return layout._structure.nest(clip_leaves(layout, layout._structure.leaves(data)))


def contains(data: Any, space: Any, tol_abs: float = 0.0, tol_rel: float = 0.0) -> bool:
    """Whether every element is within its bounds. NaN is not.

    Floating-point bounds are widened by `tol_abs`, or by `tol_rel` times their distance if that is
    finite and more.
    """
    layout = widened(layout_of(space), tol_abs, tol_rel)
    return _core.contains(layout._native, layout._structure.leaves(data), bounds_of(layout))


def layout_of(space: Any) -> Layout:
    return space if isinstance(space, Layout) else Layout(space)


def bounds_of(layout: Layout) -> _core.Transform:
    bounds = layout._transform(clip=True)
    assert bounds is not None
    return bounds


def clip_leaves(layout: Layout, leaves: list[Any]) -> list[Any]:
    clipped = list(map(_room_for_clipped, leaves, layout._leaves))
    _core.transfer(layout._native, leaves, clipped, bounds_of(layout), False, False)
    return clipped


def _room_for_clipped(value: Any, leaf: Leaf) -> Any:
    array = np.asarray(value)
    # Floats keep their precision. Integers must be able to hold the bounds.
    if array.dtype.kind == "f":
        return np.empty(array.shape, array.dtype.type)
    return np.empty(array.shape, leaf.dtype)


def widened(layout: Layout, tol_abs: float, tol_rel: float) -> Layout:
    """The layout with tolerances added to its floating-point bounds."""
    if not (tol_abs >= 0 and tol_rel >= 0):
        raise ValueError(f"tolerances must not be negative, got {tol_abs} and {tol_rel}")
    if tol_abs == 0 and tol_rel == 0:
        return layout

    def widen(leaf: Leaf) -> Leaf:
        if not leaf.is_continuous:
            return leaf
        low, high = (bound.astype(np.float64) for bound in leaf.bounds())
        with np.errstate(over="ignore", invalid="ignore"):
            distance = high - low
            margin = np.maximum(tol_abs, tol_rel * np.where(np.isfinite(distance), distance, 0))
            return dataclasses.replace(leaf, dtype=low.dtype, low=low - margin, high=high + margin)

    return layout._with(map(widen, layout._leaves))


def _is_leaves_of(candidate: Any, nest: Any) -> bool:
    def is_branch(node: Any) -> bool:
        return is_mapping(node) or is_sequence(node)

    def is_flat(node: Any) -> bool:
        return is_sequence(node) and not any(map(is_branch, node))

    return is_flat(candidate) and is_branch(nest) and not is_flat(nest)
