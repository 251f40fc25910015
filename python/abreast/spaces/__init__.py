"""Operations on nests of arrays, called as those of `gym_jiminy.common.utils` are.

Wherever a space is asked for, a `Layout` will do and saves making one. Leaves may have leading
batch axes, and are matched by key.

Each `build_*` resolves the structure once, and returns a function that works on whatever the bound
arrays hold when it is called. Arrays taken from `env.observation` stand for the environment's
latest observation.
"""

from abreast.spaces._built import (
    build_clip,
    build_contains,
    build_copyto,
    build_flatten,
    build_normalize,
)
from abreast.spaces._direct import clip, contains, copyto, fill, zeros
from abreast.spaces._mapped import build_map, build_reduce

__all__ = [
    "build_clip",
    "build_contains",
    "build_copyto",
    "build_flatten",
    "build_map",
    "build_normalize",
    "build_reduce",
    "clip",
    "contains",
    "copyto",
    "fill",
    "zeros",
]
