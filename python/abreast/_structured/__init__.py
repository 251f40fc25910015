"""Structured data: layouts, buffers, running statistics and `Batch`."""
