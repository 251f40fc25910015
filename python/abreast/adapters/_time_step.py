"""What a policy is given and what it returns, with the fields of TF-Agents."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

FIRST, MID, LAST = 0, 1, 2


class TimeStep(NamedTuple):
    """`step_type` is 0 for an episode's first step, 2 for its last, and otherwise 1."""

    step_type: Any
    reward: Any
    discount: Any
    observation: Any

    @classmethod
    def from_reset(cls, observation: Any, num_envs: int | None = None) -> TimeStep:
        shape = () if num_envs is None else (num_envs,)
        first = np.full(shape, FIRST, np.int32)
        return cls(first, np.zeros(shape, np.float32), np.ones(shape, np.float32), observation)

    @classmethod
    def from_step(
        cls,
        observation: Any,
        reward: Any,
        terminated: Any,
        truncated: Any,
        previous: TimeStep | None = None,
    ) -> TimeStep:
        """From Gymnasium's results. The discount is 0 at a termination, but 1 at a time limit.

        For a batch that restarts on the next step, pass `previous`, to mark the first steps.
        """
        kind = np.where(np.logical_or(terminated, truncated), LAST, MID)
        if previous is not None:
            kind = np.where(previous.is_last(), FIRST, kind)
        discount = np.asarray(np.logical_not(terminated), np.float32)
        return cls(kind.astype(np.int32), np.asarray(reward, np.float32), discount, observation)

    def is_first(self) -> Any:
        return self.step_type == FIRST

    def is_mid(self) -> Any:
        return self.step_type == MID

    def is_last(self) -> Any:
        return self.step_type == LAST


class PolicyStep(NamedTuple):
    action: Any = ()
    state: Any = ()
    info: Any = ()
