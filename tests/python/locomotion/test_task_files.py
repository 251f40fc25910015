"""Task files: as people save them, and with their mistakes."""

import re
import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from abreast._tasks.locomotion import schema
from walker import QUADRUPED

SAMPLE = (Path(__file__).parent / "samples" / "task-1.toml").read_text(encoding="utf-8")


@pytest.fixture
def load(tmp_path):
    def load_bytes(content):
        path = tmp_path / "task.toml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return gym.make_vec("abreast/Quadruped-v0", 1, config=path)

    return load_bytes


def test_a_file_of_version_1_keeps_its_meaning(load):
    envs = load(SAMPLE)
    assert envs.frame_skip == 3 and envs.layout.size == 2 + 24
    assert list(envs.sim.params["actuator_gainprm"][0, 7:9, 0]) == [35, 50]
    envs.reset(seed=0)
    for _ in range(5):
        info = envs.step(np.ones((1, 12)))[4]
    assert envs.sim.ctrl[0, [2, 5]] == pytest.approx([-1.15, -1.25])
    assert "reward_gait" in info


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends_change_nothing(load, encoding, newline):
    saved = SAMPLE.replace("\n", newline)
    assert load(saved.encode(encoding))._recipe["settings"] == load(SAMPLE)._recipe["settings"]
    with pytest.raises(ValueError, match=r"task.toml:16: action.scal:"):
        load(saved.replace("scale = 0.25", "scal = 0.25").encode(encoding))


@pytest.mark.parametrize("separator", ["/", "\\"])
def test_the_robot_is_found_from_the_task_files_folder(tmp_path, monkeypatch, separator):
    folder = tmp_path / "Müller's Roboter"
    (folder / "模型").mkdir(parents=True)
    shutil.copy(QUADRUPED, folder / "模型" / "dog.xml")
    text = f"version = 1\n[robot]\nfile = '模型{separator}dog.xml'"
    (folder / "task.toml").write_text(text, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    env = gym.make("abreast/Locomotion-v0", config="Müller's Roboter/task.toml")
    assert env.action_space.shape == (12,)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "scale = 0.25",
            "scael = 0.25",
            "16: action.scael: there is no such key; did you mean 'scale'",
        ),
        ("[command]", "[commands]", "25: commands: there is no such key; did you mean 'command'"),
        ("scale = 0.25", "roughness = 0.1", r"16: action.roughness: .*one in \[terrain\]"),
        ("version = 1", "version = 1\nmass = 1", r"3: mass: .*one in \[randomisation\]"),
        ("history", "histroy", "23: actor.joint_positions.histroy: .*did you mean 'history'"),
        ("gait_clock", "gaitclock", "22: actor.gaitclock: .*did you mean 'gait_clock'"),
        (
            "hind_left_knee",
            "hind_left_kne",
            "19: action.stiffness.hind_left_kne: .*'hind_left_knee'",
        ),
        ('"hind_left_foot"', '"hind_left_fot"', "5: robot.feet: .*did you mean 'hind_left_foot'"),
        (
            '"hind_left_foot"',
            '"hind_right_foot"',
            "5: robot.feet: it lists 'hind_right_foot' twice",
        ),
        ('"hind_left_foot"', '"head"', "5: robot.feet: 'head' has no geom that collides"),
        ("height = 0.31", "imu = 'hind_left_shin'", "11: robot.imu: .*fixed to the base"),
        ("height = 0.31", "file = 'gone.urdf'", "11: robot.file: there is no file .*gone.urdf"),
        ("-1.4", "-80", "12: robot.pose.front_left_knee: -80 is outside the joint's range"),
        ("0.25", '"0.25"', "16: action.scale: it must be a finite number, not '0.25'"),
        ("0.25", "nan", "16: action.scale: it must be a finite number"),
        ("0.25", "0,25", "16: .*decimal point"),
        ("[0.5, 1.5]", "[0,5, 1,5]", r"26: command.forward: it must be \[low, high\]"),
        ("[0.5, 1.5]", "[1.5, 0.5]", r"26: command.forward: it must be \[low, high\]"),
        ("history = 2", "history = 1000000", "23: .*from 1 to 1000"),
        (
            "[command]",
            "[physics]\ntimestep = 0.005\n[command]",
            "15: action.period: .*whole time steps",
        ),
        ("[command]", "[terrain]\nroughness = 1\nsize = 1e6\n[command]", "27: terrain.size: "),
        ("[command]", "[terrain]\nroughness = 1\nsize = 1\n[command]", "27: terrain.size: .*room"),
        (
            "[command]",
            "[terrain]\nroughness = 1\nsize = 10\n[start]\nposition = 5\n[command]",
            "27: terrain.size: .*start.position; it needs 11.9 m",
        ),
        ("version = 1", "version = 3\nnew = 1", "2: version: upgrade Abreast"),
        ("version = 1", "", "1: a task file begins with version = 1"),
        ("[reward]", "[reward", "28: "),
    ],
)
def test_a_mistake_is_named_with_its_line(load, old, new, message):
    assert old in SAMPLE
    with pytest.raises(ValueError, match=r"task\.toml:" + message):
        load(SAMPLE.replace(old, new))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (SAMPLE.encode("latin-1"), "task.toml:26: this is not UTF-8"),
        (QUADRUPED.read_bytes(), "abreast init"),
        (b"#" * 200_000, "at most 131072 bytes"),
        (b"a = " + b"[" * 100_000, "task.toml"),
        (b"", "version = 1"),
    ],
    ids=["latin-1", "a robot", "huge", "deep", "empty"],
)
def test_what_is_no_task_file_is_refused(load, content, message):
    with pytest.raises(ValueError, match=message):
        load(content)


def test_a_dict_is_checked_like_a_file():
    with pytest.raises(ValueError, match=r"config: reward\.torqe: .*did you mean 'torque'"):
        gym.make("abreast/Quadruped-v0", config={"reward": {"torqe": 1}})
    with pytest.raises(ValueError, match="needs config="):
        gym.make("abreast/Locomotion-v0")
    config = {"command": {"forward": np.array([2, 2]), "standing": np.float32(0)}}
    assert gym.make("abreast/Quadruped-v0", config=config).reset()[1]["command"][0] == 2


def test_the_manual_has_every_key_and_term():
    manual = (Path(__file__).parents[3] / "docs" / "locomotion.md").read_text(encoding="utf-8")
    names = {*schema.TERMS, *(key for keys in schema.SECTIONS.values() for key in keys)}
    assert names - set(re.findall(r"`(\w+)`", manual)) == set()
