"""An environment, or a batch, behind DeepMind's `dm_env` interface."""

from __future__ import annotations

from typing import Any

import dm_env
import gymnasium as gym
import numpy as np
from dm_env import StepType, specs
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv


class DmEnv(dm_env.Environment):  # type: ignore[misc]
    """A Gymnasium `Env` or `VectorEnv` as a `dm_env.Environment`. `seed` is for the first reset.

    A termination has discount 0, and a time limit discount 1. The step after a last one ignores its
    action and starts an episode. For a batch, every field and spec has the batch's axis, and a
    first step has reward 0 and discount 1 in place of None. `info` is the latest of Gymnasium's.
    """

    def __init__(self, env: gym.Env[Any, Any] | VectorEnv[Any, Any, Any], seed: Any = None) -> None:
        if not isinstance(env, gym.Env | VectorEnv):
            raise ValueError(f"expected a Gymnasium Env or VectorEnv, got {type(env).__name__}")
        self._shape = (env.num_envs,) if isinstance(env, VectorEnv) else ()
        mode = AutoresetMode(env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP))
        if self._shape and mode is not AutoresetMode.NEXT_STEP:
            raise ValueError(
                f"dm_env restarts on the next step, but autoreset_mode is {mode.value}"
            )
        self.env = env
        self.info: dict[str, Any] = {}
        self._seed = seed
        self._ended: Any = None

    def reset(self) -> Any:
        observation, self.info = self.env.reset(seed=self._seed)
        self._seed, self._ended = None, np.zeros(self._shape, bool)
        if not self._shape:
            return dm_env.restart(observation)
        first = np.full(self._shape, StepType.FIRST)
        return dm_env.TimeStep(first, np.zeros(self._shape), np.ones(self._shape), observation)

    def step(self, action: Any) -> Any:
        if self._ended is None or (not self._shape and self._ended):
            return self.reset()
        observation, reward, terminated, truncated, self.info = self.env.step(action)
        restarted, self._ended = self._ended, np.logical_or(terminated, truncated)
        kind = np.where(restarted, StepType.FIRST, StepType.MID + self._ended)
        return dm_env.TimeStep(
            kind if self._shape else StepType(int(kind)),
            np.asarray(reward, np.float64)[()],
            np.where(terminated, 0.0, 1.0)[()],
            observation,
        )

    def observation_spec(self) -> Any:
        return _spec(self.env.observation_space, "observation")

    def action_spec(self) -> Any:
        return _spec(self.env.action_space, "action")

    def reward_spec(self) -> Any:
        return specs.Array(self._shape, np.float64, "reward")

    def discount_spec(self) -> Any:
        return specs.BoundedArray(self._shape, np.float64, 0, 1, "discount")

    def close(self) -> None:
        self.env.close()


def _spec(space: gym.Space[Any], name: str) -> Any:
    if isinstance(space, spaces.Dict):
        return {key: _spec(child, f"{name}/{key}") for key, child in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(_spec(child, f"{name}/{key}") for key, child in enumerate(space))
    low: Any
    high: Any
    if isinstance(space, spaces.Box):
        low, high = space.low, space.high
        if np.isinf(low).all() and np.isinf(high).all():
            return specs.Array(space.shape, space.dtype, name)
    elif isinstance(space, spaces.Discrete):
        if space.start == 0:
            return specs.DiscreteArray(int(space.n), space.dtype, name)
        low, high = space.start, space.start + space.n - 1
    elif isinstance(space, spaces.MultiDiscrete):
        low, high = space.start, space.start + space.nvec - 1
    elif isinstance(space, spaces.MultiBinary):
        low, high = 0, 1
    else:
        raise ValueError(f"{name}: dm_env has no spec for a {type(space).__name__} space")
    return specs.BoundedArray(space.shape, space.dtype, low, high, name)
