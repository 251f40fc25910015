"""A Task's `sensors` and `action`, as the keywords of C++'s TaskDefinition."""

from __future__ import annotations

import contextlib
import itertools
import json
import math
from collections.abc import Callable
from typing import Any

from abreast import _core
from abreast._base import arguments
from abreast._tasks.locomotion import checks, native, schema
from abreast._tasks.locomotion.checks import UNLIMITED, MistakeError
from abreast._tasks.locomotion.completion import DAMPING_TIME
from abreast._tasks.locomotion.filling import check_names
from abreast._tasks.locomotion.motors import real_motor

_MOST_STEPS = 1000
_SCALAR_JOINTS = (2, 3)  # MuJoCo's slide and hinge
_ON_A_JOINT = 3  # C++'s ObjectType::kJoint


def _checks_of(section: str, *names: str) -> dict[str, checks.Check]:
    keys = schema.SECTIONS[section]
    return {name: keys[name].check for name in names or keys}


_SENSORS = checks.table(
    {
        **_checks_of("robot", "joints", "feet", "imu"),
        **_checks_of("observation"),
        **_checks_of("reward", "gait_offsets"),
        **_checks_of("randomisation", "sensor_delay", "actuator_delay"),
        "delay": checks.interval(0),
        **{name: checks.table(_checks_of(name)) for name in ("noise", "bias")},
    }
)
_ACTION = checks.table(_checks_of("action") | _checks_of("robot", "pose"))


def checked(name: str, check: checks.Check, value: Any) -> Any:
    try:
        return check(value)
    except MistakeError as mistake:
        raise ValueError(
            f"{name}{''.join(f'[{key!r}]' for key in mistake.path)}: {mistake}"
        ) from None


def keywords(
    model: _core.Model, frame_skip: int | None, sensors: Any, action: Any
) -> dict[str, Any]:
    observation = {name: key.default for name, key in schema.SECTIONS["observation"].items()}
    sensed = observation | checked("sensors", _SENSORS, {} if sensors is None else sensors)
    motors = {name: key.default for name, key in schema.SECTIONS["action"].items()}
    given = checked("action", _ACTION, {} if action is None else action)
    names = checked(
        "sensors", lambda names: _joints(model, names, action is not None), sensed.get("joints")
    )
    if action is None:
        joints = [_joint(name) for name in names]
    else:
        joints = checked("action", lambda keys: _motors(model, names, keys), motors | given)
    return {
        "frame_skip": _frame_skip(model, frame_skip, given.get("period")),
        "control": json.dumps(
            native.control(motors | given, sensed, joints, sensed.get("feet", []), [])
            | {"version": native.CONTROL_VERSION, "scan_size": 0}
        ),
        "own_motors": action is not None,
        "imu": sensed.get("imu", ""),
        **{
            kind: [sensed.get(kind, {}).get(name, 0) for name in schema.SECTIONS[kind]]
            for kind in ("noise", "bias")
        },
        "actuator_delay": sensed.get("actuator_delay", [0, 0]),
        "sensor_delay": sensed.get("delay", sensed.get("sensor_delay", [0, 0])),
        "scan_points": list(itertools.product(sensed["scan_forward"], sensed["scan_left"])),
        "gait_offsets": sensed.get("gait_offsets", []),
    }


def _frame_skip(model: _core.Model, given: int | None, period: float | None) -> int:
    steps = None if given is None else arguments.whole_number("frame_skip", given, 1, _MOST_STEPS)
    if period is None:
        return steps or 1
    fitting = steps or round(period / model.timestep)
    if not 1 <= fitting <= _MOST_STEPS or abs(period / model.timestep - fitting) > 1e-6:
        count = steps or f"from 1 to {_MOST_STEPS} whole"
        raise ValueError(f"action['period']: it must be {count} time steps of {model.timestep:g} s")
    return fitting


def _actuators_by_joint(model: _core.Model) -> dict[int, int]:
    """For each hinge or slide that has one, its first."""
    found: dict[int, int] = {}
    kinds = model._fields().get("actuators.target_type", [])
    for index, ((kind,), (joint, _)) in enumerate(zip(kinds, model.actuator_trnid, strict=True)):
        if kind == _ON_A_JOINT and model.jnt_type[joint] in _SCALAR_JOINTS:
            found.setdefault(int(joint), index)
    return found


def _names(model: _core.Model) -> dict[str, int]:
    """Of the hinges and slides, as C++ calls them."""
    kinds = enumerate(zip(model.joint_names, model.jnt_type, strict=True))
    return {
        name or f"joint{index}": index for index, (name, kind) in kinds if kind in _SCALAR_JOINTS
    }


def _joints(model: _core.Model, given: list[str] | None, for_motors: bool) -> list[str]:
    """Without motors of the task's own, C++ finds the actuated joints."""
    names = _names(model)
    check_names(given or [], names, "hinge or slide", "joints")
    by_index = {index: name for name, index in names.items()}
    actuated = [by_index[joint] for joint in _actuators_by_joint(model)]
    return given or ((actuated or list(names)) if for_motors else [])


def _joint(name: str, **values: float) -> dict[str, Any]:
    plain = dict.fromkeys(["default_position", "scale", "stiffness", "damping"], 0.0)
    limits = {
        "effort_limit": UNLIMITED,
        "speed_limit": UNLIMITED,
        "low": -UNLIMITED,
        "high": UNLIMITED,
    }
    return {"name": name, **plain, **limits, **values}


def _motors(model: _core.Model, names: list[str], keys: dict[str, Any]) -> list[dict[str, Any]]:
    indices, actuators, by_torque = (
        _names(model),
        _actuators_by_joint(model),
        keys["mode"] == "torque",
    )
    home = model.qpos0
    with contextlib.suppress(KeyError):
        home = model.key("home").qpos
    for key, values in keys.items():
        for name in values if isinstance(values, dict | list) else ():
            check_names([name], names, "driven joint", key, name)

    def motor(name: str) -> dict[str, Any]:
        index = indices[name]

        def value(key: str, default: Callable[[], float | None]) -> float:
            given = keys.get(key)
            given = given.get(name) if isinstance(given, dict) else given
            if (found := default() if given is None else given) is None:
                raise MistakeError(f"the model does not say it for the joint {name!r}", key)
            return min(float(found), UNLIMITED)

        gain, own_stiffness, own_damping, own_limit = _servo(model, actuators.get(index))
        low, high = model.jnt_range[index] if model.jnt_limited[index] else (-UNLIMITED, UNLIMITED)
        joint_limit = (
            max(abs(model.jnt_actfrcrange[index])) if model.jnt_actfrclimited[index] else math.inf
        )
        limit = value("effort_limit", lambda: min(own_limit, joint_limit))
        stiffness = value("stiffness", lambda: own_stiffness or (0 if by_torque else None))
        ideal = _joint(
            name,
            default_position=value("pose", lambda: home[model.jnt_qposadr[index]]),
            scale=value(
                "scale", lambda: (limit if limit < UNLIMITED else gain) if by_torque else 0.5
            ),
            stiffness=stiffness,
            damping=value(
                "damping", lambda: own_damping if own_stiffness else DAMPING_TIME * stiffness
            ),
            effort_limit=limit,
            speed_limit=value("speed_limit", lambda: UNLIMITED),
            low=float(low),
            high=float(high),
        )
        return real_motor(ideal, keys)

    return list(map(motor, names))


def _servo(model: _core.Model, index: int | None) -> tuple[float | None, float, float, float]:
    """An actuator as its joint feels it: its gain, stiffness, damping and greatest effort."""
    if index is None:
        return None, 0, 0, math.inf
    gear, bias = abs(model.actuator_gear[index, 0]), model.actuator_biasprm[index]
    gain, most = gear * abs(model.actuator_gainprm[index, 0]), math.inf
    if model.actuator_forcelimited[index]:
        most = gear * max(abs(model.actuator_forcerange[index]))
    if model.actuator_ctrllimited[index] and not bias[:3].any():
        most = min(most, gain * max(abs(model.actuator_ctrlrange[index])))
    return gain, -gear * gear * bias[1], -gear * gear * bias[2], most
