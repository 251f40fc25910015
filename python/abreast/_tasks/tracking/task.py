"""The `Task` that a task file with a [motion] describes."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from abreast._tasks.own.task import Task
from abreast._tasks.own.view import View
from abreast._tasks.tracking.actor import Actor
from abreast._tasks.tracking.completion import CompleteTracking
from abreast._tasks.tracking.episodes import STATE, Episodes
from abreast._tasks.tracking.errors import Errors
from abreast._tasks.tracking.task_file import TrackingFile

Term = Callable[[View], Any]


class TrackingTask(Task):
    """A reset with a seed starts at the clip's first frame, and so does a `Controller`."""

    _reads_python_values = False
    _zeroed_by_a_seed = ("next_start",)
    complete: CompleteTracking
    episodes: Episodes

    def __init__(self, config: str | os.PathLike[str] | Mapping[str, Any]) -> None:
        task = CompleteTracking(TrackingFile(config))
        values, actor, errors = task.values, Actor(task), Errors(task)
        episodes, randomisation = Episodes(task, errors), values["randomisation"]
        vars(self).update(complete=task, episodes=episodes)
        sensors = {"joints": [joint.name for joint in task.joints], "imu": values["robot"]["imu"]}
        if randomisation["enabled"]:
            sensors |= {key: values[key] for key in ("noise", "bias")}
            sensors |= {key: randomisation[key] for key in ("actuator_delay", "sensor_delay")}
        unweighted = {
            **{name: _nearness(f, values["width"][name]) for name, f in errors.by_name().items()},
            "action_rate": actor.action_rate,
        }
        size = values["robot"]["size"]
        super().__init__(
            task.scene(),
            max_episode_steps=episodes.most_steps,
            state=STATE,
            reset=episodes.reset,
            update=episodes.push if randomisation["enabled"] else None,
            observations=actor.observations(),
            critic_observations={
                **actor.clip_terms(),
                **{f"{name}_error": error for name, error in errors.by_name().items()},
            },
            rewards={
                name: _weighted(term, weight)
                for name, term in unweighted.items()
                if (weight := values["reward"][name])
            },
            terminations={"fall": episodes.fall},
            metrics={
                "joint_error": lambda view: np.mean(abs(errors.joint_positions(view)), axis=1),
                "body_error": lambda view: (
                    size * np.mean(np.linalg.norm(errors.body_positions(view), axis=2), axis=1)
                ),
                "reached_end": episodes.reached_end,
            },
            sensors=sensors,
            action=actor.settings,
        )

    def __setstate__(self, state: tuple[int, bytes]) -> None:
        super().__setstate__(state)
        episodes = self.reset.__self__  # type: ignore[union-attr]
        vars(self).update(complete=episodes.task, episodes=episodes)


def _nearness(error: Term, width: float) -> Term:
    """The squared error is the mean over joints or bodies."""

    def nearness(view: View) -> Any:
        values = error(view)
        squares = np.square(values).reshape(len(values), -1)
        return np.exp(-np.sum(squares, axis=1) / (values.shape[1] * width**2))

    return nearness


def _weighted(term: Term, weight: float) -> Term:
    return lambda view: weight * term(view)
