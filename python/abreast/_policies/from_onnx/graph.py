"""An ONNX file's way from the observation to the action, with what lies off that way left out."""

from __future__ import annotations

import functools
import math
import os
from typing import Any

import numpy as np
import onnx
import onnx.inliner
import onnx.reference
from numpy.typing import NDArray

from abreast._base.paths import user_path
from abreast._policies.chains import UnsupportedError
from abreast._structured.layout import Layout

_MOST_NODES = 10_000
_MOST_VALUES = 1 << 24  # of an input, or of a tensor that a node makes from a shape
_ACTION_NAMES = ("action", "actions", "continuous_actions", "mean", "mu", "loc")
_FROM_A_SHAPE = ("ConstantOfShape", "Expand", "Tile")
_RANDOM = ("Random", "Multinomial", "Bernoulli")


def shape_of(declared: Any, width: int = 1) -> tuple[int, ...]:
    """An axis of any length has one, or if it is the last, `width`."""
    lengths = [axis.dim_value for axis in declared.type.tensor_type.shape.dim]
    return (*(max(n, 1) for n in lengths[:-1]), *(n if n > 0 else width for n in lengths[-1:]))


def widened(values: Any) -> NDArray[Any]:
    array = np.asarray(values)
    return array.astype(np.float64) if array.dtype.kind == "f" else array


class Operation:
    """A node of the graph, which can be run alone."""

    def __init__(self, node: Any, model: Any) -> None:
        self._node, self._opsets = node, model.opset_import
        self.kind: str = node.op_type if node.domain in ("", "ai.onnx") else ""
        self.inputs: list[str] = list(node.input)  # "" for one that is left out
        self.outputs: list[str] = list(node.output)
        self.attributes = {a.name: onnx.helper.get_attribute_value(a) for a in node.attribute}

    def __str__(self) -> str:
        node = self._node
        named = f"node {node.name!r}" if node.name else f"the node that gives {node.output[0]!r}"
        return f"{named} ({node.op_type})"

    def run(self, inputs: list[Any]) -> list[NDArray[Any]]:
        """Evaluates the node in float64. An input that is left out is None."""
        if self.kind.startswith(_RANDOM):
            raise UnsupportedError("draws random numbers: export the mean action")
        if not self.kind or self.kind in ("If", "Loop", "Scan", "SequenceMap"):
            raise UnsupportedError("is an operation that a policy lacks")
        if self.kind in _FROM_A_SHAPE and np.prod(inputs[-1], dtype=float) > _MOST_VALUES:
            raise UnsupportedError(f"makes more than {_MOST_VALUES:,} values")
        feed = {f"in{i}": value for i, value in enumerate(inputs) if value is not None}
        try:
            with np.errstate(all="ignore"):
                return list(map(widened, self._evaluator.run(None, feed)))
        except Exception as error:  # ONNX's evaluator has no exception class of its own.
            raise UnsupportedError(f"cannot run on one observation: {error}") from None

    @functools.cached_property
    def _evaluator(self) -> Any:
        node = onnx.NodeProto()
        node.CopyFrom(self._node)
        node.input[:] = [name and f"in{i}" for i, name in enumerate(self.inputs)]
        node.output[:] = [f"out{i}" for i in range(len(self.outputs))]
        inputs, outputs = (
            [onnx.ValueInfoProto(name=name) for name in names if name]
            for names in (node.input, node.output)
        )
        graph = onnx.helper.make_graph([node], "one", inputs, outputs)
        model = onnx.helper.make_model(graph, opset_imports=self._opsets)
        return onnx.reference.ReferenceEvaluator(model)


class Graph:
    def __init__(
        self, path: str | os.PathLike[str], layout: Layout, actions: int, output: str | None
    ) -> None:
        self.model = _load(user_path(path))
        graph = self.model.graph
        weights = {one.name: one for one in graph.initializer}
        self.inputs = [one for one in graph.input if one.name not in weights]
        self.action_size = actions
        self.output = _action_among(graph.output, actions, output)
        needed = {self.output}
        self.operations: list[Operation] = []
        for node in reversed(graph.node):
            if needed.intersection(node.output):
                self.operations.append(Operation(node, self.model))
                needed.update(filter(None, node.input))
        self.operations.reverse()
        self.constants = {
            name: widened(onnx.numpy_helper.to_array(weights[name]))
            for name in needed & weights.keys()
        }
        self.blank_inputs = {one.name: _blank(one, layout.size) for one in self.inputs}
        self.observation_size = layout.size
        # For each input that is the observation or a part of it, its place in the flat row.
        self.observation = self._find_observation(needed, layout)

    def _find_observation(self, needed: set[str], layout: Layout) -> dict[str, slice]:
        used = {name: blank for name, blank in self.blank_inputs.items() if name in needed}
        sizes = [math.prod(leaf.shape) for leaf in layout._leaves]
        leaves = {
            "/".join(map(str, path)): slice(end - size, end)
            for path, size, end in zip(layout.paths, sizes, np.cumsum(sizes), strict=True)
        }
        parts = {
            name: place
            for name, place in leaves.items()
            if name in used and used[name].size == place.stop - place.start
        }
        if parts:
            return parts
        for name, blank in used.items():
            if blank.size == layout.size or blank.shape[-1:] == (layout.size,):
                self.blank_inputs[name] = blank.ravel()[: layout.size].reshape(
                    _one_row(blank.shape, layout.size)
                )
                return {name: slice(0, layout.size)}
        listed = ", ".join(f"{name!r} of shape {blank.shape}" for name, blank in used.items())
        raise ValueError(
            f"the environment's observation has {layout.size} values, but the action depends on "
            f"{listed or 'no input'}"
        )


def _one_row(shape: tuple[int, ...], size: int) -> tuple[int, ...]:
    return shape if math.prod(shape) == size else (*[1] * (len(shape) - 1), size)


def _load(path: str | os.PathLike[str]) -> Any:
    if not os.path.isfile(path):
        raise ValueError("there is no such file")
    try:
        model = onnx.load(os.fspath(path), format="protobuf")
        if model.functions:
            model = onnx.inliner.inline_local_functions(model)
    except Exception as error:  # Protobuf, the checker and the system raise unrelated classes.
        raise ValueError(f"it is not a readable ONNX model: {error}") from None
    if not model.graph.output:
        raise ValueError("it is not an ONNX model, or has no outputs")
    if len(model.graph.node) > _MOST_NODES:
        raise ValueError(f"it has more than {_MOST_NODES:,} nodes")
    return model


def _blank(declared: Any, width: int) -> NDArray[Any]:
    shape, kind = shape_of(declared, width), declared.type.tensor_type.elem_type
    if not kind or math.prod(shape) > _MOST_VALUES:
        raise ValueError(f"the input {declared.name!r} is not a tensor of a usable size")
    return np.zeros(shape, onnx.helper.tensor_dtype_to_np_dtype(kind))


def _action_among(outputs: Any, size: int, wanted: str | None) -> str:
    """The one with a usual name, or else the first of the right size."""
    names: list[str] = [one.name for one in outputs]
    if wanted is not None and wanted not in names:
        raise ValueError(f"it has no output {wanted!r}, but only {', '.join(map(repr, names))}")
    usual = [name for name in names if name.lower() in _ACTION_NAMES]
    fitting = [one.name for one in outputs if shape_of(one, size)[-1:] == (size,)]
    return wanted or next(iter(usual + fitting + names))
