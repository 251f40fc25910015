"""The locomotion task's environments, for a task file or for Abreast's own quadruped."""

from __future__ import annotations

import dataclasses
from pathlib import Path
from typing import Any, cast

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike, NDArray

from abreast import _core
from abreast._base import arguments
from abreast._structured.layout import Layout
from abreast._tasks.base import NativeTask
from abreast._tasks.locomotion import schema
from abreast._tasks.locomotion.checks import UNLIMITED, nearest
from abreast._tasks.locomotion.completion import CompleteTask
from abreast._tasks.locomotion.native import native_settings
from abreast._tasks.locomotion.own_terms import OwnTerms, WithOwnTerms
from abreast._tasks.locomotion.task_file import TaskFile
from abreast._tasks.single import RobotEnv
from abreast._tasks.vector import AUTORESET_MODES, RobotVectorEnv

_QUADRUPED = Path(__file__).with_name("quadruped.toml")
_SAME_STEP = AUTORESET_MODES.index(gym.vector.AutoresetMode.SAME_STEP)
_NEXT_STEP = AUTORESET_MODES.index(gym.vector.AutoresetMode.NEXT_STEP)


class _Locomotion(NativeTask):
    _obs_dtype = np.float32

    critic_layout: Layout | None
    """The terms of `info["critic_obs"]`, or None if there are none."""

    def _describe(self, task: str, xml_file: Any, settings: dict[str, Any]) -> dict[str, Any]:
        kinds = [field.name for field in dataclasses.fields(OwnTerms)]
        given = {key: value for key, value in settings.items() if value is not None}
        for key in given if xml_file is None else ["xml_file"]:
            if key not in ("config", *kinds):
                raise ValueError(
                    f"{task}: there is no keyword {key!r}{nearest(key, ['config', *kinds])}"
                )
        own = task.startswith("Quadruped")
        if "config" not in given and not own:
            raise ValueError(f"{task} needs config=, a task file such as `abreast init` writes")
        file = TaskFile(given.pop("config", {}))
        if own:
            file.fill_from(TaskFile(_QUADRUPED))
        complete = CompleteTask(file)
        self._own_terms = OwnTerms(**given)
        _check_names_are_free(self._own_terms, complete.values)
        return {"task": task, "model": complete.robot.model, "settings": native_settings(complete)}

    def _make_native(self, options: _core.SimulatorOptions) -> _core.Environment:
        same_step = bool(self._own_terms) and self._recipe["autoreset"] == _SAME_STEP
        recipe = {**self._recipe, "autoreset": _NEXT_STEP} if same_step else self._recipe
        native = _core.Environment(simulator=options, **recipe)
        sizes = {term.name: term.size for term in native.critic_terms()}
        if self._own_terms:
            extended = WithOwnTerms(native, self._own_terms, recipe, same_step)
            sizes.update(extended.own_sizes["critic_observations"])
            native = cast("_core.Environment", extended)
        dtype = np.float32 if recipe["float32_observations"] else np.float64
        boxes = [(name, gym.spaces.Box(-np.inf, np.inf, (n,), dtype)) for name, n in sizes.items()]
        self.critic_layout = Layout(gym.spaces.Dict(boxes)) if boxes else None
        return native

    @property
    def command(self) -> NDArray[np.float64]:
        """A copy of the velocity command: forward and left in m/s, and turning in rad/s."""
        return self._opened().task_state("command").reshape(*self._batch_shape, 3)

    def set_command(self, command: ArrayLike) -> None:
        """Hold this command until the episode ends. The next step's observation shows it."""
        rows = arguments.real_array("the command", command, (*self._batch_shape, 3), (3,))
        native, count = self._opened(), self.sim.num_envs
        native.set_task_state("command", np.broadcast_to(rows, (count, 3)))
        native.set_task_state("command_time_left", np.full(count, UNLIMITED))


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
