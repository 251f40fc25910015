"""Lets a masked reset pass through those of Gymnasium's vector wrappers that mishandle one.

`NormalizeReward` forgets the return so far of every environment, and `NormalizeObservation` raises.
"""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv
from gymnasium.wrappers.vector import NormalizeObservation, NormalizeReward
from numpy.typing import NDArray


def reset_where(
    envs: VectorEnv[Any, Any, Any], mask: NDArray[np.bool_], seed: Any, options: Any
) -> tuple[Any, dict[str, Any]]:
    mended: list[Any] = []
    layer: Any = envs
    while layer is not envs.unwrapped:
        for kind, reset in _RESETS.items():
            if isinstance(layer, kind) and type(layer).reset is kind.reset:
                vars(layer)["reset"] = functools.partial(reset, layer, mask)
                mended.append(layer)
        layer = layer.env
    try:
        return envs.reset(seed=seed, options={**(options or {}), "reset_mask": mask})
    finally:
        for layer in mended:
            del layer.reset


def _forget_some_returns(layer: Any, mask: NDArray[np.bool_], **keywords: Any) -> Any:
    # Which arrays it has for each environment depends on Gymnasium's release.
    for value in vars(layer).values():
        if isinstance(value, np.ndarray) and value.shape == mask.shape:
            value[mask] = 0
    return layer.env.reset(**keywords)


def _normalize_without_counting(layer: Any, mask: NDArray[np.bool_], **keywords: Any) -> Any:
    """The step has already counted an observation for each environment."""
    observation, info = layer.env.reset(**keywords)
    updating, layer.update_running_mean = layer.update_running_mean, False
    try:
        return layer.observations(observation), info
    finally:
        layer.update_running_mean = updating


_RESETS: dict[Any, Any] = {
    NormalizeReward: _forget_some_returns,
    NormalizeObservation: _normalize_without_counting,
}
