"""Small PyTorch networks, and the policies made from them."""

import gymnasium as gym
import numpy as np
import torch
from torch import nn

import abreast


class Spaces(gym.Env):
    """An environment that has nothing but its spaces."""

    def __init__(self, observations, actions):
        def space(given, bound):
            return gym.spaces.Box(-bound, bound, (given,)) if isinstance(given, int) else given

        self.observation_space, self.action_space = space(observations, np.inf), space(actions, 1e6)


def network(kind, inputs, outputs, width=20):
    torch.manual_seed(0)
    middle = {
        "mlp": lambda: nn.Linear(width, width),
        "gru": lambda: nn.GRU(width, width),
        "lstm": lambda: nn.LSTM(width, width, num_layers=2),
    }[kind]()
    return nn.Sequential(
        nn.Linear(inputs, width), nn.ELU(), middle, nn.Tanh(), nn.Linear(width, outputs)
    )


@torch.no_grad()
def run_torch(module, sequence):
    """The outputs for inputs of shape (time, batch, size), from a state of zeros."""
    values = torch.as_tensor(sequence, dtype=torch.float32)
    for layer in module:
        values = layer(values)[0] if isinstance(layer, nn.RNNBase) else layer(values)
    return values.numpy()


def run_policy(policy, sequence):
    state, actions = policy.initial_state(), []
    for observation in sequence:
        action, state = policy.step(observation, state)
        actions.append(action)
    return np.array(actions)


def policy_for(env, kind="mlp", **keywords):
    """An untrained policy that moves, with a normaliser that is not the identity."""
    core = env.unwrapped
    size, actions = core.layout.size, core.sim.model.nu
    moments = abreast.RunningMoments(size)
    moments.update(np.random.default_rng(0).normal(0.1, 0.5, (50, size)))
    module = network(kind, size, actions)
    return abreast.Policy.from_torch(
        module, env, normalizer=moments, observation_clip=5, **keywords
    )
