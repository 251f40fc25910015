"""Proximal policy optimisation (Schulman et al., 2017): one update from one rollout."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from abreast._batch import Batch
from abreast._train.agent import Agent, normalized
from abreast._train.settings import Settings

_RATES = (1e-5, 1e-2)  # the least and the most that the actor's learning rate adapts to
_GRADIENT_LIMIT = 1.0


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


class Learner:
    def __init__(self, agent: Agent, settings: Settings, seed: int) -> None:
        self.agent, self.settings = agent, settings
        groups = [[*agent.actor.parameters(), agent.log_std], [*agent.critic.parameters()]]
        self.optimizer = torch.optim.Adam(
            [{"params": group} for group in groups], settings.learning_rate, eps=1e-6, fused=True
        )
        self._shuffler = torch.Generator().manual_seed(seed)

    @property
    def actor_rate(self) -> float:
        return float(self.optimizer.param_groups[0]["lr"])

    @actor_rate.setter
    def actor_rate(self, rate: float) -> None:
        self.optimizer.param_groups[0]["lr"] = min(max(rate, _RATES[0]), _RATES[1])

    def update(self, batch: Batch) -> dict[str, float]:
        """Learns from a rollout of the agent's present policy, and returns figures to plot."""
        settings, moments = self.settings, self.agent.moments
        columns = self._columns(batch)
        count = len(columns[0])
        for _ in range(settings.epochs):
            order = torch.randperm(count, generator=self._shuffler)
            parts = order.chunk(settings.minibatches)
            last_epoch = [self._descend(*(c.index_select(0, p) for c in columns)) for p in parts]
        kl, value_loss = np.mean(last_epoch, axis=0).tolist()

        # Keeping the policy's change near a target spares each task a learning rate of its own.
        self.actor_rate *= min(max(settings.target_kl / max(kl, 1e-12), 0.5), 2.0) ** 0.5
        # Only now, since the log-probabilities came from inputs scaled by the earlier statistics.
        moments["actor"].update(batch.obs)
        moments["critic"].update(batch.get("critic_obs", batch.obs))
        return {
            "kl": kl,
            "value_loss": value_loss,
            "learning_rate": self.actor_rate,
            "std": float(self.agent.log_std.detach().exp().mean()),
        }

    def _columns(self, batch: Batch) -> list[Tensor]:
        """The arguments of `_descend`, with a row for each step of each robot."""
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
        return [column.flatten(0, 1) for column in (actor_inputs, critic_inputs, *arrays, targets)]

    def _descend(
        self,
        actor_inputs: Tensor,
        critic_inputs: Tensor,
        samples: Tensor,
        old_log_probs: Tensor,
        gains: Tensor,
        targets: Tensor,
    ) -> tuple[float, float]:
        """One gradient step. Returns the policy's divergence before it, and the critic's loss."""
        agent, clip = self.agent, self.settings.clip
        log_probs = agent.log_probability(agent.actor(actor_inputs), samples)
        log_ratio = (log_probs - old_log_probs).clamp(-10, 10)
        ratio = log_ratio.exp()
        surrogate = torch.minimum(ratio * gains, ratio.clamp(1 - clip, 1 + clip) * gains).mean()
        value_loss = (agent.critic(critic_inputs)[:, 0] - targets).square().mean()
        entropy = agent.log_std.sum()  # but for a constant

        self.optimizer.zero_grad()
        (value_loss - surrogate - self.settings.entropy * entropy).backward()
        for group in self.optimizer.param_groups:
            torch.nn.utils.clip_grad_norm_(group["params"], _GRADIENT_LIMIT, foreach=True)
        self.optimizer.step()
        return float((ratio - 1 - log_ratio).detach().mean()), float(value_loss.detach())
