"""Turns plain NumPy functions into programs, by calling them on arrays that record what is done."""

from abreast._tracing import elementwise, functions  # noqa: F401 (They register with Traced.)
from abreast._tracing.array import Trace, Traced, UntraceableError
from abreast._tracing.indexing import Table

__all__ = ["Table", "Trace", "Traced", "UntraceableError"]
