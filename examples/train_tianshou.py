"""Tianshou's PPO learns to balance a pendulum. Needs the extra `tianshou`."""

import gymnasium as gym
import numpy as np
import torch
from tianshou.algorithm import PPO
from tianshou.algorithm.modelfree.reinforce import ProbabilisticActorPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.trainer import OnPolicyTrainerParams
from tianshou.utils.net.common import Net
from tianshou.utils.net.continuous import ContinuousActorProbabilistic, ContinuousCritic
from torch.distributions import Distribution, Independent, Normal

from abreast.adapters import TianshouVectorEnv

STEPS_PER_UPDATE = 2048


def make_envs(num_envs: int, seed: int) -> TianshouVectorEnv:
    envs = gym.make_vec("abreast/InvertedPendulum-v5", num_envs=num_envs, obs_dtype="float32")
    venv = TianshouVectorEnv(envs, info_keys=())
    venv.seed(seed)
    return venv


def make_net() -> Net:
    return Net(state_shape=4, hidden_sizes=[32, 32], activation=torch.nn.Tanh)


def gaussian(parameters: tuple[torch.Tensor, torch.Tensor]) -> Distribution:
    return Independent(Normal(*parameters), 1)


def main() -> float:
    torch.manual_seed(0)
    np.random.seed(0)
    venv = make_envs(64, seed=0)
    actor = ContinuousActorProbabilistic(preprocess_net=make_net(), action_shape=1, unbounded=True)
    torch.nn.init.constant_(actor.sigma_param, -1.5)
    policy = ProbabilisticActorPolicy(
        actor=actor, dist_fn=gaussian, action_space=venv.action_space[0], deterministic_eval=True
    )
    critic = ContinuousCritic(preprocess_net=make_net())
    ppo = PPO(
        policy=policy, critic=critic, optim=AdamOptimizerFactory(lr=5e-3), return_scaling=True
    )
    result = ppo.run_training(
        OnPolicyTrainerParams(
            training_collector=Collector(
                ppo, venv, VectorReplayBuffer(STEPS_PER_UPDATE, len(venv))
            ),
            test_collector=Collector(ppo, make_envs(16, seed=1)),
            max_epochs=10,
            epoch_num_steps=5 * STEPS_PER_UPDATE,
            collection_step_num_env_steps=STEPS_PER_UPDATE,
            batch_size=512,
            update_step_num_repetitions=5,
            test_step_num_episodes=16,
            stop_fn=lambda mean_return: mean_return >= 950,
            show_progress=False,
        )
    )
    return float(result.best_reward)


if __name__ == "__main__":
    print(f"Mean return: {main():.0f} of 1,000")
