"""A complete task, as the JSON of C++'s LocomotionSettings."""

from __future__ import annotations

import itertools
import json
from collections.abc import Mapping
from typing import Any

from abreast._tasks.locomotion import schema
from abreast._tasks.locomotion.checks import UNLIMITED
from abreast._tasks.locomotion.completion import CompleteTask

CONTROL_VERSION = 2


def native_settings(task: CompleteTask) -> str:
    values = task.values
    observation, reward = values["observation"], values["reward"]
    scan = list(itertools.product(observation["scan_forward"], observation["scan_left"]))
    settings = {
        "version": task.version,
        "control": {**_control(task), "scan_size": len(scan)},
        "critic_terms": _terms(values["critic"]),
        "scan_points": scan,
        "robot": {
            key: values["robot"][key] for key in ("imu", "height", "pose", "armature", "damping")
        },
        "commands": values["command"],
        "rewards": {
            "weights": {name: reward[name] for name in schema.WEIGHTS},
            "settings": {name: reward[name] for name in schema.REWARD_SETTINGS},
            "air_time": reward["air_time_target"],
            **{
                key: reward[key]
                for key in ("tracking_width", "soft_limit", "floor", "gait_offsets")
            },
        },
        "terminations": values["termination"],
        **{section: values[section] for section in ("physics", "terrain", "start")},
        **{section: _unless_off(values, section) for section in ("randomisation", "noise", "bias")},
    }
    return json.dumps(settings, allow_nan=False)


def _control(task: CompleteTask) -> dict[str, Any]:
    robot, action, observation = (task.values[key] for key in ("robot", "action", "observation"))
    return control(action, observation, task.motors(), robot["feet"], _terms(task.values["actor"]))


def control(
    action: Mapping[str, Any],
    observation: Mapping[str, Any],
    joints: list[Any],
    feet: list[str],
    terms: list[Any],
) -> dict[str, Any]:
    """The members of C++'s ControlSettings, but for the scan's size."""
    shared = ("contact_force", "gait_frequency", "filter_gain", "filter_bias_gain")
    return {
        **{key: action[key] for key in ("period", "mode", "limit_margin")},
        **{key: observation[key] for key in shared},
        "action_clip": action["clip"],
        "joints": joints,
        "feet": feet,
        "terms": terms,
    }


def _terms(group: Mapping[str, Any]) -> list[dict[str, Any]]:
    defaults = {"scale": 1.0, "clip": UNLIMITED, "history": 1}
    return [{"name": name, **defaults, **keys} for name, keys in group.items()]


def _unless_off(values: Mapping[str, Any], section: str) -> dict[str, Any]:
    enabled = values["randomisation"]["enabled"]
    return {
        name: values[section][name] if enabled or key.off is None else key.off
        for name, key in schema.SECTIONS[section].items()
    }
