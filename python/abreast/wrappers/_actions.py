"""Wrappers that unflatten, clip and denormalise actions."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from abreast import _core
from abreast._structured.layout import Layout
from abreast._structured.leaf import Kind, Leaf
from abreast.wrappers._either import EitherWrapper
from abreast.wrappers._leaves import Split, checked_leaves, flat_layout, normalized


class _ActionWrapper(EitherWrapper):
    """A subclass calls `_accept` when it is made, and defines `_write`."""

    def __init__(self, env: Any, **arguments: Any) -> None:
        super().__init__(env, **arguments)
        self._inner = Layout(self._inner_space("action_space"))

    def _accept(self, layout: Layout) -> None:
        self._outer = layout
        self._declare("action_space", layout)

    def _write(self, leaves: list[Any], out: list[Any]) -> None:
        """Fills the leaves of the inner environment's action from those of the agent's."""
        raise NotImplementedError

    def step(self, action: Any) -> Any:
        inner, batch = self._inner, self._batch_shape
        out = [np.empty(batch + leaf.shape, leaf.dtype) for leaf in inner._leaves]
        self._write(checked_leaves(self._outer, action, batch), out)
        # One environment may use a Discrete action as a key, so it must be a scalar.
        pairs = zip(out, inner._leaves, strict=True)
        nest = inner._structure.nest(
            a[()] if leaf.kind is Kind.DISCRETE else a for a, leaf in pairs
        )
        return self.env.step(nest)


class FlattenAction(_ActionWrapper):
    """Takes actions as one Box, in the space's order.

    A value for an integer leaf must be a whole number, unless `lossy` lets it be cut to one.
    """

    def __init__(self, env: Any, *, dtype: DTypeLike | None = None, lossy: bool = False) -> None:
        super().__init__(env, dtype=dtype, lossy=lossy)
        self._lossy = lossy
        self._accept(flat_layout(self._inner, dtype))

    def _write(self, leaves: list[Any], out: list[Any]) -> None:
        _core.transfer(self._inner._native, np.asarray(leaves[0]), out, None, self._lossy, False)


class ClipAction(_ActionWrapper):
    """Clips actions to their bounds, so its own Boxes are unbounded. NaN stays NaN."""

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self._accept(
            self._inner._with(
                Leaf.unbounded(leaf.dtype, leaf.shape) if leaf.kind is Kind.BOX else leaf
                for leaf in self._inner._leaves
            )
        )

    def _write(self, leaves: list[Any], out: list[Any]) -> None:
        inner = self._inner
        _core.transfer(inner._native, leaves, out, inner._transform(clip=True), False, False)


class NormalizeAction(_ActionWrapper):
    """Takes floating-point actions in [-1, 1], maps them onto their bounds, and clips them there.

    With `ignore_unbounded`, elements with infinite or equal bounds are not scaled. Otherwise they
    are an error.
    """

    def __init__(self, env: Any, *, ignore_unbounded: bool = False) -> None:
        super().__init__(env, ignore_unbounded=ignore_unbounded)
        self._split = Split(self._inner, lambda leaf: leaf.is_continuous)
        self._ignore_unbounded = ignore_unbounded
        self._transform()  # Refuses unusable bounds now.
        self._accept(self._split.changed(normalized))

    def _transform(self) -> _core.Transform | None:
        return self._split.chosen._transform(True, True, self._ignore_unbounded, inverse=True)

    def _write(self, leaves: list[Any], out: list[Any]) -> None:
        self._split.transfer(leaves, out, self._transform())
