"""Layouts and leaves as several wrappers need them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from abreast import _core
from abreast._structured.layout import Layout
from abreast._structured.leaf import Kind, Leaf
from abreast._structured.structure import name_of


def checked_leaves(layout: Layout, nest: Any, batch_shape: tuple[int, ...]) -> list[Any]:
    """The nest's leaves. The first is checked here, and a transfer holds the others to it."""
    leaves = layout._structure.leaves(nest)
    if leaves and np.shape(leaves[0]) != (expected := batch_shape + layout._leaves[0].shape):
        raise ValueError(
            f"{name_of(layout.paths[0])}: expected shape {expected}, got {np.shape(leaves[0])}"
        )
    return leaves


def flat_layout(layout: Layout, dtype: DTypeLike | None) -> Layout:
    """One Box with the bounds of all the leaves."""
    low = layout.flatten(layout.low, dtype=dtype, lossy=True)
    high = layout.flatten(layout.high, dtype=dtype, lossy=True)
    return Layout(Leaf(Kind.BOX, low.dtype, low.shape, low, high))


def floating_dtype(leaf: Leaf) -> np.dtype[Any]:
    return leaf.dtype if leaf.is_continuous else np.dtype(np.float32)


def normalized(leaf: Leaf) -> Leaf:
    """Gives bounds of -1 and 1, except to the elements that normalisation leaves unchanged."""
    low, high = leaf.bounds()
    scaled = np.isfinite(low) & np.isfinite(high) & (low < high)
    bounds = np.where(scaled, -1.0, low), np.where(scaled, 1.0, high)
    return Leaf(Kind.BOX, floating_dtype(leaf), leaf.shape, *bounds)


class Split:
    """Divides a layout's leaves into those that a transform applies to, and those only copied."""

    def __init__(self, layout: Layout, applies: Callable[[Leaf], bool]) -> None:
        self._whole = layout
        self._applies = [applies(leaf) for leaf in layout._leaves]
        named = list(zip(layout.paths, layout._leaves, strict=True))
        self.chosen = Layout(dict(self.pick(named)))
        self._others = Layout(dict(self.pick(named, chosen=False)))

    def pick(self, items: list[Any], chosen: bool = True) -> list[Any]:
        return [
            item for item, applies in zip(items, self._applies, strict=True) if applies == chosen
        ]

    def changed(self, change: Callable[[Leaf], Leaf]) -> Layout:
        """The whole layout, with each chosen leaf changed."""
        pairs = zip(self._whole._leaves, self._applies, strict=True)
        return self._whole._with(change(leaf) if applies else leaf for leaf, applies in pairs)

    def transfer(
        self, sources: list[Any], targets: list[Any], transform: _core.Transform | None
    ) -> None:
        native = self.chosen._native
        _core.transfer(native, self.pick(sources), self.pick(targets), transform, False, False)
        if self._others.paths:
            others = self.pick(sources, chosen=False), self.pick(targets, chosen=False)
            _core.transfer(self._others._native, *others, None, False, False)
