"""Threads, forks, signals and instruction sets."""

import hashlib
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time

import gymnasium as gym
import numpy as np
import pytest

import abreast
from abreast import _core
from mirror import run
from robot_files import GYMNASIUM


def digest(results):
    return hashlib.sha256(b"".join(step[0].tobytes() for step in results)).hexdigest()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_forked_after_first_use_steps_and_closes():
    envs = gym.make_vec("abreast/Ant-v5", 64, num_threads=2)
    run(envs, 3)
    context = multiprocessing.get_context("fork")
    reader, writer = context.Pipe()

    def child():
        result = digest(run(envs, 5, 1, False))
        threads = len(os.listdir("/proc/self/task"))
        envs.close()
        writer.send((result, threads))

    process = context.Process(target=child, daemon=True)
    process.start()
    assert reader.poll(30)
    assert reader.recv() == (digest(run(envs, 5, 1, False)), 2)
    process.join()


def test_closing_ends_the_threads():
    before = set(os.listdir("/proc/self/task"))
    envs = gym.make_vec("abreast/Hopper-v5", 256, num_threads=3)
    run(envs, 1)
    started = set(os.listdir("/proc/self/task")) - before
    assert len(started) == 2
    envs.close()
    # A thread that has been joined may stay listed for a moment.
    assert any(not started & set(os.listdir("/proc/self/task")) for _ in range(100_000))


def test_a_second_thread_gets_an_error_while_other_objects_step_on():
    slow = gym.make_vec("abreast/HumanoidStandup-v5", 16, frame_skip=8000, num_threads=1)
    quick = gym.make_vec("abreast/Hopper-v5", 2)
    slow.reset(seed=0)
    actions = np.zeros((16, 17))

    def is_busy(call):
        try:
            call()
        except RuntimeError as error:
            assert "another thread" in str(error)
            return True
        return False

    def step_slowly():
        while is_busy(lambda: slow.step(actions)):
            pass

    thread = threading.Thread(target=step_slowly)
    thread.start()
    while thread.is_alive() and not is_busy(slow.snapshot):
        pass
    # All this runs while the other thread is inside its step, so that thread holds no GIL.
    run(quick, 3)
    assert is_busy(lambda: slow.step(actions)) and is_busy(slow.reset) and is_busy(slow.sim.step)
    thread.join()
    np.testing.assert_allclose(slow.sim.time, slow.dt)


def interrupt(call):
    """Sends Ctrl-C during the call. Returns the processor time that the call took after it."""
    clock, sent = time.pthread_getcpuclockid(threading.get_ident()), []

    def send():
        sent.append(time.clock_gettime(clock))
        signal.raise_signal(signal.SIGINT)

    threading.Timer(0.15, send).start()
    with pytest.raises(KeyboardInterrupt):
        call()
    return time.clock_gettime(clock) - sent[0]


def test_ctrl_c_leaves_a_long_simulation_at_one_time_and_able_to_go_on():
    model = abreast.Model.load(GYMNASIUM / "hopper.xml")
    sim, twin = abreast.Simulator(model, 40), abreast.Simulator(model, 40)
    assert interrupt(lambda: sim.step(10**12)) < 0.1
    steps = round(sim.time[0] / model.timestep)
    sim.step(3)
    twin.step(steps + 3)
    assert steps > 0 and sim.snapshot() == twin.snapshot()


def test_ctrl_c_in_the_middle_of_a_step_demands_a_reset():
    envs = gym.make_vec("abreast/Ant-v5", 200, frame_skip=10**8)
    envs.reset(seed=0)
    assert interrupt(lambda: envs.step(np.zeros((200, 8)))) < 0.1
    with pytest.raises(gym.error.ResetNeeded, match="interrupted"):
        envs.step(np.zeros((200, 8)))
    assert np.isfinite(envs.reset(seed=0)[0]).all()
    assert envs.snapshot()


@pytest.mark.parametrize(("frame_skip", "steps"), [(10**8, 1), (100, 5000)])
def test_ctrl_c_in_a_functional_rollout_loses_nothing(frame_skip, steps):
    env = abreast.functional.make("abreast/Ant-v5", 2, frame_skip=frame_skip)
    state = env.reset(0)
    over = state.replace(done=True)
    expected = env.step(over, np.zeros((2, 8)))
    assert interrupt(lambda: env.rollout(state, np.zeros((steps, 2, 8)))) < 0.1
    assert np.array_equal(env.step(over, np.zeros((2, 8))).obs, expected.obs)


def on_instruction_set(name, script):
    environment = {**os.environ, "ABREAST_SIMD": name}
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, sys.path))
    command = [sys.executable, "-c", script]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("name", _core.supported_instruction_sets())
def test_every_instruction_set_is_accurate_and_independent_of_lanes(name):
    script = f"""
import gymnasium as gym, mujoco, abreast
from abreast._simulation.accuracy import meets_bound, roll_out, step_errors
from mirror import assert_identical, compare_steps, run
from robot_files import OURS

assert abreast._core.instruction_set() == {name!r}
for precision, errors in compare_steps("Humanoid", 200).items():
    assert meets_bound(errors["obs"], precision, False)
for path in (OURS / "features").iterdir():
    rollouts = roll_out(mujoco.MjModel.from_xml_path(str(path)), 120, pushes=True)
    for precision in ("float32", "float64"):
        errors = step_errors(abreast.Simulator(abreast.Model.load(path), 120, precision), rollouts)
        assert meets_bound(errors["qvel"], precision, False), path
assert_identical(*(run(gym.make_vec("abreast/Ant-v5", n), 30) for n in (1, 19)), slice(1))
"""
    result = on_instruction_set(name, script)
    assert result.returncode == 0, result.stderr


def test_an_unknown_instruction_set_is_refused_with_the_choices():
    result = on_instruction_set(
        "mmx", "import abreast, gymnasium; gymnasium.make('abreast/Ant-v5')"
    )
    assert "ABREAST_SIMD=mmx is not supported here; use one of:" in result.stderr
