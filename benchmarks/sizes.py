"""How cost and memory grow with the batch, and cost with the robot, on one thread.

python benchmarks/sizes.py [TASK ...]        after pip install ".[benchmark]"
"""

from __future__ import annotations

import argparse
import ctypes
import itertools
import json
import statistics
import tempfile
from pathlib import Path

import numpy as np

import abreast
from abreast import _core
from abreast._simulation.speed import Side, race, speed_ratio
from tables import print_table
from tasks import NUM_ENVS, WARM_UP, Rollout

SIZES = [256, 1024, 4096, 16384, 65536, 262144]
ROUNDS = 5


def resident_bytes() -> int:
    ctypes.CDLL(None).malloc_trim(0)
    return int(Path("/proc/self/status").read_text().split("VmRSS:")[1].split()[0]) * 1024


def side_from(pool: Rollout, task: str, num_envs: int) -> Side:
    """A large batch would take minutes to get out of phase, so every size copies the pool's states.

    A small batch takes more steps in a round, and goes back to them lest it drift to others.
    """
    rollout, starts = Rollout(task, num_envs), itertools.count(0, num_envs)

    def start_again() -> None:
        rows = (next(starts) + np.arange(num_envs)) % len(pool.actions)
        rollout.envs.unwrapped.set_state(pool.sim.qpos[rows], pool.sim.qvel[rows])
        rollout.side().run(1)  # for the solver's warm start

    start_again()
    steps = itertools.count()

    def prepare() -> None:
        if next(steps) % (ROUNDS + 1) == ROUNDS:
            start_again()
        rollout.choose()

    return Side(num_envs, prepare, rollout.step)


def batch_sizes(task: str, sizes: list[int]) -> tuple[dict[str, float], dict[str, float]]:
    """Microseconds for a step, and kilobytes, both for one environment."""
    pool = Rollout(task, NUM_ENVS)
    pool.side().run(WARM_UP)
    sides, memory = {}, {}
    for size in sizes:
        before = resident_bytes()
        sides[f"{size:,}"] = side_from(pool, task, size)
        memory[f"{size:,}"] = (resident_bytes() - before) / size / 1e3
    costs = race(sides, ROUNDS, 0.15)
    # Each round is scaled to the same overall speed, which takes out the machine's drift.
    speeds = [statistics.geometric_mean(each) for each in zip(*costs.values(), strict=True)]
    scale = 1e6 * statistics.median(speeds)
    return {size: scale * speed_ratio(speeds, cost) for size, cost in costs.items()}, memory


def chain_side(links: int) -> Side:
    """It hangs and swings, with hinges about x and y in turn so that it is not planar."""
    link = """<body pos="0 0 -0.1"><joint axis="{}" damping="0.05" armature="0.01"/>
        <geom type="capsule" size="0.02" fromto="0 0 0 0 0 -0.1" contype="0" conaffinity="0"/>"""
    bodies = "".join(link.format("0 1 0" if i % 2 else "1 0 0") for i in range(links))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "chain.xml")
        path.write_text(f"<mujoco><worldbody>{bodies}{'</body>' * links}</worldbody></mujoco>")
        sim = abreast.Simulator(abreast.Model.load(path), NUM_ENVS, num_threads=1)
    sim.qpos[:] = np.random.default_rng(0).uniform(-0.05, 0.05, sim.qpos.shape)

    def check() -> None:
        assert not sim.status.any(), "the chain diverged"

    return Side(NUM_ENVS, check, lambda: sim.step(5))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=["Ant", "HalfCheetah", "Humanoid"])
    parser.add_argument("--most", type=int, default=SIZES[-1], help="environments")
    parser.add_argument("--json", type=Path, help="a file for the figures, which chart.py draws")
    options = parser.parse_args()

    costs, memory = {}, {}
    for task in options.tasks:
        costs[task], memory[task] = batch_sizes(task, [n for n in SIZES if n <= options.most])
    if options.json:
        options.json.write_text(json.dumps(costs))
    for row in costs.values():
        row["Dearest over cheapest"] = max(row.values()) / min(row.values())
    print(f"Microseconds per environment step, on {_core.instruction_set()}.\n")
    print_table("Environments", costs)
    print("\nKilobytes per environment.\n")
    print_table("Environments", memory)

    chains = race({"short": chain_side(10), "long": chain_side(100)}, 11, 0.1)
    print(f"\nA chain of 100 links costs {speed_ratio(*chains.values()):.1f} times one of 10.")


if __name__ == "__main__":
    main()
