"""The `build_*` functions whose work is one native call."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from abreast import _core
from abreast._structured.following import live, trail_of
from abreast._structured.layout import Layout
from abreast._structured.leaf import Leaf
from abreast._structured.structure import Structure, is_sequence, name_of
from abreast.spaces._direct import bounds_of, clip_leaves, layout_of, widened


def build_flatten(
    data_nested: Any,
    data_flat: NDArray[Any] | None = None,
    *,
    order: Literal["C", "F"] = "C",
    is_reversed: bool | None = None,
    lossy: bool = False,
) -> Callable[..., None]:
    """A function that copies the nest into a flat array, in the order of `tree.flatten`.

    Args:
        data_nested: The nest to bind.
        data_flat: The flat array to bind. If None, the function takes one on each call. Its axes
            before the last are batch axes, which every leaf must have too.
        order: How a leaf of several axes is unravelled.
        is_reversed: Whether to copy from the flat array into the nest instead. By default, only if
            `data_flat` is None.
        lossy: Whether a cast to or from an integer type may change a value.
    """
    if order not in ("C", "F"):
        raise ValueError(f"order must be 'C' or 'F', got {order!r}")
    if is_reversed is None:
        is_reversed = data_flat is None
    whole = Layout(data_nested)
    leaves = _bindable(whole._structure, data_nested)

    @functools.cache
    def layout_for(flat_axes: int) -> Layout:
        batch_axes = max(0, flat_axes - 1)
        return whole._with(
            Leaf.unbounded(leaf.dtype, leaf.shape[batch_axes:]) for leaf in whole._leaves
        )

    fortran = order == "F"
    if data_flat is not None:
        flat = _shared(data_flat)
        sources, targets = (flat, leaves) if is_reversed else (leaves, flat)
        return _bind(layout_for(flat.ndim), sources, targets, None, lossy, fortran)

    latest = live(leaves)

    def replay(data_flat: Any) -> None:
        flat = np.asarray(data_flat) if is_reversed else _shared(data_flat)
        sources, targets = (flat, latest()) if is_reversed else (latest(), flat)
        _core.transfer(layout_for(flat.ndim)._native, sources, targets, None, lossy, fortran)

    return replay


def build_copyto(dst: Any, *, lossy: bool = False) -> Callable[[Any], None]:
    """A function that copies its argument, a nest with the same keys and shapes, into `dst`."""
    layout = Layout(dst)
    return _bind_targets(layout, _bindable(layout._structure, dst), None, lossy)


def build_clip(data: Any, space: Any) -> Callable[[], Any]:
    """A function that returns `clip(data, space)`, a new nest each time."""
    layout = layout_of(space)
    latest = live(_bindable(layout._structure, data))
    forms = [(leaf.shape, leaf.dtype) for leaf in clip_leaves(layout, latest())]
    native, bounds, nest = layout._native, bounds_of(layout), layout._structure.nest

    def replay() -> Any:
        clipped = [np.empty(shape, dtype) for shape, dtype in forms]
        _core.transfer(native, latest(), clipped, bounds, False, False)
        return nest(clipped)

    return replay


def build_contains(
    data: Any, space: Any, tol_abs: float = 0.0, tol_rel: float = 0.0
) -> Callable[[], bool]:
    """A function that returns `contains(data, space, tol_abs, tol_rel)`."""
    layout = widened(layout_of(space), tol_abs, tol_rel)
    leaves = _bindable(layout._structure, data)
    trails = [trail_of(leaf) for leaf in leaves]
    return _core.bound_contains(layout._native, leaves, bounds_of(layout), trails)


def build_normalize(
    space: Any,
    dst: Any,
    src: Any = None,
    *,
    ignore_unbounded: bool = False,
    is_reversed: bool = False,
) -> Callable[..., None]:
    """A function that writes `src` to `dst`, with each element's bounds mapped onto [-1, 1].

    Args:
        space: Has the bounds.
        dst: A nest of floating-point arrays. It may be `src`.
        src: If None, the function takes the nest on each call.
        ignore_unbounded: Whether elements with infinite or equal bounds are copied as they are.
            Otherwise they are an error.
        is_reversed: Whether to map [-1, 1] onto the bounds instead.
    """
    layout = layout_of(space)
    transform = layout._transform(False, True, ignore_unbounded, is_reversed)
    targets = _bindable(layout._structure, dst)
    if src is None:
        return _bind_targets(layout, targets, transform)
    return _bind(layout, _bindable(layout._structure, src), targets, transform)


def _shared(value: Any) -> NDArray[Any]:
    """An array on the value's own memory. Scalars are let through, since they never change."""
    if is_sequence(value):
        raise ValueError(f"only an array can be bound, got {type(value).__name__}")
    array = np.asarray(value)
    if np.isscalar(value):
        array.flags.writeable = False
    return array


def _bindable(structure: Structure, nest: Any) -> list[NDArray[Any]]:
    arrays = []
    for path, leaf in zip(structure.paths, structure.leaves(nest), strict=True):
        try:
            arrays.append(_shared(leaf))
        except ValueError as error:
            raise ValueError(f"{name_of(path)}: {error}") from None
    return arrays


def _bind(
    layout: Layout,
    sources: Any,
    targets: Any,
    transform: _core.Transform | None,
    lossy: bool = False,
    fortran: bool = False,
) -> Callable[[], None]:
    """Each side is a list of leaves or a flat array."""

    def trails(side: Any) -> list[Any]:
        leaves = side if isinstance(side, list) else [side] * len(layout.paths)
        return [trail_of(leaf) for leaf in leaves]

    native = layout._native
    bound = _core.bound_transfer(
        native, sources, targets, transform, lossy, fortran, trails(sources)
    )
    if not any(trails(targets)):
        return bound
    # The targets move to a new buffer at each step, which can change how they overlap the sources.
    # So the transfer is planned again on each call.
    latest_sources, latest_targets = _live_side(sources), _live_side(targets)
    return lambda: _core.transfer(
        native, latest_sources(), latest_targets(), transform, lossy, fortran
    )


def _live_side(side: Any) -> Callable[[], Any]:
    if isinstance(side, list):
        return live(side)
    latest = live([side])
    return lambda: latest()[0]


def _bind_targets(
    layout: Layout, targets: list[Any], transform: _core.Transform | None, lossy: bool = False
) -> Callable[[Any], None]:
    _bind(layout, targets, targets, transform)  # Only to report a bad destination now.
    latest, leaves, native = live(targets), layout._structure.leaves, layout._native
    return lambda src: _core.transfer(native, leaves(src), latest(), transform, lossy, False)
