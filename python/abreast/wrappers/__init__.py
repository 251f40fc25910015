"""Wrappers that take any Gymnasium `Env` or `VectorEnv`, and are then one themselves.

An observation wrapper writes each observation once, to a pooled buffer that is never overwritten
while anything refers to it. Its `observation` and `observation_flat` show that same memory, and
`layout` describes it.
"""

from abreast.wrappers._actions import ClipAction, FlattenAction, NormalizeAction
from abreast.wrappers._observations import (
    ClipObservation,
    FlattenObservation,
    NormalizeObservation,
    StandardizeObservation,
)
from abreast.wrappers._record import RecordLog
from abreast.wrappers._select import SelectObservation
from abreast.wrappers._stack import StackObservation

__all__ = [
    "ClipAction",
    "ClipObservation",
    "FlattenAction",
    "FlattenObservation",
    "NormalizeAction",
    "NormalizeObservation",
    "RecordLog",
    "SelectObservation",
    "StackObservation",
    "StandardizeObservation",
]
