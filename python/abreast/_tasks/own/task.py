"""Task: a model, and the NumPy functions that make a task of it."""

from __future__ import annotations

import dataclasses
import math
import os
import pickle
from collections.abc import Callable, Mapping
from typing import Any

import cloudpickle
import numpy as np
from numpy.typing import NDArray

from abreast import _core
from abreast._base import arguments
from abreast._tasks.locomotion import checks
from abreast._tasks.own import definition
from abreast._tasks.own.environment import TaskOfTerms
from abreast._tasks.own.functions import ASSIGNING, STAGES, Functions, Shape, check_functions
from abreast._tasks.single import RobotEnv
from abreast._tasks.vector import RobotVectorEnv

ID = "abreast/Task-v0"
_PICKLE_VERSION = 1
_MOST_STATE = 1 << 16  # values of one robot
_TAKEN_INFOS = ("diverged", "critic_obs", "final_obs", "final_info")
_SIM_FIELDS = (
    "qpos",
    "qvel",
    "act",
    "ctrl",
    "qfrc_applied",
    "xfrc_applied",
    "mocap_pos",
    "mocap_quat",
)


@dataclasses.dataclass(frozen=True, init=False, eq=False, repr=False)
class Task:
    """A task for any model. Its functions take a view of the batch; docs/tasks.md is the guide.

    Args:
        model: A `Model`, or the path of its file.
        frame_skip: The physics steps for each action. By default 1, or those of `action`'s period.
        max_episode_steps: After this many steps an episode is truncated. None is no limit.
        state: The names and sizes of the task's own numbers. They are zero at first.
        reset: Returns an episode's start, as a dict of the simulator's fields, its parameters and
            `state`. What it leaves out starts as the model's, but `state` stays.
        update: Runs after each step's rewards, and returns new values in the same way.
        observations: Functions by name, as are the next four. Each gives a row for each robot.
        rewards: Each gives one value for each robot, and the reward is their sum.
        metrics: They go to `info` and to the curves of training.
        sensors: `joints`, `feet`, `imu`, `noise`, `bias` and `delay`, for `view.readings`.
        action: As a task file's `[action]`. Without it, actions from -1 to 1 span each actuator's
            control range.
    """

    model: _core.Model
    frame_skip: int
    max_episode_steps: int | None
    state: Mapping[str, Any]
    reset: Callable[[Any], Any] | None
    update: Callable[[Any], Any] | None
    observations: Functions
    critic_observations: Functions
    rewards: Functions
    terminations: Functions
    metrics: Functions
    sensors: Mapping[str, Any] | None
    action: Mapping[str, Any] | None

    # The library's own tasks change these two.
    _reads_python_values = True  # which may change, so that its functions must be traced again
    _zeroed_by_a_seed = tuple[str, ...]()  # names in `state`

    def __init__(
        self,
        model: _core.Model | str | os.PathLike[str],
        *,
        frame_skip: int | None = None,
        max_episode_steps: int | None = 1000,
        state: Mapping[str, int | Shape] | None = None,
        reset: Callable[[Any], Any] | None = None,
        update: Callable[[Any], Any] | None = None,
        observations: Functions | None = None,
        critic_observations: Functions | None = None,
        rewards: Functions | None = None,
        terminations: Functions | None = None,
        metrics: Functions | None = None,
        sensors: Mapping[str, Any] | None = None,
        action: Mapping[str, Any] | None = None,
    ) -> None:
        given = locals()
        if not isinstance(model, _core.Model | str | os.PathLike):
            raise ValueError(f"a task needs an abreast.Model or its file's path, not {model!r:.80}")
        fields = {"model": model if isinstance(model, _core.Model) else _core.Model.load(model)}
        values: dict[str, Any] = {"sensors": sensors, "action": action, **fields}
        for kind in STAGES:
            if kind in ASSIGNING and not (given[kind] is None or callable(given[kind])):
                raise ValueError(f"{kind} must be a function of the batch")
            if kind not in ASSIGNING:
                check_functions(kind, {} if given[kind] is None else given[kind])
            values[kind] = given[kind] if kind in ASSIGNING else dict(given[kind] or {})
        if not observations:
            raise ValueError("a task needs at least one function in `observations`")
        for name in metrics or {}:
            if name in _TAKEN_INFOS or name.startswith(("reward_", "_")):
                raise ValueError(f"metrics[{name!r}]: `info` needs that name itself")
        if max_episode_steps is not None:
            max_episode_steps = arguments.whole_number("max_episode_steps", max_episode_steps, 1)
        shapes = _checked_state(state)
        keywords = definition.keywords(fields["model"], frame_skip, sensors, action)
        keywords["state"] = {name: math.prod(shape) for name, shape in shapes.items()}
        values |= {"frame_skip": keywords["frame_skip"], "max_episode_steps": max_episode_steps}
        vars(self).update(values, state=dict(state or {}), _shapes=shapes, _keywords=keywords)

    def __repr__(self) -> str:
        names = (f"{kind}={list(getattr(self, kind))}" for kind in ("observations", "rewards"))
        return f"<abreast.Task {' '.join(names)}>"

    def __deepcopy__(self, memo: Any) -> Task:
        """Gymnasium copies keywords, which must not part a function from its values."""
        return self

    def __getstate__(self) -> tuple[int, bytes]:
        """Lambdas, and the functions of a script, have no name that pickle could find them by."""
        fields = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        return _PICKLE_VERSION, cloudpickle.dumps(fields)

    def __setstate__(self, state: tuple[int, bytes]) -> None:
        if state[0] != _PICKLE_VERSION:
            raise ValueError("this task was pickled by a newer Abreast: upgrade")
        Task.__init__(self, **pickle.loads(state[1]))


# Pickles name the class, and this name is the one that stays.
Task.__module__ = "abreast"


def _checked_state(state: Any) -> dict[str, Shape]:
    size = checks.whole(1, _MOST_STATE)

    def shape(value: Any) -> Shape:
        return (
            tuple(checks.several(size, 0, 8)(value))
            if isinstance(value, tuple | list)
            else (size(value),)
        )

    shapes: dict[str, Shape] = definition.checked(
        "state", checks.by_name(shape), {} if state is None else state
    )
    for name in shapes.keys() & {*_SIM_FIELDS, *_core.Simulator.parameter_names()}:
        raise ValueError(f"state[{name!r}]: the simulator has a field or parameter of that name")
    if sum(map(math.prod, shapes.values())) > _MOST_STATE:
        raise ValueError(f"a task's state has at most {_MOST_STATE:,} values for each robot")
    return shapes


class _OfTask(TaskOfTerms):
    _own_terms: Task

    def _describe(self, task: str, xml_file: Any, settings: dict[str, Any]) -> dict[str, Any]:
        for key in settings if xml_file is None else ["xml_file"]:
            raise ValueError(f"{task}: there is no keyword {key!r}; a Task has its own settings")
        return {"task": task, "model": self._own_terms.model, "settings": {}}

    def _native_recipe(self) -> dict[str, Any]:
        return self._recipe | {
            "settings": _core.TaskDefinition(**vars(self._own_terms)["_keywords"])
        }

    def _state_shapes(self) -> dict[str, Shape]:
        return dict(vars(self._own_terms)["_shapes"])

    def _refresh(self) -> bool:
        return self._own_terms._reads_python_values and super()._refresh()

    def _reset(
        self, seed: int | None, seeds: list[int | None], mask: NDArray[np.bool_] | None
    ) -> tuple[Any, dict[str, Any]]:
        seeded = np.array([one is not None for one in seeds or [seed]])
        for name in self._own_terms._zeroed_by_a_seed:
            rows = self._opened().task_state(name).reshape(self.sim.num_envs, -1)
            zeroed = seeded if mask is None else seeded & mask
            self._opened().set_task_state(name, np.where(zeroed[:, None], 0.0, rows))
        return super()._reset(seed, seeds, mask)

    def _take(self, task: Any) -> str:
        if isinstance(task, str | os.PathLike) and os.fspath(task).lower().endswith(".toml"):
            from abreast._tasks.tracking.task import TrackingTask  # It imports this module.

            task = TrackingTask(task)
        if not isinstance(task, Task):
            raise ValueError(f"{ID} needs task=, an abreast.Task, not {task!r:.80}")
        self._own_terms = task
        return ID.partition("/")[2]


class TaskEnv(_OfTask, RobotEnv):
    """One robot in a `Task`. It truncates its episodes itself, since the limit is the task's."""

    def __init__(self, task: Task | None = None, **keywords: Any) -> None:
        name = self._take(task)
        self._time_limit = self._own_terms.max_episode_steps or 0
        super().__init__(name, **keywords)


class TaskVectorEnv(_OfTask, RobotVectorEnv):
    """A batch of them."""

    def __init__(self, task: Task | None = None, num_envs: int = 1, **keywords: Any) -> None:
        name = self._take(task)
        if keywords.get("max_episode_steps") is None:
            keywords["max_episode_steps"] = self._own_terms.max_episode_steps
        super().__init__(name, num_envs, **keywords)
