"""The wrapper that selects and regroups an observation's keys."""

from __future__ import annotations

import difflib
from collections.abc import Mapping
from typing import Any

from abreast import _core, tree
from abreast._structured.buffer import Buffer
from abreast._structured.layout import Layout
from abreast._structured.structure import Path, Structure
from abreast.wrappers._observing import Arrival, ObservationWrapper


class SelectObservation(ObservationWrapper):
    """Keeps some parts of the observation, where they are or under new keys.

    `selection` is one of:
    - a path, as "sensors/imu" or ("sensors", "imu"): that leaf or branch alone;
    - a list of paths: those, in their places and in the space's order;
    - a mapping from new keys to further selections: a Dict in that mapping's order.

    What is left out may be of any space, such as Text.
    """

    def __init__(self, env: Any, selection: Any) -> None:
        self._selection = selection
        super().__init__(env, selection=selection)
        self._produce(self._inner)

    def _consume(self, space: Any) -> Layout:
        self._whole = whole = Structure(space)
        numbered = whole.nest(range(len(whole.paths)))
        chosen = _select(self._selection, numbered, dict(_nodes(numbered, ())))
        self._indices, self._kept = tree.flatten(chosen), Structure(chosen)
        return Layout(self._picked(space))

    def _picked(self, nest: Any) -> Any:
        leaves = self._whole.leaves(nest)
        return self._kept.nest(leaves[index] for index in self._indices)

    def _leaves_of(self, observation: Any, batch_shape: tuple[int, ...]) -> list[Any]:
        return super()._leaves_of(self._picked(observation), batch_shape)

    def _write(self, leaves: list[Any], out: Buffer, arrival: Arrival) -> None:
        _core.transfer(self.layout._native, leaves, out._views, None, False, False)


def _children(node: Any) -> list[tuple[Any, Any]]:
    if isinstance(node, dict):
        return list(node.items())
    return list(enumerate(node)) if isinstance(node, tuple) else []


def _nodes(node: Any, path: Path) -> list[tuple[Path, Any]]:
    below = [pair for key, child in _children(node) for pair in _nodes(child, (*path, key))]
    return [(path, node), *below]


def _select(selection: Any, root: Any, nodes: dict[Path, Any]) -> Any:
    if isinstance(selection, Mapping | list) and not selection:
        raise ValueError("a selection must name at least one path")
    if isinstance(selection, Mapping):
        return {key: _select(each, root, nodes) for key, each in selection.items()}
    if isinstance(selection, list):
        return _pruned(root, (), [_find(each, nodes) for each in selection])
    return nodes[_find(selection, nodes)]


def _find(wanted: Any, nodes: dict[Path, Any]) -> Path:
    if isinstance(wanted, tuple) and wanted in nodes:
        return wanted
    name = "/".join(map(str, wanted)) if isinstance(wanted, tuple) else str(wanted)
    paths = {"/".join(map(str, path)): path for path in nodes if path}
    if name in paths:
        return paths[name]
    nearest = difflib.get_close_matches(name, paths, n=1)
    hint = f"did you mean '{nearest[0]}'?" if nearest else f"it has {list(paths)}"
    raise ValueError(f"the observation has no '{name}'; {hint}")


def _pruned(node: Any, path: Path, kept: list[Path]) -> Any:
    if path in kept:
        return node
    items = {
        key: _pruned(child, (*path, key), kept)
        for key, child in _children(node)
        if any(each[: len(path) + 1] == (*path, key) for each in kept)
    }
    return items if isinstance(node, dict) else tuple(items.values())
