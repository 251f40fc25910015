"""The defaults of version 2, which follow from the robot's size, weight, legs and motors."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from abreast._tasks.locomotion import schema, stance
from abreast._tasks.locomotion.checks import UNLIMITED, rounded
from abreast._tasks.locomotion.loops import Loops
from abreast._tasks.locomotion.robot import Joint

if TYPE_CHECKING:
    from abreast._tasks.locomotion.completion import CompleteTask

MOST_PASSIVE_DAMPING = 0.05  # N m s/rad: about what a backdrivable joint has
_TIMESTEP = 0.004  # s
_DAMPING_TIME = 0.025  # s: damping over stiffness
_TOO_STIFF = 3.0  # A file's servo this much stiffer than needed is meant to hold poses.
_TOO_SOFT = 0.5, 0.9  # With less than this share, a leg sags; and a biped's hip or waist.
_USUAL_HEIGHT = 0.3  # m: the ground's features shrink for a robot that stands lower

_ACTOR: dict[str, Any] = {**schema.GROUPS["actor"], "step_clock": {}}
_CRITIC = {**_ACTOR, **schema.GROUPS["critic"], "foot_heights": {}}
_REWARDS = {
    "velocity_tracking": 2.0,
    "turn_tracking": 1.0,
    "tracking_width": 0.35,
    "rocking": -0.05,
    "height": -10.0,
    "orientation": -4.0,
    "posture": -0.1,
    "air_time": 0.0,
    "foot_slip": -0.3,
    "gait": 1.5,
    "foot_lift": -3.0,
    "stand_still": -2.0,
    "unwanted_contact": -0.5,
    "command_error": -2.0,
    "survival": 2.0,
}
# Shuffling is so much safer than a first step that stepping must pay well. Where to put the foot
# would be learnt only slowly from falls.
_BIPED_REWARDS = {
    "gait": 3.0,
    "foot_lift": -8.0,
    "swing_load": -3.0,
    "foot_placement": -11.0,
    "velocity_tracking": 4.0,
    "turn_tracking": 2.0,
    "tracking_width": 0.4,
    "command_error": -4.0,
    "survival": 5.5,
}
_STEPPING = ("gait", "foot_lift", "foot_slip", "swing_load", "foot_placement")
_TERRAIN_REWARDS = {
    "orientation": -1.0,
    "height": -4.0,
    "vertical_velocity": -0.5,
    "foot_lift": -5.0,
    "survival": 3.0,
}


class Sizing:
    """Fills in keys that a task leaves out, and says why in its `reasons`."""

    def __init__(self, task: CompleteTask, given: Mapping[str, Any]) -> None:
        self._task, self._given, self._robot = task, given, task.robot
        self._height: float = task.values["robot"]["height"]
        self._is_biped = len(task.values["robot"]["feet"]) <= 2
        self._on_terrain = bool(task.values["terrain"]["kinds"])
        self._wheels = [task.robot.joints[name] for name in task.values["action"]["wheels"]]
        self._choose_commands()
        self._choose_motors()
        self._choose_timestep()
        self._choose_terrain()
        self._choose_gait()
        self._choose_observations()
        self._choose_randomisation()

    def _choose(self, section: str, key: str, value: Any, reason: str = "") -> None:
        if key not in self._given.get(section, {}):
            self._task.values[section][key] = value
            self._task.reasons[section, key] = reason

    def _choose_by_joint(
        self, section: str, key: str, value: Callable[[Joint], float], reason: str
    ) -> Any:
        self._task.reasons[section, key] = reason
        return self._task.fill_joints(section, key, value)

    def _choose_commands(self) -> None:
        # Robots of any size move alike at the same Froude number, speed^2 / (gravity height).
        froude, back, across = (0.17, 0.4, 0.36) if self._is_biped else (0.42, 0.6, 0.45)
        speed = math.sqrt(froude * self._robot.gravity * self._height)
        why = f"a Froude number of {froude} at this height"
        self._choose("command", "forward", [rounded(-back * speed), rounded(speed)], why)
        aside = 0.0 if self._wheels else rounded(across * speed)
        why = "wheels do not roll sideways" if self._wheels else ""
        self._choose("command", "sideways", [-aside + 0.0, aside], why)
        self._choose("command", "turning", [-1.1, 1.1])
        self._choose("command", "interval", [3.0, 7.0])
        self._choose("command", "standing", 0.2 if self._is_biped else 0.15)

    def _choose_motors(self) -> None:
        task, pose = self._task, self._task.values["robot"]["pose"]
        load, in_legs = task.load_per_foot, {j for leg in task.legs for j in leg.joints}
        flat = all(leg.flat_footed for leg in task.legs)
        firmness = (
            1.0 if flat else 0.75 * stance.firmness(self._robot, task.legs, pose, self._height)
        )
        ankles = {joint for leg in task.legs if flat for joint in leg.joints[-2:]}
        spine = stance.spine_joints(self._robot, task.joints) if self._is_biped else set()
        swinging = stance.swinging_joints(self._robot, task.legs, pose)
        top_speed = max(map(abs, task.values["command"]["forward"])) or 1.0
        rolling = {
            w: 1.5 * top_speed / stance.wheel_radius(self._robot, w, pose) for w in self._wheels
        }
        efforts = task.fill_joints("action", "effort_limit", task.usual_effort)

        def needed(joint: Joint) -> float:
            lever = self._height if joint.slides else 1
            by_load = firmness * load / lever * (0.4 if joint in ankles else 1)
            by_motor = efforts[joint.name] * (4 if joint in in_legs or joint in spine else 1.5)
            return rounded(min(by_load, by_motor) / lever)

        def stiffness(joint: Joint) -> float:
            if joint in rolling:
                return 0.0
            least = _TOO_SOFT[self._is_biped] if joint in in_legs or joint in spine else 1e-9
            is_fit = least <= joint.stiffness / needed(joint) <= _TOO_STIFF
            return joint.stiffness if is_fit else needed(joint)

        def damping(joint: Joint) -> float:
            if joint in rolling:
                usual = efforts[joint.name] / rolling[joint]
            else:
                usual = _DAMPING_TIME * gains[joint.name]
            # A driver that closes the loop itself at 250 Hz would shake with more than this.
            usual = min(usual, (joint.armature or math.inf) / _TIMESTEP)
            own = joint.damping + joint.passive_damping
            is_servo = 0 < joint.stiffness == gains[joint.name] and own > MOST_PASSIVE_DAMPING
            if is_servo:
                return round(joint.damping or own, 6)
            return rounded(usual)

        def armature(joint: Joint) -> float:
            return joint.armature or rounded(2.5 * _TIMESTEP * dampings[joint.name])

        def scale(joint: Joint) -> float:
            share = 0.5 if joint in swinging else 0.25 if joint in in_legs else 0.1
            return rounded(rolling.get(joint, share * (self._height if joint.slides else 1)))

        why = "the file's servos, unless they are far from what the robot's weight calls for"
        if not any(joint.stiffness for joint in task.joints):
            why = "from the weight on each foot and the legs' levers; less for a weak motor"
        gains = self._choose_by_joint("action", "stiffness", stiffness, why)
        why = "a servo's own, even if the file keeps it in the joint; else from the stiffness"
        dampings = self._choose_by_joint("action", "damping", damping, why)
        why = f"the file's, up to {MOST_PASSIVE_DAMPING}; on hardware the drive supplies the rest"
        self._choose_by_joint(
            "robot", "damping", lambda j: min(j.passive_damping, MOST_PASSIVE_DAMPING), why
        )
        self._choose_by_joint(
            "robot", "armature", armature, "the file's, or one that suits the gains"
        )
        speeds = task.fill_joints("action", "speed_limit", lambda joint: joint.speed_limit)
        why = "the speed limit; give the motor's own if you know it"
        self._choose_by_joint("action", "no_load_speed", lambda j: speeds[j.name], why)
        if task.values["action"]["mode"] == "position":
            why = (
                "most for joints that swing a foot forwards or up, least for those outside the legs"
            )
            self._choose_by_joint("action", "scale", scale, why)
            self._choose("action", "clip", 3.0 if self._on_terrain else 2.0)

    def _choose_timestep(self) -> None:
        robot, period = self._robot, self._task.values["action"]["period"]
        is_delicate = (
            Loops(robot).joints or robot.rows("tendons") or self._height < _USUAL_HEIGHT / 2
        )
        if robot.model.timestep < _TIMESTEP and not is_delicate:
            step = float(f"{period / math.ceil(period / _TIMESTEP - 1e-6):.12g}")
            self._choose("physics", "timestep", step, "a step that is stable with these gains")

    def _choose_terrain(self) -> None:
        if not self._on_terrain:
            return
        terrain, size = self._task.values["terrain"], min(1, self._height / _USUAL_HEIGHT)
        step = rounded(min(0.45 * self._height, 0.18))
        self._choose("terrain", "step_height", step, "0.45 of the robot's height, up to 0.18")
        if self._robot.from_urdf and self._robot.meshes():
            self._choose("robot", "simple_shapes", True, "several times faster on this ground")
        self._choose("terrain", "step_depth", rounded(0.3 * size))
        self._choose("terrain", "roughness", rounded(step / 2))
        self._choose("terrain", "gap", rounded(self._height / 2))
        self._choose("terrain", "tile", rounded(max(4.4 * size, 10 * self._height)))
        # A riser is one cell deep, and a foot would learn to slide up a gentle one.
        cells = min(146, 1023 // max(terrain["levels"], len(terrain["kinds"])))
        self._choose("terrain", "spacing", terrain["tile"] / cells)
        self._choose("start", "position", rounded(max(terrain["tile"] / 8 - self._height, 0) / 2))

    def _choose_gait(self) -> None:
        # A leg swings as a pendulum does. A biped's quicker steps leave it less time to topple.
        pace = (0.485 if self._is_biped else 0.38) * math.sqrt(self._robot.gravity / self._height)
        frequency = float(np.clip(pace, *((1.0, 1.8) if self._is_biped else (1.6, 2.8))))
        frequency = min(rounded(frequency), 0.5 / self._task.values["action"]["period"])
        self._choose(
            "observation", "gait_frequency", frequency, "as a pendulum of the robot's height"
        )
        rewards = dict(_REWARDS, action_rate=-0.015 if self._is_biped else -0.02)
        lift = min(0.28 * self._height, 0.08)
        if self._on_terrain:
            rewards |= _TERRAIN_REWARDS
            lift = max(lift, self._task.values["terrain"]["step_height"])
        if self._is_biped:
            rewards |= _BIPED_REWARDS
        if self._wheels:
            rewards |= dict.fromkeys(_STEPPING, 0.0) | {"posture": -0.5}
        for name, value in rewards.items():
            self._choose("reward", name, value)
        why = "to clear the highest step" if self._on_terrain else "0.28 of the height, up to 0.08"
        self._choose("reward", "lift_height", rounded(lift), why)
        if self._is_biped:
            self._choose("reward", "stance_share", 0.55, "both feet are down between steps")
            self._choose("termination", "height", rounded(0.65 * self._height))

    def _choose_observations(self) -> None:
        actor, critic = copy.deepcopy((_ACTOR, _CRITIC))
        if self._wheels:
            del actor["step_clock"], critic["step_clock"]
        if self._on_terrain:
            # The actor feels the ground through how the joints have followed its actions.
            for name in ("angular_velocity", "joint_positions", "last_action"):
                actor[name] = {**actor[name], "history": 3}
            critic["height_scan"] = {}
            reach = self._height * np.array([-1.2, -0.6, 0, 0.6, 1.2, 1.8])
            self._choose("observation", "scan_forward", list(map(rounded, reach)))
            self._choose("observation", "scan_left", list(map(rounded, reach[:5:2] * 2 / 3)))
        for group, terms in (("actor", actor), ("critic", critic)):
            if group not in self._given:
                self._task.values[group] = terms

    def _choose_randomisation(self) -> None:
        self._choose("randomisation", "damping", [0.0, 2.0] if self._has("damping") else [1.0, 1.0])
        most = min(MOST_PASSIVE_DAMPING, 0.1 * min(self._task.values["action"]["damping"].values()))
        if not self._has("damping"):
            self._choose(
                "randomisation", "added_damping", [0.0, rounded(most)], "the file has none"
            )
        if any(joint.friction for joint in self._task.joints):
            self._choose("randomisation", "joint_friction", [0.3, 1.7])
        self._choose("randomisation", "armature", [0.7, 1.3])
        self._choose("randomisation", "backlash", [0.0, 0.01])
        if min(self._task.values["action"]["no_load_speed"].values()) < UNLIMITED:
            self._choose("randomisation", "voltage", [0.9, 1.05])
        # A push of this speed takes a step of a like share of any leg's length to catch.
        push = (0.15 if self._is_biped else 0.3) * math.sqrt(self._robot.gravity * self._height)
        self._choose("randomisation", "push_velocity", rounded(push), "by the robot's height")

    def _has(self, key: str) -> bool:
        return any(self._task.values["robot"][key].values())
