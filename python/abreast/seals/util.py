"""The wrappers, where a program written for seals looks for them, and helpers for new tasks."""

import math
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike, NDArray

from abreast.seals._episode_wrappers import AbsorbAfterDoneWrapper, AutoResetWrapper
from abreast.seals._grids import MOVES
from abreast.seals._observation_wrappers import BoxRegion, MaskScoreWrapper, ObsCastWrapper

__all__ = [
    "AbsorbAfterDoneWrapper",
    "AutoResetWrapper",
    "BoxRegion",
    "MaskScoreWrapper",
    "ObsCastWrapper",
    "get_gym_max_episode_steps",
    "grid_transition_fn",
    "one_hot_encoding",
    "sample_distribution",
]


def get_gym_max_episode_steps(env_name: str) -> int | None:
    """The time limit with which an id is registered."""
    return gym.spec(env_name).max_episode_steps


def sample_distribution(p: ArrayLike, random: np.random.Generator) -> int:
    """Draws an index of `p`, which holds each one's probability."""
    probabilities = np.asarray(p)
    return int(random.choice(len(probabilities), p=probabilities))


def one_hot_encoding(pos: int, size: int) -> NDArray[np.float64]:
    """`size` zeros, but for a one at `pos`."""
    row = np.zeros(size)
    row[pos] = 1
    return row


def grid_transition_fn(
    state: NDArray[Any],
    action: int,
    x_bounds: tuple[float, float] = (-math.inf, math.inf),
    y_bounds: tuple[float, float] = (-math.inf, math.inf),
) -> NDArray[Any]:
    """The (x, y) that a move leads to. Actions 0 to 4 add 1 to x or y, take 1 away, or stay."""
    low, high = zip(x_bounds, y_bounds, strict=True)
    return np.array(np.clip(state + MOVES[action], low, high), state.dtype)
