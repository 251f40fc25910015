"""Finds the `StandardizeObservation` whose work a converted policy must take over."""

from __future__ import annotations

import warnings
from typing import Any

import gymnasium as gym
import numpy as np

from abreast._policies import settings
from abreast._structured.moments import RunningMoments
from abreast.wrappers import FlattenAction, NormalizeAction, StandardizeObservation

_ACTING = (gym.ActionWrapper, gym.vector.VectorActionWrapper, FlattenAction, NormalizeAction)


def standardizer_in(env: Any, normalizer: Any) -> StandardizeObservation | None:
    """Warns of one that a policy cannot replace. `normalizer` is what the user passed, if any."""
    wrappers = settings.unwrap(env)[1]
    found = [one for one in wrappers if isinstance(one, StandardizeObservation)]
    if not found:
        return None
    wrapper = found[0]
    later = [one for one in wrappers[: wrappers.index(wrapper)] if not isinstance(one, _ACTING)]
    if later:
        obstacle = f"{type(later[0]).__name__} works on its result"
    elif wrapper.statistics.size != wrapper.layout.size:
        obstacle = "it leaves discrete observations as they are"
    elif normalizer is not None and not _are_equal(normalizer, wrapper.statistics):
        obstacle = "the policy has another normaliser"
    else:
        return wrapper
    warnings.warn(
        f"the policy lacks the statistics of StandardizeObservation, because {obstacle}: "
        "keep `statistics.to_json()`, and run the policy under the same wrappers",
        stacklevel=4,
    )
    return None


def _are_equal(given: Any, own: RunningMoments) -> bool:
    return (
        isinstance(given, RunningMoments)
        and np.array_equal(given.mean, own.mean)
        and np.array_equal(given.variance, own.variance)
    )
