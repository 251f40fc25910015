"""Works out from the robot all that a task file leaves open, and checks the names that it gives."""

from __future__ import annotations

import copy
import math
from collections.abc import Collection, Mapping
from typing import Any

from abreast._tasks.locomotion import base_frame, holding, schema, stance
from abreast._tasks.locomotion.checks import UNLIMITED, MistakeError, rounded
from abreast._tasks.locomotion.filling import ARMATURE_TIME, Filling, check_names
from abreast._tasks.locomotion.loops import Loops
from abreast._tasks.locomotion.motors import real_motor
from abreast._tasks.locomotion.robot import Joint, Robot
from abreast._tasks.locomotion.simple_shapes import with_simple_shapes
from abreast._tasks.locomotion.sizing import Sizing
from abreast._tasks.locomotion.task_file import TaskFile

DAMPING_TIME = 0.025  # s: damping over stiffness
_HOLDING_TIME = 0.03  # s: damping over stiffness of a held joint, about critical for its armature
_LONGEST_TIMESTEP = 0.004


class CompleteTask(Filling):
    """A locomotion task.

    Attributes:
        reasons: By section and key, why a default of version 2 has its value.
        notes: What was done to the robot.
        warnings: What is valid, but is unlikely to be meant.
    """

    def __init__(self, file: TaskFile) -> None:
        self.values: dict[str, Any] = {
            section: {name: copy.deepcopy(key.default) for name, key in keys.items()}
            for section, keys in schema.SECTIONS.items()
        }
        for section, keys in self.values.items():
            keys.update(copy.deepcopy(file.given.get(section, {})))
        for group, terms in schema.GROUPS.items():
            self.values[group] = copy.deepcopy(file.given.get(group, terms))
        self.pose_origin = "the task file"
        self.values["version"] = self.version = file.version
        self.reasons: dict[tuple[str, str], str] = {}
        self.notes: list[str] = []
        self.warnings: list[str] = []
        try:
            self.robot = self._load()
            self._choose_base(file.given.get("robot", {}))
            self._choose_joints()
            self._choose_pose()
            self._close_loops(file.given.get("start", {}))
            self._choose_parts()
            if self.version >= 2:
                Sizing(self, file.given)
            self._choose_motors()
            self._choose_physics()
            self._choose_the_rest()
            self._simplify_shapes()
            self._check_terrain()
            self._warn(file.given.get("randomisation", {}))
        except MistakeError as mistake:
            raise file.error(mistake) from None

    def _load(self) -> Robot:
        keys = self.values["robot"]
        options = {name: keys[name] for name in ("package_dirs", "self_collision")}
        return Robot(self._file_of("robot", "a URDF or MJCF"), **options)

    def _choose_base(self, given: Collection[str]) -> None:
        robot, keys = self.robot, self.values["robot"]
        old = robot.names["bodies"][robot.base]
        if not any(keys["upright"]):
            raise MistakeError("it is a quaternion, and so cannot be zero", "robot", "upright")
        # A height is measured to a base that its author had in mind.
        if old and "height" not in given:
            if "upright" not in given:
                keys["upright"] = base_frame.find_upright(robot)
            if "trunk" not in given:
                keys["trunk"] = base_frame.find_trunk(robot, keys["upright"])
        turned, moved = any(keys["upright"][1:]), any(keys["trunk"])
        if not (turned or moved):
            return
        if not old:
            raise MistakeError("to move the base, give its body a name", "robot", "file")
        if turned:
            self.notes.append(
                f"The z axis of {old!r} does not point up, so robot.upright turns it; "
                "check that the robot then faces along x"
            )
        if moved:
            self.notes.append(f"{old!r} is down at the feet, so robot.trunk moves the base up")
        robot.adopt(base_frame.with_base_at(robot, keys["trunk"], keys["upright"]))

    def _close_loops(self, start: Collection[str]) -> None:
        keys, loops = self.values["robot"], Loops(self.robot)
        pose = loops.closed(keys["pose"], keys["joints"])
        if pose is None and self.pose_origin == "computed":
            pose = loops.closed(keys["pose"], self._posed)
        if pose is None:
            self.notes.append("No hinge or slide closes the robot's equalities in robot.pose")
        keys["pose"] = pose or keys["pose"]
        if loops.has_chains:
            # Each joint's noise is drawn on its own, which would tear the chains open.
            for key in {"joint_positions", "joint_velocities"}.difference(start):
                self.values["start"][key] = 0.0

    @property
    def usual_joints(self) -> list[str]:
        """Those that are driven unless the task says otherwise."""
        extra = self.robot.tendon_driven if self.version >= 2 else []
        return [joint.name for joint in (*self.robot.driven, *extra)]

    def _choose_joints(self) -> None:
        robot = self.robot
        names = self._fill("robot", "joints", self.usual_joints)
        check_names(names, robot.joints, "joint", "robot", "joints")
        self.joints = [robot.joints[name] for name in names]
        found = stance.find_wheels(robot) if self.version >= 2 else []
        robot.wheels = self._fill("action", "wheels", [j.name for j in found if j in self.joints])
        check_names(robot.wheels, names, "driven joint", "action", "wheels")

    def _choose_pose(self) -> None:
        robot, keys = self.robot, self.values["robot"]
        self._posed = given = keys["pose"] or {}
        for name, position in given.items():
            check_names([name], robot.joints, "joint", "robot", "pose", name)
            joint = robot.joints[name]
            if not joint.low - 1e-3 <= position <= joint.high + 1e-3:
                cause = (
                    f"{position:g} is outside the joint's range, {joint.low:g} to {joint.high:g}"
                )
                raise MistakeError(cause, "robot", "pose", name)
        found: stance.Pose = {}
        if not given.keys() >= set(keys["joints"]):
            found, self.pose_origin = stance.standing_pose(robot)
            if self.version >= 2 and (bent := stance.with_bent_knees(robot, found)) != found:
                found, self.pose_origin = bent, f"{self.pose_origin}, with the knees bent"
        keys["pose"] = {**found, **given}
        self.reasons["robot", "pose"] = self.pose_origin

    def _choose_parts(self) -> None:
        robot, keys = self.robot, self.values["robot"]
        self.legs = stance.find_legs(robot, keys["pose"])
        if keys["feet"] is None:
            keys["feet"] = [stance.foot_name(robot, leg) for leg in self.legs]
        self._check_parts("robot", "feet")
        self._check_imu()
        depth = -min(robot.lowest_points(robot.qpos(keys["pose"])).values())
        if self._fill("robot", "height", rounded(depth)) <= 0:
            raise MistakeError("the feet are not below the base; set this", "robot", "pose")

        base = robot.names["bodies"][robot.base]
        solid = base and robot.base in robot.welds[robot.geom_bodies[robot.geoms]]
        self._fill("termination", "contacts", [base] if solid else [])
        self._check_parts("termination", "contacts")

    def _check_parts(self, section: str, key: str) -> None:
        names, parts = self.robot.names, self.values[section][key]
        check_names(parts, [*names["bodies"], *names["geoms"]], "body or geom", section, key)
        for name in parts:
            if not self.robot.geoms_called(name):
                raise MistakeError(f"{name!r} has no geom that collides", section, key)

    @property
    def load_per_foot(self) -> float:
        """N m: the scale of the robot's torques."""
        keys = self.values["robot"]
        weight = self.robot.masses.sum() * self.robot.gravity
        return float(weight * keys["height"] / len(keys["feet"]))

    def usual_effort(self, joint: Joint) -> float:
        """The file's limit, or else four times what standing could ask of the joint."""
        lever = self.values["robot"]["height"] if joint.slides else 1
        limit = joint.effort_limit
        return round(limit, 6) if limit < math.inf else rounded(4 * self.load_per_foot / lever)

    def _choose_motors(self) -> None:
        height, load = self.values["robot"]["height"], self.load_per_foot
        firmness = stance.firmness(self.robot, self.legs, self.values["robot"]["pose"], height)
        by_torque = self.values["action"]["mode"] == "torque"

        def lever(joint: Joint) -> float:
            return float(height if joint.slides else 1)

        def fitting(joint: Joint) -> float:
            """The stiffness that the stance needs, unless a weak motor would always saturate."""
            effort = efforts.get(joint.name, self.usual_effort(joint))
            return rounded(min(firmness * load / lever(joint), 6 * effort) / lever(joint))

        def damping(joint: Joint) -> float:
            own = joint.stiffness > 0
            return joint.damping if own else rounded(DAMPING_TIME * gains[joint.name])

        def armature(joint: Joint) -> float:
            if joint.armature > 0 or joint.stiffness > 0:
                return joint.armature
            return rounded(ARMATURE_TIME**2 * fitting(joint))

        def scale(joint: Joint) -> float:
            most = min(efforts[joint.name], rounded(4 * load / lever(joint)))
            return float(most if by_torque else lever(joint) / 2)

        efforts = self.fill_joints("action", "effort_limit", self.usual_effort)
        gains = self.fill_joints("action", "stiffness", lambda j: j.stiffness or fitting(j))
        self.fill_joints("action", "damping", damping)
        self.fill_joints("action", "speed_limit", lambda joint: joint.speed_limit)
        self.fill_joints("robot", "armature", armature)
        self.fill_joints("action", "scale", scale)
        self.fill_joints("robot", "damping", lambda joint: joint.passive_damping)
        self.fill_joints("action", "no_load_speed", lambda _: UNLIMITED)
        for key in ("stall_effort", "servo_gain"):
            for name in given if isinstance(given := self.values["action"][key], dict) else ():
                check_names(
                    [name], self.values["robot"]["joints"], "driven joint", "action", key, name
                )
        for joint in self.joints:
            if 2 * self.values["action"]["limit_margin"] > joint.high - joint.low:
                cause = f"it leaves joint {joint.name!r} no range; lower it, or drive other joints"
                raise MistakeError(cause, "action", "limit_margin")

        springs = {}
        for joint in holding.joints_to_hold(self.robot, self.joints):
            stiffness = joint.stiffness or fitting(joint)
            # A spring is integrated explicitly, so it needs this much inertia to be stable.
            inertia = max(joint.armature, ARMATURE_TIME**2 * stiffness)
            position = self.robot.qpos(self.values["robot"]["pose"])[joint.address]
            springs[joint] = holding.Spring(position, stiffness, _HOLDING_TIME * stiffness, inertia)
        if springs:
            self.robot.model = holding.with_springs(self.robot, springs)

    def motors(self) -> list[dict[str, Any]]:
        """The joints of C++'s ControlSettings."""
        action, pose = self.values["action"], self.values["robot"]["pose"]
        by_joint = ("scale", "stiffness", "damping", "effort_limit", "speed_limit")
        ideal = [
            {
                "name": joint.name,
                "default_position": pose[joint.name],
                "low": max(joint.low, -UNLIMITED),
                "high": min(joint.high, UNLIMITED),
                **{key: action[key][joint.name] for key in by_joint},
            }
            for joint in self.joints
        ]
        try:
            return [real_motor(joint, action) for joint in ideal]
        except MistakeError as mistake:
            raise MistakeError(str(mistake), "action", *mistake.path) from None

    def _choose_physics(self) -> None:
        robot, action = self.robot, self.values["action"]
        longest = _LONGEST_TIMESTEP if robot.from_urdf else robot.model.timestep
        timestep = self._fill_timestep(longest)
        damped = action["mode"] == "position" and any(motor["damping"] for motor in self.motors())
        self._fill("physics", "integrator", "implicitfast" if damped else robot.integrator)
        for key in ("actuator_delay", "sensor_delay"):
            if self.values["randomisation"][key][1] > 1000 * timestep:
                raise MistakeError("it must be at most 1000 time steps", "randomisation", key)

    def _choose_the_rest(self) -> None:
        height, load = self.values["robot"]["height"], self.load_per_foot
        terrain, feet = self.values["terrain"], self.values["robot"]["feet"]
        for term in schema.REWARDS:
            self._fill("reward", term.name, rounded(term.weight / load**term.load_power))
        self._fill("termination", "height", rounded(height / 2))
        self._fill("start", "drop", rounded(height / 25))
        spread = min(terrain["size"] / 10, max(0, terrain["size"] / 2 - 4 * height))
        self._fill(
            "start", "position", spread if terrain["roughness"] and not terrain["kinds"] else 0.5
        )
        self._fill("randomisation", "center_of_mass", rounded(height / 20))
        if len(self._fill("reward", "gait_offsets", self._trot(feet))) != len(feet):
            raise MistakeError(
                f"it needs {len(feet)} numbers, one a foot", "reward", "gait_offsets"
            )
        if self.values["observation"]["gait_frequency"] * self.values["action"]["period"] > 1:
            raise MistakeError("it is above the control frequency", "observation", "gait_frequency")
        if not self.values["actor"]:
            raise MistakeError("it needs at least one term", "actor")

    def _simplify_shapes(self) -> None:
        if not self.values["robot"]["simple_shapes"]:
            return
        if not self.robot.from_urdf:
            raise MistakeError(
                "this is for URDF; edit an MJCF file's geoms", "robot", "simple_shapes"
            )
        self.robot.model = with_simple_shapes(self.robot)

    def _check_terrain(self) -> None:
        terrain, height = self.values["terrain"], self.values["robot"]["height"]
        if not (terrain["roughness"] or terrain["kinds"]):
            return
        key = "tile" if terrain["kinds"] else "size"
        tiles = max(terrain["levels"], len(terrain["kinds"])) if terrain["kinds"] else 1
        fewest, most = 8 if terrain["kinds"] else 1, 1023 // tiles
        if not fewest <= round(terrain[key] / terrain["spacing"]) <= most:
            raise MistakeError(
                f"it must be from {fewest} to {most} times the spacing", "terrain", key
            )
        if terrain["kinds"] and terrain["step_depth"] < terrain["spacing"]:
            raise MistakeError("it must be at most step_depth", "terrain", "spacing")
        # An episode is cut short once the base is within two of its heights of the edge.
        least = 2 * (self.values["start"]["position"] + 3 * height)
        if terrain[key] < least:
            cause = f"it leaves the robot no room beyond start.position; it needs {least:.3g} m"
            raise MistakeError(cause, "terrain", key)

    def _warn(self, ranges: Mapping[str, Any]) -> None:
        limp = [m["name"] for m in self.motors() if m["stiffness"] and not m["damping"]]
        if limp and self.values["action"]["mode"] == "position":
            self.warnings.append(
                f"The drives of {', '.join(limp[:3])}{' and more' * (len(limp) > 3)} have no "
                "damping, so a robot would shake, and fall limp on a fault: set action.damping"
            )
        for key, added, values in (
            ("damping", "added_damping", self.values["robot"]["damping"].values()),
            ("joint_friction", "added_friction", [joint.friction for joint in self.joints]),
        ):
            if (
                ranges.get(key, [1, 1]) != [1, 1]
                and not any(values)
                and ranges.get("enabled", True)
            ):
                self.warnings.append(
                    f"randomisation.{key} is a factor, and the joints have none of it to scale: "
                    f"use randomisation.{added}"
                )

    def _trot(self, feet: list[str]) -> list[float]:
        """Each foot is half a cycle from the one beside it and from the one behind it."""
        robot = self.robot
        frames = robot.frames(robot.qpos(self.values["robot"]["pose"])[None])
        points = robot.geom_centres(frames, [robot.geoms_called(foot)[-1] for foot in feet])[0]
        left = points[:, 1] > points[:, 1].mean()
        ahead = (points[:, 0] > points[:, 0, None]) & (left == left[:, None])
        return [float(half) / 2 for half in (ahead.sum(axis=1) + ~left) % 2]
