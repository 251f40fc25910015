"""Turns what an environment returns into the rows of a log."""

from __future__ import annotations

import functools
import io
import operator
import os
import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from numpy.typing import NDArray

from abreast._base.extras import require
from abreast._logs import FORMAT, VERSION
from abreast._logs.labels import Labels, TaskLabels, attributes
from abreast._logs.locomotion import LocomotionLabels
from abreast._logs.model import store_model
from abreast._logs.table import FILE_OPTIONS, Column, Table
from abreast._structured.layout import Layout
from abreast._tasks.base import NativeTask
from abreast._tasks.locomotion.envs import LocomotionEnv, LocomotionVectorEnv
from abreast._visualisation.scene import copy_state

_REWARD_PREFIX = "reward_"
_FLAGS = ("stepped", "first", "terminated", "truncated")


class Recorder:
    def __init__(self, env: Any, path: str | os.PathLike[str], chosen: NDArray[np.intp]) -> None:
        self._chosen = chosen
        self._batched = isinstance(env, VectorEnv)
        self._task = env.unwrapped if isinstance(env.unwrapped, NativeTask) else None
        walks = isinstance(self._task, LocomotionEnv | LocomotionVectorEnv)
        labels = LocomotionLabels if walks else TaskLabels
        self._labels = labels(self._task) if self._task else None
        self._critic: Layout | None = getattr(self._task, "critic_layout", None)
        mode = env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP)
        self._autoreset = AutoresetMode(mode) if self._batched else AutoresetMode.DISABLED
        self._ended = np.zeros(len(chosen), bool)
        self._table = Table(path, self._preamble(env))
        self._declare_spaces(env)
        self._declare("reward", (), np.float64, "1")
        for flag in _FLAGS:
            self._declare(flag, (), bool, "1")
        if self._task:
            self._declare_task(self._task)

    def record_reset(self, observation: Any, info: Mapping[str, Any], mask: Any) -> None:
        first = np.ones_like(self._ended) if mask is None else self._pick(mask).astype(bool)
        if first.any():
            self._ended &= ~first
            self._append(observation, info, {"first": first, "reward": np.zeros(len(first))})

    def record_step(self, action: Any, results: tuple[Any, ...]) -> None:
        observation, reward, terminated, truncated, info = results
        row = {"reward": reward, "terminated": terminated, "truncated": truncated}
        row = {name: self._pick(values) for name, values in row.items()}
        ended = np.logical_or(row["terminated"], row["truncated"])
        stepped = ~(self._ended & (self._autoreset == AutoresetMode.NEXT_STEP))
        same_step = self._autoreset == AutoresetMode.SAME_STEP
        row |= {"stepped": stepped, "first": ended if same_step else ~stepped}
        for name, leaf in _leaves("action", self._actions, action):
            row[name] = self._pick(leaf).astype(np.float64)
            row[name][~stepped] = np.nan
        self._add_reward_terms(row, info)
        if same_step and ended.any():
            self._add_reward_terms(row, info.get("final_info", {}))
            self._add_final_observations(row, info["final_obs"], ended)
        self._ended = ended
        self._append(observation, info, row)

    def close(self) -> None:
        self._table.close()

    def _pick(self, values: Any) -> NDArray[Any]:
        array = np.asarray(values)
        return array[self._chosen] if self._batched else array[np.newaxis]

    def _append(self, observation: Any, info: Mapping[str, Any], row: dict[str, Any]) -> None:
        row |= {name: self._pick(leaf) for name, leaf in self._split("observation", observation)}
        if self._critic is not None and "critic_obs" in info:
            terms = self._critic.unflatten(self._pick(info["critic_obs"]))
            row.update(_leaves("critic_observation", self._critic, terms))
        if self._task:
            state = copy_state(self._task.sim, self._chosen)
            row |= {f"state/{name}": values for name, values in state.items()}
            row["state/time"] = self._task.sim.time[self._chosen]
        self._table.append(row)

    def _split(self, group: str, observation: Any) -> Iterator[tuple[str, Any]]:
        if self._is_flat:
            observation = self._observations.unflatten(observation)
        return _leaves(group, self._observations, observation)

    def _add_reward_terms(self, row: dict[str, Any], info: Mapping[Any, Any]) -> None:
        for key, values in info.items():
            if not (isinstance(key, str) and key.startswith(_REWARD_PREFIX)):
                continue
            values = np.asarray(values)
            if values.ndim == self._batched and values.dtype.kind in "fiub":
                name = "reward_terms/" + _escape(key.removeprefix(_REWARD_PREFIX))
                self._declare(name, (), np.float64, "1")
                reported = self._pick(info[f"_{key}"]) if f"_{key}" in info else True
                row[name] = np.where(reported, self._pick(values), row.get(name, np.nan))

    def _add_final_observations(self, row: dict[str, Any], final: Any, ended: Any) -> None:
        for index in np.flatnonzero(ended):
            for name, leaf in self._split("final_observation", final[self._chosen[index]]):
                if name not in row:
                    row[name] = np.full((len(ended), *np.shape(leaf)), np.nan)
                row[name][index] = leaf

    def _declare(self, name: str, shape: tuple[int, ...], dtype: Any, labels: Labels | str) -> None:
        if name not in self._table:
            column = Column((len(self._chosen), *shape), np.dtype(dtype), attributes(labels))
            self._table.add_column(name, column)

    def _declare_spaces(self, env: Any) -> None:
        """A task's names and units hold only if no wrapper in between has changed the space."""
        prefix = "single_" if self._batched else ""
        observed, acted = (getattr(env, f"{prefix}{s}_space") for s in ("observation", "action"))
        task, labels = self._task, self._labels
        named = task is not None and observed is getattr(task, f"{prefix}observation_space")
        self._observations = task.layout if task and named else Layout(observed)
        self._is_flat = bool(task and named and not task._structured)
        self._actions = Layout(acted)
        for path, leaf in zip(self._observations.paths, self._observations._leaves, strict=True):
            units = labels.observation(str(path[0]), leaf.shape[-1]) if labels and named else ""
            self._declare(_name("observation", path), leaf.shape, leaf.dtype, units)
            if self._autoreset == AutoresetMode.SAME_STEP:
                self._declare(_name("final_observation", path), leaf.shape, np.float64, units)
        named = task is not None and acted is getattr(task, f"{prefix}action_space")
        for path, leaf in zip(self._actions.paths, self._actions._leaves, strict=True):
            units = labels.action() if labels and named else ""
            # A float64 holds what was passed, whatever the space's dtype, or NaN for no action.
            self._declare(_name("action", path), leaf.shape, np.float64, units)

    def _declare_task(self, task: NativeTask) -> None:
        assert self._labels is not None
        self._declare("state/time", (), np.float64, "s")
        for name, values in copy_state(task.sim, 0).items():
            self._declare(f"state/{name}", values.shape, np.float64, self._labels.state(name))
        if self._critic is not None:
            for path, leaf in zip(self._critic.paths, self._critic._leaves, strict=True):
                units = self._labels.critic_observation(str(path[0]))
                self._declare(_name("critic_observation", path), leaf.shape, leaf.dtype, units)

    def _preamble(self, env: Any) -> bytes:
        image = io.BytesIO()
        with require("h5py", "log", "a log").File(image, "w", **FILE_OPTIONS) as file:
            spec, task = env.unwrapped.spec, self._task
            name = spec.id if spec else type(env.unwrapped).__name__
            file.attrs.update(format=FORMAT, version=VERSION, task=name)
            file.attrs["autoreset_mode"] = self._autoreset.value
            file["envs"] = self._chosen.astype(np.int64)
            if task:
                file.attrs["period"] = task.dt * task._recipe["action_repeat"]
                store_model(file.create_group("model"), task.sim.model)
        return image.getvalue()


def _leaves(group: str, layout: Layout, nest: Any) -> Iterator[tuple[str, Any]]:
    for path in layout.paths:
        yield _name(group, path), functools.reduce(operator.getitem, path, nest)


def _name(group: str, path: tuple[Any, ...]) -> str:
    return "/".join([group, *(_escape(str(key)) for key in path)])


def _escape(key: str) -> str:
    """Percent-encodes what HDF5 would take for part of a path."""
    return re.sub(r"[/%\x00]|^\.$", lambda match: f"%{ord(match[0]):02X}", key) or "%"
