"""Attributes that Gymnasium's environments have, and that its users rely on."""

from __future__ import annotations

import abc
from typing import Any

import numpy as np
from gymnasium.utils import seeding
from numpy.typing import ArrayLike, NDArray

from abreast import _core
from abreast._base import arguments
from abreast._simulation.simulator import Simulator
from abreast._structured.layout import Layout

_HUMANOID_PARTS = ("cinert", "cvel", "qfrc_actuator", "cfrc_ext", "ten_length", "ten_velocity")
# The keys of `observation_structure` after "qpos" and "qvel", for the tasks that have it.
_OBSERVATION_PARTS = {
    "Ant-v5": ("cfrc_ext",),
    "Humanoid-v5": _HUMANOID_PARTS,
    "HumanoidStandup-v5": _HUMANOID_PARTS,
    **{
        f"{name}-v5": ()
        for name in ("HalfCheetah", "Hopper", "InvertedPendulum", "Swimmer", "Walker2d")
    },
}
_SET_BY_HAND = -1  # Gymnasium's `np_random_seed` once `np_random` was assigned.


class GymnasiumAttributes(abc.ABC):
    layout: Layout
    _recipe: dict[str, Any]
    _np_random: np.random.Generator | None
    _np_random_seed: int | None
    # The row of `init_qpos` and then `init_qvel`. It is made on first use, since a user who holds
    # it may edit it at any time, and from then on each step must hand it over.
    _start_state: NDArray[np.float64] | None = None

    @property
    @abc.abstractmethod
    def sim(self) -> Simulator: ...

    @abc.abstractmethod
    def _opened(self) -> _core.Environment: ...

    @property
    def init_qpos(self) -> NDArray[np.float64]:
        """The positions to which a reset adds its noise. Assign to it, or edit it in place."""
        return self._own_start_state()[: self.sim.model.nq]

    @init_qpos.setter
    def init_qpos(self, values: ArrayLike) -> None:
        self.init_qpos[:] = arguments.real_array("init_qpos", values, (self.sim.model.nq,))

    @property
    def init_qvel(self) -> NDArray[np.float64]:
        """Likewise, the velocities."""
        return self._own_start_state()[self.sim.model.nq :]

    @init_qvel.setter
    def init_qvel(self, values: ArrayLike) -> None:
        self.init_qvel[:] = arguments.real_array("init_qvel", values, (self.sim.model.nv,))

    @property
    def observation_structure(self) -> dict[str, int]:
        """The size of each part of the observation, which is 0 for one that is left out."""
        task = self._recipe["task"]
        if task not in _OBSERVATION_PARTS:
            raise AttributeError(f"{task} has no observation_structure; see `layout`")
        sizes = {term.name: term.size for term in self._opened().actor_terms()}
        parts = {name: sizes.get(name, 0) for name in ("qpos", "qvel", *_OBSERVATION_PARTS[task])}
        skipped = {"skipped_qpos": self.sim.model.nq - sizes["qpos"]}
        return parts if task == "InvertedPendulum-v5" else {**skipped, **parts}

    def get_body_com(self, body_name: str) -> NDArray[np.float64]:
        """The position of a body's frame, with a row for each robot of a batch.

        For a single Ant, Reacher or Pusher it is the one that the reward was computed from, which
        as in Gymnasium lags by up to one step of the physics. Otherwise it is `sim.xpos`.
        """
        names = self.sim.model.body_names
        if body_name not in names:
            raise KeyError(f"there is no body {body_name!r}; there are {', '.join(names)}")
        body = names.index(body_name)
        if self._recipe["batched"]:
            return self.sim.xpos[:, body]
        scored = np.reshape(self._opened().scored_xpos(), (-1, 3))
        position: NDArray[np.float64] = (scored if len(scored) else self.sim.xpos[0])[body]
        return position

    def state_vector(self) -> NDArray[np.float64]:
        """`qpos` and then `qvel`."""
        rows = np.concatenate([self.sim.qpos, self.sim.qvel], axis=1)
        return rows if self._recipe["batched"] else rows.ravel()

    def _own_start_state(self) -> NDArray[np.float64]:
        if self._start_state is None:
            task, model = self._recipe["task"], self.sim.model
            if not any(entry.name == task and entry.file for entry in _core.task_entries()):
                raise AttributeError(f"{task} has no init_qpos or init_qvel: it starts its own way")
            self._start_state = np.concatenate([model.qpos0, np.zeros(model.nv)])
        return self._start_state

    def _hand_over_start_state(self) -> None:
        if self._start_state is not None:
            self._opened().set_start_state(*np.split(self._start_state, [self.sim.model.nq]))

    def _draw_seed(self) -> None:
        """Gymnasium would wait for the first reset, and copies made before it would then differ."""
        self._np_random, self._np_random_seed = seeding.np_random()

    def _seed_from_np_random(self: Any) -> int | None:
        """The seed of a reset that was given none, or None if the streams should go on."""
        if self.np_random_seed == _SET_BY_HAND:
            return int(self.np_random.integers(2**63))
        started = self._opened().observation() is not None
        return None if started else arguments.seed_word(self.np_random_seed)
