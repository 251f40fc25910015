"""The trainer's arithmetic."""

import numpy as np
import pytest
import torch
from torch import nn

from abreast import Batch
from abreast._training.agent import Agent
from abreast._training.ppo import Learner, advantages
from abreast._training.settings import Settings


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
    agent, inputs = Agent(Settings(), 3, 5, [1.0], 0), torch.randn(7, 5)
    before = agent.value(inputs)
    targets = agent.value_targets(np.linspace(10, 50, 100, dtype=np.float32))
    np.testing.assert_allclose(agent.value(inputs), before, atol=1e-4)
    np.testing.assert_allclose([targets.mean(), targets.std(correction=0)], [0, 1], atol=1e-5)


def module_like(network, activation):
    layers = []
    for weight, bias in network.layers:
        layers += [activation(), nn.Linear(*weight.T.shape)]
        layers[-1].load_state_dict({"weight": weight, "bias": bias})
    return nn.Sequential(*layers[1:])


@pytest.mark.parametrize("activation", [nn.ELU, nn.ReLU, nn.SiLU, nn.Tanh])
def test_our_gradient_steps_are_those_of_autograd_and_adam(activation):
    torch.manual_seed(0)
    settings = Settings(activation=activation.__name__.lower(), entropy=0.05, learning_rate=1e-3)
    agent = Agent(settings, 3, 5, [1.0, 2.0], 0)
    learner = Learner(agent, settings, 0)
    actor, critic = (module_like(each, activation) for each in (agent.actor, agent.critic))
    log_std = nn.Parameter(agent.log_std.clone())
    groups = [[*actor.parameters(), log_std], [*critic.parameters()]]
    adam = torch.optim.Adam([*groups[0], *groups[1]], 1e-3, eps=1e-6)

    for scale in (0.1, 30, 1, 0.01):  # The large ones meet the limit on the gradient.
        inputs, critic_inputs = torch.randn(64, 3), torch.randn(64, 5)
        gains, targets = scale * torch.randn(2, 64)
        gaussian = torch.distributions.Normal(actor(inputs), log_std.exp())
        samples = gaussian.sample()
        log_probs = gaussian.log_prob(samples).sum(1)
        old = log_probs.detach() + 0.3 * torch.randn(64)
        ratios = (log_probs - old).exp()
        objective = torch.minimum(ratios * gains, ratios.clamp(0.8, 1.2) * gains).mean()
        error = (critic(critic_inputs)[:, 0] - targets).square().mean()
        adam.zero_grad()
        (error - objective - 0.05 * gaussian.entropy().sum(1).mean()).backward()
        for group in groups:
            nn.utils.clip_grad_norm_(group, 1.0)
        adam.step()
        learner.improve_actor(inputs, samples, old, gains)
        learner.fit_critic(critic_inputs, targets)

    for network, group in zip((agent.actor, agent.critic), groups, strict=True):
        expected = nn.utils.parameters_to_vector(group).detach()
        np.testing.assert_allclose(network.state[0], expected, atol=2e-5)
