"""Write a task for a robot's URDF or MJCF file: to walk, or to follow a motion clip."""

from __future__ import annotations

import argparse
import json
import os
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from abreast._base.files import write_whole
from abreast._cli import common, init_motion
from abreast._tasks.locomotion import schema
from abreast._tasks.locomotion.completion import CompleteTask
from abreast._tasks.locomotion.task_file import TaskFile
from abreast._tasks.locomotion.writing import task_text

_TRIAL_ROBOTS, _TRIAL_STEPS = 64, 100
_ENOUGH = 0.95
# By the number of feet.
_ADVICE = {
    1: "Only one foot was found: check that the robot has legs, and set robot.upright if its "
    "z axis does not point up",
    2: "A biped needs a policy to keep its balance",
    3: "Check robot.feet and robot.pose, or raise action.stiffness",
}
# An actor that cannot see would not learn gaps. Climbing needs the most practice.
_TERRAINS = {
    "flat": [],
    "rough": ["rough", "slope_up", "slope_down", "stairs_up", "stairs_up", "stairs_down", "boxes"],
}
_SAGGED = 0.8  # of the standing height


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", type=Path, help="a URDF or MJCF file")
    parser.add_argument(
        "-o", "--output", type=Path, default=Path("task.toml"), help="default: task.toml"
    )
    parser.add_argument("--force", action="store_true", help="replace the file if it exists")
    parser.add_argument(
        "--terrain",
        choices=list(_TERRAINS),
        default="flat",
        help="rough: stairs, slopes, boxes and rough patches, with a curriculum",
    )
    init_motion.configure(parser)
    common.add_package_dirs(parser)
    common.add_seed(parser)
    common.add_json(parser)


def execute(options: argparse.Namespace) -> None:
    output: Path = options.output
    if not options.model.is_file():
        raise ValueError(f"there is no file {options.model}")
    if not output.absolute().parent.is_dir():
        raise ValueError(f"there is no folder {output.parent}")
    if output.is_dir():
        raise ValueError(f"{output} is a folder; name a file, such as {output / 'task.toml'}")
    if output.exists() and output.samefile(options.model):
        raise ValueError(f"{output} is the robot file; choose another name for the task")
    if output.exists() and not options.force:
        raise ValueError(f"{output} exists; pass --force to replace it")
    if options.motion or options.fps:
        init_motion.execute(options, _seen_from)
        return
    config: dict[str, Any] = {
        "version": schema.VERSION,
        "robot": {"file": options.model, "package_dirs": dict(options.package_dir)},
        "terrain": {"kinds": _TERRAINS[options.terrain]},
    }
    task = CompleteTask(TaskFile(config))
    notes = [*task.notes, *task.warnings]
    if added := [joint.name for joint in task.robot.tendon_driven]:
        notes.append(f"Motors on {', '.join(added)} replace the actuators of their tendons")
    if wheels := task.values["action"]["wheels"]:
        notes.append(f"{', '.join(wheels)} are wheels, and their actions are speeds")
    if lost := task.robot.actuators_beyond(task.joints):
        notes.append(
            f"These actuators are left out, since a task drives single hinges and slides, and no "
            f"tendon or site: {', '.join(lost)}. List the joints to drive in robot.joints"
        )
    standing, stiffening = _make_it_stand(task, options.seed)
    robot = task.values["robot"]
    figures = {
        "file": str(output),
        "joints": len(task.joints),
        "feet": robot["feet"],
        "mass": float(task.robot.masses.sum()),
        "height": robot["height"],
        "pose": task.pose_origin,
        "stiffening": stiffening,
        "standing": standing,
        "notes": notes,
    }
    robot["file"] = _seen_from(output, robot["file"])
    robot["package_dirs"] = {k: _seen_from(output, v) for k, v in robot["package_dirs"].items()}
    write_whole(output, task_text(task).encode())
    print(json.dumps(figures) if options.json else _describe(figures))


def _seen_from(output: Path, path: str) -> str:
    """Relative if the two are near enough to be moved together."""
    place = Path(path).parent.resolve() / Path(path).name
    relative = Path(os.path.relpath(place, output.absolute().parent.resolve()))
    return (relative if relative.parts.count("..") <= 2 else place).as_posix()


def _make_it_stand(task: CompleteTask, seed: int) -> tuple[float, float]:
    """Raises the gains if more then stand. Returns the share standing, and the factor."""
    action = task.values["action"]
    original = {key: action[key] for key in ("stiffness", "damping")}

    def stiffen(factor: float) -> None:
        for key, gains in original.items():
            action[key] = {name: round(factor * gain, 6) for name, gain in gains.items()}

    shares = {1.0: _share_standing(task, seed)}
    for factor in (1.5, 2.0, 3.0) if len(task.values["robot"]["feet"]) > 2 else ():
        if max(shares.values()) >= _ENOUGH:
            break
        stiffen(factor)
        shares[factor] = _share_standing(task, seed)
    best = max(shares, key=lambda factor: shares[factor])
    action.update(original)
    if best > 1:
        stiffen(best)
        task.reasons["action", "stiffness"] += f"; times {best:g}, since fewer robots stood without"
    return shares[best], best


def _share_standing(task: CompleteTask, seed: int) -> float:
    """Of robots on level ground under zero actions, with all the randomisation."""
    config = {**task.values, "critic": {"base_height": {}}, "terrain": {}}
    config["robot"] = {**config["robot"], "simple_shapes": False}
    config["reward"] = {**config["reward"], "unwanted_contact": 1.0}
    envs = gym.make_vec("abreast/Locomotion-v0", _TRIAL_ROBOTS, config=config)
    envs.reset(seed=seed)
    fell = np.zeros(_TRIAL_ROBOTS, bool)
    for _ in range(_TRIAL_STEPS):
        _, _, terminated, truncated, info = envs.step(np.zeros((_TRIAL_ROBOTS, len(task.joints))))
        fell |= terminated | truncated
    envs.close()
    tall = info["critic_obs"][:, 0] >= _SAGGED * task.values["robot"]["height"]
    return float(np.mean(tall & ~fell & (info["reward_unwanted_contact"] == 0)))


def _describe(figures: dict[str, Any]) -> str:
    lines = [
        f"Wrote {figures['file']}: {figures['joints']} joints, {figures['mass']:.1f} kg, "
        f"standing {figures['height']:g} m high",
        f"Feet: {', '.join(figures['feet'])}",
        f"Pose: {figures['pose']}",
        f"{figures['standing']:.0%} stay on their feet for {_TRIAL_STEPS} steps of zero actions",
    ]
    lines += figures["notes"]
    if figures["stiffening"] > 1:
        lines.append(f"For that, the gains were raised {figures['stiffening']:g} times")
    if figures["standing"] < _ENOUGH:
        lines.append(_ADVICE[min(len(figures["feet"]), 3)])
    return "\n".join(lines)
