"""Environments that are defined by a model, which can be asked about any state."""

from __future__ import annotations

import abc
import copy
from typing import Any, Generic, TypeVar, cast

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from abreast.seals import _pictures
from abreast.seals._checks import member

State = TypeVar("State")
Observation = TypeVar("Observation")
Action = TypeVar("Action")


class NoEpisodeError(gym.error.ResetNeeded, RuntimeError):
    """Gymnasium raises the first, and seals the second."""


class ResettablePOMDP(gym.Env[Observation, Action], abc.ABC, Generic[State, Observation, Action]):
    """A partly observed decision process whose state can be read and set.

    A subclass sets `state_space`, `observation_space` and `action_space`, and writes the five
    model methods. These may draw from `np_random`, and must change neither their arguments nor
    the episode in progress.
    """

    metadata = {"render_modes": ["human", "ansi", "rgb_array"], "render_fps": 4}  # noqa: RUF012
    state_space: spaces.Space[State]

    # Named as in seals, whose subclasses may use these, and any other name for their own ends.
    _cur_state: State | None = None
    _n_actions_taken: int | None = None

    def __init__(self, render_mode: str | None = None) -> None:
        modes = self.metadata["render_modes"]
        if render_mode is not None and render_mode not in modes:
            raise ValueError(f"render_mode={render_mode!r}: it must be one of {', '.join(modes)}")
        self.render_mode = render_mode

    @abc.abstractmethod
    def initial_state(self) -> State:
        """Draws a state in which an episode starts."""

    @abc.abstractmethod
    def transition(self, state: State, action: Action) -> State:
        """Draws the state that follows."""

    @abc.abstractmethod
    def reward(self, state: State, action: Action, new_state: State) -> float:
        """The reward for a step from `state` to `new_state`."""

    @abc.abstractmethod
    def terminal(self, state: State, n_actions_taken: int) -> bool:
        """Whether an episode ends on reaching this state after so many steps."""

    @abc.abstractmethod
    def obs_from_state(self, state: State) -> Observation:
        """Draws what the agent sees of a state."""

    @property
    def _innermost(self) -> ResettablePOMDP[State, Any, Any]:
        """The one that keeps the episode, so that its wrappers agree with it."""
        return cast("ResettablePOMDP[State, Any, Any]", self.unwrapped)

    @property
    def state(self) -> State:
        """The present state. Assign to it to go on from another."""
        if self._innermost._cur_state is None:
            raise NoEpisodeError("there is no state yet: call reset() first")
        return self._innermost._cur_state

    @state.setter
    def state(self, state: State) -> None:
        self._innermost._cur_state = member("the state", state, self.state_space)

    @property
    def n_actions_taken(self) -> int:
        """Steps since the last reset."""
        if self._innermost._n_actions_taken is None:
            raise NoEpisodeError("no episode has begun: call reset() first")
        return self._innermost._n_actions_taken

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        gym.Env.reset(self._innermost, seed=seed)
        self.state = self.initial_state()
        self._innermost._n_actions_taken = 0
        return self._observe(), {}

    def step(self, action: Action) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        steps, old_state = self.n_actions_taken + 1, self.state
        action = member("the action", action, self.action_space)
        self.state = self.transition(old_state, action)
        observation = self._observe()
        reward = float(self.reward(old_state, action, self.state))
        self._innermost._n_actions_taken = steps
        info = {"old_state": old_state, "new_state": copy.deepcopy(self.state)}
        return observation, reward, bool(self.terminal(self.state, steps)), False, info

    def _observe(self) -> Observation:
        if self.render_mode == "human":
            self.render()
        return copy.deepcopy(self.obs_from_state(self.state))

    def render(self) -> Any:
        """The state as a picture or a line of text. The "human" mode prints that line."""
        if self.render_mode is None:
            gym.logger.warn("render() draws nothing unless you pass render_mode to gym.make")
            return None
        if self.render_mode == "rgb_array":
            return _pictures.enlarge(self._picture())
        text = f"state {self.state}"
        if self.render_mode == "ansi":
            return text
        print(text)
        return None

    def _picture(self) -> _pictures.Picture:
        values = np.asarray(spaces.flatten(self.state_space, self.state), float)
        return _pictures.bars(0.5 + 0.5 * np.tanh(values))


class ResettableMDP(ResettablePOMDP[State, State, Action], Generic[State, Action]):
    """A task whose state is observed. A subclass sets only `state_space` and `action_space`."""

    @property
    def observation_space(self) -> spaces.Space[State]:  # type: ignore[override]
        return self.state_space

    def obs_from_state(self, state: State) -> State:
        return state
