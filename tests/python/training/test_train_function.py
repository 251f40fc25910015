"""abreast.train and abreast.evaluate."""

import os
import signal

import gymnasium as gym
import numpy as np
import pytest
import torch

import abreast
from abreast._training import run as run_module
from abreast._training.starting import teacher_columns

TINY = {"num_envs": 8, "horizon": 8, "actor": (8,), "critic": (8,), "progress": False}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(run_module, "_TRIAL_EPISODES", 4)


@pytest.fixture(scope="module")
def balancer():
    return abreast.train("InvertedPendulum", steps=120_000, progress=False)


def quadrupeds(**config):
    return gym.make_vec("abreast/Quadruped-v0", 8, config=config, max_episode_steps=20)


def test_a_quadruped_learns_to_follow_commands_from_two_million_samples():
    figures = abreast.evaluate("Quadruped", abreast.train("Quadruped", steps=2e6), episodes=32)
    assert figures["metrics"]["velocity_error"] < 0.2 and figures["terminated"] < 0.3
    assert os.listdir() == []


def test_an_evaluation_is_of_each_robots_first_episode():
    policy = abreast.train("Hopper", steps=1, recurrent=4, **TINY)
    envs = gym.make_vec("abreast/Hopper-v5", 5, max_episode_steps=130)
    figures = abreast.evaluate(envs, policy, seed=3)
    obs, state, running, rows = envs.reset(seed=3)[0], policy.initial_state(5), True, []
    for _ in range(130):
        action, state = policy.step(obs, state)
        obs, reward, fell, cut, info = envs.step(action)
        speed = info["x_velocity"]
        rows.append(running * np.array([reward, fell, speed**0, speed, speed * (fell | cut)]))
        running = running & ~fell
    returns, falls, lengths, speeds, last_speeds = np.sum(rows, axis=0)
    assert 0 < falls.mean() == figures["terminated"] and figures["episodes"] == 5
    assert figures["mean_return"] == pytest.approx(returns.mean())
    assert figures["metrics"]["x_velocity"] == pytest.approx(speeds.sum() / lengths.sum())
    assert figures["final_metrics"]["x_velocity"] == pytest.approx(last_speeds.mean())
    assert sum(figures["rewards"].values()) == pytest.approx(returns.sum() / lengths.sum())


def test_a_callback_sees_each_iteration_and_can_end_the_run():
    seen = []

    def watch(run):
        seen.append((run.steps, run.done, run.policy, run.envs.num_envs, run.figures))
        if len(seen) == 3:
            run.stop()

    policy = abreast.train("Reacher", steps=640, callback=watch, **TINY)
    assert [row[:2] for row in seen] == [(64, 0.1), (128, 0.2), (192, 0.3)]
    assert (seen[-1][2](np.ones(10)) == policy(np.ones(10))).all()
    assert seen[0][3] == 8 and seen[0][4]["info/reward_dist"] < 0


def test_an_error_in_a_callback_loses_nothing():
    with pytest.raises(ZeroDivisionError):
        abreast.train("Reacher", output="p", callback=lambda run: 1 / (run.steps - 128), **TINY)
    assert abreast.Policy.load("p")._training["steps"] == 128


def test_a_signal_takes_effect_once_the_files_are_saved():
    handler = signal.getsignal(signal.SIGTERM)
    with pytest.raises(KeyboardInterrupt):
        abreast.train(
            "Reacher", output="p", callback=lambda _: signal.raise_signal(signal.SIGINT), **TINY
        )
    assert abreast.Policy.load("p")._training["steps"] == 64
    assert signal.getsignal(signal.SIGTERM) == handler


def test_the_best_policy_outlasts_a_collapse(balancer, tmp_path):
    common = {"output": "p.safetensors", "progress": False}
    abreast.train("InvertedPendulum", steps=1, warm_start=balancer, **common)
    wild = {"target_kl": 1e3, "clip": 1e3, "discount": 0, "anneal": 0}
    abreast.train("InvertedPendulum", steps=150_000, resume=True, **wild, **common)
    last, best = (
        abreast.evaluate("InvertedPendulum", name, episodes=8)["mean_return"]
        for name in ("p.safetensors", "p.best.safetensors")
    )
    assert last < 500 < 950 < best
    assert len(os.listdir()) == 3


def test_a_warm_start_begins_as_its_policy():
    envs = gym.make_vec("abreast/Hopper-v5", 8)
    torch.manual_seed(0)
    layers = torch.nn.Linear(11, 5, bias=False), torch.nn.Tanh(), torch.nn.Linear(5, 3)
    converted = abreast.Policy.from_torch(torch.nn.Sequential(*layers), envs)
    recurrent = abreast.train(envs, steps=2000, recurrent=6, progress=False)
    for start in (converted, recurrent):
        policy = abreast.train(envs, steps=1, warm_start=start, horizon=1, progress=False)
        obs = envs.reset(seed=0)[0]
        own, expected = (each.step(obs, each.initial_state())[0] for each in (policy, start))
        np.testing.assert_allclose(own, expected, atol=0.03)
        assert np.abs(expected).max() > 0.1


def test_a_student_learns_from_its_teacher_what_the_rewards_do_not_tell(balancer):
    blind = {"steps": 60_000, "discount": 0, "actor": (32,), "progress": False}
    taught = abreast.train("InvertedPendulum", teacher=balancer, imitation=1, **blind)
    alone = abreast.train("InvertedPendulum", **blind)
    returns = [
        abreast.evaluate("InvertedPendulum", p, episodes=8)["mean_return"] for p in (alone, taught)
    ]
    assert returns[0] < 200 and returns[1] > 950


def test_a_privileged_teacher_is_shown_the_critics_terms():
    actor = {"base_velocity": {}, "joint_velocities": {"scale": 0.05}}
    with pytest.warns(UserWarning, match="only in simulation"):
        teacher = abreast.train(quadrupeds(actor=actor), steps=1, **TINY)
    envs = quadrupeds()
    student = abreast.train(envs, steps=1, teacher=teacher, **TINY)
    assert not student._native.simulation_only_stages()

    obs, info = envs.reset(seed=0)
    critic = envs.critic_layout.unflatten(info["critic_obs"])
    shown = np.hstack([obs, info["critic_obs"]])[:, teacher_columns(teacher, envs)]
    assert (shown == np.hstack([critic[name] for name in teacher.layout.space])).all()
    for config, cause in [
        ({"critic": {"base_height": {}}}, r"observes base_velocity\[3\]"),
        ({"critic": {"base_velocity": {"scale": 2}}}, "scale 1"),
        ({"action": {"mode": "torque"}}, "mode = position"),
    ]:
        with pytest.raises(ValueError, match=cause):
            abreast.train(quadrupeds(**config), steps=1, teacher=teacher, **TINY)


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"minutes": 0}, "minutes must be"),
        ({"steps": 1.5}, "steps"),
        ({"epoch": 2}, "did you mean epochs"),
        ({"symmetry": "maybe"}, "as in symmetry="),
        ({"resume": True}, "needs the earlier run's output"),
        ({"teacher": 3}, "expected an abreast.Policy"),
        ({"callback": 3}, "must be a function"),
        ({"num_envs": 2**16, "horizon": 2**16}, "below 2"),
    ],
)
def test_a_mistake_is_named(keywords, cause):
    with pytest.raises(ValueError, match=cause):
        abreast.train("Reacher", **keywords)


def test_wrappers_and_policies_of_other_tasks_are_refused(balancer):
    wrapped = gym.wrappers.vector.NormalizeReward(gym.make_vec("abreast/Reacher-v5", 2))
    with pytest.raises(ValueError, match="without wrappers"):
        abreast.train(wrapped)
    for call in (
        lambda: abreast.evaluate("Reacher", balancer),
        lambda: abreast.train("Reacher", warm_start=balancer),
    ):
        with pytest.raises(ValueError, match="it has 4 observations, and the task 10"):
            call()
