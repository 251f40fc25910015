"""A video of the first robot of a batch. States are kept while it runs, and drawn afterwards."""

from __future__ import annotations

import math
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from tqdm import tqdm

from abreast._base.extras import require
from abreast._visualisation.renderer import Renderer
from abreast._visualisation.scene import State, copy_state

_H264 = ("-c:v", "libx264", "-pix_fmt", "yuv420p")
_ENCODINGS = {
    ".mp4": _H264,
    ".mov": _H264,
    ".mkv": _H264,
    ".webm": ("-c:v", "libvpx-vp9", "-pix_fmt", "yuv420p"),
    ".gif": ("-vf", "split[a][b];[a]palettegen[colours];[b][colours]paletteuse"),
}
_MOST_FRAMES_PER_SECOND = 34


class Video:
    """Plays in real time, and shows at most the first `seconds` of the robot's time."""

    def __init__(self, path: Path, task: Any, seconds: float) -> None:
        """Whatever is wrong or missing is reported here, before any time is spent."""
        if path.suffix.lower() not in _ENCODINGS:
            raise ValueError(f"{path}: a video's name must end in one of {' '.join(_ENCODINGS)}")
        if path.is_dir() or not os.access(path.parent, os.W_OK):
            raise ValueError(f"cannot write {path}: name a file in a folder that you may write to")
        self._path, self._sim = path, task.sim
        self._ffmpeg = require("imageio_ffmpeg", "render", "a video").get_ffmpeg_exe()
        self._renderer = Renderer(task.sim.model, task._recipe["task"], width=640, height=480)
        self._renderer.pictures({})
        period = task.dt * task._recipe["action_repeat"]
        self._stride = math.ceil(1 / (period * _MOST_FRAMES_PER_SECOND))
        self._rate = 1 / (period * self._stride)
        self._seconds = seconds
        self._states: list[State] = []
        self._captures = 0

    def capture(self) -> None:
        """Call this after the reset and after each step."""
        if self._captures % self._stride == 0 and len(self._states) < self._seconds * self._rate:
            self._states.append(copy_state(self._sim, 0))
        self._captures += 1

    def write(self) -> None:
        """An earlier file stays until the video is whole."""
        with tempfile.TemporaryDirectory() as folder:
            draft = Path(folder, "video" + self._path.suffix.lower())
            self._encode(draft)
            shutil.copyfile(draft, self._path)
        self._renderer.close()

    def _encode(self, path: Path) -> None:
        size = f"{self._renderer.width}x{self._renderer.height}"
        source = ("-f", "rawvideo", "-pix_fmt", "rgb24", "-s", size, "-r", f"{self._rate:.6f}")
        command = [self._ffmpeg, "-v", "error", *source, "-i", "-", *_ENCODINGS[path.suffix], path]
        with subprocess.Popen(command, stdin=subprocess.PIPE) as encoder:
            assert encoder.stdin is not None
            for state in tqdm(self._states, "drawing", leave=False, disable=None, unit="frame"):
                encoder.stdin.write(self._renderer.pictures(state)[0].tobytes())
        if encoder.returncode != 0:
            raise OSError(f"ffmpeg could not encode {self._path}")
