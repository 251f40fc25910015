"""A policy file acting in one of our vector environments, for the commands."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from abreast._policies import settings
from abreast._policies.policy import Policy
from abreast._structured.structure import name_of


class Actor:
    """Keeps the policy's memory, for environments that reset on the step after an episode ends."""

    def __init__(self, policy: Policy, envs: Any, path: str | os.PathLike[str]) -> None:
        self._policy, self._task = policy, envs.unwrapped
        for difference in _differences(policy, self._task):
            trained = policy._native.settings().task or "another task"
            raise ValueError(f"{path}, made for {trained}, does not fit this task: {difference}")
        self.restart()

    def restart(self) -> None:
        self._state = self._policy.initial_state(self._task.num_envs)
        self._resetting = np.zeros(self._task.num_envs, bool)

    def act(self) -> NDArray[Any]:
        actions, self._state = self._policy.step(self._task.observation_flat, self._state)
        return actions.reshape(self._task.action_space.shape)

    def stepped(self, ended: NDArray[np.bool_]) -> None:
        # A step that only resets has shown the policy the old episode's last observation.
        self._state[self._resetting] = 0
        self._resetting = ended


def keywords_for(policy: Policy | None) -> dict[str, Any]:
    """What `gym.make_vec` needs to step a task as this policy expects."""
    return {} if policy is None else {"action_repeat": policy._native.settings().action_repeat}


def _differences(policy: Policy, task: Any) -> Iterator[str]:
    """What would make the task's numbers mean something else to the policy.

    Gains and limits may differ: trying a policy on a changed robot is a fair test.
    """
    own, other = policy._native.settings(), settings.settings_of(task)
    for stage in own.python_stages:
        yield f"it needs {stage}, which the command cannot supply"
    for name in ("observations", "actions"):
        sizes = getattr(own, name).size(), getattr(other, name).size()
        if sizes[0] != sizes[1]:
            yield f"it has {sizes[0]} {name}, and the task {sizes[1]}"
    if policy.layout.paths[0] != ():
        yield from _unequal("observation", _parts(policy.layout), _parts(task.layout))
    if own.actuator_names:
        yield from _unequal("actuator", own.actuator_names, other.actuator_names)
        yield from _unequal("joint", own.joint_names, other.joint_names)
    if own.control and other.control:
        controls = json.loads(own.control), json.loads(other.control)
        yield from _unequal("setting", *map(_meaning, controls))


def _parts(layout: Any) -> list[str]:
    leaves = zip(layout.paths, layout._leaves, strict=True)
    return [f"{name_of(path)}{list(leaf.shape)}" for path, leaf in leaves]


def _meaning(control: dict[str, Any]) -> list[str]:
    """The settings that say what observations and actions stand for."""
    return [
        *(f"{key} = {control[key]}" for key in ("period", "mode")),
        *(
            f"{item['name']}.{key} = {item[key]:.6g}"
            for items, keys in (
                (control["terms"], ("scale", "clip", "history")),
                (control["joints"], ("default_position", "scale")),
            )
            for item in items
            for key in keys
        ),
    ]


def _unequal(kind: str, own: list[str], other: list[str]) -> Iterator[str]:
    for mine, theirs in zip(own, other, strict=False):
        if mine != theirs:
            yield f"it has the {kind} {mine} where the task has {theirs}"
