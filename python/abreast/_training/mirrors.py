"""The mirror images of a task's observations and actions, from those of its robot's parts."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any

import numpy as np

from abreast._training.symmetry import (
    QUATERNION,
    ROTATION,
    VECTOR,
    AsymmetryError,
    Mirror,
    RobotSymmetry,
)

# Gymnasium's tasks whose rewards do not tell left from right.
_EVEN_HANDED = ("Ant", "Humanoid", "HumanoidStandup", "Swimmer", "Walker2d")
_OWN_TERMS = ("rewards", "observations", "critic_observations", "terminations")
_JOINT = 3  # as an actuator's target_type
_SPATIAL = Mirror.joined([ROTATION, VECTOR])
_INERTIA = Mirror.signs(1, 1, 1, -1, 1, -1, 1, -1, 1, 1)  # as MuJoCo's cinert


def mirrors_of(envs: Any) -> tuple[Mirror, Mirror, Mirror]:
    """Of the actor's observation, the critic's, and the action. Raises AsymmetryError."""
    if any(envs.spec.kwargs.get(keyword) for keyword in _OWN_TERMS):
        raise AsymmetryError("the task has terms of your own, whose mirror images are not known")
    if envs.spec.name in _EVEN_HANDED:
        term, action = _gymnasium(RobotSymmetry(envs.sim.model))
    elif envs.spec.name in ("Locomotion", "Quadruped"):
        term, action = _locomotion(
            RobotSymmetry(envs.sim.model), json.loads(envs._recipe["settings"])
        )
    else:
        raise AsymmetryError("the task's terms have no known mirror images")

    def of(layout: Any) -> Mirror:
        return Mirror.joined(term(name, space.shape[0]) for name, space in layout.space.items())

    return of(envs.layout), of(getattr(envs, "critic_layout", None) or envs.layout), action


def _gymnasium(robot: RobotSymmetry) -> tuple[Callable[[str, int], Mirror], Mirror]:
    def term(name: str, size: int) -> Mirror:
        if name in ("qpos", "qvel", "qfrc_actuator"):
            whole = robot.coordinates(velocities=name != "qpos")
        elif name in ("cinert", "cvel", "cfrc_ext"):
            bodies = robot.bodies.among(range(1, len(robot.bodies.source)), "bodies")
            whole = bodies.of_each(_INERTIA if name == "cinert" else _SPATIAL)
        else:
            raise AsymmetryError(f"the term {name} has no known mirror image")
        return whole.among(range(len(whole.source) - size, len(whole.source)), f"values of {name}")

    robot.joints.require_symmetric_ranges(robot.field("joints.range"), "joints' ranges")
    driven = robot.field("actuators.target").astype(int)
    if (robot.field("actuators.target_type") != _JOINT).any() or len(set(driven)) < len(driven):
        raise AsymmetryError("the actuators do not each drive a joint of their own")
    joints = robot.joints.among(driven, "actuators")
    gears = robot.field("actuators.gear").reshape(len(driven), -1)[:, 0]
    joints.unsigned().require_symmetric(np.abs(gears), "actuators' gears")
    action = Mirror(joints.source, joints.sign * np.sign(gears * gears[joints.source]))
    action.require_symmetric_ranges(robot.field("actuators.ctrlrange"), "actuators' ranges")
    return term, action


def _locomotion(
    robot: RobotSymmetry, settings: dict[str, Any]
) -> tuple[Callable[[str, int], Mirror], Mirror]:
    control, model, imu = settings["control"], robot.model, settings["robot"]["imu"]
    names = [joint["name"] for joint in control["joints"]]
    joints = robot.joints.among(map(model.joint_names.index, names), "driven joints")
    joints.require_symmetric([each["default_position"] for each in control["joints"]], "poses")
    for key in ("scale", "stiffness", "damping", "effort_limit"):
        values = [each[key] for each in control["joints"]]
        joints.unsigned().require_symmetric(values, f"joints' values of {key}")
    # Files often differ in limits that no action reaches.
    reach = [
        np.clip(
            np.array([-1, 1]) * abs(each["scale"]) * control["action_clip"]
            + each["default_position"],
            each["low"],
            each["high"],
        )
        for each in control["joints"]
    ]
    joints.require_symmetric_ranges(reach, "joints' ranges")
    feet = robot.feet(control["feet"])
    clock = _clock(feet, settings["rewards"])

    def orientation() -> Mirror:
        if not np.array_equal(robot.in_frame_of_site(imu, VECTOR), VECTOR):
            raise AsymmetryError("the IMU's y axis does not point sideways")
        return QUATERNION

    kinds: dict[str, Callable[[], Mirror]] = {
        "angular_velocity": lambda: robot.in_frame_of_site(imu, ROTATION),
        "acceleration projected_gravity filtered_gravity": lambda: robot.in_frame_of_site(
            imu, VECTOR
        ),
        "orientation filtered_orientation": orientation,
        "joint_positions joint_velocities joint_efforts last_action": lambda: joints,
        "foot_contacts foot_forces foot_heights air_times contact_times": lambda: feet,
        "command": lambda: Mirror.signs(1, -1, -1),
        "gait_clock step_clock": lambda: clock,
        "base_velocity": lambda: VECTOR,
        "base_height": lambda: Mirror.signs(1),
        "height_scan": lambda: _scan(np.array(settings["scan_points"])),
    }

    def term(name: str, size: int) -> Mirror:
        for group, make in kinds.items():
            if name in group.split() and size % len((one := make()).source) == 0:
                return Mirror.joined([one] * (size // len(one.source)))  # for each tick of history
        raise AsymmetryError(f"the term {name} has no known mirror image")

    return term, joints


def _clock(feet: Mirror, rewards: dict[str, Any]) -> Mirror:
    """Left and right change places half a cycle later, unless the gait has them step together."""
    shifts = {0.5}
    if rewards["weights"].get("gait") or rewards["weights"].get("foot_lift"):
        offsets = np.array(rewards["gait_offsets"])
        shifts = set(np.round(offsets - offsets[feet.source], 6) % 1)
    if shifts not in ({0.0}, {0.5}):
        raise AsymmetryError("the gait's offsets differ between left and right")
    return Mirror.signs(1, 1) if shifts == {0.0} else Mirror.signs(-1, -1)


def _scan(points: Any) -> Mirror:
    gaps = np.linalg.norm(points[:, None] * (1, -1) - points, axis=2)
    source = gaps.argmin(1)
    if gaps.min(1).max() > 1e-6 or (source[source] != range(len(points))).any():
        raise AsymmetryError("the points of the height scan differ between left and right")
    return Mirror(source, np.ones(len(points)))
