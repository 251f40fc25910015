"""A policy's normaliser, network and action bounds as ONNX nodes, and as a model of their own."""

from __future__ import annotations

import json
import math
from typing import TYPE_CHECKING, Any

import numpy as np

from abreast._policies import comparing
from abreast._policies.layers import Layer
from abreast._policies.to_onnx.graph import FLOAT, Graph, open_session

if TYPE_CHECKING:
    from abreast._policies.policy import Policy

_LARGEST = float(np.finfo(np.float32).max)
_PLAIN = {"relu": "Relu", "tanh": "Tanh", "sigmoid": "Sigmoid"}


def network_model(policy: Policy) -> bytes:
    """Raises ValueError if onnxruntime's results are not the policy's."""
    graph, native = Graph(), policy._native
    action, next_state = add_network(graph, policy, "observation", "state")
    graph("Identity", action, name="action")
    inputs = {"observation": (FLOAT, native.observation_size())}
    outputs = {"action": (FLOAT, native.action_size())}
    if next_state:
        graph("Identity", next_state, name="next_state")
        inputs["state"] = outputs["next_state"] = FLOAT, native.memory_size()
    data = graph.to_bytes(inputs, outputs, facts_of(policy))
    _check(policy, data)
    return data


def facts_of(policy: Policy) -> dict[str, Any]:
    """The facts about a policy that go into an ONNX model's metadata."""
    names = ("task", "period", "action_repeat", "joint_names", "actuator_names")
    facts = {name: getattr(policy._native.settings(), name) for name in names}
    return facts | {"layout": json.loads(policy.layout.to_json())}


def add_network(graph: Graph, policy: Policy, observation: str, state: str) -> tuple[str, str]:
    """The names of the action and of the next state, which is "" unless the policy is recurrent."""
    x, width = _normalize(graph, observation, policy), policy.layout.size
    states: list[str] = []
    offset = 0
    for layer in policy._layers:
        if layer.recurrent_weight is None:
            x = _feed_forward(graph, x, layer, width)
            width = width if layer.weight is None else len(layer.weight)
            continue
        width = layer.recurrent_weight.shape[1]
        later = _recurrent(graph, x, layer, state, offset, width)
        x, offset = later[0], offset + len(later) * width
        states += later
    return _bound(graph, x, policy), graph("Concat", *states, axis=1) if states else ""


def _normalize(graph: Graph, x: str, policy: Policy) -> str:
    clip = policy._native.settings().observation_clip
    if policy._native.normalizer() is not None:
        mean, deviation = comparing.moments(policy)
        # In two parts, since float32 would round a mean by more than a steady channel varies.
        rounded = mean.astype(np.float32)
        x = graph("Mul", graph("Sub", graph("Sub", x, rounded), mean - rounded), 1 / deviation)
    return graph("Clip", x, -clip, clip) if clip < _LARGEST else x


def _feed_forward(graph: Graph, x: str, layer: Layer, width: int) -> str:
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


def _recurrent(graph: Graph, x: str, layer: Layer, state: str, first: int, size: int) -> list[str]:
    """The next h, and for an LSTM the next c. The earlier ones start at column `first`."""
    h = graph.columns(state, first, size)
    from_input = graph.linear(x, layer.weight, layer.bias)
    from_state = graph.linear(h, layer.recurrent_weight, layer.recurrent_bias)
    both = graph("Add", from_input, from_state)

    def gate(number: int, operator: str = "Sigmoid") -> str:
        return graph(operator, graph.columns(both, number * size, size))

    if layer.kind == "lstm":
        kept = graph("Mul", gate(1), graph.columns(state, first + size, size))
        c = graph("Add", kept, graph("Mul", gate(0), gate(2, "Tanh")))
        return [graph("Mul", gate(3), graph("Tanh", c)), c]
    recalled = graph("Mul", gate(0), graph.columns(from_state, 2 * size, size))
    new = graph("Tanh", graph("Add", graph.columns(from_input, 2 * size, size), recalled))
    return [graph("Add", new, graph("Mul", gate(1), graph("Sub", h, new)))]


def _bound(graph: Graph, x: str, policy: Policy) -> str:
    box = policy.action_space
    low, high = (np.clip(bound.ravel(), -_LARGEST, _LARGEST) for bound in (box.low, box.high))
    if policy._native.settings().squash:
        x = graph("Add", graph("Mul", graph("Tanh", x), high / 2 - low / 2), low / 2 + high / 2)
    return graph("Min", graph("Max", x, low), high)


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
