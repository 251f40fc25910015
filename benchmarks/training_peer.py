"""The peer of training.py: Stable-Baselines3's PPO on Gymnasium's HalfCheetah."""

from __future__ import annotations

import time
from typing import Any

import gymnasium as gym
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv, VecNormalize

TASK = "HalfCheetah-v5"
PATIENCE = 150  # seconds
BEST = {
    "n_envs": 32,
    "n_steps": 64,
    "batch_size": 512,
    "n_epochs": 5,
    "learning_rate": 3e-3,
    "clip_range": 0.3,
    "gamma": 0.98,
    "gae_lambda": 0.92,
    "log_std_init": -1.2,
    "threads": 1,
    "subprocesses": False,
}
SEEDS = range(10)
PEERS = {f"SB3-{seed}": {**BEST, "seed": seed} for seed in SEEDS}


def mean_return(model: PPO, envs: VecNormalize, episodes: int) -> float:
    test = gym.make_vec(TASK, episodes, vectorization_mode="sync")
    obs, total = test.reset(seed=1000)[0], 0.0
    for _ in range(1000):
        obs, reward, *_ = test.step(model.predict(envs.normalize_obs(obs), deterministic=True)[0])
        total += float(reward.mean())
    return total


def train_peer(name: str, goal: float, **changes: Any) -> dict[str, Any]:
    """Trains until it reaches the goal. The clock stands still during evaluations."""
    settings = {**PEERS[name], **changes}
    threads = torch.get_num_threads()
    torch.set_num_threads(settings.pop("threads"))
    start = time.monotonic()
    kind = SubprocVecEnv if settings.pop("subprocesses") else None
    envs = make_vec_env(TASK, settings.pop("n_envs"), settings["seed"], vec_env_cls=kind)
    normalized = VecNormalize(envs, gamma=settings["gamma"])
    spread = {"log_std_init": settings.pop("log_std_init")}
    model = PPO("MlpPolicy", normalized, policy_kwargs=spread, device="cpu", **settings)
    curve, seconds = [], 0.0
    while not curve or (curve[-1]["mean_return"] < goal and seconds < PATIENCE):
        while time.monotonic() - start < 0.1 * seconds + 0.1:
            model.learn(1, reset_num_timesteps=False)
        seconds += time.monotonic() - start
        point = {"mean_return": mean_return(model, normalized, 4)}
        curve.append({"seconds": seconds, "steps": model.num_timesteps, **point})
        start = time.monotonic()
    envs.close()
    torch.set_num_threads(threads)
    return {"curve": curve, "final": point}
