"""The examples of reaching and lifting, for our own arm and for Panda."""

import runpy
from pathlib import Path

import gymnasium as gym
import mujoco
import numpy as np
import pytest

import abreast
from abreast._policies.layers import Layer
from robot_files import ROBOTS, URDFS

EXAMPLES = Path(__file__).parents[3] / "examples"
OURS = EXAMPLES / "gripper_arm.xml"
PANDA = ROBOTS / "mujoco_menagerie/franka_emika_panda/panda.xml"


@pytest.fixture
def example(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    return lambda name: runpy.run_path(str(EXAMPLES / name))


def test_the_arm_learns_to_reach(example):
    task = example("reach.py")["make_task"]()
    policy = abreast.train(task, steps=200_000, num_threads=1, progress=False)
    final = abreast.evaluate(task, policy, episodes=64, num_threads=1)["final_metrics"]
    assert final["distance"] < 0.03


@pytest.mark.parametrize("arm", [OURS, PANDA], ids=["ours", "panda"])
def test_a_scripted_grasp_lifts_the_cube_and_is_paid_at_each_stage(arm, example):
    task = example("lift_cube.py")["make_task"](arm, "hand")
    envs = gym.make_vec("abreast/Task-v0", 16, task=task, num_threads=1)
    assert envs.python_terms == ()
    envs.reset(seed=0)
    sim, cube = envs.sim, task.model.joint("cube").qposadr[0]
    assert sim.qpos[:, cube : cube + 2].std(axis=0).min() > 0.02
    assert sim.mocap_pos[:, 0].std(axis=0).min() > 0.02 and sim.mocap_pos[:, 0, 2].min() > 0.08

    sim.qpos[:, cube:] = task.model.qpos0[cube:]
    scene = example("arm_scene.py")["Arm"](arm, "hand")
    joints = len(scene.joints)
    ready = np.array([task.action["pose"][name] for name in scene.joints])
    down = (scene.ready_pose(height=0.02).qpos[:joints] - ready) / 0.8
    rewards = []
    for pose, grip in [(0 * down, 1), (down, 1), (down, -1), (0 * down, -1)]:
        for _ in range(12):
            _, reward, _, _, info = envs.step(np.tile([*pose, grip], (16, 1)))
        rewards.append(reward.mean())
    assert (info["lifted"] == 1).all() and rewards[0] + 0.5 < rewards[1] < rewards[3] - 2


def test_mujoco_agrees_on_who_succeeds(example):
    """With a wide tolerance, an idle arm succeeds wherever the cube happens to be near the goal."""
    lift = example("lift_cube.py")
    lift["make_task"].__globals__["TOLERANCE"] = 0.2
    task = lift["make_task"]()
    envs = gym.make_vec("abreast/Task-v0", 12, task=task, num_threads=1)
    weight = np.zeros((6, envs.layout.size), np.float32)
    idle = abreast.Policy._from_layers([Layer("linear", weight=weight)], envs)
    ours = abreast.evaluate(envs, idle, seed=1)["final_metrics"]["success"]
    assert 0 < ours < 1 and lift["success_in_mujoco"](task, idle, 12) == ours


def test_an_attached_arm_is_named_by_its_prefix(example, write):
    scene = write(
        "cell.xml",
        f"""<mujoco><compiler angle="radian"/><asset><model name="arm" file="{OURS}"/></asset>
        <worldbody><frame pos="1 2 0"><attach model="arm" body="base" prefix="left/"/></frame>
        </worldbody></mujoco>""",
    )
    arm = example("arm_scene.py")["Arm"](scene, "left/hand")
    assert arm.fingers == ["left/left_finger"] and len(arm.joints) == 5
    ready = arm.ready_pose(height=0.1)
    mujoco.mj_kinematics(ready.model, ready)
    np.testing.assert_allclose(ready.site("grasp").xpos, [1 + arm.radius, 2, 0.1], atol=1e-3)


def test_an_arm_gets_ready_from_a_pose_that_folds_it_against_its_limits(example, write):
    kinova = abreast.Model.load(URDFS / "kinova_description/robots/kinova.urdf").to_mjcf()
    arm = example("arm_scene.py")["Arm"](write("kinova.xml", kinova), "j2s6s200_end_effector")
    ready = arm.ready_pose(height=0.5 * arm.radius)
    mujoco.mj_kinematics(ready.model, ready)
    above = np.add(arm.centre, [0, 0, 0.5 * arm.radius])
    np.testing.assert_allclose(ready.site("grasp").xpos, above, atol=1e-3)
    with pytest.raises(ValueError, match="cannot get before the base"):
        arm.ready_pose(height=10)


@pytest.mark.parametrize(
    ("hand", "message"), [("paw", "no body or site 'paw'; it has .*hand"), ("left_finger", "grasp")]
)
def test_a_wrong_hand_is_explained(hand, message, example):
    with pytest.raises(ValueError, match=message):
        example("lift_cube.py")["make_task"](OURS, hand)
