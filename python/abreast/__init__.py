"""Train robots on the CPU: MuJoCo's physics, one robot per SIMD lane."""

from abreast._layout import Layout

__all__ = ["Layout"]
