"""Decision processes with finitely many states and actions, given by their matrices."""

from __future__ import annotations

import functools
import math
from typing import Any, Generic, TypeVar

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from abreast._base import arguments
from abreast.seals import _pictures
from abreast.seals._pomdp import Observation, ResettablePOMDP

Index = int | np.integer[Any]
Entry = TypeVar("Entry", bound=np.number[Any])

_MOST_ENTRIES = 2**30


def empty_transitions(n_states: int, n_actions: int, dtype: Any = np.float64) -> NDArray[Any]:
    if n_states * n_actions * n_states > _MOST_ENTRIES:
        raise ValueError(
            f"{n_states} states and {n_actions} actions are too many: "
            "the transition matrix may have 2**30 entries"
        )
    return np.zeros((n_states, n_actions, n_states), dtype)


class BaseTabularModelPOMDP(ResettablePOMDP[Index, Observation, Index], Generic[Observation]):
    """All but the observations. The matrices are kept without a copy, and may be changed."""

    transition_matrix: NDArray[Any]
    """The probability of each next state: (state, action, next state)."""
    reward_matrix: NDArray[Any]
    """By (state), (state, action) or (state, action, next state). The first is the one left."""
    initial_state_dist: NDArray[Any]
    horizon: int | None
    """Episodes terminate after this many steps, or never."""

    def __init__(
        self,
        *,
        transition_matrix: ArrayLike,
        reward_matrix: ArrayLike,
        horizon: int | None = None,
        initial_state_dist: ArrayLike | None = None,
        render_mode: str | None = None,
    ) -> None:
        """Without `initial_state_dist`, episodes start in state 0."""
        super().__init__(render_mode)
        shape = np.shape(transition_matrix)
        if len(shape) != 3 or shape[0] != shape[2] or 0 in shape:
            raise ValueError(
                f"transition_matrix must have shape (states, actions, states), not {shape}"
            )
        self.transition_matrix = arguments.real_array("transition_matrix", transition_matrix, shape)
        self.reward_matrix = arguments.real_array(
            "reward_matrix", reward_matrix, shape[:1], shape[:2], shape
        )
        if initial_state_dist is None:
            initial_state_dist = np.eye(1, shape[0])[0]
        self.initial_state_dist = arguments.real_array(
            "initial_state_dist", initial_state_dist, shape[:1]
        )
        self.horizon = None if horizon is None else arguments.whole_number("horizon", horizon, 1)
        self.state_space = spaces.Discrete(self.state_dim)
        self.action_space = spaces.Discrete(self.action_dim)

    @property
    def state_dim(self) -> int:
        """The number of states."""
        return len(self.transition_matrix)

    @property
    def action_dim(self) -> int:
        """The number of actions."""
        return len(self.transition_matrix[0])

    @functools.cached_property
    def feature_matrix(self) -> NDArray[np.float64]:
        """A one-hot row for each state."""
        return np.eye(self.state_dim)

    def initial_state(self) -> Index:
        return self._draw(self.initial_state_dist, "initial_state_dist")

    def transition(self, state: Index, action: Index) -> Index:
        return self._draw(
            self.transition_matrix[state, action], f"transition_matrix[{state}, {action}]"
        )

    def reward(self, state: Index, action: Index, new_state: Index) -> float:
        return float(self.reward_matrix[(state, action, new_state)[: self.reward_matrix.ndim]])

    def terminal(self, state: Index, n_actions_taken: int) -> bool:
        return self.horizon is not None and n_actions_taken >= self.horizon

    def _draw(self, probabilities: NDArray[Any], name: str) -> np.int64:
        # Rows are checked as they are used, since one that is never reached may be left empty.
        try:
            return np.int64(self.np_random.choice(self.state_dim, p=probabilities))
        except ValueError as error:
            raise ValueError(f"{name} is not a distribution: {error}") from None

    def _picture_width(self) -> int:
        return math.ceil(math.sqrt(self.state_dim))

    def _picture(self) -> _pictures.Picture:
        width = self._picture_width()
        rewards = self.reward_matrix.reshape(self.state_dim, -1).mean(1)
        table = np.pad(rewards, (0, -self.state_dim % width)).reshape(-1, width)
        return _pictures.cells(table, divmod(int(self.state), width))


class TabularModelMDP(BaseTabularModelPOMDP[Index]):
    """The observation is the state's number."""

    def __init__(
        self,
        *,
        transition_matrix: ArrayLike,
        reward_matrix: ArrayLike,
        horizon: int | None = None,
        initial_state_dist: ArrayLike | None = None,
        render_mode: str | None = None,
    ) -> None:
        super().__init__(
            transition_matrix=transition_matrix,
            reward_matrix=reward_matrix,
            horizon=horizon,
            initial_state_dist=initial_state_dist,
            render_mode=render_mode,
        )
        self.observation_space = self.state_space

    def obs_from_state(self, state: Index) -> Index:
        return state


class TabularModelPOMDP(BaseTabularModelPOMDP[NDArray[Entry]], Generic[Entry]):
    """The observation is the state's row of `observation_matrix`."""

    observation_matrix: NDArray[Entry]

    def __init__(
        self,
        *,
        transition_matrix: ArrayLike,
        observation_matrix: NDArray[Entry],
        reward_matrix: ArrayLike,
        horizon: int | None = None,
        initial_state_dist: ArrayLike | None = None,
        render_mode: str | None = None,
    ) -> None:
        super().__init__(
            transition_matrix=transition_matrix,
            reward_matrix=reward_matrix,
            horizon=horizon,
            initial_state_dist=initial_state_dist,
            render_mode=render_mode,
        )
        rows = self.observation_matrix = np.asarray(observation_matrix)
        if rows.ndim != 2 or len(rows) != self.state_dim or rows.dtype.kind not in "fiu":
            raise ValueError(
                f"observation_matrix must have a row of numbers for each of {self.state_dim} "
                f"states, not shape {rows.shape} and dtype {rows.dtype}"
            )
        dtype: Any = rows.dtype
        whole = dtype.kind != "f"
        low, high = (np.iinfo(dtype).min, np.iinfo(dtype).max) if whole else (-np.inf, np.inf)
        self.observation_space = spaces.Box(low, high, (self.obs_dim,), dtype)

    @property
    def obs_dim(self) -> int:
        """The length of an observation."""
        return len(self.observation_matrix[0])

    @property
    def obs_dtype(self) -> np.dtype[Entry]:
        return self.observation_matrix.dtype

    def obs_from_state(self, state: Index) -> NDArray[Entry]:
        return np.array(self.observation_matrix[state])
