"""A run's files: what they replace, which tasks they fit, and their curves."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import abreast
from abreast._cli import main
from abreast._training import curves, run
from abreast._training.checkpoint import Checkpoint

SAMPLES = Path(__file__).parent / "samples"
TINY = {"num_envs": 4, "horizon": 4, "actor": (4,), "critic": (4,), "progress": False}
FEET = [f"{end}_{side}_foot" for end in ("front", "hind") for side in ("left", "right")]
TASK = f"""version = 1
[robot]
file = "robot.xml"
feet = {FEET}
imu = "imu"
[action]
mode = "position"
stiffness = 35
[observation]
gait_frequency = 2
contact_force = 1
[actor]
projected_gravity = {{ scale = 1 }}
foot_contacts = {{}}
gait_clock = {{}}
"""


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(run, "_TRIAL_EPISODES", 2)
    robot = (Path(abreast.__file__).parent / "_locomotion" / "quadruped.xml").read_text()
    site = '<site name="imu"/>'
    Path("robot.xml").write_text(
        robot.replace(site, site + '<site name="flipped" quat="0 1 0 0"/>')
    )
    Path("task.toml").write_text(TASK)


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def test_earlier_runs_are_kept_under_names_that_resume():
    names = "p{}.safetensors", "p{}.safetensors.checkpoint", "p{}.best.safetensors"
    written = []
    for steps in (48, 32, 16):
        abreast.train("Reacher", steps=steps, output="p.safetensors", **TINY)
        written.append([Path(name.format("")).read_bytes() for name in names])
    for mark, expected in zip((".1", ".2", ""), written, strict=True):
        assert [Path(name.format(mark)).read_bytes() for name in names] == expected
    count = len(os.listdir())
    policy = abreast.train("Reacher", steps=1, output="p.1.safetensors", resume=True)
    assert policy._training["steps"] == 64 and len(os.listdir()) == count


def test_a_file_that_appears_during_a_run_is_kept():
    abreast.train(
        "Reacher", steps=1, output="p", callback=lambda _: Path("p").write_text("x"), **TINY
    )
    assert Path("p.1").read_text() == "x"


@pytest.mark.parametrize("name", ["p.xml", "p.xml.checkpoint", "p.best.xml"])
def test_a_file_of_another_kind_is_never_replaced(name):
    shutil.copy("robot.xml", name)
    before = contents()
    with pytest.raises(ValueError, match=f"{name} exists, and is no policy"):
        abreast.train("Reacher", steps=1, output="p.xml")
    assert contents() == before


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"position"', '"torque"', "mode = position"),
        (str(FEET), str(FEET[::-1]), "feet front_left_foot"),
        ('"imu"', '"flipped"', "imu"),
        ("gait_frequency = 2", "gait_frequency = 3", "gait_frequency 2"),
        ("contact_force = 1", "contact_force = 9", "contact_force 1"),
        ("scale = 1", "scale = 2", "projected_gravity.scale = 1"),
        ("stiffness = 35", "stiffness = 30", None),
        ("[actor]", "[terrain]\nroughness = 0.02\n[randomisation]\nenabled = false\n[actor]", None),
    ],
)
def test_every_command_compares_a_policy_with_its_task_alike(old, new, cause, capsys, monkeypatch):
    monkeypatch.setattr(run, "_EPISODES", (1, 1))
    abreast.train("task.toml", steps=1, output="p", **TINY)
    Path("task.toml").write_text(TASK.replace(old, new))
    before = contents()
    for command in (
        "run task.toml --policy p --steps 1 --num-envs 1",
        "eval task.toml --policy p --episodes 1",
        "train task.toml -o p --steps 1 --resume",
        "train task.toml -o q --steps 1 --num-envs 4 --warm-start p",
        *(["view task.toml --policy p"] if cause else []),
    ):
        assert main(command.split()) == (2 if cause else 0), command
        assert not cause or (cause in capsys.readouterr().err and contents() == before)


def test_a_checkpoint_of_version_1_is_compared_through_its_policy_and_keeps_its_ways():
    abreast.train("task.toml", steps=1, output="p", symmetry=False, **TINY)
    tensors, facts = Checkpoint.read(Path("p.checkpoint"))
    old = Checkpoint.read(SAMPLES / "pendulum-1.checkpoint")
    facts["settings"] = {key: facts["settings"][key] for key in old.facts["settings"]}
    old = Checkpoint({k: tensors[k] for k in old.tensors}, {k: facts[k] for k in old.facts})
    old.write(Path("p.checkpoint"))
    Path("torque.toml").write_text(TASK.replace('"position"', '"torque"'))
    with pytest.raises(ValueError, match="mode = position"):
        abreast.train("torque.toml", steps=1, output="p", resume=True)
    Path("p").unlink()
    with pytest.warns(UserWarning, match="policy file is not beside it"):
        facts = abreast.train("task.toml", steps=1, output="p", resume=True)._training
    assert not any(facts[key] for key in ("anneal", "symmetry", "bfloat16", "min_std"))


def test_a_checkpoint_of_version_2_resumes_whole():
    shutil.copy(SAMPLES / "pendulum-2.checkpoint", "p.checkpoint")
    before = Checkpoint.read(Path("p.checkpoint"))
    policy = abreast.train("InvertedPendulum", steps=1, output="p", resume=True)
    assert abreast.evaluate("InvertedPendulum", policy, episodes=8)["mean_return"] > 900
    after = Checkpoint.read(Path("p.checkpoint"))
    assert after.facts["settings"].items() >= before.facts["settings"].items()
    steps = [curves.Curves(each).columns()["steps"] for each in (before, after)]
    assert list(steps[1]) == [*steps[0], after.facts["steps"]]


def test_curves_keep_their_means_as_they_are_thinned(monkeypatch):
    monkeypatch.setattr(curves, "_MOST_POINTS", 4)
    kept = curves.Curves()
    for i in range(9):
        kept.add(i, {"a": 2 * i, **({"b": 7} if i == 5 else {})})
    np.testing.assert_equal(
        kept.columns(), {"steps": [1.5, 5.5, 8], "a": [3, 11, 16], "b": [np.nan, 7, np.nan]}
    )


def test_every_reward_term_has_a_curve_to_plot(capsys):
    abreast.train("task.toml", steps=48, output="p.safetensors", **TINY)
    assert (
        main(["eval", "task.toml", "--policy", "p.safetensors", "--episodes", "1", "--json"]) == 0
    )
    terms = json.loads(capsys.readouterr().out)["rewards"]
    assert main(["plot", "p.safetensors", "reward_*", "update/kl", "-o", "curves.svg"]) == 0
    picture = Path("curves.svg").read_text()
    assert len(terms) > 10 and all(f"info/reward_{name}" in picture for name in terms)
    assert "update/kl" in picture and "update/std" not in picture
    assert main(["plot", "p.safetensors.checkpoint", "nothing"]) == 2
    assert "no curve matches 'nothing'" in capsys.readouterr().err


def test_the_progress_line_shows_falls_and_the_tasks_metrics(capsys):
    abreast.train("Hopper", steps=1, num_envs=16, horizon=64)
    line = capsys.readouterr().err
    assert "100% fall" in line and "x_velocity" in line
