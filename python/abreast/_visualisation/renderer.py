"""Draws states of one model, into arrays or a window."""

from __future__ import annotations

import weakref
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from abreast import _core
from abreast._base import arguments
from abreast._visualisation import opengl
from abreast._visualisation.camera import Camera, is_mirrored
from abreast._visualisation.scene import Scene, State
from abreast._visualisation.window import Window

_MOST_PIXELS = 8192  # along one side; what OpenGL drivers commonly allow
_MOST_GEOMS = 100_000


class Renderer:
    """Takes Gymnasium's keywords. OpenGL is first used by the first picture."""

    def __init__(
        self,
        model: _core.Model,
        task: str,
        *,
        width: int | None = None,
        height: int | None = None,
        max_geom: int | None = None,
        visual_options: Mapping[int, bool] | None = None,
        **camera: Any,
    ) -> None:
        self.width, self.height = _pixels("width", width), _pixels("height", height)
        self._scene = scene = Scene(model.to_mjcf(), furnish=not is_mirrored(task))
        self._mujoco = mujoco = scene.mujoco
        scene.model.vis.global_.offwidth = self.width
        scene.model.vis.global_.offheight = self.height
        self._camera = Camera(scene, task, **camera)
        if max_geom is None:
            max_geom = 1000 + scene.model.ngeom + scene.model.nsite
        max_geom = arguments.whole_number("max_geom", max_geom, 1, _MOST_GEOMS)
        self._shapes = mujoco.MjvScene(scene.model, max_geom)
        self._options = mujoco.MjvOption()
        self._forces = bool(visual_options)
        for flag, value in (visual_options or {}).items():
            last = len(self._options.flags) - 1
            self._options.flags[arguments.whole_number("visual_options", flag, 0, last)] = value
        self._canvas: _Canvas | None = None
        self._window: Window | None = None

    def pictures(self, state: State) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
        """Colours, and OpenGL's depths from 0 to 1."""
        if self._canvas is None:
            self._canvas = _Canvas(self._scene, opengl.open_context())
        colours = np.empty((self.height, self.width, 3), np.uint8)
        depths = np.empty((self.height, self.width), np.float32)
        viewport = self._mujoco.MjrRect(0, 0, self.width, self.height)
        with self._canvas.context.as_current():
            self._draw(state, viewport, self._mujoco.mjtFramebuffer.mjFB_OFFSCREEN)
            self._mujoco.mjr_readPixels(colours, depths, viewport, self._canvas.resources)
        # OpenGL's first row is the lowest.
        return colours[::-1].copy(), depths[::-1].copy()

    def show(self, state: State, period: float) -> None:
        """Draw in a window, `period` seconds after the last time, unless the user closed it."""
        if self._window is None:
            self._window = Window(self.width, self.height, self._camera.native)
            self._canvas = _Canvas(self._scene, self._window)
        if self._window.is_due(period):
            with self._window.as_current():
                viewport = self._mujoco.MjrRect(0, 0, *self._window.size())
                self._draw(state, viewport, self._mujoco.mjtFramebuffer.mjFB_WINDOW)
                self._window.present()

    def close(self) -> None:
        if self._canvas is not None:
            self._canvas.free()
        self._canvas = self._window = None

    def _draw(self, state: State, viewport: Any, buffer: Any) -> None:
        assert self._canvas is not None
        mujoco, scene = self._mujoco, self._scene
        scene.pose(state, forces=self._forces)
        self._camera.aim()
        # An endless floor is drawn around the camera, which would otherwise be the last picture's.
        mujoco.mjv_updateCamera(scene.model, scene.data, self._camera.native, self._shapes)
        mujoco.mjv_updateScene(
            scene.model,
            scene.data,
            self._options,
            None,
            self._camera.native,
            mujoco.mjtCatBit.mjCAT_ALL,
            self._shapes,
        )
        mujoco.mjr_setBuffer(buffer, self._canvas.resources)
        mujoco.mjr_render(viewport, self._shapes, self._canvas.resources)


class _Canvas:
    """An OpenGL context with a model's meshes and textures in it."""

    def __init__(self, scene: Scene, context: Any) -> None:
        mujoco = scene.mujoco
        self.context = context
        try:
            with context.as_current():
                self.resources = mujoco.MjrContext(scene.model, mujoco.mjtFontScale.mjFONTSCALE_100)
        except mujoco.FatalError as error:
            context.free()
            raise opengl.no_opengl(str(error)) from None
        self.free = weakref.finalize(self, _free, context, self.resources)
        self.free.atexit = False  # At exit, the OpenGL driver may already be shut down.


def _free(context: Any, resources: Any) -> None:
    # Left to the garbage collector, MuJoCo would delete textures in whichever context is current.
    with context.as_current():
        resources.free()
    context.free()


def _pixels(name: str, value: int | None) -> int:
    return 480 if value is None else arguments.whole_number(name, value, 1, _MOST_PIXELS)
