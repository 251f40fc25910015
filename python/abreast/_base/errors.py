"""Errors that fit both Gymnasium's conventions and Python's."""

import gymnasium as gym


class ResetNeededError(gym.error.ResetNeeded, RuntimeError):
    """A step came before the first reset, or after an interrupted step."""


class ClosedError(gym.error.ClosedEnvironmentError, RuntimeError):
    """The environment has been closed."""
