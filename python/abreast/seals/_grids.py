"""Diagnostic tasks on a grid. A step earns the reward of the cell that it leaves."""

from __future__ import annotations

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from abreast._base.arguments import real_array, whole_number
from abreast._base.extras import require
from abreast.seals import _pictures
from abreast.seals._checks import number
from abreast.seals._pomdp import ResettableMDP, ResettablePOMDP
from abreast.seals._tabular import Index, TabularModelPOMDP, empty_transitions

# Right, down, left, up and stay, as (x, y).
MOVES = np.array([(1, 0), (0, 1), (-1, 0), (0, -1), (0, 0)], np.int8)
# Up and left, up and right, down and left, down and right, as (row, column).
_DIAGONALS = ((-1, -1), (-1, 1), (1, -1), (1, 1))
_MOST_CELLS_DRAWN = 101  # along a side


class CliffWorldEnv(TabularModelPOMDP[np.float32]):
    """Tests planning under risk. The top row is the start, then a cliff, then the goal.

    Moves are diagonal and stop at the walls. With probability `fail_p`, wind carries the agent one
    row further up. The observation is one-hot, or (x, y) from 0 to 1.
    """

    def __init__(
        self,
        *,
        width: int,
        height: int,
        horizon: int | None,
        use_xy_obs: bool,
        rew_default: float = -1,
        rew_goal: float = 10,
        rew_cliff: float = -10,
        fail_p: float = 0.3,
        render_mode: str | None = None,
    ) -> None:
        self.width = width = whole_number("width", width, 3)
        self.height = height = whole_number("height", height, 2)
        fail_p = number("fail_p", fail_p, 0, 1)
        transitions = empty_transitions(width * height, len(_DIAGONALS))
        states = np.arange(width * height)
        rows, columns = np.divmod(states, width)
        for action, (down, right) in enumerate(_DIAGONALS):
            for wind, probability in ((1, fail_p), (0, 1 - fail_p)):
                cells = (rows + down - wind, columns + right)
                reached = np.ravel_multi_index(cells, (height, width), mode="clip")
                transitions[states, action, reached] += probability

        rewards = np.full(len(states), number("rew_default", rew_default))
        rewards[1 : width - 1] = number("rew_cliff", rew_cliff)
        rewards[width - 1] = number("rew_goal", rew_goal)
        places = np.stack([columns / (width - 1), rows / (height - 1)], 1).astype(np.float32)
        super().__init__(
            transition_matrix=transitions,
            observation_matrix=places if use_xy_obs else np.eye(len(states), dtype=np.float32),
            reward_matrix=rewards,
            horizon=horizon,
            render_mode=render_mode,
        )

    def draw_value_vec(self, D: ArrayLike) -> None:
        """Show a number for each state, such as its value, on Matplotlib's current axes."""
        values = real_array("D", D, (self.state_dim,), (self.height, self.width))
        axes = require("matplotlib.pyplot", "plot", "drawing values").gca()
        axes.imshow(values.reshape(self.height, self.width))
        axes.grid(False)

    def _picture_width(self) -> int:
        return self.width


class NoisyObsEnv(ResettablePOMDP[NDArray[np.int64], NDArray[np.float32], Index]):
    """Tests for fitting noise. Go from a corner to the centre, seeing (x, y) and then noise."""

    def __init__(
        self, *, size: int = 5, noise_length: int = 20, render_mode: str | None = None
    ) -> None:
        super().__init__(render_mode)
        self._size = size = whole_number("size", size, 1, 2**24)
        self._noise_length = whole_number("noise_length", noise_length, 0, 2**24)
        self.state_space = spaces.MultiDiscrete([size, size])
        self.action_space = spaces.Discrete(len(MOVES))
        high = np.full(2 + self._noise_length, np.inf, np.float32)
        low = -high
        low[:2], high[:2] = 0, size - 1
        self.observation_space = spaces.Box(low, high)

    def initial_state(self) -> NDArray[np.int64]:
        bottom, right = divmod(self.np_random.integers(4), 2)
        return np.array([right, bottom], np.int64) * (self._size - 1)

    def transition(self, state: NDArray[np.int64], action: Index) -> NDArray[np.int64]:
        moved: NDArray[np.int64] = state + MOVES[action]
        return moved.clip(0, self._size - 1)

    def reward(
        self, state: NDArray[np.int64], action: Index, new_state: NDArray[np.int64]
    ) -> float:
        return float(state[0] == state[1] == self._size // 2)

    def terminal(self, state: NDArray[np.int64], n_actions_taken: int) -> bool:
        return False

    def obs_from_state(self, state: NDArray[np.int64]) -> NDArray[np.float32]:
        return np.append(state, self.np_random.normal(size=self._noise_length)).astype(np.float32)

    def _picture(self) -> _pictures.Picture:
        return _around_goal(self.state - self._size // 2, self._size)


class ProcGoalEnv(ResettableMDP[NDArray[np.float32], Index]):
    """Tests generalisation. Walk to a goal `distance` moves away, somewhere on a large grid.

    The state is the agent's (x, y) and the goal's. A step costs the number of moves between them.
    """

    def __init__(
        self, bounds: int = 100, distance: int = 10, *, render_mode: str | None = None
    ) -> None:
        super().__init__(render_mode)
        # Float32 counts exactly up to 2**24.
        self._bounds = whole_number("bounds", bounds, 1, 2**22)
        self._distance = whole_number("distance", distance, 1, 2**22)
        self.state_space = spaces.Box(-np.inf, np.inf, (4,))
        self.action_space = spaces.Discrete(len(MOVES))

    def initial_state(self) -> NDArray[np.float32]:
        agent = self.np_random.integers(-self._bounds, self._bounds, 2)
        across = self.np_random.integers(self._distance)
        offset = np.array([across, self._distance - across])
        goal = agent + np.where(self.np_random.integers(2, size=2), offset, -offset)
        return np.append(agent, goal).astype(np.float32)

    def transition(self, state: NDArray[np.float32], action: Index) -> NDArray[np.float32]:
        moved = np.array(state, np.float32)
        moved[:2] += MOVES[action]
        return moved

    def reward(
        self, state: NDArray[np.float32], action: Index, new_state: NDArray[np.float32]
    ) -> float:
        x, y, goal_x, goal_y = state
        return -float(abs(goal_x - x) + abs(goal_y - y))

    def terminal(self, state: NDArray[np.float32], n_actions_taken: int) -> bool:
        return False

    def _picture(self) -> _pictures.Picture:
        return _around_goal(self.state[:2] - self.state[2:], 4 * self._distance + 1)


def _around_goal(offset: NDArray[Any], side: int) -> _pictures.Picture:
    """The goal in the middle. An agent beyond the picture is shown at its edge."""
    side = min(side, _MOST_CELLS_DRAWN)
    rewards = np.zeros((side, side))
    rewards[side // 2, side // 2] = 1
    x, y = (offset + side // 2).clip(0, side - 1).astype(int)
    return _pictures.cells(rewards, (y, x))
