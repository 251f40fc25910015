"""Gymnasium's render modes, for one robot or a batch."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any

from abreast._base.extras import MissingExtraError
from abreast._simulation.simulator import Simulator
from abreast._visualisation.renderer import Renderer
from abreast._visualisation.scene import State, copy_state

RENDER_MODES = ["human", "rgb_array", "depth_array", "rgbd_tuple"]
_MOST_DRAWN_AT_ONCE = 64


class Display:
    """What an environment's `render` does. A copy or a pickle makes its own renderer."""

    _renderer: Renderer | None = None

    def __init__(self, mode: str, sim: Simulator, task: str, keywords: Mapping[str, Any]) -> None:
        if mode not in RENDER_MODES:
            raise ValueError(f"render_mode={mode!r}: it must be one of {', '.join(RENDER_MODES)}")
        self._mode, self._task, self._keywords = mode, task, keywords
        if keywords:
            # Check the keywords now if MuJoCo is installed. It is required only to draw.
            with contextlib.suppress(MissingExtraError):
                self._renderer = self._make_renderer(sim)

    def _make_renderer(self, sim: Simulator) -> Renderer:
        return Renderer(sim.model, self._task, **self._keywords)

    def render(self, sim: Simulator, batched: bool, period: float) -> Any:
        if self._renderer is None:
            self._renderer = self._make_renderer(sim)
        if self._mode == "human":
            self._renderer.show(copy_state(sim, 0), period)
            return None
        frames = _Frames(self._renderer, self._mode, copy_state(sim, slice(None)), sim.num_envs)
        if not batched:
            return frames[0]
        return tuple(frames) if len(frames) <= _MOST_DRAWN_AT_ONCE else frames

    def close(self) -> None:
        if self._renderer is not None:
            self._renderer.close()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_renderer": None}


class _Frames(Sequence[Any]):
    """A batch's frames, drawn when read: a video of one robot in 4096 costs one picture a step."""

    def __init__(self, renderer: Renderer, mode: str, states: State, count: int) -> None:
        self._renderer, self._mode, self._states = renderer, mode, states
        self._envs = range(count)

    def __len__(self) -> int:
        return len(self._envs)

    def __getitem__(self, index: Any) -> Any:
        chosen = self._envs[index]
        if isinstance(chosen, range):
            return tuple(self[env] for env in chosen)
        both = self._renderer.pictures({name: rows[chosen] for name, rows in self._states.items()})
        return {"rgb_array": both[0], "depth_array": both[1], "rgbd_tuple": both}[self._mode]
