"""What Gymnasium's environments offer beside `reset` and `step`, and what its wrappers assume."""

import copy
import gc
import sys

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers import TransformObservation
from gymnasium.wrappers.vector import VectorizeTransformObservation
from numpy.testing import assert_allclose, assert_array_equal

import abreast
from mirror import TASKS

MAKERS = [gym.make, lambda name, **keywords: gym.make_vec(name, 3, **keywords)]


@pytest.mark.parametrize("name", ["abreast/Ant-v5", "abreast/Quadruped-v0"])
@pytest.mark.parametrize("make", MAKERS)
def test_np_random_governs_the_starts(make, name):
    env, other = make(name), make(name)
    twin = copy.deepcopy(env)
    first, second = env.reset()[0], env.reset()[0]
    assert_array_equal(twin.reset()[0], first)
    assert not np.array_equal(other.reset()[0], first)
    assert_array_equal(other.reset(seed=env.unwrapped.np_random_seed)[0], first)
    assert_array_equal(other.reset()[0], second)

    starts = []
    for one in (env, other):
        one.unwrapped.np_random = np.random.default_rng(4)
        starts.append([one.reset()[0], one.reset()[0]])
    assert_array_equal(*starts)
    assert not np.array_equal(*starts[0])


def test_a_restored_stream_goes_on_at_a_reset_without_a_seed():
    env, other = (gym.make("abreast/Hopper-v5").unwrapped for _ in range(2))
    env.reset(seed=1)
    other.restore(env.snapshot())
    assert_array_equal(other.reset()[0], env.reset()[0])


@pytest.mark.parametrize("name", [f"{name}-v5" for name in TASKS])
def test_attributes_equal_gymnasiums(name):
    hidden = {"include_cfrc_ext_in_observation": False} if name.startswith(("Ant", "Hum")) else {}
    ours, theirs = (gym.make(f"{space}{name}", **hidden).unwrapped for space in ("abreast/", ""))
    assert_allclose(ours.init_qpos, theirs.init_qpos, atol=1e-12)
    assert_array_equal(ours.init_qvel, theirs.init_qvel)
    structures = [getattr(env, "observation_structure", {}) for env in (ours, theirs)]
    assert list(structures[0].items()) == list(structures[1].items())
    theirs.reset(seed=0)
    ours.set_state(theirs.data.qpos, theirs.data.qvel)
    assert_allclose(ours.state_vector(), theirs.state_vector())
    for body in filter(None, ours.sim.model.body_names):
        assert_allclose(ours.get_body_com(body), theirs.get_body_com(body), atol=1e-5)


def test_an_edited_start_state_holds_for_every_kind_of_reset():
    envs = gym.make_vec("abreast/Hopper-v5", 2, reset_noise_scale=0, max_episode_steps=1)
    envs.init_qpos[1] = 2
    envs.reset()
    assert envs.sim.qpos[:, 1].tolist() == [2, 2]
    envs.init_qvel = np.arange(6)
    envs = copy.deepcopy(envs)
    for _ in range(2):
        envs.step(np.zeros((2, 3)))
    assert_array_equal(envs.state_vector()[1], [0, 2, 0, 0, 0, 0, *range(6)])
    envs.init_qvel[0] = np.nan
    with pytest.raises(ValueError, match="init_qvel"):
        envs.reset()
    assert not hasattr(gym.make_vec("abreast/Quadruped-v0"), "init_qpos")


def test_the_ants_velocity_is_that_of_get_body_com():
    env = gym.make("abreast/Ant-v5").unwrapped
    env.reset(seed=0)
    start, saved = env.get_body_com("torso"), env.snapshot()
    info = env.step(np.ones(8))[-1]
    velocity = (env.get_body_com("torso") - start) / env.dt
    assert velocity[:2].tolist() == [info["x_velocity"], info["y_velocity"]]
    env.restore(saved)
    assert_allclose(env.get_body_com("torso"), start, atol=1e-6)
    with pytest.raises(KeyError, match="torso"):
        env.get_body_com("trunk")


@pytest.mark.parametrize("name", ["Ant", "Hopper", "Humanoid", "Walker2d"])
def test_a_reward_adds_its_parts_in_gymnasiums_order(name):
    envs = gym.make_vec(f"abreast/{name}-v5", 32)
    envs.reset(seed=0)
    envs.action_space.seed(0)
    for _ in range(15):
        _, reward, _, _, info = envs.step(envs.action_space.sample())
        costs = info["reward_ctrl"] + info.get("reward_contact", 0)
        assert_array_equal(reward, (info["reward_forward"] + info["reward_survive"]) + costs)


@pytest.mark.parametrize("mode", ["NextStep", "Disabled"])
@pytest.mark.parametrize("name", ["Ant-v5", "Quadruped-v0"])
def test_a_wrapper_that_edits_observations_in_place_sees_each_row_unedited(name, mode):
    inner = gym.make_vec(f"abreast/{name}", 3, autoreset_mode=mode)
    envs = VectorizeTransformObservation(
        inner, TransformObservation, func=lambda row: row + 1, observation_space=None
    )
    envs.reset(seed=0)
    shown = envs.step(np.ones(envs.action_space.shape))[0].copy()
    for _ in range(2):
        after = envs.reset(options={"reset_mask": np.array([False, True, False])})[0]
        assert_array_equal(after[::2], shown[::2])
        inner.restore(inner.snapshot())


@pytest.mark.parametrize("keywords", [{}, {"width": 64}])
def test_only_drawing_needs_mujoco(monkeypatch, keywords):
    monkeypatch.setitem(sys.modules, "mujoco", None)
    env = gym.make("abreast/Hopper-v5", render_mode="rgb_array", **keywords)
    env.reset()
    env.step(np.zeros(3))
    with pytest.raises(ImportError, match=r"\[render\]"):
        env.render()


def test_a_wrapper_that_refuses_its_arguments_leaves_the_batch_open(monkeypatch):
    # Gymnasium did this before 1.3.
    monkeypatch.setattr(gym.vector.VectorWrapper, "__del__", lambda self: self.close(), False)
    envs = gym.make_vec("abreast/Hopper-v5", 2)
    with pytest.raises(ValueError, match="infinite"):
        abreast.wrappers.NormalizeObservation(envs)
    gc.collect()
    envs.reset()
