"""Wrappers that are themselves a ResettablePOMDP."""

from __future__ import annotations

import copy
import math
from typing import Any, Generic, cast

import gymnasium as gym
from gymnasium.utils import RecordConstructorArgs

from abreast.seals._pomdp import Action, Observation, ResettablePOMDP, State

_ADDED_BY_MAKE = (
    gym.wrappers.TimeLimit,
    gym.wrappers.OrderEnforcing,
    gym.wrappers.PassiveEnvChecker,
)


class POMDPWrapper(
    gym.Wrapper[Observation, Action, Any, Any],
    ResettablePOMDP[State, Observation, Action],
    Generic[State, Observation, Action],
):
    """Override any of the model methods: `reset` and `step` follow them, and so cannot disagree.

    `env` is a ResettablePOMDP, bare or from `gym.make`, whose time limit is kept. Other wrappers
    have no model, and go outside this one.
    """

    _steps_through = False

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        if not isinstance(getattr(env, "unwrapped", None), ResettablePOMDP):
            raise ValueError(f"{type(self).__name__} needs a ResettablePOMDP, not {env}")
        gym.Wrapper.__init__(self, env)
        layers = [env]
        while isinstance(layers[-1], gym.Wrapper):
            layers.append(layers[-1].env)
        self._time_limit = math.inf
        for layer in layers:
            if isinstance(layer, gym.wrappers.TimeLimit):
                self._time_limit = min(self._time_limit, layer._max_episode_steps)
            if not self._steps_through and not isinstance(
                layer, (ResettablePOMDP, *_ADDED_BY_MAKE)
            ):
                raise ValueError(
                    f"{type(layer).__name__} has no model: put it outside {type(self).__name__}"
                )
        self._model: ResettablePOMDP[State, Any, Any] = next(
            layer for layer in layers if isinstance(layer, ResettablePOMDP)
        )
        self.state_space = self._model.state_space

    def initial_state(self) -> State:
        return self._model.initial_state()

    def transition(self, state: State, action: Action) -> State:
        return self._model.transition(state, action)

    def reward(self, state: State, action: Action, new_state: State) -> float:
        return self._model.reward(state, action, new_state)

    def terminal(self, state: State, n_actions_taken: int) -> bool:
        return self._model.terminal(state, n_actions_taken)

    def obs_from_state(self, state: State) -> Observation:
        return cast("Observation", self._model.obs_from_state(state))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        return ResettablePOMDP.reset(self, seed=seed, options=options)

    def step(self, action: Action) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        observation, reward, terminated, _, info = ResettablePOMDP.step(self, action)
        return observation, reward, terminated, self.n_actions_taken >= self._time_limit, info

    def render(self) -> Any:
        return self._model.render()


class ExposePOMDPStateWrapper(
    POMDPWrapper[State, State, Action], RecordConstructorArgs, Generic[State, Observation, Action]
):
    """Shows the state in place of the observation. Any wrappers may lie inside this one."""

    _steps_through = True

    def __init__(self, env: gym.Env[Observation, Action]) -> None:
        RecordConstructorArgs.__init__(self)
        super().__init__(env)
        self.observation_space = self.state_space

    def obs_from_state(self, state: State) -> State:
        return state

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[State, dict[str, Any]]:
        _, info = self.env.reset(seed=seed, options=options)
        return copy.deepcopy(self.state), info

    def step(self, action: Action) -> tuple[State, float, bool, bool, dict[str, Any]]:
        _, reward, terminated, truncated, info = self.env.step(action)
        return copy.deepcopy(self.state), float(reward), terminated, truncated, info
