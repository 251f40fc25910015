"""The algebra of conversion: numbers described by the layers that give them.

A symbol stands for one number, `scale * output[index] + shift`, where `output` is that of a node. A
node is a layer applied to its parent's output, and node 0 is the observation. So slicing, joining
and scaling by constants cost no layer: they are folded into the next one's weights.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from abreast._policies.layers import Layer, as_array

Symbols = NDArray[Any]
SYMBOL = np.dtype([("node", "i4"), ("index", "i4"), ("scale", "f8"), ("shift", "f8")])
CONSTANT = -1  # The node of a number that ignores the observation. Its value is `shift`.

# Folding a larger shift into a bias would lose digits where it cancels, as a mean does.
_LARGEST_FOLDED_SHIFT = 16
_BRANCHES = "joins two branches, as a skip connection does, but a policy is one chain of layers"


class UnsupportedError(Exception):
    """An operation that a policy lacks. Its text completes a sentence that names the layer."""


class Node(NamedTuple):
    parent: int
    size: int
    layer: Layer | None = None
    fault: str = ""  # Why no layer can compute it. This is an error only if the action needs it.
    is_hidden_state: bool = False


def constants(values: ArrayLike) -> Symbols:
    symbols = np.zeros(np.shape(values), SYMBOL)
    symbols["node"], symbols["shift"] = CONSTANT, values
    return symbols


def is_constant(symbols: Symbols) -> bool:
    return bool((symbols["node"] == CONSTANT).all())


def affine(symbols: Symbols, scale: ArrayLike = 1, shift: ArrayLike = 0) -> Symbols:
    shape = np.broadcast_shapes(symbols.shape, np.shape(scale), np.shape(shift))
    result = np.broadcast_to(symbols, shape).copy()
    result["scale"] *= scale
    result["shift"] = result["shift"] * scale + shift
    return result


def with_constant(first: Symbols, second: Symbols) -> tuple[Symbols, NDArray[np.float64]]:
    """The operands of a commutative operation, of which one must be a constant."""
    if is_constant(second):
        return first, second["shift"]
    if is_constant(first):
        return second, first["shift"]
    raise UnsupportedError(_BRANCHES)


class Chains:
    """The nodes found so far. A method that adds a layer gives its output's symbols, flat."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []

    def add(self, node: Node) -> Symbols:
        self.nodes.append(node)
        return self.output_of(len(self.nodes) - 1)

    def output_of(self, number: int) -> Symbols:
        symbols = np.zeros(self.nodes[number].size, SYMBOL)
        symbols["node"], symbols["scale"], symbols["index"] = number, 1, np.arange(len(symbols))
        return symbols

    def nodes_of(self, symbols: Symbols) -> list[Node]:
        return [self.nodes[number] for number in np.unique(symbols["node"]) if number != CONSTANT]

    def fault_of(self, symbols: Symbols) -> str:
        return next((node.fault for node in self.nodes_of(symbols) if node.fault), "")

    def layers_to(self, symbols: Symbols) -> list[Layer]:
        layers, node = [], self.nodes[self._node_for(symbols)]
        while node.layer is not None:
            layers.append(node.layer)
            node = self.nodes[node.parent]
        return layers[::-1]

    def apply(self, symbols: Symbols, layer: Layer, size: int | None = None) -> Symbols:
        size = symbols.size if size is None else size
        is_hidden_state = layer.kind in ("gru", "lstm")
        return self.add(Node(self._node_for(symbols), size, layer, is_hidden_state=is_hidden_state))

    def linear(self, symbols: Symbols, weight: NDArray[Any], bias: NDArray[Any] | None) -> Symbols:
        symbols = self._centred(symbols.ravel())
        source = self._source(symbols)
        if not self._is_whole(symbols, source):
            bias = weight @ symbols["shift"] + (0 if bias is None else bias)
            weight = weight @ self._matrix(symbols, source)
        return self._add_linear(source, weight, bias)

    def clamp(self, symbols: Symbols, low: ArrayLike | None, high: ArrayLike | None) -> Symbols:
        """max(x, low) is relu(x - low) + low, and min(x, high) is high - relu(high - x)."""
        shape = symbols.shape
        for sign, bound in ((1, low), (-1, high)):
            if bound is not None and not np.isinf(bound).all():
                excess = self.apply(affine(symbols, sign, -sign * np.asarray(bound)), Layer("relu"))
                symbols = affine(excess.reshape(shape), sign, bound)
        return symbols.ravel()

    def _node_for(self, symbols: Symbols) -> int:
        """A node whose output is exactly these numbers."""
        symbols = self._centred(symbols.ravel())
        source = self._source(symbols)
        if self._is_whole(symbols, source):
            return source
        weight, bias = self._matrix(symbols, source), symbols["shift"]
        parent, _, layer, *_ = self.nodes[source]
        # An identity layer was added by `_centred` to keep precision, so it must not be merged.
        if layer is not None and layer.kind == "linear" and not _is_identity(layer.weight):
            bias = bias if layer.bias is None else bias + weight @ layer.bias
            weight, source = weight @ as_array(layer.weight), parent
        return int(self._add_linear(source, weight, bias)["node"][0])

    def _centred(self, symbols: Symbols) -> Symbols:
        """The same numbers, with any large shift made by a layer of its own, before the scale."""
        large = (np.abs(symbols["shift"]) > _LARGEST_FOLDED_SHIFT) & (symbols["scale"] != 0)
        if not large.any():
            return symbols
        source, unscaled = self._source(symbols), symbols.copy()
        unscaled["scale"] = 1
        offset = np.divide(symbols["shift"], symbols["scale"], np.zeros(len(large)), where=large)
        moved = self._add_linear(source, self._matrix(unscaled, source), offset)
        return affine(moved, symbols["scale"], np.where(large, 0, symbols["shift"]))

    def _add_linear(self, source: int, weight: NDArray[Any], bias: NDArray[Any] | None) -> Symbols:
        layer = Layer("linear", 0, as_array(weight), bias=None if bias is None else as_array(bias))
        return self.add(Node(source, len(weight), layer))

    def _source(self, symbols: Symbols) -> int:
        sources = set(symbols["node"].tolist()) - {CONSTANT}
        if len(sources) != 1:
            raise UnsupportedError(_BRANCHES if sources else "does not depend on the observation")
        return int(sources.pop())

    def _is_whole(self, symbols: Symbols, source: int) -> bool:
        in_order = np.array_equal(symbols["index"], np.arange(self.nodes[source].size))
        return bool(in_order and (symbols["scale"] == 1).all() and not symbols["shift"].any())

    def _matrix(self, symbols: Symbols, source: int) -> NDArray[np.float64]:
        matrix = np.zeros((len(symbols), self.nodes[source].size))
        matrix[np.arange(len(symbols)), symbols["index"]] = symbols["scale"]
        return matrix


def _is_identity(weight: Any) -> bool:
    """Whether this is the identity matrix, or a selection of its rows."""
    return bool(np.isin(weight, (0, 1)).all() and (np.count_nonzero(weight, axis=1) <= 1).all())
