"""From the ways in which a user names a task to the arguments that make it."""

from __future__ import annotations

import difflib
import os
from typing import Any

import gymnasium as gym

from abreast._base.paths import user_path


def resolve_task(what: Any) -> tuple[str, dict[str, Any]]:
    """The id and the keywords for `gym.make_vec` that a TASK argument means."""
    if not isinstance(what, str | os.PathLike):
        raise ValueError(f"expected a task, or its name or file, not {what!r:.80}")
    name = os.fspath(what)
    specs = [spec for spec in gym.registry.values() if spec.namespace == "abreast"]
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
        return "abreast/Locomotion-v0", {"config": name}
    names = [spec.name for spec in specs if spec.name != "Locomotion"]
    near = difflib.get_close_matches(name.removeprefix("abreast/"), names, 1)
    hint = f"; did you mean {near[0]}?" if near else "."
    raise ValueError(f"there is no task {name!r}{hint} Give a task file, or {', '.join(names)}")


def _seals_robot(name: str) -> str:
    # The others have discrete actions, or no robot to log and film.
    ids = [
        s.id for s in gym.registry.values() if s.namespace == "abreast-seals" and "task" in s.kwargs
    ]
    for env_id in ids:
        if name.lower() in (env_id.lower(), env_id.lower().rpartition("-")[0]):
            return env_id
    raise ValueError(f"{name!r} is not a robot task; of that suite, commands take {', '.join(ids)}")
