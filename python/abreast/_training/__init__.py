"""PPO on PyTorch, over native rollouts. `abreast train` is its public face."""
