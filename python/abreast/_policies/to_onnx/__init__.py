"""A policy as an ONNX model: its network alone, or all of a controller's tick."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from abreast._base.files import write_whole
from abreast._policies.to_onnx.network import network_model
from abreast._policies.to_onnx.pipeline import pipeline_model

if TYPE_CHECKING:
    from abreast._policies.policy import Policy


def export(
    policy: Policy, path: str | os.PathLike[str], pipeline: bool, inputs: Sequence[str]
) -> None:
    if inputs and not pipeline:
        raise ValueError("inputs are terms that a pipeline is given: pass pipeline=True too")
    write_whole(path, pipeline_model(policy, inputs) if pipeline else network_model(policy))
