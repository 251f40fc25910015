"""Views that know which environment they came from.

An environment writes each observation to a new buffer, so a function bound to one observation's
memory would be stale after a step. The arrays made here, and every view taken of them, have an
`_Origin` at the end of their `base` chain. That lets `abreast.spaces.build_*` find the same
elements in the environment's latest buffer, however the user has sliced or regrouped them.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from abreast._structured.layout import Layout


class _Origin:
    __slots__ = ("__array_interface__", "attribute", "block", "source")

    def __init__(self, block: NDArray[Any], source: object, attribute: str) -> None:
        self.__array_interface__ = block.__array_interface__
        self.block = block
        # Weak, because the collector cannot see a cycle that runs through an array.
        self.source = weakref.ref(source)
        self.attribute = attribute


class Trail(NamedTuple):
    """A view lies in `block`, and `getattr(source, attribute)` is the block that replaced it."""

    source: object
    attribute: str
    block: NDArray[Any]


def mark(block: NDArray[Any], source: object, attribute: str) -> NDArray[Any]:
    """A view of the C-contiguous `block` whose own views follow `getattr(source, attribute)`."""
    return np.asarray(_Origin(block, source, attribute))


def follow(layout: Layout, flat: NDArray[Any], source: object) -> Any:
    """The nest of views of `flat`, marked to follow `source.observation_flat`."""
    return layout.unflatten(mark(flat, source, "observation_flat"))


def trail_of(leaf: Any) -> Trail | None:
    """None unless `leaf` is a view of a marked block whose source is alive."""
    while isinstance(leaf, np.ndarray):
        leaf = leaf.base
    if not isinstance(leaf, _Origin) or (source := leaf.source()) is None:
        return None
    return Trail(source, leaf.attribute, leaf.block)


def live(leaves: list[Any]) -> Callable[[], list[Any]]:
    """A function that returns the leaves, with each marked one moved to the latest block."""
    moving = [
        (index, leaf, trail, leaf.ctypes.data - trail.block.ctypes.data)
        for index, leaf in enumerate(leaves)
        if (trail := trail_of(leaf)) is not None and leaf.size > 0
    ]

    def latest() -> list[Any]:
        current = leaves.copy()
        for index, leaf, trail, offset in moving:
            block = getattr(trail.source, trail.attribute)
            current[index] = np.ndarray(leaf.shape, leaf.dtype, block, offset, leaf.strides)
        return current

    return latest if moving else lambda: leaves
