"""Gathers experience from one batch of environments."""

from __future__ import annotations

import time
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from abreast._policies import Policy
from abreast._structured.batch import Batch
from abreast._training.rollout import rollout


class Experience(NamedTuple):
    """A rollout, the episodes that ended in it, and the mean of each number in its infos."""

    batch: Batch
    returns: NDArray[np.float64]
    lengths: NDArray[np.float64]
    infos: dict[str, float]
    seconds: float
    collectors: int = 1  # that worked side by side for that long


def seed_of(*path: int) -> int:
    """Paths that differ anywhere give unrelated seeds."""
    sequence = np.random.SeedSequence(path[0], spawn_key=path[1:])
    return int(sequence.generate_state(1, np.uint64)[0] >> np.uint64(1))


def episode_limit(envs: Any) -> int:
    return int(envs._recipe["max_episode_steps"])


class Collector:
    def __init__(self, envs: Any, horizon: int, seed: int) -> None:
        self._envs, self._horizon = envs, horizon
        envs.reset(seed=seed)
        self._totals = np.zeros((2, envs.num_envs))  # of each running episode: return and length
        self._rollouts = 0
        # Robots that all began together would fill each rollout with one phase of the task. So
        # each has its first episode cut short, after this many rollouts.
        self._first_cut = np.arange(envs.num_envs) * episode_limit(envs) // envs.num_envs // horizon

    def collect(self, policy: Policy) -> Experience:
        start = time.monotonic()
        batch = rollout(self._envs, policy, self._horizon)
        finished = []
        for reward, ended in zip(batch.reward, batch.terminated | batch.truncated, strict=True):
            self._totals[0] += reward
            self._totals[1] += 1
            finished.append(self._totals[:, ended])
            self._totals[:, ended] = 0

        self._rollouts += 1
        if (cut := self._first_cut == self._rollouts).any():
            self._envs.reset(options={"reset_mask": cut})
            self._totals[:, cut] = 0
        infos = {key: float(x.mean()) for key, x in batch.pop("info").items() if x.ndim == 2}
        batch.pop("action")
        returns, lengths = np.concatenate(finished, axis=1)
        return Experience(batch, returns, lengths, infos, time.monotonic() - start)
