"""Times Abreast's structured data against NumPy, Jiminy and Tianshou.

Jiminy pins an older Gymnasium, so give the peers an environment of their own:

    python -m venv peers && peers/bin/pip install gym-jiminy tianshou
    python benchmarks/structured_data.py --jiminy peers/bin/python --tianshou peers/bin/python

Without an option, that peer is imported by this Python. Each figure is the least time per call over
several runs, which alternate between Abreast and a peer in the same process.
"""

from __future__ import annotations

import argparse
import ctypes
import functools
import json
import subprocess
import sys
import timeit
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

# A quadruped's observation: 11 leaves and 138 values.
SIZES = {
    "t": 1,
    "state": {"q": 19, "v": 18},
    "sensors": {"imu": 6, "position": 12, "velocity": 12, "effort": 12, "force": 24},
    "features": {"attitude": 4, "targets": 24, "command": 6},
}
ROWS = 4096

Call = Callable[[], Any]
Row = tuple[str, float, str, float]


def each_leaf(make: Callable[[int], Any], sizes: Any = SIZES, branch: Any = dict) -> Any:
    if isinstance(sizes, int):
        return make(sizes)
    return branch([(key, each_leaf(make, size, branch)) for key, size in sizes.items()])


def observation(batch: tuple[int, ...] = (), dtype: Any = np.float64) -> Any:
    """Separately allocated leaves, with about a third of the values out of bounds."""
    rng = np.random.default_rng(0)
    return each_leaf(lambda size: rng.normal(size=(*batch, size)).astype(dtype))


def space(dtype: Any = np.float64) -> gym.spaces.Dict:
    return each_leaf(lambda size: gym.spaces.Box(-1, 1, (size,), dtype), branch=gym.spaces.Dict)


def microseconds(calls: dict[str, Call]) -> dict[str, float]:
    counts = {}
    for name, call in calls.items():
        call()
        counts[name] = max(3, int(0.005 / (timeit.timeit(call, number=5) / 5)))
    best = dict.fromkeys(calls, float("inf"))
    for _ in range(25):
        for name, call in calls.items():
            best[name] = min(best[name], timeit.timeit(call, number=counts[name]) / counts[name])
    return {name: seconds * 1e6 for name, seconds in best.items()}


def bound_calls(module: Any) -> dict[str, Call]:
    nest = observation()
    return {
        "build_flatten": module.build_flatten(nest, np.empty(138)),
        "build_clip": module.build_clip(nest, space()),
        "build_contains": module.build_contains(each_leaf(np.zeros), space()),
        "build_normalize": module.build_normalize(space(), observation(), nest),
    }


def batch_calls(batch_type: Any) -> dict[str, Call]:
    batch = batch_type(obs=observation((ROWS,), np.float32), reward=np.zeros(ROWS))
    small = batch_type(obs=observation((32,), np.float32), reward=np.zeros(32))
    chosen = np.random.default_rng(0).integers(ROWS, size=32)
    return {
        "Batch: one row": lambda: batch[7],
        "Batch: a slice": lambda: batch[:32],
        "Batch: 32 random rows": lambda: batch[chosen],
        "Batch.cat: 2 of 32 rows": lambda: batch_type.cat([small, small]),
        "Batch.cat: 8 of 32 rows": lambda: batch_type.cat([small] * 8),
    }


def peer_calls(peer: str) -> dict[str, Call]:
    if peer == "Jiminy":
        from gym_jiminy.common import utils

        return bound_calls(utils)
    from tianshou.data import Batch

    return batch_calls(Batch)


def against_peer(peer: str, python: str | None, ours: dict[str, Call]) -> list[Row]:
    if python is None:
        theirs = {f"{peer} {name}": call for name, call in peer_calls(peer).items()}
        times = microseconds(ours | theirs)
    else:
        output = subprocess.check_output([python, __file__, "--only", peer], text=True)
        their_times = json.loads(output.splitlines()[-1])
        times = microseconds(ours) | {f"{peer} {name}": time for name, time in their_times.items()}
    return [(name, times[name], peer, times[f"{peer} {name}"]) for name in ours]


def against_concatenate() -> list[Row]:
    import abreast

    class Still(gym.Env[Any, Any]):
        observation_space, action_space = space(), gym.spaces.Discrete(1)

    nest, out = observation(), np.empty(138)
    leaves = abreast.tree.flatten(nest)
    followed = abreast.wrappers.ClipObservation(Still()).observation
    ours = {
        "build_flatten": abreast.spaces.build_flatten(nest, out),
        "build_flatten, following a wrapper": abreast.spaces.build_flatten(followed, out),
    }
    # A partial adds less of its own time than a lambda would.
    times = microseconds(ours | {"peer": functools.partial(np.concatenate, leaves)})
    return [(name, times[name], "np.concatenate", times["peer"]) for name in ours]


def against_memcpy(dtype: Any) -> list[Row]:
    import abreast

    layout, nest = abreast.Layout(space(dtype)), observation((ROWS,), dtype)
    leaves = abreast.tree.flatten(nest)
    low, high = layout.flatten(layout.low), layout.flatten(layout.high)
    out = layout.allocate(ROWS).flat
    original = layout.flatten(nest, layout.allocate(ROWS).flat)
    times = microseconds(
        {
            "Abreast": lambda: layout.flatten(nest, out, clip=True),
            "memcpy": functools.partial(
                ctypes.memmove, out.ctypes.data, original.ctypes.data, out.nbytes
            ),
            "NumPy": lambda: np.concatenate(leaves, axis=1, out=out).clip(low, high, out=out),
        }
    )
    name = f"flatten + clip, {ROWS} rows of {out.dtype}"
    return [(name, times["Abreast"], peer, times[peer]) for peer in ("memcpy", "NumPy")]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--jiminy", metavar="PYTHON", help="a Python that has gym-jiminy")
    parser.add_argument("--tianshou", metavar="PYTHON", help="a Python that has tianshou")
    parser.add_argument("--only", choices=["Jiminy", "Tianshou"], help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.only:
        json.dump(microseconds(peer_calls(options.only)), sys.stdout)
        return

    import abreast  # Not at the top, since a peer's Python runs this file too.

    rows = against_concatenate()
    rows += against_peer("Jiminy", options.jiminy, bound_calls(abreast.spaces))
    rows += against_memcpy(np.float32) + against_memcpy(np.float64)
    rows += against_peer("Tianshou", options.tianshou, batch_calls(abreast.Batch))
    print(f"Instruction set: {abreast._core.instruction_set()}\n")
    print("| Operation | Abreast (µs) | Peer | Peer (µs) | Peer / Abreast |\n|---|--:|---|--:|--:|")
    for name, ours, peer, theirs in rows:
        print(f"| {name} | {ours:.3g} | {peer} | {theirs:.3g} | {theirs / ours:.3g} |")


if __name__ == "__main__":
    main()
