"""Any vector environment, whatever its autoreset mode, as one that restarts within the step."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv, VectorEnv
from numpy.typing import NDArray

from abreast._structured.structure import Structure
from abreast.adapters._masked_reset import reset_where

Leaves = list[NDArray[Any]]
Info = dict[str, Any]


class Step(NamedTuple):
    observation: Leaves  # Where an episode ended, this is the next episode's first.
    reward: NDArray[Any]
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    infos: list[Info]  # These describe the step itself, even where an episode ended.
    ended: NDArray[np.intp]  # The remaining fields have an entry for each of these environments.
    final_observation: Leaves
    reset_infos: list[Info]


class Stepper:
    """Gives observations as the leaves of `space`, and an info for each environment."""

    def __init__(
        self, envs: VectorEnv[Any, Any, Any], critic: bool, info_keys: Iterable[str] | None
    ) -> None:
        if not isinstance(envs, VectorEnv):
            raise ValueError(
                f"expected a vector environment from gym.make_vec, got {type(envs).__name__}"
            )
        if isinstance(info_keys, str):
            raise ValueError(f"info_keys must be a list of names, such as [{info_keys!r}]")
        mode = AutoresetMode(envs.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP))
        if mode is AutoresetMode.NEXT_STEP and not _obeys_reset_mask(envs.unwrapped):
            raise ValueError(
                f"{type(envs.unwrapped).__name__} may ignore options['reset_mask']: "
                "make it with the autoreset mode SameStep or Disabled"
            )
        self.envs, self.count = envs, envs.num_envs
        self._restarts_itself = mode is AutoresetMode.SAME_STEP
        self._critic = critic
        self._info_keys = None if info_keys is None else frozenset(info_keys)
        self.space: spaces.Space[Any] = envs.single_observation_space
        self._inner = Structure(self.space)
        if critic:
            self.space = _with_critic(self.space, self.get_attribute("critic_layout", None))
        self.structure = Structure(self.space)

    def reset(
        self, seed: Any = None, options: Info | None = None, rows: NDArray[np.intp] | None = None
    ) -> tuple[Leaves, list[Info]]:
        """Restarts the environments `rows`, or all, and gives the results of those alone."""
        if rows is None or len(rows) == self.count:
            observation, info = self.envs.reset(seed=seed, options=options)
        else:
            mask = np.zeros(self.count, bool)
            mask[rows] = True
            observation, info = reset_where(self.envs, mask, seed, options)
        leaves = self._leaves(observation, info)
        return leaves if rows is None else [leaf[rows] for leaf in leaves], self._split(info, rows)

    def step(self, actions: Any) -> Step:
        observation, reward, terminated, truncated, info = self.envs.step(actions)
        leaves, infos = self._leaves(observation, info), self._split(info)
        ended = np.flatnonzero(terminated | truncated)
        finals: Leaves = []
        reset_infos: list[Info] = []
        if ended.size and self._restarts_itself:
            finals = self._final_leaves(info, ended)
            last_infos = self._split(info.get("final_info", {}), ended)
            for row, last in zip(ended.tolist(), last_infos, strict=True):
                reset_infos.append(infos[row])
                # Gymnasium's RecordEpisodeStatistics puts this beside the next episode's info.
                if "episode" in infos[row]:
                    last.setdefault("episode", infos[row].pop("episode"))
                infos[row] = last
        elif ended.size:
            finals = [leaf[ended] for leaf in leaves]
            firsts, reset_infos = self.reset(rows=ended)
            leaves = with_rows(leaves, ended, firsts)
        return Step(leaves, reward, terminated, truncated, infos, ended, finals, reset_infos)

    def holder_of(self, name: str) -> Any:
        """The outermost wrapper that has this attribute, or else the environment itself."""
        layer: Any = self.envs
        while layer is not self.envs.unwrapped and not hasattr(layer, name):
            layer = layer.env
        return layer

    def get_attribute(self, name: str, *default: Any) -> Any:
        return getattr(self.holder_of(name), name, *default)

    def _leaves(self, observation: Any, info: Info) -> Leaves:
        leaves = self._inner.leaves(observation)
        return [*leaves, info["critic_obs"]] if self._critic else leaves

    def _final_leaves(self, info: Info, ended: NDArray[np.intp]) -> Leaves:
        finals = info["final_obs"]
        if isinstance(finals, np.ndarray) and finals.dtype == object:
            columns = zip(*map(self._inner.leaves, finals[ended]), strict=True)
            leaves = [np.array(column) for column in columns]
        else:
            leaves = [leaf[ended] for leaf in self._inner.leaves(finals)]
        return [*leaves, info["final_info"]["critic_obs"][ended]] if self._critic else leaves

    def _split(self, info: Info, rows: NDArray[np.intp] | None = None) -> list[Info]:
        names = info.keys() - {"final_obs", "final_info", "_final_obs", "_final_info"}
        if self._info_keys is not None:
            names &= self._info_keys
        kept = [name for name in info if name in names]
        return _split(info, kept, self.count if rows is None else len(rows), rows)


def with_rows(leaves: Leaves, rows: NDArray[np.intp], values: Leaves) -> Leaves:
    """Copies, since whoever holds an environment's results may rely on them not to change."""
    copies = [leaf.copy() for leaf in leaves]
    for copy, value in zip(copies, values, strict=True):
        copy[rows] = value
    return copies


def _split(
    info: Mapping[str, Any], names: Iterable[str], count: int, rows: NDArray[np.intp] | None
) -> list[Info]:
    """Gymnasium's arrays, with their `_name` masks, as a dictionary for each row."""
    infos: list[Info] = [{} for _ in range(count)]
    chosen = slice(None) if rows is None else rows
    for name in names:
        if name.startswith("_") and name[1:] in info:
            continue
        values = info[name]
        if isinstance(values, Mapping):
            column: Iterable[Any] = _split(values, values, count, rows)
        elif np.ndim(values) == 0:
            column = [values] * count
        else:
            values = np.asarray(values)[chosen]
            column = values.tolist() if values.ndim == 1 else values
        for each, value in zip(infos, column, strict=True):
            each[name] = value
        if (mask := info.get(f"_{name}")) is not None and not mask.all():
            for row in np.flatnonzero(~mask[chosen]).tolist():
                del infos[row][name]
    return infos


def _obeys_reset_mask(envs: VectorEnv[Any, Any, Any]) -> bool:
    """Gymnasium's own CartPoleVectorEnv, for one, restarts every episode whatever the mask."""
    ours = any(base.__module__.startswith("abreast.") for base in type(envs).__mro__)
    return ours or isinstance(envs, SyncVectorEnv | AsyncVectorEnv)


def _with_critic(space: spaces.Space[Any], layout: Any) -> spaces.Dict:
    if layout is None:
        raise ValueError("critic=True needs a task that gives info['critic_obs']")
    dtype = next(iter(layout.space.values())).dtype
    critic = spaces.Box(-np.inf, np.inf, (layout.size,), dtype)
    return spaces.Dict([("obs", space), ("critic_obs", critic)])
