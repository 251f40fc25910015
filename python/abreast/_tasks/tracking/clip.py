"""A motion clip as its file gives it, and the checks that it fits a robot."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from pathlib import Path

import numpy as np

from abreast._tasks.locomotion.robot import Array, Joint, Robot

MOST_BYTES = 1 << 28  # of a file, and of each array that is read from an archive
MOST_SECONDS = 600
_MOST_OVERSHOOT = 0.3  # of a joint beyond its range: rad, or times the range of a slide
_FARTHEST = 1e4  # m or rad


@dataclasses.dataclass
class Clip:
    """Each array has a row for each frame."""

    path: Path
    fps: float
    positions: Array  # m: of the base, in the world
    orientations: Array  # of the base: w, x, y, z
    joint_positions: Array
    joints: list[Joint]  # one for each of its columns
    # Where a frame's value stands in the file. The columns count the base's seven first.
    place: Callable[[int, int], str]
    notes: list[str] = dataclasses.field(default_factory=list)

    @property
    def duration(self) -> float:
        return (len(self.positions) - 1) / self.fps


def joints_by_count(robot: Robot, count: int) -> list[Joint] | None:
    """Those that so many unnamed columns stand for: all, or the driven, in the model's order."""
    every = list(robot.joints_by_index.values())
    driven = [joint for joint in every if joint in (*robot.driven, *robot.tendon_driven)]
    return next((joints for joints in (every, driven) if len(joints) == count), None)


def joints_by_name(robot: Robot, names: list[str], where: str) -> list[Joint | None]:
    """None for a name that the robot lacks. Each driven joint must be there, once."""
    for joint in robot.joints.values():
        if names.count(joint.name) > 1:
            raise ValueError(f"{where} has the joint {joint.name!r} twice")
    for joint in (*robot.driven, *robot.tendon_driven):
        if joint.name not in names:
            strange = next((name for name in names if name not in robot.joints), None)
            hint = f"; the robot has no joint {strange!r:.80}" if strange else ""
            raise ValueError(f"{where} lacks the robot's joint {joint.name!r}{hint}")
    return [robot.joints.get(name) for name in names]


def describe_joints(robot: Robot) -> str:
    joints = list(robot.joints_by_index.values())
    return f"{len(joints)} joints, from {joints[0].name!r} to {joints[-1].name!r}"


def check_fit(clip: Clip) -> None:
    """Refuses what cannot be this robot's motion, and brings small excesses within the limits."""
    if len(clip.positions) < 2:
        raise ValueError(f"{clip.path}: a clip needs at least two frames")
    if clip.duration > MOST_SECONDS:
        raise ValueError(
            f"{clip.path}: at {clip.fps:g} frames a second it lasts {clip.duration:.0f} s, and a"
            f" clip may last {MOST_SECONDS} s; cut it, or correct the rate"
        )
    table = np.hstack([clip.positions, clip.orientations, clip.joint_positions])
    for frame, column in np.argwhere(~(abs(table) < _FARTHEST))[:1]:
        raise ValueError(
            f"{clip.place(frame, column)}: {table[frame, column]:g} is no position in m or rad"
        )
    lengths = np.linalg.norm(clip.orientations, axis=1)
    for frame in np.flatnonzero(abs(lengths - 1) > 0.05)[:1]:
        raise ValueError(
            f"{clip.place(frame, 3)}: the base's quaternion has the length {lengths[frame]:.3g},"
            " and not 1; a frame has the base's position, its quaternion and then the joints"
        )
    clip.orientations = clip.orientations / lengths[:, None]
    _check_ranges(clip)


def _check_ranges(clip: Clip) -> None:
    values = clip.joint_positions
    low, high = np.array([(joint.low, joint.high) for joint in clip.joints]).T
    within = np.clip(values, low, high)
    units = np.where([joint.slides for joint in clip.joints], high - low, 1)
    excess = abs(values - within) / units
    frame, column = np.unravel_index(excess.argmax(), excess.shape)
    joint = clip.joints[column]
    if excess.max() > _MOST_OVERSHOOT:
        in_radians = np.radians(values)
        is_degrees = abs(values).max() > 2 * np.pi and np.allclose(
            in_radians, np.clip(in_radians, low, high), atol=_MOST_OVERSHOOT
        )
        hint = (
            "the angles seem to be in degrees, and must be in radians"
            if is_degrees
            else "the clip must be for this robot, with the joints in the model's order"
        )
        raise ValueError(
            f"{clip.place(int(frame), 7 + int(column))}: {values[frame, column]:g} is outside the"
            f" range of the joint {joint.name!r}, {joint.low:g} to {joint.high:g}; {hint}"
        )
    if excess.max() > 0.01:
        clip.notes.append(
            f"The clip is kept within the joints' ranges. It left that of {joint.name!r} by"
            f" {abs(values - within)[frame, column]:.2g}, which was the most"
        )
    # A wheel's angle may be written modulo a turn.
    wheels = [not joint.slides and joint.high == np.inf for joint in clip.joints]
    within[:, wheels] = np.unwrap(within[:, wheels], axis=0)
    clip.joint_positions = within
