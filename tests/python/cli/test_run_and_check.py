"""`abreast run` and `abreast check`, and how the command answers mistakes."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from abreast._cli import main
from robot_files import OURS, URDFS


def figures(capsys, *arguments):
    assert main([*map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_the_main_job_runs_as_a_module():
    command = [sys.executable, "-m", "abreast", "run", "Ant", "--seconds", "0.2"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "4,096 environments" in result.stdout and "steps/s" in result.stdout
    assert not result.stderr


def test_the_version_is_that_of_both_packages(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    version, root = capsys.readouterr().out.split()[1], Path(__file__).parents[3]
    assert f'\nversion = "{version}"' in (root / "pyproject.toml").read_text()
    assert f"project(abreast VERSION {version} " in (root / "CMakeLists.txt").read_text()


def test_run_reports_whole_episodes_and_follows_its_seed(capsys):
    def reach(task, seed):
        return figures(capsys, "run", task, "--num-envs", 10, "--steps", 110, "--seed", seed)

    first, again, other = reach("Reacher", 1), reach("abreast/Reacher-v5", 1), reach("reacher", 2)
    assert (first["episodes"], first["mean_length"]) == (20, 50)
    assert first["mean_return"] == again["mean_return"] != other["mean_return"]


def test_check_lists_parts_mass_and_notes(capsys):
    assert main(["check", str(URDFS / "go2_description/urdf/go2.urdf"), "--floating-base"]) == 0
    text = capsys.readouterr().out
    for expected in ("mass 16.085 kg", "floating_base (free)", "actuators (12)", "dont_collapse"):
        assert expected in text


def test_check_compares_with_mujoco(capsys):
    report = figures(capsys, "check", OURS / "features/sensors.xml", "--against-mujoco")
    assert {row["quantity"] for row in report["accuracy"]} == {"qpos", "qvel", "sensordata"}
    assert all(row["within_bound"] and row["p99"] > 0 for row in report["accuracy"])
    assert report["speed_ratio"] > 0


def test_names_from_a_file_cannot_drive_the_terminal(capsys, write):
    body = '<body><joint name="a&#155;2J"/><geom size="1"/></body>'
    text = f"<mujoco><worldbody>{body}</worldbody></mujoco>"
    assert main(["check", str(write("robot.xml", text))]) == 0
    assert "a\\x9b2J" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "COMMAND"),
        (["run", "Antt"], "did you mean Ant?"),
        (["run", "Locomotion"], "give the task file"),
        (["run", "walk.safetensors"], "is a policy, not a task"),
        (["run", "Ant", "--policy", "a.safetensors.checkpoint"], "beside it, in a.safetensors"),
        (["view", str(OURS / "features/fluid.xml")], "`abreast init` writes its task"),
        (["check", "task.toml"], "is a task file, not a robot file"),
        (["inspect", "task.toml"], "is a task file, not a policy or a log"),
        (["run", "Ant", "--num-envs", "0"], "num_envs"),
        (["run", "Ant", "--seconds", "nan"], "--seconds"),
        (["run", "Ant", "--seed", "-1"], "--seed"),
        (["check", "absent.urdf"], "absent.urdf"),
        (["check", "a.urdf", "--package-dir", "x"], "NAME=FOLDER"),
    ],
)
def test_a_mistake_gets_one_line_and_status_2(capsys, arguments, message):
    with pytest.raises(SystemExit) as exit_status:
        sys.exit(main(arguments))
    error = capsys.readouterr().err
    assert exit_status.value.code == 2 and message in error and error.count("\n") == 1


def test_a_missing_extra_gets_its_install_command(capsys, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "mujoco", None)
        assert main(["check", str(OURS / "features/fluid.xml"), "--against-mujoco"]) == 2
    assert 'pip install ".[mujoco]"' in capsys.readouterr().err
