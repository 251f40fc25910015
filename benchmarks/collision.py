"""The figures in docs/collision.md: how near contacts are to MuJoCo's, on the tests' scenes.

python benchmarks/collision.py        after pip install ".[test]"
"""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

import numpy as np

from abreast._simulation import accuracy as _accuracy

sys.path.append(str(Path(__file__).parents[1] / "tests" / "python"))
import resting_scenes
from physics import test_collision_pairs as pairs
from robot_files import ROBOTS
from tails import measure_tails

MORE_SCENES = {
    "Menagerie LEAP hand": ROBOTS / "mujoco_menagerie/leap_hand/scene_right.xml",
    "Menagerie Spot": ROBOTS / "mujoco_menagerie/boston_dynamics_spot/scene.xml",
}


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
    header("Scene", "States", "Ties", "Strays", "Median", "99th percentile")
    for name, path in (resting_scenes.ROBOT_SCENES | MORE_SCENES).items():
        tails = measure_tails(path, 2000)
        figures = np.percentile(tails.errors, [50, 99]) if len(tails.errors) else "--"
        row(name, len(tails.errors), tails.ties, tails.strays, *figures)


if __name__ == "__main__":
    with _accuracy.quiet_mujoco():
        random_poses()
        resting_bodies()
        robots()
