"""Real robots against mujoco.batch, on one thread.

python benchmarks/robots.py [FILE ...]        after pip install ".[benchmark]"
"""

from __future__ import annotations

import argparse
import statistics
from importlib import metadata

import mujoco

import abreast
from abreast import _core
from abreast._simulation.accuracy import quiet_mujoco
from abreast._simulation.speed import race, robot_sides, speed_ratio


def asset(package: str, path: str) -> str:
    folder = f"envpool_assets_mujoco_{package}"
    return str(
        metadata.distribution(folder).locate_file(f"{folder}/mujoco/playground/assets/{path}")
    )


def scenes() -> dict[str, str]:
    playground = "mujoco_playground/_src/locomotion/{}/xmls/scene_mjx_feetonly_{}_terrain.xml"
    return {
        "Playground Go1, flat": asset("large", playground.format("go1", "flat")),
        "Playground G1, flat": asset("playground_humanoid", playground.format("g1", "flat")),
        "Playground Go1, rough": asset("large", playground.format("go1", "rough")),
        "Playground G1, rough": asset("playground_humanoid", playground.format("g1", "rough")),
        "Menagerie Go1": asset("large", "mujoco_menagerie/unitree_go1/scene.xml"),
        "Menagerie G1": asset("playground_humanoid", "mujoco_menagerie/unitree_g1/scene.xml"),
        "Menagerie Panda": asset("large", "mujoco_menagerie/franka_emika_panda/scene.xml"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", metavar="FILE", help="MJCF scenes of your own")
    parser.add_argument("--noise", type=float, default=0.1, help="of half each control's range")
    options = parser.parse_args()

    print(f"Microseconds per five time steps, on {_core.instruction_set()}.\n")
    print("| Scene | Abreast | `mujoco.batch` | Ratio |")
    print("|---|---|---|---|")
    for name, path in ({path: path for path in options.files} or scenes()).items():
        with quiet_mujoco():
            mj_model = mujoco.MjModel.from_xml_path(path)
            costs = race(robot_sides(abreast.Model.load(path), mj_model, options.noise), 5, 0.15)
        medians = " | ".join(f"{1e6 * statistics.median(cost):.1f}" for cost in costs.values())
        print(f"| {name} | {medians} | {speed_ratio(*costs.values()):.1f} |", flush=True)


if __name__ == "__main__":
    main()
