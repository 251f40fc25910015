"""Trained policies: running them, storing them, and converting them from other libraries."""

from abreast._policies.controller import Controller
from abreast._policies.policy import Policy

__all__ = ["Controller", "Policy"]
