"""An HDF5 file of growing columns that is valid at every instant.

The HDF5 library leaves a file damaged if it is killed while it flushes, and its crash-safe mode
(SWMR) leaves a file that ordinary readers refuse. So the library never writes to the log in place.
It lays out a new file, with room for many rows in each column, which then replaces the log in one
rename. Adding a row takes two plain writes to each column: the values, then the new length.
"""

from __future__ import annotations

import contextlib
import io
import math
import os
import struct
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from abreast._base.extras import require
from abreast._base.paths import user_path

_FIRST_CAPACITY = 1024  # rows
_GROWTH = 4
_COPY_BYTES = 1 << 24
# A killed process must leave a readable file. In HDF5's earliest format a dataset's header has no
# checksum, and an aligned header lies within one page, which a signal cannot leave half written.
_HEADER_BYTES = 512
FILE_OPTIONS = {"libver": "earliest", "alignment_threshold": 1, "alignment_interval": _HEADER_BYTES}


@dataclass
class Column:
    row_shape: tuple[int, ...]
    dtype: np.dtype[Any]
    attributes: Mapping[str, Any] = field(default_factory=dict)

    @property
    def row_bytes(self) -> int:
        return math.prod(self.row_shape) * self.dtype.itemsize

    def blank(self) -> NDArray[Any]:
        """The row that stands for no value."""
        return np.full(self.row_shape, np.nan if self.dtype.kind == "f" else 0, self.dtype)

    def encode(self, values: Any) -> bytes:
        return np.asarray(values, self.dtype).reshape(self.row_shape).tobytes()


class _Storage:
    """Where a column lies in a file. Its header has the length twice: as a shape, and in bytes."""

    def __init__(
        self, file: io.FileIO, column: Column, capacity: int, header: int, start: int
    ) -> None:
        self.file, self.start, self._column = file, start, column
        text = _read(file, header, _HEADER_BYTES)
        before, _, rest = text.partition(self._shapes(capacity))
        self._offset = header + len(before)
        self._between = rest[: rest.index(self._span(capacity))]

    def write_row(self, row: int, data: bytes) -> None:
        _write(self.file, self.start + row * len(data), data)

    def set_length(self, rows: int) -> None:
        _write(self.file, self._offset, self._shapes(rows) + self._between + self._span(rows))

    def _shapes(self, rows: int) -> bytes:
        """The dataspace message's present and greatest shape."""
        shapes = (rows, *self._column.row_shape) * 2
        return struct.pack(f"<{len(shapes)}Q", *shapes)

    def _span(self, rows: int) -> bytes:
        """The layout message's address and size."""
        return struct.pack("<QQ", self.start, rows * self._column.row_bytes)


class Table:
    def __init__(self, path: str | os.PathLike[str], preamble: bytes) -> None:
        """`preamble` is an HDF5 file of all else. `path` is first changed by the first row."""
        self._h5py = require("h5py", "log", "a log")
        self._path = user_path(path).resolve()
        self._preamble = preamble
        self._columns: dict[str, Column] = {}
        self._storage: dict[str, _Storage] = {}
        self._file: io.FileIO | None = None
        self._rows = self._capacity = 0
        self._writer: int | None = None  # The process that wrote the first row.
        self._check_path()

    def __contains__(self, name: str) -> bool:
        return name in self._columns

    def add_column(self, name: str, column: Column) -> None:
        """Adds a column. The rows that were already written are blank in it."""
        if column.row_bytes:
            self._columns[name] = column

    def append(self, row: Mapping[str, Any]) -> None:
        """A column that `row` lacks gets a blank."""
        if self._writer not in (None, os.getpid()):
            raise RuntimeError(
                f"{self._path} is being written by the process that this one was forked from; "
                "step the wrapper's `env` instead, or record another log"
            )
        self._writer = os.getpid()
        encoded = {
            name: column.encode(row[name] if name in row else column.blank())
            for name, column in self._columns.items()
        }
        if self._rows == self._capacity:
            self._lay_out(max(_FIRST_CAPACITY, _GROWTH * self._rows), encoded)
        elif len(self._storage) < len(self._columns):
            self._lay_out(self._capacity, encoded)
        else:
            self._rows = self._commit(self._storage, encoded)

    def close(self) -> None:
        """Gives back the unused room. The file is complete without this."""
        if self._file is not None:
            try:
                # A forked child's copy knows nothing of the rows that its parent has added since.
                if self._writer == os.getpid():
                    self._lay_out(self._rows, {})
            finally:
                self._file.close()
                self._file = None

    def _check_path(self) -> None:
        path = self._path
        if not path.parent.is_dir():
            raise ValueError(f"cannot write {path}: there is no folder {path.parent}")
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            raise ValueError(f"cannot write {path}: permission denied")
        if path.exists() and not (
            path.is_file() and (path.stat().st_size == 0 or self._h5py.is_hdf5(path))
        ):
            raise ValueError(f"{path} exists and is not an HDF5 file; give the log another name")

    def _commit(self, storage: Mapping[str, _Storage], row: Mapping[str, bytes]) -> int:
        """Writes the next row, unless it is empty, and returns the new length."""
        for name, data in row.items():
            storage[name].write_row(self._rows, data)
        rows = self._rows + bool(row)
        for column in storage.values():
            column.set_length(rows)
        return rows

    def _lay_out(self, capacity: int, row: Mapping[str, bytes]) -> None:
        """Replaces the file with one that has the rows so far, and `row`."""
        draft = self._path.with_name(f".abreast-{uuid.uuid4().hex}.tmp")
        with contextlib.ExitStack() as cleanup:
            cleanup.callback(draft.unlink, missing_ok=True)
            draft.write_bytes(self._preamble)
            places = self._create_datasets(draft, capacity)
            file = cleanup.enter_context(io.FileIO(draft, "r+"))
            storage = {n: _Storage(file, self._columns[n], capacity, *at) for n, at in places}
            for name, target in storage.items():
                self._copy_rows(name, target)
            rows = self._commit(storage, row)
            os.replace(draft, self._path)
            cleanup.pop_all()
        earlier = self._file
        self._file, self._storage, self._capacity, self._rows = file, storage, capacity, rows
        if earlier is not None:
            earlier.close()

    def _create_datasets(self, draft: Path, capacity: int) -> list[tuple[str, tuple[int, int]]]:
        """Returns where each column's header and values are."""
        h5py, headers = self._h5py, []
        with h5py.File(draft, "r+", locking=False, **FILE_OPTIONS) as file:
            for name, column in self._columns.items():
                creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
                creation.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
                shape = (capacity, *column.row_shape)
                dataset = file.create_dataset(name, shape, column.dtype, dcpl=creation)
                dataset.attrs.update(column.attributes)
                header = h5py.h5o.get_info(dataset.id).addr
                headers.append((name, (header, dataset.id.get_offset())))
        return headers

    def _copy_rows(self, name: str, target: _Storage) -> None:
        column, source = self._columns[name], self._storage.get(name)
        size = self._rows * column.row_bytes
        block = max(1, _COPY_BYTES // column.row_bytes) * column.row_bytes
        for offset in range(0, size, block):
            count = min(block, size - offset)
            if source is None:
                data = column.blank().tobytes() * (count // column.row_bytes)
            else:
                data = _read(source.file, source.start + offset, count)
            _write(target.file, target.start + offset, data)


def _read(file: io.FileIO, offset: int, size: int) -> bytes:
    file.seek(offset)
    return file.read(size)


def _write(file: io.FileIO, offset: int, data: bytes) -> None:
    file.seek(offset)
    while data:
        data = data[file.write(data) :]
