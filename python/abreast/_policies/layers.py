"""A network as a plain list of layers, which builds a Policy and can be read back from one."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Layer(NamedTuple):
    """One layer, with PyTorch's equations, shapes and order of gates.

    | kind       | parameter | weight    | recurrent_weight | bias   | recurrent_bias |
    |------------|-----------|-----------|------------------|--------|----------------|
    | linear     |           | (out, in) |                  | (out,) |                |
    | layer_norm | epsilon   | (in,)     |                  | (in,)  |                |
    | gru        |           | (3 h, in) | (3 h, h)         | (3 h,) | (3 h,)         |
    | lstm       |           | (4 h, in) | (4 h, h)         | (4 h,) | (4 h,)         |
    | leaky_relu | slope     |           |                  |        |                |
    | elu        | alpha     |           |                  |        |                |

    relu, tanh, sigmoid, silu, gelu and gelu_tanh take nothing. Any bias may be None, and so may a
    layer norm's weight. The tensors are in the order of PyTorch's `parameters()`.
    """

    kind: str
    parameter: float = 0.0
    weight: NDArray[np.float32] | None = None
    recurrent_weight: NDArray[np.float32] | None = None
    bias: NDArray[np.float32] | None = None
    recurrent_bias: NDArray[np.float32] | None = None

    @property
    def tensors(self) -> tuple[NDArray[np.float32] | None, ...]:
        return self.weight, self.recurrent_weight, self.bias, self.recurrent_bias


def as_array(tensor: Any) -> NDArray[np.float32]:
    """The values of a PyTorch tensor, or of anything that NumPy reads."""
    if hasattr(tensor, "detach"):
        tensor = tensor.detach().cpu().float().numpy()
    return np.asarray(tensor, np.float32)
