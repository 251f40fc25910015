"""Recognises an activation or a layer norm that an exporter has spelled out in several nodes.

Every exporter and opset spells them differently, so they are known by their values: the nodes are
run on test rows, and compared with each function up to a scale and a shift for each channel.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from abreast._policies.layers import Layer

Rows = NDArray[np.float64]

# The sizes of the test inputs. The smallest reveals a layer norm's epsilon, and the largest any
# clip in a function that only resembles an activation.
_SPREADS = (1e-3, 0.03, 0.3, 1, 1, 2, 4, 20)
_TOLERANCE = 2e-6  # Exporters round constants such as the square root of 2 to float32.


def recognise(
    function: Callable[[Rows], Rows], size: int, constants: Iterable[float]
) -> tuple[Layer, Rows, Rows] | None:
    """The layer, scale and shift that `function` applies. A parameter is among `constants`."""
    x = np.random.default_rng(0).normal(size=(len(_SPREADS), size)) * np.array(_SPREADS)[:, None]
    x = np.concatenate([x, -x])
    y = np.array([function(row) for row in x])
    with np.errstate(all="ignore"):
        for layer, f in _candidates(x, {1.0, *constants}):
            centred = f - f.mean(axis=0)
            scale = _snapped((centred * y).sum(axis=0) / (centred * centred).sum(axis=0), 1)
            shift = _snapped((y - scale * f).mean(axis=0), 0)
            error = np.abs(scale * f + shift - y)
            if (error <= _TOLERANCE * (np.abs(scale) * (1 + np.abs(f)) + np.abs(shift))).all():
                return layer, scale, shift
    return None


def _snapped(values: Any, usual: float) -> Rows:
    near = np.abs(values - usual) < _TOLERANCE / 10
    return np.full_like(values, usual) if near.all() else np.asarray(values)


def _candidates(x: Rows, parameters: set[float]) -> Iterator[tuple[Layer, Rows]]:
    sigmoid = 1 / (1 + np.exp(-x))
    yield Layer("sigmoid"), sigmoid
    yield Layer("silu"), x * sigmoid
    yield Layer("tanh"), np.tanh(x)
    yield Layer("relu"), np.maximum(x, 0)
    yield Layer("gelu"), x * (1 + np.vectorize(math.erf)(x / math.sqrt(2))) / 2
    yield Layer("gelu_tanh"), x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))) / 2
    centred = x - x.mean(axis=1, keepdims=True)
    for p in sorted(parameters):
        yield Layer("layer_norm", p), centred / np.sqrt(x.var(axis=1, keepdims=True) + p)
        yield Layer("elu", p), np.where(x > 0, x, p * np.expm1(x))
        yield Layer("leaky_relu", p), np.where(x > 0, x, p * x)
