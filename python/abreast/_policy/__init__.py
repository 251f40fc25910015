"""Trained policies: running them, storing them, and converting them from other libraries."""

from abreast._policy.controller import Controller
from abreast._policy.policy import Policy

__all__ = ["Controller", "Policy"]
