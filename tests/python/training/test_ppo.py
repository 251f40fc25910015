"""The trainer's arithmetic."""

import numpy as np
import torch

from abreast import Batch
from abreast._train.agent import Agent
from abreast._train.ppo import advantages
from abreast._train.settings import Settings


def test_only_a_termination_forfeits_the_value_that_follows():
    # Three robots: one goes on, one meets the time limit at the second step, and one falls there.
    flags = np.zeros((2, 3, 3), bool)
    flags[0, 1, 2] = flags[1, 1, 1] = True
    batch = Batch(reward=np.ones((3, 3)), terminated=flags[0], truncated=flags[1])
    values = np.full((3, 3), 2.0)
    final_values = np.array([[99, 99, 99], [99, 8, 99], [4, 4, 4]])
    returns = values + advantages(batch, values, final_values, Settings(discount=0.5, gae_lambda=1))
    np.testing.assert_allclose(returns, [[2.25, 3.5, 1.5], [2.5, 5, 1], [3, 3, 3]])
    returns = values + advantages(batch, values, final_values, Settings(discount=0.5, gae_lambda=0))
    np.testing.assert_allclose(returns, [[2, 2, 2], [2, 5, 1], [3, 3, 3]])


def test_new_return_statistics_change_no_value():
    torch.manual_seed(0)
    agent, inputs = Agent(Settings(), 3, 5, [1.0]), torch.randn(7, 5)
    before = agent.value(inputs)
    targets = agent.value_targets(np.linspace(10, 50, 100, dtype=np.float32))
    np.testing.assert_allclose(agent.value(inputs), before, atol=1e-4)
    np.testing.assert_allclose([targets.mean(), targets.std(correction=0)], [0, 1], atol=1e-5)
