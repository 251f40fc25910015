"""Draws a run's curves."""

from __future__ import annotations

import fnmatch
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_COLUMNS = 4
_GROUPS = ("episode", "evaluation", "rollout", "info", "update")


def draw(figure: Any, curves: dict[str, NDArray[Any]], patterns: Sequence[str]) -> None:
    """A panel for each curve. A pattern may match its whole name, its group, or the rest."""
    names = [name for group in _GROUPS for name in sorted(curves) if name.startswith(f"{group}/")]
    chosen = [] if patterns else names
    for pattern in patterns:
        found = [name for name in names if fnmatch.filter([name, *name.split("/", 1)], pattern)]
        if not found:
            raise ValueError(f"no curve matches {pattern!r}; there are {', '.join(names)}")
        chosen += [name for name in found if name not in chosen]
    columns = min(len(chosen), _COLUMNS)
    rows = math.ceil(len(chosen) / columns)
    figure.set_size_inches(3.4 * columns, 0.4 + 1.9 * rows)
    figure.set_layout_engine("constrained")
    for place, name in enumerate(chosen, 1):
        axis = figure.add_subplot(rows, columns, place)
        known = ~np.isnan(curves[name])
        marker = "." if known.sum() < 30 else ""
        axis.plot(curves["steps"][known] / 1e6, curves[name][known], linewidth=1, marker=marker)
        axis.set_title(name, fontsize=9, parse_math=False)
        axis.tick_params(labelsize=8)
    figure.supxlabel("million steps", fontsize=9)
