"""Proximal policy optimisation (Schulman et al., 2017): one update from one rollout."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from abreast._structured.batch import Batch
from abreast._training.agent import Agent, normalized
from abreast._training.settings import Settings

_RATES = (1e-5, 1e-2)  # the least and the most that the actor's learning rate adapts to


def advantages(
    batch: Batch, values: NDArray[Any], final_values: NDArray[Any], settings: Settings
) -> NDArray[np.float32]:
    """Generalised advantage estimates (Schulman et al., 2016), of shape (steps, robots).

    An episode that a time limit or the rollout's end cuts short is worth `final_values` from there
    on. Only one that terminates is worth nothing. `final_values` is read only at those places.
    """
    ended = batch.terminated | batch.truncated
    following = np.where(ended, final_values, np.concatenate([values[1:], final_values[-1:]]))
    result = batch.reward + settings.discount * following * ~batch.terminated - values
    carried = settings.discount * settings.gae_lambda * ~ended
    for t in reversed(range(len(result) - 1)):
        result[t] += carried[t] * result[t + 1]
    return np.asarray(result, np.float32)


def _descend(
    step: Callable[..., float], columns: Sequence[Tensor], epochs: Sequence[Sequence[Tensor]]
) -> float:
    """Takes a step on each minibatch of rows, and returns the last epoch's mean figure."""
    for minibatches in epochs:
        figures = [step(*(x.index_select(0, rows) for x in columns)) for rows in minibatches]
    return float(np.mean(figures))


class Learner:
    """The actor and the critic learn side by side, each on half of `threads`, to which PyTorch is
    set. Networks this small gain little from more threads within an operation.
    """

    def __init__(self, agent: Agent, settings: Settings, seed: int, threads: int = 1) -> None:
        torch.set_num_threads(max(1, threads // 2))
        self._critics_thread = ThreadPoolExecutor(1) if threads > 1 else None
        self.agent, self.settings = agent, settings
        self.actor_rate = settings.learning_rate
        self._shuffler = torch.Generator().manual_seed(seed)

    def update(self, batch: Batch) -> dict[str, float]:
        """Learns from a rollout of the agent's present policy, and returns figures to plot."""
        settings, moments = self.settings, self.agent.moments
        *for_actor, inputs, targets = self._columns(batch)
        orders = (
            torch.randperm(len(inputs), generator=self._shuffler) for _ in range(settings.epochs)
        )
        epochs = [order.chunk(settings.minibatches) for order in orders]
        teach_critic = functools.partial(_descend, self.fit_critic, (inputs, targets), epochs)
        meanwhile = self._critics_thread.submit(teach_critic) if self._critics_thread else None
        kl = _descend(self.improve_actor, for_actor, epochs)
        value_loss = meanwhile.result() if meanwhile else teach_critic()

        # Keeping the policy's change near a target spares each task a learning rate of its own.
        factor = math.sqrt(min(max(settings.target_kl / max(kl, 1e-12), 0.5), 2.0))
        self.actor_rate = min(max(self.actor_rate * factor, _RATES[0]), _RATES[1])
        # Only now, since the log-probabilities came from inputs scaled by the earlier statistics.
        moments["actor"].update(batch.obs)
        moments["critic"].update(batch.get("critic_obs", batch.obs))
        return {
            "kl": kl,
            "value_loss": value_loss,
            "learning_rate": self.actor_rate,
            "std": float(self.agent.log_std.exp().mean()),
        }

    def _columns(self, batch: Batch) -> list[Tensor]:
        """The arguments of the two steps below, with a row for each step of each robot."""
        agent = self.agent
        actor_inputs = critic_inputs = normalized(batch.obs, agent.moments["actor"])
        if "critic_obs" in batch:
            critic_inputs = normalized(batch.critic_obs, agent.moments["critic"])
        values = agent.value(critic_inputs)

        cut = batch.truncated.copy()
        cut[-1] = True
        finals = batch.get("final_critic_obs", batch.final_obs)[cut]
        final_values = np.zeros_like(values)
        final_values[cut] = agent.value(normalized(finals, agent.moments["critic"]))

        gains = advantages(batch, values, final_values, self.settings)
        targets = agent.value_targets(gains + values)
        gains = (gains - gains.mean()) / (gains.std() + 1e-8)
        arrays = map(torch.from_numpy, (batch.sample, batch.log_prob, gains))
        return [column.flatten(0, 1) for column in (actor_inputs, *arrays, critic_inputs, targets)]

    def improve_actor(
        self, inputs: Tensor, samples: Tensor, old_log_probs: Tensor, gains: Tensor
    ) -> float:
        """One step up the clipped objective. Returns the policy's divergence before it."""
        actor, log_std = self.agent.actor, self.agent.log_std
        precision = torch.exp(-log_std)
        deviations = (samples - actor.forward(inputs)).mul_(precision)
        squares = deviations * deviations
        peak = -float(log_std.sum()) - len(log_std) * math.log(2 * math.pi) / 2
        log_ratios = (peak - squares.sum(1) / 2 - old_log_probs).clamp_(-10, 10)
        ratios = log_ratios.exp()

        # The objective is the mean of ratio * gain, but is flat where a ratio has moved by more
        # than `clip` in its gain's favour. These are the loss's slopes by each log-probability.
        unclipped = (ratios - 1) * gains.sign() < self.settings.clip
        slopes = ratios * gains * unclipped / -len(gains)
        actor.extra_gradient.copy_(slopes @ (squares - 1) - self.settings.entropy)
        actor.descend(slopes[:, None] * deviations * precision, self.actor_rate)
        return float((ratios - log_ratios).mean()) - 1

    def fit_critic(self, inputs: Tensor, targets: Tensor) -> float:
        """One step down the mean squared error. Returns that error before it."""
        errors = self.agent.critic.forward(inputs) - targets[:, None]
        self.agent.critic.descend(errors * (2 / len(errors)), self.settings.learning_rate)
        return float(errors.square().mean())
