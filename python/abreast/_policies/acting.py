"""A policy file acting in one of our vector environments, for the commands."""

from __future__ import annotations

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from abreast._policies import meaning
from abreast._policies.policy import Policy


class Actor:
    """Runs a policy and keeps its hidden state, for environments with next-step autoreset."""

    def __init__(self, policy: Policy, envs: Any, path: str | os.PathLike[str]) -> None:
        self._policy, self._task = policy, envs.unwrapped
        meaning.require_fit(policy, self._task, path)
        self.restart()

    def restart(self) -> None:
        self._state = self._policy.initial_state(self._task.num_envs)
        self._resetting = np.zeros(self._task.num_envs, bool)

    def act(self) -> NDArray[Any]:
        actions, self._state = self._policy.step(self._task.observation_flat, self._state)
        return actions.reshape(self._task.action_space.shape)

    def stepped(self, ended: NDArray[np.bool_]) -> None:
        # Clear the state one step after an episode ends: during the step that resets, the policy
        # still saw the old episode's last observation.
        self._state[self._resetting] = 0
        self._resetting = ended


def keywords_for(policy: Policy | None) -> dict[str, Any]:
    """What `gym.make_vec` needs to step a task as this policy expects."""
    return {} if policy is None else {"action_repeat": policy._native.settings().action_repeat}
