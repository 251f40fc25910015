"""Every key of a task file, with its default in version 1. docs/locomotion.md describes each.

sizing.py has the defaults of version 2.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from abreast import _core
from abreast._tasks.locomotion import checks
from abreast._tasks.locomotion.checks import Check, by_joint, interval, number, several

VERSION = 2


class Key(NamedTuple):
    """A default of None is worked out from the robot. `off` is the value that has no effect."""

    check: Check
    default: Any
    comment: str
    off: Any = None


# The built-in terms, with their names and defaults, are all defined in C++.
TERMS = [term.name for term in _core.builtin_terms() if not term.is_reward]
REWARDS = [term for term in _core.builtin_terms() if term.is_reward]

_ANY, _SIZE, _POSITIVE = number(), number(0), number(1e-9)
_LIMIT, _NAMES = number(1e-9, limit=True), several(checks.text, distinct=True)
_SOME_NAMES = several(checks.text, 1, distinct=True)
_TERM = checks.table({"scale": _ANY, "clip": _LIMIT, "history": checks.whole(1, 1000)})

_ACTOR: dict[str, Any] = {
    "angular_velocity": {"scale": 0.25},
    "projected_gravity": {},
    "command": {},
    "joint_positions": {},
    "joint_velocities": {"scale": 0.05},
    "last_action": {},
}
# The observation groups. One that a file gives replaces its default whole.
GROUPS = {
    "actor": _ACTOR,
    "critic": {**_ACTOR, "base_velocity": {}, "base_height": {}, "foot_contacts": {}},
}


def _factor(low: float, high: float, comment: str, least: float = 0) -> Key:
    return Key(interval(least, 100), [low, high], comment, off=[1, 1])


def _errors(**defaults: float) -> dict[str, Key]:
    units = {
        "orientation": "rad",
        "angular_velocity": "rad/s",
        "acceleration": "m/s^2",
        "joint_positions": "rad",
        "joint_velocities": "rad/s",
        "joint_efforts": "N m",
        "foot_forces": "N",
    }
    return {name: Key(_SIZE, defaults.get(name, 0.0), unit, 0) for name, unit in units.items()}


WEIGHTS = {
    term.name: Key(_ANY, None if term.load_power else term.weight, term.meaning.replace("`", ""))
    for term in REWARDS
}
_NARROWER = {
    "tracking_width": _POSITIVE,
    "air_time_target": _SIZE,
    "soft_limit": number(0, 1),
    "stance_share": number(0.05, 0.95),
    "lift_height": _POSITIVE,
}
TERRAIN_KINDS = (
    "flat", "rough", "slope_up", "slope_down", "stairs_up", "stairs_down", "boxes", "gaps"
)  # fmt: skip
REWARD_SETTINGS = {
    name: Key(_NARROWER.get(name, _ANY), default, "")
    for term in REWARDS
    for name, default in term.settings.items()
}

SECTIONS: dict[str, dict[str, Key]] = {
    "robot": {
        "file": Key(checks.text, None, "a relative path starts at this file's folder"),
        "package_dirs": Key(checks.by_name(checks.text), {}, ""),
        "self_collision": Key(checks.switch, False, ""),
        "simple_shapes": Key(checks.switch, False, ""),
        "joints": Key(_SOME_NAMES, None, "in the order of actions"),
        "feet": Key(_SOME_NAMES, None, "bodies or geoms"),
        "imu": Key(checks.text, "", ""),
        "trunk": Key(several(_ANY, 3, 3), [0.0, 0.0, 0.0], ""),
        "upright": Key(several(_ANY, 4, 4), [1.0, 0.0, 0.0, 0.0], ""),
        "height": Key(_POSITIVE, None, "m, of the base when it stands"),
        "armature": Key(by_joint(_SIZE), None, "kg m^2: each motor's rotor, seen from its joint"),
        "damping": Key(by_joint(_SIZE), None, "N m s/rad: passive, in the joints themselves"),
        "pose": Key(checks.by_name(_ANY), None, "rad: it stands like this under zero actions"),
    },
    "physics": {
        "timestep": Key(number(1e-6, 1), None, "s"),
        "integrator": Key(checks.choice("Euler", "implicitfast", "RK4"), None, ""),
    },
    "terrain": {
        "roughness": Key(number(0, 100), 0.0, "m, from the lowest point to the highest"),
        "size": Key(_POSITIVE, 50.0, ""),
        "spacing": Key(_POSITIVE, 0.25, ""),
        "seed": Key(checks.whole(0, 2**63 - 1), 0, ""),
        "kinds": Key(several(checks.choice(*TERRAIN_KINDS), 0, 100), [], ""),
        "levels": Key(checks.whole(1, 100), 7, ""),
        "tile": Key(number(1e-3, 100), 6.4, ""),
        "step_depth": Key(_POSITIVE, 0.3, ""),
        "step_height": Key(number(0, 100), 0.14, ""),
        "slope": Key(number(0, 100), 0.35, ""),
        "gap": Key(number(0, 100), 0.15, ""),
    },
    "action": {
        "mode": Key(
            checks.choice("position", "torque"), "position", 'or "torque", with scale in N m'
        ),
        "period": Key(_POSITIVE, 0.02, "s, a multiple of the timestep"),
        "scale": Key(by_joint(_ANY), None, "rad from the pose (or N m) for an action of 1"),
        "clip": Key(_POSITIVE, 1.0, ""),
        "stiffness": Key(by_joint(_SIZE), None, "N m/rad"),
        "damping": Key(by_joint(_SIZE), None, "N m s/rad"),
        "effort_limit": Key(by_joint(_LIMIT), None, "N m"),
        "speed_limit": Key(by_joint(_LIMIT), None, "rad/s"),
        "no_load_speed": Key(by_joint(_LIMIT), None, "rad/s, at which a motor has no effort left"),
        "stall_effort": Key(by_joint(_LIMIT), {}, ""),
        "servo_gain": Key(by_joint(_SIZE), {}, ""),
        "wheels": Key(_NAMES, None, ""),
        "limit_margin": Key(_SIZE, 0.02, "rad kept clear of the joints' limits"),
    },
    "observation": {
        "contact_force": Key(_SIZE, 1.0, ""),
        "gait_frequency": Key(_SIZE, 2.0, ""),
        "filter_gain": Key(_SIZE, 1.0, ""),
        "filter_bias_gain": Key(_SIZE, 0.1, ""),
        "scan_forward": Key(several(_ANY, 1, 100), [-0.4, -0.2, 0.0, 0.2, 0.4], ""),
        "scan_left": Key(several(_ANY, 1, 100), [-0.2, 0.0, 0.2], ""),
    },
    "command": {
        "forward": Key(interval(), [-1.0, 1.0], "m/s"),
        "sideways": Key(interval(), [-0.5, 0.5], "m/s"),
        "turning": Key(interval(), [-1.0, 1.0], "rad/s"),
        "interval": Key(interval(0), [4.0, 8.0], "s between new commands"),
        "standing": Key(number(0, 1), 0.1, "the share of commands that are zero"),
    },
    "reward": {
        **WEIGHTS,
        **REWARD_SETTINGS,
        "gait_offsets": Key(several(number(0, 1)), None, ""),
        "floor": Key(number(limit=True), -checks.UNLIMITED, ""),
    },
    "termination": {
        "tilt": Key(_LIMIT, 1.0, "rad from upright"),
        "height": Key(number(limit=True), None, "m"),
        "contacts": Key(_NAMES, None, "what must touch nothing"),
        "joint_overshoot": Key(number(limit=True), checks.UNLIMITED, ""),
        "joint_speed": Key(_LIMIT, checks.UNLIMITED, ""),
        "grace": Key(_SIZE, 0.1, "s at the start in which nothing ends an episode"),
    },
    "start": {
        "position": Key(_SIZE, None, ""),
        "yaw": Key(_SIZE, math.pi, ""),
        "tilt": Key(_SIZE, 0.03, ""),
        "velocity": Key(_SIZE, 0.1, ""),
        "angular_velocity": Key(_SIZE, 0.2, ""),
        "joint_positions": Key(_SIZE, 0.05, ""),
        "joint_velocities": Key(_SIZE, 0.2, ""),
        "drop": Key(_ANY, None, ""),
    },
    "randomisation": {
        "enabled": Key(checks.switch, True, "false also turns off sensor noise and bias"),
        "mass": _factor(0.9, 1.1, "times each body's", 0.01),
        "inertia": _factor(0.9, 1.1, "times each body's", 0.01),
        "payload": Key(interval(-1, 100), [-0.05, 0.1], "times the robot's mass", [0, 0]),
        "center_of_mass": Key(_SIZE, None, "up to this many m either way, of the trunk", 0),
        "friction": Key(interval(0, 100), [0.5, 1.2], "between feet and ground", [0, 0]),
        "damping": _factor(0.8, 1.2, "times each joint's"),
        "armature": _factor(0.9, 1.1, "times each joint's", 0.01),
        "joint_friction": _factor(1.0, 1.0, "times each joint's"),
        "added_damping": Key(interval(0), [0.0, 0.0], "N m s/rad, added to each joint's", [0, 0]),
        "added_friction": Key(interval(0), [0.0, 0.0], "N m, added to each joint's", [0, 0]),
        "backlash": Key(interval(0, 1), [0.0, 0.0], "rad of play in each motor's gears", [0, 0]),
        "voltage": _factor(1.0, 1.0, "times the motors' stall effort and no-load speed", 0.01),
        "stiffness_gain": _factor(0.9, 1.1, "times action.stiffness"),
        "damping_gain": _factor(0.9, 1.1, "times action.damping"),
        "motor_strength": _factor(0.9, 1.1, "times each motor's effort"),
        "gravity": Key(_SIZE, 0.1, "up to this many m/s^2 either way along each axis", 0),
        "actuator_delay": Key(interval(0), [0.0, 0.012], "s", [0, 0]),
        "sensor_delay": Key(interval(0), [0.0, 0.008], "s", [0, 0]),
        "push_velocity": Key(_SIZE, 0.5, "up to this many m/s either way along x and y", 0),
        "push_interval": Key(interval(0), [4.0, 8.0], "s"),
    },
    "noise": _errors(
        orientation=0.03,
        angular_velocity=0.2,
        acceleration=0.3,
        joint_positions=0.01,
        joint_velocities=1.0,
    ),
    "bias": _errors(
        orientation=0.01, angular_velocity=0.02, acceleration=0.1, joint_positions=0.01
    ),
}

check_task = checks.table(
    {
        "version": checks.whole(1, VERSION),
        **{group: checks.table(dict.fromkeys(TERMS, _TERM)) for group in GROUPS},
        **{
            section: checks.table({name: key.check for name, key in keys.items()}, SECTIONS)
            for section, keys in SECTIONS.items()
        },
    },
    SECTIONS,
)
