"""Functions on nests of anything, called as those of `jiminy_py.tree` are.

Mappings, sequences, sets and `Batch` are branches, and so are Gymnasium's Dict and Tuple spaces.
Strings and arrays are leaves. Leaves come in the first nest's own order, and those of further nests
are matched to them by key.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from gymnasium import spaces

from abreast._structured.batch import leaves as _leaves
from abreast._structured.structure import (
    Keyed,
    Path,
    Structure,
    as_mapping,
    is_mapping,
    is_sequence,
    name_of,
)

__all__ = [
    "batch",
    "flatten",
    "flatten_up_to",
    "flatten_with_path",
    "map_structure",
    "stack",
    "unbatch",
    "unflatten_as",
    "unstack",
]


def flatten(data_nested: Any) -> tuple[Any, ...]:
    """The leaves, depth first."""
    return flatten_up_to(data_nested, data_nested)


def flatten_with_path(data_nested: Any) -> tuple[tuple[Path, Any], ...]:
    """A (path, leaf) pair for each leaf. A path is a tuple of keys and indices."""
    structure = Structure(data_nested)
    return tuple(zip(structure.paths, structure.leaves(data_nested), strict=True))


def flatten_up_to(data_shallow: Any, data_nested: Any) -> tuple[Any, ...]:
    """What `data_nested` holds, leaf or branch, where `data_shallow` has its leaves."""
    return tuple(Structure(data_shallow).leaves(data_nested))


def unflatten_as(data_nested: Any, data_leaves: Iterable[Any]) -> Any:
    """A nest with the branches of `data_nested`, of the same types, around other leaves."""
    structure, leaves = Structure(data_nested), list(data_leaves)
    if len(leaves) != len(structure.paths):
        raise ValueError(f"expected {len(structure.paths)} leaves, got {len(leaves)}")
    return _rebuild(structure.skeleton, data_nested, iter(leaves))


def map_structure(fn: Callable[..., Any], *data_nested: Any) -> Any:
    """A nest like the first, of `fn(leaf, ...)` with one argument from each nest."""
    if not data_nested:
        raise ValueError("map_structure needs at least one nest")
    structure = Structure(data_nested[0])
    columns = [structure.leaves(nest) for nest in data_nested]
    results = [fn(*row) for row in zip(*columns, strict=True)]
    return _rebuild(structure.skeleton, data_nested[0], iter(results))


def batch(nest: Any) -> Any:
    """Views of the leaves with a first axis of length 1. Here and below, None stays None."""
    return map_structure(lambda leaf: None if leaf is None else _as_array(leaf)[None], nest)


def unbatch(nest: Any) -> Any:
    """Views of the leaves without their first axis, whose length must be 1."""
    return _rows(nest, 1)[0]


def stack(nests: Iterable[Any]) -> Any:
    """A nest like the first, with a row from each.

    PyTorch's tensors and functional states stay such, and other leaves become NumPy arrays.
    """
    items = list(nests)
    if not items:
        raise ValueError("stack needs at least one nest")
    structure = Structure(items[0])
    columns = zip(*map(structure.leaves, items), strict=True)
    return _rebuild(structure.skeleton, items[0], map(_stacked, structure.paths, columns))


def unstack(nest: Any) -> list[Any]:
    """A nest of views for each row of the leaves, which must all have as many."""
    return _rows(nest, None)


def _as_array(leaf: Any) -> Any:
    """Any framework's arrays stay its own."""
    return leaf if hasattr(leaf, "shape") and not np.isscalar(leaf) else np.asarray(leaf)


def _rows(nest: Any, count: int | None) -> list[Any]:
    structure = Structure(nest)
    leaves = structure.leaves(nest)
    for path, leaf in zip(structure.paths, leaves, strict=True):
        if leaf is None:
            continue
        shape = tuple(_as_array(leaf).shape)
        if not shape or count not in (None, shape[0]):
            length = "" if count is None else f" of length {count}"
            raise ValueError(f"{name_of(path)}: expected a first axis{length}, got shape {shape}")
        count = shape[0]
    if count is None:
        raise ValueError("the nest has no arrays, so it has no number of rows")
    rows = ((None if leaf is None else leaf[row, ...] for leaf in leaves) for row in range(count))
    return [_rebuild(structure.skeleton, nest, row) for row in rows]


def _stacked(path: Path, column: tuple[Any, ...]) -> Any:
    if all(leaf is None for leaf in column):
        return None
    if any(is_mapping(leaf) or is_sequence(leaf) for leaf in column):
        raise ValueError(f"{name_of(path)} is a leaf in only some of the nests")
    if own_stack := next(
        (leaf._stack_leaves for leaf in column if hasattr(leaf, "_stack_leaves")), None
    ):
        return own_stack(column)
    arrays = [None if leaf is None else _as_array(leaf) for leaf in column]
    shapes = list(dict.fromkeys(None if one is None else tuple(one.shape) for one in arrays))
    if len(shapes) > 1:
        raise ValueError(f"{name_of(path)}: expected arrays of one shape, got {shapes}")
    try:
        tensors = any(map(_leaves.is_tensor, arrays))
        stacked = _leaves.stack(arrays if tensors else list(map(np.asarray, arrays)), 0)
        _leaves.require_integers_kept(arrays, stacked)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name_of(path)}: {error}") from None
    return stacked


def _rebuild(skeleton: Any, like: Any, leaves: Iterator[Any]) -> Any:
    if skeleton is None:
        return next(leaves)
    if isinstance(skeleton, dict):
        models = as_mapping(like)
        items = {key: _rebuild(child, models[key], leaves) for key, child in skeleton.items()}
        return _mapping_like(like, items)
    pairs = zip(skeleton, like, strict=True)
    return _sequence_like(like, [_rebuild(child, model, leaves) for child, model in pairs])


def _mapping_like(like: Any, items: dict[Any, Any]) -> Any:
    if isinstance(like, spaces.Dict):
        return spaces.Dict(list(items.items())) if _all_spaces(items.values()) else items
    if isinstance(like, defaultdict):
        return defaultdict(like.default_factory, items)
    if isinstance(like, Keyed):
        # Its constructor would turn the leaves into arrays.
        keyed = type(like)()
        vars(keyed).update(items)
        return keyed
    return type(like)(items)


def _sequence_like(like: Any, items: list[Any]) -> Any:
    if isinstance(like, spaces.Tuple):
        return spaces.Tuple(items) if _all_spaces(items) else tuple(items)
    if isinstance(like, range):
        return tuple(items)
    return type(like)(*items) if hasattr(like, "_fields") else type(like)(items)


def _all_spaces(values: Iterable[Any]) -> bool:
    return all(isinstance(value, spaces.Space) for value in values)
