"""Reads a clip from text: the base's position, its quaternion as x y z w, and then the joints."""

from __future__ import annotations

import csv
import io
import json
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from abreast._tasks.locomotion.robot import Array, Joint, Robot
from abreast._tasks.tracking.clip import Clip, describe_joints, joints_by_count, joints_by_name

DEFAULT_FPS = 30.0
_BASE_COLUMNS = 7


class _Row(NamedTuple):
    line: int
    cells: list[str]


def read_csv(path: Path, robot: Robot, fps: float | None) -> Clip:
    rows = _rows(path)
    # A title or a header has words where a frame has the base's numbers.
    first = next((i for i, row in enumerate(rows) if _is_frame(row)), None)
    if first is None:
        raise ValueError(
            f"{path}: no line has a frame, which is the base's position, its quaternion as x y z w,"
            f" and the robot's {describe_joints(robot)}"
        )
    frames = [row for row in rows[first:] if not _is_comment(row)]
    header = _header(rows[:first], robot)
    joints = _joints(path, robot, frames[0], header)
    columns = [*range(_BASE_COLUMNS), *(_BASE_COLUMNS + i for i, j in enumerate(joints) if j)]
    table = np.array([_numbers(path, row, columns, _BASE_COLUMNS + len(joints)) for row in frames])

    def place(frame: int, column: int) -> str:
        return f"{path}:{frames[frame].line}: column {columns[column] + 1}"

    w_is_first = header and re.search(r"(^|[\W_q]|rot|quat)w$", header.cells[3].lower())
    clip = Clip(
        path,
        fps or DEFAULT_FPS,
        table[:, :3],
        table[:, [3, 4, 5, 6] if w_is_first else [6, 3, 4, 5]],
        table[:, _BASE_COLUMNS:],
        [joint for joint in joints if joint],
        place,
    )
    if header and not robot.joints.keys() & set(header.cells):
        clip.notes.append(
            f"Line {header.line} names none of the robot's joints, so they are in the model's order"
        )
    return clip


def _header(rows: list[_Row], robot: Robot) -> _Row | None:
    """Of the rows above the frames, the one that names most joints, spelt as the robot does."""
    names = {_plain(name): name for name in robot.joints}
    headers = []
    for row in reversed(rows):
        cells = row.cells[1:] if row.cells[0] == "#" else row.cells
        if len(cells) > _BASE_COLUMNS and _number(cells[-1]) is None:
            spelt = [c if c in robot.joints else names.get(_plain(c), c) for c in cells]
            headers.append(_Row(row.line, spelt))
    return max(headers, key=lambda row: len(robot.joints.keys() & set(row.cells)), default=None)


def _plain(name: str) -> str:
    """Without its case, its punctuation, a unit, or the word "joint"."""
    return re.sub(r"[(\[].*|joint|[\W_]", "", name.casefold()) or name


def _rows(path: Path) -> list[_Row]:
    """Those that are not empty, without their empty cells at the end."""
    data = path.read_bytes()
    text = io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data), "replace").read()
    lines = text.split("\n")
    sample = max(lines[:100], key=lambda line: sum(map(str.isdigit, line)))
    # A comma comes late, since beside another separator it is a decimal comma.
    separator = next((mark for mark in ";\t|," if mark in sample.strip()), " ")
    rows = []
    for number, line in enumerate(lines, 1):
        try:
            cells = next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True))
        except csv.Error:
            raise ValueError(f"{path}:{number}: this is neither CSV nor an NPZ archive") from None
        cells = [cell.strip() for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append(_Row(number, cells))
    return rows


def _number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None


def _is_comment(row: _Row) -> bool:
    """A spreadsheet's #N/A or #DIV/0! is none."""
    return row.cells[0].startswith("#") and not re.fullmatch(r"#(N/A|\S+[!?])", row.cells[0])


def _is_frame(row: _Row) -> bool:
    numbers = [_number(cell) for cell in row.cells]
    is_count = numbers == list(range(len(numbers)))  # which is how pandas names columns
    mostly_numbers = 2 * numbers.count(None) < len(numbers) and len(numbers) > 2
    has_a_base = len(numbers) > _BASE_COLUMNS and None not in numbers[:_BASE_COLUMNS]
    return (has_a_base or mostly_numbers) and not is_count and not _is_comment(row)


def _numbers(path: Path, row: _Row, columns: list[int], width: int) -> Array:
    if not columns[-1] < len(row.cells) <= width:
        raise ValueError(
            f"{path}:{row.line}: the line has {len(row.cells)} columns, and a frame has {width}"
        )
    numbers = [_number(row.cells[column]) for column in columns]
    if None in numbers:
        column = columns[numbers.index(None)]
        raise ValueError(
            f"{path}:{row.line}: column {column + 1}: {row.cells[column]!r:.40} is not a number"
        )
    return np.array(numbers)


def _joints(path: Path, robot: Robot, frame: _Row, header: _Row | None) -> list[Joint | None]:
    """One for each column after the base's. A header that names any joint decides their order."""
    if header and robot.joints.keys() & set(header.cells):
        before = next(i for i, name in enumerate(header.cells) if name in robot.joints)
        where = f"{path}:{header.line}: the header"
        joints = joints_by_name(robot, header.cells[min(before, _BASE_COLUMNS) :], where)
        if before != _BASE_COLUMNS:
            raise ValueError(
                f"{where} has {before} columns before the joints, and must have the base's"
                f" {_BASE_COLUMNS}: its position, and its quaternion as x y z w"
            )
        return joints
    width, every = len(frame.cells), list(robot.joints_by_index.values())
    if found := joints_by_count(robot, width - _BASE_COLUMNS):
        return [*found]
    needed = _BASE_COLUMNS + len(every)
    fault = (
        f"there is no joint for column {needed + 1}"
        if width > needed
        else f"there is no column for {every[max(0, width - _BASE_COLUMNS)].name!r}"
    )
    raise ValueError(
        f"{path}:{frame.line}: the line has {width} columns, so {fault}. A frame has {needed}: the"
        f" base's position, its quaternion as x y z w, and the robot's {describe_joints(robot)}"
    )
