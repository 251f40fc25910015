"""A run's figures against its steps, which its checkpoint keeps."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from abreast._training.checkpoint import Checkpoint, reading

_MOST_POINTS = 1000


def _means(rows: list[dict[str, float]]) -> dict[str, float]:
    values: dict[str, list[float]] = {}
    for row in rows:
        for name, value in row.items():
            values.setdefault(name, []).append(value)
    return {name: sum(each) / len(each) for name, each in values.items()}


class Curves:
    """Each point is the mean of as many iterations as keep their number bounded."""

    def __init__(self, checkpoint: Checkpoint | None = None) -> None:
        self._points: list[dict[str, float]] = []
        self._waiting: list[dict[str, float]] = []
        self._iterations = 1  # in a point
        if checkpoint is not None and "curves" in checkpoint.tensors:
            with reading(checkpoint):
                names, iterations = checkpoint.facts["curves"]
                self._iterations = int(iterations)
                for row in checkpoint.tensors["curves"].tolist():
                    pairs = zip(names, row, strict=True)
                    self._points.append({name: x for name, x in pairs if not math.isnan(x)})

    def add(self, steps: int, figures: dict[str, float]) -> None:
        self._waiting.append({"steps": steps, **figures})
        if len(self._waiting) < self._iterations:
            return
        self._points.append(_means(self._waiting) if self._iterations > 1 else self._waiting[0])
        self._waiting = []
        if len(self._points) >= _MOST_POINTS:
            self._points = [_means(self._points[i : i + 2]) for i in range(0, len(self._points), 2)]
            self._iterations *= 2

    def columns(self) -> dict[str, NDArray[Any]]:
        """With "steps" first, and NaN where a point lacks a figure."""
        points = self._points + ([_means(self._waiting)] if self._waiting else [])
        names = dict.fromkeys(name for point in points for name in point)
        return {name: np.array([p.get(name, math.nan) for p in points], float) for name in names}

    def store(self, checkpoint: Checkpoint) -> None:
        columns = self.columns()
        checkpoint.tensors["curves"] = np.stack(list(columns.values()), axis=1)
        checkpoint.facts["curves"] = [list(columns), self._iterations]
