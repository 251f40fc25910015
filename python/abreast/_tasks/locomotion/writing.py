"""The text of the task file that `abreast init` writes."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator
from typing import Any

from abreast._tasks.locomotion import schema
from abreast._tasks.locomotion.checks import UNLIMITED
from abreast._tasks.locomotion.completion import CompleteTask

_HEADING = """\
# A locomotion task for Abreast. Try it with: abreast run THIS_FILE
# Keys that are left out have defaults; docs/locomotion.md lists them all.
"""
_INTRODUCTIONS = {
    "action": "Gains and limits are one number, or a table by joint.",
    "actor": "What the policy sees, in this order. A term takes scale, clip and history.",
    "critic": 'What info["critic_obs"] holds: the truth, without noise or delay.',
    "reward": "The weight of each term; 0 leaves it out.",
    "randomisation": "Drawn for each episode from [low, high]; one number there fixes the value.",
}
_ORDER = (
    "robot physics terrain action actor critic observation command reward termination randomisation"
)
# The units of keys that are written only where they differ from version 1's default.
_MEANINGS = {
    "kinds": 'a row of tiles for each; there are also "flat" and "gaps"',
    "simple_shapes": "spheres, capsules and boxes collide in place of meshes",
    "tile": "m",
    "spacing": "m between the height field's points",
    "step_depth": "m",
    "step_height": "m, at the hardest level",
    "gap": "m, at the hardest level",
    "gait_frequency": "Hz",
    "scan_forward": "m: the critic's height scan",
    "wheels": "their actions are speeds",
    "lift_height": "m",
    "tracking_width": "m/s and rad/s",
}


def task_text(task: CompleteTask) -> str:
    """Has the keys that the schema comments on or the robot decided, and every reward's weight."""
    lines = [f"{_HEADING}version = {task.version}"]
    for section in _ORDER.split():
        lines.append("")
        if section in _INTRODUCTIONS:
            lines.append(f"# {_INTRODUCTIONS[section]}")
        lines.append(f"[{section}]")
        if section in schema.GROUPS:
            lines += [f"{name} = {toml_value(keys)}" for name, keys in task.values[section].items()]
        else:
            lines += _section(task, section)
    return "\n".join(lines) + "\n"


def _section(task: CompleteTask, section: str) -> Iterator[str]:
    values = task.values[section]
    tables: list[str] = []
    for name, key in schema.SECTIONS[section].items():
        value, reason = values[name], task.reasons.get((section, name))
        is_weight = section == "reward" and name in schema.WEIGHTS
        if name == "joints" and value == task.usual_joints:
            continue
        if not (key.comment or is_weight or reason or value not in (key.default, [])):
            continue
        if name == "gait_offsets" and not values["gait"]:
            continue
        if isinstance(value, dict) and key.default is None and name != "pose":
            distinct = set(value.values())
            value = distinct.pop() if len(distinct) == 1 else value
        meaning = key.comment or _MEANINGS.get(name)
        comment = ". ".join(filter(None, [meaning, reason and f"Chosen: {reason}"]))
        comment = comment and f"  # {comment}"
        if isinstance(value, dict):
            lines = [f"[{section}.{name}]{comment}"]
            lines += [f"{toml_key(entry)} = {toml_value(item)}" for entry, item in value.items()]
        else:
            lines = [f"{name} = {toml_value(value)}{comment}"]
        if section == "action" and name == "scale":
            # Its unit follows the mode, so a written value would outlive a change of mode.
            lines = [
                "# The scale's default follows the mode. Now it is:",
                *(f"# {x}" for x in lines),
            ]
        if isinstance(value, dict):
            tables += ["", *lines]
        else:
            yield from lines
    yield from tables


def toml_key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else toml_value(name)


def toml_value(value: Any) -> str:
    if isinstance(value, dict):
        items = ", ".join(f"{toml_key(name)} = {toml_value(item)}" for name, item in value.items())
        return f"{{ {items} }}" if items else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(toml_value, value))}]"
    if isinstance(value, float):
        return repr(math.copysign(math.inf, value) if abs(value) >= UNLIMITED else float(value))
    # TOML's strings are JSON's, except that DEL must be escaped too.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
