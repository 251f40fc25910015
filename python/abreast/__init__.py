"""Train robots on the CPU: MuJoCo's physics, one robot per SIMD lane."""

from abreast import spaces, tree, wrappers
from abreast._batch import Batch
from abreast._buffer import Buffer
from abreast._core import Model, ModelError
from abreast._layout import Layout
from abreast._moments import RunningMoments

__all__ = [
    "Batch",
    "Buffer",
    "Layout",
    "Model",
    "ModelError",
    "RunningMoments",
    "spaces",
    "tree",
    "wrappers",
]
