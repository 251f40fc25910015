"""What is learnt: an actor, a critic, and the statistics that scale their inputs and outputs."""

from __future__ import annotations

import math

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from abreast._moments import RunningMoments
from abreast._train.settings import ACTIVATIONS, Settings

OBSERVATION_CLIP = 10.0  # standard deviations
EPSILON = 1e-8


def _network(sizes: list[int], activation: str, last_gain: float) -> nn.Sequential:
    layers: list[nn.Module] = []
    for i in range(1, len(sizes)):
        last = i == len(sizes) - 1
        layer = nn.Linear(sizes[i - 1], sizes[i])
        nn.init.orthogonal_(layer.weight, last_gain if last else 1.0)  # type: ignore[arg-type]
        nn.init.zeros_(layer.bias)
        layers += [layer] if last else [layer, getattr(nn, ACTIVATIONS[activation])()]
    return nn.Sequential(*layers)


def _mean_and_std(moments: RunningMoments) -> tuple[Tensor, Tensor]:
    std = np.sqrt(moments.variance + EPSILON)
    return torch.from_numpy(moments.mean).float(), torch.from_numpy(std).float()


def normalized(rows: NDArray[np.float32], moments: RunningMoments) -> Tensor:
    mean, std = _mean_and_std(moments)
    return (torch.from_numpy(rows) - mean).div_(std).clamp_(-OBSERVATION_CLIP, OBSERVATION_CLIP)


class Agent(nn.Module):
    """A Gaussian policy whose spread does not depend on the state, and a separate value function.

    The critic predicts returns in units of their own spread, so no task needs a reward scale.
    """

    def __init__(
        self, settings: Settings, actor_size: int, critic_size: int, half_ranges: list[float]
    ) -> None:
        super().__init__()
        # Small last weights start every robot near the zero action.
        sizes = [actor_size, *settings.actor, len(half_ranges)]
        self.actor = _network(sizes, settings.activation, 0.01)
        self.critic = _network([critic_size, *settings.critic, 1], settings.activation, 1.0)
        self.log_std = nn.Parameter((torch.tensor(half_ranges) * settings.initial_std).log())
        self.moments = {
            "actor": RunningMoments(actor_size),
            "critic": RunningMoments(critic_size),
            "returns": RunningMoments(1),
        }

    def log_probability(self, mean: Tensor, sample: Tensor) -> Tensor:
        deviation = (sample - mean) * torch.exp(-self.log_std)
        constant = self.log_std.sum() + len(self.log_std) * math.log(2 * math.pi) / 2
        return -0.5 * deviation.square().sum(-1) - constant

    @torch.no_grad()
    def value(self, inputs: Tensor) -> NDArray[np.float32]:
        """In the reward's units, from normalised inputs."""
        mean, std = _mean_and_std(self.moments["returns"])
        values: NDArray[np.float32] = (self.critic(inputs)[..., 0] * std + mean).numpy()
        return values

    @torch.no_grad()
    def value_targets(self, returns: NDArray[np.float32]) -> Tensor:
        """Takes the returns into their statistics, and gives them in the critic's new units.

        The last layer is rescaled so that no value changes (van Hasselt et al., 2016).
        """
        moments, last = self.moments["returns"], self.critic[-1]
        assert isinstance(last, nn.Linear)
        old_mean, old_std = _mean_and_std(moments)
        moments.update(returns[..., None])
        mean, std = _mean_and_std(moments)
        last.weight *= old_std / std
        last.bias.copy_((last.bias * old_std + old_mean - mean) / std)
        return (torch.from_numpy(returns) - mean) / std
