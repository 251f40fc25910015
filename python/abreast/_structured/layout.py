"""Layout: the one order in which a nest's values lie in a flat array."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import DTypeLike, NDArray

from abreast import _core
from abreast._structured import leaf as _leaf
from abreast._structured import one_hot as _one_hot
from abreast._structured.buffer import Buffer, Cut, cut
from abreast._structured.leaf import Kind, Leaf
from abreast._structured.structure import Structure, name_of

_PICKLE_VERSION = 1


class Layout:
    """The order, shapes, dtypes and bounds of the leaves of a nest.

    `space` is a Gymnasium space, or an example nest of arrays without batch axes. Its own order
    becomes the layout's; from then on values are matched by key.

    Attributes:
        paths: For each leaf, the tuple of keys and indices that leads to it.
        size: The number of values in one flat row.
        dtype: The common dtype of the leaves, which `flatten` returns by default.
    """

    def __init__(self, space: Any) -> None:
        if isinstance(space, Layout):
            space = space._structure.nest(space._leaves)
        self._structure: Structure = Structure(space)
        self.paths = self._structure.paths
        self._leaves: list[Leaf] = list(map(Leaf.of, self._structure.leaves(space), self.paths))
        self._native = _core.Layout(_leaf.to_native(self._structure.nest(self._leaves)))
        self.size = self._native.size()
        self._segments = [(np.dtype(name), size) for name, size in self._native.segments()]
        self.dtype = np.result_type(
            *([dtype for dtype, _ in self._segments] or [np.dtype(np.float32)])
        )
        self._flat_cuts: list[Cut] = []
        self._segment_cuts: list[tuple[int, Cut]] = []
        for leaf, (start, segment, segment_start) in zip(
            self._leaves, self._native.placements(), strict=True
        ):
            self._flat_cuts.append(Cut.of(start, leaf.shape))
            self._segment_cuts.append((segment, Cut.of(segment_start, leaf.shape)))
        self._transforms: dict[tuple[bool, ...], _core.Transform] = {}

    @property
    def space(self) -> spaces.Space[Any]:
        """A new Gymnasium space, with its keys in layout order."""
        space: spaces.Space[Any] = _leaf.to_space(self._structure.nest(self._leaves))
        return space

    @property
    def low(self) -> Any:
        """A new nest of the lower bounds."""
        return self._structure.nest(leaf.bounds()[0] for leaf in self._leaves)

    @property
    def high(self) -> Any:
        """A new nest of the upper bounds, which are inclusive for discrete leaves too."""
        return self._structure.nest(leaf.bounds()[1] for leaf in self._leaves)

    def flatten(
        self,
        nest: Any,
        out: NDArray[Any] | None = None,
        clip: bool = False,
        one_hot: bool = False,
        *,
        normalize: bool = False,
        ignore_unbounded: bool = False,
        dtype: DTypeLike | None = None,
        lossy: bool = False,
    ) -> NDArray[Any]:
        """Copies the nest into an array of shape `(*batch, size)`, in one pass.

        Args:
            nest: Its leaves all have the same leading batch axes, if any.
            out: Where to write. If anything is wrong, nothing is written.
            clip: Whether to clip each leaf to its bounds. NaN stays NaN.
            one_hot: Whether to encode discrete leaves as `gymnasium.spaces.flatten` does.
            normalize: Whether to map each element's bounds onto [-1, 1], after clipping.
            ignore_unbounded: Whether elements with infinite or equal bounds pass through
                normalisation. Otherwise they are an error.
            dtype: Of the result. By default that of `out`, else the layout's.
            lossy: Whether a cast to or from an integer type may change a value.
        """
        layout, leaves = self, self._structure.leaves(nest)
        if one_hot:
            layout, leaves = self._one_hot_layout, self._encode_one_hot(leaves, clip, lossy)
        transform = layout._transform(clip, normalize, ignore_unbounded)
        if out is None:
            if dtype is None:
                dtype = np.result_type(self.dtype, np.float32) if normalize else self.dtype
            out = np.empty((*layout._batch_shape(leaves), layout.size), dtype)
        elif not isinstance(out, np.ndarray):
            raise ValueError(f"out must be a NumPy array, got {type(out).__name__}")
        elif dtype is not None and out.dtype != dtype:
            raise ValueError(f"dtype is {np.dtype(dtype)}, but out has dtype {out.dtype}")
        _core.transfer(layout._native, leaves, out, transform, lossy, False)
        return out

    def unflatten(self, flat: Any, out: Any = None, *, lossy: bool = False) -> Any:
        """The nest of views of `flat`, whose last axis has `size` values.

        The views have the dtype of `flat`, which may also be a PyTorch or JAX array. Given a nest
        `out`, casts the values into its leaves and returns it instead.
        """
        if not hasattr(flat, "shape"):
            flat = np.asarray(flat)
        if out is not None:
            targets = self._structure.leaves(out)
            _core.transfer(self._native, flat, targets, None, lossy, False)
            return out
        if not flat.shape or flat.shape[-1] != self.size:
            raise ValueError(
                f"expected a flat array with {self.size} values on its last axis, "
                f"got shape {tuple(flat.shape)}"
            )
        return self._structure.nest([cut(flat, where) for where in self._flat_cuts])

    def allocate(self, batch_shape: int | Sequence[int] = ()) -> Buffer:
        """Zeroed, aligned memory with nested and flat views."""
        return Buffer(self, batch_shape)

    def map(self, fn: Callable[..., Any], *nests: Any) -> Any:
        """The nest of `fn(leaf, ...)`, with one argument from each of the nests."""
        if not nests:
            raise ValueError("map needs at least one nest")
        columns = [self._structure.leaves(nest) for nest in nests]
        return self._structure.nest([fn(*row) for row in zip(*columns, strict=True)])

    def reduce(self, op: Callable[[Any, Any], Any], nest: Any, initial: Any = None) -> Any:
        """Folds the leaves with `op(total, leaf)` in layout order, from `initial` if given."""
        leaves = self._structure.leaves(nest)
        if initial is None and not leaves:
            raise ValueError("a layout without leaves can only be reduced from an initial value")
        return functools.reduce(op, leaves if initial is None else [initial, *leaves])

    def to_json(self) -> str:
        """Versioned text that `from_json`, here or in C++, turns into an equal layout."""
        for path in self.paths:
            if not all(map(_leaf.is_storable, path)):
                raise ValueError(f"{name_of(path)}: only string and integer keys can be stored")
        return self._native.to_json()

    @classmethod
    def from_json(cls, text: str | bytes) -> Layout:
        """Reads the text of `to_json`."""
        return cls(_leaf.from_native(_core.Layout.from_json(text).space()))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Layout) and self._native.equals(other._native)

    def __hash__(self) -> int:
        return hash(tuple(leaf.shape for leaf in self._leaves))

    def __repr__(self) -> str:
        leaves = zip(self.paths, self._leaves, strict=True)
        text = ", ".join(
            f"{name_of(path)}: {leaf.dtype}{list(leaf.shape)}" for path, leaf in leaves
        )
        return f"Layout({text})"

    def __getstate__(self) -> tuple[Any, ...]:
        leaves = [
            (int(leaf.kind), leaf.dtype.name, leaf.shape, *map(_plain, (leaf.low, leaf.high)))
            for leaf in self._leaves
        ]
        return _PICKLE_VERSION, self._structure.skeleton, leaves

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        if state[0] != _PICKLE_VERSION:
            raise ValueError(f"this pickled Layout has version {state[0]}; upgrade Abreast")
        leaves = [Leaf(Kind(kind), np.dtype(dtype), *rest) for kind, dtype, *rest in state[2]]
        Layout.__init__(self, Structure(state[1]).nest(leaves))

    def _with(self, leaves: Iterable[Leaf]) -> Layout:
        """The same branches around other leaves."""
        return Layout(self._structure.nest(leaves))

    def _batch_shape(self, leaves: list[Any]) -> tuple[int, ...]:
        """The batch axes of the first leaf. The transfer that follows checks the other leaves."""
        try:
            shape = np.shape(leaves[0])
        except (IndexError, ValueError):
            return ()
        return tuple(shape[: max(0, len(shape) - len(self._leaves[0].shape))])

    def _transform(
        self,
        clip: bool = False,
        normalize: bool = False,
        ignore_unbounded: bool = False,
        inverse: bool = False,
    ) -> _core.Transform | None:
        if not (clip or normalize):
            return None
        key = (clip, normalize, ignore_unbounded, inverse)
        if key not in self._transforms:
            transform = _core.Transform(self.size, inverse)
            if clip:
                transform.clip_to(self._native)
            if normalize:
                transform.normalize_by(self._native, ignore_unbounded)
            self._transforms[key] = transform
        return self._transforms[key]

    @functools.cached_property
    def _one_hot_layout(self) -> Layout:
        return self._with(map(_one_hot.widen, self._leaves))

    def _encode_one_hot(self, leaves: list[Any], clip: bool, lossy: bool) -> list[Any]:
        # Gymnasium casts each leaf to its own dtype first.
        typed = self.allocate(self._batch_shape(leaves))._views
        _core.transfer(self._native, leaves, typed, self._transform(clip), lossy, False)
        return list(map(_one_hot.encode, self._leaves, self.paths, typed))


def _plain(bound: Any) -> Any:
    return np.asarray(bound).tolist()
