"""Two threads, a lone environment, and start-up time.

python benchmarks/scaling.py        after pip install ".[benchmark]"
"""

from __future__ import annotations

import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym

from abreast import _core
from abreast._simulation.accuracy import quiet_mujoco
from abreast._simulation.speed import Side, race, speed_ratio
from tasks import TASKS, WARM_UP, abreast_side, random_actions

ROUNDS = 31
FIRST_STEP = """
import time, gymnasium as gym, numpy as np
start = time.perf_counter()
import abreast
envs = gym.make_vec("abreast/Ant-v5", 4096)
envs.reset(seed=0)
envs.step(np.zeros(envs.action_space.shape, np.float32))
print(time.perf_counter() - start)
"""


def single_side(env_id: str) -> Side:
    env = gym.make(env_id)
    env.reset(seed=0)
    action, refill = random_actions(env.action_space, ())

    def step() -> None:
        if any(env.step(action)[2:4]):
            env.reset()

    return Side(1, refill, step)


def ratio(ours: Side, theirs: Side) -> float:
    for side in (ours, theirs):
        side.run(WARM_UP)
    return speed_ratio(*race({"ours": ours, "theirs": theirs}, ROUNDS, 0.1).values())


def two_core_ceiling(task: str) -> float:
    """What this machine gives two threads that share nothing, against one."""
    first, second = abreast_side(task, 1024), abreast_side(task, 1024)
    gains = []
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(Side.run, (first, second), (WARM_UP, WARM_UP)))
        for _ in range(ROUNDS):
            alone = first.cost(0.1)
            gains.append(
                sum(alone / cost for cost in pool.map(Side.cost, (first, second), (0.1, 0.1)))
            )
    return statistics.median(gains)


def main() -> None:
    print(f"On {_core.instruction_set()}.\n")
    print(
        "| Task | Two threads against one | Two separate batches | `gym.make` against Gymnasium's |"
    )
    print("|---|---|---|---|")
    for task in TASKS:
        threads = ratio(abreast_side(task, 4096, 2), abreast_side(task, 4096, 1))
        with quiet_mujoco():
            single = ratio(single_side(f"abreast/{task}-v5"), single_side(f"{task}-v5"))
        print(
            f"| {task} | {threads:.2f} | {two_core_ceiling(task):.2f} | {single:.1f} |", flush=True
        )

    seconds = statistics.median(
        float(subprocess.check_output([sys.executable, "-c", FIRST_STEP])) for _ in range(3)
    )
    print(f"\nFrom `import abreast` to the first step of 4,096 Ants: {seconds:.2f} s")


if __name__ == "__main__":
    main()
