"""Finds an OpenGL context that needs no window, or says what to install."""

from __future__ import annotations

import ctypes.util
import importlib
import os
import sys
import warnings
from typing import Any

from abreast._base.extras import MissingExtraError

_BACKENDS = ("egl", "osmesa", "glfw", "cgl")


def has_display() -> bool:
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


def open_context() -> Any:
    """A context of the backend that MUJOCO_GL names, or else of the first that works."""
    failures = []
    for backend in _candidates():
        try:
            return _open(backend)
        except Exception as error:  # Each backend and driver fails in a way of its own.
            failures.append(f"{backend}: {' '.join(str(error).split()).partition('. ')[0]}")
    raise no_opengl("; ".join(failures))


def no_opengl(cause: str) -> MissingExtraError:
    chosen = os.environ.get("MUJOCO_GL")
    unset = f", and unset MUJOCO_GL (it is {chosen!r})" if chosen else ""
    return MissingExtraError(
        "rendering needs OpenGL: on Debian or Ubuntu, run apt install libegl1 libgl1 "
        f"libgl1-mesa-dri (Fedora: mesa-libEGL mesa-libGL mesa-dri-drivers){unset}. "
        f"No GPU or display is needed, and abreast view needs no OpenGL. [{cause}]"
    )


def _candidates() -> list[str]:
    chosen = os.environ.get("MUJOCO_GL", "").strip().lower()
    if chosen in _BACKENDS:
        return [chosen]
    if sys.platform != "linux":
        return ["cgl", "glfw"] if sys.platform == "darwin" else ["glfw"]
    # PyOpenGL binds to the first of these two that is imported, so only one can be tried.
    only_osmesa = not ctypes.util.find_library("EGL") and ctypes.util.find_library("OSMesa")
    headless = "osmesa" if only_osmesa else "egl"
    return ["glfw", headless] if has_display() else [headless]


def _open(backend: str) -> Any:
    if backend == "osmesa" and not ctypes.util.find_library("OSMesa"):
        raise RuntimeError("libOSMesa is not installed")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # MuJoCo draws into a buffer of its own, so the context's size does not matter.
        context = importlib.import_module(f"mujoco.{backend}").GLContext(1, 1)
    # GLFW reports a failure only as a warning.
    if backend == "glfw" and not context._context:
        raise RuntimeError("cannot open a window")
    return context
