"""Reads a clip from a NumPy archive, as holosoma and mjlab write it."""

from __future__ import annotations

import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from abreast._tasks.locomotion.robot import Array, Joint, Robot
from abreast._tasks.tracking.clip import (
    MOST_BYTES,
    Clip,
    describe_joints,
    joints_by_count,
    joints_by_name,
)

_KEYS = ("fps", "joint_pos", "joint_names", "body_pos_w", "body_quat_w", "body_names")


def read_npz(path: Path, robot: Robot, fps: float | None) -> Clip:
    """holosoma's `joint_pos` begins with the base's pose, and mjlab's has only the joints."""
    arrays = _arrays(path)
    table = _numbers(path, arrays, "joint_pos", "frames", "joints")
    joints = _joints(path, robot, arrays, table.shape[1])
    first = table.shape[1] - len(joints)
    columns = [first + i for i, joint in enumerate(joints) if joint]
    base = table[:, :7] if first else _base(path, robot, arrays, len(table))

    def place(frame: int, column: int) -> str:
        if column < 7 and not first:
            return f"{path}: {'body_pos_w' if column < 3 else 'body_quat_w'}[{frame}]"
        return f"{path}: joint_pos[{frame}, {column if column < 7 else columns[column - 7]}]"

    strange = [name for name in _names(arrays, "joint_names") if name not in robot.joints]
    return Clip(
        path,
        fps or _rate(path, arrays),
        base[:, :3],
        base[:, 3:],
        table[:, columns],
        [joint for joint in joints if joint],
        place,
        [f"The robot lacks these joints of the clip: {', '.join(strange)}"] if strange else [],
    )


def _arrays(path: Path) -> dict[str, Any]:
    """Velocities and the other bodies' poses are left unread, since the model gives them."""
    key = "the archive"
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            arrays = {}
            for key in (key for key in _KEYS if key in archive):
                if archive.zip.getinfo(f"{key}.npy").file_size > MOST_BYTES:
                    raise ValueError(f"an array has at most {MOST_BYTES >> 20} MiB")
                arrays[key] = np.asarray(archive[key])
            return arrays
    except (ValueError, KeyError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"{path}: {key} cannot be read: {error}") from None


def _numbers(path: Path, arrays: dict[str, Any], key: str, *shape: int | str) -> Array:
    """An axis that `shape` gives as a word may have any length but zero."""
    if key not in arrays:
        raise ValueError(f"{path}: the archive has no {key!r}, which a clip needs")
    array = arrays[key]
    fits = array.ndim == len(shape) and all(
        size > 0 if isinstance(wanted, str) else size == wanted
        for size, wanted in zip(array.shape, shape, strict=True)
    )
    if not fits or array.dtype.kind not in "iuf":
        raise ValueError(
            f"{path}: {key} must be numbers of the shape ({', '.join(map(str, shape))}), and is"
            f" {array.dtype} of the shape {array.shape}"
        )
    return np.array(array, float)


def _names(arrays: dict[str, Any], key: str) -> list[str]:
    return [str(name) for name in np.ravel(arrays.get(key, [])).astype(str)]


def _rate(path: Path, arrays: dict[str, Any]) -> float:
    rate = np.ravel(arrays.get("fps", []))
    if rate.shape != (1,) or rate.dtype.kind not in "iuf" or not 0 < rate[0] < np.inf:
        raise ValueError(f"{path}: the archive needs one positive 'fps'; or give it with --fps")
    return float(rate[0])


def _joints(path: Path, robot: Robot, arrays: dict[str, Any], width: int) -> list[Joint | None]:
    if names := _names(arrays, "joint_names"):
        if width not in (len(names), len(names) + 7):
            raise ValueError(
                f"{path}: joint_pos has {width} columns for the {len(names)} joint_names"
            )
        return joints_by_name(robot, names, f"{path}: joint_names")
    if found := joints_by_count(robot, width) or joints_by_count(robot, width - 7):
        return [*found]
    raise ValueError(
        f"{path}: joint_pos has {width} columns, and the robot has {describe_joints(robot)}"
    )


def _base(path: Path, robot: Robot, arrays: dict[str, Any], frames: int) -> Array:
    """The body with the name of the robot's base, or else the first but for the world."""
    positions = _numbers(path, arrays, "body_pos_w", frames, "bodies", 3)
    orientations = _numbers(path, arrays, "body_quat_w", frames, positions.shape[1], 4)
    names, base = _names(arrays, "body_names"), robot.names["bodies"][robot.base]
    if names and len(names) != positions.shape[1]:
        raise ValueError(
            f"{path}: body_pos_w has {positions.shape[1]} bodies for the {len(names)} body_names"
        )
    index = names.index(base) if base in names else int(len(names) > 1 and names[0] == "world")
    return np.hstack([positions[:, index], orientations[:, index]])
