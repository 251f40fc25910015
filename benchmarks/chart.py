"""Draws docs/performance.png from the files that tasks.py and sizes.py write with --json.

python benchmarks/chart.py --random A --policy B --fallen C --sizes D     with the plot extra
"""

from __future__ import annotations

import argparse
import json
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

SITUATIONS = {"random": "random actions", "policy": "trained policy", "fallen": "fallen"}
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9"]

Rows = dict[str, dict[str, float]]


def draw_ratios(axes: Axes, situations: dict[str, Rows]) -> None:
    tasks = list(dict.fromkeys(task for rows in situations.values() for task in rows))
    width = 0.8 / len(situations)
    for i, (label, rows) in enumerate(situations.items()):
        places = np.array([tasks.index(task) for task in rows]) + (i + 0.5) * width - 0.4
        ratios = [row["Ratio"] for row in rows.values()]
        bars = axes.bar(places, ratios, width, label=label, color=COLOURS[i])
        axes.bar_label(bars, fmt="%.0f", fontsize=8)
    axes.set_xticks(range(len(tasks)), tasks)
    axes.set(title="Speed on one core", ylabel="times the faster peer")
    axes.margins(y=0.2)
    axes.legend(frameon=False, ncols=3, loc="upper center", fontsize=9)


def draw_sizes(axes: Axes, costs: Rows) -> None:
    for (task, row), colour in zip(costs.items(), COLOURS, strict=False):
        axes.plot(list(row), list(row.values()), "o-", label=task, color=colour)
    axes.set(title="Cost against batch size", xlabel="environments", ylabel="µs per step of one")
    axes.set_ylim(0, 1.25 * axes.get_ylim()[1])
    axes.legend(frameon=False, ncols=3, loc="upper center", fontsize=9)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in (*SITUATIONS, "sizes"):
        parser.add_argument(f"--{name}", type=Path, required=name in ("random", "sizes"))
    default = Path(__file__).parents[1] / "docs/performance.png"
    parser.add_argument("-o", "--output", type=Path, default=default)
    files = vars(parser.parse_args())
    output = files.pop("output")
    figures = {name: json.loads(path.read_text()) for name, path in files.items() if path}

    figure = Figure((10.5, 3.6), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=(6, 5))
    draw_ratios(left, {SITUATIONS[name]: figures[name] for name in SITUATIONS if name in figures})
    draw_sizes(right, figures["sizes"])
    for axes in (left, right):
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(output, dpi=110)


if __name__ == "__main__":
    main()
