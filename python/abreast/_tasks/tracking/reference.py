"""A clip at the control rate, with the velocities and the bodies' positions that follow from it."""

from __future__ import annotations

import dataclasses
from pathlib import Path

import numpy as np

from abreast._simulation.simulator import Simulator
from abreast._tasks.locomotion.robot import Array, Joint, Robot, axes_of
from abreast._tasks.own.helpers import quat_conjugate, quat_from_rotvec, quat_mul, quat_to_rotvec
from abreast._tasks.tracking.clip import MOST_BYTES, Clip, check_fit
from abreast._tasks.tracking.csv_clip import read_csv
from abreast._tasks.tracking.npz_clip import read_npz

_MOST_FRAMES = 60_000  # at the control rate
_FRAMES_AT_ONCE = 128
_PROBE_DEPTH = 0.15  # of the robot's size: how far below a frame the ground is looked for
_UPRIGHT = 0.8  # the cosine of a tilt
_GROUNDED_SHARE = 0.2  # of the frames, at least; in the others the robot may be in the air


def read_clip(path: Path, robot: Robot, fps: float | None) -> Clip:
    """`fps` replaces the file's own rate, or the usual one."""
    try:
        if path.stat().st_size > MOST_BYTES:
            raise ValueError(f"{path}: a clip's file has at most {MOST_BYTES >> 20} MiB")
        with path.open("rb") as file:
            is_archive = file.read(4) == b"PK\x03\x04"
        clip = (read_npz if is_archive else read_csv)(path, robot, fps)
    except OSError as error:
        raise ValueError(f"{path}: {error.strerror}") from None
    check_fit(clip)
    return clip


class Reference:
    """Each array has a row for each control period, and a last one that holds the end at rest.

    Attributes:
        last: The index of the clip's final frame, which is the last row but one.
        qpos, qvel: Of the whole model. What the clip does not move rests at `qpos0`.
        xpos, xquat: Of all bodies.
        size: m: the longest way along the bodies from the base to a limb's end.
    """

    def __init__(self, clip: Clip, robot: Robot, period: float) -> None:
        self.clip, self.robot, self.period = clip, robot, period
        self.last = max(1, round(clip.duration / period))
        if self.last >= _MOST_FRAMES:
            raise ValueError(
                f"{clip.path}: at a control period of {period:g} s it has over {_MOST_FRAMES:,}"
                " frames; cut it"
            )
        model = robot.model
        self.base_qpos = robot.base_address
        self.base_dof = int(model.jnt_dofadr[model.body_jntadr[robot.base]])
        self._dofs = {joint: int(model.jnt_dofadr[i]) for i, joint in robot.joints_by_index.items()}
        self._sim = Simulator(model, _FRAMES_AT_ONCE, "float64", num_threads=1)
        self.qpos = self._resample()
        self.qvel = self._differentiate()
        poses = [(sim.xpos, sim.xquat) for sim in map(self._posed, self._chunks())]
        self.xpos, self.xquat = (np.vstack(x)[: len(self.qpos)] for x in zip(*poses, strict=True))
        self.size = max(map(self._reach, np.flatnonzero(robot.roots == robot.base).tolist()))

    def dofs_of(self, joints: list[Joint]) -> list[int]:
        return [self._dofs[joint] for joint in joints]

    def _resample(self) -> Array:
        """Positions are interpolated along lines, and the base's orientation along arcs."""
        clip, frames = self.clip, len(self.clip.positions)
        places = np.minimum(np.arange(self.last + 1) * self.period * clip.fps, frames - 1)
        places = np.append(places, places[-1])
        before = np.minimum(places.astype(int), frames - 2)
        share = (places - before)[:, None]

        def linear(rows: Array) -> Array:
            between: Array = rows[before] + share * (rows[before + 1] - rows[before])
            return between

        turns = _turns(clip.orientations[before], clip.orientations[before + 1])
        orientations = quat_mul(clip.orientations[before], quat_from_rotvec(share * turns))
        qpos = np.tile(self.robot.model.qpos0, (len(places), 1))
        base = self.base_qpos
        qpos[:, base : base + 7] = np.hstack([linear(clip.positions), orientations])
        qpos[:, [joint.address for joint in clip.joints]] = linear(clip.joint_positions)
        return qpos

    def _differentiate(self) -> Array:
        """By central differences. As in MuJoCo, the base's angular velocity is in its own frame."""
        frames = np.arange(self.last + 1)
        before, after = np.maximum(frames - 1, 0), np.minimum(frames + 1, self.last)
        earlier, later, base, dof = (
            self.qpos[before],
            self.qpos[after],
            self.base_qpos,
            self.base_dof,
        )
        change = np.zeros((len(frames), self.robot.model.nv))
        change[:, dof : dof + 3] = (later - earlier)[:, base : base + 3]
        turning = slice(base + 3, base + 7)
        change[:, dof + 3 : dof + 6] = _turns(earlier[:, turning], later[:, turning])
        change[:, list(self._dofs.values())] = (later - earlier)[:, [j.address for j in self._dofs]]
        velocities = change / (self.period * (after - before))[:, None]
        return np.vstack([velocities, np.zeros_like(velocities[0])])

    def _chunks(self) -> list[Array]:
        return np.split(self.qpos, range(_FRAMES_AT_ONCE, len(self.qpos), _FRAMES_AT_ONCE))

    def _posed(self, qpos: Array) -> Simulator:
        self._sim.qpos = np.resize(qpos, self._sim.qpos.shape)
        self._sim.forward()
        return self._sim

    def _reach(self, body: int) -> float:
        chain = self.xpos[0, self.robot.ancestors(body)]
        geoms = self.robot.geom_bodies == body
        model = self.robot.model
        beyond = (np.linalg.norm(model.geom_pos, axis=1) + model.geom_rbound)[geoms].max(initial=0)
        return float(np.linalg.norm(np.diff(chain, axis=0), axis=1).sum() + beyond)

    def clearances(self) -> Array:
        """For each frame, the gap between the robot and the ground, or infinity if that is wide.

        The robot is lowered into the ground, so that contacts measure it for any shape.
        """
        robot, depth, gaps = self.robot, _PROBE_DEPTH * self.size, []
        is_own, is_fixed = (robot.roots == robot.base), (robot.welds == 0)
        for rows in self._chunks():
            lowered = rows.copy()
            lowered[:, self.base_qpos + 2] -= depth
            contact = self._posed(lowered).contact
            bodies = robot.geom_bodies[contact.geom]
            counts = (contact.geom[..., 0] >= 0) & is_own[bodies].any(2) & is_fixed[bodies].any(2)
            gaps.append(contact.dist.min(1, where=counts, initial=np.inf)[: len(rows)] + depth)
        return np.concatenate(gaps)

    def ground_offset(self) -> float:
        """What must be added to the clip's heights for the robot to touch the ground."""
        gap = self._usual_gap()
        if self._has_w_first(gap):
            raise ValueError(
                f"{self.clip.path}: the clip tips the robot over. It would stand on the ground if"
                " the quaternions were read with w at the other end: CSV must have x y z w, and NPZ"
                " w x y z. If the clip is right, set motion.height_offset in a task file"
            )
        if abs(gap) < _PROBE_DEPTH * self.size:
            return -gap
        where = "in the air" if gap > 0 else f"{-gap:.2g} m into the ground"
        raise ValueError(
            f"{self.clip.path}: the clip holds the robot {where}. It must be for this robot, in m,"
            " with z up; or set motion.height_offset in a task file"
        )

    def _has_w_first(self, gap: float) -> bool:
        """Whether the quaternions' other usual order stands a tilted robot upright."""

        def uprightness(orientations: Array) -> float:
            return float(np.median(axes_of(orientations)[:, 2, 2]))

        read = self.clip.orientations
        for other in (np.roll(read, shift, axis=1) for shift in (-1, 1)):
            if uprightness(read) < _UPRIGHT < uprightness(other):
                clip = dataclasses.replace(self.clip, orientations=other)
                if abs(Reference(clip, self.robot, self.period)._usual_gap()) < abs(gap):
                    return True
        return False

    def _usual_gap(self) -> float:
        gaps = np.sort(self.clearances())
        return float(gaps[int(_GROUNDED_SHARE * len(gaps))])

    def lift(self, height: float) -> None:
        self.qpos[:, self.base_qpos + 2] += height
        self.xpos[:, self.robot.roots == self.robot.base, 2] += height


def _turns(start: Array, end: Array) -> Array:
    """The shortest rotation vector from each orientation to the other, in the first one's frame."""
    turns: Array = quat_to_rotvec(quat_mul(quat_conjugate(start), end))
    return turns
