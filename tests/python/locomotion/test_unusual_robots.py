"""Robots whose root is not a level trunk, whose motors pull tendons, or whose legs are loops."""

import json
import pickle

import gymnasium as gym
import mujoco
import numpy as np
import pytest

from abreast._cli import main
from abreast._tasks.locomotion.completion import CompleteTask
from abreast._tasks.locomotion.task_file import TaskFile

HIPS = {"fl": (0.2, 0.1), "fr": (0.2, -0.1), "hl": (-0.2, 0.1), "hr": (-0.2, -0.1)}
LEG = """<body pos="{x} {y} 0"><joint name="{n}_hip"/><geom fromto="0 0 0 -0.08 0 -0.14"/>
  <body name="{n}_shin" pos="-0.08 0 -0.14"><joint name="{n}_knee"/>
    <geom fromto="0 0 0 0.08 0 -0.14"/>
    <geom name="{n}_foot" type="sphere" pos="0.08 0 -0.14" size="0.02" contype="1"/>
  </body></body>"""
STRUT = """<body pos="{x} {y} 0"><joint name="{n}_crank"/><geom fromto="0 0 0 0.08 0 -0.14"/>
  <body name="{n}_rod" pos="0.08 0 -0.14"><joint name="{n}_pin"/>
    <geom fromto="0 0 0 -0.08 0 -0.14"/></body></body>"""
MOTORS = '<position joint="{n}_hip"/><position joint="{n}_knee"/>'


def each(text):
    return "".join(text.format(n=n, x=x, y=y) for n, (x, y) in HIPS.items())


def robot(root="", mount="", leg=LEG, motors=MOTORS, more=""):
    return f"""<mujoco><compiler angle="radian"/><option timestep="0.004"/>
    <default><joint axis="0 1 0" armature="0.01"/><position kp="80" kv="2"/>
      <geom type="capsule" size="0.015" contype="0" conaffinity="0"/></default>
    <worldbody><body name="root" {root}><freejoint/><body name="trunk" {mount}>
      <geom type="box" size="0.22 0.08 0.04" mass="5" contype="1"/>{each(leg)}
    </body></body></worldbody><actuator>{each(motors)}</actuator>{more}</mujoco>"""


@pytest.fixture
def init(write, tmp_path, capsys):
    def run(text):
        task = tmp_path / "task.toml"
        assert main(["init", str(write("robot.xml", text)), "-o", str(task), "--json"]) == 0
        return task, json.loads(capsys.readouterr().out)

    return run


def started(config):
    envs = gym.make_vec("abreast/Locomotion-v0", 4, config=config)
    envs.reset(seed=0)
    return envs


@pytest.mark.parametrize(
    ("root", "mount"),
    [
        ("", 'pos="0 0 0.3"'),
        ("", 'euler="-1.5707963 0 0"'),
        ("", 'xyaxes="0 0 1 1 0 0" pos="0 0.3 0"'),
        ("", 'euler="0 1.5707963 0"'),
        ("", 'euler="3.1415927 0 0"'),
        ('euler="1.4 0 0"', 'euler="-1.4 0 0"'),
    ],
)
def test_the_trunk_and_the_upward_axis_are_found(init, root, mount):
    task, figures = init(robot(root, mount))
    assert len(figures["feet"]) == 4 and figures["standing"] >= 0.95 and figures["notes"]
    assert figures["height"] == pytest.approx(0.24, abs=0.02)
    sim = pickle.loads(pickle.dumps(started(task))).sim
    base, trunk = (sim.model.body_names.index(name) for name in ("base", "trunk"))
    np.testing.assert_allclose(sim.xpos[:, base], sim.xpos[:, trunk], atol=1e-6)
    # Front and back are alike, so only the line of the x axis is known.
    alignment = sim.xmat[:, base].reshape(4, 3, 3) * sim.xmat[:, trunk].reshape(4, 3, 3)
    along_x, _, up = alignment.sum(axis=1).T
    np.testing.assert_allclose([abs(along_x), up], 1, atol=1e-6)


def test_a_plain_robot_and_a_task_with_a_height_keep_their_base(init, write):
    task, figures = init(robot())
    assert not figures["notes"] and "upright =" not in task.read_text()
    given = {"file": write("low.xml", robot(mount='pos="0 0 0.3"')), "height": 0.01}
    assert "base" not in CompleteTask(TaskFile({"robot": given})).robot.names["bodies"]


def tendon(name, hip, knee):
    terms = f'<joint joint="{{n}}_hip" coef="{hip}"/><joint joint="{{n}}_knee" coef="{knee}"/>'
    return each(f'<fixed name="{{n}}_{name}">{terms}</fixed>')


def test_joints_that_tendons_drive_one_by_one_get_motors(init):
    motors = '<position joint="{n}_hip"/><position tendon="{n}_belt"/>'
    task, figures = init(robot(motors=motors, more=f"<tendon>{tendon('belt', 1, 1)}</tendon>"))
    assert started(task).single_action_space.shape == (8,) and figures["standing"] >= 0.95
    assert len(figures["notes"]) == 1 and "fl_knee" in figures["notes"][0]


def test_an_actuator_that_cannot_be_kept_is_named(init):
    toes = LEG.replace("</body></body>", '<joint name="{n}_twist" axis="0 0 1"/></body></body>')
    belts = tendon("belt", 1, 1).replace("_hip", "_twist")
    motors = '<position joint="{n}_hip"/><motor name="{n}_pull" tendon="{n}_belt"/>'
    _, figures = init(robot(leg=toes, motors=motors, more=f"<tendon>{belts}</tendon>"))
    assert "fl_pull, fr_pull, hl_pull, hr_pull" in figures["notes"][0]


@pytest.mark.parametrize("pose", [{}, {"fl_hip": 0.3, "fl_crank": -0.1}])
def test_loops_start_closed(write, pose):
    pins = each('<connect body1="{n}_rod" body2="{n}_shin" anchor="-0.08 0 -0.14"/>')
    motors = MOTORS.replace("knee", "crank")
    text = robot(leg=LEG + STRUT, motors=motors, more=f"<equality>{pins}</equality>")
    config = {"robot": {"file": write("robot.xml", text), "pose": pose}}
    assert CompleteTask(TaskFile(config)).values["robot"]["pose"].items() >= pose.items()
    sim = started(config).sim
    model = mujoco.MjModel.from_xml_string(sim.model.to_mjcf())
    data = mujoco.MjData(model)
    for qpos in sim.qpos:
        data.qpos = qpos
        mujoco.mj_forward(model, data)
        assert data.ne == 12 and abs(data.efc_pos[:12]).max() < 2e-5 and abs(qpos[7:]).max() > 0.1


def test_a_joint_that_follows_another_starts_where_that_puts_it(write):
    couplings = each('<joint joint1="{n}_knee" joint2="{n}_hip" polycoef="0.1 -2 0 0 0"/>')
    text = robot(motors='<position joint="{n}_hip"/>', more=f"<equality>{couplings}</equality>")
    given = {"file": write("robot.xml", text), "pose": {f"{n}_hip": 0.2 for n in HIPS}}
    pose = CompleteTask(TaskFile({"robot": given})).values["robot"]["pose"]
    assert pose["hr_knee"] == pytest.approx(-0.3)


@pytest.mark.parametrize("angle", ["radian", "degree"])
def test_joints_that_lose_their_actuator_are_held(write, angle):
    pose = {f"{n}_{joint}": q for n in HIPS for joint, q in (("hip", 0.1), ("knee", -0.2))}
    path = write("robot.xml", robot().replace("radian", angle))
    envs = started({"robot": {"file": path, "joints": [f"{n}_hip" for n in HIPS], "pose": pose}})
    for _ in range(50):
        assert not envs.step(np.zeros((4, 4)))[2].any()
    np.testing.assert_allclose(envs.sim.qpos[:, 8::2], -0.2, atol=0.06)
