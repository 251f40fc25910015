"""How far the simulated robot is from the clip: what rewards, falls and the critic go by."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from abreast._tasks.locomotion.robot import Array
from abreast._tasks.own.helpers import (
    quat_apply,
    quat_apply_inverse,
    quat_conjugate,
    quat_mul,
    quat_to_rotvec,
    table,
)
from abreast._tasks.own.view import View
from abreast._tasks.tracking.completion import CompleteTracking

DOWN = np.array([0.0, 0, -1])


class Playhead:
    """Where along the clip each robot is. The state `start` is its episode's first frame."""

    def __init__(self, task: CompleteTracking) -> None:
        self._period, self.last = task.reference.period, task.reference.last

    def frame(self, view: View) -> Any:
        """It goes on counting after the clip's end."""
        return view.state["start"][:, 0] + np.rint(view.time / self._period)

    def row(self, view: View, rows: Array, ahead: int = 0) -> Any:
        """The present one of a reference's rows, or one that is some frames ahead."""
        return table(rows)[np.clip(self.frame(view) + ahead, 0, self.last + 1)]


class Errors:
    """Each is the robot's value less the clip's. Lengths are in units of the robot's size.

    The robot's sensors cannot tell where on the floor it is, so no error depends on that.
    """

    def __init__(self, task: CompleteTracking) -> None:
        reference, self._row = task.reference, Playhead(task).row
        self._size, self._bodies = task.values["robot"]["size"], task.bodies
        self._points = task.points
        self._base, self._base_dof = reference.base_qpos, reference.base_dof
        self._addresses = [joint.address for joint in task.joints]
        self._dofs = reference.dofs_of(task.joints)
        self._qpos, self._qvel = reference.qpos, reference.qvel
        self._places = self._around_the_base(reference)

    def by_name(self) -> dict[str, Callable[[View], Any]]:
        return {
            "joint_positions": self.joint_positions,
            "joint_velocities": self.joint_velocities,
            "body_positions": self.body_positions,
            "orientation": self.orientation,
            "base_velocity": self.base_velocity,
            "angular_velocity": self.angular_velocity,
        }

    def _around_the_base(self, sim: Any) -> Any:
        """The bodies' tracked points, in a simulator or in the reference."""
        points = sim.xpos[:, self._bodies] + quat_apply(sim.xquat[:, self._bodies], self._points)
        below_the_base = sim.qpos[:, None, self._base : self._base + 3] * np.array([1.0, 1, 0])
        return (points - below_the_base) / self._size

    def _orientations(self, view: View) -> tuple[Any, Any]:
        part = slice(self._base + 3, self._base + 7)
        return view.sim.qpos[:, part], self._row(view, self._qpos)[:, part]

    def _qvel_error(self, view: View) -> Any:
        return view.sim.qvel - self._row(view, self._qvel)

    def joint_positions(self, view: View) -> Any:
        return (view.sim.qpos - self._row(view, self._qpos))[:, self._addresses]

    def joint_velocities(self, view: View) -> Any:
        return self._qvel_error(view)[:, self._dofs]

    def body_positions(self, view: View) -> Any:
        """Along the world's axes, with a row for each body."""
        return self._around_the_base(view.sim) - self._row(view, self._places)

    def orientation(self, view: View) -> Any:
        """This and the next two are one vector, with the axis that bodies and joints have."""
        actual, wanted = self._orientations(view)
        return quat_to_rotvec(quat_mul(quat_conjugate(wanted), actual))[:, None]

    def base_velocity(self, view: View) -> Any:
        error = self._qvel_error(view)[:, self._base_dof : self._base_dof + 3]
        return quat_apply_inverse(self._orientations(view)[0], error / self._size)[:, None]

    def angular_velocity(self, view: View) -> Any:
        return self._qvel_error(view)[:, None, self._base_dof + 3 : self._base_dof + 6]

    def tilt(self, view: View) -> Any:
        """rad between the directions of gravity in the robot's base and in the clip's."""
        actual, wanted = (quat_apply_inverse(each, DOWN) for each in self._orientations(view))
        return np.arccos(np.clip(np.sum(actual * wanted, axis=1), -1, 1))
