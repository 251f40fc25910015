"""ONNX's operators, as what they do to symbols.

A rule gets the node's attributes, and its inputs as symbols or None. It gives the symbols of the
first output, in any shape.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from abreast._policies.chains import (
    Chains,
    Symbols,
    UnsupportedError,
    affine,
    is_constant,
    with_constant,
)
from abreast._policies.layers import Layer, as_array

Attributes = dict[str, Any]

# These only move numbers, so running them on positions shows where each goes. Of all but Concat,
# only the first input holds numbers.
MOVING = frozenset(
    [
        *("Concat", "Expand", "Flatten", "Gather", "Identity", "Reshape", "Slice", "Split"),
        *("Squeeze", "Tile", "Transpose", "Unsqueeze"),
    ]
)
# With constants, these only scale and shift values, and so add no layer.
SCALING = frozenset(["Add", "Sub", "Mul", "Div", "Neg", "BatchNormalization", "Cast", "Dropout"])
CLIPPING = frozenset(["Clip", "Min", "Max"])

_FLOAT_TYPES = (1, 11)  # TensorProto.FLOAT and TensorProto.DOUBLE
_UNLIMITED = 1e30  # Exporters write "no bound" as the largest float.
_SELU_ALPHA, _SELU_SCALE = 1.6732632423543772, 1.0507009873554805


def values_of(symbols: Symbols) -> NDArray[np.float64]:
    if not is_constant(symbols):
        raise UnsupportedError("has weights, bounds or a divisor that depend on the observation")
    return np.asarray(symbols["shift"])


def bounds_of(kind: str, a: Attributes, inputs: list[Any]) -> tuple[Symbols, Any, Any]:
    """What a Clip, a Min or a Max bounds, from below and from above."""
    if kind == "Clip":
        x, given = inputs[0], [*inputs[1:], None, None][:2]
        usual = a.get("min", -np.inf), a.get("max", np.inf)
        low, high = (b if g is None else values_of(g) for g, b in zip(given, usual, strict=True))
    else:
        if len(inputs) != 2:
            raise UnsupportedError("has more than one bound")
        x, bound = with_constant(*inputs)
        low, high = (bound, np.inf) if kind == "Max" else (-np.inf, bound)
    low, high = (np.where(np.abs(b) < _UNLIMITED, b, np.copysign(np.inf, b)) for b in (low, high))
    return x, low, high


def _clipping(kind: str) -> Callable[..., Symbols]:
    def rule(chains: Chains, a: Attributes, *inputs: Any) -> Symbols:
        x, *bounds = bounds_of(kind, a, list(inputs))
        if any(np.isinf(bound).any() != np.isinf(bound).all() for bound in bounds):
            raise UnsupportedError("bounds only some of its values")
        return chains.clamp(x, *bounds)

    return rule


def _product(chains: Chains, left: Symbols, right: Symbols, bias: Any = None) -> Symbols:
    if is_constant(left):
        x, weight = right, np.atleast_2d(values_of(left))
    else:
        x, weight = left, np.atleast_2d(values_of(right).T)
    if weight.ndim > 2 or x.size != weight.shape[1]:
        raise UnsupportedError("multiplies several rows or matrices, but a policy has one")
    return chains.linear(x, weight, None if bias is None else np.resize(bias, len(weight)))


def _gemm(chains: Chains, a: Attributes, left: Symbols, right: Symbols, bias: Any = None) -> Any:
    left, right = left.T if a.get("transA") else left, right.T if a.get("transB") else right
    shift = None if bias is None else a.get("beta", 1) * values_of(bias)
    return _product(chains, left, affine(right, a.get("alpha", 1)), shift)


def _add(chains: Chains, a: Attributes, first: Symbols, second: Symbols) -> Symbols:
    x, constant = with_constant(first, second)
    return affine(x, shift=constant)


def _elu(chains: Chains, x: Symbols, alpha: float, scale: float = 1, inner: float = 1) -> Symbols:
    return affine(chains.apply(affine(x, inner), Layer("elu", alpha)), scale)


def _prelu(chains: Chains, a: Attributes, x: Symbols, slopes: Symbols) -> Symbols:
    if len(slope := np.unique(values_of(slopes))) != 1:
        raise UnsupportedError("has a slope for each channel, but a policy has one for a layer")
    return chains.apply(x, Layer("leaky_relu", slope.item()))


def _batch_norm(chains: Chains, a: Attributes, x: Symbols, *statistics: Symbols) -> Symbols:
    if a.get("training_mode"):
        raise UnsupportedError("uses the batch's statistics: export the model in evaluation mode")
    channels = (-1, *[1] * (x.ndim - 2))
    weight, bias, mean, variance = (values_of(one).reshape(channels) for one in statistics)
    scale = weight / np.sqrt(variance + a.get("epsilon", 1e-5))
    return affine(x, scale, bias - mean * scale)


def _layer_norm(chains: Chains, a: Attributes, x: Symbols, *affine_part: Any) -> Symbols:
    if np.prod(x.shape[a.get("axis", -1) :]) != x.size:
        raise UnsupportedError("normalises several rows, but a policy has one")
    weight, bias = (
        None if one is None else as_array(np.broadcast_to(values_of(one), x.shape)).ravel()
        for one in (*affine_part, None)[:2]
    )
    return chains.apply(x, Layer("layer_norm", a.get("epsilon", 1e-5), weight=weight, bias=bias))


def _cast(chains: Chains, a: Attributes, x: Symbols) -> Symbols:
    if a["to"] not in _FLOAT_TYPES:
        raise UnsupportedError("rounds to integers or short floats, which a policy cannot")
    return x


def _dropout(chains: Chains, a: Attributes, x: Symbols, _: Any = None, training: Any = None) -> Any:
    if training is not None and values_of(training):
        raise UnsupportedError("is in training mode: export the model in evaluation mode")
    return x


def _activation(kind: str) -> Callable[..., Symbols]:
    return lambda chains, a, x: chains.apply(x, Layer(kind))


RULES: dict[str, Callable[..., Symbols]] = {
    "Gemm": _gemm,
    "MatMul": lambda c, a, left, right: _product(c, left, right),
    "Add": _add,
    "Sub": lambda c, a, first, second: _add(c, a, first, affine(second, -1)),
    "Mul": lambda c, a, first, second: affine(*with_constant(first, second)),
    "Div": lambda c, a, x, divisor: affine(x, 1 / values_of(divisor)),
    "Neg": lambda c, a, x: affine(x, -1),
    **{kind: _activation(kind.lower()) for kind in ("Relu", "Tanh", "Sigmoid")},
    "Gelu": lambda c, a, x: c.apply(
        x, Layer("gelu_tanh" if a.get("approximate") == b"tanh" else "gelu")
    ),
    "LeakyRelu": lambda c, a, x: c.apply(x, Layer("leaky_relu", a.get("alpha", 0.01))),
    "PRelu": _prelu,
    "Elu": lambda c, a, x: _elu(c, x, a.get("alpha", 1)),
    "Celu": lambda c, a, x: _elu(c, x, 1, a.get("alpha", 1), 1 / a.get("alpha", 1)),
    "Selu": lambda c, a, x: _elu(c, x, a.get("alpha", _SELU_ALPHA), a.get("gamma", _SELU_SCALE)),
    **{kind: _clipping(kind) for kind in CLIPPING},
    "BatchNormalization": _batch_norm,
    "LayerNormalization": _layer_norm,
    "Cast": _cast,
    "Dropout": _dropout,
}
