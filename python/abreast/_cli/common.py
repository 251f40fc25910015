"""Arguments that several commands take."""

from __future__ import annotations

import argparse
import math


def add_task(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "task",
        metavar="TASK",
        help="a name such as Ant, an id, a task file, or FILE.py[:NAME]",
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


def refuse_task_file(name: str, wanted: str) -> None:
    if name.lower().endswith(".toml"):
        raise ValueError(f"{name} is a task file, not {wanted}; `abreast run` tries a task")
