"""Gymnasium's camera keywords, as a MuJoCo camera that keeps the robot in the picture."""

from __future__ import annotations

import inspect
import re
from collections.abc import Mapping
from typing import Any

import gymnasium as gym
import numpy as np

from abreast._base import arguments
from abreast._base.extras import require
from abreast._visualisation.scene import Scene

_FREE = -1


def _gymnasiums_id(task: str) -> str:
    """seals' robots are filmed as Gymnasium's are."""
    return re.sub(r"^seals/(\w+)-v1$", r"\1-v5", task)


def is_mirrored(task: str) -> bool:
    spec = gym.registry.get(_gymnasiums_id(task))
    return spec is not None and str(spec.entry_point).startswith("gymnasium.envs.mujoco.")


def _gymnasiums_config(task: str) -> Mapping[str, Any]:
    module, _, name = str(gym.spec(_gymnasiums_id(task)).entry_point).partition(":")
    constructor = getattr(require(module, "render", "drawing a robot"), name).__init__
    parameter = inspect.signature(constructor).parameters.get("default_camera_config")
    return (parameter.default if parameter else None) or {}


class Camera:
    """Where it looks depends on the state alone, so one serves a whole batch."""

    def __init__(
        self,
        scene: Scene,
        task: str,
        camera_id: int | None = None,
        camera_name: str | None = None,
        default_camera_config: Mapping[str, Any] | None = None,
    ) -> None:
        """The scene must be in its reference pose."""
        self._scene = scene
        self.native = scene.mujoco.MjvCamera()
        if mirrored := is_mirrored(task):
            self.native.lookat[:] = np.median(scene.data.geom_xpos, axis=0)
            self.native.distance = scene.model.stat.extent
            if default_camera_config is None:
                default_camera_config = _gymnasiums_config(task)
        else:
            self._frame_robot()
        self._configure(default_camera_config or {})
        chosen = _choose(scene.model, camera_id, camera_name)
        if chosen not in (None, _FREE):
            self.native.type = scene.mujoco.mjtCamera.mjCAMERA_FIXED
            self.native.fixedcamid = chosen
        self._follows = chosen is None and scene.roaming_body is not None
        # Gymnasium's floors are level, and there a camera that keeps its height shows the jumps.
        self._followed_axes = np.array([1, 1, not mirrored])
        self._offset = self.native.lookat - self._followed_axes * scene.centre()

    def aim(self) -> None:
        """Follow the robot to the scene's present pose."""
        if self._follows:
            self.native.lookat[:] = self._offset + self._followed_axes * self._scene.centre()

    def _frame_robot(self) -> None:
        self.native.lookat[:] = self._scene.centre()
        self.native.distance = 3 * self._scene.radius()
        self.native.azimuth, self.native.elevation = 130, -18
        # The near plane is a fraction of the scene's extent, which wide terrain makes huge.
        model = self._scene.model
        model.stat.extent = min(model.stat.extent, 2 * self.native.distance)

    def _configure(self, config: Mapping[str, Any]) -> None:
        if not isinstance(config, Mapping):
            raise ValueError(f"default_camera_config must be a dictionary, not {config!r}")
        known = [name for name in dir(self.native) if not name.startswith("_")]
        for key, value in config.items():
            if key not in known:
                raise ValueError(
                    f"default_camera_config has no key {key!r}; there are {', '.join(known)}"
                )
            try:
                setattr(self.native, key, value)
            except (TypeError, ValueError):
                raise ValueError(f"default_camera_config: {key} cannot be {value!r}") from None
        kinds, model = self._scene.mujoco.mjtCamera, self._scene.model
        if self.native.type == kinds.mjCAMERA_TRACKING:
            arguments.whole_number("trackbodyid", self.native.trackbodyid, 0, model.nbody - 1)
        if self.native.type == kinds.mjCAMERA_FIXED:
            arguments.whole_number("fixedcamid", self.native.fixedcamid, 0, model.ncam - 1)


def _choose(model: Any, camera_id: int | None, camera_name: str | None) -> int | None:
    if camera_id is not None and camera_name is not None:
        raise ValueError("give camera_id or camera_name, not both")
    if camera_id is not None:
        return arguments.whole_number("camera_id", camera_id, _FREE, model.ncam - 1)
    if camera_name is None:
        return None
    names = [model.camera(index).name for index in range(model.ncam)]
    if camera_name not in names:
        raise ValueError(f"there is no camera {camera_name!r}; the model has {names or 'none'}")
    return names.index(camera_name)
