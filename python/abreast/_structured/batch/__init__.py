"""Batch, a nest of arrays that share their first axis."""

from abreast._structured.batch.batch import Batch

__all__ = ["Batch"]
