"""Every key of a task file that has a [motion]. A default of None follows from robot and clip."""

from __future__ import annotations

from typing import Any, NamedTuple

from abreast._tasks.locomotion import checks
from abreast._tasks.locomotion.checks import Check, by_joint, interval, number, several

VERSION = 2


class Key(NamedTuple):
    check: Check
    default: Any
    comment: str


_ANY, _SIZE, _POSITIVE = number(), number(0), number(1e-9)
_LIMIT, _FACTOR = number(1e-9, limit=True), interval(0.01, 100)

# Each of these rewards is exp(-mean squared error / width^2): its weight, its width, and the error.
_TRACKED = {
    "joint_positions": (1.0, 0.2, "rad"),
    "joint_velocities": (0.25, 2.0, "rad/s"),
    "body_positions": (1.5, 0.1, "times robot.size: of motion.bodies, around the base's vertical"),
    "orientation": (0.5, 0.3, "rad, of the base"),
    "base_velocity": (0.75, 0.5, "times robot.size, in a second"),
    "angular_velocity": (0.25, 1.5, "rad/s, of the base"),
}


def _errors(*sizes: float) -> dict[str, Key]:
    units = {
        "orientation": "rad",
        "angular_velocity": "rad/s",
        "joint_positions": "rad",
        "joint_velocities": "rad/s",
    }
    return {name: Key(_SIZE, size, units[name]) for name, size in zip(units, sizes, strict=True)}


SECTIONS: dict[str, dict[str, Key]] = {
    "motion": {
        "file": Key(checks.text, None, "CSV or NPZ; a relative path starts at this file's folder"),
        "fps": Key(number(1e-3, 1e5), None, "the file's frames a second"),
        "height_offset": Key(_ANY, None, "m, added to the clip so that the robot meets the ground"),
        "hold": Key(number(0, 60), 1.0, "s that an episode goes on in the clip's last pose"),
        "bodies": Key(
            several(checks.text, 1, distinct=True), None, "the base, and where limbs fork and end"
        ),
    },
    "robot": {
        "file": Key(checks.text, None, "URDF or MJCF"),
        "package_dirs": Key(checks.by_name(checks.text), {}, ""),
        "self_collision": Key(
            checks.switch, None, "as an MJCF file has it; a URDF file's shapes often overlap"
        ),
        "imu": Key(checks.text, "", "a site or a body that is fixed to the base; or the base"),
        "size": Key(_POSITIVE, None, "m, from the base to the farthest end of a limb"),
        "armature": Key(by_joint(_SIZE), None, "kg m^2: the file's, or enough for a stable servo"),
        "damping": Key(by_joint(_SIZE), None, "N m s/rad in the joint; the drive has the rest"),
    },
    "physics": {"timestep": Key(number(1e-6, 1), None, "s")},
    "action": {
        "period": Key(number(1e-4, 1), 0.02, "s, a multiple of the timestep"),
        "stiffness": Key(
            by_joint(_POSITIVE),
            None,
            "N m/rad: the file's servo's, or the effort limit at 0.6 rad, up to weight times size",
        ),
        "damping": Key(by_joint(_SIZE), None, "N m s/rad: the servo's, or stiffness times 0.04 s"),
        "effort_limit": Key(by_joint(_LIMIT), None, "N m"),
        "scale": Key(
            by_joint(number(1e-4)), None, "rad for an action of 1: about what saturates the motor"
        ),
    },
    "reward": {
        **{name: Key(_ANY, weight, "") for name, (weight, _, _) in _TRACKED.items()},
        "action_rate": Key(_ANY, -1.0, "the mean squared change of the action, less the clip's"),
    },
    "width": {name: Key(_POSITIVE, width, unit) for name, (_, width, unit) in _TRACKED.items()},
    "termination": {
        "height": Key(_LIMIT, 0.25, "times robot.size: of any of motion.bodies"),
        "tilt": Key(_LIMIT, 0.8, "rad, of the base"),
    },
    "start": {
        "beginning": Key(number(0, 1), 0.1, "the share of episodes that start at the first frame"),
        "retry": Key(
            number(0, 1), 0.5, "the share of falls that are tried again, from just before"
        ),
        "duration": Key(_LIMIT, 5.0, "s: the longest episode that starts along the clip"),
        "joint_positions": Key(_SIZE, None, "up to this many rad from the clip"),
        "tilt": Key(_SIZE, 0.03, "rad"),
        "velocity": Key(_SIZE, 0.15, "m/s"),
        "angular_velocity": Key(_SIZE, 0.2, "rad/s"),
    },
    "randomisation": {
        "enabled": Key(checks.switch, True, "false also turns off sensor noise and bias"),
        "mass": Key(_FACTOR, [0.9, 1.1], "times each body's mass and inertia"),
        "center_of_mass": Key(_SIZE, None, "up to this many m either way, of the heaviest body"),
        "friction": Key(interval(0.001, 100), [0.5, 1.2], "of all contacts"),
        "stiffness_gain": Key(_FACTOR, [0.9, 1.1], "times action.stiffness"),
        "damping_gain": Key(_FACTOR, [0.9, 1.1], "times action.damping"),
        "actuator_delay": Key(interval(0, 1), [0.0, 0.01], "s"),
        "sensor_delay": Key(interval(0, 1), [0.0, 0.005], "s"),
        "push_velocity": Key(_SIZE, 0.3, "up to this many m/s either way along x and y"),
        "push_interval": Key(_POSITIVE, 3.0, "s between pushes, on average"),
    },
    "noise": _errors(0.02, 0.2, 0.01, 0.5),
    "bias": _errors(0.01, 0.02, 0.01, 0.0),
}

check_task = checks.table(
    {
        "version": checks.whole(VERSION, VERSION),
        **{
            section: checks.table({name: key.check for name, key in keys.items()}, SECTIONS)
            for section, keys in SECTIONS.items()
        },
    },
    SECTIONS,
)
