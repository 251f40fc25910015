"""`abreast inspect`, and `--policy`."""

import json
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import gymnasium as gym
import numpy as np
import pytest

from abreast._cli import main
from abreast._cli.sources import RunningTask
from abreast._policies.acting import Actor
from networks import policy_for

SAMPLE = Path(__file__).parent / "samples" / "policy-1.safetensors"


def output(capsys, *arguments, status=0):
    assert main(list(map(str, arguments))) == status
    return capsys.readouterr()


def episode_returns(policy, envs, steps):
    """Of episodes that last equally long, each from a fresh memory."""
    (obs, _), state, total, totals = envs.reset(seed=0), policy.initial_state(), 0, []
    for _ in range(steps):
        action, state = policy.step(obs, state)
        obs, reward, _, truncated, _ = envs.step(action)
        total += reward
        if truncated.all():
            totals.append(total)
            obs, state, total = envs.step(action)[0], policy.initial_state(), 0
    return totals


def test_inspect_lists_every_stage_with_its_units(capsys):
    figures = json.loads(output(capsys, "inspect", SAMPLE, "--json").out)
    stages = {stage["stage"]: stage for stage in figures["stages"]}
    assert list(stages) == [
        *("attitude filter", "terms", "normaliser", "clip"),
        *("linear", "elu", "layer_norm", "gru", "lstm"),
        *("clip to the action space", "motors"),
    ]
    term = {"name": "angular_velocity", "size": 3, "unit": "rad/s", "scale": 0.25}
    assert stages["terms"]["rows"][0] == {**term, "clip": None, "history": 2}
    assert stages["motors"]["rows"][2]["effort_limit"] == 36 and figures["runs_in_controller"]
    text = output(capsys, "inspect", SAMPLE).out
    for expected in ("every 0.02 s", "oldest first", "rad/s", "N m/rad", "hind_left_knee", "lstm"):
        assert expected in text


def test_inspect_names_damage_and_prints_names_as_text(capsys, write, tmp_path):
    for name in ("cut.safetensors", "cut"):
        cut = write(name, SAMPLE.read_bytes()[:-1])
        assert "truncated" in output(capsys, "inspect", cut, status=2).err
    policy = policy_for(gym.make("abreast/Hopper-v5"))._with_training({"{note}": "\x1b[2J"})
    policy.save(tmp_path / "hop")
    text = output(capsys, "inspect", tmp_path / "hop").out
    assert "{note}" in text and "\x1b" not in text and "no Controller" in text


@pytest.mark.parametrize("kind", ["mlp", "lstm"])
def test_run_starts_each_episode_with_a_fresh_memory(kind, capsys, tmp_path):
    envs = gym.make_vec("abreast/Reacher-v5", 3, action_repeat=2, num_threads=1)
    policy = policy_for(envs, kind)
    policy.save(tmp_path / "reach")
    options = ["--policy", tmp_path / "reach", "--num-envs", 3, "--steps", 155, "--json"]
    figures = json.loads(output(capsys, "run", "Reacher", *options).out)
    assert figures["episodes"] == 9
    expected = np.mean(episode_returns(policy, envs, 150))
    assert figures["mean_return"] == pytest.approx(expected, rel=1e-12)


def test_the_viewer_follows_the_policy_across_episodes():
    envs = gym.make_vec("abreast/Reacher-v5", 1)
    policy = policy_for(envs, "gru")
    expected = episode_returns(policy, envs, 100)
    source, gui = RunningTask(envs, 0, Actor(policy, envs, "")), mock.Mock()
    gui.add_checkbox = lambda _, value, hint: SimpleNamespace(value=value)
    source.add_controls(gui)
    source.advance(101)
    assert source._return == pytest.approx(expected[1][0], rel=1e-12)


@pytest.mark.parametrize("command", ["run", "view"])
def test_a_policy_that_does_not_fit_is_refused_in_one_line(command, capsys, tmp_path):
    def refusal(task, made_for, **keywords):
        policy_for(gym.make(f"abreast/{made_for}", **keywords)).save(tmp_path / "p")
        size = ["--num-envs", 1] * (command == "run")
        text = output(capsys, command, task, "--policy", tmp_path / "p", *size, status=2).err
        assert text.count("\n") == 1 and f"made for abreast/{made_for}" in text
        return text

    assert "11 observations, and the task 105" in refusal("Ant", "Hopper-v5")
    assert "where the task has" in refusal("Walker2d", "HalfCheetah-v5")
    scaled = {"action": {"scale": 0.25}}
    assert "front_left_roll.scale = 0.25" in refusal("Quadruped", "Quadruped-v0", config=scaled)
