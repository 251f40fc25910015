"""Speed on the files that makers ship, on rough ground, and among many bodies, on one thread.

python benchmarks/census.py [FILE_OR_FOLDER ...] [--release FOLDER] [--tables NAME ...]

Run it after pip install ".[benchmark]". FOLDER holds another build of Abreast to compare with, as
pip install --no-deps --target FOLDER leaves it. Times are the processor's, in microseconds.
"""

from __future__ import annotations

import argparse
import os
import pickle
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import mujoco
import mujoco.batch
import numpy as np

import abreast
import workloads
from abreast._simulation.accuracy import quiet_mujoco
from abreast._simulation.speed import speed_ratio
from gaits import file_of
from robots import asset, scenes
from tables import print_table
from workloads import Workload

ROUNDS = 15
STATES = 64
TASKS = ["Ant", "HalfCheetah", "Hopper", "Humanoid", "Walker2d"]
STAIRS = asset("large", "mujoco_playground/_src/locomotion/go1/xmls/scene_mjx_feetonly_stairs.xml")
Rows = Iterator[tuple[str, dict[str, float]]]


def makers_scenes() -> dict[str, str]:
    known = ("Playground G1, rough", "Menagerie Go1", "Menagerie G1")
    cube = "mujoco_playground/_src/manipulation/leap_hand/xmls/scene_mjx_cube.xml"
    spot = "mujoco_menagerie/boston_dynamics_spot"
    return {name: scenes()[name] for name in known} | {
        "Menagerie Spot": asset("large", f"{spot}/scene.xml"),
        "Menagerie Spot with arm": asset("large", f"{spot}/scene_arm.xml"),
        "Menagerie LEAP hand": asset("large", "mujoco_menagerie/leap_hand/scene_right.xml"),
        "Playground LEAP with cube": asset("large", cube),
    }


def varied_states(model: Any) -> dict[str, Any]:
    """From two episodes of a second, under controls that are drawn anew from their whole range."""
    rng, data = np.random.default_rng(0), mujoco.MjData(model)
    names = [name for name in ("qpos", "qvel", "ctrl") if getattr(data, name).size]
    low, high = np.where(model.actuator_ctrllimited[:, None], model.actuator_ctrlrange, [-1, 1]).T
    stride = int(np.clip(2 / model.opt.timestep / STATES, 2, 12))
    rows = []
    for index in range(STATES):
        if index % (STATES // 2) == 0:
            mujoco.mj_resetDataKeyframe(model, data, 0)
            data.qvel += rng.uniform(-0.05, 0.05, model.nv)
        data.ctrl = rng.uniform(low, high)
        mujoco.mj_step(model, data, stride)
        rows.append([getattr(data, name).copy() for name in names])
    return dict(zip(names, map(np.array, zip(*rows, strict=True)), strict=True))


def in_mujoco(model: Any, states: dict[str, Any], steps: int) -> Workload:
    count = len(states["qpos"])
    batch = mujoco.batch.Batch(model, count, nthread=1)

    def run() -> float:
        batch.reset(np.arange(count))
        for name, rows in states.items():
            batch.bind(name)[:] = rows
        batch.step(nstep=2)
        return workloads.seconds_in(lambda: batch.step(nstep=steps)) / (count * steps)

    return run


class Census:
    """Each table is a method. `release` is a process that runs workloads.py, if there is one."""

    def __init__(self, release: subprocess.Popen[bytes] | None, files: dict[str, str]) -> None:
        self.release, self.files = release, files

    def tell_release(self, request: object) -> None:
        assert self.release and self.release.stdin
        pickle.dump(request, self.release.stdin)
        self.release.stdin.flush()

    def in_release(self) -> float:
        assert self.release and self.release.stdout
        self.tell_release(None)
        return float(self.release.stdout.readline())

    def compare(self, kind: str, *arguments: Any, **peers: Workload) -> dict[str, float]:
        """Our cost, and each peer's over ours, from rounds in which the sides take turns."""
        if self.release:
            self.tell_release((kind, arguments))
            peers["release"] = self.in_release
        sides = [getattr(workloads, kind)(*arguments), *peers.values()]
        ours, *theirs = np.transpose([[side() for side in sides] for _ in range(ROUNDS)]).tolist()
        return {"Abreast": 1e6 * statistics.median(ours)} | {
            f"Over {name}": speed_ratio(ours, costs)
            for name, costs in zip(peers, theirs, strict=True)
        }

    def scenes(self) -> Rows:
        for name, path in self.files.items():
            try:
                model = mujoco.MjModel.from_xml_path(path)
                abreast.Model.load(path)
            except (ValueError, abreast.ModelError) as error:
                print(f"{name} is left out: {error}", file=sys.stderr)
                continue
            if model.nv > 0:
                states = varied_states(model)
                peer = in_mujoco(model, states, 20)
                yield name, self.compare("scene", path, states, 20, MuJoCo=peer)

    def tasks(self) -> Rows:
        for name in TASKS:
            yield name, self.compare("task", f"{name}-v5", {}, 50)

    def ground(self) -> Rows:
        go1 = {"robot": {"file": scenes()["Playground Go1, flat"]}}
        go2 = {"robot": {"file": file_of("go2")}}
        rough = {"terrain": {"roughness": 0.05}}
        stairs = {"terrain": {"kinds": ["stairs_up", "stairs_down"]}}
        for name, task, flat, uneven in [
            ("Quadruped, rough", "Quadruped-v0", {}, rough),
            ("Playground Go1, rough", "Locomotion-v0", go1, go1 | rough),
            ("Playground Go1, stairs", "Locomotion-v0", go1, {"robot": {"file": STAIRS}}),
            ("Go2 with mesh feet, rough", "Locomotion-v0", go2, go2 | rough),
            ("Quadruped-v1, generated stairs", "Quadruped-v1", {}, stairs),
        ]:
            peer = workloads.task(task, {"config": flat}, 20)
            row = self.compare("task", task, {"config": uneven}, 20, flat=peer)
            row["Cost over flat"] = 1 / row.pop("Over flat")
            yield name, row

    def boxes(self) -> Rows:
        for count in (10, 100):
            stacks = "".join(
                f'<body pos="{i // 2 % 10 * 0.3 + i % 2 * 0.005} {i // 20 * 0.3} '
                f'{0.0299 + 0.0598 * (i % 2)}"><freejoint/><geom type="box" size=".05 .04 .03"/>'
                "</body>"
                for i in range(count)
            )
            floor = '<geom type="plane" size="5 5 1"/>'
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "boxes.xml")
                path.write_text(f"<mujoco><worldbody>{floor}{stacks}</worldbody></mujoco>")
                model = mujoco.MjModel.from_xml_path(str(path))
                states = {"qpos": model.qpos0[None]}
                peer = in_mujoco(model, states, 5)
                yield f"{count} boxes", self.compare("scene", str(path), states, 5, 16, MuJoCo=peer)


def report(title: str, rows: dict[str, dict[str, float]]) -> None:
    if not rows:
        return
    if title in ("scenes", "tasks"):
        rows["geometric mean"] = {
            column: statistics.geometric_mean(row[column] for row in rows.values())
            for column in next(iter(rows.values()))
        }
    print()
    print_table(title.capitalize(), rows)


def main() -> None:
    tables = ["scenes", "tasks", "ground", "boxes"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, help="MJCF scenes, or folders of them")
    parser.add_argument("--release", metavar="FOLDER")
    parser.add_argument("--tables", nargs="+", choices=tables)
    options = parser.parse_args()

    found = [sorted(path.rglob("*.xml")) if path.is_dir() else [path] for path in options.paths]
    files = {str(file): str(file) for group in found for file in group}
    # The release's process inherits this. A virtual machine's cores can differ in speed.
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    release = None
    if options.release:
        if not Path(options.release, "abreast").is_dir():
            parser.error(f"{options.release} holds no package named abreast")
        release = subprocess.Popen(
            [sys.executable, workloads.__file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": options.release},
        )
    census = Census(release, files if options.paths else makers_scenes())
    with quiet_mujoco():
        for table in options.tables or (["scenes"] if options.paths else tables):
            report(table, dict(getattr(census, table)()))
    if release:
        release.communicate()


if __name__ == "__main__":
    main()
