"""Crowds of bodies, stiff contacts and small accelerations."""

import subprocess
import sys

import mujoco
import numpy as np
import pytest

import abreast
from abreast._simulation.accuracy import converge, meets_bound, relative_error, roll_out
from mirror import assert_identical
from robot_files import ROBOTS

FLOOR = '<geom type="plane" size="9 9 1"/>'
BALLS = 14


def heap_of_balls(write, cone):
    """Two balls are tied, and two carry an arm, so that islands hold more than free bodies."""
    arm = (
        '<body><joint axis="0 1 0"/><geom type="capsule" size=".02" fromto="0 0 0 .12 0 0"/></body>'
    )
    bodies = "".join(
        f'<body name="b{i}" pos="{0.15 * i} 0 .05"><freejoint/>'
        f'<geom size=".05" condim="{(1, 3, 4, 6)[i % 4]}"/>{arm * (i >= BALLS - 2)}</body>'
        for i in range(BALLS)
    )
    tie = '<equality><connect body1="b1" body2="b9" anchor="0 0 0"/></equality>'
    text = f'<mujoco><option cone="{cone}"/><worldbody>{FLOOR}{bodies}</worldbody>{tie}</mujoco>'
    return write("heap.xml", text)


def scattered(path, count, precision, threads=1):
    """Each environment has other islands, and is the same whatever the count."""
    sim = abreast.Simulator(abreast.Model.load(path), count, precision, threads)
    for env in range(count):
        rng = np.random.default_rng(env)
        for ball, cell in enumerate(rng.permutation(20)[:BALLS]):
            first = 7 * ball + (ball == BALLS - 1)
            place = np.array([cell % 5, cell // 5, 0.5]) * 0.098 + rng.uniform(-2e-3, 2e-3, 3)
            sim.qpos[env, first : first + 3] = place
        sim.qvel[env] = rng.uniform(-0.3, 0.3, sim.qvel.shape[1])
    return sim


@pytest.mark.parametrize("cone", ["pyramidal", "elliptic"])
@pytest.mark.parametrize("precision", ["float32", "float64"])
def test_islands_that_differ_between_lanes_step_as_in_mujoco(write, cone, precision):
    path = heap_of_balls(write, cone)
    sim, model = scattered(path, 40, precision), mujoco.MjModel.from_xml_path(str(path))
    converge(model)
    expected = []
    for qpos, qvel in zip(sim.qpos, sim.qvel, strict=True):
        data = mujoco.MjData(model)
        data.qpos, data.qvel = qpos, qvel
        mujoco.mj_step(model, data, 3)
        expected.append(data.qvel)
    sim.step(3)
    assert meets_bound(relative_error(sim.qvel, np.array(expected)), precision, False)
    assert not sim.status.any()


@pytest.mark.parametrize("cone", ["pyramidal", "elliptic"])
@pytest.mark.parametrize("precision", ["float32", "float64"])
def test_a_neighbours_islands_change_no_bit(write, cone, precision):
    path = heap_of_balls(write, cone)
    crowd, few = scattered(path, 45, precision, 2), scattered(path, 3, precision)
    crowd.qvel[4] = np.nan
    crowd.step(30)
    for _ in range(30):
        few.step()
    assert_identical((crowd.qpos, crowd.qvel), (few.qpos, few.qvel), slice(3))


def test_three_hundred_touching_boxes_take_little_memory(write):
    bodies = "".join(
        f'<body pos="{i % 10 * 0.3} {i // 10 % 10 * 0.3} {0.0299 + i // 100 * 0.0598}">'
        '<freejoint/><geom type="box" size=".05 .04 .03"/></body>'
        for i in range(300)
    )
    path = write("boxes.xml", f"<mujoco><worldbody>{FLOOR}{bodies}</worldbody></mujoco>")
    script = """
import re, sys, abreast
sim = abreast.Simulator(abreast.Model.load(sys.argv[1]), 16, num_threads=1)
sim.step(20)
assert not sim.status.any() and abs(sim.qvel).max() < 0.05
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""
    kilobytes = subprocess.check_output([sys.executable, "-c", script, path], text=True)
    assert int(kilobytes) < 400_000


def test_stiff_friction_stays_in_float32_and_keeps_its_accuracy(write):
    folder = ROBOTS / "mujoco_menagerie/unitree_go1"
    text = (folder / "go1.xml").read_text().replace('meshdir="', f'meshdir="{folder}/')
    hard = text.replace('solimp="0.015 1 0.023"', 'solimp="0.99 0.99 0.001"')
    assert hard != text and 'impratio="100"' in hard
    path = write("go1.xml", hard.replace("<worldbody>", f"<worldbody>{FLOOR}"))
    inputs = roll_out(mujoco.MjModel.from_xml_path(str(path)), 300).inputs
    speeds = []
    for precision in ("float32", "float64"):
        sim = abreast.Simulator(abreast.Model.load(path), 300, precision)
        for name, values in inputs.items():
            setattr(sim, name, values)
        sim.step()
        speeds.append(sim.qvel)
    errors = relative_error(*speeds)
    # A step that had been taken in float64 would have no error at all.
    assert meets_bound(errors, "float32", False) and np.mean(errors > 0) > 0.95


@pytest.mark.parametrize("integrator", ["Euler", "RK4"])
def test_a_fast_body_keeps_a_small_acceleration_in_float32(write, integrator):
    option = f'<option gravity="-0.001 0 0" timestep="0.0005" integrator="{integrator}"/>'
    body = '<body><freejoint/><geom size=".3"/></body>'
    path = write("coasting.xml", f"<mujoco>{option}<worldbody>{body}</worldbody></mujoco>")
    sim = abreast.Simulator(abreast.Model.load(path))
    sim.qvel[0, 0] = 20
    sim.step(2000)
    assert sim.qvel[0, 0] - 20 == pytest.approx(-0.001, rel=1e-4)
