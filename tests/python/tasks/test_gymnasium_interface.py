"""Gymnasium's checker, wrappers and autoreset modes, and Abreast's own keywords."""

import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector

from mirror import TASKS, assert_identical, random_actions, run


@pytest.mark.filterwarnings("ignore:.*(infinity|normalized)")
@pytest.mark.parametrize("structured", [False, True])
@pytest.mark.parametrize("task", TASKS)
def test_check_env_passes(task, structured):
    check_env(
        gym.make(f"abreast/{task}-v5", structured=structured).unwrapped, skip_render_check=True
    )


def masked(info):
    """Only what the masks vouch for: Gymnasium leaves out a key that no environment gave."""
    values = {}
    for key, value in info.items():
        if key.startswith("_") or not info[f"_{key}"].any():
            continue
        mask = info[f"_{key}"]
        values[f"_{key}"] = mask
        values[key] = masked(value) if isinstance(value, dict) else np.stack(value[mask])
    return {key: value for key, value in values.items() if "diverged" not in key}


@pytest.mark.parametrize("mode", list(AutoresetMode))
@pytest.mark.parametrize("task", ["Hopper", "Humanoid", "InvertedDoublePendulum"])
def test_the_native_batch_equals_gymnasiums_own_vectoriser_over_single_envs(task, mode):
    name, rng = f"abreast/{task}-v5", np.random.default_rng(0)
    native = gym.make_vec(name, 5, autoreset_mode=mode, max_episode_steps=20)
    looped = gym.make_vec(name, 5, "sync", {"autoreset_mode": mode}, max_episode_steps=20)
    assert native.metadata["autoreset_mode"] is mode
    assert native.observation_space == looped.observation_space

    def both(call):
        ours, theirs = call(native), call(looped)
        assert_identical((*ours[:-1], masked(ours[-1])), (*theirs[:-1], masked(theirs[-1])))
        return ours

    both(lambda envs: envs.reset(seed=[3, 1, 4, 1, 5]))
    ends = 0
    for _ in range(70):
        actions = random_actions(rng, native.action_space)
        _, _, terminated, truncated, _ = both(lambda envs, actions=actions: envs.step(actions))
        ended = terminated | truncated
        ends += ended.sum()
        if mode is AutoresetMode.DISABLED and ended.any():
            both(lambda envs, ended=ended: envs.reset(options={"reset_mask": ended}))
    assert ends >= 15


def test_episode_statistics_normalisation_and_torch_work_on_top():
    envs = gym.make_vec("abreast/InvertedPendulum-v5", 8)
    envs = vector.RecordEpisodeStatistics(envs)
    envs = vector.NumpyToTorch(vector.NormalizeReward(vector.NormalizeObservation(envs)))
    envs.reset(seed=0)
    episodes = 0
    for _ in range(50):
        obs, _, terminated, _, info = envs.step(torch.ones(8, 1))
        assert isinstance(obs, torch.Tensor) and obs.isfinite().all()
        if terminated.any():
            episodes += int(terminated.sum())
            # One point for each step but the last, and none for the step that only resets.
            assert (info["episode"]["r"] == info["episode"]["l"] - 1)[terminated].all()
    assert episodes > 20


def test_structured_observations_are_views_of_the_flat_one():
    flat, named = (gym.make_vec("abreast/Ant-v5", 3, structured=s) for s in (False, True))
    expected, obs = run(flat, 5)[-1][0], run(named, 5)[-1][0]
    assert list(obs) == ["qpos", "qvel", "cfrc_ext"]
    assert obs in named.observation_space
    assert np.array_equal(np.hstack(list(obs.values())), expected)
    assert all(np.shares_memory(leaf, named.observation_flat) for leaf in obs.values())
    assert np.shares_memory(flat.observation["qvel"], expected)
    assert not expected.flags.owndata


def test_float32_observations_are_the_rounded_ones():
    wide, narrow = (gym.make_vec("abreast/Humanoid-v5", 3, obs_dtype=d) for d in (None, np.float32))
    assert narrow.single_observation_space.dtype == np.float32
    assert_identical(run(wide, 5)[-1][0].astype(np.float32), run(narrow, 5)[-1][0])


def test_repeated_actions_add_rewards_and_stop_at_the_episodes_end():
    repeated = gym.make_vec("abreast/Hopper-v5", 20, action_repeat=4, autoreset_mode="Disabled")
    repeated.reset(seed=list(range(20)))
    actions = random_actions(np.random.default_rng(0), repeated.action_space)
    results = [repeated.step(actions) for _ in range(10)]
    cut_short = 0
    for i in range(20):
        single = gym.make("abreast/Hopper-v5")
        single.reset(seed=i)
        for obs, reward, terminated, _, info in results:
            steps = [single.step(actions[i])]
            while len(steps) < 4 and not steps[-1][2]:
                steps.append(single.step(actions[i]))
            assert np.array_equal(obs[i], steps[-1][0]) and terminated[i] == steps[-1][2]
            assert reward[i] == sum(step[1] for step in steps)
            assert info["reward_ctrl"][i] == sum(step[4]["reward_ctrl"] for step in steps)
            cut_short += len(steps) < 4
    assert cut_short > 0


def test_a_fixed_horizon_never_terminates_and_pays_no_bonus_while_unhealthy():
    envs = gym.make_vec("abreast/Walker2d-v5", 8, fixed_horizon=True, max_episode_steps=100)
    steps = run(envs, 100)[1:]
    assert not any(step[2].any() for step in steps)
    assert [step[3].all() for step in steps] == [False] * 99 + [True]
    assert (steps[0][4]["reward_survive"] == 1).all() and not steps[-1][4]["reward_survive"].any()


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"seed": 1}, "give it to reset"),
        ({"ctrl_cost_wieght": 1}, 'did you mean "ctrl_cost_weight"'),
        ({"healthy_z_range": 1}, "healthy_z_range must be two numbers"),
        ({"healthy_reward": [1, 2, 3]}, "healthy_reward"),
        ({"frame_skip": 0}, "frame_skip"),
        ({"main_body": "nose"}, 'a body called "nose"'),
        ({"precision": "float16"}, "precision"),
        ({"obs_dtype": int}, "obs_dtype"),
        ({"num_threads": 0}, "num_threads"),
        ({"action_repeat": 0}, "action_repeat"),
        ({"autoreset_mode": "sometimes"}, "autoreset_mode"),
        ({"xml_file": "inverted_pendulum.xml"}, "degrees of freedom"),
        ({"xml_file": "absent.xml"}, "absent.xml"),
    ],
)
def test_a_bad_keyword_is_named(keywords, message):
    with pytest.raises(ValueError, match=message):
        gym.make_vec("abreast/Ant-v5", 2, **keywords)


def test_stepping_imports_no_optional_package():
    script = """
import sys, gymnasium as gym, abreast
envs = gym.make_vec("abreast/Ant-v5", 2)
envs.reset()
envs.step(envs.action_space.sample())
assert not {"mujoco", "torch", "jax", "h5py", "matplotlib", "viser"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True)
