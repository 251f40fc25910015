"""A batch as a Stable-Baselines3 `VecEnv`."""

from __future__ import annotations

import secrets
import time
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorEnv
from numpy.typing import NDArray
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from abreast.adapters._stepper import Leaves, Stepper


class SB3VecEnv(VecEnv):
    """Steps a Gymnasium vector environment, in any autoreset mode, for Stable-Baselines3.

    It reports episodes as `Monitor` does. A nested observation becomes a `Dict` of one level, with
    keys such as "arm/qpos". With `critic`, the observation is {"obs": ..., "critic_obs": ...}.
    `info_keys` names the entries of the environment's info to pass on; by default, all.
    """

    def __init__(
        self,
        envs: VectorEnv[Any, Any, Any],
        *,
        critic: bool = False,
        info_keys: Iterable[str] | None = None,
    ) -> None:
        self._stepper = stepper = Stepper(envs, critic, info_keys)
        self.envs = envs
        space, self._keys = stepper.space, None
        if stepper.structure.skeleton is not None:
            self._keys = ["/".join(map(str, path)) for path in stepper.structure.paths]
            if len(set(self._keys)) < len(self._keys):
                raise ValueError(f"two parts of the observation have one name: {self._keys}")
            space = spaces.Dict(list(zip(self._keys, stepper.structure.leaves(space), strict=True)))
        super().__init__(envs.num_envs, space, envs.single_action_space)
        self.metadata = {**envs.metadata, **self.metadata}
        self._seed: Any = None
        self._actions: Any = None
        self._returns = np.zeros(self.num_envs)
        self._lengths = np.zeros(self.num_envs, int)
        self._start_time = time.monotonic()

    def seed(self, seed: int | Sequence[int] | None = None) -> Sequence[int | None]:
        """Seeds the next reset. One seed gives each environment a stream that no other seed has."""
        self._seed = secrets.randbits(32) if seed is None else seed
        return list(self._seed) if np.ndim(self._seed) else [self._seed] * self.num_envs

    def reset(self) -> Any:
        if any(options != self._options[0] for options in self._options if options is not None):
            raise ValueError("the environments of a batch must all have the same options")
        leaves, self.reset_infos = self._stepper.reset(self._seed, self._options[0] or None)
        self._seed = None
        self._reset_options()
        self._returns[:] = self._lengths[:] = 0
        return self._observation(leaves)

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        step = self._stepper.step(self._actions)
        self._returns += step.reward
        self._lengths += 1
        timed_out = step.truncated & ~step.terminated
        for info, flag in zip(step.infos, timed_out.tolist(), strict=True):
            info["TimeLimit.truncated"] = flag
        seconds = round(time.monotonic() - self._start_time, 6)
        for index, row in enumerate(step.ended.tolist()):
            info = step.infos[row]
            final = [leaf[index] for leaf in step.final_observation]
            info["terminal_observation"] = self._observation(final)
            episode = {"r": self._returns.item(row), "l": self._lengths.item(row), "t": seconds}
            # A wrapper further in may have counted the rewards before they were scaled.
            info.setdefault("episode", episode)
            self.reset_infos[row] = step.reset_infos[index]
        self._returns[step.ended] = self._lengths[step.ended] = 0
        done = step.terminated | step.truncated
        return self._observation(step.observation), step.reward.astype(np.float32), done, step.infos

    def close(self) -> None:
        self.envs.close()

    def get_images(self) -> Sequence[NDArray[Any] | None]:
        frames: Any = self.envs.render() if self.render_mode == "rgb_array" else None
        return [None] * self.num_envs if frames is None else list(frames)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """The batch's attribute, once for each index."""
        own = attr_name in ("observation_space", "action_space")
        value = getattr(self, attr_name) if own else self._stepper.get_attribute(attr_name)
        return [value for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._require_all(indices, f"setting {attr_name}")
        setattr(self._stepper.holder_of(attr_name), attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """Calls the batch's method once, and repeats its result for each environment."""
        self._require_all(indices, f"calling {method_name}")
        return [self._stepper.get_attribute(method_name)(*args, **kwargs)] * self.num_envs

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        layer: Any = self.envs
        while layer is not self.envs.unwrapped and not isinstance(layer, wrapper_class):
            layer = layer.env
        found = wrapper_class is Monitor or layer is not self.envs.unwrapped
        return [found for _ in self._get_indices(indices)]

    def _observation(self, leaves: Leaves) -> Any:
        return leaves[0] if self._keys is None else dict(zip(self._keys, leaves, strict=True))

    def _require_all(self, indices: VecEnvIndices, action: str) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise ValueError(f"{action} affects the whole batch: leave out `indices`")
