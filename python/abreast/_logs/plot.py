"""One environment of a log, as a figure with a panel for each dataset and unit."""

from __future__ import annotations

import fnmatch
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from abreast._logs.reader import Log, printable

_USUAL = ("reward", "reward_terms", "action", "observation", "state/qpos", "state/qvel")
_USUAL_ON_A_ROBOT = ("supervisor/mode", "supervisor/fault")
_MOST_LINES = 128  # in a panel
_MOST_NAMES = 20  # in a legend
_MOST_POINTS = 2000  # on a line
_MOST_MARKS = 100  # dotted lines at the starts of episodes
_BLOCK_VALUES = 1 << 22  # the most values that are read from the log at once


@dataclass
class _Panel:
    title: str
    unit: str
    names: list[str]
    lines: list[NDArray[np.float64]]


def draw(figure: Any, log: Log, env: int, patterns: Sequence[str], rows: range) -> None:
    """Fills a matplotlib figure."""
    stride = math.ceil(len(rows) / _MOST_POINTS)
    panels = _panels(log, env, _select(log, patterns), rows, stride)
    row_times = log.times()[rows.start : rows.stop]
    times = np.repeat(row_times[::stride], 1 if stride == 1 else 2)
    first = log.read("first", env, slice(rows.start, rows.stop))
    starts = row_times[np.flatnonzero(first)]
    across = 1 if len(panels) <= 4 else 2 if len(panels) <= 14 else 3
    down = math.ceil(len(panels) / across)
    figure.set_size_inches(8 * across, 0.6 + 2.1 * down)
    figure.set_layout_engine("constrained")
    figure.suptitle(f"{printable(log.task)}, environment {env}", parse_math=False)
    shared = None
    for index, panel in enumerate(panels):
        shared = axes = figure.add_subplot(down, across, index + 1, sharex=shared)
        _draw_panel(axes, panel, times)
        if len(starts) <= _MOST_MARKS:
            axes.vlines(starts, 0, 1, transform=axes.get_xaxis_transform(), color="0.7", ls=":")
        if index >= len(panels) - across:
            axes.set_xlabel("time (s)" if log.period else "row")


def _draw_panel(axes: Any, panel: _Panel, times: NDArray[Any]) -> None:
    shown = panel.lines[:_MOST_LINES]
    # The colours repeat after ten lines.
    handles = [
        axes.plot(times, line, "-" if index // 10 % 2 == 0 else "--", linewidth=0.9)[0]
        for index, line in enumerate(shown)
    ]
    cut = (
        f" (the first {len(shown)} of {len(panel.lines)})" if len(panel.lines) > len(shown) else ""
    )
    axes.set_title(printable(panel.title) + cut, loc="left", fontsize=10, parse_math=False)
    axes.set_ylabel("" if panel.unit == "1" else printable(panel.unit), parse_math=False)
    axes.margins(x=0)
    if any(panel.names) and len(shown) <= _MOST_NAMES:
        style = {"fontsize": 7, "frameon": False, "ncols": math.ceil(len(shown) / 10)}
        # Matplotlib hides a label that starts with an underscore, so the names go in afterwards.
        legend = axes.legend(handles, "x" * len(shown), loc=(1.01, 0), labelspacing=0.2, **style)
        for text, name in zip(legend.get_texts(), panel.names, strict=True):
            text.set(text=printable(name), parse_math=False)


def _select(log: Log, patterns: Sequence[str]) -> list[str]:
    def matches(pattern: str) -> list[str]:
        return [
            name
            for name in log.columns
            if f"/{pattern}/" in f"/{name}/" or fnmatch.fnmatchcase(name, pattern)
        ]

    if not patterns:
        groups = tuple(f"{group}/" for group in _USUAL + _USUAL_ON_A_ROBOT)
        return [name for name in log.columns if f"{name}/".startswith(groups)]
    for pattern in patterns:
        if not matches(pattern):
            listed = printable(", ".join(log.columns))
            raise ValueError(f"nothing in the log is called {pattern!r}; it has {listed}")
    return list(dict.fromkeys(name for pattern in patterns for name in matches(pattern)))


def _panels(log: Log, env: int, columns: list[str], rows: range, stride: int) -> list[_Panel]:
    panels: dict[tuple[str, str], _Panel] = {}
    for column in columns:
        lines = _envelope(log, column, env, rows, stride).T
        labels = log.columns[column].attrs
        units = labels.get("units", [labels["unit"]] * len(lines))
        title, names = column, labels.get("names", range(len(lines)) if len(lines) > 1 else [""])
        if column.startswith("reward_terms/"):
            title, *names = column.split("/")
        for name, unit, line in zip(names, units, lines, strict=True):
            panel = panels.setdefault((title, unit), _Panel(title, unit, [], []))
            panel.names.append(str(name))
            panel.lines.append(line)
    return list(panels.values())


def _envelope(log: Log, column: str, env: int, rows: range, stride: int) -> NDArray[np.float64]:
    """The least and the greatest of every `stride` rows, so that a long log keeps its spikes."""
    width = math.prod(log.columns[column].shape[2:])
    block = stride * max(1, _BLOCK_VALUES // (stride * width))
    parts = []
    for start in rows[::block]:
        values = log.read(column, env, slice(start, min(start + block, rows.stop)))
        values = values.reshape(-1, width).astype(np.float64)
        if stride > 1:
            cuts = np.arange(0, len(values), stride)
            bounds = np.fmin.reduceat(values, cuts), np.fmax.reduceat(values, cuts)
            values = np.stack(bounds, axis=1).reshape(-1, width)
        parts.append(values)
    return np.concatenate(parts)
