"""A tabular task drawn at random. The order of the draws is what makes a seed mean seals' task."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from abreast._base.arguments import whole_number
from abreast.seals._tabular import TabularModelPOMDP, empty_transitions


class RandomTransitionEnv(TabularModelPOMDP[np.float32]):
    """Tests on a task without structure. The reward is `reward_weights` times the observation."""

    reward_weights: NDArray[np.float64]

    def __init__(
        self,
        *,
        n_states: int,
        n_actions: int,
        branch_factor: int,
        horizon: int | None,
        random_obs: bool,
        obs_dim: int | None = None,
        generator_seed: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        """`generator_seed` decides the matrices, and has no part in the episodes.

        An action leads to at most `branch_factor` states, and episodes start in as many. An
        observation is one-hot, or with `random_obs` a fixed draw of `obs_dim` numbers.
        """
        n_states = whole_number("n_states", n_states, 1, 2**15)
        branch_factor = whole_number("branch_factor", branch_factor, 1, n_states)
        rng = np.random.default_rng(generator_seed)
        if random_obs and obs_dim is None:
            obs_dim = n_states
        observations = self.make_obs_mat(n_states, random_obs, obs_dim, rng)
        transitions = self.make_random_trans_mat(n_states, n_actions, branch_factor, rng)
        starts = self.make_random_state_dist(branch_factor, n_states, rng)
        self.reward_weights = rng.normal(size=observations.shape[1:])
        super().__init__(
            transition_matrix=transitions,
            observation_matrix=observations,
            reward_matrix=observations @ self.reward_weights,
            horizon=horizon,
            initial_state_dist=starts,
            render_mode=render_mode,
        )

    @staticmethod
    def make_random_state_dist(
        n_avail: int, n_states: int, rand_state: np.random.Generator | None = None
    ) -> NDArray[np.float64]:
        """A distribution over `n_avail` of the states. Every such one is equally likely."""
        rng = np.random.default_rng(rand_state)
        support = rng.choice(n_states, whole_number("n_avail", n_avail, 1, n_states), replace=False)
        weights = np.zeros(n_states)
        weights[support] = rng.dirichlet(np.ones(n_avail))
        weights /= weights.sum()
        return weights

    @staticmethod
    def make_random_trans_mat(
        n_states: int,
        n_actions: int,
        max_branch_factor: int,
        rand_state: np.random.Generator | None = None,
    ) -> NDArray[np.float32]:
        """For each state and action, a random distribution over 1 to `max_branch_factor` states."""
        rng = np.random.default_rng(rand_state)
        most = whole_number("max_branch_factor", max_branch_factor, 1, n_states)
        matrix = empty_transitions(n_states, whole_number("n_actions", n_actions, 1), np.float32)
        for row in matrix.reshape(-1, n_states):
            reachable = int(rng.integers(1, most + 1))
            row[:] = RandomTransitionEnv.make_random_state_dist(reachable, n_states, rng)
        return matrix

    @staticmethod
    def make_obs_mat(
        n_states: int,
        is_random: bool,
        obs_dim: int | None = None,
        rand_state: np.random.Generator | None = None,
    ) -> NDArray[np.float32]:
        """A row for each state: one-hot, or `obs_dim` normal numbers with a deviation of 2."""
        if is_random:
            shape = (n_states, whole_number("obs_dim", obs_dim, 1, 2**30 // n_states))
            return np.random.default_rng(rand_state).normal(0, 2, shape).astype(np.float32)
        if obs_dim is not None:
            raise ValueError("obs_dim is only for random observations: leave it out")
        return np.eye(n_states, dtype=np.float32)
