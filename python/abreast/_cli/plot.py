"""Plot a log's rewards, actions, observations and states, or a training run's curves."""

from __future__ import annotations

import argparse
import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from abreast._base.extras import require
from abreast._logs import plot
from abreast._logs.reader import Log, open_log
from abreast._training import plotting
from abreast._training.checkpoint import Checkpoint
from abreast._training.curves import Curves
from abreast._training.outputs import Paths, is_policy_or_checkpoint


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "log", metavar="LOG|POLICY", type=Path, help="a log, or a policy or its checkpoint"
    )
    parser.add_argument(
        "names",
        metavar="NAME",
        nargs="*",
        help="plot only these, such as reward_terms, qvel or 'observation/q*'",
    )
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        type=Path,
        help="a .png, .svg or .pdf file (default: a window, or with no display a PNG beside LOG)",
    )
    parser.add_argument("--env", type=int, metavar="I", help="default: the first that was recorded")
    parser.add_argument("--start", type=float, default=0, metavar="SECONDS")
    parser.add_argument("--stop", type=float, default=math.inf, metavar="SECONDS")


def execute(options: argparse.Namespace) -> None:
    pyplot = require("matplotlib.pyplot", "plot", "plotting")
    figure = pyplot.figure()
    try:
        if is_policy_or_checkpoint(options.log):
            plotting.draw(figure, _curves(options), options.names)
        else:
            with open_log(options.log) as log:
                env = log.envs[0] if options.env is None else options.env
                plot.draw(figure, log, env, options.names, _rows(log, options.start, options.stop))
        if options.output is None and figure.canvas.required_interactive_framework:
            pyplot.show()
            return
        output = options.output or options.log.with_suffix(".png")
        if output.exists() and output.samefile(options.log):
            raise ValueError(f"{output} is the log itself; name another file with -o")
        figure.savefig(output, format=output.suffix[1:] or "png")
        print(f"wrote {output}")
    finally:
        pyplot.close(figure)


def _curves(options: argparse.Namespace) -> dict[str, NDArray[Any]]:
    if options.env is not None or (options.start, options.stop) != (0, math.inf):
        raise ValueError("--env, --start and --stop are for a log, not for a run's curves")
    path = options.log if options.log.suffix == ".checkpoint" else Paths.of(options.log).checkpoint
    if not (columns := Curves(Checkpoint.read(path)).columns()):
        raise ValueError(f"{path} is from a release that kept no curves")
    return columns


def _rows(log: Log, start: float, stop: float) -> range:
    times = log.times()
    if not max(start, 0) <= min(stop, times[-1]) or math.isnan(stop):
        raise ValueError(f"--start {start:g} --stop {stop:g}: the log runs from 0 to {times[-1]:g}")
    first, last = np.interp([start, stop], times, np.arange(log.rows))
    return range(round(first), round(last) + 1)
