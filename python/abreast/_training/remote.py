"""Training on Ray. Each actor has a learner and a share of the environments.

The samples stay where they were collected. For each minibatch the actors send their gradients, and
every learner takes the same step with the sum.
"""

from __future__ import annotations

import itertools
import pickle
import sys
from typing import Any, NamedTuple

import numpy as np

from abreast import _core
from abreast._policies import Policy
from abreast._training.rollout import native_of

_START_SECONDS = 60  # for an actor to be placed, while there is no other to go on with
_MOST_EMPTY_ROUNDS = 3


def seed_of(*path: int) -> int:
    """Paths that differ anywhere give unrelated seeds."""
    sequence = np.random.SeedSequence(path[0], spawn_key=path[1:])
    return int(sequence.generate_state(1, np.uint64)[0] >> np.uint64(1))


class Replica(NamedTuple):
    """What makes a learner, on any machine."""

    stages: Policy
    settings: dict[str, Any]
    teacher: tuple[Policy, list[int]] | None = None

    def build(self, envs: Any, **changes: Any) -> _core.Learner:
        learner = _core.Learner(native_of(envs), self.stages._native, {**self.settings, **changes})
        if self.teacher is not None:
            learner.set_teacher(self.teacher[0]._native, self.teacher[1])
        return learner


class _Worker:
    """The environments arrive pickled, so that no other machine needs the robot's files."""

    def __init__(self, envs: bytes, replica: Replica, seed: int) -> None:
        self._envs = pickle.loads(envs)
        self._envs.reset(seed=seed)
        self._learner = replica.build(self._envs, seed=seed, num_threads=1)

    def ready(self) -> None:
        """Answers once the actor has started."""

    def collect(self, state: tuple[Any, ...], pace: float, imitates: bool) -> Any:
        """Starting from the driver's state lets a newcomer join, and processors differ."""
        self._learner.set_state(*state)
        self._learner.collect(native_of(self._envs), pace, imitates)
        return self._learner.totals()

    def first_gradient(self, totals: Any, pace: float, imitates: bool) -> Any:
        self._learner.begin_update(totals, pace, imitates)
        return self._learner.gradient(0)

    def next_gradient(self, step: int, last: Any) -> Any:
        self._learner.descend(step - 1, last)
        return self._learner.gradient(step)


class _NoActorError(Exception):
    pass


class Cluster:
    """Each actor has a copy of `envs`, and a seed that no other actor ever had.

    A lost actor costs its share of one iteration. Training goes on without it while another starts.
    """

    def __init__(self, ray: Any, workers: int, envs: Any, replica: Replica, seed: int) -> None:
        self._ray = ray
        self._lost = (ray.exceptions.RayActorError, ray.exceptions.ObjectLostError)
        self._actor_class = ray.remote(num_cpus=1, scheduling_strategy="SPREAD")(_Worker)
        self._arguments = ray.put(ray.cloudpickle.dumps(envs)), ray.put(replica)
        self._seeds = (seed_of(seed, index) for index in itertools.count())
        self._working: list[Any] = []
        self._starting: dict[Any, Any] = {}  # actors, by their answer to ready()
        self._cause = (
            f"none started within {_START_SECONDS} s; each needs a free CPU of the cluster"
        )
        for _ in range(workers):
            self._start_one()
        self._admit(len(self._starting), _START_SECONDS)

    def iterate(self, learner: _core.Learner, pace: float, imitates: bool) -> None:
        """Brings `learner`, which collects nothing itself, through one update with the others."""
        state = learner.state()
        for _ in range(_MOST_EMPTY_ROUNDS):
            self._admit(1, 0 if self._working else _START_SECONDS)
            if not self._working:
                break
            try:
                totals = self._sum("collect", self._ray.put(state), pace, imitates)
                learner.begin_update(totals, pace, imitates)
                gradient = self._sum("first_gradient", totals, pace, imitates)
                learner.descend(0, gradient)
                for step in range(1, learner.steps_per_update()):
                    gradient = self._sum("next_gradient", step, gradient)
                    learner.descend(step, gradient)
            except _NoActorError:
                learner.set_state(*state)
            else:
                return learner.end_update()
        raise ConnectionError(f"there is no Ray actor to train with: {self._cause}")

    def _start_one(self) -> None:
        actor = self._actor_class.remote(*self._arguments, next(self._seeds))
        self._starting[actor.ready.remote()] = actor

    def _admit(self, wanted: int, seconds: float) -> None:
        if self._starting:
            answers, _ = self._ray.wait([*self._starting], num_returns=wanted, timeout=seconds)
            ready = [answer for answer in self._starting if answer in answers]  # in a fixed order
            self._working += [self._starting.pop(answer) for answer in ready]

    def _sum(self, method: str, *arguments: Any) -> Any:
        """Of the answers of all the actors that give one."""
        parts = []
        for actor, answer in [(a, getattr(a, method).remote(*arguments)) for a in self._working]:
            try:
                parts.append(self._ray.get(answer))
            except self._lost as error:
                self._cause = str(error).strip().splitlines()[-1]
                print("A Ray actor was lost; starting another.", file=sys.stderr)
                self._working.remove(actor)
                self._start_one()
        if not parts:
            raise _NoActorError
        return sum(parts[1:], parts[0])
