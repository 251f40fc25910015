"""The diagnostic tasks' pictures, which need only NumPy."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Picture = NDArray[np.uint8]

AGENT = (30, 90, 200)
_EMPTY, _GOOD, _BAD = np.array([(235, 235, 235), (40, 160, 70), (210, 60, 50)])
_SIDE = 320  # pixels along the longer side, or a few more
_BAR_HEIGHT = 64


def cells(rewards: ArrayLike, agent: tuple[Any, Any]) -> Picture:
    """A table of cells, green for a reward and red for a cost, with the agent at (row, column)."""
    values = np.asarray(rewards, float)[..., None]
    # Each sign has a scale of its own, so that a great cost does not wash out a small reward.
    good, bad = (part / (part.max() or 1) for part in (values.clip(0), (-values).clip(0)))
    picture: Picture = (_EMPTY + good * (_GOOD - _EMPTY) + bad * (_BAD - _EMPTY)).astype(np.uint8)
    picture[agent] = AGENT
    return picture


def bars(heights: ArrayLike) -> Picture:
    """A bar for each height, from 0 to 1."""
    row = np.asarray(heights)
    columns = np.repeat(row, -(-_BAR_HEIGHT // len(row)))
    levels = np.linspace(1, 0, _BAR_HEIGHT, endpoint=False)[:, None]
    return np.where((levels <= columns)[..., None], AGENT, _EMPTY).astype(np.uint8)


def enlarge(picture: Picture) -> Picture:
    # An even factor, because video encoders want even sizes.
    factor = 2 * -(-_SIDE // (2 * max(picture.shape[:2])))
    return picture.repeat(factor, 0).repeat(factor, 1)
