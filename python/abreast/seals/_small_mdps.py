"""Diagnostic tasks with few states. A step earns the reward of the state that it leaves."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from abreast._base.arguments import whole_number
from abreast.seals._tabular import Index, TabularModelMDP, empty_transitions


def _certain(successors: ArrayLike) -> NDArray[Any]:
    """The transition matrix in which each (state, action) leads to its entry of `successors`."""
    table = np.asarray(successors)
    matrix = empty_transitions(*table.shape)
    np.put_along_axis(matrix, table[..., None], 1, axis=2)
    return matrix


class BranchingEnv(TabularModelMDP):
    """Tests exploration. Only the last action leads on, and it must be taken `length` times."""

    def __init__(
        self, branch_factor: int = 2, length: int = 10, *, render_mode: str | None = None
    ) -> None:
        branch_factor = whole_number("branch_factor", branch_factor, 1)
        goal = branch_factor * whole_number("length", length, 0)
        matrix = empty_transitions(goal + 1, branch_factor)
        states, actions = np.indices(matrix.shape[:2])
        is_fork = (states % branch_factor == 0) & (states < goal)
        matrix[states, actions, np.where(is_fork, states + actions + 1, states)] = 1
        super().__init__(
            transition_matrix=matrix,
            reward_matrix=np.eye(1, goal + 1, goal)[0],
            render_mode=render_mode,
        )


class EarlyTerminationEnv(TabularModelMDP):
    """Tests for a bias towards long or short episodes (after Kostrikov and others, 2018).

    The agent goes to and fro between states 0 and 1, until it takes action 1 in state 1 and so ends
    the episode. Every step earns 1, or every step costs 1.
    """

    def __init__(self, is_reward_positive: bool = True, *, render_mode: str | None = None) -> None:
        super().__init__(
            transition_matrix=_certain([[1, 1], [0, 2], [2, 2]]),
            reward_matrix=np.full(3, 1.0 if is_reward_positive else -1.0),
            render_mode=render_mode,
        )

    def terminal(self, state: Index, n_actions_taken: int) -> bool:
        return bool(state == 2)


class InitShiftEnv(TabularModelMDP):
    """Tests learning where the demonstrator never went: a binary tree with rewards at its leaves.

    From the root, state 0, the best way is right and right again. That shows nothing of which leaf
    is better below state 1.
    """

    def __init__(self, initial_state: Index, *, render_mode: str | None = None) -> None:
        start = whole_number("initial_state", initial_state, 0, 6)
        super().__init__(
            transition_matrix=_certain([[1, 2], [3, 4], [5, 6], [3, 3], [4, 4], [5, 5], [6, 6]]),
            reward_matrix=[0.0, 0, 0, 1, -1, -1, 2],
            initial_state_dist=np.eye(7)[start],
            render_mode=render_mode,
        )


class RiskyPathEnv(TabularModelMDP):
    """Tests for mistaking luck for choice.

    Action 0 reaches the goal, state 2, in two steps. Action 1 reaches it in one, or as often falls
    into state 3, where each step costs 100.
    """

    def __init__(self, *, render_mode: str | None = None) -> None:
        matrix = _certain([[1, 2], [2, 1], [2, 2], [3, 3]])
        matrix[0, 1] = [0, 0, 0.5, 0.5]
        super().__init__(
            transition_matrix=matrix, reward_matrix=[0.0, 0, 1, -100], render_mode=render_mode
        )


EarlyTermPosEnv = functools.partial(EarlyTerminationEnv, is_reward_positive=True)
EarlyTermNegEnv = functools.partial(EarlyTerminationEnv, is_reward_positive=False)
InitShiftTrainEnv = functools.partial(InitShiftEnv, initial_state=0)
InitShiftTestEnv = functools.partial(InitShiftEnv, initial_state=1)
