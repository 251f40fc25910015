import unittest

import gymnasium as gym
import numpy as np
import pytest
from dm_env import specs, test_utils

from abreast import tree
from abreast.adapters import DmEnv


class TestConformance(test_utils.EnvironmentTestMixin, unittest.TestCase):
    def make_object_under_test(self):
        return DmEnv(gym.make("abreast/Hopper-v5", structured=True, max_episode_steps=4), seed=0)


def test_a_batch_gives_what_single_environments_give():
    task, keywords = "abreast/InvertedPendulum-v5", {"max_episode_steps": 5}
    batch = DmEnv(gym.make_vec(task, 2, **keywords), seed=[3, 4])
    singles = [DmEnv(gym.make(task, **keywords), seed) for seed in (3, 4)]
    actions, ends = np.float32([[3], [0]]), set()
    for _ in range(14):
        step = batch.step(actions)
        batch.observation_spec().validate(step.observation)
        batch.reward_spec().validate(step.reward)
        batch.discount_spec().validate(step.discount)
        for index, row in enumerate(tree.unstack(step)):
            single = singles[index].step(actions[index])
            expected = single._replace(reward=0, discount=1) if single.first() else single
            tree.map_structure(np.testing.assert_array_equal, row, expected)
            ends |= {(index, single.discount)} if single.last() else set()
    assert ends == {(0, 0.0), (1, 1.0)}


def test_specs_follow_the_spaces():
    assert DmEnv(gym.make("CartPole-v1")).action_spec() == specs.DiscreteArray(2, np.int64)
    batch = DmEnv(gym.make_vec("CartPole-v1", 3))
    assert batch.action_spec() == specs.BoundedArray((3,), np.int64, 0, 1)
    with pytest.raises(ValueError, match="SameStep"):
        DmEnv(gym.make_vec("abreast/Hopper-v5", 2, autoreset_mode="SameStep"))
