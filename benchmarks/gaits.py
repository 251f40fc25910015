"""From `abreast init` to the gait table in real MuJoCo, with no edit in between.

python benchmarks/gaits.py FOLDER ROBOT ... --steps N        after pip install ".[test]"

A robot is a file, or one of quadruped, go2, and Playground's go1, g1, berkeley_humanoid and t1.
"""

from __future__ import annotations

import argparse
import contextlib
import io
from importlib import metadata
from pathlib import Path

import abreast
from abreast._cli import main as run_command
from robots import asset

_GO2 = "cmeel.prefix/share/example-robot-data/robots/go2_description/urdf/go2.urdf"
_HEADING = (
    "Robot | Million steps | Seed | Gait table | Worst velocity error, m/s | Least lift, cm | "
    "Steps a second | Falls when pushed"
)


def file_of(robot: str) -> str:
    if robot == "go2":
        return str(metadata.distribution("example-robot-data").locate_file(_GO2))
    if Path(robot).is_file():
        return robot
    scene = f"mujoco_playground/_src/locomotion/{robot}/xmls/scene_mjx_feetonly_flat_terrain.xml"
    return asset("large" if robot == "go1" else "playground_humanoid", scene)


def task_of(robot: str, folder: Path) -> str:
    if robot == "quadruped":
        return "Quadruped-v1"
    task = str(folder / f"{Path(robot).stem}.toml")
    with contextlib.redirect_stdout(io.StringIO()):
        if run_command(["init", file_of(robot), "-o", task, "--force"]):
            raise SystemExit(f"init failed for {robot}")
    return task


def judged(task: str, policy: abreast.Policy, threads: int | None) -> list[str]:
    figures = abreast.evaluate(task, policy, num_threads=threads, in_mujoco=True)
    rows = {row["name"]: row for row in figures["gait"]["rows"]}
    failed = [f"{name} {row['value']:.2g}" for name, row in rows.items() if not row["passed"]]
    return [
        f"fails: {'; '.join(failed)}" if failed else "passes",
        f"{max(row['value'] for row in rows.values() if row['unit'] == 'm/s'):.3f}",
        f"{100 * rows['least foot lift']['value']:.1f}",
        "{value:.1f}".format(**rows["fastest foot's steps"]),
        f"{figures['terminated']:.1%}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="for the tasks and the policies")
    parser.add_argument("robots", nargs="+")
    parser.add_argument("--steps", type=float, required=True)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    print(f"| {_HEADING} |\n{'|---' * (1 + _HEADING.count('|'))}|")
    for robot in options.robots:
        task = task_of(robot, options.folder)
        for seed in options.seeds:
            output = options.folder / f"{Path(robot).stem}-{seed}.safetensors"
            policy = abreast.train(
                task, steps=options.steps, seed=seed, output=output, num_threads=options.threads
            )
            cells = [
                robot,
                f"{options.steps / 1e6:g}",
                str(seed),
                *judged(task, policy, options.threads),
            ]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
