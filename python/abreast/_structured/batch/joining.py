"""Stacking and concatenating batches."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from abreast._structured.batch import leaves
from abreast._structured.structure import Keyed, Path, name_of, require_keys

_MISSING: Any = object()


def join(
    batches: Sequence[Any],
    axis: int | None,
    pad: bool,
    path: Path = (),
    rows: Sequence[int | None] = (),
) -> Any:
    """Stacks along a new `axis`, or concatenates if it is None. There must be at least one batch.

    `rows` is the length of each outermost batch, which padding needs when concatenating.
    """
    tables = [vars(batch) for batch in batches]
    keys = tables[0]
    if pad:
        keys = {key: None for table in tables for key in table}
        tables = [dict.fromkeys(keys, _MISSING) | table for table in tables]
        rows = rows or [len(batch) if axis is None else None for batch in batches]
    else:
        _require_same_keys(tables, path)

    joined = object.__new__(type(batches[0]))
    items = vars(joined)
    for key in keys:
        values = [table[key] for table in tables]
        if pad:
            values = _padded(values, rows)
        kinds = set(map(type, values))
        if kinds != {np.ndarray} and any(issubclass(kind, Keyed) for kind in kinds):
            if not all(issubclass(kind, Keyed) for kind in kinds):
                raise ValueError(f"{name_of((*path, key))} is a Batch in only some of the items")
            items[key] = join(values, axis, pad, (*path, key), rows)
            continue
        try:
            if axis is not None:
                items[key] = leaves.stack(values, axis)
            elif kinds == {np.ndarray}:
                items[key] = np.concatenate(values)
            else:
                items[key] = leaves.concatenate(values)
            leaves.require_integers_kept(values, items[key])
        except (ValueError, RuntimeError, TypeError, IndexError) as error:
            shapes = list(dict.fromkeys(tuple(getattr(value, "shape", ())) for value in values))
            message = f"{name_of((*path, key))}: cannot join the shapes {shapes}: {error}"
            raise ValueError(message) from None
    return joined


def _require_same_keys(tables: list[dict[str, Any]], path: Path) -> None:
    keys = tables[0].keys()
    for number, table in enumerate(tables):
        if table.keys() != keys:
            try:
                require_keys(tables[0], table, path)
            except ValueError as error:
                raise ValueError(f"in item {number}, {error}; pad=True fills the gaps") from None


def _padded(values: list[Any], rows: Sequence[int | None]) -> list[Any]:
    """An empty Batch or None only reserves its key, so it is filled too."""

    def is_gap(value: Any) -> bool:
        return value is _MISSING or value is None or (isinstance(value, Keyed) and not vars(value))

    present = [value for value in values if value is not _MISSING]
    like = next((value for value in present if not is_gap(value)), present[0])
    if isinstance(like, Keyed):
        return [type(like)() if is_gap(value) else value for value in values]
    pairs = zip(values, rows, strict=True)
    return [leaves.padding(like, count) if is_gap(value) else value for value, count in pairs]
