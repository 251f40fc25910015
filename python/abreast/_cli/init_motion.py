"""`abreast init --motion`: writes a task in which the robot follows a clip."""

from __future__ import annotations

import argparse
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium as gym

from abreast._base.files import write_whole
from abreast._cli import common
from abreast._tasks.own.task import ID as TASK_ID
from abreast._tasks.tracking.task import TrackingTask
from abreast._tasks.tracking.task_file import task_text


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--motion", type=Path, metavar="CLIP", help="follow this clip, a CSV or NPZ file"
    )
    parser.add_argument(
        "--fps",
        type=common.duration,
        metavar="N",
        help="the clip's frames a second; default: an NPZ file's own, and 30 for CSV",
    )


def execute(options: argparse.Namespace, seen_from: Callable[[Path, str], str]) -> None:
    """`seen_from` spells a path as a task file in some place should have it."""
    output: Path = options.output
    if options.motion is None:
        raise ValueError("--fps needs --motion CLIP")
    if options.terrain != "flat":
        raise ValueError("a clip is followed on the robot file's own ground; leave out --terrain")
    if not options.motion.is_file():
        raise ValueError(f"there is no file {options.motion}")
    if output.exists() and output.samefile(options.motion):
        raise ValueError(f"{output} is the clip; choose another name for the task")
    task = TrackingTask(
        {
            "robot": {"file": options.model, "package_dirs": dict(options.package_dir)},
            "motion": {"file": options.motion, **({"fps": options.fps} if options.fps else {})},
        }
    )
    gym.make_vec(TASK_ID, 1, task=task).close()  # No file is written for a task that cannot run.
    complete = task.complete
    robot, motion, clip = (
        complete.values["robot"],
        complete.values["motion"],
        complete.reference.clip,
    )
    figures = {
        "file": str(output),
        "joints": len(complete.joints),
        "mass": float(complete.robot.masses.sum()),
        "frames": len(clip.positions),
        "duration": clip.duration,
        **{key: motion[key] for key in ("fps", "height_offset", "bodies")},
        "notes": complete.notes,
    }
    for keys in (robot, motion):
        keys["file"] = seen_from(output, keys["file"])
    robot["package_dirs"] = {k: seen_from(output, v) for k, v in robot["package_dirs"].items()}
    write_whole(output, task_text(complete.values).encode())
    print(json.dumps(figures) if options.json else _describe(figures))


def _describe(figures: dict[str, Any]) -> str:
    lines = [
        "Wrote {file}: {joints} joints, {mass:.1f} kg".format(**figures),
        "Clip: {frames} frames at {fps:g} a second, {duration:.2f} s".format(**figures),
        f"Bodies that are tracked: {', '.join(figures['bodies'])}",
    ]
    if offset := figures["height_offset"]:
        way = "raised" if offset > 0 else "lowered"
        lines.append(f"The clip is {way} by {abs(offset):g} m, so that the robot meets the ground")
    return "\n".join([*lines, *figures["notes"]])
