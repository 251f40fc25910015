"""The native learner's arithmetic, against PyTorch's autograd and Adam."""

import dataclasses
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

import abreast
from abreast import _core
from abreast._training.settings import Settings
from abreast._training.source import Source
from abreast._training.trainer import Trainer

# Sizes that fill no tile or panel. Hoppers fall, and the others meet the time limit.
SMALL = Settings(
    num_envs=27, horizon=23, epochs=3, minibatches=1, actor=(70, 19), critic=(33,), entropy=0.05,
    learning_rate=3e-3, anneal=0, symmetry=False, bfloat16=False, observation_clip=2,
    max_learning_rate=1,
)  # fmt: skip


class Network(nn.Module):
    def __init__(self, sizes, activation, recurrent, actions, flat):
        super().__init__()
        self.gru = nn.GRUCell(sizes[0], recurrent) if recurrent else None
        kind = {"elu": nn.ELU, "relu": nn.ReLU, "silu": nn.SiLU, "tanh": nn.Tanh}[activation]
        pairs = zip([recurrent or sizes[0], *sizes[1:-1]], sizes[1:], strict=True)
        self.layers = nn.Sequential(*[x for pair in pairs for x in (kind(), nn.Linear(*pair))][1:])
        self.extra = nn.ParameterList([torch.zeros(actions)])
        nn.utils.vector_to_parameters(torch.tensor(flat).double(), self.parameters())

    def forward(self, inputs, hidden=None, ended=None):
        if self.gru is None:
            return self.layers(inputs)
        states = []
        for row, over in zip(inputs, ended, strict=True):
            states.append(self.gru(row, hidden))
            hidden = states[-1] * ~over[:, None]
        return self.layers(torch.stack(states))


class Oracle:
    """PPO as the papers have it, in float64, on the rollouts that the trainer is about to take."""

    def __init__(self, trainer):
        self.trainer, self.settings = trainer, trainer.settings
        s, state, task = self.settings, trainer._state(), trainer._task()
        seen, judged, actions = task["sizes"]
        actor, critic = (x.reshape(3, -1)[0] for x in state[:2])
        self.actor = Network([seen, *s.actor, actions], s.activation, s.recurrent, actions, actor)
        self.critic = Network([judged, *s.critic, 1], s.activation, 0, 0, critic)
        self.adams = [
            torch.optim.Adam(n.parameters(), s.learning_rate, eps=1e-6) for n in self.both
        ]
        self.moments = [abreast.RunningMoments(size) for size in (seen, judged, 1)]
        self.hidden = torch.zeros(s.num_envs, s.recurrent).double()
        trainer.envs.reset(seed=0)
        trainer._has_reset = True

    @property
    def both(self):
        return self.actor, self.critic

    def scales(self, which):
        moments = self.moments[which]
        return torch.tensor(moments.mean), torch.tensor(moments.variance + 1e-8).sqrt()

    def inputs(self, rows, which):
        mean, std = self.scales(which)
        most = self.settings.observation_clip
        return ((torch.tensor(rows) - mean) / std).clamp(-most, most)

    def look_ahead(self):
        envs, s = self.trainer.envs, self.settings
        snapshot = envs.snapshot()
        batch = abreast.rollout(envs, self.trainer.policy(), s.horizon, memory=self.hidden.numpy())
        envs.restore(snapshot)
        self.batch, self.seen = batch, batch.get("critic_obs", batch.obs)
        self.ended = torch.tensor(batch.terminated | batch.truncated)
        mean, std = self.scales(2)
        with torch.no_grad():
            values, finals = (
                self.critic(self.inputs(rows, 1))[..., 0] * std + mean
                for rows in (self.seen, batch.get("final_critic_obs", batch.final_obs))
            )
            advantages, carried = torch.zeros_like(values), 0
            for t in reversed(range(s.horizon)):
                last = t + 1 == s.horizon
                after = finals[t] if last else torch.where(self.ended[t], finals[t], values[t + 1])
                after = after * torch.tensor(~batch.terminated[t])
                error = torch.tensor(batch.reward[t]) + s.discount * after - values[t]
                carried = advantages[t] = (
                    error + s.discount * s.gae_lambda * ~self.ended[t] * carried
                )
            returns = advantages + values
            self.moments[2].update(returns[..., None].numpy())
            new_mean, new_std = self.scales(2)
            self.critic.layers[-1].weight.mul_(std / new_std)
            self.critic.layers[-1].bias.mul_(std).add_(mean - new_mean).div_(new_std)
        self.targets = (returns - new_mean) / new_std
        self.advantages = (advantages - advantages.mean()) / advantages.std(correction=0)

    def losses(self, teacher=None):
        """Those of the actor and the critic, and the divergence."""
        batch, clip = self.batch, self.settings.clip
        means = self.actor(self.inputs(batch.obs, 0), self.hidden, self.ended)
        gaussian = torch.distributions.Normal(means, self.actor.extra[0].exp())
        log_ratios = gaussian.log_prob(torch.tensor(batch.sample)).sum(2) - torch.tensor(
            batch.log_prob
        )
        ratios, gains = log_ratios.exp(), self.advantages
        loss = -torch.minimum(ratios * gains, ratios.clamp(1 - clip, 1 + clip) * gains).mean()
        loss = loss - self.settings.entropy * gaussian.entropy().sum(2).mean()
        if teacher is not None:
            loss = (means - torch.tensor(teacher(batch.obs))).square().sum(2).mean()
        values = self.critic(self.inputs(self.seen, 1))[..., 0]
        divergence = (ratios - 1 - log_ratios).mean().item()
        return loss, (values - self.targets).square().mean(), divergence

    def update(self):
        for _ in range(self.settings.epochs):
            *losses, divergence = self.losses()
            for network, adam, loss in zip(self.both, self.adams, losses, strict=True):
                adam.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_(network.parameters(), 1.0)
                adam.step()
        self.adams[0].param_groups[0]["lr"] *= (
            np.clip(self.settings.target_kl / divergence, 0.5, 2) ** 0.5
        )
        self.moments[0].update(self.batch.obs)
        self.moments[1].update(self.seen)
        if self.settings.recurrent:
            self.hidden = torch.tensor(self.batch.memory[-1]).double()
        return divergence


def trainer_for(task, **changes):
    source = Source(task, 1)
    source.keywords["max_episode_steps"] = 20
    return Trainer(source, dataclasses.replace(SMALL, **changes), 0)


@pytest.mark.parametrize(
    ("task", "changes"),
    [
        ("Hopper", {"activation": "elu"}),
        ("Hopper", {"activation": "relu", "actor": ()}),
        ("Quadruped", {"activation": "silu"}),
        ("Hopper", {"activation": "tanh", "recurrent": 21}),
    ],
)
def test_whole_updates_are_those_of_autograd_and_adam(task, changes):
    trainer = trainer_for(task, **changes)
    oracle = Oracle(trainer)
    for _ in range(3):
        oracle.look_ahead()
        assert oracle.batch.truncated.any() and (task != "Hopper" or oracle.batch.terminated.any())
        divergence, figures = oracle.update(), trainer.iterate()
        assert figures["update/kl"] == pytest.approx(divergence, rel=1e-3)
        assert figures["update/learning_rate"] == pytest.approx(
            oracle.adams[0].param_groups[0]["lr"], rel=1e-3
        )
        assert figures["rollout/reward"] == pytest.approx(oracle.batch.reward.mean())
    state = trainer._state()
    for own, network in zip(state[:2], oracle.both, strict=True):
        expected = nn.utils.parameters_to_vector(network.parameters()).detach()
        np.testing.assert_allclose(own.reshape(3, -1)[0], expected, atol=2e-5)
    for text, expected in zip(state.moments, oracle.moments, strict=True):
        own = abreast.RunningMoments.from_json(text)
        np.testing.assert_allclose(
            [own.mean, own.variance], [expected.mean, expected.variance], 1e-4
        )


def gradient_errors(imitates=False, **changes):
    """Of the sum of an epoch's minibatches, as a share of each network's gradient."""
    trainer = trainer_for("Hopper", minibatches=4, entropy=0, activation="silu", **changes)
    teacher = trainer_for("Hopper", actor=(5,)).policy() if imitates else None
    if imitates:
        trainer.learn_from(teacher)
    oracle, learner = Oracle(trainer), trainer._learner
    oracle.look_ahead()
    learner.collect(trainer.envs._native, 1, imitates)
    learner.begin_update(learner.totals(), 1, imitates)
    *own, rows, _, _ = sum(learner.gradient(step) for step in range(4))
    assert rows == SMALL.num_envs * SMALL.horizon
    errors = []
    for network, loss in zip(oracle.both, oracle.losses(teacher), strict=False):
        parts = torch.autograd.grad(loss, [*network.parameters()], materialize_grads=True)
        expected = nn.utils.parameters_to_vector(parts).numpy()
        gap, own = own[: len(expected)] / rows - expected, own[len(expected) :]
        errors.append(np.linalg.norm(gap) / np.linalg.norm(expected))
    return errors


@pytest.mark.parametrize("recurrent", [0, 21])
@pytest.mark.parametrize("imitates", [False, True])
@pytest.mark.parametrize(("bfloat16", "most"), [(False, 1e-5), (True, 1e-2)])
def test_an_epochs_minibatches_add_up_to_autograds_gradient(recurrent, imitates, bfloat16, most):
    assert max(gradient_errors(imitates, recurrent=recurrent, bfloat16=bfloat16)) < most


def test_every_instruction_set_has_that_gradient(monkeypatch):
    code = "import test_ppo; assert max(test_ppo.gradient_errors(recurrent=21)) < 1e-5"
    for name in set(_core.supported_instruction_sets()) - {_core.instruction_set()}:
        monkeypatch.setenv("ABREAST_SIMD", name)
        start = f"import sys; sys.path[:0] = {[str(Path(__file__).parent), *sys.path]}; "
        subprocess.run([sys.executable, "-c", start + code], check=True)


@pytest.mark.parametrize("changes", [{}, {"recurrent": 16}, {"bfloat16": True, "symmetry": True}])
def test_the_threads_change_no_bit(changes):
    states = []
    for threads in (1, 2, 5):
        settings = dataclasses.replace(SMALL, num_envs=100, minibatches=2, **changes)
        trainer = Trainer(Source("Walker2d", threads), settings, 0)
        for _ in range(2):
            trainer.iterate()
        state = trainer._state()
        states.append((state.actor.tobytes(), state.critic.tobytes(), *state[2:]))
    assert states[0] == states[1] == states[2]


def test_rounding_to_bfloat16_never_passes_for_a_change_of_policy():
    still = {"learning_rate": 1e-12, "max_learning_rate": 1e-12}
    trainer = trainer_for("Hopper", bfloat16=True, initial_std=1e-5, epochs=2, **still)
    assert trainer.iterate()["update/kl"] < 1e-4
