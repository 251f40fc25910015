"""Batch, a nest of arrays that share their first axis."""

from abreast._batch.batch import Batch

__all__ = ["Batch"]
