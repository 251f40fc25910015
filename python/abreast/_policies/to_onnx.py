"""A policy as an ONNX model: the normaliser, the network and the action's bounds."""

from __future__ import annotations

import json
import math
import os
from typing import TYPE_CHECKING, Any

import numpy as np

from abreast._base.extras import require
from abreast._base.files import write_whole
from abreast._policies import comparing
from abreast._policies.layers import Layer

if TYPE_CHECKING:
    from abreast._policies.policy import Policy

# The oldest with LayerNormalization, so that old runtimes load the model.
_OPSET, _IR_VERSION = 17, 8
_METADATA_VERSION = 1
_LARGEST = float(np.finfo(np.float32).max)
_PLAIN = {"relu": "Relu", "tanh": "Tanh", "sigmoid": "Sigmoid"}


class _Graph:
    """Calling it adds an operator, and gives the name of its result. Numbers become weights."""

    def __init__(self) -> None:
        self.onnx = require("onnx", "onnx", "Exporting to ONNX")
        self.nodes: list[Any] = []
        self.weights: list[Any] = []

    def __call__(self, operator: str, *inputs: Any, name: str = "", **attributes: Any) -> str:
        name = name or f"{operator.lower()}_{len(self.nodes)}"
        names = [one if isinstance(one, str) else self._weight(one, np.float32) for one in inputs]
        self.nodes.append(self.onnx.helper.make_node(operator, names, [name], name, **attributes))
        return name

    def columns(self, x: str, first: int, size: int) -> str:
        starts, ends, axes = (self._weight([value], np.int64) for value in (first, first + size, 1))
        return self("Slice", x, starts, ends, axes)

    def linear(self, x: str, weight: Any, bias: Any) -> str:
        return self("Gemm", x, weight, np.zeros(len(weight)) if bias is None else bias, transB=1)

    def _weight(self, values: Any, dtype: Any) -> str:
        name = f"weight_{len(self.weights)}"
        self.weights.append(self.onnx.numpy_helper.from_array(np.asarray(values, dtype), name))
        return name


def export(policy: Policy, path: str | os.PathLike[str]) -> None:
    data = _model(policy).SerializeToString()
    _check(policy, data)
    write_whole(path, data)


def _model(policy: Policy) -> Any:
    graph, fixed = _Graph(), policy._native.settings()
    x, width = _normalize(graph, policy), policy.layout.size
    states: list[str] = []
    memory = 0
    for layer in policy._layers:
        if layer.recurrent_weight is None:
            x = _feed_forward(graph, x, layer, width)
            width = width if layer.weight is None else len(layer.weight)
            continue
        width = layer.recurrent_weight.shape[1]
        later = _recurrent(graph, x, layer, memory, width)
        x, memory = later[0], memory + len(later) * width
        states += later
    _bound(graph, x, policy)
    inputs, outputs = {"observation": policy.layout.size}, {"action": width}
    if states:
        graph("Concat", *states, name="next_state", axis=1)
        inputs["state"] = outputs["next_state"] = memory
    helper, real = graph.onnx.helper, graph.onnx.TensorProto.FLOAT
    ends = [
        [helper.make_tensor_value_info(name, real, ["batch", size]) for name, size in sizes.items()]
        for sizes in (inputs, outputs)
    ]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "policy", *ends, graph.weights),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="abreast",
    )
    names = ("task", "period", "action_repeat", "joint_names", "actuator_names")
    facts = {name: getattr(fixed, name) for name in names}
    facts["layout"] = json.loads(policy.layout.to_json())
    helper.set_model_props(model, {"abreast": json.dumps({"version": _METADATA_VERSION, **facts})})
    return model


def _normalize(graph: _Graph, policy: Policy) -> str:
    x, clip = "observation", policy._native.settings().observation_clip
    if policy._native.normalizer() is not None:
        mean, deviation = comparing.moments(policy)
        # In two parts, since float32 would round a mean by more than a steady channel varies.
        rounded = mean.astype(np.float32)
        x = graph("Mul", graph("Sub", graph("Sub", x, rounded), mean - rounded), 1 / deviation)
    return graph("Clip", x, -clip, clip) if clip < _LARGEST else x


def _feed_forward(graph: _Graph, x: str, layer: Layer, width: int) -> str:
    if layer.kind == "linear":
        return graph.linear(x, layer.weight, layer.bias)
    if layer.kind == "layer_norm":
        weight = np.ones(width) if layer.weight is None else layer.weight
        bias = np.zeros(width) if layer.bias is None else layer.bias
        return graph("LayerNormalization", x, weight, bias, epsilon=layer.parameter)
    if layer.kind in ("leaky_relu", "elu"):
        return graph("Elu" if layer.kind == "elu" else "LeakyRelu", x, alpha=layer.parameter)
    if layer.kind == "silu":
        return graph("Mul", x, graph("Sigmoid", x))
    if layer.kind == "gelu":
        step = graph("Erf", graph("Div", x, math.sqrt(2)))
    elif layer.kind == "gelu_tanh":
        cubic = graph("Add", x, graph("Mul", graph("Pow", x, 3), 0.044715))
        step = graph("Tanh", graph("Mul", cubic, math.sqrt(2 / math.pi)))
    else:
        return graph(_PLAIN[layer.kind], x)
    return graph("Mul", graph("Mul", x, graph("Add", step, 1)), 0.5)


def _recurrent(graph: _Graph, x: str, layer: Layer, first: int, size: int) -> list[str]:
    """The next h, and for an LSTM the next c. The earlier ones start at column `first`."""
    h = graph.columns("state", first, size)
    from_input = graph.linear(x, layer.weight, layer.bias)
    from_state = graph.linear(h, layer.recurrent_weight, layer.recurrent_bias)
    both = graph("Add", from_input, from_state)

    def gate(number: int, operator: str = "Sigmoid") -> str:
        return graph(operator, graph.columns(both, number * size, size))

    if layer.kind == "lstm":
        kept = graph("Mul", gate(1), graph.columns("state", first + size, size))
        c = graph("Add", kept, graph("Mul", gate(0), gate(2, "Tanh")))
        return [graph("Mul", gate(3), graph("Tanh", c)), c]
    recalled = graph("Mul", gate(0), graph.columns(from_state, 2 * size, size))
    new = graph("Tanh", graph("Add", graph.columns(from_input, 2 * size, size), recalled))
    return [graph("Add", new, graph("Mul", gate(1), graph("Sub", h, new)))]


def _bound(graph: _Graph, x: str, policy: Policy) -> None:
    box = policy.action_space
    low, high = (np.clip(bound.ravel(), -_LARGEST, _LARGEST) for bound in (box.low, box.high))
    if policy._native.settings().squash:
        x = graph("Add", graph("Mul", graph("Tanh", x), high / 2 - low / 2), low / 2 + high / 2)
    graph("Min", graph("Max", x, low), high, name="action")


def open_session(data: bytes) -> Any:
    # Its official builds otherwise report to Microsoft.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    runtime = require("onnxruntime", "onnx", "Checking an ONNX model")
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1
    try:
        return runtime.InferenceSession(data, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # Its errors have no common class.
        raise ValueError(f"onnxruntime cannot load the model: {error}") from None


def _check(policy: Policy, data: bytes) -> None:
    session = open_session(data)
    observations, _ = comparing.samples(policy)
    state = [policy.initial_state(1)] if policy.initial_state().size else []
    actions = []
    for row in observations:
        feed = dict(zip(("observation", "state"), (row[None], *state), strict=False))
        action, *state = session.run(None, feed)
        actions.append(action[0])
    cause = "the network may magnify rounding errors"
    comparing.require_agreement(
        comparing.run(policy, observations), np.array(actions), "its ONNX model", cause
    )
