"""The window of `render_mode="human"`."""

from __future__ import annotations

import contextlib
import time
import warnings
from collections.abc import Iterator
from typing import Any

from abreast._base.extras import MissingExtraError, require
from abreast._visualisation import opengl

_DEGREES_PER_PIXEL = 0.3
_ZOOM_PER_NOTCH = 0.9
_LONGEST_LAG = 0.1  # s; a window that is late skips pictures, but for no longer than this


class Window:
    """Dragging turns the camera, scrolling zooms, and Escape closes it."""

    def __init__(self, width: int, height: int, camera: Any) -> None:
        self._glfw = glfw = require("glfw", "render", "a window")
        self._handle = None
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            if opengl.has_display() and glfw.init():
                glfw.window_hint(glfw.VISIBLE, True)
                self._handle = glfw.create_window(width, height, "Abreast", None, None)
        if not self._handle:
            raise MissingExtraError(
                'render_mode="human" needs a display with OpenGL (on Debian or Ubuntu: apt install '
                'libgl1 libgl1-mesa-dri). Without one, use render_mode="rgb_array" or abreast view'
            )
        self._camera = camera
        self._cursor = (0.0, 0.0)
        self._due = self._presented = 0.0
        glfw.set_cursor_pos_callback(self._handle, self._turn)
        glfw.set_scroll_callback(self._handle, self._zoom)
        glfw.set_key_callback(self._handle, self._press)

    def is_due(self, period: float) -> bool:
        """Waits so that the robot moves in real time, and says whether to draw it."""
        self._glfw.poll_events()
        if self._glfw.window_should_close(self._handle):
            self._glfw.hide_window(self._handle)
            return False
        now = time.monotonic()
        self._due = max(self._due + period, now - _LONGEST_LAG)
        time.sleep(max(0, self._due - now))
        return self._due + period >= now or now - self._presented > _LONGEST_LAG / 2

    def size(self) -> tuple[int, int]:
        width, height = self._glfw.get_framebuffer_size(self._handle)
        return width, height

    def present(self) -> None:
        self._glfw.swap_buffers(self._handle)
        self._presented = time.monotonic()

    @contextlib.contextmanager
    def as_current(self) -> Iterator[None]:
        earlier = self._glfw.get_current_context()
        self._glfw.make_context_current(self._handle)
        try:
            yield
        finally:
            self._glfw.make_context_current(earlier)

    def free(self) -> None:
        self._glfw.destroy_window(self._handle)

    def _turn(self, handle: Any, x: float, y: float) -> None:
        if self._glfw.get_mouse_button(handle, self._glfw.MOUSE_BUTTON_LEFT):
            self._camera.azimuth -= _DEGREES_PER_PIXEL * (x - self._cursor[0])
            elevation = self._camera.elevation - _DEGREES_PER_PIXEL * (y - self._cursor[1])
            self._camera.elevation = min(max(elevation, -89), 89)
        self._cursor = (x, y)

    def _zoom(self, handle: Any, sideways: float, notches: float) -> None:
        self._camera.distance *= _ZOOM_PER_NOTCH**notches

    def _press(self, handle: Any, key: int, *details: int) -> None:
        if key == self._glfw.KEY_ESCAPE:
            self._glfw.set_window_should_close(handle, True)
