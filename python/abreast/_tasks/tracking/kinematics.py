"""Forward kinematics that can be traced, so that a robot finds its limbs from its encoders."""

from __future__ import annotations

from typing import Any

import numpy as np

from abreast._tasks.own.helpers import quat_apply, quat_mul
from abreast._tasks.tracking.completion import CompleteTracking


def points_in_base(task: CompleteTracking, joint_positions: Any, qpos: Any) -> Any:
    """The tracked point of each of the task's bodies, in the base's frame.

    `joint_positions` are those of the driven joints. Any other hinge or slide has no encoder, and
    is taken from `qpos`.
    """
    robot, model = task.robot, task.robot.model
    origin = np.zeros_like(qpos[:, :3])
    poses = {robot.base: (origin, np.zeros_like(qpos[:, :4]) + np.array([1.0, 0, 0, 0]))}
    for body in sorted({link for end in task.bodies for link in robot.ancestors(end)[1:]}):
        place, turn = poses[robot.parents[body]]
        place = place + quat_apply(turn, model.body_pos[body])
        turn = quat_mul(turn, model.body_quat[body])
        for joint in (j for j in robot.joints_by_index.values() if j.body == body):
            is_driven = joint in task.joints
            row = (
                joint_positions[:, task.joints.index(joint)]
                if is_driven
                else qpos[:, joint.address]
            )
            moved = row[:, None] - model.qpos0[joint.address]
            if joint.slides:
                place = place + quat_apply(turn, moved * joint.axis)
                continue
            anchor = place + quat_apply(turn, joint.anchor)
            hinge = np.concatenate([np.cos(moved / 2), np.sin(moved / 2) * joint.axis], axis=1)
            turn = quat_mul(turn, hinge)
            place = anchor - quat_apply(turn, joint.anchor)
        poses[body] = place, turn
    pairs = zip(task.bodies, task.points, strict=True)
    return np.stack([poses[b][0] + quat_apply(poses[b][1], point) for b, point in pairs], axis=1)
