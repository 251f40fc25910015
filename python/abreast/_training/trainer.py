"""One training run: collect, learn, and what must be kept to go on later."""

from __future__ import annotations

import dataclasses
import functools
import itertools
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from abreast._policies import Policy
from abreast._policies.layers import Layer
from abreast._structured.moments import RunningMoments
from abreast._tasks.locomotion.envs import LocomotionVectorEnv
from abreast._training.agent import EPSILON, OBSERVATION_CLIP, Agent
from abreast._training.checkpoint import Checkpoint
from abreast._training.collector import Collector, seed_of
from abreast._training.evaluation import evaluate
from abreast._training.network import Network
from abreast._training.ppo import Learner
from abreast._training.remote import RemoteCollector
from abreast._training.settings import Settings

# A run's independent uses of its seed.
_WEIGHTS, _SHUFFLING, _COLLECTING, _EVALUATING = range(4)
_LEAST_SHARE = 64  # environments that are worth an actor's round trip


def make_envs(env_id: str, count: int, **keywords: Any) -> Any:
    same_step = gym.vector.AutoresetMode.SAME_STEP
    return gym.make_vec(env_id, count, obs_dtype="float32", autoreset_mode=same_step, **keywords)


def _half_ranges(envs: Any) -> list[float]:
    """Of the actions worth exploring. A task file scales them for 1, however far off its clip."""
    space = envs.single_action_space
    most = 1 if isinstance(envs, LocomotionVectorEnv) else np.inf
    return [float(min(half, most)) for half in (space.high - space.low) / 2]


def _layers_of(network: Network, activation: str) -> list[Layer]:
    between = Layer(activation, 1.0 if activation == "elu" else 0.0)
    linear = [Layer("linear", weight=w.numpy(), bias=b.numpy()) for w, b in network.layers]
    return [layer for each in linear for layer in (between, each)][1:]


class Trainer:
    """`make` is `make_envs` with the task filled in. `threads` are for the updates."""

    def __init__(
        self,
        make: Callable[..., Any],
        settings: Settings,
        seed: int,
        checkpoint: Checkpoint | None = None,
        threads: int = 1,
    ) -> None:
        self._make, self.settings, self._seed = make, settings, seed
        self.envs = envs = make(settings.num_envs)
        self.evaluation_envs = functools.lru_cache(1)(make)
        self.steps = self.iterations = 0
        self.step_seconds = 0.0  # of one robot, with no help from other machines
        self._collector: Collector | RemoteCollector | None = None

        critic_layout = getattr(envs, "critic_layout", None) or envs.layout
        self._task = {
            "id": envs.spec.id,
            "observations": [str(path) for path in envs.layout.paths],
            "sizes": [envs.layout.size, critic_layout.size, *envs.single_action_space.shape],
        }
        sizes = envs.layout.size, critic_layout.size
        self.agent = Agent(settings, *sizes, _half_ranges(envs), seed_of(seed, _WEIGHTS))
        self._stages = Policy._from_layers(
            _layers_of(self.agent.actor, settings.activation),
            envs,
            observation_clip=OBSERVATION_CLIP,
            epsilon=EPSILON,
            simulation_only=True,
        )
        past = 0 if checkpoint is None else checkpoint.facts["iterations"]
        self._learner = Learner(self.agent, settings, seed_of(seed, _SHUFFLING, past), threads)
        self._collecting_seed = seed_of(seed, _COLLECTING, past)
        if checkpoint is not None:
            self._restore(checkpoint)

    def collect_on_ray(self, ray: Any, actors: int | None) -> None:
        """Shares the environments out among actors of the cluster that `ray` has joined."""
        count, cpus = self.settings.num_envs, int(ray.cluster_resources().get("CPU", 1))
        actors = actors or max(1, min(cpus, count // _LEAST_SHARE))
        share = self._make(-(-count // actors), num_threads=1)
        horizon = self.settings.horizon
        self._collector = RemoteCollector(ray, actors, share, horizon, self._collecting_seed)

    def iterate(self) -> dict[str, float]:
        """One rollout and one update. Returns figures, by `group/name`."""
        if self._collector is None:
            self._collector = Collector(self.envs, self.settings.horizon, self._collecting_seed)
        experience = self._collector.collect(self.policy())
        learning = self._learner.update(experience.batch)
        steps = experience.batch.reward.size
        self.steps += steps
        self.iterations += 1
        self.step_seconds = experience.seconds * experience.collectors / steps
        figures = {
            "rollout/steps_per_second": steps / experience.seconds,
            "rollout/reward": float(experience.batch.reward.mean()),
            **{f"info/{key}": value for key, value in experience.infos.items()},
            **{f"update/{key}": value for key, value in learning.items()},
        }
        if len(experience.returns):
            figures["episode/return"] = float(np.mean(experience.returns))
            figures["episode/length"] = float(np.mean(experience.lengths))
        return figures

    def policy(self) -> Policy:
        agent = self.agent
        weights = itertools.chain(*agent.actor.layers)
        return self._stages._with_weights(weights, agent.moments["actor"], agent.log_std)

    def policy_to_keep(self) -> Policy:
        """With a record of how it was made."""
        facts = {"seed": self._seed, "steps": self.steps, **dataclasses.asdict(self.settings)}
        return self.policy()._with_training(facts)

    def evaluate(self, episodes: int) -> dict[str, float]:
        envs = self.evaluation_envs(episodes)
        return evaluate(envs, self.policy(), seed_of(self._seed, _EVALUATING))

    def checkpoint(self) -> Checkpoint:
        tensors = {"actor": self.agent.actor.state, "critic": self.agent.critic.state}
        facts = {
            "task": self._task,
            "settings": dataclasses.asdict(self.settings),
            "steps": self.steps,
            "iterations": self.iterations,
            "updates": self.agent.actor.updates,
            "actor_rate": self._learner.actor_rate,
            "moments": {name: moments.to_json() for name, moments in self.agent.moments.items()},
        }
        return Checkpoint(tensors, facts)

    def _restore(self, checkpoint: Checkpoint) -> None:
        tensors, facts = checkpoint
        for key, own in self._task.items():
            if facts["task"][key] != own:
                raise ValueError(
                    f"the checkpoint is of another task: its {key} {facts['task'][key]}, not {own}"
                )
        for key in ("actor", "critic", "activation"):
            if getattr(Settings.from_dict(facts["settings"]), key) != getattr(self.settings, key):
                raise ValueError(f"a resumed run cannot change {key}")
        for name, network in (("actor", self.agent.actor), ("critic", self.agent.critic)):
            network.state.copy_(tensors[name])
            network.updates = facts["updates"]
        for name, text in facts["moments"].items():
            self.agent.moments[name] = RunningMoments.from_json(text)
            self.agent.moments[name].frozen = False
        self._learner.actor_rate = facts["actor_rate"]
        self.steps, self.iterations = facts["steps"], facts["iterations"]
