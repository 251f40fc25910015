"""Every id keeps to Gymnasium's interface and to ours, and refuses bad input."""

import json
import pickle

import gymnasium as gym
import h5py
import matplotlib.pyplot as plt
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from abreast import seals, testing
from abreast._cli import main
from seals_suite import CLASSIC, DIAGNOSTIC, EVERY, ROBOTS

pytestmark = pytest.mark.filterwarnings("ignore:.*(infinity|normalized|pkg_resources)")

DETERMINISTIC = ("Branching", "EarlyTerm", "InitShift")


def make(name, **keywords):
    return gym.make(f"abreast-seals/{name}", **keywords)


@pytest.fixture(autouse=True)
def _no_window(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")


@pytest.mark.parametrize("name", EVERY)
def test_check_env_passes(name):
    check_env(make(name).unwrapped, skip_render_check=name in ROBOTS)


@pytest.mark.parametrize("name", EVERY)
def test_our_own_checks_pass(name):
    env = make(name)
    testing.check_step_before_reset(env.unwrapped)
    testing.check_seeding(env, deterministic=name.startswith(DETERMINISTIC), seeds=20)
    testing.check_rollout_schema(env, steps_after_end=3)
    if name in DIAGNOSTIC:
        testing.check_model_methods(env, episodes=2)
    if name.startswith("EarlyTerm"):
        with pytest.raises(AssertionError, match="episode"):
            testing.check_fixed_horizon(env)
    else:
        horizon = env.spec.max_episode_steps or env.unwrapped.horizon
        assert testing.check_fixed_horizon(env, episodes=2) == horizon


@pytest.mark.parametrize(
    "name", [*CLASSIC, *DIAGNOSTIC, *(pytest.param(n, marks=pytest.mark.system) for n in ROBOTS)]
)
def test_pictures_keep_their_size_and_follow_the_state(name):
    env, frames = make(name, render_mode="rgb_array"), []
    env.action_space.seed(0)
    for seed in range(2):
        env.reset(seed=seed)
        frames.append(env.render())
        env.step(env.action_space.sample())
        frames.append(env.render())
    env.close()
    frames = np.array(frames)
    assert frames.dtype == np.uint8 and frames.shape[3] == 3
    assert (frames != frames[0]).any()


def test_text_modes_show_the_state(capsys):
    env = make("InitShiftTest-v0", render_mode="ansi")
    env.reset()
    assert env.render() == "state 1"
    env = make("InitShiftTest-v0", render_mode="human")
    env.reset()
    env.step(1)
    assert capsys.readouterr().out == "state 1\nstate 4\n"


@pytest.mark.parametrize("name", CLASSIC)
def test_a_batch_of_classic_tasks_has_gymnasiums_pictures(name):
    envs = gym.make_vec(f"abreast-seals/{name}", 2, render_mode="rgb_array")
    envs.reset(seed=0)
    plain = gym.make(name.replace("Pole-v0", "Pole-v1"), render_mode="rgb_array").unwrapped
    for state, frame in zip(envs.state, pickle.loads(pickle.dumps(envs)).render(), strict=True):
        plain.state = state
        assert np.array_equal(frame, plain.render())


def test_cliff_world_draws_values():
    make("CliffWorld7x4-v0").unwrapped.draw_value_vec(np.arange(28))
    assert plt.gca().images[-1].get_array()[1, 2] == 9
    plt.close()


@pytest.mark.parametrize("name", ["NoisyObs-v0", "CliffWorld7x4-v0", "Parabola-v0"])
def test_diagnostics_can_be_batched_and_pickled(name):
    envs = gym.make_vec(f"abreast-seals/{name}", 3)
    envs.reset(seed=0)
    copy, actions = pickle.loads(pickle.dumps(envs.envs[0])), envs.action_space.sample()
    assert np.array_equal(envs.step(actions)[0][0], copy.step(actions[0])[0])


@pytest.mark.parametrize(
    ("name", "action"),
    [
        *(("RiskyPath-v0", bad) for bad in (2, -1, 0.5, [0], "0", None, 10**30, np.nan)),
        *(("Parabola-v0", bad) for bad in (11, np.nan, np.inf, [1.0])),
        ("Sort-v0", [0, 4]),
    ],
)
def test_a_bad_action_is_refused_and_changes_nothing(name, action):
    env = make(name).unwrapped
    obs, _ = env.reset(seed=0)
    with pytest.raises(ValueError, match=r"the action .* is not in"):
        env.step(action)
    assert np.array_equal(env.state, obs) and env.n_actions_taken == 0


def test_the_state_can_be_set_and_results_are_copies():
    env = make("Sort-v0").unwrapped
    env.reset(seed=0)
    env.state = [0.2, 0.1, 0.3, 0.4]
    obs, reward, _, _, info = env.step([0, 1])
    obs[:] = info["new_state"][:] = 0
    assert reward == 3 and np.array_equal(env.state, np.float32([0.1, 0.2, 0.3, 0.4]))
    with pytest.raises(ValueError, match="the state"):
        env.state = [2, 0, 0, 0]


@pytest.mark.parametrize(
    ("name", "keywords", "message"),
    [
        ("Branching-v0", {"length": 10**9}, "too many"),
        ("CliffWorld7x4-v0", {"width": 2}, "width=2"),
        ("CliffWorld7x4-v0", {"fail_p": 1.5}, "fail_p"),
        ("InitShiftTest-v0", {"initial_state": 7}, "initial_state=7"),
        ("Random-v0", {"random_obs": False}, "obs_dim"),
        ("Random-v0", {"branch_factor": 17}, "branch_factor=17"),
        ("Parabola-v0", {"x_step": np.nan}, "finite"),
        ("Sort-v0", {"render_mode": "film"}, "render_mode"),
        ("CartPole-v0", {"render_mode": "depth_array"}, "render_mode"),
        ("CartPole-v0", {"frame_skip": 2}, "action_repeat"),
        ("CartPole-v0", {"xml_file": "ant.xml"}, "xml_file"),
        ("MountainCar-v0", {"goal_velocty": 0}, "goal_velocity"),
        ("MountainCar-v0", {"absorb_obs": (1, 0)}, "absorb_obs"),
        ("Ant-v1", {"main_body": 1}, "no keyword"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*render_mode")
def test_bad_arguments_are_named(name, keywords, message):
    with pytest.raises(ValueError, match=message):
        make(name, **keywords)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("transition_matrix", np.ones((2, 1, 3))),
        ("reward_matrix", np.ones((2, 2))),
        ("observation_matrix", np.ones(2)),
        ("initial_state_dist", np.ones(3) / 3),
        ("initial_state_dist", np.ones(2)),
        ("transition_matrix", np.ones((2, 1, 2))),
    ],
)
def test_a_bad_matrix_is_named(field, value):
    matrices = {
        "transition_matrix": np.full((2, 1, 2), 0.5),
        "reward_matrix": np.ones(2),
        "observation_matrix": np.eye(2),
    }
    with pytest.raises(ValueError, match=field):
        env = seals.TabularModelPOMDP(**{**matrices, field: value})
        env.reset()
        env.step(0)


@pytest.mark.parametrize(("axes", "expected"), [(1, 0), (2, 1), (3, 3)])
def test_rewards_may_depend_on_the_action_and_the_next_state(axes, expected):
    rewards = np.arange(2**axes).reshape((2,) * axes)
    env = seals.TabularModelMDP(transition_matrix=[np.eye(2)] * 2, reward_matrix=rewards, horizon=1)
    env.reset()
    assert env.step(1)[:3] == (1, expected, True)


def test_commands_take_the_robot_tasks(capsys, tmp_path):
    def run(task, *more):
        status = main(["run", task, "--steps", "2", "--num-envs", "2", "--json", *more])
        printed = capsys.readouterr()
        return json.loads(printed.out)["task"] if status == 0 else (status, printed.err)

    assert run("Ant") == "abreast/Ant-v5"
    assert run("abreast-seals/Ant-v1") == run("abreast-seals/ant") == "abreast-seals/Ant-v1"
    status, message = run("abreast-seals/CartPole-v0")
    assert status == 2 and "abreast-seals/Hopper-v1" in message

    run("abreast-seals/Humanoid-v1", "--log", str(tmp_path / "log.h5"))
    with h5py.File(tmp_path / "log.h5") as log:
        found = []
        log.visititems(lambda name, item: found.append(item) if name.endswith("cvel") else None)
        names = found[0].attrs["names"]
        assert len(names) == found[0].shape[-1] and names[0].startswith("world")
