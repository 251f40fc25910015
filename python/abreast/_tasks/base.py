"""What the single and the vector environment share."""

from __future__ import annotations

import os
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike, NDArray

from abreast import _core
from abreast._base import arguments
from abreast._base.errors import ClosedError
from abreast._simulation.simulator import Simulator
from abreast._structured.following import follow
from abreast._structured.layout import Layout
from abreast._tasks import mirrored
from abreast._tasks.gymnasium_attributes import GymnasiumAttributes
from abreast._visualisation.modes import Display

# Gymnasium's keywords that only say how to draw.
_CAMERA_KEYWORDS = (
    "width",
    "height",
    "camera_id",
    "camera_name",
    "default_camera_config",
    "max_geom",
    "visual_options",
)
_PICKLE_VERSION = 1


class NativeTask(GymnasiumAttributes):
    """Owns the native environment, and keeps its latest observation."""

    metadata: dict[str, Any]
    render_mode: str | None
    _display: Display | None = None
    _obs_dtype: Any = np.float64
    _rebuilt: tuple[str, ...] = ("_native", "_sim", "layout")  # and so not pickled

    observation_flat: NDArray[Any]
    """The latest observation, on the memory that `step` or `reset` returned."""

    def _open(
        self,
        task: str,
        batch_shape: tuple[int, ...],
        *,
        autoreset: int,
        max_episode_steps: int,
        num_threads: int | None = None,
        precision: str = "float32",
        obs_dtype: Any = None,
        structured: bool = False,
        action_repeat: int = 1,
        fixed_horizon: bool = False,
        xml_file: str | os.PathLike[str] | None = None,
        render_mode: str | None = None,
        **settings: Any,
    ) -> tuple[gym.Space[Any], gym.Space[Any]]:
        """Returns the observation and action spaces of one environment."""
        if "seed" in settings:
            raise ValueError("there is no keyword 'seed'; give it to reset(seed=...)")
        self._draw_seed()
        self.render_mode = render_mode
        self._camera = {key: settings.pop(key) for key in _CAMERA_KEYWORDS if key in settings}
        wide = arguments.is_float64(
            "obs_dtype", self._obs_dtype if obs_dtype is None else obs_dtype
        )
        self._batch_shape = batch_shape
        self._structured = structured
        self._simulator_arguments = ((batch_shape or (1,))[0], precision, num_threads)
        self._recipe: dict[str, Any] = {
            **self._describe(task, xml_file, settings),
            "float32_observations": not wide,
            "autoreset": autoreset,
            "action_repeat": arguments.whole_number("action_repeat", action_repeat, 1, 2**31 - 1),
            "fixed_horizon": bool(fixed_horizon),
            "max_episode_steps": max_episode_steps,
            "batched": batch_shape != (),
        }
        native = self._build()
        self._action_shape = (*batch_shape, self.sim.model.nu)
        # A task with equations of its own takes no steps of the physics.
        self.frame_skip = max(1, native.frame_skip())
        self.dt = self.sim.model.timestep * self.frame_skip
        fps = max(1, round(1 / (self.dt * action_repeat)))
        self.metadata = {**self.metadata, "render_fps": fps}
        if render_mode is not None:
            self._display = Display(render_mode, self.sim, task, self._camera)

        dtype = np.float64 if wide else np.float32
        self._named_space = gym.spaces.Dict(
            [
                (name, gym.spaces.Box(-np.inf, np.inf, (size,), dtype))
                for name, size in native.observation_terms().items()
            ]
        )
        self.layout = Layout(self._named_space)
        self.observation_flat = np.zeros((*batch_shape, self.layout.size), dtype)
        flat_space = gym.spaces.Box(-np.inf, np.inf, (self.layout.size,), dtype)
        low, high = np.array(native.action_bounds(), np.float32).reshape(-1, 2).T
        return self._named_space if structured else flat_space, gym.spaces.Box(low, high)

    def _describe(self, task: str, xml_file: Any, settings: dict[str, Any]) -> dict[str, Any]:
        """The part of the native environment's arguments that depends on the kind of task."""
        return {
            "task": task,
            "model": mirrored.load_model(task, xml_file),
            "settings": {key: mirrored.native_setting(key, v) for key, v in settings.items()},
        }

    def _make_native(self, options: _core.SimulatorOptions) -> _core.Environment:
        return _core.Environment(simulator=options, **self._recipe)

    def _build(self) -> _core.Environment:
        options = arguments.simulator_options(*self._simulator_arguments)
        native = self._make_native(options)
        self._native: _core.Environment | None = native
        self._sim: Simulator | None = Simulator.__new__(Simulator)._attach(native.simulator())
        return native

    def _refresh(self) -> bool:
        """Reads again the Python values that traced functions hold, and says if any changed."""
        return False

    def _opened(self) -> _core.Environment:
        if self._native is None:
            raise ClosedError("the environment is closed; make a new one")
        return self._native

    def _release(self) -> None:
        self._native = self._sim = None
        if self._display is not None:
            self._display.close()

    def _show(self, flat: NDArray[Any]) -> Any:
        self.observation_flat = flat
        if self.render_mode == "human":
            self.render()
        return self.layout.unflatten(flat) if self._structured else flat

    def _reset(
        self, seed: int | None, seeds: list[int | None], mask: NDArray[np.bool_] | None
    ) -> tuple[Any, dict[str, Any]]:
        self._hand_over_start_state()
        if seed is None and not seeds:
            seed = self._seed_from_np_random()
        self._refresh()
        try:
            return self._opened().reset(seed, seeds, mask)
        except ValueError:
            self._follow_native()  # A call in which a term fails is otherwise whole.
            raise

    def _step(self, action: ArrayLike) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        native = self._opened()
        array = arguments.real_array("the action", action, self._action_shape)
        self._hand_over_start_state()
        try:
            results = native.step(array)
        except ValueError:
            self._follow_native()
            raise
        if results is None:
            raise ValueError(_describe_bad_action(array))
        flat, reward, terminated, truncated, info = results
        return self._show(flat), reward, terminated, truncated, info

    @property
    def sim(self) -> Simulator:
        """The simulator that this environment steps."""
        self._opened()
        assert self._sim is not None
        return self._sim

    @property
    def observation(self) -> Any:
        """The latest observation as a dictionary of named views of `observation_flat`."""
        return follow(self.layout, self.observation_flat, self)

    def render(self) -> Any:
        """A frame, or one for each environment of a batch. The window shows the first robot."""
        if self._display is None:
            gym.logger.warn("render() draws nothing unless you pass render_mode to gym.make")
            return None
        period = self.dt * self._recipe["action_repeat"]
        return self._display.render(self.sim, self._batch_shape != (), period)

    def set_state(self, qpos: ArrayLike, qvel: ArrayLike, mask: ArrayLike | None = None) -> None:
        """Put the robots in this state, from which the next step goes on.

        With `mask`, which has a truth for each robot, the others are left as they are.
        """
        model, native = self.sim.model, self._opened()
        native.set_state(
            arguments.real_array("qpos", qpos, (*self._batch_shape, model.nq)),
            arguments.real_array("qvel", qvel, (*self._batch_shape, model.nv)),
            arguments.env_mask("mask", mask, self.sim.num_envs),
        )
        self._follow_native()

    def snapshot(self) -> bytes:
        """All that decides the future, random streams included, for `restore`."""
        return self._opened().snapshot()

    def restore(self, snapshot: bytes) -> None:
        """Go on, bit for bit, from where `snapshot` was taken."""
        self._opened().restore(arguments.snapshot_bytes(snapshot))
        self._follow_native()

    def _follow_native(self) -> None:
        flat = self._opened().observation()
        self.observation_flat = np.zeros_like(self.observation_flat) if flat is None else flat

    def __getstate__(self) -> dict[str, Any]:
        attributes = {key: value for key, value in vars(self).items() if key not in self._rebuilt}
        snapshot = None if self._native is None else self.snapshot()
        return {"version": _PICKLE_VERSION, "attributes": attributes, "snapshot": snapshot}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["version"] != _PICKLE_VERSION:
            raise ValueError("this environment was pickled by a newer Abreast: upgrade")
        vars(self).update(state["attributes"])
        self.layout = Layout(self._named_space)
        self._release()
        if state["snapshot"] is not None:
            self._build()
            self.restore(state["snapshot"])


def _describe_bad_action(action: NDArray[Any]) -> str:
    with np.errstate(over="ignore"):
        values = action.astype(np.float64)
    *env, index = np.argwhere(~np.isfinite(values))[0]
    whose = f" of environment {env[0]}" if env else ""
    return f"the action{whose} is {values[(*env, index)]} at index {index}; it must be finite"
