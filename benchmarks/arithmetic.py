"""The share of a core's peak arithmetic that a step reaches, with AVX2.

ABREAST_SIMD=avx2 python benchmarks/arithmetic.py [TASK ...]

Callgrind counts how often each instruction runs, and objdump says what each one is. It needs both,
and a compiler for peak.cpp.
"""

from __future__ import annotations

import pickle
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from abreast import _core
from tables import print_table
from tasks import TASKS, WARM_UP, Rollout

NUM_ENVS = 256
ONE_STEP_EACH = """
import os, pickle, subprocess, sys
def tell(order):
    subprocess.run(["callgrind_control", order, str(os.getpid())], check=True, capture_output=True)
work = pickle.load(sys.stdin.buffer)
tell("--instr=on")
for envs, actions in work:
    envs.step(actions)
    tell("--dump")
os._exit(0)
"""
ARITHMETIC = re.compile(
    r"^ *(\w+):\tv?(add|sub|mul|div|sqrt|fn?m(?:add|sub))\d*([ps])([sd]) (.*)", re.MULTILINE
)


def operations_by_address() -> dict[int, int]:
    """One for each number added, multiplied, divided or rooted, and two for a multiply-add."""
    listing = ["objdump", "--disassemble", "--no-show-raw-insn", _core.__file__]
    operations = {}
    for address, name, packing, precision, operands in ARITHMETIC.findall(
        subprocess.check_output(listing, text=True)
    ):
        width = 32 if "ymm" in operands else 16
        numbers = 1 if packing == "s" else width // (4 if precision == "s" else 8)
        operations[int(address, 16)] = numbers * (2 if name.startswith("f") else 1)
    return operations


def executions(dump: Path) -> Iterator[tuple[int, int]]:
    """The addresses in our library, each with a count."""
    ours, lines = False, iter(dump.read_text().splitlines())
    for line in lines:
        if line.startswith("ob="):
            ours = line.endswith(Path(_core.__file__).name)
        elif line.startswith("calls="):
            next(lines)  # the callee's total, which its own lines repeat
        elif ours and line.startswith("0x"):
            address, count = line.split()
            yield int(address, 16), int(count)


def count_operations(rollouts: list[Rollout], folder: Path) -> list[float]:
    """Of each rollout's next step, for one environment."""
    command = ["valgrind", "-q", "--tool=callgrind", f"--callgrind-out-file={folder}/dump"]
    command += ["--dump-instr=yes", "--dump-line=no", "--compress-pos=no", "--compress-strings=no"]
    command += ["--instr-atstart=no"]
    work = pickle.dumps([(rollout.envs, rollout.actions) for rollout in rollouts])
    subprocess.run([*command, sys.executable, "-c", ONE_STEP_EACH], input=work, check=True)
    weights = operations_by_address()
    dumps = (folder / f"dump.{i + 1}" for i in range(len(rollouts)))
    return [
        sum(weights.get(address, 0) * count for address, count in executions(dump)) / NUM_ENVS
        for dump in dumps
    ]


def peak_rate(folder: Path) -> float:
    source = Path(__file__).with_name("peak.cpp")
    subprocess.run(["c++", "-O2", "-mavx2", "-mfma", source, "-o", folder / "peak"], check=True)
    return float(subprocess.check_output(folder / "peak"))


def main() -> None:
    if _core.instruction_set() != "avx2":
        sys.exit("set ABREAST_SIMD=avx2: Valgrind does not run AVX-512")
    rollouts = {task: Rollout(task, NUM_ENVS) for task in sys.argv[1:] or TASKS}
    for rollout in rollouts.values():
        rollout.side().run(WARM_UP)
        rollout.choose()
    with tempfile.TemporaryDirectory() as folder:
        counts = count_operations(list(rollouts.values()), Path(folder))
        peak = peak_rate(Path(folder))

    rows = {}
    for (task, rollout), count in zip(rollouts.items(), counts, strict=True):
        rate = count / statistics.median(rollout.side().cost(0.03) for _ in range(5))
        rows[task] = {"Operations": count, "GFLOP/s": rate / 1e9, "% of peak": 100 * rate / peak}
    print(f"The core's peak is {peak / 1e9:.0f} GFLOP/s.\n")
    print_table("Task", rows)


if __name__ == "__main__":
    main()
