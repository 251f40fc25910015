"""Recurrent cells: ONNX's own operators, and those that an exporter has spelled out in gates.

An LSTM gives `o tanh(f c + i g)`, and a GRU `n + z h - z n` with `n = tanh(a + r b)`. Here i, f, o,
r and z are sigmoids, g is a tanh, and their arguments, a and b are linear in the input and in h.
"""

from __future__ import annotations

import itertools
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from abreast._policies.chains import CONSTANT, Chains, Symbols, UnsupportedError, affine
from abreast._policies.from_onnx.operators import values_of
from abreast._policies.layers import Layer, as_array

# Some of a node's outputs: the node, and then their indices.
Factor = tuple[int, ...]
Polynomial = dict[tuple[Factor, ...], float]

# ONNX's gates are z, r, n and i, o, f, g. These are their places in PyTorch's order.
_GATES = {"GRU": [1, 0, 2], "LSTM": [0, 2, 3, 1]}
_USUAL = {"GRU": [b"Sigmoid", b"Tanh"], "LSTM": [b"Sigmoid", b"Tanh", b"Tanh"]}
_MOST_DEPTH = 8  # of sums and products within one another


class Cell(NamedTuple):
    x: Symbols
    layer: Layer
    states: list[Factor]  # where h, and an LSTM's c, come from


class _MismatchError(Exception):
    pass


def from_operator(kind: str, a: dict[str, Any], inputs: list[Any], states: set[int]) -> Cell:
    """`states` are the nodes of the model's inputs beside the observation."""
    padded: list[Any] = [*inputs, *[None] * 8]
    x, weight, recurrent, bias, _, h, c, peepholes = padded[:8]
    if a.get("direction", b"forward") != b"forward":
        raise UnsupportedError("runs backwards in time, which a policy cannot")
    has_extras = peepholes is not None or "clip" in a or a.get("input_forget")
    if has_extras or a.get("activations", _USUAL[kind]) != _USUAL[kind]:
        raise UnsupportedError("has peepholes, a clip or unusual gates, which a policy lacks")
    if kind == "GRU" and not a.get("linear_before_reset"):
        raise UnsupportedError("has linear_before_reset=0, but a policy's GRU is PyTorch's")
    if x.size != weight.shape[-1]:
        raise UnsupportedError("runs over several steps of one observation; a policy takes one")
    given = [h, c] if kind == "LSTM" else [h]
    if any(one is None or not set(one["node"].ravel()) <= states for one in given):
        raise UnsupportedError(
            "does not start from an input: export the model with its state as input and output"
        )

    def reordered(tensor: NDArray[Any]) -> NDArray[np.float32]:
        return as_array(
            np.concatenate([np.split(tensor, len(_GATES[kind]))[i] for i in _GATES[kind]])
        )

    biases = [] if bias is None else np.split(values_of(bias)[0], 2)
    tensors = map(reordered, [values_of(weight)[0], values_of(recurrent)[0], *biases])
    return Cell(x.ravel(), Layer(kind.lower(), 0.0, *tensors), list(map(_factor, given)))


def _factor(symbols: Symbols) -> Factor:
    return (int(symbols["node"].flat[0]), *symbols["index"].ravel().tolist())


class Gates:
    """Remembers the nodes that a cell may be made of, and finds cells among them."""

    def __init__(self, chains: Chains, states: set[int]) -> None:
        self._chains, self._states = chains, states
        self._definitions: dict[int, tuple[str, list[Symbols]]] = {}

    def note(self, kind: str, operands: list[Symbols], result: Symbols) -> None:
        """`result` is a new node's whole output."""
        if kind in ("Add", "Sub", "Mul", "Sigmoid", "Tanh"):
            flat = [np.broadcast_to(one, result.shape).ravel() for one in operands]
            definition = ("Add", [flat[0], affine(flat[1], -1)]) if kind == "Sub" else (kind, flat)
            self._definitions[int(result["node"].flat[0])] = definition

    def cell_that_gives(self, symbols: Symbols) -> Cell | None:
        try:
            terms = self._polynomial(symbols.ravel())
            return self._lstm(terms) if len(terms) == 1 else self._gru(terms)
        except _MismatchError:
            return None

    def _lstm(self, terms: Polynomial) -> Cell:
        o, squashed = self._term(terms, 1, "Sigmoid", "Tanh")
        terms = self._polynomial(self._argument(squashed))
        f, c = self._term(terms, 1, "Sigmoid", "state")
        i, g = self._term(terms, 1, "Sigmoid", "Tanh")
        if len(terms) != 2:
            raise _MismatchError
        gates = np.concatenate([self._argument(gate) for gate in (i, f, g, o)])
        x, h, weight, recurrent, bias = self._weights(gates, len(c) - 1)
        return Cell(x, Layer("lstm", 0.0, *map(as_array, (weight, recurrent, bias))), [h, c])

    def _gru(self, terms: Polynomial) -> Cell:
        [n] = self._term(terms, 1, "Tanh")
        z, h = self._term(terms, 1, "Sigmoid", "state")
        if len(terms) != 3 or self._term(terms, -1, "Sigmoid", "Tanh") != (z, n):
            raise _MismatchError
        a, product = self._operands(self._argument(n), "Add", second="Mul")
        b, r = self._operands(product, "Mul", second="Sigmoid")
        gates = np.concatenate([self._argument(_factor(r)), self._argument(z), a, b])
        size = len(h) - 1
        x, source, weight, recurrent, bias = self._weights(gates, size)
        of_a, of_b = slice(2 * size, 3 * size), slice(3 * size, None)
        if source != h or recurrent[of_a].any() or weight[of_b].any():
            raise _MismatchError
        recurrent[of_a], later = recurrent[of_b], np.r_[np.zeros(2 * size), bias[of_b]]
        tensors = (as_array(one[: 3 * size]) for one in (weight, recurrent, bias, later))
        return Cell(x, Layer("gru", 0.0, *tensors), [h])

    def _kind(self, node: int) -> str:
        return "state" if node in self._states else self._definitions.get(node, ("",))[0]

    def _argument(self, gate: Factor, operand: int = 0) -> Symbols:
        return np.asarray(self._definitions[gate[0]][1][operand][list(gate[1:])])

    def _operands(self, symbols: Symbols, kind: str, second: str) -> tuple[Symbols, Symbols]:
        """The two operands of a sum or a product, ordered so that the last has kind `second`."""
        if self._kind((factor := _factor(symbols))[0]) == kind:
            for one, other in itertools.permutations(self._argument(factor, i) for i in (0, 1)):
                if self._kind(_factor(other)[0]) == second:
                    return one, other
        raise _MismatchError

    def _term(self, terms: Polynomial, coefficient: int, *kinds: str) -> tuple[Factor, ...]:
        for factors in (factors for factors, value in terms.items() if value == coefficient):
            for ordered in itertools.permutations(factors):
                if tuple(self._kind(factor[0]) for factor in ordered) == kinds:
                    return ordered
        raise _MismatchError

    def _polynomial(self, symbols: Symbols, depth: int = 0) -> Polynomial:
        node, _, scale, shift = symbols[0].item()
        uniform = all((symbols[key] == symbols[key][0]).all() for key in ("node", "scale", "shift"))
        if not uniform or depth > _MOST_DEPTH:
            raise _MismatchError
        factor, kind = _factor(symbols), self._kind(node)
        terms: Polynomial = defaultdict(float, {(): shift})
        if kind in ("Add", "Mul"):
            a, b = (self._polynomial(self._argument(factor, i), depth + 1).items() for i in (0, 1))
            if len(a) * len(b) > _MOST_DEPTH**2:
                raise _MismatchError
            products = [(tuple(sorted(p + q)), u * v) for p, u in a for q, v in b]
            for factors, value in products if kind == "Mul" else [*a, *b]:
                terms[factors] += scale * value
        elif node != CONSTANT:
            terms[factor,] = scale
        return {factors: value for factors, value in terms.items() if value}

    def _weights(self, gates: Symbols, size: int) -> tuple[Symbols, Factor, Any, Any, Any]:
        """x, h, and the two matrices and the bias by which they give these numbers."""
        matrices, bias = self._linear(gates)
        inputs, states = list(matrices.keys() - self._states), list(matrices.keys() & self._states)
        if len(inputs) != 1 or len(states) != 1 or self._chains.nodes[inputs[0]].fault:
            raise _MismatchError
        # Several layers may keep their states side by side in one input.
        used = np.flatnonzero(matrices[states[0]].any(axis=0))
        if len(used) != size:
            raise _MismatchError
        x, h = self._chains.output_of(inputs[0]), (states[0], *used.tolist())
        return x, h, matrices[inputs[0]], matrices[states[0]][:, used], bias

    def _linear(self, symbols: Symbols, depth: int = 0) -> tuple[dict[int, Any], NDArray[Any]]:
        """Writes the symbols as a bias plus a matrix times each node, merging linear layers."""
        if depth > _MOST_DEPTH:
            raise _MismatchError
        matrices: dict[int, Any] = {}
        bias = symbols["shift"].copy()
        for number in set(symbols["node"].tolist()) - {CONSTANT}:
            node = self._chains.nodes[number]
            rows = np.flatnonzero(symbols["node"] == number)
            choice = np.zeros((len(symbols), node.size))
            choice[rows, symbols["index"][rows]] = symbols["scale"][rows]
            if self._kind(number) == "Add":
                parts = [(choice, operand) for operand in self._definitions[number][1]]
            elif node.layer is not None and node.layer.kind == "linear":
                parts = [
                    (choice @ as_array(node.layer.weight), self._chains.output_of(node.parent))
                ]
                bias += 0 if node.layer.bias is None else choice @ node.layer.bias
            else:
                parts, matrices[number] = [], matrices.get(number, 0) + choice
            for outer, operand in parts:
                inner, shift = self._linear(operand, depth + 1)
                bias += outer @ shift
                for source, matrix in inner.items():
                    matrices[source] = matrices.get(source, 0) + outer @ matrix
        return matrices, bias
