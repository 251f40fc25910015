"""Atari games that start again when they end, with the score painted over."""

from __future__ import annotations

from typing import Any, cast

import gymnasium as gym

from abreast._base.extras import require
from abreast._tasks.seals_ids import SCORE_BOXES
from abreast.seals._episode_wrappers import AutoResetWrapper
from abreast.seals._observation_wrappers import BoxRegion, MaskScoreWrapper

SCORE_REGIONS = {game: [BoxRegion(*box) for box in boxes] for game, boxes in SCORE_BOXES.items()}


def make_atari_env(atari_env_id: str, masked: bool, **keywords: Any) -> gym.Env[Any, Any]:
    """One of ale-py's environments, such as "ALE/Pong-v5", that never ends. Keywords go to it."""
    game = atari_env_id.rpartition("/")[2].partition("-")[0].removesuffix("NoFrameskip")
    if masked and game not in SCORE_REGIONS:
        raise ValueError(
            f"there is no score mask for {game}, only for {', '.join(SCORE_REGIONS)}: "
            "put a MaskScoreWrapper of your own around the unmasked game"
        )
    require("ale_py", "atari", "an Atari game")
    # Bare, since the gym.make that calls this adds the usual wrappers.
    env: Any = gym.make(atari_env_id, **keywords).unwrapped
    if masked:
        env = MaskScoreWrapper(env, SCORE_REGIONS[game])
    return cast("gym.Env[Any, Any]", AutoResetWrapper(env))
