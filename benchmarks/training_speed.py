"""The trainer's speed against release 0.1.0 and its PyTorch, its serial share, and its memory.

pip install --no-deps --target FOLDER RELEASE_CHECKOUT
python benchmarks/training_speed.py [rates] [goal] --release FOLDER
python benchmarks/training_speed.py serial memory      (serial needs perf)

Every measurement runs in a process of its own, from this file, with either build on its path.
"""

from __future__ import annotations

import argparse
import functools
import importlib
import itertools
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from typing import Any

import numpy as np

import abreast
from tables import print_table

IS_RELEASE = not hasattr(abreast, "train")
evaluation, settings, trainer = (
    importlib.import_module(f"abreast.{'_train' if IS_RELEASE else '_training'}.{name}")
    for name in ("evaluation", "settings", "trainer")
)

# The release's presets in full, and the values of later settings that behave as it did.
RELEASED = {
    "Quadruped": "horizon=24 activation=silu discount=0.97 entropy=0.003 initial_std=0.5",
    "Ant": "horizon=32 activation=relu discount=0.98 entropy=0 initial_std=0.3",
}
SHARED = (
    "num_envs=512 epochs=3 minibatches=8 actor=128,64 critic=128,64 gae_lambda=0.95 clip=0.2"
    " target_kl=0.02 learning_rate=0.001"
)
AS_RELEASED = "max_learning_rate=0.01 anneal=0 min_std=0 symmetry=false"
GOAL = 0.2  # m/s of velocity error
SEEDS = range(3)


class Build:
    """One training run with whichever Abreast is on the path."""

    def __init__(self, task: str, changes: str, seed: int = 0, threads: int | None = None) -> None:
        chosen, threads = (
            settings.preset(task).changed(changes.split()),
            threads or len(os.sched_getaffinity(0)),
        )
        self.start = time.monotonic()
        if IS_RELEASE:
            env_id = f"abreast/{task}-v{0 if task == 'Quadruped' else 5}"
            make = functools.partial(trainer.make_envs, env_id, num_threads=threads)
            self.trainer: Any = trainer.Trainer(make, chosen, seed, threads=threads)
        else:
            self.trainer = trainer.Trainer(trainer.Source(task, threads), chosen, seed)

    def iterate(self) -> dict[str, float]:
        """As within the budget of a minute."""
        done = () if IS_RELEASE else ((time.monotonic() - self.start) / 60,)
        figures: dict[str, float] = self.trainer.iterate(*done)
        return figures

    def velocity_error(self, policy: Any) -> float:
        envs = self.trainer.evaluation_envs(64)
        if IS_RELEASE:
            return float(evaluation.evaluate(envs, policy, 0)["velocity_error"])
        return float(evaluation.run_episodes(envs, policy, 0)["metrics"]["velocity_error"])


def rates(task: str, changes: str) -> dict[str, float]:
    """The update is all of an iteration but its rollout. Both builds take the same steps."""
    build = Build(task, changes)
    build.iterate()
    first, start, collecting = build.trainer.steps, time.monotonic(), 0.0
    for _ in range(40):
        collecting += first / build.iterate()["rollout/steps_per_second"]
    seconds, steps = time.monotonic() - start, build.trainer.steps - first
    return {"steps": steps / seconds, "update": 1e6 * (seconds - collecting) / steps}


def goal(seed: int) -> dict[str, float]:
    """With the build's defaults, from making the environments. The clock stops for evaluations."""
    build, next_look = Build("Quadruped", "", seed), 0.0
    while True:
        training_error = build.iterate()["info/velocity_error"]
        seconds = time.monotonic() - build.start
        if seconds >= next_look and training_error < 2 * GOAL:
            if build.velocity_error(build.trainer.policy()) < GOAL:
                return {"Seconds": seconds, "Million steps": build.trainer.steps / 1e6}
            build.start, next_look = time.monotonic() - seconds, 1.05 * seconds


def memory(task: str, num_envs: int) -> float:
    """The process's peak, in MB."""
    build = Build(task, f"num_envs={num_envs}")
    build.iterate()
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6


def profiled(task: str, num_envs: int, control: str) -> None:
    """Has perf record all that happens between the first iteration and the last."""
    iterations = itertools.count()

    def switch(run: Any) -> None:
        if next(iterations) == 0 or run.done == 1:
            with open(control, "w") as pipe:
                pipe.write("disable\n" if run.done == 1 else "enable\n")

    abreast.train(task, steps=800_000, num_envs=num_envs, num_threads=1, callback=switch)


def serial_share(task: str, num_envs: int) -> float:
    """On one thread: the percentage of perf's samples that lie outside a thread pool's jobs."""
    with tempfile.TemporaryDirectory() as folder:
        os.mkfifo(control := f"{folder}/control")
        data = f"{folder}/perf.data"
        record = "perf record -q -F 999 -D -1 --call-graph dwarf,32768"
        record += f" --control fifo:{control} -o {data}"
        call("profiled", task, num_envs, control, prefix=record.split())
        script = ["perf", "script", "--no-inline", "-F", "ip,sym", "-i", data]
        stacks = subprocess.check_output(script, text=True).strip().split("\n\n")
    return 100 * float(np.mean(["ThreadPool::" not in stack for stack in stacks]))


def call(name: str, *arguments: Any, path: str | None = None, prefix: Any = ()) -> Any:
    environment = {**os.environ, **({"PYTHONPATH": path} if path else {})}
    command = [*prefix, sys.executable, __file__, "--call", json.dumps([name, *arguments])]
    return json.loads(subprocess.check_output(command, env=environment))


def compare_rates(release: str) -> None:
    rows = {}
    for task, own in RELEASED.items():
        old = call("rates", task, f"{SHARED} {own}", path=release)
        for name, bfloat16 in (("float32", "false"), ("bfloat16", "true")):
            new = call("rates", task, f"{SHARED} {own} {AS_RELEASED} bfloat16={bfloat16}")
            rows[f"{task}, {name}"] = {
                "Release, steps/s": old["steps"],
                "Now": new["steps"],
                "Ratio": new["steps"] / old["steps"],
                "Release's update, µs a step": old["update"],
                "Update now": new["update"],
                "Update's ratio": old["update"] / new["update"],
            }
    print_table("Task", rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["rates", "goal", "serial", "memory"])
    parser.add_argument("--release", metavar="FOLDER")
    parser.add_argument("--call", type=json.loads, help=argparse.SUPPRESS)
    options = parser.parse_intermixed_args()
    if options.call:
        return print(json.dumps(globals()[options.call[0]](*options.call[1:])))
    if not options.release and {"rates", "goal"} & {*options.parts}:
        parser.error("rates and goal need --release")
    if "rates" in options.parts:
        compare_rates(options.release)
    if "goal" in options.parts:
        builds = {"Release": options.release, "Now": None}
        rows = {
            f"{k}, {s}": call("goal", s, path=path) for s in SEEDS for k, path in builds.items()
        }
        print_table(f"Error below {GOAL} m/s, by seed", rows)
    tasks = ("Quadruped", "Humanoid")
    # This goes first, since a child's peak starts at ours, which perf's output raises.
    if "memory" in options.parts:
        sizes = 256, 1024, 4096, 16384
        print_table("Peak MB", {t: {f"{n:,}": call("memory", t, n) for n in sizes} for t in tasks})
    if "serial" in options.parts:
        shares = {t: {f"{n:,}": serial_share(t, n) for n in (256, 4096)} for t in tasks}
        print_table("Serial share, %", shares)


if __name__ == "__main__":
    main()
