"""Stable-Baselines3's PPO learns to balance a pendulum. Needs the extra `sb3`."""

import gymnasium as gym
from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecNormalize

from abreast.adapters import SB3VecEnv


def main() -> float:
    envs = gym.make_vec("abreast/InvertedPendulum-v5", num_envs=128)
    venv = VecNormalize(SB3VecEnv(envs, info_keys=()))
    model = PPO(
        "MlpPolicy", venv, n_steps=32, batch_size=1024, n_epochs=5, learning_rate=3e-3, seed=0
    )
    model.learn(80_000)
    venv.training = False
    mean_return, _ = evaluate_policy(model, venv, n_eval_episodes=envs.num_envs)
    return float(mean_return)


if __name__ == "__main__":
    print(f"Mean return: {main():.0f} of 1,000")
