"""Two threads, a lone environment, start-up time and memory.

python benchmarks/scaling.py        after pip install ".[benchmark]"
"""

from __future__ import annotations

import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym

from abreast import _core
from abreast._accuracy import quiet_mujoco
from abreast._speed import Side, race, speed_ratio
from tasks import TASKS, WARM_UP, abreast_side, random_actions

ROUNDS = 11
FIRST_STEP = """
import time, gymnasium as gym, numpy as np
start = time.perf_counter()
import abreast
envs = gym.make_vec("abreast/Ant-v5", {num_envs})
envs.reset(seed=0)
actions = np.zeros(envs.action_space.shape, np.float32)
results = envs.step(actions)
elapsed = time.perf_counter() - start
for _ in range({more_steps}):
    results = envs.step(actions)
print(elapsed, int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) * 1024)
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
    first, second = abreast_side(task, 2048), abreast_side(task, 2048)
    gains = []
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(Side.run, (first, second), (WARM_UP, WARM_UP)))
        for _ in range(ROUNDS):
            alone = first.cost(0.1)
            gains.append(
                sum(alone / cost for cost in pool.map(Side.cost, (first, second), (0.1, 0.1)))
            )
    return statistics.median(gains)


def fresh_process(num_envs: int, more_steps: int) -> list[float]:
    script = FIRST_STEP.format(num_envs=num_envs, more_steps=more_steps)
    return [float(word) for word in subprocess.check_output([sys.executable, "-c", script]).split()]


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

    seconds = statistics.median(fresh_process(4096, 0)[0] for _ in range(3))
    print(f"\nFrom `import abreast` to the first step of 4,096 Ants: {seconds:.2f} s")
    print(f"Peak memory of a process with 65,536 Ants: {fresh_process(65536, 10)[1] / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
