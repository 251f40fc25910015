"""Train robots on the CPU: MuJoCo's physics, one robot per SIMD lane."""

from abreast._core import Model, ModelError
from abreast._layout import Layout

__all__ = ["Layout", "Model", "ModelError"]
