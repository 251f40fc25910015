"""A batch as a Tianshou vector environment."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorEnv
from gymnasium.vector.utils import create_empty_array
from numpy.typing import NDArray
from tianshou.data import Batch, to_numpy
from tianshou.env import BaseVectorEnv

from abreast._base import arguments
from abreast._structured.structure import Structure
from abreast.adapters._stepper import Info, Leaves, Stepper, with_rows


class TianshouVectorEnv(BaseVectorEnv):  # type: ignore[misc]
    """Steps a Gymnasium vector environment, in any autoreset mode, for Tianshou.

    A nested observation arrives as a Tianshou `Batch`; a tuple's keys are "0", "1" and so on. With
    `critic`, the observation is {"obs": ..., "critic_obs": ...}. `info_keys` names the entries of
    the environment's info to pass on; by default, all.

    The batch always steps as a whole. So an environment that a `step` leaves out loses its episode,
    and must be reset before it is stepped again, as `Collector` does.
    """

    def __init__(
        self,
        envs: VectorEnv[Any, Any, Any],
        *,
        critic: bool = False,
        info_keys: Iterable[str] | None = None,
    ) -> None:
        # The base's constructor would start a worker for each environment.
        self._stepper = Stepper(envs, critic, info_keys)
        self.envs = envs
        self.env_num = self.wait_num = envs.num_envs
        self.is_async = self.is_closed = False
        self._space = _keyed_by_name(self._stepper.space)
        self._structure = Structure(self._space)
        self._action_structure = Structure(envs.single_action_space)
        self._all = np.arange(self.env_num)
        self._lost = np.zeros(self.env_num, bool)
        # A step restarts the episodes that it ends. Their beginnings wait here for `reset`.
        self._waiting: dict[int, Info] = {}
        self._latest: Leaves = []

    def reset(
        self, env_id: Any = None, *, seed: Any = None, options: Info | None = None
    ) -> tuple[Any, NDArray[Any]]:
        """`seed` is one for the batch, or a list with one for each environment of `env_id`."""
        rows = self._rows(env_id)
        if seed is None and not options and all(row in self._waiting for row in rows.tolist()):
            leaves = [leaf[rows] for leaf in self._latest]
            infos = [self._waiting[row] for row in rows.tolist()]
        else:
            leaves, infos = self._restart(rows, self._spread(seed, rows), options)
        for row in rows.tolist():
            self._waiting.pop(row, None)
        self._lost[rows] = False
        return self._observation(leaves), _object_array(infos)

    def step(self, action: Any, id: Any = None) -> tuple[Any, Any, Any, Any, NDArray[Any]]:
        rows = self._rows(id)
        if self._lost[rows].any():
            raise ValueError(
                f"environment {rows[self._lost[rows]][0]} has no episode, since an earlier call "
                "left it out: reset it first"
            )
        step = self._stepper.step(self._actions(action, rows))
        self._lost[:] = True
        self._lost[rows] = False
        self._latest = leaves = step.observation
        self._waiting = dict(zip(step.ended.tolist(), step.reset_infos, strict=True))
        if step.ended.size:
            leaves = with_rows(leaves, step.ended, step.final_observation)
        for row, info in enumerate(step.infos):
            info["env_id"] = row
        observation = self._observation([leaf[rows] for leaf in leaves])
        infos = _object_array(step.infos)[rows]
        return observation, step.reward[rows], step.terminated[rows], step.truncated[rows], infos

    def seed(self, seed: Any = None) -> list[Any]:
        """Seeds and resets all. One seed gives each environment a stream that no other seed has."""
        self.reset(seed=seed)
        return [[one] for one in (seed if np.ndim(seed) else [seed] * self.env_num)]

    def get_env_attr(self, key: str, id: Any = None) -> list[Any]:
        """The batch's attribute, once for each id."""
        own = {"observation_space": self._space, "action_space": self.envs.single_action_space}
        return [own[key] if key in own else self._stepper.get_attribute(key)] * len(self._rows(id))

    def set_env_attr(self, key: str, value: Any, id: Any = None) -> None:
        if len(self._rows(id)) < self.env_num:
            raise ValueError(f"setting {key} affects the whole batch: leave out `id`")
        setattr(self._stepper.holder_of(key), key, value)

    def render(self, **kwargs: Any) -> list[Any]:
        frames = self.envs.render()
        return [None] * self.env_num if frames is None else list(frames)

    def close(self) -> None:
        self.envs.close()
        self.is_closed = True

    def _rows(self, ids: Any) -> NDArray[np.intp]:
        if ids is None:
            return self._all
        rows = np.atleast_1d(ids)
        valid = rows.ndim == 1 and rows.size and rows.dtype.kind in "iu"
        if not valid or rows.min() < 0 or rows.max() >= self.env_num:
            raise ValueError(f"ids must be whole numbers from 0 to {self.env_num - 1}, not {ids}")
        rows = rows.astype(np.intp, copy=False)
        if np.bincount(rows).max() > 1:
            raise ValueError(f"an environment is listed twice in {ids}")
        return rows

    def _restart(self, rows: Any, seed: Any, options: Info | None) -> tuple[Leaves, list[Info]]:
        if self._latest:
            return self._stepper.reset(seed, options, rows)
        # A batch's first reset is of all its environments.
        self._latest, infos = self._stepper.reset(seed, options)
        self._waiting = dict(enumerate(infos))
        return [leaf[rows] for leaf in self._latest], [infos[row] for row in rows]

    def _spread(self, seed: Any, rows: NDArray[np.intp]) -> Any:
        if np.ndim(seed) == 0:
            return seed
        if len(seed) != len(rows):
            raise ValueError(f"there are {len(seed)} seeds for {len(rows)} environments")
        given = dict(zip(rows.tolist(), seed, strict=True))
        return [given.get(row) for row in range(self.env_num)]

    def _actions(self, action: Any, rows: NDArray[np.intp]) -> Any:
        """An action for every environment, in the batch's order."""
        action = action if isinstance(action, np.ndarray | list | tuple) else to_numpy(action)
        if isinstance(action, Batch):
            action = _as_dict(action)
        if np.array_equal(rows, self._all):
            return action
        structure, filled = self._action_structure, []
        shapes = structure.leaves(create_empty_array(self.envs.single_action_space, len(rows)))
        for leaf, like in zip(structure.leaves(action), shapes, strict=True):
            given = arguments.real_array("the action", leaf, like.shape)
            # The whole batch must step, so environments without an action copy the first one.
            filled.append(np.repeat(given[:1], self.env_num, axis=0))
            filled[-1][rows] = given
        return structure.nest(filled)

    def _observation(self, leaves: Leaves) -> Any:
        nest = self._structure.nest(leaves)
        return Batch(nest) if isinstance(nest, dict) else nest


def _keyed_by_name(space: spaces.Space[Any]) -> spaces.Space[Any]:
    """The space with each Tuple turned into a Dict, since Tianshou takes no tuples."""
    if not isinstance(space, spaces.Dict | spaces.Tuple):
        return space
    items = space.items() if isinstance(space, spaces.Dict) else enumerate(space)
    return spaces.Dict([(str(key), _keyed_by_name(child)) for key, child in items])


def _as_dict(batch: Any) -> Any:
    if not isinstance(batch, Batch):
        return batch
    return {key: _as_dict(child) for key, child in batch.items()}


def _object_array(infos: list[Info]) -> NDArray[Any]:
    return np.fromiter(infos, object, len(infos))
