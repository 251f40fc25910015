"""Gymnasium's normalising wrappers, under adapters that restart episodes by a masked reset."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers.vector import NormalizeObservation, NormalizeReward, RecordEpisodeStatistics
from numpy.testing import assert_allclose, assert_array_equal

from abreast.adapters import SB3VecEnv


def run(envs):
    venv = SB3VecEnv(envs)
    venv.seed(0)
    venv.reset()
    actions = np.random.default_rng(0).uniform(-1, 1, (60, 5, 3))
    return [np.array(part) for part in zip(*(venv.step(row)[:3] for row in actions), strict=True)]


def hoppers(mode="NextStep"):
    return gym.make_vec("abreast/Hopper-v5", 5, autoreset_mode=mode)


@pytest.mark.parametrize("mode", ["NextStep", "Disabled"])
def test_rewards_are_normalised_alike_in_every_autoreset_mode(mode):
    _, rewards, done = run(RecordEpisodeStatistics(NormalizeReward(hoppers(mode))))
    assert done.sum() > 5
    assert_array_equal(rewards, run(NormalizeReward(hoppers("SameStep")))[1])


def test_observations_are_normalised_and_each_counts_once():
    envs = NormalizeObservation(hoppers())
    observations, _, done = run(envs)
    statistics, raw = envs.obs_rms, run(hoppers())[0]
    assert done.any() and round(statistics.count) == 61 * 5
    assert_allclose(
        observations[-1], (raw[-1] - statistics.mean) / np.sqrt(statistics.var), atol=1e-4
    )
    assert "reset" not in vars(envs)
