"""The scaling and the clip that a model applies to its observation before any layer.

They become the policy's own normaliser, which works in float64. Folded into the first layer's
weights, they would lose the digits of a channel whose mean is far larger than its spread.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from abreast import _core
from abreast._policies.chains import Symbols
from abreast._structured.moments import RunningMoments

_OBSERVATION = 0  # the index of the observation's node
_ROUNDING = 1e-12


class Normalizer:
    def __init__(self, size: int, is_settled: bool) -> None:
        self._mean, self._deviation = np.zeros(size), np.ones(size)
        self._clip: float | None = None
        self._is_settled = is_settled

    def settle(self, symbols: Symbols, low: Any = None, high: Any = None) -> bool:
        """Takes the scaling of the first operand that a layer or a clip is given.

        Returns whether it takes those bounds too.
        """
        own = symbols[(symbols["node"] == _OBSERVATION) & (symbols["scale"] != 0)]
        if self._is_settled or not own.size:
            return False
        self._is_settled = True
        self._mean[own["index"]] = -own["shift"] / own["scale"]
        self._deviation[own["index"]] = 1 / np.abs(own["scale"])
        is_whole = np.array_equal(own["index"], np.arange(len(self._mean)))
        if is_whole and high is not None and np.size(high) == 1 and np.all(low == -high < 0):
            self._clip = high.item()
        return self._clip is not None

    def rebased(self, symbols: Symbols) -> Symbols:
        """The same numbers, in terms of the normalised observation and not of the raw one."""
        result = symbols.copy()
        chosen = result["node"] == _OBSERVATION
        own = result[chosen]
        scale = own["scale"] * self._deviation[own["index"]]
        shift = own["shift"] + own["scale"] * self._mean[own["index"]]
        own["scale"] = np.where(np.abs(scale - 1) < _ROUNDING, 1, scale)
        own["shift"] = np.where(np.abs(shift) < _ROUNDING * np.abs(own["shift"]), 0, shift)
        result[chosen] = own
        return result

    def keywords(self) -> dict[str, Any]:
        """The normaliser and its clip, as keywords for `Policy._from_layers`."""
        if not self._mean.any() and (self._deviation == 1).all():
            return {"observation_clip": self._clip}
        moments = RunningMoments(len(self._mean))
        moments._native = _core.RunningMoments(1, self._mean, self._deviation**2)
        return {"normalizer": moments, "epsilon": 0, "observation_clip": self._clip}
