"""A whole Controller tick against one onnxruntime call on the network alone, and its size.

The policy is Quadruped-v0's, with a 256-128-64 ELU network. All run on one thread, back to back,
and take turns over the rounds. Every call is timed. onnxruntime is called from Python, in both of
its ways, so the tick is also timed through the extension, which has the same handicap.

The first run builds abreast::control in build/controller-benchmark.
"""

from __future__ import annotations

import argparse
import itertools
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import nn

import abreast
from abreast import _core

# Read on import. Without it, the official builds report to Microsoft.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

HERE = Path(__file__).resolve().parent
BUILD = HERE.parent / "build" / "controller-benchmark"


def build() -> None:
    options = ["-DCMAKE_BUILD_TYPE=Release", f"-DPython_EXECUTABLE={sys.executable}"]
    for arguments in (
        ["-S", HERE / "controller", "-B", BUILD, *options],
        ["--build", BUILD, "-j2"],
    ):
        subprocess.run(["cmake", *arguments], check=True, stdout=subprocess.DEVNULL)


def onnx_session(module: nn.Sequential) -> onnxruntime.InferenceSession:
    nodes, weights = [], []
    for i, layer in enumerate(module):
        own = dict(layer.named_parameters(prefix=str(i)))
        weights += [numpy_helper.from_array(value.detach().numpy(), k) for k, value in own.items()]
        kind, attributes = ("Gemm", {"transB": 1}) if own else ("Elu", {})
        nodes.append(helper.make_node(kind, [f"x{i}", *own], [f"x{i + 1}"], **attributes))
    ends = (0, module[0].in_features), (len(module), module[-1].out_features)
    ports = [[helper.make_tensor_value_info(f"x{i}", TensorProto.FLOAT, (1, n))] for i, n in ends]
    graph = helper.make_graph(nodes, "actor", *ports, weights)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, ["CPUExecutionProvider"]
    )


def timer(call: Callable[[], Any]) -> Callable[[int], list[int]]:
    def run(count: int) -> list[int]:
        times = []
        for _ in range(count):
            start = time.perf_counter_ns()
            call()
            times.append(time.perf_counter_ns() - start)
        return times

    return run


def contenders() -> dict[str, Callable[[int], list[int]]]:
    env: Any = gym.make("abreast/Quadruped-v0").unwrapped
    torch.manual_seed(0)
    module, sizes = nn.Sequential(), (env.layout.size, 256, 128, 64)
    for inputs, outputs in itertools.pairwise(sizes):
        module.extend([nn.Linear(inputs, outputs), nn.ELU()])
    module.append(nn.Linear(64, 12))
    moments = abreast.RunningMoments(env.layout.size)
    policy = abreast.Policy.from_torch(module, env, normalizer=moments, observation_clip=10)
    policy.save(BUILD / "policy.safetensors")

    session, feed = onnx_session(module), {"x0": env.reset(seed=0)[0][None]}
    name, result = session.get_outputs()[0].name, np.zeros((1, 12), np.float32)
    bound = session.io_binding()
    bound.bind_ortvalue_input("x0", onnxruntime.OrtValue.ortvalue_from_numpy(feed["x0"]))
    bound.bind_ortvalue_output(name, onnxruntime.OrtValue.ortvalue_from_numpy(result))
    session.run_with_iobinding(bound)
    np.testing.assert_allclose(result.clip(-1, 1), policy(feed["x0"]), atol=1e-5)

    tick = abreast.Controller(policy, env.sim.model.actuator_names)._native.tick
    qpos, qvel = env.sim.qpos[0], env.sim.qvel[0]
    readings = qpos[7:], qvel[6:], None, qpos[3:7], qvel[3:6], None, None, env.command
    assert tick(*readings) == 0

    def in_cpp(count: int) -> list[int]:
        command = [BUILD / "ticks", BUILD / "policy.safetensors", str(count)]
        return list(map(int, subprocess.check_output(command).split()))

    return {
        "tick, in C++": in_cpp,
        "tick, through the extension": timer(lambda: tick(*readings)),
        "onnxruntime, run": timer(lambda: session.run([name], feed)),
        "onnxruntime, bound inputs and outputs": timer(lambda: session.run_with_iobinding(bound)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--calls", type=int, default=20_000, help="in each round")
    parser.add_argument("--rounds", type=int, default=10)
    options = parser.parse_args()
    build()
    runs = contenders()
    times: dict[str, list[int]] = {name: [] for name in runs}
    for _ in range(options.rounds):
        for name, run in runs.items():
            times[name] += run(options.calls)

    figures = {name: np.percentile(values, [50, 99.9]) / 1000 for name, values in times.items()}
    peer = min(median for name, (median, _) in figures.items() if "onnx" in name)
    print(f"{_core.instruction_set()}, onnxruntime {onnxruntime.__version__}\n")
    print("| Call | Median, µs | 99.9th percentile, µs | Speed over onnxruntime's best |")
    print("|---|---|---|---|")
    for name, (median, tail) in figures.items():
        print(f"| {name} | {median:.1f} | {tail:.1f} | {peer / median:.2f} |")
    added = (BUILD / "ticks").stat().st_size - (BUILD / "empty").stat().st_size
    print(f"\nabreast::control adds {added / 1000:.0f} kB to a stripped program")


if __name__ == "__main__":
    main()
