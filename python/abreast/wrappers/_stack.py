"""The wrapper that stacks an episode's last observations."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from abreast import _core
from abreast._structured.buffer import Buffer
from abreast._structured.leaf import Kind, Leaf
from abreast.wrappers._observing import Arrival, ObservationWrapper


class StackObservation(ObservationWrapper):
    """Gives each leaf an axis of its last `depth` values, oldest first, after any batch axis.

    Before an episode has that many, `fill` stands in: its "first" observation, or "zeros". Nothing
    of an earlier episode is ever shown.
    """

    def __init__(self, env: Any, depth: int, fill: Literal["first", "zeros"] = "first") -> None:
        super().__init__(env, depth=depth, fill=fill)
        if not isinstance(depth, int | np.integer) or depth < 1:
            raise ValueError(f"depth must be a positive integer, got {depth!r}")
        if fill not in ("first", "zeros"):
            raise ValueError(f"fill must be 'first' or 'zeros', got {fill!r}")
        self._zeros = fill == "zeros"
        inner = self._inner
        self._produce(
            inner._with(_stacked(leaf, int(depth), self._zeros) for leaf in inner._leaves)
        )
        self._frame = inner.allocate(self._batch_shape)
        # Kept apart from the returned observation, which its holder is free to write to.
        self._history = self.layout.allocate(self._batch_shape)

    def _write(self, leaves: list[Any], out: Buffer, arrival: Arrival) -> None:
        _core.transfer(self._inner._native, leaves, self._frame._views, None, False, False)
        rows = len(arrival.restart)
        for views in zip(self._history._views, self._frame._views, out._views, strict=True):
            earlier, frames, later = (_as_bytes(view, rows) for view in views)
            _core.advance_history(earlier, frames, later, arrival.restart, self._zeros)
            if arrival.repeated is not None:
                later[arrival.repeated] = earlier[arrival.repeated]
        if not arrival.is_final:
            self._history._storage[:] = out._storage


def _as_bytes(view: NDArray[Any], rows: int) -> NDArray[np.uint8]:
    return view.reshape(rows, view.size // rows).view(np.uint8)


def _stacked(leaf: Leaf, depth: int, with_zero: bool) -> Leaf:
    low, high = leaf.bounds()
    if with_zero:
        low, high = np.minimum(low, np.zeros_like(low)), np.maximum(high, np.zeros_like(high))
    kind = Kind.MULTI_DISCRETE if leaf.kind is Kind.DISCRETE else leaf.kind
    shape = (depth, *leaf.shape)
    return Leaf(kind, leaf.dtype, shape, np.broadcast_to(low, shape), np.broadcast_to(high, shape))
