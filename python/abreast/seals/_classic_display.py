"""CartPole and MountainCar are drawn by Gymnasium's own environments of those names."""

from __future__ import annotations

from typing import Any

import numpy as np

from abreast._base.extras import require
from abreast._simulation.simulator import Simulator
from abreast._visualisation.modes import Display
from abreast._visualisation.scene import State

RENDER_MODES = ["human", "rgb_array"]


class ClassicDisplay(Display):
    def __init__(self, mode: str, name: str) -> None:
        if mode not in RENDER_MODES:
            raise ValueError(f"render_mode={mode!r}: it must be one of {', '.join(RENDER_MODES)}")
        self._mode, self._task = mode, name

    def _make_renderer(self, sim: Simulator) -> Any:
        return _Painter(self._task, self._mode)


class _Painter:
    """Stands in for a Renderer."""

    def __init__(self, name: str, mode: str) -> None:
        require("pygame", "render", f"drawing {name}")
        classic = require("gymnasium.envs.classic_control", "render", f"drawing {name}")
        self._env = getattr(classic, f"{name}Env")(render_mode=mode)

    def pictures(self, state: State) -> tuple[Any, None]:
        # Each position is followed by its velocity, which no picture shows.
        self._env.state = np.repeat(state["qpos"], 2)
        return self._env.render(), None

    def show(self, state: State, period: float) -> None:
        self._env.metadata = {**self._env.metadata, "render_fps": 1 / period}
        self.pictures(state)

    def close(self) -> None:
        self._env.close()
