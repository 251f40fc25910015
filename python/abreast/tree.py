"""Functions on nests of anything, called as those of `jiminy_py.tree` are.

Mappings, sequences, sets and `Batch` are branches, and so are Gymnasium's Dict and Tuple spaces.
Strings and arrays are leaves. Leaves come in the first nest's own order, and those of further nests
are matched to them by key.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from gymnasium import spaces

from abreast._structure import Keyed, Path, Structure, as_mapping

__all__ = ["flatten", "flatten_up_to", "flatten_with_path", "map_structure", "unflatten_as"]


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
