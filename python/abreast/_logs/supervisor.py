"""A supervisor's log, laid out as one of ours. docs/deployment.md describes its format."""

from __future__ import annotations

import io
import os
from typing import Any

import numpy as np

from abreast._logs import FORMAT, VERSION, labels

_MAGIC = b"abreast supervisor log "
_MOST_HEADER_BYTES = 1 << 22


def is_supervisor_log(path: str | os.PathLike[str]) -> bool:
    with open(path, "rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


def as_hdf5(path: str | os.PathLike[str], h5py: Any) -> Any:
    """An open HDF5 file in memory. A last row that was cut short is left out."""
    with open(path, "rb") as source:
        header, end, _ = source.read(_MOST_HEADER_BYTES).partition(b"\n\n")
    first, *lines = header.decode(errors="replace").split("\n")
    if (version := first[len(_MAGIC) :]).isdecimal() and version != "1":
        raise ValueError(f"{path} has version {version} of the format: upgrade Abreast")
    datasets = [line.split("\t") for line in lines]
    if not end or version != "1" or not datasets or datasets[0] != ["state/time", "s", ""]:
        raise ValueError(f"{path} is damaged: its header is not a supervisor's")
    widths = [len(fields[2:]) for fields in datasets]
    values = np.fromfile(path, "<f8", offset=len(header) + len(end))
    rows = values[: len(values) - len(values) % sum(widths)].reshape(-1, 1, sum(widths))
    file = h5py.File(io.BytesIO(), "w")
    file.attrs.update(format=FORMAT, version=VERSION, task="a supervised robot")
    _add_clock(file, rows[:, 0, 0])
    # A robot has no rewards or episodes. With no unit, these are not among the log's columns.
    file["envs"] = [0]
    for name in ("reward", "stepped", "first", "terminated", "truncated"):
        file[name] = np.zeros((len(rows), 1), bool)
    try:
        for fields, block in zip(datasets, np.split(rows, np.cumsum(widths), 2), strict=False):
            name, unit, *columns = fields
            if columns:
                file[name] = block
                file[name].attrs.update(labels.attributes([(column, unit) for column in columns]))
    except (ValueError, OSError, TypeError) as error:
        raise ValueError(f"{path} is damaged: {error}") from None
    return file


def _add_clock(file: Any, times: Any) -> None:
    """Rows are uneven in time: a change of mode adds one, and a late tick leaves a gap."""
    steps = np.diff(times, prepend=times[:1])
    forward = np.isfinite(steps) & (steps > 0)
    file["row_times"] = np.cumsum(np.where(forward, steps, 0))
    if forward.any():
        file.attrs["period"] = round(float(np.median(steps[forward])), 6)
