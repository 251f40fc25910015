"""Makes a pose obey the robot's equalities: its closed chains, and joints that follow others."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from abreast._tasks.locomotion.robot import Array, Joint, Robot, axes_of

_CONNECT, _WELD, _JOINT = range(3)
_CLOSED = 1e-5  # m or rad
_NUDGE = 1e-6


class Loops:
    """`joints` are those that any of the equalities depends on."""

    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self._chains: list[tuple[bool, list[int], Array]] = []
        self._couplings: list[tuple[Joint, Joint | None, Array]] = []
        linked: set[int] = set()
        for row in robot.rows("equalities"):
            kind, objects = row["type"][0], [int(row[f"object{end}"][0]) for end in (1, 2)]
            if not row["active"][0]:
                continue
            if kind == _JOINT and objects[0] in robot.joints_by_index:
                leader = robot.joints_by_index.get(objects[1])
                coupling = robot.joints_by_index[objects[0]], leader, np.array(row["polynomial"])
                self._couplings.append(coupling)
            elif kind in (_CONNECT, _WELD) and all(robot.roots[objects] == robot.base):
                self._chains.append(
                    (kind == _WELD, objects, np.array([row["frame1"], row["frame2"]]))
                )
                linked |= set(robot.ancestors(objects[0])) ^ set(robot.ancestors(objects[1]))
        coupled = [joint for coupling in self._couplings for joint in coupling[:2]]
        self.joints = [j for j in robot.joints.values() if j.body in linked or j in coupled]
        self.has_chains = bool(self._chains)

    def gaps(self, qpos: Array, frames: tuple[Array, Array]) -> Array:
        """For each row of `qpos`, numbers that are all zero once the equalities hold."""
        columns = [np.zeros((len(qpos), 0))]
        for is_weld, bodies, poses in self._chains:
            axes = frames[1][:, bodies]
            points = frames[0][:, bodies] + (axes @ poses[:, :3, None])[..., 0]
            columns.append(points[:, 0] - points[:, 1])
            if is_weld:
                turned = axes @ axes_of(poses[:, 3:])
                columns.append((turned[:, 0] - turned[:, 1]).reshape(len(qpos), -1))
        moved = qpos - self._robot.model.qpos0
        for follower, leader, polynomial in self._couplings:
            lead = 0.0 if leader is None else moved[:, leader.address]
            gap = moved[:, follower.address] - np.polyval(polynomial[::-1], lead)
            columns.append(gap[:, None])
        return np.hstack(columns)

    def closed(self, pose: dict[str, float], held: Collection[str]) -> dict[str, float] | None:
        """Moves the joints but those `held` as little as it can. None if the loops stay open."""
        if not self.joints:
            return pose
        robot = self._robot
        free = [joint for joint in self.joints if joint.name not in held]
        addresses = np.array([joint.address for joint in free], int)
        low, high = np.reshape([(joint.low, joint.high) for joint in free], (-1, 2)).T
        qpos = robot.qpos(pose)
        for attempt in range(50):
            trials = np.tile(qpos, (len(free) + 1, 1))
            trials[1 + np.arange(len(free)), addresses] += _NUDGE
            gaps = self.gaps(trials, robot.frames(trials))
            if abs(gaps[0]).max() < _CLOSED:
                moved = {joint.name: round(qpos[joint.address], 7) + 0.0 for joint in free}
                return {**pose, **moved} if attempt else pose
            if not free:
                break
            step = np.linalg.lstsq((gaps[1:] - gaps[0]).T / _NUDGE, -gaps[0], rcond=1e-5)[0]
            step *= 0.3 / max(0.3, abs(step).max())
            qpos[addresses] = np.clip(qpos[addresses] + step, low, high)
        return None
