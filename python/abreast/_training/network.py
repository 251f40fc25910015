"""A multilayer perceptron that takes its own gradient steps.

For networks this small, autograd and torch.optim spend longer on bookkeeping than on arithmetic.
So the backward pass is written out, and Adam works on one flat vector.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn import functional

_aten = torch.ops.aten
# Each function y(x), and what turns a gradient g at y into the one at x.
_ACTIVATIONS: dict[str, tuple[Callable[[Tensor], Tensor], Callable[..., Tensor]]] = {
    "elu": (functional.elu, lambda g, x, y: _aten.elu_backward(g, 1, 1, 1, True, y)),
    "relu": (torch.relu_, lambda g, x, y: _aten.threshold_backward(g, y, 0)),
    "silu": (functional.silu, lambda g, x, y: _aten.silu_backward(g, x)),
    "tanh": (torch.tanh_, lambda g, x, y: _aten.tanh_backward(g, y)),
}
_BETAS = 0.9, 0.999
_EPSILON = 1e-6
_GRADIENT_LIMIT = 1.0


class Network:
    """`state` has three rows: the parameters, and Adam's two running means.

    The parameters are each layer's weight and bias, and then `extra_size` more that the caller uses
    as it likes. The caller writes their part of the gradient to `extra_gradient`.
    """

    def __init__(self, sizes: Sequence[int], activation: str, extra_size: int = 0) -> None:
        shapes = [s for n, m in itertools.pairwise(sizes) for s in ((m, n), (m,))] + [(extra_size,)]
        counts = [math.prod(shape) for shape in shapes]

        def parts(flat: Tensor) -> tuple[list[tuple[Tensor, Tensor]], Tensor]:
            *views, extra = map(Tensor.view, torch.split(flat, counts), shapes)
            return list(zip(views[::2], views[1::2], strict=True)), extra

        self.state = torch.zeros(3, sum(counts))
        self.updates = 0
        self._gradient = torch.zeros(sum(counts))
        self.layers, self.extra = parts(self.state[0])
        self._layer_gradients, self.extra_gradient = parts(self._gradient)
        self._activate, self._through_activation = _ACTIVATIONS[activation]
        self._trace: list[tuple[Tensor, Tensor]] = []  # each layer's input, and what that came from

    def randomize(self, last_gain: float, generator: torch.Generator) -> None:
        for weight, _ in self.layers:
            torch.nn.init.orthogonal_(weight, generator=generator)
        self.layers[-1][0].mul_(last_gain)

    def forward(self, rows: Tensor) -> Tensor:
        self._trace = [(rows, rows)]
        for weight, bias in self.layers[:-1]:
            sums = functional.linear(rows, weight, bias)
            rows = self._activate(sums)
            self._trace.append((rows, sums))
        return functional.linear(rows, *self.layers[-1])

    def descend(self, gradient: Tensor, rate: float) -> None:
        """One step of Adam, given the loss's gradient at the outputs of the last `forward`."""
        for i in reversed(range(len(self.layers))):
            rows, sums = self._trace[i]
            torch.mm(gradient.T, rows, out=self._layer_gradients[i][0])
            torch.sum(gradient, 0, out=self._layer_gradients[i][1])
            if i > 0:
                gradient = self._through_activation(gradient @ self.layers[i][0], sums, rows)

        flat = self._gradient
        flat *= _GRADIENT_LIMIT / max(float(flat @ flat) ** 0.5, _GRADIENT_LIMIT)
        parameters, mean, mean_square = self.state
        self.updates += 1
        mean.lerp_(flat, 1 - _BETAS[0])
        mean_square.lerp_(flat * flat, 1 - _BETAS[1])
        filled = [1 - beta**self.updates for beta in _BETAS]
        spread = (mean_square / filled[1]).sqrt_().add_(_EPSILON)
        parameters.addcdiv_(mean, spread, value=-rate / filled[0])
