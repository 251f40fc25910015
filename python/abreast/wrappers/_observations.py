"""Wrappers that flatten, clip and normalise observations."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from abreast import _core
from abreast._structured.buffer import Buffer
from abreast._structured.layout import Layout
from abreast._structured.leaf import Kind, Leaf
from abreast._structured.moments import RunningMoments
from abreast._structured.structure import name_of
from abreast.wrappers._leaves import Split, flat_layout, floating_dtype, normalized
from abreast.wrappers._observing import Arrival, ObservationWrapper


class FlattenObservation(ObservationWrapper):
    """Observations as one Box, in the space's order. The options are those of `Layout.flatten`."""

    def __init__(
        self,
        env: Any,
        *,
        clip: bool = False,
        one_hot: bool = False,
        dtype: DTypeLike | None = None,
        lossy: bool = False,
    ) -> None:
        super().__init__(env, clip=clip, one_hot=one_hot, dtype=dtype, lossy=lossy)
        self._clip, self._one_hot, self._lossy = clip, one_hot, lossy
        self._produce(flat_layout(self._inner._one_hot_layout if one_hot else self._inner, dtype))

    def _write(self, leaves: list[Any], out: Buffer, arrival: Arrival) -> None:
        nest = self._inner._structure.nest(leaves)
        self._inner.flatten(nest, out.flat, self._clip, self._one_hot, lossy=self._lossy)


class ClipObservation(ObservationWrapper):
    """Clips observations to the bounds of their space, or of `space`, which has the same leaves."""

    def __init__(self, env: Any, space: Any = None) -> None:
        super().__init__(env, space=space)
        inner = self._inner
        if space is None:
            self._produce(inner)
            return
        given = Layout(space)
        leaves = inner._structure.leaves(given._structure.nest(given._leaves))
        for path, own, leaf in zip(inner.paths, inner._leaves, leaves, strict=True):
            if Layout(leaf).paths != ((),) or leaf.shape != own.shape:
                raise ValueError(
                    f"{name_of(path)}: expected bounds of shape {own.shape}, got {Layout(leaf)}"
                )
        self._produce(inner._with(leaves))

    def _write(self, leaves: list[Any], out: Buffer, arrival: Arrival) -> None:
        layout = self.layout
        _core.transfer(layout._native, leaves, out._views, layout._transform(True), False, False)


class NormalizeObservation(ObservationWrapper):
    """Maps the bounds of each Box onto [-1, 1]. Integer Boxes, such as images, become float32.

    Args:
        env: Its discrete leaves stay as they are.
        clip: Whether to clip to the bounds first, in the same pass.
        ignore_unbounded: Whether elements with infinite or equal bounds pass through. Otherwise
            they are an error; `StandardizeObservation` needs no bounds.
    """

    def __init__(self, env: Any, *, clip: bool = False, ignore_unbounded: bool = False) -> None:
        super().__init__(env, clip=clip, ignore_unbounded=ignore_unbounded)
        self._split = Split(self._inner, _is_box)
        self._stages = (clip, True, ignore_unbounded)
        self._split.chosen._transform(*self._stages)  # Refuses unusable bounds now.
        self._produce(self._split.changed(normalized))

    def _write(self, leaves: list[Any], out: Buffer, arrival: Arrival) -> None:
        self._split.transfer(leaves, out._views, self._split.chosen._transform(*self._stages))


class StandardizeObservation(ObservationWrapper):
    """Gives each Box element as (x - mean) / sqrt(variance + epsilon), by running statistics.

    Args:
        env: Its discrete leaves stay as they are.
        statistics: To share or continue from. They have a channel for each Box element in layout
            order, and are the wrapper's `statistics`. Freeze them to stop updating.
        epsilon: Keeps a constant channel finite.
        limit: Results are clipped to [-limit, limit].
    """

    def __init__(
        self,
        env: Any,
        statistics: RunningMoments | None = None,
        *,
        epsilon: float = 1e-8,
        limit: float = math.inf,
    ) -> None:
        super().__init__(env, statistics=statistics, epsilon=epsilon, limit=limit)
        if not (0 < epsilon < math.inf and limit > 0):
            raise ValueError(f"epsilon and limit must be positive, got {epsilon} and {limit}")
        if not isinstance(statistics, RunningMoments | None):
            kind = type(statistics).__name__
            raise ValueError(f"statistics must be a RunningMoments (see its from_json), not {kind}")
        self._split = Split(self._inner, _is_box)
        size = self._split.chosen.size
        self.statistics = RunningMoments(size) if statistics is None else statistics
        if self.statistics.size != size:
            raise ValueError(f"expected statistics of {size} channels, got {self.statistics.size}")
        self._epsilon, self._limit = epsilon, limit
        dtype = np.result_type(self._split.chosen.dtype, np.float32)
        self._rows = np.empty((*self._batch_shape, size), dtype)
        self._produce(
            self._split.changed(
                lambda leaf: Leaf(Kind.BOX, floating_dtype(leaf), leaf.shape, -limit, limit)
            )
        )

    def _write(self, leaves: list[Any], out: Buffer, arrival: Arrival) -> None:
        chosen, rows = self._split.chosen, self._rows
        if not (arrival.is_final or self.statistics.frozen):
            _core.transfer(chosen._native, self._split.pick(leaves), rows, None, True, False)
            self.statistics.update(rows if arrival.repeated is None else rows[~arrival.repeated])
        transform = _core.Transform(chosen.size, False)
        transform.limit_to(self._limit)
        self.statistics._native.configure(transform, self._epsilon)
        self._split.transfer(leaves, out._views, transform)


def _is_box(leaf: Leaf) -> bool:
    return leaf.kind is Kind.BOX
