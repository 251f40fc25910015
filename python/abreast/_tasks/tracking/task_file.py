"""Reads and writes the task files that have a [motion]."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from typing import Any

from abreast._tasks.locomotion.task_file import TaskDocument
from abreast._tasks.locomotion.writing import toml_key, toml_value
from abreast._tasks.tracking import schema

_HEADING = """\
# A task for Abreast in which a robot follows a motion clip. Train it with: abreast train THIS_FILE
# A key that is left out gets the value that `abreast init` would choose.
"""
_INTRODUCTIONS = {
    "action": "An action sets each joint's target. Gains are one number, or a table by joint.",
    "reward": "The weight of each term; 0 leaves it out.",
    "width": "Those rewards are exp(-mean squared error / width^2).",
    "termination": "An episode ends in a fall when the robot is this far from the clip.",
    "start": "Episodes start along the clip, in its state with errors up to these.",
    "randomisation": "Drawn for each episode from [low, high]; one number there fixes the value.",
    "noise": "Of the sensors, drawn at each tick from plus or minus these.",
    "bias": "Likewise, for each episode.",
}


def has_motion(path: str | os.PathLike[str]) -> bool:
    return "motion" in TaskDocument(path).document


class TrackingFile(TaskDocument):
    """The checked keys that a user gave."""

    def __init__(self, config: str | os.PathLike[str] | Mapping[str, Any]) -> None:
        super().__init__(config)
        if "motion" not in self.document:
            raise ValueError(
                f"{self._name} has no [motion]; give a locomotion task's file to"
                " abreast/Locomotion-v0 as config="
            )
        if self._lines and self.document.get("version", 1) == 1:
            raise ValueError(
                f"{self._name}:1: a task file with [motion] begins with version = {schema.VERSION}"
            )
        self.given = self._checked(schema.check_task)


def task_text(values: Mapping[str, Mapping[str, Any]]) -> str:
    lines = [f"{_HEADING}version = {schema.VERSION}"]
    for section in schema.SECTIONS:
        lines.append("")
        if section in _INTRODUCTIONS:
            lines.append(f"# {_INTRODUCTIONS[section]}")
        lines += [f"[{section}]", *_section(section, values[section])]
    return "\n".join(lines) + "\n"


def _section(section: str, values: Mapping[str, Any]) -> Iterator[str]:
    tables: list[str] = []
    for name, key in schema.SECTIONS[section].items():
        value, comment = values[name], f"  # {key.comment}" if key.comment else ""
        is_by_joint = isinstance(value, dict) and key.default is None
        if is_by_joint and len(set(value.values())) == 1:
            value = next(iter(value.values()))
        if isinstance(value, dict):
            tables += ["", f"[{section}.{name}]{comment}"] if value else []
            tables += [f"{toml_key(entry)} = {toml_value(item)}" for entry, item in value.items()]
        else:
            yield f"{name} = {toml_value(value)}{comment}"
    yield from tables
