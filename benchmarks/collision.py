"""The figures in docs/collision.md: how near contacts are to MuJoCo's, on the tests' scenes.

python benchmarks/collision.py        after pip install ".[test]"
"""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

import mujoco
import numpy as np

import abreast
from abreast._simulation import accuracy as _accuracy

sys.path.append(str(Path(__file__).parents[1] / "tests" / "python"))
import resting_scenes
from physics import test_collision_pairs as pairs


def header(*columns: str) -> None:
    print()
    row(*columns)
    print("|---" * len(columns) + "|")


def row(*cells: object) -> None:
    texts = [
        f"{cell:.0e}".replace("e-0", "e-") if isinstance(cell, float) else cell for cell in cells
    ]
    print("|", " | ".join(map(str, texts)), "|", flush=True)


def kind_of(first: str, second: str) -> str:
    if (first, second) in pairs.CLOSED_FORM or first == "plane" or first == second == "box":
        return "closed forms; box with box; plane with mesh"
    if "ellipsoid" in (first, second):
        return "any other with an ellipsoid"
    if first == "hfield":
        return "height field with any other"
    if first in ("sphere", "capsule"):
        return "any other with a sphere or capsule"
    return "cylinder with cylinder, box or mesh" if first == "cylinder" else "box or mesh with mesh"


def random_poses() -> None:
    figures: dict[str, list[np.ndarray]] = {}
    with tempfile.TemporaryDirectory() as folder:
        for pair in pairs.PAIRS:
            errors = pairs.one_step_errors(Path(folder), *pair, margin=0)
            figures.setdefault(kind_of(*pair), []).append(np.percentile(errors, [50, 99]))
    header("Pairs", "Median", "99th percentile")
    for kind, of_pairs in figures.items():
        row(kind, *np.max(of_pairs, axis=0))


def resting_bodies() -> None:
    header("Body", "Cases", "Within 1e-3", "Worst median", "MuJoCo against itself there")
    for body in resting_scenes.BODIES:
        cases = []
        for case in (case for case in resting_scenes.SCENES if case[0] == body):
            model, mj_model = resting_scenes.both_engines(resting_scenes.scene(*case))
            for attitude in resting_scenes.ATTITUDES:
                error = resting_scenes.median_error(model, mj_model, attitude)
                cases.append((error, mj_model, attitude))
        worst, mj_model, attitude = max(cases, key=lambda case: case[0])
        within = sum(case[0] <= 1e-3 for case in cases)
        row(body, len(cases), within, worst, resting_scenes.mujocos_own_error(mj_model, attitude))


def robots() -> None:
    header("Scene", "States", "Median", "99th percentile")
    for name, path in resting_scenes.ROBOT_SCENES.items():
        rollouts = _accuracy.roll_out(mujoco.MjModel.from_xml_path(str(path)), 2000)
        sim = abreast.Simulator(abreast.Model.load(path), num_envs=2000, precision="float64")
        errors = _accuracy.step_errors(sim, rollouts)["qvel"][rollouts.convex]
        row(name, len(errors), *(np.percentile(errors, [50, 99]) if len(errors) else "--"))


if __name__ == "__main__":
    with _accuracy.quiet_mujoco():
        random_poses()
        resting_bodies()
        robots()
