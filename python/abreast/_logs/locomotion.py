"""Names and units for the locomotion task's values, which depend on its task file."""

from __future__ import annotations

import json
from typing import Any

from abreast._logs.labels import EFFORT_UNITS, Labels, TaskLabels

_AXES = {2: ("sin", "cos"), 3: "xyz", 4: "wxyz"}


class LocomotionLabels(TaskLabels):
    def __init__(self, task: Any) -> None:
        super().__init__(task)
        settings, native = json.loads(task._recipe["settings"]), task._opened()
        self._joints = [joint["name"] for joint in settings["control"]["joints"]]
        self._feet = settings["control"]["feet"]
        self._by_torque = settings["control"]["mode"] == "torque"
        self._actor = self._group(settings["control"]["terms"], native.actor_terms())
        self._critic = self._group(settings["critic_terms"], native.critic_terms())

    def state(self, name: str) -> Labels | str:
        if name != "ctrl":
            return super().state(name)
        units = self._joint_units("joint_efforts" if self._by_torque else "joint_positions")
        return list(zip(self._joints, units, strict=True))

    def action(self) -> Labels | str:
        return [(joint, "1") for joint in self._joints]

    def observation(self, term: str, size: int) -> Labels | str:
        return self._actor.get(term, "")

    def critic_observation(self, term: str) -> Labels | str:
        return self._critic.get(term, "")

    def _group(self, settings: list[dict[str, Any]], terms: list[Any]) -> dict[str, Labels]:
        """Users' own terms have no settings, and get no labels."""
        described = {term.name: term for term in terms}
        return {keys["name"]: self._term(described[keys["name"]], keys) for keys in settings}

    def _term(self, term: Any, keys: dict[str, Any]) -> Labels:
        width, scale = term.size // keys["history"], keys["scale"]
        names = self._names(term.name, width)
        units = self._joint_units(term.name) or term.unit.split(", ")
        if scale not in (0, 1):
            # A speed that is scaled by 0.25 counts in units of 4 m/s.
            units = [f"{1 / scale:g} {unit}".removesuffix(" 1") for unit in units]
        tick = list(zip(names, units * (width // len(units)), strict=True))
        return [
            (f"{name} [t-{age}]" if age else name, unit)
            for age in reversed(range(keys["history"]))
            for name, unit in tick
        ]

    def _names(self, term: str, width: int) -> list[str]:
        if term.startswith("joint_") or term == "last_action":
            return self._joints
        if term.startswith("foot_") or term.endswith("_times"):
            return list(self._feet)
        if term == "height_scan" or width not in (2, 3, 4):
            return [str(index) for index in range(width)]
        return ["forward", "left", "turn"] if term == "command" else list(_AXES[width])

    def _joint_units(self, term: str) -> list[str]:
        """The units by joint, which differ between hinges and slides."""
        speeds = dict(self._qvel)
        units = {
            "joint_positions": dict(self._qpos),
            "joint_velocities": speeds,
            "joint_efforts": {name: EFFORT_UNITS[unit] for name, unit in speeds.items()},
        }.get(term)
        return [units[joint] for joint in self._joints] if units else []
