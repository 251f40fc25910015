"""The branches of a nest without its leaves: takes nests apart by key and puts them together."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from typing import Any

import numpy as np

Path = tuple[Any, ...]

MAX_DEPTH = 64


class Keyed:
    """Marks a branch whose items are its attributes, such as a Batch."""

    __slots__ = ()


def is_mapping(node: Any) -> bool:
    return isinstance(node, (dict, Keyed, Mapping))


def as_mapping(node: Any) -> Mapping[Any, Any]:
    return vars(node) if isinstance(node, Keyed) else node


def is_sequence(node: Any) -> bool:
    return isinstance(node, (tuple, list, Sequence, Set)) and not isinstance(
        node, (str, bytes, bytearray, memoryview)
    )


def name_of(path: Path) -> str:
    """A path as messages show it."""
    return "'" + "/".join(map(str, path)) + "'" if path else "the root"


class Structure:
    """Mappings and sequences are branches, and anything else is a leaf."""

    def __init__(self, example: Any) -> None:
        paths: list[Path] = []
        # Dicts and tuples, with None for each leaf.
        self.skeleton = _outline(example, (), paths)
        self.paths = tuple(paths)

    def leaves(self, nest: Any) -> list[Any]:
        """What `nest` holds at each of `paths`. Its branches must be exactly these."""
        if self.skeleton is None:
            return [nest]
        leaves: list[Any] = []
        _gather(self.skeleton, nest, (), leaves)
        return leaves

    def nest(self, leaves: Iterable[Any]) -> Any:
        """Plain dicts and tuples around the leaves."""
        return _assemble(self.skeleton, iter(leaves))


def _outline(node: Any, path: Path, paths: list[Path]) -> Any:
    if len(path) > MAX_DEPTH:
        raise ValueError(f"{name_of(path)}: a nest may be at most {MAX_DEPTH} deep")
    if type(node) is not np.ndarray:
        if is_mapping(node):
            items = as_mapping(node).items()
            return {key: _outline(child, (*path, key), paths) for key, child in items}
        if is_sequence(node):
            return tuple(_outline(child, (*path, key), paths) for key, child in enumerate(node))
    paths.append(path)
    return None


def _gather(skeleton: Any, node: Any, path: Path, leaves: list[Any]) -> None:
    children: Iterable[tuple[Any, Any]]
    if type(skeleton) is dict:
        if type(node) is not dict or node.keys() != skeleton.keys():
            require_keys(skeleton, node, path)
            node = as_mapping(node)
        children = skeleton.items()
    else:
        node = _as_items(skeleton, node, path)
        children = enumerate(skeleton)
    for key, child in children:
        if child is None:
            leaves.append(node[key])
        else:
            _gather(child, node[key], (*path, key), leaves)


def require_keys(skeleton: Mapping[Any, Any], node: Any, path: Path) -> None:
    """Raises ValueError unless `node` is a mapping with the same keys, in any order."""
    expected = list(skeleton)
    if not is_mapping(node):
        raise ValueError(
            f"{name_of(path)}: expected a mapping with keys {expected}, got {type(node).__name__}"
        )
    actual = list(as_mapping(node))
    present = set(actual)
    faults = [f"{name_of((*path, key))} is missing" for key in expected if key not in present]
    faults += [f"{name_of((*path, key))} is extra" for key in actual if key not in skeleton]
    if faults:
        raise ValueError(f"{', '.join(faults)}: expected keys {expected}, got {actual}")


def _as_items(skeleton: tuple[Any, ...], node: Any, path: Path) -> tuple[Any, ...]:
    if not is_sequence(node):
        raise ValueError(
            f"{name_of(path)}: expected a sequence of {len(skeleton)}, got {type(node).__name__}"
        )
    if len(node) != len(skeleton):
        raise ValueError(f"{name_of(path)}: expected {len(skeleton)} items, got {len(node)}")
    return tuple(node)


def _assemble(skeleton: Any, leaves: Iterator[Any]) -> Any:
    if type(skeleton) is dict:
        return {
            key: next(leaves) if child is None else _assemble(child, leaves)
            for key, child in skeleton.items()
        }
    if skeleton is None:
        return next(leaves)
    return tuple([_assemble(child, leaves) for child in skeleton])
