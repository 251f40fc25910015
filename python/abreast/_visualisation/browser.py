"""Shows a scene in a browser, through viser. The page loads nothing from any other host."""

from __future__ import annotations

import contextlib
import io
import socket
import time
from collections.abc import Iterator
from typing import Any, NoReturn, Protocol

import numpy as np

from abreast._base.extras import require
from abreast._visualisation.meshes import body_meshes
from abreast._visualisation.scene import Scene, State

_FRAME_PERIOD = 1 / 30  # s
_LONGEST_CATCH_UP = 0.2  # s; a source that is slower than real time plays slowly


class Source(Protocol):
    """What gives the viewer its states: a running task, or a log."""

    period: float

    def add_controls(self, gui: Any) -> None: ...

    def advance(self, steps: int) -> State:
        """Moves on by `steps`, and applies the page's controls even when `steps` is 0."""


@contextlib.contextmanager
def serve(host: str, port: int) -> Iterator[Any]:
    """A viser server on the first free port from `port` on."""
    viser = require("viser", "view", "the viewer")
    # Viser takes any failure to listen for a busy port, and in the end waits for ever.
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, 0), family=family).close()
    except OSError as error:
        raise ValueError(f"cannot listen on {host!r}: {error.strerror}") from None
    with contextlib.redirect_stdout(io.StringIO()):
        server = viser.ViserServer(host=host, port=port, label="Abreast", verbose=False)
    # Sharing would put the page on the internet, through a tunnel to viser's makers.
    server.request_share_url = lambda verbose=True: None
    server.gui.configure_theme(show_share_button=False, show_logo=False)
    try:
        yield server
    finally:
        with contextlib.redirect_stdout(io.StringIO()):
            server.stop()


class Player:
    def __init__(self, server: Any, scene: Scene, source: Source, title: str) -> None:
        self._server, self._scene, self._source = server, scene, source
        # Unlike Markdown and labels in the scene, a text field shows its value as it is.
        server.gui.add_text("Task", title, disabled=True)
        self._playing = server.gui.add_checkbox("Play", True)
        self._speed = server.gui.add_slider("Speed", 0.1, 2.0, 0.1, 1.0)
        self._follow = server.gui.add_checkbox("Follow", True, visible=bool(scene.roaming_body))
        source.add_controls(server.gui)
        self._world = server.scene.add_frame("/world", show_axes=False)
        self._bodies: dict[int, Any] = {}
        self._add_geoms()
        self._add_floors()
        self._show(source.advance(0))
        target = scene.centre() + self._world.position
        server.initial_camera.look_at = target
        server.initial_camera.position = target + scene.radius() * np.array([1.3, -2, 1])

    def play(self) -> NoReturn:
        """Time stands still while no browser is connected."""
        owed, last = 0.0, time.monotonic()
        while True:
            time.sleep(max(0, last + _FRAME_PERIOD - time.monotonic()))
            elapsed = time.monotonic() - last
            last += elapsed
            if not self._server.get_clients():
                continue
            if self._playing.value:
                owed += min(elapsed, _LONGEST_CATCH_UP) * self._speed.value
            steps, owed = divmod(owed, self._source.period)
            self._show(self._source.advance(int(steps)))

    def _add_geoms(self) -> None:
        nodes = self._server.scene
        for index, ((body, colour), mesh) in enumerate(body_meshes(self._scene).items()):
            if body not in self._bodies:
                self._bodies[body] = nodes.add_frame(f"/world/{body}", show_axes=False)
            nodes.add_mesh_simple(
                f"/world/{body}/{index}",
                mesh.vertices,
                mesh.faces,
                color=tuple(round(255 * min(max(part, 0), 1)) for part in colour[:3]),
                opacity=colour[3] if colour[3] < 1 else None,
                flat_shading=True,
                side="double",
            )

    def _add_floors(self) -> None:
        scene, data = self._scene, self._scene.data
        for geom in np.flatnonzero(scene.model.geom_type == scene.mujoco.mjtGeom.mjGEOM_PLANE):
            rotation = np.empty(4)
            scene.mujoco.mju_mat2Quat(rotation, data.geom_xmat[geom])
            self._server.scene.add_grid(
                f"/world/floor{geom}",
                infinite_grid=True,
                fade_distance=40 * scene.radius(),
                shadow_opacity=0.25,
                wxyz=rotation,
                position=data.geom_xpos[geom].copy(),
            )

    def _show(self, state: State) -> None:
        scene = self._scene
        scene.pose(state)
        with self._server.atomic():
            # Moving the world instead of the camera leaves the camera to the user.
            if scene.roaming_body and self._follow.value:
                self._world.position = scene.centre() * [-1, -1, 0]
            for body, node in self._bodies.items():
                node.position = scene.data.xpos[body].copy()
                node.wxyz = scene.data.xquat[body].copy()
