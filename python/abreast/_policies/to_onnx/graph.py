"""Builds an ONNX model, a node at a time, and opens one in onnxruntime."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from abreast._base.extras import require

# The oldest with LayerNormalization, so that old runtimes load the model.
_OPSET, _IR_VERSION = 17, 8
_METADATA_VERSION = 1
FLOAT, INT64, DOUBLE = 1, 7, 11  # of TensorProto

Ends = Mapping[str, tuple[int, int]]
"""The type and the width of each input or output, all of which have a batch axis."""


class Graph:
    """Calling it adds an operator, and gives the name of its result. Numbers become float32."""

    def __init__(self) -> None:
        self._onnx = require("onnx", "onnx", "Exporting to ONNX")
        self._nodes: list[Any] = []
        self._weights: list[Any] = []

    def __call__(self, operator: str, *inputs: Any, name: str = "", **attributes: Any) -> str:
        name = name or f"{operator.lower()}_{len(self._nodes)}"
        names = [one if isinstance(one, str) else self.weight(one, np.float32) for one in inputs]
        self._nodes.append(self._onnx.helper.make_node(operator, names, [name], name, **attributes))
        return name

    def weight(self, values: Any, dtype: Any) -> str:
        name = f"weight_{len(self._weights)}"
        self._weights.append(self._onnx.numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def columns(self, x: str, first: int, size: int) -> str:
        starts, ends, axes = (self.weight([value], np.int64) for value in (first, first + size, 1))
        return self("Slice", x, starts, ends, axes)

    def linear(self, x: str, weight: Any, bias: Any) -> str:
        return self("Gemm", x, weight, np.zeros(len(weight)) if bias is None else bias, transB=1)

    def to_bytes(self, inputs: Ends, outputs: Ends, facts: Mapping[str, Any]) -> bytes:
        helper = self._onnx.helper
        ends = [
            [helper.make_tensor_value_info(name, kind, ["batch", n]) for name, (kind, n) in listed]
            for listed in (inputs.items(), outputs.items())
        ]
        model = helper.make_model(
            helper.make_graph(self._nodes, "policy", *ends, self._weights),
            opset_imports=[helper.make_opsetid("", _OPSET)],
            ir_version=_IR_VERSION,
            producer_name="abreast",
        )
        text = json.dumps({"version": _METADATA_VERSION, **facts})
        helper.set_model_props(model, {"abreast": text})
        return bytes(model.SerializeToString())


def open_session(data: bytes) -> Any:
    # Its official builds otherwise send telemetry.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    runtime = require("onnxruntime", "onnx", "Checking an ONNX model")
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1
    try:
        return runtime.InferenceSession(data, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # Its errors have no common class.
        raise ValueError(f"onnxruntime cannot load the model: {error}") from None
