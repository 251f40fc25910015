"""The locomotion task's environments, for a task file or for Abreast's own quadruped."""

from __future__ import annotations

import dataclasses
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from abreast._tasks.locomotion import schema
from abreast._tasks.locomotion.checks import UNLIMITED, nearest
from abreast._tasks.locomotion.completion import CompleteTask
from abreast._tasks.locomotion.native import native_settings
from abreast._tasks.locomotion.task_file import TaskFile
from abreast._tasks.own.environment import TaskOfTerms
from abreast._tasks.own.functions import OwnTerms, Shape
from abreast._tasks.single import RobotEnv
from abreast._tasks.vector import RobotVectorEnv

_QUADRUPED = Path(__file__).with_name("quadruped.toml")
_QUADRUPED_VERSIONS = {"Quadruped-v0": 1, "Quadruped-v1": 2}  # of their task files


def task_file(task: str, config: Any) -> TaskFile:
    """The keys of the task with this name and version, such as "Quadruped-v1"."""
    if task not in _QUADRUPED_VERSIONS and config is None:
        raise ValueError(f"{task} needs config=, a task file such as `abreast init` writes")
    file = TaskFile({} if config is None else config)
    if task in _QUADRUPED_VERSIONS:
        file.given.setdefault("version", _QUADRUPED_VERSIONS[task])
        file.fill_from(TaskFile(_QUADRUPED))
    return file


class _Locomotion(TaskOfTerms):
    _own_terms: OwnTerms

    def _describe(self, task: str, xml_file: Any, settings: dict[str, Any]) -> dict[str, Any]:
        kinds = [field.name for field in dataclasses.fields(OwnTerms)]
        given = {key: value for key, value in settings.items() if value is not None}
        for key in given if xml_file is None else ["xml_file"]:
            if key not in ("config", *kinds):
                raise ValueError(
                    f"{task}: there is no keyword {key!r}{nearest(key, ['config', *kinds])}"
                )
        complete = CompleteTask(task_file(task, given.pop("config", None)))
        for warning in complete.warnings:
            warnings.warn(warning, stacklevel=2)
        self._own_terms = OwnTerms(**given)
        _check_names_are_free(self._own_terms, complete.values)
        return {"task": task, "model": complete.robot.model, "settings": native_settings(complete)}

    def _state_shapes(self) -> dict[str, Shape]:
        return {"command": (3,)}

    def set_command(self, command: ArrayLike) -> None:
        """Hold this command until the episode ends. The next step's observation shows it."""
        super().set_command(command)
        self._opened().set_task_state("command_time_left", np.full(self.sim.num_envs, UNLIMITED))


class LocomotionEnv(_Locomotion, RobotEnv):
    """One legged robot that follows velocity commands."""


class LocomotionVectorEnv(_Locomotion, RobotVectorEnv):
    """A batch of them."""


def _check_names_are_free(own: OwnTerms, values: dict[str, Any]) -> None:
    taken = {
        "rewards": [name for name in schema.WEIGHTS if values["reward"][name]],
        "observations": values["actor"],
        "critic_observations": values["critic"],
    }
    for kind, names in taken.items():
        for name in getattr(own, kind).keys() & set(names):
            raise ValueError(f"{kind}[{name!r}]: the task already has a term of that name")
