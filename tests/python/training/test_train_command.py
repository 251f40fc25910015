"""`abreast train`."""

import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import abreast
from abreast._cli import main
from abreast._training import run
from abreast._training.checkpoint import Checkpoint
from abreast._training.progress import Progress
from abreast._training.settings import Settings
from abreast._training.source import Source
from abreast._training.trainer import Trainer

SAMPLE = Path(__file__).parent / "samples" / "pendulum-1.checkpoint"
TINY = ["--num-envs", "8", "--set", "actor=4", "--set", "critic=4", "--set", "minibatches=1"]
TINY += ["--set", "horizon=24"]


@pytest.fixture
def train(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(run, "_EPISODES", (16, 16))
    monkeypatch.setattr(run, "_TRIAL_EPISODES", 2)

    def call(*arguments, status=0):
        capsys.readouterr()
        assert main(["train", "--json", "--num-threads", "1", *map(str, arguments)]) == status
        output = capsys.readouterr()
        return json.loads(output.out) if status == 0 else output.err

    return call


def test_it_learns_to_balance_a_pendulum_that_mujoco_simulates(train):
    figures = train("InvertedPendulum", "--steps", 120_000)
    assert figures["mean_return"] > 950
    policy, env = abreast.Policy.load(figures["policy"]), gym.make("InvertedPendulum-v5")
    obs, _ = env.reset(seed=0)
    for _ in range(1000):
        obs, _, fell, _, _ = env.step(policy(obs))
        assert not fell


def test_a_seed_fixes_the_policy(train):
    for name, seed in [("a", 1), ("b", 1), ("c", 2)]:
        train("Reacher", "--steps", 600, "--seed", seed, "-o", name, *TINY)
    a, b, c = (abreast.Policy.load(name)(np.ones(10)) for name in "abc")
    assert (a == b).all() and (a != c).all()


def test_the_critic_of_a_task_file_sees_its_own_group_and_curves_are_written(train, monkeypatch):
    monkeypatch.setattr(run, "_EPISODES", (2, 2))
    robot = Path(abreast.__file__).parent / "_locomotion" / "quadruped.xml"
    assert main(["init", str(robot), "-o", "dog.toml"]) == 0
    figures = train("dog.toml", "--steps", 400, "--tensorboard", "curves", *TINY)
    assert figures["policy"] == "dog.safetensors" and figures["velocity_error"] > 0
    moments = Checkpoint.read(Path("dog.safetensors.checkpoint")).facts["moments"]
    actor, critic = (abreast.RunningMoments.from_json(moments[k]) for k in ("actor", "critic"))
    assert (actor.size, critic.size, critic.count) == (47, 59, 576)
    curve = EventAccumulator("curves").Reload().Scalars("info/velocity_error")
    assert [point.step for point in curve] == [192, 384, 576]


def test_a_task_file_is_never_overwritten_and_may_be_edited_during_a_run(train, monkeypatch):
    monkeypatch.setattr(run, "_EPISODES", (2, 2))
    robot = Path(abreast.__file__).parent / "_locomotion" / "quadruped.xml"
    assert main(["init", str(robot), "-o", "dog.toml"]) == 0
    assert "is the task file" in train("dog.toml", "--steps", 1, "-o", "./dog.toml", status=2)

    def edit(progress, done, *_):
        if done >= 1:
            Path("dog.toml").write_text("[half a thought")

    monkeypatch.setattr(Progress, "show", edit)
    assert train("dog.toml", "--steps", 400, *TINY)["episodes"] == 2


def test_the_time_limit_ends_it(train):
    assert train("Reacher", "--minutes", 0.001, "--steps", "1e12", *TINY)["steps"] < 1e5


@pytest.mark.parametrize(
    ("task", "action", "std"),
    [
        ("Quadruped-v0", {"clip": 100}, 0.5),
        ("Quadruped-v0", {"clip": 0.5}, 0.25),
        ("Pusher-v5", {}, 1),
    ],
)
def test_exploration_suits_the_actions_that_a_task_expects(task, action, std):
    keywords = {"config": {"action": action}} if action else {}
    source = Source(gym.make_vec(f"abreast/{task}", 1, **keywords))
    spread = np.exp(Trainer(source, Settings(initial_std=0.5), 0).policy()._native.log_std())
    np.testing.assert_allclose(spread, std, rtol=1e-6)


def test_an_update_that_goes_wrong_spares_the_checkpoint(train):
    shutil.copy(SAMPLE, "p.checkpoint")
    wild = "--set", "learning_rate=1e38"
    train("InvertedPendulum", "--steps", 10_000, "-o", "p", "--resume", *wild, status=2)
    assert Path("p.checkpoint").read_bytes() == SAMPLE.read_bytes()


def test_a_stored_checkpoint_resumes_whole(train):
    shutil.copy(SAMPLE, "p.checkpoint")
    before = Checkpoint.read(SAMPLE)
    figures = train("InvertedPendulum", "--steps", 1, "-o", "p", "--resume", "--set", "epochs=1")
    after = Checkpoint.read(Path("p.checkpoint"))
    added = before.facts["settings"]["num_envs"] * before.facts["settings"]["horizon"]
    assert figures["steps"] == before.facts["steps"] + added and figures["mean_return"] > 900
    assert after.facts["updates"] == before.facts["updates"] + 8
    assert (
        abreast.RunningMoments.from_json(after.facts["moments"]["actor"]).count == figures["steps"]
    )


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1])
@pytest.mark.system
def test_being_told_to_stop_saves(tmp_path, number):
    command = [sys.executable, "-m", "abreast", "train", "Reacher", "--json", *TINY]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = ["env", "--default-signal", *command]  # What the tests ignore would stay ignored.
    with subprocess.Popen(command, cwd=tmp_path, text=True, **pipes) as process:
        assert any("steps" in line for line in process.stderr)
        process.send_signal(number)
        figures = json.loads(process.communicate(timeout=120)[0])
    assert process.returncode == 130 and figures["interrupted"]
    assert abreast.Policy.load(tmp_path / "Reacher.safetensors")(np.zeros(10)).shape == (2,)
    saved = Checkpoint.read(tmp_path / "Reacher.safetensors.checkpoint")
    assert saved.facts["steps"] == figures["steps"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["Reacher", "--set", "epoch=2"], "did you mean epochs"),
        (["Reacher", "--set", "actor=wide"], "as in actor=64,64"),
        (["Reacher", "--set", "discount=2"], "from 0 to 1"),
        (["Reacher", "-o", "missing/p"], "not a writable folder"),
        (["Reacher", "--resume"], "no checkpoint"),
        (["Reacher", "--resume", "-o", "p"], "another task"),
        (["InvertedPendulum", "--resume", "-o", "p", "--set", "actor=3"], "cannot change actor"),
        (["InvertedPendulum", "--resume", "-o", "cut"], "damaged"),
        (["InvertedPendulum", "--resume", "-o", "new"], "newer Abreast"),
        (["Reacher", "--ray-actors", "2"], "needs --ray"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_no_file(train, arguments, cause):
    stored = SAMPLE.read_bytes()
    newer = stored.replace(b'{\\"version\\": 1, \\"task', b'{\\"version\\": 9, \\"task')
    files = {"p.checkpoint": stored, "cut.checkpoint": stored[:-9], "new.checkpoint": newer}
    for name, content in files.items():
        Path(name).write_bytes(content)
    message = train(*arguments, status=2)
    assert cause in message and message.count("\n") == 1
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == files
