"""The native tasks as functional environments."""

from __future__ import annotations

import functools
import os
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike, NDArray

from abreast import _core
from abreast._base import arguments
from abreast._tasks.own.task import ID as TASK_ID
from abreast._tasks.own.task import Task
from abreast._tasks.tracking.task import TrackingTask
from abreast._tasks.tracking.task_file import has_motion
from abreast._tasks.vector import RobotVectorEnv
from abreast.functional import _env
from abreast.functional._frozen import FrozenDict, map_leaves
from abreast.functional._state import QP, State, assemble

_OTHER_KEYWORDS = {
    "num_envs": "use batch_size",
    "max_episode_steps": "use episode_length",
    "autoreset_mode": "a state that is done resets in its next step",
    "render_mode": "draw a state through a Gymnasium environment's set_state",
}


def native_ids() -> list[str]:
    """The seals suite's Atari games and diagnostics are not native, and have no vector form."""
    return [
        name
        for name, spec in gym.registry.items()
        if spec.namespace in ("abreast", "abreast-seals") and spec.vector_entry_point
    ]


def make(
    name: str | os.PathLike[str] | Task | None = None,
    /,
    batch_size: int = 0,
    action_repeat: int = 1,
    episode_length: int | None = None,
    *,
    task: str | os.PathLike[str] | Task | None = None,
    **keywords: Any,
) -> NativeEnv:
    """A task by its Gymnasium id, such as "abreast/Ant-v5", by its task file, or as a `Task`.

    `batch_size` is that of `reset`, and 0 gives unbatched states. `episode_length` counts calls of
    `step`; it defaults to the task's own, and -1 is no limit. The task's keywords apply too.
    """
    if name is not None and task is not None and not (name == TASK_ID and isinstance(task, Task)):
        raise ValueError(f"give the task once; only {TASK_ID} takes a Task as task=")
    task = name if task is None else task
    if isinstance(task, str | os.PathLike) and Path(task).suffix == ".toml" and has_motion(task):
        task = TrackingTask(task)
    if isinstance(task, Task):
        episode_length = (
            (task.max_episode_steps or -1) if episode_length is None else episode_length
        )
        task, keywords = TASK_ID, {**keywords, "task": task}
    if not isinstance(task, str | os.PathLike):
        raise ValueError(f"expected a task's id, such as 'abreast/Ant-v5', not {task!r}")
    env_id = os.fspath(task)
    if env_id.lower().endswith(".toml"):
        env_id, keywords = "abreast/Locomotion-v0", {**keywords, "config": task}
    if env_id not in (ids := native_ids()):
        raise ValueError(f"there is no native task {env_id!r}; there are {', '.join(ids)}")
    for key in keywords.keys() & _OTHER_KEYWORDS.keys():
        raise ValueError(f"a functional environment has no keyword {key!r}: {_OTHER_KEYWORDS[key]}")
    if episode_length is None:
        episode_length = gym.spec(env_id).max_episode_steps or -1
    length = _env.checked_length(episode_length)
    template = gym.make_vec(
        env_id, 1, action_repeat=action_repeat, max_episode_steps=length, **keywords
    ).unwrapped
    assert isinstance(template, RobotVectorEnv)
    return NativeEnv(template, batch_size, action_repeat, length)


def _build(template: RobotVectorEnv, count: int) -> _core.FunctionalEnvironment:
    options = arguments.simulator_options(count, *template._simulator_arguments[1:])
    return _core.FunctionalEnvironment(template._make_native(options))


class NativeEnv(_env.Env):
    """A step or a whole rollout is one native call, with the bits of the Gymnasium environment."""

    _template: RobotVectorEnv | None = None

    def __init__(
        self, template: RobotVectorEnv, batch_size: int, action_repeat: int, episode_length: int
    ) -> None:
        self._configure(template.sim.model, batch_size, action_repeat, episode_length)
        self.action_space = template.single_action_space
        self.dt = template.dt * self.action_repeat
        self.action_size = int(np.prod(self.action_space.shape or ()))
        self.observation_size = template.layout.size
        self._discrete = isinstance(self.action_space, gym.spaces.Discrete)
        self._layout = template.layout if template._structured else None
        self._engines = _env.Engines(functools.partial(_build, template))
        self._engines.for_size(self.batch_size or 1)
        self._template = template

    def reset(self, seed: Any) -> State:
        if self._template is not None and self._template._refresh():
            self._engines.for_size.cache_clear()
        rng = self._streams(seed)
        shape = rng.shape[:-1]
        return self._state(self._engines.for_size(_env.rows_in(shape)).reset(rng, shape))

    def step(self, state: State, action: ArrayLike) -> State:
        return self._advance(state, action, ())

    def rollout(self, state: State, actions: ArrayLike) -> State:
        array = _env.timed(actions)
        return self._advance(state, array, (len(array),))

    def _advance(self, state: State, actions: ArrayLike, time: tuple[int, ...]) -> State:
        batch = _env.checked_state(state).shape
        if state._rest is None:
            raise ValueError("the state is not from this task: change one with state.replace")
        shape = time + batch
        if self._discrete:
            array = self._choices(actions, shape)
        else:
            array = arguments.real_array("the action", actions, (*shape, self.action_size))
        qp = state.qp
        arrays = self._engines.for_size(_env.rows_in(batch)).roll_out(
            state.rng,
            qp.qpos,
            qp.qvel,
            state.steps,
            state.done,
            state._rest,
            array,
            time[0] if time else 1,
            shape,
        )
        if arrays is None:
            _env.require_finite(array, batch, time != ())
        assert arrays is not None
        after = self._state(arrays)
        for name in ("info", "metrics"):
            old, new = getattr(state, name), getattr(after, name)
            if old.keys() != new.keys():
                vars(after)[name] = _with_users_keys(name, old, new, time)
        return after

    def _choices(self, actions: ArrayLike, shape: tuple[int, ...]) -> NDArray[Any]:
        array = arguments.real_array("the action", actions, shape, (*shape, 1)).reshape(*shape, 1)
        assert isinstance(self.action_space, gym.spaces.Discrete)
        count = int(self.action_space.n)
        for wrong in array[~np.isin(array, np.arange(count))]:
            raise ValueError(f"an action must be a whole number from 0 to {count - 1}, not {wrong}")
        return array

    def _state(self, arrays: tuple[Any, ...]) -> State:
        rng, qpos, qvel, steps, done, rest, obs, critic, reward, truncated, diverged, metrics = (
            arrays
        )
        info = {"truncated": truncated, "diverged": diverged}
        if critic is not None:
            info["critic_obs"] = critic
        fields = {
            "rng": rng,
            "qp": assemble(QP, {"qpos": qpos, "qvel": qvel}),
            "info": FrozenDict(info),
            "obs": obs if self._layout is None else FrozenDict(self._layout.unflatten(obs)),
            "reward": reward,
            "done": done,
            "steps": steps,
            "metrics": FrozenDict(metrics),
            "_rest": rest,
        }
        return assemble(State, fields)


def _with_users_keys(name: str, old: Any, new: Any, time: tuple[int, ...]) -> FrozenDict:
    """What a user added to a state's dictionaries goes on unchanged."""
    added = {key: value for key, value in old.items() if key not in new}
    kept = map_leaves(lambda leaf: np.broadcast_to(leaf, time + leaf.shape), name, added)
    return FrozenDict({**new, **kept})
