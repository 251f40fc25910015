"""PyTorch's operators, as what they do to symbols.

A rule gets the operator's arguments under the names in its schema, with each tensor as symbols. It
gives the symbols of each output, in any shape.
"""

from __future__ import annotations

from collections.abc import Callable
from types import SimpleNamespace as Arguments
from typing import Any

import numpy as np

from abreast._policies.chains import (
    Chains,
    Node,
    Symbols,
    UnsupportedError,
    affine,
    constants,
    is_constant,
    with_constant,
)
from abreast._policies.layers import Layer, as_array

Rule = Callable[[Chains, Arguments], Any]

_SELU_ALPHA, _SELU_SCALE = 1.6732632423543772, 1.0507009873554805
_IN_TRAINING = "is in training mode: call eval() on it"


def _values(argument: Any) -> Any:
    """The numbers in an argument that must not depend on the observation."""
    if not isinstance(argument, np.ndarray):
        return argument
    if not is_constant(argument):
        raise UnsupportedError("has weights or bounds that depend on the observation")
    return argument["shift"]


def _weights(argument: Any) -> Any:
    return None if argument is None else as_array(_values(argument))


def _symbols(argument: Any) -> Symbols:
    return argument if isinstance(argument, np.ndarray) else constants(argument)


def _linear(chains: Chains, x: Symbols, weight: Any, bias: Any = None) -> Symbols:
    weight = np.atleast_2d(weight)
    if weight.ndim > 2:
        raise UnsupportedError("multiplies by a batch of matrices")
    rows = x.size // weight.shape[1]
    if bias is not None:
        bias = np.broadcast_to(bias, (rows, len(weight))).ravel()
    return chains.linear(x, weight if rows == 1 else np.kron(np.eye(rows), weight), bias)


def _product(chains: Chains, left: Symbols, right: Symbols, bias: Any = None) -> Symbols:
    if is_constant(left) and right.size == left.shape[-1]:
        return _linear(chains, right, _values(left), bias)
    return _linear(chains, left, _values(right).T, bias)


def _add(first: Symbols, second: Symbols) -> Symbols:
    x, constant = with_constant(first, second)
    return affine(x, shift=constant)


def _divide(chains: Chains, a: Arguments) -> Symbols:
    if getattr(a, "rounding_mode", None) or not is_constant(_symbols(a.other)):
        raise UnsupportedError("divides by a result, or rounds, which a policy cannot")
    return affine(a.self, 1 / np.asarray(_values(a.other), float))


def _elu(chains: Chains, x: Symbols, alpha: float, scale: float, input_scale: float = 1) -> Symbols:
    return affine(chains.apply(affine(x, input_scale), Layer("elu", alpha * input_scale)), scale)


def _prelu(chains: Chains, a: Arguments) -> Symbols:
    if a.weight.size != 1:
        raise UnsupportedError("has a slope for each channel, but a policy has one for a layer")
    return chains.apply(a.self, Layer("leaky_relu", _values(a.weight).item()))


def _dropout(chains: Chains, a: Arguments) -> Any:
    if a.train and a.p:
        raise UnsupportedError(_IN_TRAINING)
    return a.input


def _batch_norm(chains: Chains, a: Arguments) -> Symbols:
    if a.training:
        raise UnsupportedError(f"uses the batch's statistics, or {_IN_TRAINING}")
    scale = (1 if a.weight is None else _values(a.weight)) / np.sqrt(_values(a.running_var) + a.eps)
    shift = (0 if a.bias is None else _values(a.bias)) - _values(a.running_mean) * scale
    channels = (-1, *[1] * (a.input.ndim - 2))
    return affine(a.input, scale.reshape(channels), shift.reshape(channels))


def _layer_norm(chains: Chains, a: Arguments) -> Symbols:
    if np.prod(a.normalized_shape) != a.input.size:
        raise UnsupportedError("normalises several rows, but a policy has one")
    weight, bias = (None if one is None else _weights(one).ravel() for one in (a.weight, a.bias))
    return chains.apply(a.input, Layer("layer_norm", a.eps, weight=weight, bias=bias))


def _recurrent(chains: Chains, kind: str, x: Symbols, hx: Any, stack: list[Any]) -> list[Symbols]:
    """`stack` has each layer's tensors. Gives every layer's h, and for an LSTM every layer's c."""
    for state in hx if isinstance(hx, list) else [hx]:
        if not is_constant(state) or state["shift"].any():
            raise UnsupportedError("starts from a state that is not zero, as a policy's is")
    if x.size != stack[0][0].shape[1]:
        raise UnsupportedError("runs over several steps of one observation; a policy takes one")
    hidden = []
    for tensors in stack:
        x = chains.apply(x, Layer(kind, 0.0, *map(_weights, tensors)), tensors[1].shape[1])
        hidden.append(x)
    fault = "the network uses an LSTM's cell state, but a policy passes on only its output"
    cells = [chains.add(Node(0, len(stack) * x.size, fault=fault, is_hidden_state=True))]
    return [np.array(hidden), *(cells if kind == "lstm" else [])]


def _cell(kind: str) -> Rule:
    return lambda c, a: _recurrent(c, kind, a.input, a.hx, [(a.w_ih, a.w_hh, a.b_ih, a.b_hh)])


def _stacked(kind: str) -> Rule:
    def rule(chains: Chains, a: Arguments) -> list[Symbols]:
        each = 4 if a.has_biases else 2
        if not hasattr(a, "input") or a.bidirectional or len(a.params) != each * a.num_layers:
            raise UnsupportedError("is bidirectional, projected or packed, which a policy lacks")
        if a.train and a.dropout:
            raise UnsupportedError(_IN_TRAINING)
        stack = [a.params[first : first + each] for first in range(0, len(a.params), each)]
        states = _recurrent(chains, kind, a.input, a.hx, stack)
        return [states[0][-1], *states]

    return rule


def _activation(kind: str) -> Rule:
    return lambda chains, a: chains.apply(a.self, Layer(kind))


def _clamp(chains: Chains, a: Arguments) -> Symbols:
    return chains.clamp(a.self, _values(vars(a).get("min")), _values(vars(a).get("max")))


RULES: dict[str, Rule] = {
    "linear": lambda c, a: _linear(c, a.input, _values(a.weight), _values(a.bias)),
    "matmul": lambda c, a: _product(c, a.self, a.other),
    "mm": lambda c, a: _product(c, a.self, a.mat2),
    "addmm": lambda c, a: _product(c, affine(a.mat1, a.alpha), a.mat2, _values(a.self) * a.beta),
    "add": lambda c, a: _add(a.self, affine(_symbols(a.other), a.alpha)),
    "sub": lambda c, a: _add(a.self, affine(_symbols(a.other), -a.alpha)),
    "rsub": lambda c, a: _add(affine(a.self, -a.alpha), _symbols(a.other)),
    "mul": lambda c, a: affine(*with_constant(a.self, _symbols(a.other))),
    "div": _divide,
    "neg": lambda c, a: affine(a.self, -1),
    **{kind: _activation(kind) for kind in ("relu", "tanh", "sigmoid", "silu")},
    "gelu": lambda c, a: c.apply(a.self, Layer("gelu_tanh" if a.approximate == "tanh" else "gelu")),
    "leaky_relu": lambda c, a: c.apply(a.self, Layer("leaky_relu", a.negative_slope)),
    "prelu": _prelu,
    "elu": lambda c, a: _elu(c, a.self, a.alpha, a.scale / a.input_scale, a.input_scale),
    "celu": lambda c, a: _elu(c, a.self, a.alpha, a.alpha, 1 / a.alpha),
    "selu": lambda c, a: _elu(c, a.self, _SELU_ALPHA, _SELU_SCALE),
    **dict.fromkeys(("clamp", "clip", "clamp_min", "clamp_max"), _clamp),
    "hardtanh": lambda c, a: c.clamp(a.self, a.min_val, a.max_val),
    "relu6": lambda c, a: c.clamp(a.self, 0, 6),
    **dict.fromkeys(("dropout", "alpha_dropout", "feature_dropout"), _dropout),
    "batch_norm": _batch_norm,
    "layer_norm": _layer_norm,
    **{kind: _stacked(kind) for kind in ("gru", "lstm")},
    **{f"{kind}_cell": _cell(kind) for kind in ("gru", "lstm")},
    **dict.fromkeys(("to", "_to_copy", "type_as"), lambda c, a: a.self),
    "copy": lambda c, a: np.broadcast_to(a.src, a.self.shape),
}
