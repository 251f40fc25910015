"""Where episodes start, what disturbs them, and when they end."""

from __future__ import annotations

from typing import Any

import numpy as np

from abreast._tasks.own.helpers import quat_from_rotvec, quat_mul, table
from abreast._tasks.own.view import View
from abreast._tasks.tracking.completion import CompleteTracking
from abreast._tasks.tracking.errors import Errors, Playhead

STATE = {"start": 1, "next_start": 1}
_RUN_UP = (0.4, 2.0)  # s before a fall, from where it is tried again


class Episodes:
    def __init__(self, task: CompleteTracking, errors: Errors) -> None:
        self.task, self._errors, self._playhead = task, errors, Playhead(task)
        self._keys, self._reference = task.values, task.reference
        reference = task.reference
        self.most_steps = reference.last + round(task.values["motion"]["hold"] / reference.period)
        # A start within the ground would throw the robot up.
        self.start_qpos = reference.qpos.copy()
        self.start_qpos[:, reference.base_qpos + 2] -= np.minimum(reference.clearances(), 0)

    def reset(self, view: View) -> dict[str, Any]:
        start = view.state["next_start"]
        values = {"start": start, **self._state_at(view, start[:, 0])}
        return values | (self._parameters(view) if self._keys["randomisation"]["enabled"] else {})

    def _state_at(self, view: View, frame: Any) -> dict[str, Any]:
        keys, joints = self._keys["start"], self.task.joints
        base, dof = self._reference.base_qpos, self._reference.base_dof

        def error(key: str, size: int) -> Any:
            return view.random.uniform(-keys[key], keys[key], size)

        qpos = table(self.start_qpos)[frame]
        addresses = [joint.address for joint in joints]
        low, high = np.array([(joint.low, joint.high) for joint in joints]).T
        moved = qpos[:, addresses] + error("joint_positions", len(joints))
        qpos[:, addresses] = np.clip(moved, low, high)
        tilt = quat_from_rotvec(error("tilt", 3) * np.array([1.0, 1, 0]))
        qpos[:, base + 3 : base + 7] = quat_mul(tilt, qpos[:, base + 3 : base + 7])

        # A real robot begins at rest, even if the clip begins in motion.
        pace = np.where(frame[:, None] == 0, np.clip(view.random.uniform(-1, 2, 1), 0, 1), 1.0)
        qvel = pace * table(self._reference.qvel)[frame]
        qvel[:, dof : dof + 3] += error("velocity", 3)
        qvel[:, dof + 3 : dof + 6] += error("angular_velocity", 3)
        return {"qpos": qpos, "qvel": qvel}

    def _parameters(self, view: View) -> dict[str, Any]:
        keys, params, robot = self._keys["randomisation"], view.sim.params, self.task.robot
        count = len(self.task.joints)

        def draw(key: str, size: int | tuple[int, ...]) -> Any:
            low, high = keys[key]
            return view.random.uniform(low, high, size)

        mass = draw("mass", len(robot.masses))
        centres = params["body_ipos"]
        shift = view.random.uniform(-keys["center_of_mass"], keys["center_of_mass"], 3)
        centres[:, int(robot.masses.argmax())] += shift

        gain, bias = params["actuator_gainprm"], params["actuator_biasprm"]
        stiffness = draw("stiffness_gain", count)
        gain[:, :, 0] *= stiffness
        bias[:, :, 1] *= stiffness
        bias[:, :, 2] *= draw("damping_gain", count)

        friction = draw("friction", (1, 1))
        geoms, pairs = params["geom_friction"], params["pair_friction"]
        geoms[:, :, :1] = friction
        pairs[:, :, :2] = friction
        return {
            "body_mass": params["body_mass"] * mass,
            "body_inertia": params["body_inertia"] * mass[:, :, None],
            "body_ipos": centres,
            "actuator_gainprm": gain,
            "actuator_biasprm": bias,
            "geom_friction": geoms,
            **({"pair_friction": pairs} if pairs.size else {}),
        }

    def push(self, view: View) -> dict[str, Any]:
        keys, dof = self._keys["randomisation"], self._reference.base_dof
        is_due = view.random.uniform(size=1) < self._reference.period / keys["push_interval"]
        qvel, most = view.sim.qvel, keys["push_velocity"]
        qvel[:, dof : dof + 2] += is_due * view.random.uniform(-most, most, 2)
        return {"qvel": qvel}

    def has_fallen(self, view: View) -> Any:
        keys = self._keys["termination"]
        height = np.max(abs(self._errors.body_positions(view)[:, :, 2]), axis=1)
        return (height > keys["height"]) | (self._errors.tilt(view) > keys["tilt"])

    def reached_end(self, view: View) -> Any:
        frame, last = self._playhead.frame(view), self._playhead.last
        return (frame > last) | ((frame == last) & ~self.has_fallen(view))

    def fall(self, view: View) -> Any:
        """Also cuts an episode short, and chooses the next one's start.

        That choice is made here, and not in `reset`, so that a real robot starts at frame 0.
        """
        fallen, frame = self.has_fallen(view), self._playhead.frame(view)
        is_along = view.state["start"][:, 0] > 0
        is_long = is_along & (view.time >= self._keys["start"]["duration"])
        view._source.set_in_simulation(
            "truncated", ~fallen & (is_long | (frame >= self.most_steps))
        )
        view._source.set_in_simulation("state.next_start", self._next_start(view, fallen, frame))
        return fallen

    def _next_start(self, view: View, fallen: Any, frame: Any) -> Any:
        """Retrying a share of the falls draws starts in proportion to where the policy fails."""
        keys, uniform, last = self._keys["start"], view.random.uniform, self._playhead.last
        fresh = np.where(uniform() < keys["beginning"], 0, uniform(1, last))
        earlier = np.minimum(frame, last) - uniform(*_RUN_UP) / self._reference.period
        retries = fallen & (uniform() < keys["retry"])
        return np.floor(np.maximum(np.where(retries, earlier, fresh), 0))
