"""Tells whether a wrapper of Stable-Baselines3 leaves observations and actions as they are."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np
from stable_baselines3.common import vec_env

from abreast import tree

_KNOWN = (vec_env.VecMonitor, vec_env.VecCheckNan, vec_env.VecVideoRecorder)
# Observations of these sizes show a scale, an offset, a clip and a delay alike.
_SPREADS = (1.0, 1e-3, 1e4, 1.0, 30.0)


def is_idle(wrapper: vec_env.VecEnvWrapper) -> bool:
    """Whether the wrapper leaves observations and actions unchanged.

    An unknown wrapper is tested by stepping a copy of it around a fake environment.
    """
    if isinstance(wrapper, vec_env.VecNormalize):
        return not wrapper.norm_obs
    if isinstance(wrapper, _KNOWN):
        return True
    inner = wrapper.venv
    if any(
        getattr(wrapper, name).shape != getattr(inner, name).shape
        for name in ("observation_space", "action_space")
    ):
        return False
    try:
        # A wrapper without its attributes recurses for ever, so deepcopy cannot make one itself.
        stand_in, twin = _StandIn(inner), object.__new__(type(wrapper))
        members = wrapper.class_attributes
        copies = {id(inner): stand_in, id(wrapper): twin, id(members): members}
        vars(twin).update(copy.deepcopy(vars(wrapper), copies))
        return _passes_all_on(twin, stand_in)
    except Exception:  # The user's code may raise anything.
        return False


def _passes_all_on(wrapper: Any, stand_in: _StandIn) -> bool:
    same = _are_equal(wrapper.reset(), stand_in.observation)
    space = stand_in.action_space
    for _ in _SPREADS:
        shape = (stand_in.num_envs, *space.shape)
        action = stand_in.random.normal(size=shape).clip(space.low, space.high).astype(space.dtype)
        same &= _are_equal(wrapper.step(action.copy())[0], stand_in.observation)
        same &= _are_equal(stand_in.action, action)
    return same


def _are_equal(one: Any, other: Any) -> bool:
    return all(tree.flatten(tree.map_structure(np.array_equal, one, other)))


class _StandIn:
    """Gives random observations, and keeps the latest with the action that it was given."""

    def __init__(self, venv: Any) -> None:
        self.num_envs, self.render_mode = venv.num_envs, None
        self.observation_space, self.action_space = venv.observation_space, venv.action_space
        self.random = np.random.default_rng(0)
        self.observation: Any = None
        self.action: Any = None
        self._spreads = iter(_SPREADS)

    def reset(self) -> Any:
        return self._observe(1.0)

    def step_async(self, action: Any) -> None:
        self.action = action

    def step_wait(self) -> Any:
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        reward, done = np.zeros(self.num_envs, np.float32), np.zeros(self.num_envs, bool)
        return self._observe(next(self._spreads)), reward, done, infos

    def step(self, action: Any) -> Any:
        self.step_async(action)
        return self.step_wait()

    def _observe(self, spread: float) -> Any:
        def draw(space: Any) -> Any:
            if hasattr(space, "keys"):
                return {key: draw(child) for key, child in space.items()}
            return self.random.normal(0, spread, (self.num_envs, *space.shape)).astype(space.dtype)

        self.observation = draw(self.observation_space)
        return copy.deepcopy(self.observation)
