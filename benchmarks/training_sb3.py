"""A peer for training_race.py: Stable-Baselines3's PPO on HalfCheetah-v5.

Gymnasium's environments step on one core, or pay for a process each. These use `mujoco.batch`.
"""

from __future__ import annotations

from typing import Any

import gymnasium as gym
import mujoco.batch
import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecEnv, VecNormalize

import abreast

NAME = "Stable-Baselines3"
SETTINGS = {
    "n_envs": 64,
    "n_steps": 32,
    "batch_size": 512,
    "n_epochs": 5,
    "learning_rate": 3e-3,
    "clip_range": 0.3,
    "gamma": 0.98,
    "gae_lambda": 0.92,
    "log_std_init": -1.2,
    "activation": "Tanh",
    "torch_threads": 1,
}


class HalfCheetahs(VecEnv):
    def __init__(self, count: int, seed: int, threads: int) -> None:
        one: Any = gym.make("HalfCheetah-v5").unwrapped
        self._batch = mujoco.batch.Batch(one.model, count, nthread=threads)
        self._qpos, self._qvel, self._ctrl = map(self._batch.bind, ("qpos", "qvel", "ctrl"))
        self._rng, self._frame_skip, self._dt = np.random.default_rng(seed), one.frame_skip, one.dt
        self._ages = np.arange(count) * 1000 // count  # so that episodes do not end together
        super().__init__(count, one.observation_space, one.action_space)

    def reset(self) -> Any:
        self._restart(np.arange(self.num_envs))
        return self._observe()

    def step_async(self, actions: Any) -> None:
        self._ctrl[:] = actions

    def step_wait(self) -> tuple[Any, Any, Any, list[dict[str, Any]]]:
        before = self._qpos[:, 0].copy()
        self._batch.step(nstep=self._frame_skip)
        rewards = (self._qpos[:, 0] - before) / self._dt - 0.1 * np.square(self._ctrl).sum(1)
        self._ages += 1
        ended = self._ages >= 1000
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        if ended.any():
            for i in np.flatnonzero(ended):
                infos[i] = {"terminal_observation": self._observe()[i], "TimeLimit.truncated": True}
            self._ages[ended] = 0
            self._restart(np.flatnonzero(ended))
        return self._observe(), rewards, ended, infos

    def _restart(self, ids: Any) -> None:
        self._batch.reset(ids)
        self._qpos[ids] += self._rng.uniform(-0.1, 0.1, self._qpos[ids].shape)
        self._qvel[ids] = self._rng.normal(0, 0.1, self._qvel[ids].shape)

    def _observe(self) -> Any:
        return np.hstack([self._qpos[:, 1:], self._qvel])

    def get_attr(self, *_: Any, **__: Any) -> list[Any]:
        return [None] * self.num_envs

    # The rest of VecEnv is for reaching into single environments, and PPO does not.
    close = set_attr = env_method = env_is_wrapped = get_attr


def train(referee: Any, seed: int, threads: int, **changes: Any) -> None:
    settings: dict[str, Any] = {**SETTINGS, **changes}
    torch.set_num_threads(min(threads, settings.pop("torch_threads")))
    envs = VecNormalize(
        HalfCheetahs(settings.pop("n_envs"), seed, threads), gamma=settings["gamma"]
    )
    network = {
        "log_std_init": settings.pop("log_std_init"),
        "activation_fn": getattr(torch.nn, settings.pop("activation")),
    }
    model = PPO("MlpPolicy", envs, policy_kwargs=network, device="cpu", seed=seed, **settings)

    def policy() -> abreast.Policy:
        return abreast.Policy.from_sb3(model, referee.envs, vec_normalize=envs)

    while not referee(model.learn(1, reset_num_timesteps=False).num_timesteps, policy):
        pass
