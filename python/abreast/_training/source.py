"""Where a run's environments come from."""

from __future__ import annotations

from typing import Any

import gymnasium as gym

from abreast._tasks.locomotion.envs import task_file
from abreast._tasks.locomotion.task_file import TaskFile
from abreast._tasks.resolving import follows_a_clip, keywords_of, resolve_task
from abreast._training.rollout import native_of

_STEPS_WITHOUT_A_LIMIT = 1000


def episode_limit(envs: Any) -> int:
    """The most steps of an episode that is evaluated."""
    return int(envs._recipe["max_episode_steps"]) or _STEPS_WITHOUT_A_LIMIT


class Source:
    """Makes batches of any size of a task. `given` is the user's own batch, if that named it."""

    def __init__(self, what: Any, num_threads: int | None = None) -> None:
        self.given: Any = None
        if isinstance(what, gym.Env | gym.vector.VectorEnv):
            native_of(what)
            if what.spec is None:
                raise ValueError("make the environments with gym.make_vec")
            self.given, self.env_id = what, what.spec.id
            self.keywords = keywords_of(what)
        else:
            self.env_id, self.keywords = resolve_task(what)
        self.num_threads = self.keywords.get("num_threads") if num_threads is None else num_threads
        self._spec = gym.registry[self.env_id]
        self.name = "Tracking" if follows_a_clip(self.env_id, self.keywords) else self._spec.name

    def task_file(self) -> TaskFile | None:
        """That of a locomotion task."""
        if self.name not in ("Locomotion", "Quadruped"):
            return None
        return task_file(self._spec.kwargs["task"], self.keywords.get("config"))

    def make(self, count: int, **changes: Any) -> Any:
        fixed = {
            "obs_dtype": "float32",
            "autoreset_mode": gym.vector.AutoresetMode.SAME_STEP,
            "num_threads": self.num_threads,
        }
        return gym.make_vec(self.env_id, count, **{**self.keywords, **fixed, **changes})
