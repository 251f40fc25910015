"""An ONNX actor as a policy, and the check that the policy does what onnxruntime does."""

from __future__ import annotations

import math
import os
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from abreast._policies import comparing, settings
from abreast._policies.from_onnx.graph import Graph, shape_of
from abreast._policies.from_onnx.tracing import Trace
from abreast._policies.layers import Layer
from abreast._policies.to_onnx.graph import open_session
from abreast._structured.layout import Layout

if TYPE_CHECKING:
    from abreast._policies.policy import Policy


def convert(
    kind: type[Policy], path: str | os.PathLike[str], env: Any, output: str | None, **keywords: Any
) -> Policy:
    """`keywords` are those of `Policy._from_layers`."""
    fixed = settings.settings_of(env)
    observation_space, action_space = settings.spaces_of(env)
    assert hasattr(action_space, "low") and hasattr(action_space, "high")
    bounds = None if keywords["squash"] else (action_space.low.ravel(), action_space.high.ravel())
    is_raw = keywords["normalizer"] is None and keywords["observation_clip"] is None
    try:
        graph = Graph(path, Layout(observation_space), fixed.actions.size(), output)
        trace = Trace(graph, find_normalizer=is_raw, action_bounds=bounds)
        layers = _merged(trace.layers())
    except ValueError as error:
        raise ValueError(f"cannot convert {path}: {error}") from None
    except (KeyError, TypeError) as error:  # A tensor has a type that ONNX does not know.
        raise ValueError(f"cannot convert {path}: it is damaged: {error!r}") from None
    if is_raw:
        keywords |= trace.normalizer.keywords()
    policy = kind._from_layers(layers, env, **keywords)
    _check(policy, graph, trace, is_raw)
    return policy


def _merged(layers: list[Layer]) -> list[Layer]:
    """A layer norm that was spelled out is followed by its weight, as a diagonal linear layer."""
    merged: list[Layer] = []
    for layer in layers:
        last, matrix = merged[-1] if merged else Layer(""), layer.weight
        if (
            (last.kind, layer.kind) == ("layer_norm", "linear")
            and last.weight is last.bias is None
            and matrix is not None
            and np.array_equal(matrix, np.diag(np.diag(matrix)))
        ):
            merged[-1] = last._replace(weight=np.diag(matrix).copy(), bias=layer.bias)
        else:
            merged.append(layer)
    return merged


def _check(policy: Policy, graph: Graph, trace: Trace, is_raw: bool) -> None:
    """At each step, the model starts from the recurrent state that the policy has reached."""
    session = open_session(graph.model.SerializeToString())
    observations, normalized = comparing.samples(policy)
    state, actual, expected = policy.initial_state(), [], []
    for observation, row in zip(observations, observations if is_raw else normalized, strict=True):
        inputs = {name: np.zeros(value.size) for name, value in graph.blank_inputs.items()}
        inputs |= {name: row[columns] for name, columns in graph.observation.items()}
        for (name, index), value in zip(trace.hidden_state, state, strict=True):
            inputs[name][index] = value
        feed = {one.name: _as_batch(inputs[one.name], one, graph) for one in graph.inputs}
        action, state = policy._run(observation, state, raw=True)
        actual.append(action.ravel())
        expected.append(session.run([graph.output], feed)[0].ravel()[: action.size])
    cause = "the model may magnify rounding errors, or treat the rows of a batch differently"
    low, high = trace.dropped_bounds
    comparing.require_agreement(np.clip(actual, low, high), np.array(expected), "the model", cause)


def _as_batch(values: NDArray[Any], declared: Any, graph: Graph) -> NDArray[Any]:
    """A model that was exported for a fixed batch gets the same row many times."""
    blank = graph.blank_inputs[declared.name]
    shape = shape_of(declared, blank.shape[-1] if blank.ndim else 1)
    return np.tile(values, math.prod(shape) // blank.size).reshape(shape).astype(blank.dtype)
