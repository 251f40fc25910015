"""Arguments that several commands take."""

from __future__ import annotations

import argparse
import difflib
import math
import os
from typing import Any

import gymnasium as gym


def add_task(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "task", metavar="TASK", help="a short name such as Ant, a full id, or a task file"
    )


def add_seed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=_seed, default=0, help="default: 0")


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")


def add_package_dirs(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--package-dir",
        action="append",
        default=[],
        type=_package_dir,
        metavar="NAME=FOLDER",
        help="where package://NAME/ lies, if that is not near the file",
    )


def _package_dir(text: str) -> tuple[str, str]:
    name, _, folder = text.partition("=")
    if not name or not folder:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=FOLDER")
    return name, folder


def _seed(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 up")
    return int(text)


def count(text: str) -> int:
    """Also takes 1e6 and 1_000_000."""
    number = float(text)
    if not (1 <= number < 2**63 and number.is_integer()):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(number)


def duration(text: str) -> float:
    seconds = float(text)
    if not 0 < seconds < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive number")
    return seconds


def resolve_task(name: str) -> tuple[str, dict[str, Any]]:
    """The id and the keywords for `gym.make_vec` that a TASK argument means."""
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
    if name.lower().endswith(".toml") or os.path.isfile(name):
        return "abreast/Locomotion-v0", {"config": name}
    names = [spec.name for spec in specs if spec.name != "Locomotion"]
    near = difflib.get_close_matches(name.removeprefix("abreast/"), names, 1)
    hint = f"; did you mean {near[0]}?" if near else "."
    raise ValueError(f"there is no task {name!r}{hint} Give a task file, or {', '.join(names)}")


def refuse_task_file(name: str, wanted: str) -> None:
    if name.lower().endswith(".toml"):
        raise ValueError(f"{name} is a task file, not {wanted}; `abreast run` tries a task")


def _seals_robot(name: str) -> str:
    # The others have discrete actions, or no robot to log and film.
    ids = [
        s.id for s in gym.registry.values() if s.namespace == "abreast-seals" and "task" in s.kwargs
    ]
    for env_id in ids:
        if name.lower() in (env_id.lower(), env_id.lower().rpartition("-")[0]):
            return env_id
    raise ValueError(f"{name!r} is not a robot task; of that suite, commands take {', '.join(ids)}")
