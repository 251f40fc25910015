"""Environments as two pure functions over immutable states, in the manner of Brax."""

from abreast.functional._env import Env
from abreast.functional._native import make
from abreast.functional._state import QP, State

__all__ = ["QP", "Env", "State", "make"]
