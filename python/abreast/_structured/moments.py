"""RunningMoments: the mean and variance of a stream of rows."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from abreast import _core
from abreast._base import arguments


class RunningMoments:
    """The mean and variance of each of `size` channels, accumulated in float64."""

    def __init__(self, size: int) -> None:
        size = arguments.whole_number("size", size, 0)
        self._native = _core.RunningMoments(0, np.zeros(size), np.ones(size))
        self.size = size

    def update(self, rows: ArrayLike) -> None:
        """Takes in an array of shape (..., size), unless frozen. NaN and infinity are refused."""
        values = np.asarray(rows)
        if values.shape[-1:] != (self.size,) or values.dtype.kind not in "biuf":
            raise ValueError(
                f"expected real numbers of shape (..., {self.size}), "
                f"got {values.dtype} of shape {values.shape}"
            )
        if not self._native.update(values):
            faults = np.argwhere(~np.isfinite(values))
            cause = f"NaN or infinite at {faults[0].tolist()}" if len(faults) else "too large"
            raise ValueError(f"a value is {cause}; the running statistics are unchanged")

    @property
    def count(self) -> float:
        """The number of rows taken in."""
        return self._native.count()

    @property
    def mean(self) -> NDArray[np.float64]:
        """A copy. It is 0 before the first update."""
        return self._native.mean()

    @property
    def variance(self) -> NDArray[np.float64]:
        """A copy. It is 1 before the first update."""
        return self._native.variance()

    @property
    def frozen(self) -> bool:
        """Whether `update` leaves the statistics as they are."""
        return self._native.frozen()

    @frozen.setter
    def frozen(self, frozen: bool) -> None:
        self._native.set_frozen(frozen)

    def to_json(self) -> str:
        """Versioned text with every bit of the statistics."""
        return self._native.to_json()

    @classmethod
    def from_json(cls, text: str | bytes) -> RunningMoments:
        """Loads them frozen, since a policy expects the statistics that it was trained with."""
        moments = cls.__new__(cls)
        moments.__setstate__((text, True))
        return moments

    def __getstate__(self) -> tuple[Any, ...]:
        return self.to_json(), self.frozen

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._native = _core.RunningMoments.from_json(state[0])
        self.size = len(self.mean)
        self.frozen = state[1]
