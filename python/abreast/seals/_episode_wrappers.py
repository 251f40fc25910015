"""Wrappers that hide the ends of episodes, for a single or a vector environment.

What they wrap goes on until it is reset. A `TimeLimit` outside gives a single one its horizon.
"""

from __future__ import annotations

import copy
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode

from abreast import tree
from abreast._base import arguments
from abreast.seals import _batches
from abreast.seals._batches import Info, Rows
from abreast.seals._checks import member, number
from abreast.wrappers._either import EitherWrapper

Step = tuple[Any, Any, Any, Any, Info]


class HideTerminationWrapper(EitherWrapper):
    """Reports no termination, and with `hide_truncation` no truncation. It resets nothing.

    Use it on an environment that can go on after its end, or that resets itself.
    """

    def __init__(self, env: Any, hide_truncation: bool = False) -> None:
        super().__init__(env, hide_truncation=hide_truncation)
        self.hide_truncation = hide_truncation

    def step(self, action: Any) -> Step:
        obs, reward, _, truncated, info = self.env.step(action)
        return obs, reward, _never(self), _never(self) if self.hide_truncation else truncated, info


def _never(wrapper: EitherWrapper) -> Any:
    return np.zeros(wrapper._batch_shape, bool) if wrapper._is_vector else False


class _Endless(EitherWrapper):
    """Remembers which of the inner episodes are over, until they are reset."""

    def __init__(self, env: Any, **keywords: Any) -> None:
        super().__init__(env, **keywords)
        self._over = _never(self)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, Info]:
        # Read first, because Gymnasium's vector environments take it out of the options.
        mask = (options or {}).get("reset_mask") if self._is_vector else None
        obs, info = self.env.reset(seed=seed, options=options)
        if mask is None:
            self._over = _never(self)
            return obs, info
        self._over = self._over & ~arguments.real_array("reset_mask", mask, self._batch_shape)
        return self._shown(obs), info

    def step(self, action: Any) -> Step:
        obs, reward, info = (self._step_batch if self._is_vector else self._step_one)(action)
        return obs, reward, _never(self), _never(self), info

    def _step_one(self, action: Any) -> tuple[Any, Any, Info]:
        raise NotImplementedError

    def _step_batch(self, actions: Any) -> tuple[Any, Any, Info]:
        raise NotImplementedError

    def _shown(self, obs: Any) -> Any:
        """The batch's observations, with those of the episodes that are over held as they were."""
        return _batches.choose(self._over, self._held, obs) if self._over.any() else obs

    def _advance(self, actions: Any) -> tuple[Any, Any, Rows, Info, tuple[Any, Info] | None]:
        """One step in any autoreset mode, with the last observations of the episodes that ended.

        The final item is what their resets gave, unless those are left to the next step.
        """
        obs, reward, terminated, truncated, info = self.env.step(actions)
        ended, mode = np.logical_or(terminated, truncated), _batches.autoreset_mode(self.env)
        if not ended.any() or mode is AutoresetMode.NEXT_STEP:
            return obs, reward, ended, info, None
        if mode is AutoresetMode.SAME_STEP:
            last, step_info, reset_info = _batches.before_restart(self.env, ended, obs, info)
            return last, reward, ended, step_info, (obs, reset_info)
        # A reset may write to the arrays that the step returned.
        return copy.deepcopy(obs), reward, ended, info, _batches.restart(self.env, ended)

    _held: Any = None


class AutoResetWrapper(_Endless):
    """Starts a new episode whenever one ends, and reports neither termination nor truncation.

    By default the step that ends an episode returns the next one's first observation, and the last
    goes to `info["terminal_observation"]`. With `discard_terminal_observation=False` it returns the
    last, and the next step only resets: it ignores its action and earns `reset_reward`. Either way,
    the reset's info is `info["reset_info_dict"]`.
    """

    def __init__(
        self, env: Any, discard_terminal_observation: bool = True, reset_reward: float = 0.0
    ) -> None:
        super().__init__(
            env,
            discard_terminal_observation=discard_terminal_observation,
            reset_reward=reset_reward,
        )
        self.discard_terminal_observation = discard_terminal_observation
        self.reset_reward = number("reset_reward", reset_reward)
        if self._is_vector and discard_terminal_observation:
            _batches.require_restart(env, type(self).__name__)

    @property
    def previous_done(self) -> Any:
        """Whether the next step only resets. A batch has a flag for each environment."""
        return copy.copy(self._over)

    def _step_one(self, action: Any) -> tuple[Any, Any, Info]:
        if self._over:
            obs, reset_info = self.reset()
            return obs, self.reset_reward, {"reset_info_dict": reset_info}
        obs, reward, terminated, truncated, info = self.env.step(action)
        self._over = terminated or truncated
        if self._over and self.discard_terminal_observation:
            info = {**info, "terminal_observation": copy.deepcopy(obs)}
            obs, info["reset_info_dict"] = self.reset()
        return obs, reward, info

    def _step_batch(self, actions: Any) -> tuple[Any, Any, Info]:
        if not self.discard_terminal_observation:
            return self._step_batch_with_padding(actions)
        obs, reward, ended, info, started = self._advance(actions)
        if not ended.any():
            return obs, reward, info
        last = _batches.separate(self.env, ended, obs)
        obs = copy.deepcopy(obs)
        first, reset_info = started or _batches.restart(self.env, ended)
        news = {"terminal_observation": last, "reset_info_dict": reset_info}
        return _batches.choose(ended, first, obs), reward, {**info, **_for(ended, news)}

    def _step_batch_with_padding(self, actions: Any) -> tuple[Any, Any, Info]:
        obs, reward, ended, info, _ = self._advance(actions)
        padded, self._over = self._over, ended & ~self._over
        if padded.any():
            reset_info = _batches.only(padded, info)
            if _batches.autoreset_mode(self.env) is not AutoresetMode.NEXT_STEP:
                # These were reset a step ago and have moved since, so they are reset again.
                obs = copy.deepcopy(obs)
                first, reset_info = _batches.restart(self.env, padded)
                obs = _batches.choose(padded, first, obs)
            reward = np.where(padded, self.reset_reward, reward)
            info = {**_batches.only(~padded, info), **_for(padded, {"reset_info_dict": reset_info})}
        self._held = copy.deepcopy(obs) if self._over.any() else None
        return obs, reward, info


def _for(rows: Rows, entries: Info) -> Info:
    return {**entries, **{f"_{key}": rows.copy() for key in entries}}


class AbsorbAfterDoneWrapper(_Endless):
    """After an episode's end, every step ignores its action and earns `absorb_reward`.

    Those steps show `absorb_obs`, which gives all episodes one absorbing state. By default they
    repeat the episode's last observation, which the environment is known to be able to produce.
    In a `Box` of floats, `absorb_obs` may lie beyond the bounds, where no real state can be.
    """

    def __init__(self, env: Any, absorb_reward: float = 0.0, absorb_obs: Any = None) -> None:
        super().__init__(env, absorb_reward=absorb_reward, absorb_obs=absorb_obs)
        self.absorb_reward = number("absorb_reward", absorb_reward)
        space: spaces.Space[Any] = self._inner_space("observation_space")
        if isinstance(space, spaces.Box) and np.dtype(space.dtype).kind == "f":
            space = spaces.Box(-np.inf, np.inf, space.shape, np.dtype(space.dtype).type)
        self._fixed = None if absorb_obs is None else member("absorb_obs", absorb_obs, space)

    @property
    def at_absorb_state(self) -> Any:
        """Whether the episode is over. A batch has a flag for each environment."""
        return copy.copy(self._over)

    def _step_one(self, action: Any) -> tuple[Any, Any, Info]:
        if self._over:
            shown = self._held if self._fixed is None else self._fixed
            return copy.deepcopy(shown), self.absorb_reward, {}
        obs, reward, terminated, truncated, info = self.env.step(action)
        if terminated or truncated:
            self._over, self._held = True, copy.deepcopy(obs)
        return obs, reward, info

    def _step_batch(self, actions: Any) -> tuple[Any, Any, Info]:
        # A batch moves as one, so absorbed environments play on unseen.
        obs, reward, ended, info, _ = self._advance(actions)
        absorbed = self._over
        if absorbed.any():
            fixed = self._fixed is not None
            obs = _batches.choose(absorbed, self._fixed if fixed else self._held, obs)
            reward = np.where(absorbed, self.absorb_reward, reward)
            info = _batches.only(~absorbed, info)
        self._over = absorbed | ended
        self._held = tree.map_structure(np.array, obs) if self._over.any() else None
        return obs, reward, info
