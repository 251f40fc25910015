"""Exiting, running out of memory, giving memory back, and old Pythons."""

import subprocess
import sys
from types import SimpleNamespace

import pytest

from abreast._base import extras


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)


def test_python_exits_cleanly_while_daemon_threads_are_in_native_calls():
    result = python("""
import threading, time, abreast, gymnasium as gym, numpy as np
short = gym.make_vec("abreast/Hopper-v5", 8, num_threads=1)
long = gym.make_vec("abreast/Swimmer-v5", 64, frame_skip=10**6, num_threads=2)
short.reset(), long.reset()
sim = abreast.Simulator(short.sim.model, 8)
def repeat(call, started):
    started.set()
    while True:
        call()
for call in (lambda: short.step(np.zeros((8, 3))), lambda: long.step(np.zeros((64, 2))),
             sim.step, sim.model.to_mjcf):
    threading.Thread(target=repeat, args=(call, started := threading.Event()), daemon=True).start()
    started.wait()
class Lingers:
    def __del__(self, sleep=time.sleep):
        sleep(0.2)
import json
json.lingers = Lingers()
""")
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("num_envs", [16, 512])
def test_memory_goes_back_once_kept_results_are_dropped(num_envs):
    result = python(f"""
import abreast, gymnasium as gym, numpy as np
def resident():
    return int(open("/proc/self/statm").read().split()[1])
envs = gym.make_vec("abreast/Humanoid-v5", {num_envs}, num_threads=1)
envs.reset()
np.ones(2**21).sum()  # Freeing a large block makes glibc keep smaller ones in its heap.
before, one = resident(), {{"reset_mask": np.arange({num_envs}) == 0}}
kept = [envs.reset(options=one)[0] for _ in range({100_000 // num_envs})]
peak = resident()
del kept
print((resident() - before) / (peak - before))
""")
    assert float(result.stdout) < 0.25


def test_a_command_that_runs_out_of_memory_says_so_in_one_line():
    result = python("""
import resource, sys
from abreast._cli import main
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 100_000_000,) * 2)
sys.exit(main("run Humanoid --num-envs 16000 --steps 1 --num-threads 1".split()))
""")
    assert result.returncode == 2
    assert result.stderr.count("\n") == 1 and "out of memory" in result.stderr


def test_python_3_10_is_told_which_packages_it_cannot_have(monkeypatch):
    monkeypatch.setitem(sys.modules, "mujoco", None)
    monkeypatch.setattr(extras, "sys", SimpleNamespace(version_info=(3, 10, 0)))
    with pytest.raises(ImportError, match=r"mujoco, and so Python 3\.11"):
        extras.require("mujoco", "render", "a picture")
