"""Layout: the one order in which a nest's values lie in a flat array."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from abreast._structure import Structure


class Layout:
    """The order, shapes and dtypes of the leaves of a Gymnasium space or of an example nest."""

    def __init__(self, space: Any) -> None:
        self._structure = Structure(space)
        self.paths = self._structure.paths
        self._shapes = [leaf.shape for leaf in self._structure.leaves(space)]
        self._spans = []
        self.size = 0
        for shape in self._shapes:
            self._spans.append(slice(self.size, self.size + math.prod(shape)))
            self.size += math.prod(shape)

    def unflatten(self, flat: Any) -> Any:
        """The nest of views of `flat`, whose last axis has `size` values."""
        batch = flat.shape[:-1]
        return self._structure.nest(
            flat[..., span].reshape(batch + shape)
            for span, shape in zip(self._spans, self._shapes, strict=True)
        )

    def flatten(self, nest: Any) -> Any:
        """The nest's values in layout order, along the last axis."""
        rows = [
            np.reshape(leaf, (*np.shape(leaf)[: np.ndim(leaf) - len(shape)], math.prod(shape)))
            for leaf, shape in zip(self._structure.leaves(nest), self._shapes, strict=True)
        ]
        return np.concatenate(rows, axis=-1)
