"""A robot task's returned, nested and flat observations are the same bytes, clipped once."""

import gymnasium as gym
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from abreast import spaces, tree


def throw(env):
    """Makes the robot move faster than the task lets its observation show."""
    sim = env.unwrapped.sim
    sim.qvel[:, 0] = 50
    sim.forward()


def concatenated(nest, batch):
    return np.concatenate([leaf.reshape(*batch, -1) for leaf in tree.flatten(nest)], axis=-1)


def check_every_form(env, batch):
    robot = env.unwrapped
    env.reset(seed=0)
    env.action_space.seed(0)
    out, kept = np.empty((*batch, robot.layout.size), robot.observation_flat.dtype), []
    flatten = spaces.build_flatten(robot.observation, out)
    for _ in range(30):
        throw(env)
        observation = env.step(env.action_space.sample())[0]
        flatten()
        for nest in (observation, robot.observation):
            assert_array_equal(concatenated(nest, batch), out, strict=True)
        assert_array_equal(robot.observation_flat, out, strict=True)
        assert np.shares_memory(tree.flatten(observation)[0], robot.observation_flat)
        kept.append((observation, out.copy()))
    env.close()
    assert len({flat.tobytes() for _, flat in kept}) == len(kept)
    for observation, flat in kept:
        assert_array_equal(concatenated(observation, batch), flat)
    return [observation for observation, _ in kept]


@pytest.mark.parametrize("batch", [(), (1,), (5,)])
@pytest.mark.parametrize(
    ("task", "key", "limit"),
    [("Hopper", "qvel", 10), ("Walker2d", "qvel", 10), ("Ant", "cfrc_ext", 1)],
)
def test_every_form_of_a_structured_observation_is_identical(task, key, limit, batch):
    name = f"abreast/{task}-v5"
    env = gym.make_vec(name, *batch, structured=True) if batch else gym.make(name, structured=True)
    observations = check_every_form(env, batch)
    assert max(np.abs(observation[key]).max() for observation in observations) == limit


def test_a_flat_observation_is_followed_too():
    observations = check_every_form(gym.make("abreast/Hopper-v5"), ())
    assert observations[0].max() == 10
