"""What the policy sees and does. It needs only the encoders, the IMU and the clip."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from abreast._tasks.locomotion.robot import Array
from abreast._tasks.own.helpers import (
    history,
    quat_apply_inverse,
    quat_conjugate,
    quat_mul,
    quat_to_rotvec,
    running_sum,
)
from abreast._tasks.own.view import View
from abreast._tasks.tracking.completion import CompleteTracking
from abreast._tasks.tracking.errors import DOWN, Playhead
from abreast._tasks.tracking.kinematics import points_in_base

CLIP_ACTION = "clip_action"  # the name of the observation
_DRIFT_TICKS = 3  # over which a change is taken, so that it stands out from the noise
_CORRECTION = 2  # the most that an action must be able to add to the clip's


class Actor:
    """Zero actions hold the clip's first pose, so that is also where a supervisor stands it."""

    def __init__(self, task: CompleteTracking) -> None:
        reference, keys, self._row = task.reference, task.values["action"], Playhead(task).row
        names = [joint.name for joint in task.joints]
        stiffness, damping, scale = (
            np.array([keys[key][name] for name in names])
            for key in ("stiffness", "damping", "scale")
        )
        self._positions = reference.qpos[:, [joint.address for joint in task.joints]]
        self._velocities = reference.qvel[:, reference.dofs_of(task.joints)]
        # A motor damps towards rest, so its target must lead a moving joint by this much.
        targets = self._positions + damping / stiffness * self._velocities
        self._actions = (targets - self._positions[0]) / scale
        self.settings = {
            **keys,
            "pose": dict(zip(names, self._positions[0].tolist(), strict=True)),
            "clip": math.ceil(abs(self._actions).max()) + _CORRECTION,
            "limit_margin": 0.0,
        }

        base = reference.qpos[:, reference.base_qpos :][:, :7]
        velocity = reference.qvel[:, reference.base_dof :][:, :6]
        self._task, self._mount = task, _imu_mount(task)
        self._orientations = quat_mul(base[:, 3:], self._mount)
        self._points = points_in_base(task, self._positions, reference.qpos)
        self._base_motion = np.hstack(
            [base[:, 2:3], quat_apply_inverse(base[:, 3:], velocity[:, :3]), velocity[:, 3:]]
        )

    def observations(self) -> dict[str, Callable[[View], Any]]:
        """Joints are given as errors, which are small and so gain from being normalised alone."""
        row = self._row
        return {
            **self.clip_terms(),
            "joint_position_error": lambda view: (
                view.readings.joint_positions - row(view, self._positions)
            ),
            "joint_velocity_error": lambda view: (
                view.readings.joint_velocities - row(view, self._velocities)
            ),
            "orientation_error": lambda view: quat_to_rotvec(self._misalignment(view)),
            "body_error": self._body_error,
            "projected_gravity": lambda view: quat_apply_inverse(view.readings.orientation, DOWN),
            "angular_velocity": lambda view: view.readings.angular_velocity,
            "last_correction": self.correction,
        }

    def clip_terms(self) -> dict[str, Callable[[View], Any]]:
        """Of the frame that the next step should reach."""
        return {
            CLIP_ACTION: lambda view: self._row(view, self._actions, 1),
            "clip_joint_velocities": lambda view: self._row(view, self._velocities, 1),
            "clip_base": lambda view: self._row(view, self._base_motion, 1),
        }

    def correction(self, view: View) -> Any:
        """The last action less the one that would have replayed the clip."""
        return (view.time > 0)[:, None] * (view.action - self._row(view, self._actions))

    def action_rate(self, view: View) -> Any:
        earlier = view.previous_action - self._row(view, self._actions, -1)
        has_earlier = view.time > 1.5 * self.settings["period"]
        return has_earlier * np.mean(np.square(self.correction(view) - earlier), axis=1)

    def _misalignment(self, view: View) -> Any:
        """The base's orientation in the frame of the clip's base.

        An IMU's heading is arbitrary, so the clip is turned to the robot's at the first tick.
        """
        measured, wanted = view.readings.orientation, self._row(view, self._orientations)
        # Of a rotation's quaternion, w and z alone are its twist about the vertical.
        twist = quat_mul(measured, quat_conjugate(wanted)) * np.array([1.0, 0, 0, 1])
        heading = running_sum(view, (view.time == 0)[:, None] * twist)
        error = quat_mul(quat_conjugate(quat_mul(heading, wanted)), measured)
        error = quat_mul(quat_mul(self._mount, error), quat_conjugate(self._mount))
        return error / np.maximum(np.linalg.norm(error, axis=1, keepdims=True), 1e-9)

    def _body_error(self, view: View) -> Any:
        """Where the limbs are from the base, less the clip's; and how that has lately changed.

        Of a foot that stands, this tells where the base is and how fast it drifts.
        """
        qpos = self._row(view, self._task.reference.qpos)
        actual = points_in_base(self._task, view.readings.joint_positions, qpos)
        wanted = quat_apply_inverse(
            self._misalignment(view)[:, None], self._row(view, self._points)
        )
        past = history(view, actual - wanted, _DRIFT_TICKS + 1)
        return np.concatenate([past[:, -1], past[:, -1] - past[:, 0]], axis=1)


def _imu_mount(task: CompleteTracking) -> Array:
    """The IMU's orientation in the base's frame."""
    robot, name = task.robot, task.values["robot"]["imu"]
    mount = np.array([1.0, 0, 0, 0])
    for body in robot.ancestors(robot.body_of_frame(name))[1:] if name else ():
        mount = quat_mul(mount, robot.model.body_quat[body])
    if name and name in robot.names["sites"]:
        mount = quat_mul(mount, robot.model.site(name).quat)
    return mount
