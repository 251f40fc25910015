"""Comparing a policy with what it was converted from, or to."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from abreast._policies.policy import Policy

# The error allowed, relative to a step's largest output or to 1, whichever is larger.
TOLERANCE = 1e-4
# The size of each step's test observation, in standard deviations. They range from where the
# network is nearly linear to beyond a usual clip.
_SPREADS = (1, 0.1, 1, 3, 0.3, 1, 10, 1, 0, 3, 1, 1)


def moments(policy: Policy) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """What the policy subtracts from an observation, and then divides it by."""
    normalizer, size = policy._native.normalizer(), policy.layout.size
    if normalizer is None:
        return np.zeros(size), np.ones(size)
    return normalizer.mean(), np.sqrt(normalizer.variance() + policy._native.settings().epsilon)


def samples(policy: Policy, deviation: Any = None) -> tuple[NDArray[np.float32], NDArray[Any]]:
    """An episode's observations, and what the network is given for them."""
    mean, divisor = moments(policy)
    noise = np.random.default_rng(0).normal(size=(len(_SPREADS), len(mean)))
    spread = np.array(_SPREADS)[:, None] * (divisor if deviation is None else deviation)
    observations = (mean + spread * noise).astype(np.float32)
    clip = policy._native.settings().observation_clip
    return observations, np.clip((observations - mean) / divisor, -clip, clip)


def run(policy: Policy, observations: NDArray[Any], raw: bool = False) -> NDArray[Any]:
    state, actions = policy.initial_state(), []
    for observation in observations:
        action, state = policy._run(observation, state, raw)
        actions.append(action.ravel())
    return np.array(actions)


def agree(actual: NDArray[Any], expected: NDArray[Any], tolerance: float = TOLERANCE) -> bool:
    if actual.shape != expected.shape:
        return False
    size = np.abs(expected).max(axis=1, keepdims=True, initial=1)
    return bool((np.abs(actual - expected) <= tolerance * size).all())


def require_agreement(
    actual: NDArray[Any],
    expected: NDArray[Any],
    other: str,
    cause: str,
    tolerance: float = TOLERANCE,
) -> None:
    if not agree(actual, expected, tolerance):
        gap = np.abs(actual - expected).max()
        raise ValueError(f"the policy differs from {other} by {gap:.2g} on test inputs: {cause}")
