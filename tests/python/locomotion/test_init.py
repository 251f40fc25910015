"""From a robot file alone to a task that works."""

import json
import re
import shutil

import gymnasium as gym
import mujoco
import numpy as np
import pytest

from abreast._cli import main
from abreast._tasks.locomotion.completion import CompleteTask
from abreast._tasks.locomotion.native import native_settings
from abreast._tasks.locomotion.task_file import TaskFile
from robot_files import GYMNASIUM, HUMANOIDS, ROBOTS, SCENES, URDFS
from walker import QUADRUPED

GO2 = URDFS / "go2_description/urdf/go2.urdf"
ANYMAL = URDFS / "anymal_c_simple_description/urdf/anymal.urdf"
QUADRUPEDS = {
    GO2: "go2.srdf",
    ANYMAL: "anymal.srdf",
    URDFS / "a1_description/urdf/a1.urdf": "a1.srdf",
    URDFS / "laikago_description/urdf/laikago.urdf": "computed",
    URDFS / "solo_description/robots/solo12.urdf": "solo.srdf",
    URDFS / "hyq_description/robots/hyq_no_sensors.urdf": "hyq.srdf",
    ROBOTS / "mujoco_menagerie/unitree_go1/go1.xml": "keyframe",
    ROBOTS / "mujoco_menagerie/boston_dynamics_spot/scene.xml": "keyframe",
    GYMNASIUM / "ant.xml": "computed",
}


@pytest.fixture
def init(tmp_path, capsys):
    def run(robot, *arguments):
        path = tmp_path / "task.toml"
        assert main(["init", str(robot), "-o", str(path), "--json", *arguments]) == 0
        return path, json.loads(capsys.readouterr().out)

    return run


def assert_stands(path):
    envs = gym.make_vec("abreast/Locomotion-v0", 64, config=path)
    envs.reset(seed=5)
    heights, fell = envs.sim.qpos[:, 2].copy(), np.zeros(64, bool)
    for _ in range(100):
        _, _, terminated, truncated, info = envs.step(np.zeros(envs.action_space.shape))
        fell |= terminated | truncated
    sagged = (envs.sim.qpos[:, 2] < 0.8 * heights) | (info["reward_unwanted_contact"] != 0)
    assert np.mean(fell | sagged) <= 0.1


@pytest.mark.parametrize("robot", QUADRUPEDS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_quadruped_stays_on_its_feet_under_zero_actions(init, robot):
    path, figures = init(robot)
    assert len(figures["feet"]) == 4 and QUADRUPEDS[robot] in figures["pose"]
    assert_stands(path)


@pytest.mark.parametrize("robot", [GO2, ANYMAL], ids=lambda path: path.name)
def test_without_an_srdf_a_pose_is_computed(init, tmp_path, robot):
    shutil.copy(robot, tmp_path)
    (tmp_path / "broken.srdf").write_text("<robot")
    path, figures = init(tmp_path / robot.name, f"--package-dir=example-robot-data={URDFS.parent}")
    assert figures["pose"] == "computed"
    assert f'file = "{robot.name}"' in path.read_text()
    assert_stands(path)


def test_a_written_file_switched_to_torques_scales_actions_as_efforts(init):
    path, _ = init(GO2)
    path.write_text(path.read_text().replace('mode = "position"', 'mode = "torque"'))
    action = CompleteTask(TaskFile(path)).values["action"]
    assert action["mode"] == "torque" and min(action["scale"].values()) > 20
    assert all(scale <= action["effort_limit"][name] for name, scale in action["scale"].items())


def test_the_best_gains_are_kept_where_none_is_enough(init):
    path, figures = init(SCENES[1])  # Go1 on rough ground, where its own gains let it tip over
    assert figures["stiffening"] > 1 and figures["standing"] > 0.8
    assert f"stiffness = {35.0 * figures['stiffening']}" in path.read_text()


def test_g1_gives_a_biped_task(init):
    path, figures = init(HUMANOIDS / "mujoco_menagerie/unitree_g1/g1.xml")
    assert figures["feet"] == ["left_ankle_roll_link", "right_ankle_roll_link"]
    assert figures["joints"] == 29
    envs = gym.make_vec("abreast/Locomotion-v0", 4, config=path)
    envs.reset(seed=0)
    for _ in range(15):
        _, _, terminated, truncated, info = envs.step(np.zeros((4, 29)))
        assert not (terminated | truncated).any()
    assert envs.critic_layout.unflatten(info["critic_obs"])["foot_contacts"].any(axis=1).all()


def test_the_file_says_all_that_was_worked_out_and_mujoco_loads_its_scene(init):
    path, _ = init(GO2)
    written, inferred = (
        CompleteTask(TaskFile(c)) for c in (path, {"version": 2, "robot": {"file": GO2}})
    )
    assert json.loads(native_settings(written)) == json.loads(native_settings(inferred))
    assert written.values["reward"]["gait_offsets"] == [0, 0.5, 0.5, 0]
    assert main(["run", str(path), "--num-envs", "2", "--steps", "2"]) == 0


def test_a_fixed_mjcf_robot_gets_a_floating_base_a_floor_and_motors(init, tmp_path):
    bare = QUADRUPED.read_text()
    for part in ("<freejoint.*?/>", '<geom name="floor".*?/>', "<actuator>.*</keyframe>"):
        bare = re.sub(part, "", bare, flags=re.DOTALL)
    (tmp_path / "bare.xml").write_text(bare)
    path, _ = init(tmp_path / "bare.xml")
    assert_stands(path)
    model = gym.make("abreast/Locomotion-v0", config=path).unwrapped.sim.model
    reference = mujoco.MjModel.from_xml_string(model.to_mjcf())
    assert (reference.nq, reference.nu, reference.geom("floor").bodyid) == (19, 12, 0)


def test_names_stay_text(init, tmp_path):
    name = 'a "b" \\ = [c] # <d> \x7f é\n.e'
    escaped = "".join(f"&#{ord(letter)};" for letter in name)
    text = QUADRUPED.read_text().replace("hind_left_knee", escaped)
    (tmp_path / "odd.xml").write_text(text.replace("hind_left_shin", escaped))
    path, figures = init(tmp_path / "odd.xml")
    assert name in figures["feet"]
    assert name in gym.make("abreast/Locomotion-v0", config=path).unwrapped.sim.model.actuator_names


@pytest.mark.parametrize(
    ("robot", "message"),
    [
        (GYMNASIUM / "gone.urdf", "there is no file"),
        (GYMNASIUM / "hopper.xml", "give it a <freejoint/>"),
        (QUADRUPED, "pass --force"),
    ],
)
def test_a_mistake_is_one_line_and_loses_nothing(tmp_path, capsys, robot, message):
    path = tmp_path / "task.toml"
    path.write_text("mine")
    force = [] if robot == QUADRUPED else ["--force"]
    assert main(["init", str(robot), "-o", str(path), *force]) == 2
    error = capsys.readouterr().err
    assert message in error and error.count("\n") == 1
    assert path.read_text() == "mine"


def test_a_folder_is_refused_as_the_output(tmp_path, capsys):
    assert main(["init", str(QUADRUPED), "-o", str(tmp_path)]) == 2
    assert "is a folder; name a file" in capsys.readouterr().err
