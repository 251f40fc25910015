"""Gathers experience on Ray actors."""

from __future__ import annotations

import itertools
import pickle
import sys
from typing import Any

import numpy as np

from abreast._policies import Policy
from abreast._structured.batch import Batch
from abreast._training.collector import Collector, Experience, seed_of

_START_SECONDS = 60  # for an actor to be placed, while there is no other to go on with
_MOST_EMPTY_ROUNDS = 3


class _Worker:
    """The environments arrive pickled, so that no other machine needs the robot's files."""

    def __init__(self, envs: bytes, horizon: int, seed: int) -> None:
        self._collector = Collector(pickle.loads(envs), horizon, seed)

    def ready(self) -> None:
        """Answers once the actor has started."""

    def collect(self, policy: Policy) -> Experience:
        return self._collector.collect(policy)


class RemoteCollector:
    """Each actor has a copy of `envs`, and a seed that no other actor ever had.

    A lost actor costs its share of one rollout. Training goes on without it while another starts.
    """

    def __init__(self, ray: Any, workers: int, envs: Any, horizon: int, seed: int) -> None:
        self._ray = ray
        self._lost = (ray.exceptions.RayActorError, ray.exceptions.ObjectLostError)
        self._actor_class = ray.remote(num_cpus=1, scheduling_strategy="SPREAD")(_Worker)
        self._arguments = ray.put(pickle.dumps(envs)), horizon
        self._seeds = (seed_of(seed, index) for index in itertools.count())
        self._working: list[Any] = []
        self._starting: dict[Any, Any] = {}  # actors, by their answer to ready()
        for _ in range(workers):
            self._start_one()
        self._admit(len(self._starting), _START_SECONDS)

    def _start_one(self) -> None:
        actor = self._actor_class.remote(*self._arguments, next(self._seeds))
        self._starting[actor.ready.remote()] = actor

    def _admit(self, wanted: int, seconds: float) -> None:
        if self._starting:
            answers, _ = self._ray.wait([*self._starting], num_returns=wanted, timeout=seconds)
            self._working += [self._starting.pop(answer) for answer in answers]

    def collect(self, policy: Policy) -> Experience:
        shared = self._ray.put(policy)
        cause = f"none started within {_START_SECONDS} s; each needs a free CPU of the cluster"
        for _ in range(_MOST_EMPTY_ROUNDS):
            self._admit(1, 0 if self._working else _START_SECONDS)
            if not self._working:
                break
            parts = []
            for actor, answer in [(a, a.collect.remote(shared)) for a in self._working]:
                try:
                    parts.append(self._ray.get(answer))
                except self._lost as error:
                    cause = str(error).strip().splitlines()[-1]
                    print("A Ray actor was lost; starting another.", file=sys.stderr)
                    self._working.remove(actor)
                    self._start_one()
            if parts:
                return _joined(parts)
        raise ConnectionError(f"there is no Ray actor to collect with: {cause}")


def _joined(parts: list[Experience]) -> Experience:
    batches, returns, lengths, infos, seconds, collectors = zip(*parts, strict=True)
    return Experience(
        Batch({key: np.concatenate([b[key] for b in batches], 1) for key in batches[0].keys()}),  # noqa: SIM118
        np.concatenate(returns),
        np.concatenate(lengths),
        {key: float(np.mean([info[key] for info in infos])) for key in infos[0]},
        max(seconds),
        sum(collectors),
    )
