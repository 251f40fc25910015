"""From the ways in which a user names a task to the arguments that make it."""

from __future__ import annotations

import difflib
import os
import re
import runpy
import sys
import traceback
from pathlib import Path
from typing import Any

import gymnasium as gym

from abreast._base.paths import user_path
from abreast._tasks.base import NativeTask
from abreast._tasks.own.task import ID as TASK_ID
from abreast._tasks.own.task import Task
from abreast._tasks.tracking.task import TrackingTask
from abreast._tasks.tracking.task_file import has_motion


def resolve_task(what: Any) -> tuple[str, dict[str, Any]]:
    """The id and the keywords for `gym.make_vec` that a TASK argument means."""
    if isinstance(what, Task):
        return TASK_ID, {"task": what}
    if not isinstance(what, str | os.PathLike):
        raise ValueError(f"expected a task, or its name or file, not {what!r:.80}")
    name = os.fspath(what)
    if script := re.fullmatch(r"(.+\.py)(?::(\w+))?", name, re.IGNORECASE):
        return _from_script(Path(script[1]).expanduser(), script[2] or "task")
    specs = [s for s in gym.registry.values() if s.namespace == "abreast" and s.id != TASK_ID]
    for spec in specs:
        spellings = (spec.id, f"{spec.name}-v{spec.version}", spec.name)
        if name.lower() in map(str.lower, spellings):
            if spec.name == "Locomotion":
                raise ValueError(f"for {name}, give the task file that `abreast init` writes")
            return spec.id, {}
    if name.lower().startswith("abreast-seals/") and not os.path.isfile(name):
        return _seals_robot(name), {}
    if name.lower().endswith(".safetensors"):
        raise ValueError(f"{name} is a policy, not a task: name its task, such as Ant, here")
    if name.lower().endswith(".toml") or user_path(name).is_file():
        if has_motion(name):
            return resolve_task(TrackingTask(name))
        return "abreast/Locomotion-v0", {"config": name}
    names = list(dict.fromkeys(spec.name for spec in specs if spec.name != "Locomotion"))
    near = difflib.get_close_matches(name.removeprefix("abreast/"), names, 1)
    hint = f"; did you mean {near[0]}?" if near else "."
    raise ValueError(f"there is no task {name!r}{hint} Give a task file, or {', '.join(names)}")


def follows_a_clip(env_id: str, keywords: dict[str, Any]) -> bool:
    return env_id == TASK_ID and isinstance(keywords.get("task"), TrackingTask | str | os.PathLike)


def keywords_of(envs: Any) -> dict[str, Any]:
    """Those that make more environments like these."""
    own = ("num_envs", "vectorization_mode", "render_mode")
    return {key: value for key, value in envs.spec.kwargs.items() if key not in own}


def _from_script(path: Path, name: str) -> tuple[str, dict[str, Any]]:
    if not path.is_file():
        raise ValueError(f"there is no file {path}")
    # As when Python runs a script, it may import the modules beside it, also from its functions.
    if (folder := str(path.absolute().parent)) not in sys.path:
        sys.path.append(folder)
    try:
        defined = runpy.run_path(str(path))
    except Exception as error:
        lines = [
            f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)
        ]
        line = lines[-1] if lines else getattr(error, "lineno", 1)
        raise ValueError(f"{path}:{line}: {type(error).__name__}: {error}") from error
    if name not in defined:
        raise ValueError(f"{path} must define `{name}`; name another as {path}:NAME")
    found = getattr(defined[name], "unwrapped", defined[name])
    if isinstance(found, Task):
        return resolve_task(found)
    if not isinstance(found, NativeTask) or (spec := getattr(found, "spec", None)) is None:
        raise ValueError(
            f"{path}: `{name}` must be an abreast.Task, or an environment of Abreast's"
        )
    return spec.id, keywords_of(found)


def _seals_robot(name: str) -> str:
    # The others have discrete actions, or no robot to log and film.
    ids = [
        s.id for s in gym.registry.values() if s.namespace == "abreast-seals" and "task" in s.kwargs
    ]
    for env_id in ids:
        if name.lower() in (env_id.lower(), env_id.lower().rpartition("-")[0]):
            return env_id
    raise ValueError(f"{name!r} is not a robot task; of that suite, commands take {', '.join(ids)}")
