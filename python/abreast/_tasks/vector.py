"""A batch of robots, as one gymnasium.vector.VectorEnv."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from abreast._base import arguments
from abreast._tasks.base import NativeTask
from abreast._visualisation.modes import RENDER_MODES

# In the order of the native enumeration.
AUTORESET_MODES = (AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP, AutoresetMode.DISABLED)


class RobotVectorEnv(NativeTask, gym.vector.VectorEnv[Any, Any, Any]):
    """Steps the whole batch in one native call. Results are views that are never overwritten."""

    metadata = {"render_modes": RENDER_MODES}  # noqa: RUF012

    def __init__(
        self,
        task: str,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        **keywords: Any,
    ) -> None:
        self.num_envs = arguments.whole_number("num_envs", num_envs, 1)
        mode = _autoreset_mode(autoreset_mode)
        self.metadata = {**self.metadata, "autoreset_mode": mode}
        # Gymnasium spells "no limit" as -1.
        unlimited = max_episode_steps is None or max_episode_steps == -1
        limit = (
            0 if unlimited else arguments.whole_number("max_episode_steps", max_episode_steps, 1)
        )
        self.single_observation_space, self.single_action_space = self._open(
            task,
            (self.num_envs,),
            autoreset=AUTORESET_MODES.index(mode),
            max_episode_steps=limit,
            **keywords,
        )
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, dict[str, Any]]:
        """Start new episodes: everywhere, or where `options["reset_mask"]` is true.

        One seed gives each environment a stream of its own, which no other seed shares. With a
        list, environment i behaves as a single environment does with `seed[i]`.
        """
        mask = arguments.env_mask("reset_mask", (options or {}).get("reset_mask"), self.num_envs)
        if np.ndim(seed) == 0:  # type: ignore[arg-type]
            word = arguments.seed_word(seed)
            flat, info = self._reset(word, [], mask)
            super().reset(seed=word)
        else:
            seeds = [arguments.seed_word(one) for one in seed]  # type: ignore[union-attr]
            if len(seeds) != self.num_envs:
                raise ValueError(f"there are {len(seeds)} seeds for {self.num_envs} environments")
            flat, info = self._reset(None, seeds, mask)
        return self._show(flat), info

    def step(self, actions: ArrayLike) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        results = self._step(actions)
        info = results[-1]
        if "final_obs" in info:
            info["final_obs"] = self._final_observations(info["final_obs"], info["_final_obs"])
        return results

    def _final_observations(self, rows: NDArray[Any], ended: NDArray[np.bool_]) -> NDArray[Any]:
        """Gymnasium's form: an observation for each episode that ended, and None elsewhere."""
        # A copy of the few rows, so that keeping one does not keep the whole batch's buffer.
        kept = rows[ended]
        each = map(self.layout.unflatten, kept) if self._structured else kept
        final = np.empty(self.num_envs, object)
        final[ended] = np.fromiter(each, object, len(kept))
        return final

    def close_extras(self, **kwargs: Any) -> None:
        self._release()


def _autoreset_mode(value: AutoresetMode | str) -> AutoresetMode:
    for mode in AUTORESET_MODES:
        if value in (mode, mode.value, mode.name, mode.name.lower()):
            return mode
    names = ", ".join(repr(mode.value) for mode in AUTORESET_MODES)
    raise ValueError(f"autoreset_mode must be one of {names}, not {value!r}")
