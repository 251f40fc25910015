"""One robot, as a gymnasium.Env."""

from __future__ import annotations

from typing import Any

import gymnasium as gym
from numpy.typing import ArrayLike

from abreast._base import arguments
from abreast._tasks.base import NativeTask
from abreast._tasks.vector import AUTORESET_MODES
from abreast._visualisation.modes import RENDER_MODES


class RobotEnv(NativeTask, gym.Env[Any, Any]):
    """The engine of the vector environment, with the same bits, for one robot.

    As with Gymnasium's own tasks, the time limit comes from the wrapper that `gym.make` adds.
    """

    metadata = {"render_modes": RENDER_MODES}  # noqa: RUF012
    _time_limit = 0

    def __init__(self, task: str, **keywords: Any) -> None:
        self.observation_space, self.action_space = self._open(
            task,
            (),
            autoreset=AUTORESET_MODES.index(gym.vector.AutoresetMode.DISABLED),
            max_episode_steps=self._time_limit,
            **keywords,
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        word = arguments.seed_word(seed)
        flat, info = self._reset(word, [], None)
        super().reset(seed=None if seed is None else int(seed))
        return self._show(flat), info

    def step(self, action: ArrayLike) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        return self._step(action)

    def close(self) -> None:
        self._release()
