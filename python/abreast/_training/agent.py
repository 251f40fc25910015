"""What is learnt: an actor, a critic, and the statistics that scale their inputs and outputs."""

from __future__ import annotations

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from abreast._structured.moments import RunningMoments
from abreast._training.network import Network
from abreast._training.settings import Settings

OBSERVATION_CLIP = 10.0  # standard deviations
EPSILON = 1e-8


def _mean_and_std(moments: RunningMoments) -> tuple[Tensor, Tensor]:
    std = np.sqrt(moments.variance + EPSILON)
    return torch.from_numpy(moments.mean).float(), torch.from_numpy(std).float()


def normalized(rows: NDArray[np.float32], moments: RunningMoments) -> Tensor:
    mean, std = _mean_and_std(moments)
    return (torch.from_numpy(rows) - mean).div_(std).clamp_(-OBSERVATION_CLIP, OBSERVATION_CLIP)


class Agent:
    """A Gaussian policy whose spread does not depend on the state, and a separate value function.

    The critic predicts returns in units of their own spread, so no task needs a reward scale.
    """

    def __init__(
        self,
        settings: Settings,
        actor_size: int,
        critic_size: int,
        half_ranges: list[float],
        seed: int,
    ) -> None:
        actions = len(half_ranges)
        self.actor = Network([actor_size, *settings.actor, actions], settings.activation, actions)
        self.critic = Network([critic_size, *settings.critic, 1], settings.activation)
        generator = torch.Generator().manual_seed(seed)
        self.actor.randomize(0.01, generator)  # Every robot starts near the zero action.
        self.critic.randomize(1.0, generator)
        self.log_std = self.actor.extra
        self.log_std.copy_((torch.tensor(half_ranges) * settings.initial_std).log())
        self.moments = {
            "actor": RunningMoments(actor_size),
            "critic": RunningMoments(critic_size),
            "returns": RunningMoments(1),
        }

    def value(self, inputs: Tensor) -> NDArray[np.float32]:
        """In the reward's units, from normalised inputs."""
        mean, std = _mean_and_std(self.moments["returns"])
        values: NDArray[np.float32] = (self.critic.forward(inputs)[..., 0] * std + mean).numpy()
        return values

    def value_targets(self, returns: NDArray[np.float32]) -> Tensor:
        """Takes the returns into their statistics, and gives them in the critic's new units.

        The last layer is rescaled so that no value changes (van Hasselt et al., 2016).
        """
        moments, (weight, bias) = self.moments["returns"], self.critic.layers[-1]
        old_mean, old_std = _mean_and_std(moments)
        moments.update(returns[..., None])
        mean, std = _mean_and_std(moments)
        weight *= old_std / std
        bias.copy_((bias * old_std + old_mean - mean) / std)
        return (torch.from_numpy(returns) - mean) / std
