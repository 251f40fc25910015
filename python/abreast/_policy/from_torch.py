"""PyTorch modules as lists of layers."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from abreast._extras import require
from abreast._policy.layers import Layer, as_array

_PLAIN = {"ReLU": "relu", "Tanh": "tanh", "Sigmoid": "sigmoid", "SiLU": "silu"}
# What these do to a flat row when evaluating.
_NOTHING = ("Identity", "Dropout", "Flatten")
_RECURRENT = ("GRU", "LSTM", "GRUCell", "LSTMCell")
_WEIGHTED = ("Linear", "LayerNorm", *_RECURRENT)
_KNOWN = ("Sequential", *_WEIGHTED, *_PLAIN, "LeakyReLU", "ELU", "GELU", *_NOTHING)


def layers_of(module: Any, path: str = "the module") -> list[Layer]:
    """A recurrent layer in a Sequential passes on its output, and keeps its state."""
    nn = require("torch", "train", "Converting a PyTorch module").nn
    name = type(module).__name__
    # A subclass may compute anything.
    if name not in _KNOWN or type(module) is not getattr(nn, name):
        raise ValueError(f"{path} is a {name}, which a policy lacks; it has {', '.join(_KNOWN)}")
    if name == "Sequential":
        return [
            layer for i, child in enumerate(module) for layer in layers_of(child, f"{path}[{i}]")
        ]
    if name in _RECURRENT:
        return _recurrent(module, name, path)
    if name == "Linear":
        return [Layer("linear", weight=_tensor(module, "weight"), bias=_tensor(module, "bias"))]
    if name == "LayerNorm":
        weight, bias = _tensor(module, "weight"), _tensor(module, "bias")
        return [Layer("layer_norm", module.eps, weight=weight, bias=bias)]
    if name == "LeakyReLU":
        return [Layer("leaky_relu", module.negative_slope)]
    if name == "ELU":
        return [Layer("elu", module.alpha)]
    if name == "GELU":
        return [Layer("gelu_tanh" if module.approximate == "tanh" else "gelu")]
    return [] if name in _NOTHING else [Layer(_PLAIN[name])]


def _tensor(module: Any, name: str) -> NDArray[np.float32] | None:
    tensor = getattr(module, name, None)
    return None if tensor is None else as_array(tensor)


def _recurrent(module: Any, name: str, path: str) -> list[Layer]:
    if getattr(module, "bidirectional", False) or getattr(module, "proj_size", 0):
        raise ValueError(f"{path} is a bidirectional or projected {name}, which a policy lacks")
    suffixes = [""] if name.endswith("Cell") else [f"_l{i}" for i in range(module.num_layers)]
    kind = name.removesuffix("Cell").lower()
    tensors = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
    return [
        Layer(kind, 0.0, *(_tensor(module, t + suffix) for t in tensors)) for suffix in suffixes
    ]
