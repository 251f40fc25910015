"""How well a policy does without exploration, over one whole episode of each robot."""

from __future__ import annotations

from typing import Any

import numpy as np

from abreast._policies import Policy
from abreast._training.rollout import rollout

_STEPS_AT_ONCE = 50


def evaluate(envs: Any, policy: Policy, seed: int) -> dict[str, float]:
    """The environments must have a time limit, and the policy no memory."""
    envs.reset(seed=seed)
    running = np.ones(envs.num_envs, bool)
    returns, lengths, terminated, errors = np.zeros((4, envs.num_envs))
    while running.any():
        batch = rollout(envs, policy, _STEPS_AT_ONCE, deterministic=True)
        ended = batch.terminated | batch.truncated
        counts = running & (np.cumsum(ended, axis=0) == ended)  # no earlier step was an end
        returns += (batch.reward * counts).sum(0)
        lengths += counts.sum(0)
        terminated += (batch.terminated & counts).sum(0)
        errors += (batch.info.get("velocity_error", 0) * counts).sum(0)
        running &= ~ended.any(0)
    figures = {
        "episodes": envs.num_envs,
        "mean_return": float(returns.mean()),
        "std_return": float(returns.std()),
        "mean_length": float(lengths.mean()),
        "terminated": float(terminated.mean()),
    }
    if "velocity_error" in batch.info:
        figures["velocity_error"] = float(errors.sum() / lengths.sum())
    return figures
