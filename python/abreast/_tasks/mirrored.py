"""Turns the keywords of a Gymnasium robot task into a model and native settings."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from abreast import _core
from abreast._base.paths import user_path

# Found by path, because importing gymnasium.envs.mujoco needs MuJoCo.
_ASSETS = Path(gym.__file__).parent / "envs" / "mujoco" / "assets"


def load_model(task: str, xml_file: str | os.PathLike[str] | None) -> _core.Model:
    """A bare name means one of Gymnasium's own files, as it does there, if there is one."""
    if xml_file is None:
        files = {entry.name: entry.file for entry in _core.task_entries()}
        if task not in files:
            raise ValueError(f"there is no task {task!r}; there are {', '.join(files)}")
        xml_file = files[task]
    name = os.fspath(xml_file)
    if not name.startswith((".", "~")) and (_ASSETS / name).is_file():
        return _core.Model.load(_ASSETS / name)
    return _core.Model.load(user_path(name))


def native_setting(key: str, value: Any) -> float | tuple[float, float] | str:
    if isinstance(value, str):
        return value
    array = np.asarray(value, dtype=object)
    try:
        if array.shape == ():
            return float(value)
        if array.shape == (2,):
            return float(array[0]), float(array[1])
    except (TypeError, ValueError):
        pass
    raise ValueError(f"{key}={value!r}: a task's keywords take a number, a pair or a name")
