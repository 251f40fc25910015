"""The native learner on one task, and what must be kept of it to go on later."""

from __future__ import annotations

import dataclasses
import functools
import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from abreast._policies import Policy, meaning
from abreast._policies.layers import Layer
from abreast._tasks.own.task import ID as TASK_ID
from abreast._training import starting
from abreast._training.checkpoint import Checkpoint
from abreast._training.mirrors import mirrors_of
from abreast._training.remote import Cluster, Replica, seed_of
from abreast._training.rollout import native_of
from abreast._training.settings import Settings
from abreast._training.source import Source
from abreast._training.symmetry import AsymmetryError

# A run's independent uses of its seed.
_LEARNING, _COLLECTING, _EVALUATING = range(3)
_LEAST_SHARE = 64  # environments that are worth an actor's round trip
_SLOWEST_PACE = 0.02
# Of an actor that is ahead of its critic. It adapts upwards over a dozen iterations.
_CAUTIOUS_RATE = 1e-5
_MOMENTS = ("actor", "critic", "returns")
_FIXED_ON_RESUMING = ("actor", "critic", "activation", "recurrent", "symmetry")


class State(NamedTuple):
    """As `LearnerState` in C++."""

    actor: NDArray[np.float32]
    critic: NDArray[np.float32]
    moments: list[str]
    updates: int
    iterations: int
    actor_rate: float


def _half_ranges(envs: Any) -> NDArray[np.float64]:
    """Of the actions worth exploring. A task file scales them for 1, however far off its clip."""
    space = envs.single_action_space
    halves = (space.high.astype(float) - space.low) / 2
    scaled = isinstance(envs._recipe["settings"], str) or bool(
        getattr(getattr(envs, "_own_terms", None), "action", None)
    )
    return np.where((halves > 0) & (halves <= (1 if scaled else 1e6)), halves, 1)


class Trainer:
    def __init__(self, source: Source, settings: Settings, seed: int) -> None:
        self.source, self._seed = source, seed
        self.envs = envs = source.given or source.make(settings.num_envs)
        self._batch_of = functools.cache(source.make)
        self.evaluation_seed = seed_of(seed, _EVALUATING)
        self.steps = 0
        self.machines = 1  # Ray actors that share an iteration
        self.asymmetry = ""  # why symmetry is not used, though the settings ask for it
        mirrors = None
        try:
            mirrors = mirrors_of(envs) if settings.symmetry else None
        except AsymmetryError as error:
            self.asymmetry = str(error)
        self.settings = dataclasses.replace(settings, symmetry=mirrors is not None)

        log_std = np.log(_half_ranges(envs) * settings.initial_std)
        idle = Layer("linear", weight=np.zeros((len(log_std), envs.layout.size), np.float32))
        self._replica = Replica(
            self._policy_of([idle], log_std=log_std),
            {
                **dataclasses.asdict(settings),
                "mirrors": mirrors and [[part.tolist() for part in each] for each in mirrors],
                "least_std_share": settings.min_std / settings.initial_std,
                "seed": seed_of(seed, _LEARNING),
                "num_threads": source.num_threads,
            },
        )
        self._learner = self._replica.build(envs)
        self._cluster: Cluster | None = None
        self._has_reset = False

    def evaluation_envs(self, count: int) -> Any:
        """As if they were new: a reset alone would keep a curriculum's level."""
        envs = self._batch_of(count)
        if self.source.env_id == TASK_ID:
            for name, shape in envs._state_shapes().items():
                native_of(envs).set_task_state(name, np.zeros((count, *shape)))
        return envs

    def start_from(self, policy: Policy) -> None:
        """The settings must have the policy's architecture."""
        state = self._state()
        actor = state.actor.reshape(3, -1)
        actor[0] = starting.parameters_of(policy, self._learner.policy().log_std())
        state.moments[0] = starting.statistics_of(policy)
        self._learner.set_state(*state._replace(actor_rate=_CAUTIOUS_RATE))

    def learn_from(self, teacher: Policy) -> None:
        columns = starting.teacher_columns(teacher, self.envs)
        self._replica = self._replica._replace(teacher=(teacher, columns))
        self._learner.set_teacher(teacher._native, columns)
        state = self._state()
        if self.steps == 0 and len(log_std := teacher._native.log_std()):
            state.actor.reshape(3, -1)[0, -len(log_std) :] = log_std
        self._learner.set_state(*state._replace(actor_rate=_CAUTIOUS_RATE))

    def share_with(self, ray: Any, actors: int | None) -> None:
        """Shares the environments out among actors of the cluster that `ray` has joined."""
        count, cpus = self.settings.num_envs, int(ray.cluster_resources().get("CPU", 1))
        actors = actors or max(1, min(cpus, count // _LEAST_SHARE))
        share = self.source.make(-(-count // actors), num_threads=1)
        state, self._learner = self._state(), self._replica.build(share)
        self._learner.set_state(*state)
        self._cluster = Cluster(ray, actors, share, self._replica, self._collecting_seed())
        self.machines = actors

    def iterate(self, done: float = 0.0) -> dict[str, float]:
        """One rollout and one update, with this share of the budget spent. Returns figures."""
        settings = self.settings
        left = (1 - done) / settings.anneal if settings.anneal else 1
        pace = min(max(left, _SLOWEST_PACE), 1)
        imitates = self._replica.teacher is not None and done < settings.imitation
        if self._cluster is not None:
            self._cluster.iterate(self._learner, pace, imitates)
        else:
            if not self._has_reset:
                self.envs.reset(seed=self._collecting_seed())
                self._has_reset = True
            self.envs._refresh()
            try:
                self._learner.iterate(native_of(self.envs), pace, imitates)
            finally:
                self.envs._follow_native()
        figures = self._learner.figures()
        steps = int(figures.pop("rollout/steps"))
        self.steps += steps
        figures["rollout/steps_per_second"] = steps * self.machines / figures.pop("rollout/seconds")
        return figures

    def policy(self) -> Policy:
        """With the task's present stages, and a record of how it was made."""
        learnt = Policy._of(self._learner.policy())
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Making the trainer gave them all.
            fixed = self._policy_of(learnt._layers)._native.settings()
        facts = {"seed": self._seed, "steps": self.steps, **dataclasses.asdict(self.settings)}
        if placement := meaning.placement_of(self.envs):
            facts["placement"] = placement
        return Policy._of(learnt._native.with_settings(fixed))._with_training(facts)

    def checkpoint(self) -> Checkpoint:
        state = self._state()
        if not (np.isfinite(state.actor).all() and np.isfinite(state.critic).all()):
            raise ValueError("training diverged: a weight is not finite; try a lower learning_rate")
        tensors = {"actor": state.actor.reshape(3, -1), "critic": state.critic.reshape(3, -1)}
        facts = {
            "task": self._task(),
            "meaning": self._meaning(),
            "settings": dataclasses.asdict(self.settings),
            "steps": self.steps,
            "iterations": state.iterations,
            "updates": state.updates,
            "actor_rate": state.actor_rate,
            "moments": dict(zip(_MOMENTS, state.moments, strict=True)),
        }
        return Checkpoint(tensors, facts)

    def resume(self, checkpoint: Checkpoint, beside: Policy | None) -> None:
        """`beside` is the checkpoint's policy, which knows the task better than version 1 does."""
        tensors, facts = checkpoint
        for key, own in self._task().items():
            if facts["task"][key] != own:
                raise ValueError(
                    f"the checkpoint is of another task: its {key} {facts['task'][key]}, not {own}"
                )
        stored = facts.get("meaning") or (beside and meaning.of_policy(beside))
        if not stored:
            warnings.warn(
                "the checkpoint's policy file is not beside it, so only the names and sizes of its"
                " observations were compared with the task's",
                stacklevel=2,
            )
        for difference in meaning.differences(stored, self._meaning()) if stored else ():
            raise ValueError(f"the checkpoint is of another task: {difference}")
        earlier = Settings.from_dict(facts["settings"])
        # Weights that were tied may come apart, but free ones cannot be tied.
        earlier = dataclasses.replace(earlier, symmetry=earlier.symmetry and self.settings.symmetry)
        for key in _FIXED_ON_RESUMING:
            if getattr(earlier, key) != getattr(self.settings, key):
                raise ValueError(f"a resumed run cannot change {key}")
        moments = [facts["moments"][name] for name in _MOMENTS]
        counts = facts["updates"], facts["iterations"], facts["actor_rate"]
        self._learner.set_state(tensors["actor"], tensors["critic"], moments, *counts)
        self.steps = int(facts["steps"])

    def _state(self) -> State:
        return State(*self._learner.state())

    def _collecting_seed(self) -> int:
        return seed_of(self._seed, _COLLECTING, self._state().iterations)

    def _policy_of(self, layers: list[Layer], log_std: Any = None) -> Policy:
        return Policy._from_layers(
            layers,
            self.envs,
            log_std=log_std,
            observation_clip=self.settings.observation_clip,
            epsilon=starting.EPSILON,
            simulation_only=True,
        )

    def _critic_layout(self) -> Any:
        return getattr(self.envs, "critic_layout", None) or self.envs.layout

    def _task(self) -> dict[str, Any]:
        layout = self.envs.layout
        return {
            "id": self.source.env_id,
            "observations": [str(path) for path in layout.paths],
            "sizes": [
                layout.size,
                self._critic_layout().size,
                *self.envs.single_action_space.shape,
            ],
        }

    def _meaning(self) -> meaning.Meaning:
        critic = meaning.parts_of(self._critic_layout())
        own = meaning.of_task(self.envs) | meaning.formulas_of_task(self.envs)
        return {**own, "critic's observation": critic}
