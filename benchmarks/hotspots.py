"""Where a step's time goes, from perf's samples.

PYTHONPATH=python python benchmarks/hotspots.py [TASK ...]

It needs the dev preset's build, because pip strips the functions' names.
"""

from __future__ import annotations

import collections
import functools
import itertools
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from tables import print_table
from tasks import TASKS, WARM_UP, Rollout

KERNEL = Path(__file__).parents[1] / "cpp/src/physics/kernel"
# By the files that define them. A function that was inlined counts for its caller.
STAGES = {
    "Kinematics and forces": "kinematics bodies forces",
    "Collision": "collision broad_phase contact_points round_colliders plane_colliders "
    "convex_colliders separation field_culling sphere_on_field",
    "Constraint rows": "contacts cones rows equalities softness assembly warm_start",
    "Factorising and solving": "articulated planar coupling joint_space islands elimination solver "
    "implicit",
}
OTHER_PHYSICS, TASK, PYTHON = "Integrating and transfer", "Task", "Python and system"


@functools.cache
def stage_of(library: str, symbol: str) -> str:
    if not library.startswith("_core") or "pybind11" in symbol or "bindings" in symbol:
        return PYTHON
    if "narrow::" in symbol:
        return "Collision"
    function = re.search(r"::f(?:32|64)::(?:\(anonymous namespace\)::)?(\w+)", symbol)
    if function is None:
        return TASK
    if function[1] == "move_links":  # It is defined beside the planar solver.
        return "Kinematics and forces"
    definition = re.compile(rf"^\w.*\b{function[1]}\(", re.MULTILINE)
    for stage, files in STAGES.items():
        if any(definition.search((KERNEL / f"{name}.h").read_text()) for name in files.split()):
            return stage
    return OTHER_PHYSICS


def percentages(task: str) -> dict[str, float]:
    rollout = Rollout(task, 512)
    rollout.side().run(WARM_UP)
    actions = itertools.cycle([rollout.envs.action_space.sample() for _ in range(100)])
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder, "perf.data")
        record = ["perf", "record", "-qN", "-e", "cpu-clock", "-o", data, "-p", str(os.getpid())]
        with subprocess.Popen([*record, "--", "sleep", "1.5"]) as recorder:
            while recorder.poll() is None:
                rollout.envs.step(next(actions))
        report = ["perf", "report", "-qi", data, "--stdio", "-t", "\t", "-F", "sample,dso,sym"]
        lines = subprocess.check_output(report, text=True).splitlines()
    samples = collections.Counter[str]()
    for count, library, symbol in (line.split("\t") for line in lines if line):
        samples[stage_of(library.strip(), symbol)] += int(count)
    stages = (*STAGES, OTHER_PHYSICS, TASK, PYTHON)
    return {stage: 100 * samples[stage] / samples.total() for stage in stages}


def main() -> None:
    columns = {task: percentages(task) for task in sys.argv[1:] or TASKS}
    stages = next(iter(columns.values()))
    rows = {stage: {task: column[stage] for task, column in columns.items()} for stage in stages}
    print_table("Per cent of the time", rows)


if __name__ == "__main__":
    main()
