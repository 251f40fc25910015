"""Wrappers that cast or mask observations, for a single or a vector environment."""

from __future__ import annotations

import abc
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import DTypeLike, NDArray

from abreast._base import arguments
from abreast._structured.layout import Layout
from abreast.wrappers._either import EitherWrapper


class _ObservationMap(EitherWrapper, abc.ABC):
    """An episode's last observation may come in the info, and is changed there too."""

    @abc.abstractmethod
    def observation(self, obs: Any) -> NDArray[Any]:
        """What this wrapper makes of an observation, or of a batch."""

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[Any], dict[str, Any]]:
        obs, info = self.env.reset(seed=seed, options=options)
        return self.observation(obs), info

    def step(self, action: Any) -> tuple[NDArray[Any], Any, Any, Any, dict[str, Any]]:
        obs, reward, terminated, truncated, info = self.env.step(action)
        for key in ("final_obs", "terminal_observation"):
            if key in info:
                info = {**info, key: self._last(info[key], info.get(f"_{key}"))}
        return self.observation(obs), reward, terminated, truncated, info

    def _last(self, obs: Any, present: Any) -> NDArray[Any]:
        if not self._is_vector or obs.dtype != object:
            return self.observation(obs)
        each = np.empty(len(obs), object)
        each[present] = np.fromiter(map(self.observation, obs[present]), object)
        return each


class ObsCastWrapper(_ObservationMap):
    """Casts observations to `dtype`, and the space with them if it has another."""

    def __init__(self, env: Any, dtype: DTypeLike) -> None:
        try:
            self.dtype: np.dtype[Any] = np.dtype(dtype)
        except TypeError:
            raise ValueError(f"{dtype!r} is not a dtype") from None
        super().__init__(env, dtype=self.dtype.name)
        space = self._inner_space("observation_space")
        if space.dtype is not None and space.dtype == self.dtype:
            return
        if not isinstance(space, spaces.Box) or self.dtype.kind not in "fiu":
            raise ValueError(f"{space} cannot be cast to {self.dtype}: it takes a Box and numbers")
        low, high = (_cast_bound(bound, self.dtype) for bound in (space.low, space.high))
        self._declare("observation_space", Layout(spaces.Box(low, high, dtype=self.dtype.type)))

    def observation(self, obs: Any) -> NDArray[Any]:
        return np.array(obs).astype(self.dtype, copy=False)


def _cast_bound(bound: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    with np.errstate(over="ignore", invalid="ignore"):
        cast = bound.astype(dtype)
    if dtype.kind != "f":
        limits = np.iinfo(dtype)
        cast[bound.astype(float) <= limits.min] = limits.min
        cast[bound.astype(float) >= limits.max] = limits.max
    return cast


@dataclass
class BoxRegion:
    """A rectangle of a picture. As in seals, `x` is its rows and `y` its columns: (first, end)."""

    x: tuple[int, int]
    y: tuple[int, int]


class MaskScoreWrapper(_ObservationMap):
    """Paints over parts of a picture, such as the score, with a grey level or a colour.

    Pictures are (rows, columns) or (rows, columns, channels). `mask` is true where they show.
    """

    def __init__(
        self,
        env: Any,
        score_regions: Sequence[BoxRegion],
        fill_value: float | Sequence[float] = 0,
    ) -> None:
        super().__init__(env, score_regions=score_regions, fill_value=fill_value)
        space = self._inner_space("observation_space")
        if not isinstance(space, spaces.Box) or len(space.shape) < 2:
            raise ValueError(f"only pictures can be masked, not {space}")
        self.mask = np.ones(space.shape, bool)
        for region in score_regions:
            hidden = self.mask[slice(*region.x), slice(*region.y)]
            if hidden.size == 0:
                raise ValueError(
                    f"{region} hides nothing of a picture of shape {space.shape}: "
                    "x and y must each increase, and start within it"
                )
            hidden[:] = False
        fill = arguments.real_array("fill_value", fill_value, (), space.shape[2:])
        if not np.all(self.mask | ((space.low <= fill) & (fill <= space.high))):
            raise ValueError(f"fill_value={fill_value!r} is not within the bounds of {space}")
        self.fill_value = fill.astype(space.dtype)

    def observation(self, obs: Any) -> NDArray[Any]:
        return np.where(self.mask, obs, self.fill_value)
