"""The fixed-horizon suite has discrete actions and observations, and tasks written in Python."""

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3.common.vec_env import DummyVecEnv

from abreast.adapters import SB3VecEnv, TianshouVectorEnv

NAMES = ["CartPole-v0", "MountainCar-v0", "Hopper-v1", "Branching-v0", "EarlyTermPos-v0", "Sort-v0"]


@pytest.mark.parametrize("name", NAMES)
def test_both_adapters_match_single_environments(name):
    task = f"abreast-seals/{name}"
    singles = DummyVecEnv([lambda: gym.make(task)] * 3)
    sb3, tianshou = SB3VecEnv(gym.make_vec(task, 3)), TianshouVectorEnv(gym.make_vec(task, 3))
    seeds = sb3.seed(singles.seed(0))
    first = singles.reset()
    assert np.array_equal(sb3.reset(), first)
    assert np.array_equal(tianshou.reset(seed=seeds)[0], first)
    singles.action_space.seed(0)
    done = np.zeros(3, bool)
    while not done.any():
        actions = np.array([singles.action_space.sample() for _ in range(3)])
        obs, reward, done, infos = singles.step(actions)
        ours, theirs = sb3.step(actions), tianshou.step(actions)
        assert all(map(np.array_equal, ours[:3], (obs, reward, done)))
        assert np.array_equal(theirs[2] | theirs[3], done)
    for row in np.flatnonzero(done):
        for key in ("terminal_observation", "TimeLimit.truncated"):
            assert np.array_equal(ours[3][row][key], infos[row][key])
        assert np.array_equal(theirs[0][row], infos[row]["terminal_observation"])
        assert np.array_equal(tianshou.reset(row)[0][0], obs[row])
