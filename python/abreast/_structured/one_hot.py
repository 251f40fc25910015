"""Discrete leaves as one-hot vectors, in the order of `gymnasium.spaces.flatten`."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from abreast._structured.leaf import Kind, Leaf
from abreast._structured.structure import Path, name_of


def widen(leaf: Leaf) -> Leaf:
    """The leaf that `encode` turns this one into."""
    if not leaf.is_categorical:
        return leaf
    return Leaf(Kind.BOX, leaf.dtype, (int(_counts(leaf).sum()),), 0, 1)


def encode(leaf: Leaf, path: Path, values: NDArray[Any]) -> NDArray[Any]:
    """`values` has batch axes and then the leaf's shape."""
    if not leaf.is_categorical:
        return values
    low, high = leaf.bounds()
    outside = (values < low) | (values > high)
    if outside.any():
        actual, least, most = (each[outside][0] for each in np.broadcast_arrays(values, low, high))
        raise ValueError(f"{name_of(path)}: expected a value from {least} to {most}, got {actual}")
    counts = _counts(leaf)
    batch = values.shape[: values.ndim - len(leaf.shape)]
    choices = np.subtract(values, low, dtype=np.int64).reshape(*batch, leaf.size)
    encoded = np.zeros((*batch, counts.sum()), leaf.dtype)
    np.put_along_axis(encoded, choices + (counts.cumsum() - counts), 1, axis=-1)
    return encoded


def _counts(leaf: Leaf) -> NDArray[np.int64]:
    low, high = leaf.bounds()
    return high.astype(np.int64).ravel() - low.astype(np.int64).ravel() + 1
