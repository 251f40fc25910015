"""Describe a policy, stage by stage, or a log with its episodes and datasets."""

from __future__ import annotations

import argparse
import json
import statistics
from pathlib import Path
from typing import Any

from abreast._base.paths import user_path
from abreast._cli import common
from abreast._logs.reader import Log, open_log, printable
from abreast._policies import Policy, stages


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a policy or a log")
    common.add_json(parser)


def execute(options: argparse.Namespace) -> None:
    common.refuse_task_file(options.file, "a policy or a log")
    if _is_policy(user_path(options.file)):
        figures = stages.figures_of(Policy.load(options.file))
        lines = map(printable, stages.describe(figures))
        print(json.dumps(figures) if options.json else "\n".join(lines))
        return
    with open_log(options.file) as log:
        figures = _log_figures(log)
    print(json.dumps(figures) if options.json else _describe_log(figures))


def _is_policy(path: Path) -> bool:
    """By its first bytes, or else by its name, so that a damaged file gets the right message."""
    start = b""
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(9)
    if start.startswith(b"\x89HDF"):
        return False
    return start[8:] == b"{" or path.suffix.lower() == ".safetensors"


def _log_figures(log: Log) -> dict[str, Any]:
    episodes = [episode for env in log.envs for episode in log.episodes(env)]
    return {
        "kind": "log",
        "version": log.version,
        "task": log.task,
        "envs": log.envs,
        "rows": log.rows,
        "period": log.period,
        "has_model": log.has_model,
        "episodes": len(episodes),
        "mean_return": statistics.fmean(total for total, _ in episodes) if episodes else None,
        "mean_length": statistics.fmean(length for _, length in episodes) if episodes else None,
        "datasets": {
            name: {
                "shape": [log.rows, *dataset.shape[1:]],
                "dtype": dataset.dtype.name,
                "unit": dataset.attrs["unit"],
                **{k: list(dataset.attrs[k]) for k in ("names", "units") if k in dataset.attrs},
            }
            for name, dataset in log.columns.items()
        },
    }


def _describe_log(figures: dict[str, Any]) -> str:
    summary = [
        "a log of {task}, format version {version}",
        "{rows:,} rows of environments {envs}" + (", {period:g} s apart" * bool(figures["period"])),
        "{episodes:,} episodes ended: mean return {mean_return:.1f}, mean length {mean_length:.1f}"
        if figures["episodes"]
        else "no episode ended",
        "",
    ]
    table = [("dataset", "shape", "dtype", "unit")] + [
        (name, " x ".join(map(str, dataset["shape"])), dataset["dtype"], dataset["unit"])
        for name, dataset in figures["datasets"].items()
    ]
    widths = [max(map(len, cells)) for cells in zip(*table, strict=True)]
    lines = [line.format(**figures) for line in summary]
    lines += ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
    return "\n".join(map(printable, lines))
