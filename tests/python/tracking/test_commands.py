"""From a robot's file and a clip to a policy that follows it in MuJoCo."""

import json
import shutil

import gymnasium as gym
import numpy as np
import pytest

import abreast
from abreast._cli import main
from abreast._tasks.tracking.task import TrackingTask
from robot_files import URDFS
from trot import as_text, task_of
from walker import QUADRUPED


@pytest.fixture
def run(capsys):
    def command(*arguments):
        assert main([*map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return command


def test_init_writes_what_it_chose_for_files_that_move_with_it(clip, run, tmp_path):
    before, after = tmp_path / "before", tmp_path / "after"
    before.mkdir()
    odd = shutil.copy(clip, before / 'a "tröt" #1.csv')
    figures = run("init", QUADRUPED, "--motion", odd, "--fps", 60, "-o", before / "task.toml")
    assert (figures["frames"], figures["duration"], figures["joints"]) == (61, 1, 12)
    assert figures["bodies"][:2] == ["trunk", "front_left_shin"]
    before.rename(after)
    written = TrackingTask(after / "task.toml").complete.values
    assert written == task_of(after / odd.name, motion={"fps": 60}).complete.values
    env = gym.make("abreast/Task-v0", task=after / "task.toml")
    assert env.reset(seed=0)[0].shape == env.observation_space.shape
    assert abreast.functional.make(after / "task.toml").action_size == 12


def test_a_urdf_gets_gains_that_hold_its_pose(run, write, tmp_path):
    still = write("still.csv", as_text([[0, 0, 0.32, 0, 0, 0, 1, *[0, 0.8, -1.6] * 4]] * 16))
    task = tmp_path / "go2.toml"
    run("init", URDFS / "go2_description/urdf/go2.urdf", "--motion", still, "-o", task)
    envs = gym.make_vec("abreast/Task-v0", 16, task=task, num_threads=1)
    envs.reset(seed=0)
    steps = [envs.step(np.zeros((16, 12))) for _ in range(25)]
    assert not np.any([step[2] for step in steps]) and steps[-1][4]["joint_error"].mean() < 0.1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--fps", "30"], "--fps needs --motion"),
        (["--motion", "missing.csv"], "there is no file missing.csv"),
        (["--motion", "clip.csv", "--terrain", "rough"], "leave out --terrain"),
        (["--motion", "clip.csv", "-o", "clip.csv", "--force"], "clip.csv is the clip"),
        (["--motion", "clip.csv"], "no column for 'front_left_roll'"),
    ],
)
def test_init_refuses_and_writes_nothing(arguments, message, write, tmp_path, monkeypatch, capsys):
    path = write("clip.csv", "0,0,0.3,0,0,0,1\n")
    monkeypatch.chdir(tmp_path)
    assert main(["init", str(QUADRUPED), *arguments]) != 0
    assert message in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "0,0,0.3,0,0,0,1\n"


@pytest.mark.parametrize(
    ("version", "more", "message"),
    [
        (1, "", ":1: .* begins with version = 2"),
        (3, "", "upgrade Abreast"),
        (2, "hodl = 1", ":6: motion.hodl: there is no such key; did you mean 'hold'"),
        (2, 'bodies = ["trunc"]', ":6: motion.bodies: the robot has no body 'trunc'"),
        (2, "[action.scale]\ntail = 1", ":7: action.scale.tail: .* no driven joint 'tail'"),
    ],
)
def test_a_mistake_in_the_file_has_its_line(version, more, message, clip, write):
    text = f"version = {version}\n[robot]\nfile = '{QUADRUPED}'\n[motion]\nfile = '{clip}'\n{more}"
    with pytest.raises(ValueError, match=message):
        abreast.train(write("task.toml", text), steps=1)


def test_training_improves_on_the_replay_and_carries_over_to_mujoco(clip, run, tmp_path):
    task, policy = tmp_path / "task.toml", tmp_path / "trot.safetensors"
    run("init", QUADRUPED, "--motion", clip, "-o", task)
    small = {"actor": (64, 64), "critic": (64, 64), "num_envs": 64, "num_threads": 1}
    untrained = abreast.train(task, steps=1, progress=False, **small)
    before = abreast.evaluate(task, untrained, episodes=32, num_threads=1)
    assert before["tracking"]["joint_error"] < 0.1  # It replays the clip from the start.

    abreast.train(task, steps=100_000, progress=False, **small).save(policy)
    after = run("eval", task, "--policy", policy, "--episodes", 32, "--in-mujoco")
    assert after["mean_return"] > 1.05 * before["mean_return"]
    assert after["tracking"]["reached_end"] >= 0.9
    played = after["tracking"]["mujoco"]
    assert played["stayed_up"] and played["seconds"] == 3 and played["joint_error"] < 0.1
    assert run("run", task, "--policy", policy, "--num-envs", 2, "--steps", 5)["num_envs"] == 2
