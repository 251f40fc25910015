"""The native tasks as pure functions, against their Gymnasium environments."""

import copy
import dataclasses
import pickle
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from abreast import functional, tree
from abreast.functional._native import native_ids
from states import assert_same_states, random_actions
from walker import QUADRUPED

TASKS = [name for name in native_ids() if name != "abreast/Task-v0"]
SAMPLE = Path(__file__).parent / "samples/hopper-1.pickle"


def keywords_of(task):
    config = {"config": {"robot": {"file": str(QUADRUPED)}}} if "Locomotion" in task else {}
    return {"num_threads": 2, **config}


def make(task, batch_size=0, **keywords):
    return functional.make(task, batch_size, **keywords_of(task), **keywords)


def played(env, steps, seed=0):
    state = env.reset(seed)
    return env.rollout(state, random_actions(env, steps, *state.shape))[-1]


@pytest.mark.parametrize("task", TASKS)
def test_steps_have_the_bits_of_the_gymnasium_environment(task):
    env = make(task, 11, action_repeat=2, episode_length=5)
    envs = gym.make_vec(task, 11, action_repeat=2, max_episode_steps=5, **keywords_of(task))
    state, (obs, _) = env.reset(3), envs.reset(seed=3)
    assert np.array_equal(state.obs, obs) and obs.shape == (11, env.observation_size)
    ends = 0
    for action in random_actions(env, 14, 11):
        env.step(env.reset(7), action)  # The engine is left with other robots.
        state = env.step(state, action)
        obs, reward, terminated, truncated, info = envs.step(action)
        assert np.array_equal(state.obs, obs) and state.obs.dtype == obs.dtype
        assert np.array_equal(state.reward, reward)
        assert np.array_equal(state.done, terminated | truncated)
        assert np.array_equal(state.info["truncated"], truncated & ~terminated)
        assert np.array_equal(state.qp.qvel, envs.unwrapped.sim.qvel)
        reported = {**state.metrics, **state.info}
        for key in (key for key in info if key[0] != "_"):
            assert np.array_equal(reported[key], info[key]), key
        ends += state.done.sum()
    assert ends >= 22 and state.steps.max() <= 5


@pytest.mark.parametrize("task", TASKS)
def test_a_state_has_one_future_however_it_is_stored_batched_or_stepped(task):
    env = make(task, 5, episode_length=8)
    state, actions = played(env, 6), random_actions(env, 5, 5)
    before = copy.deepcopy(state)
    future = env.rollout(state, actions)
    assert future.shape == (5, 5) and future.done.any()
    assert_same_states(env.rollout(state, actions), future)
    assert_same_states(state, before)

    other, stepped = pickle.loads(pickle.dumps((env, state)))
    for action, expected in zip(actions, future, strict=True):
        assert_same_states(stepped := other.step(stepped, action), expected)
    for index in (3, slice(None, None, -2), np.array([4, 4, 0])):
        assert_same_states(env.rollout(state[index], actions[:, index]), future[:, index])
    tiled = env.rollout(state.tile(4), np.concatenate([actions] * 4, axis=1))
    assert_same_states(tiled[:, 15:], future)
    assert_same_states(env.step(future[:-1], actions[1:]), future[1:])


def test_an_unbatched_state_is_the_single_environment():
    env, single = make("abreast/Hopper-v5"), gym.make("abreast/Hopper-v5")
    state = env.step(env.reset(4), [0.1, 0.2, 0.3])
    single.reset(seed=4)
    obs, reward, *_ = single.step([0.1, 0.2, 0.3])
    assert np.array_equal(state.obs, obs) and state.reward == reward
    assert (state.shape, state.steps, state.done, state.qp.qpos.shape) == ((), 1, False, (6,))
    assert_same_states(make("abreast/Hopper-v5", 2).reset([9, 4])[1], env.reset(4))
    assert not np.array_equal(env.reset(None).obs, env.reset(None).obs)
    assert (env.episode_length, make("abreast/Reacher-v5").episode_length) == (1000, 50)


def test_nothing_in_a_state_can_be_changed():
    env = make("abreast/Quadruped-v0", 2, structured=True)
    state = played(env, 2)
    for one in (env.reset(0), state, state[:1], state.tile(2), copy.deepcopy(state)):
        for array in (one.rng, one.qp.qpos, one.obs["command"], one.done, *one.info.values()):
            with pytest.raises(ValueError, match="read-only"):
                array[0] = 0
        with pytest.raises(TypeError, match="replace"):
            one.metrics.update(more=1)
        with pytest.raises(dataclasses.FrozenInstanceError):
            one.reward = 1
    mine = np.ones(2)
    changed = state.replace(reward=mine)
    mine[:] = 5
    assert list(changed.reward) == [1, 1]


@pytest.mark.parametrize("task", ["abreast/Ant-v5", "abreast/Humanoid-v5", "abreast/Quadruped-v0"])
def test_a_replaced_qp_is_a_move_through_the_simulator(task):
    env, envs = make(task, 3), gym.make_vec(task, 3)
    actions = random_actions(env, 3, 3)
    state = env.step(env.reset(0), actions[0])
    envs.reset(seed=0)
    envs.step(actions[0])
    envs.sim.qpos[:, 0] += 100
    envs.sim.qvel[:, 1] += 0.5
    envs.sim.forward()
    moved = env.step(state.replace(qp=functional.QP(envs.sim.qpos, envs.sim.qvel)), actions[1])
    obs, reward, *_ = envs.step(actions[1])
    assert np.array_equal(moved.obs, obs) and np.array_equal(moved.reward, reward)
    assert np.abs(reward).max() < 50 and moved.qp.qpos[:, 0].min() > 99

    qvel = state.qp.qvel + np.array([[0], [1], [0]])
    pushed = env.step(state.replace(qp=state.qp.replace(qvel=qvel)), actions[1])
    assert_same_states(pushed[::2], env.step(state, actions[1])[::2])


def test_done_steps_and_added_keys_can_be_replaced():
    env = make("abreast/HalfCheetah-v5", 3, episode_length=10)
    state = played(env, 2)
    info = {**state.info, "goal": {"x": [1, 2, 3]}}
    state = state.replace(done=[True, False, False], steps=[2, 9, 2], info=info)
    after = env.rollout(state, np.zeros((2, 3, 6)))
    assert after.steps.tolist() == [[0, 10, 3], [1, 0, 4]]
    assert after.info["truncated"].tolist() == [[False, True, False], [False] * 3]
    assert after.info["goal"]["x"].tolist() == [[1, 2, 3]] * 2
    assert np.array_equal(after.obs[0, 0], env.reset(state.rng[0]).obs)


def test_tiled_copies_share_their_noise_unless_they_are_seeded():
    env = make("abreast/Quadruped-v0")
    state, still = played(env, 2), np.zeros((4, 12))
    assert len(np.unique(env.step(state.tile(4), still).obs, axis=0)) == 1
    apart = env.step(state.tile(4, seed=1), still)
    assert len(np.unique(apart.obs, axis=0)) == 4
    # The sensors' noise differs, but the robot and its randomised masses are the same.
    assert np.array_equal(apart.qp.qvel[3], env.step(state, still[0]).qp.qvel)


def test_a_diverged_robot_is_truncated_and_then_starts_again():
    env = make("abreast/Ant-v5", 2)
    state = env.reset(0)
    wild = state.replace(qp=state.qp.replace(qvel=state.qp.qvel * [[1], [1e30]]))
    after = env.rollout(wild, np.zeros((2, 2, 8)))
    assert after.info["diverged"].tolist() == after.done.tolist() == [[False, True], [False, False]]
    assert np.abs(after.qp.qvel[1]).max() < 20


def test_mistakes_are_named():
    env = make("abreast/HalfCheetah-v5", 2)
    state, action = env.reset(0), np.zeros((2, 6))
    bad = np.zeros((3, 2, 6))
    bad[2, 1, 4] = np.inf
    bare = functional.State(rng=state.rng, qp=state.qp, obs=state.obs)
    lost = state.replace(qp=state.qp.replace(qpos=state.qp.qpos * np.nan))
    short = state.replace(qp=state.qp.replace(qvel=action))
    for call, message in [
        (lambda: env.step(state, action[0]), r"\(2, 6\), not \(6,\)"),
        (lambda: env.step(state, bad[2]), "environment 1 is inf at index 4"),
        (lambda: env.rollout(state, bad), "environment 1 at step 2 is inf at index 4"),
        (lambda: env.rollout(state, bad[:0]), "at least one step"),
        (lambda: env.rollout(state, np.broadcast_to(np.float32(0), (9, 2, 5))), r"\(9, 2, 6\)"),
        (lambda: env.step(action, state), "expected a State"),
        (lambda: env.step(state[:0], action[:0]), "no environments"),
        (lambda: env.step(bare, action), "not from this task"),
        (lambda: env.step(make("abreast/Walker2d-v5", 2).reset(0), action), "another model"),
        (lambda: env.step(lost, action), r"qpos\[0\] of environment 0 is not finite"),
        (lambda: env.step(short, action), "qvel must have 9 values"),
        (lambda: env.reset([1, 2, 3]), "a seed for each"),
        (lambda: env.reset(-1), "seed"),
        (lambda: make("abreast/Ant-v5", 2).reset(np.ones(2, np.uint64)), "seeds as a list"),
        (lambda: state.replace(qpos=0), "no field 'qpos'"),
        (lambda: state.replace(qp=state[0].qp), r"qpos has shape \(9,\)"),
        (lambda: state.replace(info={"a": np.zeros(3)}), r"info\['a'\] has shape \(3,\)"),
        (lambda: state.replace(rng=0), "uint64"),
        (lambda: state.tile(0), "count=0"),
        (lambda: make("CartPole-v1"), "no native task"),
        (lambda: make("abreast/Ant-v5", -1), "batch_size"),
        (lambda: make("abreast/Ant-v5", 10**12), "memory"),
        (lambda: make("abreast/Ant-v5", episode_length=0), "episode_length"),
        (lambda: make("abreast/Ant-v5", num_envs=2), "use batch_size"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    assert env.step(state, action).steps.tolist() == [1, 1]


def test_a_task_file_can_be_named_by_its_path(write):
    path = write("dog.toml", f"version = 1\n[robot]\nfile = '{QUADRUPED}'")
    assert_same_states(functional.make(path).reset(0), make("abreast/Locomotion-v0").reset(0))


def test_a_state_of_format_1_opens_and_steps():
    state, env = pickle.loads(SAMPLE.read_bytes()), make("abreast/Hopper-v5", 2)
    assert state.steps.tolist() == [10, 10]
    expected = env.step(played(env, 10), np.ones((2, 3))).obs
    np.testing.assert_allclose(env.step(state, np.ones((2, 3))).obs, expected, atol=1e-3)
    # As if a later release had laid out the warm start differently.
    shorter = state.replace(_rest=state._rest[:, :-4])
    np.testing.assert_allclose(env.step(shorter, np.ones((2, 3))).obs, expected, atol=1e-3)


def test_discrete_actions_are_whole_numbers_with_or_without_an_axis():
    env = make("abreast-seals/CartPole-v0")
    state = env.reset(0)
    assert_same_states(env.step(state, 1), env.step(state, [1.0]))
    assert env.step(state, 0).qp.qvel[0] < state.qp.qvel[0] < env.step(state, 1).qp.qvel[0]
    for action in (2, 0.5, np.nan):
        with pytest.raises(ValueError, match="whole number from 0 to 1"):
            env.step(state, action)
    with pytest.raises(ValueError, match="no native task"):
        make("abreast-seals/Sort-v0")


@pytest.mark.parametrize("batch_size", [0, 3])
def test_stacked_states_are_one_state_that_steps_as_its_parts(batch_size):
    env = make("abreast/Quadruped-v0", batch_size)
    states = [played(env, 2, seed) for seed in range(2)]
    stacked = tree.stack([{"state": state} for state in states])["state"]
    assert stacked.shape == (2, *states[0].shape)
    actions = random_actions(env, *stacked.shape)
    afterwards = tree.unstack(env.step(stacked, actions))
    for state, action, after in zip(states, actions, afterwards, strict=True):
        assert_same_states(after, env.step(state, action))
    with pytest.raises(ValueError, match="expected a State in each nest, got int"):
        tree.stack([1, states[0]])
    with pytest.raises(ValueError, match="must keep one shape"):
        tree.stack([states[0], stacked])
