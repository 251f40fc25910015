"""The keys of `[action]` that make a motor more than an ideal PD law."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from abreast._tasks.locomotion.checks import UNLIMITED, MistakeError

STALL_FACTOR = 2.0  # times the effort limit, so that all of that is there up to half the top speed


def real_motor(joint: dict[str, Any], action: Mapping[str, Any]) -> dict[str, Any]:
    """A joint of C++'s ControlSettings, with what these keys add to it or change in it."""
    name = joint["name"]

    def value(key: str, default: float) -> float:
        given = action[key].get(name) if isinstance(action[key], dict) else action[key]
        return default if given is None else float(given)

    no_load, servo_gain = value("no_load_speed", UNLIMITED), value("servo_gain", 0)
    limit = joint["effort_limit"]
    usual = limit if servo_gain else STALL_FACTOR * limit if no_load < UNLIMITED else UNLIMITED
    stall = min(value("stall_effort", usual), UNLIMITED)
    if no_load < UNLIMITED <= stall:
        raise MistakeError(f"joint {name!r} also needs an effort limit", "no_load_speed")
    joint = joint | {"stall_effort": stall, "no_load_speed": no_load}
    if name in (action["wheels"] or ()):
        return joint | {"wheel": True, "stiffness": 0.0}
    if servo_gain and no_load >= UNLIMITED:
        raise MistakeError(f"joint {name!r} also needs a no_load_speed", "servo_gain")
    if servo_gain:
        # The firmware's duty is gain * error, within +-1, and the back EMF is all the damping.
        joint |= {"stiffness": servo_gain * stall, "damping": stall / no_load}
    return joint
