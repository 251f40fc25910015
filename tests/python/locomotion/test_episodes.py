"""What every native task promises holds for this one, and for users' own terms."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from numpy.testing import assert_allclose, assert_array_equal

from walker import ENDLESS, actions, make

# Everything that has a memory.
REMEMBERING = {
    "actor": {
        "filtered_gravity": {"history": 2},
        "joint_velocities": {"history": 3},
        "foot_forces": {},
        "last_action": {"history": 2},
        "gait_clock": {},
        "command": {},
    },
    "critic": {"air_times": {}, "acceleration": {"history": 2}},
    "randomisation": {"actuator_delay": [0, 0.05], "sensor_delay": [0, 0.05], "push_interval": 0.1},
    "command": {"interval": [0.05, 0.2]},
}


def batch(count, **keywords):
    keywords = {"config": REMEMBERING, "max_episode_steps": 9} | keywords
    return gym.make_vec("abreast/Quadruped-v0", count, **keywords)


def roll(envs, plan):
    steps = [envs.step(action) for action in plan]
    return np.array([np.c_[obs, info["critic_obs"], r, a, b] for obs, r, a, b, info in steps])


def height(view):
    return view.sim.qpos[:, 2]


def is_low(view):
    return height(view) < 0.3


def test_an_environments_bits_depend_on_neither_threads_nor_neighbours():
    plan, runs = actions(70, 25), []
    for count, threads in [(70, 1), (70, 3), (5, 1)]:
        envs = batch(count, num_threads=threads)
        envs.reset(seed=7)
        runs.append(roll(envs, plan[:, :count]))
    assert_array_equal(runs[1], runs[0])
    assert_array_equal(runs[2], runs[0][:, :5])


def test_a_single_environment_is_the_batchs_and_passes_gymnasiums_checks():
    env, envs = gym.make("abreast/Quadruped-v0", config=REMEMBERING), batch(2)
    check_env(env.unwrapped, skip_render_check=True)
    assert_array_equal(env.reset(seed=4)[0], envs.reset(seed=[3, 4])[0][1])
    for action in actions(2, 8):
        one, many = env.step(action[1]), envs.step(action)
        assert_array_equal(one[0], many[0][1])
        assert_array_equal(one[4]["critic_obs"], many[4]["critic_obs"][1])
    assert one[0].dtype == one[4]["critic_obs"].dtype == np.float32


def test_nothing_of_an_old_episode_survives_an_autoreset():
    runs = []
    for seed in (0, 1):
        envs = batch(6, config=REMEMBERING | {"termination": ENDLESS})
        envs.reset(seed=0)
        roll(envs, actions(6, 9, seed))
        runs.append(roll(envs, actions(6, 8, seed=2)))
    assert_array_equal(*runs)


@pytest.mark.parametrize("clone", ["pickle", "deepcopy", "snapshot"])
@pytest.mark.parametrize(
    "own", [{}, {"observations": {"z": height}, "terminations": {"low": is_low}}]
)
def test_a_copy_goes_on_bit_for_bit(clone, own):
    envs = batch(5, **own)
    envs.reset(seed=0)
    roll(envs, actions(5, 14))
    if clone == "snapshot":
        twin = batch(5, **own)
        twin.restore(envs.snapshot())
    else:
        twin = copy.deepcopy(envs) if clone == "deepcopy" else pickle.loads(pickle.dumps(envs))
    assert_array_equal(twin.observation_flat, envs.observation_flat)
    assert twin.sim.model.to_mjcf() == envs.sim.model.to_mjcf()
    state, future = envs.snapshot(), roll(envs, actions(5, 14, 1))
    assert_array_equal(roll(twin, actions(5, 14, 1)), future)
    envs.restore(state)
    assert_array_equal(roll(envs, actions(5, 14, 1)), future)


def test_a_repeated_action_is_that_many_control_ticks():
    once, thrice = batch(3), batch(3, action_repeat=3)
    once.reset(seed=0), thrice.reset(seed=0)
    for action in actions(3, 2, size=0.3):
        steps = [once.step(action) for _ in range(3)]
        obs, reward, *_, info = thrice.step(action)
        assert_array_equal(obs, steps[-1][0])
        assert_allclose(reward, sum(step[1] for step in steps))
        assert_allclose(info["reward_torque"], sum(step[4]["reward_torque"] for step in steps))


def test_one_robot_that_diverges_is_truncated_alone():
    runs = []
    for kick in (0, 1e30):
        envs = batch(3, rewards={"height2": height})
        envs.reset(seed=0)
        envs.sim.qvel[1, 8] += kick
        *_, truncated, info = envs.step(np.zeros((3, 12)))
        runs.append(roll(envs, actions(3, 4)))
    assert list(truncated) == list(info["diverged"]) == [False, True, False]
    assert info["reward_height2"][1] == 0
    assert np.isfinite(info["critic_obs"]).all() and np.isfinite(runs[1]).all()
    assert_array_equal(runs[0][:, ::2], runs[1][:, ::2])


def test_a_same_step_reset_keeps_the_critics_last_observation():
    same, later = batch(2, autoreset_mode="SameStep"), batch(2)
    same.reset(seed=0), later.reset(seed=0)
    for action in actions(2, 9, size=0.1):
        info, last = same.step(action)[4], later.step(action)[4]
    assert_array_equal(info["final_info"]["critic_obs"], last["critic_obs"])
    assert_array_equal(info["critic_obs"], later.step(action)[4]["critic_obs"])


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
def test_own_terms_act_as_the_native_ones_that_they_copy(mode):
    def rate(view):
        return np.sum(view.critic_observation["joint_velocities"] * 0 + view.action**2, axis=1)

    groups = {"actor": {"command": {}}, "critic": {"joint_velocities": {}}}
    native = {name: terms | {"base_height": {}} for name, terms in groups.items()}
    native["termination"] = ENDLESS | {"height": 0.3, "grace": 0}
    native["reward"] = {"survival": 0, "height": 2}
    own = groups | {"termination": ENDLESS, "reward": {"survival": 0, "height": 0}}
    for config in (native, own):
        config["robot"] = {"height": 0.32}
    builtin = make(8, native, autoreset_mode=mode, max_episode_steps=7)
    custom = make(
        8,
        own,
        autoreset_mode=mode,
        max_episode_steps=7,
        rewards={"height": lambda view: 2 * (height(view) / 0.32 - 1) ** 2 + 0 * rate(view)},
        terminations={"low": is_low},
        observations={"base_height": height},
        critic_observations={"base_height": height},
    )
    assert custom.observation_space == builtin.observation_space
    assert custom.critic_layout.paths == builtin.critic_layout.paths
    assert_array_equal(custom.reset(seed=0)[0], builtin.reset(seed=0)[0])
    ends = 0
    for action in actions(8, 30):
        (*ours, info), (*theirs, expected) = custom.step(action), builtin.step(action)
        for got, wanted in zip(ours, theirs, strict=True):
            assert_allclose(got, wanted, atol=1e-12)
        assert_same_infos(info, expected)
        ends += theirs[2].sum()
    assert 0 < ends < 8 * 30


def assert_same_infos(info, expected):
    assert info.keys() == expected.keys()
    for key in (key for key in expected if key[0] != "_"):
        mask = expected[f"_{key}"]
        assert_array_equal(info[f"_{key}"], mask, key)
        if key == "final_info":
            assert_same_infos(info[key], expected[key])
        elif mask.any():
            assert_allclose(np.stack(info[key][mask]), np.stack(expected[key][mask]), atol=1e-12)


def test_own_terms_serve_a_single_environment():
    own = {"rewards": {"z": height}, "terminations": {"always": lambda view: height(view) > 0}}
    env = gym.make("abreast/Quadruped-v0", observations={"aim": lambda view: view.command}, **own)
    env.reset(seed=0)
    obs, reward, terminated, _, info = env.step(np.zeros(12))
    assert obs in env.observation_space and terminated is True and isinstance(reward, float)
    assert info["reward_z"] == env.unwrapped.sim.qpos[0, 2]
    assert_allclose(env.unwrapped.observation["aim"], env.unwrapped.command, atol=1e-7)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"rewards": {"one": lambda view: 1.0}}, r"rewards\['one'\] must have shape \(2,\)"),
        ({"rewards": {"bad": lambda view: height(view) * np.nan}}, "nan in environment 0"),
        ({"rewards": {"torque": height}}, "already has a term"),
        ({"observations": {"few": lambda view: np.zeros((1, 3))}}, r"shape \(2, 3\)"),
        ({"terminations": [is_low]}, "dict from names to functions"),
        ({"reward": {}}, "did you mean 'rewards'"),
    ],
)
def test_a_bad_term_is_named(keywords, message):
    with pytest.raises(ValueError, match=message):
        envs = batch(2, **keywords)
        envs.reset(seed=0)
        envs.step(np.zeros((2, 12)))
