"""RLlib's PPO learns to balance a pendulum, on a local Ray cluster. Needs the extra `ray`."""

from ray.rllib.algorithms import Algorithm
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module.default_model_config import DefaultModelConfig

from abreast.adapters import configure_rllib, local_ray_cluster


def make_config() -> PPOConfig:
    config = (
        PPOConfig()
        .env_runners(num_env_runners=1)
        .rl_module(
            model_config=DefaultModelConfig(
                fcnet_hiddens=[32, 32], free_log_std=True, vf_share_layers=False
            )
        )
        .training(train_batch_size_per_learner=2048, minibatch_size=512, num_epochs=5, lr=3e-3)
        .training(lambda_=0.95, vf_clip_param=1e4, use_kl_loss=False)
        .debugging(seed=0)
    )
    return configure_rllib(config, "abreast/InvertedPendulum-v5", 16, obs_dtype="float32")


def train(algorithm: Algorithm, goal: float) -> float:
    for _ in range(30):
        mean_return = algorithm.train()["env_runners"]["episode_return_mean"]
        print(f"Mean return: {mean_return:.0f}")
        if mean_return >= goal:
            break
    return float(mean_return)


if __name__ == "__main__":
    with local_ray_cluster(num_cpus=2):
        train(make_config().build_algo(), goal=100)
