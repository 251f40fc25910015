"""Reads a log, be it finished, still growing, or left by a killed process."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from abreast._base.extras import require
from abreast._base.paths import user_path
from abreast._logs import FORMAT, VERSION, supervisor
from abreast._logs.model import load_model

_REQUIRED = ("reward", "stepped", "first", "terminated", "truncated")
_ORDER = ("supervisor", "reward", "reward_terms", "action", "observation", "state")


class Log:
    def __init__(self, file: Any) -> None:
        self._file = file
        self.version = int(file.attrs["version"])
        self.task = str(file.attrs["task"])
        self.period = float(file.attrs["period"]) if "period" in file.attrs else None
        self.envs: list[int] = file["envs"][()].tolist()
        self.has_model = "model" in file
        names: list[str] = []
        file.visit(names.append)
        found = {name: file[name] for name in sorted(names, key=_rank)}
        self.columns = {name: item for name, item in found.items() if "unit" in item.attrs}
        # A writer that is killed in the middle of a row leaves some columns one row longer.
        self.rows: int = min(len(found[name]) for name in (*_REQUIRED, *self.columns))

    def read(self, name: str, env: int, rows: slice = slice(None)) -> NDArray[Any]:
        """`env` is an index in the batch that was recorded."""
        if env not in self.envs:
            listed = ", ".join(map(str, self.envs))
            raise ValueError(f"environment {env} was not recorded; the log has {listed}")
        return np.asarray(self._file[name][slice(*rows.indices(self.rows)), self.envs.index(env)])

    def times(self) -> NDArray[np.float64]:
        """Each row's time in seconds since the first, or its number if the log has no period."""
        if "row_times" in self._file:
            return np.asarray(self._file["row_times"])
        return (self.period or 1) * np.arange(self.rows, dtype=np.float64)

    def model(self) -> tuple[str, dict[str, bytes]]:
        if not self.has_model:
            raise ValueError(f"the log has no robot to show: {self.task} is not an Abreast task")
        return load_model(self._file["model"])

    def episodes(self, env: int) -> list[tuple[float, int]]:
        """The return and the length of each episode that ended."""
        stepped, first = self.read("stepped", env), self.read("first", env)
        ended = self.read("terminated", env) | self.read("truncated", env)
        returns, lengths = np.cumsum(self.read("reward", env)), np.cumsum(stepped)
        starts = np.flatnonzero(first)
        # Pair each start with the first end after it. A row that is both ends the earlier episode.
        ends = np.flatnonzero(ended)
        owners, earliest = np.unique(np.searchsorted(starts, ends) - 1, return_index=True)
        return [
            (float(returns[end] - returns[start]), int(lengths[end] - lengths[start]))
            for start, end in zip(starts[owners], ends[earliest], strict=True)
        ]


@contextlib.contextmanager
def open_log(path: str | os.PathLike[str]) -> Iterator[Log]:
    path = user_path(path)
    if not os.path.isfile(path):
        raise ValueError(f"there is no file {path}")
    h5py = require("h5py", "log", "reading a log")
    if supervisor.is_supervisor_log(path):
        with supervisor.as_hdf5(path, h5py) as file:
            yield _checked(path, file)
        return
    if not h5py.is_hdf5(path):
        raise ValueError(f"{path} is not a log: it is not an HDF5 file")
    try:
        file = h5py.File(path, "r", locking=False)
    except OSError as error:
        raise ValueError(f"{path} is damaged or unreadable: {error}") from None
    with file:
        yield _checked(path, file)


def _checked(path: str | os.PathLike[str], file: Any) -> Log:
    try:
        if str(file.attrs.get("format")) != FORMAT:
            raise ValueError(f"{path} is an HDF5 file, but not one of Abreast's logs")
        if (version := file.attrs["version"]) > VERSION:
            raise ValueError(f"{path} has version {version} of the format: upgrade Abreast")
        log = Log(file)
    except (KeyError, TypeError, RuntimeError) as error:
        raise ValueError(f"{path} is damaged: {error}") from None
    if log.rows == 0:
        raise ValueError(f"{path} has no rows")
    return log


def printable(text: str) -> str:
    """Text from a file, without the characters that would steer a terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def _rank(name: str) -> tuple[int, str]:
    group = name.partition("/")[0]
    return _ORDER.index(group) if group in _ORDER else len(_ORDER), name
