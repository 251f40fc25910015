"""The checks of abreast.testing under seals' names and arguments, and its helpers for tests."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from abreast import testing
from abreast._base.arguments import whole_number
from abreast.seals._checks import member
from abreast.seals._pomdp import NoEpisodeError

__all__ = [
    "CountingEnv",
    "make_env_fixture",
    "matches_list",
    "test_premature_step",
    "test_rollout_schema",
    "test_seed",
]

_Env = gym.Env[Any, Any]


def make_env_fixture(skip_fn: Callable[[str], Any]) -> Callable[[str], Iterator[_Env]]:
    """A fixture's function, which makes and closes an id. A missing package goes to `skip_fn`."""

    def fixture(env_name: str) -> Iterator[_Env]:
        try:
            env = gym.make(env_name)
        except (ImportError, gym.error.DependencyNotInstalled) as error:
            skip_fn(str(error))
            raise
        with env:
            yield env

    return fixture


def matches_list(env_name: str, patterns: Iterable[str]) -> bool:
    """Whether the name starts with a match of one of these regular expressions."""
    return any(re.match(pattern, env_name) for pattern in patterns)


def test_seed(
    env: _Env,
    env_name: str,
    deterministic_envs: Iterable[str],
    rollout_len: int = 10,
    num_seeds: int = 100,
) -> None:
    """`check_seeding`, as deterministic if the name matches one of `deterministic_envs`."""
    deterministic = matches_list(env_name, deterministic_envs)
    testing.check_seeding(env, deterministic=deterministic, steps=rollout_len, seeds=num_seeds + 1)


def test_rollout_schema(
    env: _Env,
    steps_after_terminated: int = 10,
    max_steps: int = 10_000,
    check_episode_ends: bool = True,
) -> None:
    """`check_rollout_schema`."""
    testing.check_rollout_schema(
        env,
        max_steps=max_steps,
        must_end=check_episode_ends,
        steps_after_end=steps_after_terminated if check_episode_ends else 0,
    )


def test_premature_step(env: _Env, skip_fn: Any = None, raises_fn: Any = None) -> None:
    """`check_step_before_reset`, which needs neither function."""
    testing.check_step_before_reset(env)


class CountingEnv(gym.Env[NDArray[np.float32], Any]):
    """Step t shows t and earns 10 t. The episode terminates at step `episode_length`."""

    def __init__(self, episode_length: int = 5) -> None:
        self.episode_length = whole_number("episode_length", episode_length, 1)
        self.observation_space = gym.spaces.Box(0, np.inf, ())
        self.action_space = gym.spaces.Box(0, np.inf, ())
        self._count: int | None = None

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        super().reset(seed=seed)
        self._count = 0
        return np.zeros((), np.float32), {}

    def step(self, action: Any) -> tuple[NDArray[np.float32], float, bool, bool, dict[str, Any]]:
        if self._count is None:
            raise NoEpisodeError("no episode has begun: call reset() first")
        if self._count == self.episode_length:
            raise ValueError("the episode is over: call reset() first")
        member("the action", action, self.action_space)
        count = self._count = self._count + 1
        return np.array(count, np.float32), 10.0 * count, count == self.episode_length, False, {}
