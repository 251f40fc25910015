"""What completing any task file takes: defaults, tables by joint, and checks of names."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any

from abreast._tasks.locomotion.checks import UNLIMITED, MistakeError, nearest
from abreast._tasks.locomotion.robot import Joint, Robot

ARMATURE_TIME = 0.016  # s: the root of armature over stiffness


class Filling:
    """`values` has every key by section. Those that may differ by joint are tables by name."""

    values: dict[str, Any]
    robot: Robot
    joints: list[Joint]  # the driven ones

    def fill_joints(self, section: str, key: str, default: Callable[[Joint], float]) -> Any:
        given, names = self.values[section][key], [joint.name for joint in self.joints]
        if not isinstance(given, dict):
            given = {} if given is None else dict.fromkeys(names, given)
        for name in given:
            check_names([name], names, "driven joint", section, key, name)
        self.values[section][key] = {
            joint.name: given.get(joint.name, min(default(joint), UNLIMITED))
            for joint in self.joints
        }
        return self.values[section][key]

    def _fill(self, section: str, key: str, default: Any) -> Any:
        if self.values[section][key] is None:
            self.values[section][key] = default
        return self.values[section][key]

    def _fill_timestep(self, longest: float) -> float:
        period = self.values["action"]["period"]
        fitting = period / max(1, math.ceil(period / longest - 1e-6))
        timestep: float = self._fill("physics", "timestep", float(f"{fitting:.12g}"))
        steps = period / timestep
        if abs(steps - round(steps)) > 1e-6 or not 1 <= round(steps) <= 1000:
            cause = f"it must be from 1 to 1000 whole time steps of {timestep:g} s"
            raise MistakeError(cause, "action", "period")
        return timestep

    def _file_of(self, section: str, kind: str) -> Path:
        if (name := self.values[section]["file"]) is None:
            raise MistakeError(f"it must name {kind} file", section, "file")
        if not Path(name).is_file():
            raise MistakeError(f"there is no file {name}", section, "file")
        return Path(name)

    def _check_imu(self) -> None:
        robot = self.robot
        if imu := self.values["robot"]["imu"]:
            frames = [*robot.names["sites"], *robot.names["bodies"]]
            check_names([imu], frames, "site or body", "robot", "imu")
            if robot.welds[robot.body_of_frame(imu)] != robot.base:
                raise MistakeError("it must be fixed to the base", "robot", "imu")


def check_names(names: Iterable[str], known: Collection[str], kind: str, *path: str) -> None:
    for name in names:
        if not name or name not in known:
            hint = nearest(name, [other for other in known if other])
            raise MistakeError(f"the robot has no {kind} {name!r}{hint}", *path)
