"""A native rollout gives what a Python loop over the same policy and environments gives."""

import os
import signal
import threading

import gymnasium as gym
import numpy as np
import pytest
import torch
from torch import nn

import abreast


def make(task="Hopper-v5", num_envs=19, seed=3, **keywords):
    keywords = {"max_episode_steps": 17, "num_threads": 2, **keywords}
    envs = gym.make_vec(f"abreast/{task}", num_envs, **keywords)
    envs.reset(seed=seed)
    return envs


def policy_for(envs, core=None, log_std=-0.5):
    torch.manual_seed(0)
    (actions,) = envs.single_action_space.shape
    middle = nn.Tanh() if core is None else core(16, 16)
    module = nn.Sequential(nn.Linear(envs.layout.size, 16), middle, nn.Linear(16, actions))
    spread = None if log_std is None else np.linspace(log_std, log_std + 0.5, actions)
    return abreast.Policy.from_torch(module, envs, log_std=spread)


def assert_same(first, second):
    flat = [abreast.tree.flatten_with_path(batch) for batch in (first, second)]
    for (path, a), (other, b) in zip(*flat, strict=True):
        assert path == other
        np.testing.assert_array_equal(a, b, err_msg=str(path))


@pytest.mark.parametrize("task", ["Hopper-v5", "Quadruped-v0"])
@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
def test_replaying_the_actions_gives_the_same_steps(task, mode):
    envs, replay = make(task, autoreset_mode=mode), make(task, autoreset_mode="SameStep")
    batch = abreast.rollout(envs, policy_for(envs, log_std=0.5), 40)
    obs, info = replay.reset(seed=3)
    for t, row in enumerate(batch):
        np.testing.assert_array_equal(row.obs, obs)
        if "critic_obs" in info:
            np.testing.assert_array_equal(row.critic_obs, info["critic_obs"])
        obs, reward, terminated, truncated, info = replay.step(row.action)
        assert_same([row.reward, row.terminated, row.truncated], [reward, terminated, truncated])
        for i, ended in enumerate(terminated | truncated):
            own = info["final_info"] if ended else info
            kept = ended or t == 39
            final = info["final_obs"][i] if ended else obs[i]
            np.testing.assert_array_equal(row.final_obs[i], final * kept)
            if "critic_obs" in info:
                np.testing.assert_array_equal(row.final_critic_obs[i], own["critic_obs"][i] * kept)
            for key, values in row.info.items():
                np.testing.assert_array_equal(values[i], own[key][i])
    assert batch.truncated.any() and (batch.terminated.any() or task != "Hopper-v5")
    np.testing.assert_array_equal(envs.observation_flat, obs)


@pytest.mark.parametrize("core", [None, nn.GRU, nn.LSTM])
def test_deterministic_actions_are_the_policys_and_memory_ends_with_the_episode(core):
    envs = make()
    policy = policy_for(envs, core)
    batch = abreast.rollout(envs, policy, 40, deterministic=True)
    for i in (0, 18):
        memory = policy.initial_state()
        for row in batch:
            action, memory = policy.step(row.obs[i], memory)
            np.testing.assert_array_equal(row.action[i], action)
            if row.terminated[i] or row.truncated[i]:
                memory = policy.initial_state()


def test_samples_are_gaussian_and_their_density_is_right():
    envs = make(num_envs=256, obs_dtype="float32")
    policy = policy_for(envs)
    batch = abreast.rollout(envs, policy, 64)
    torch.manual_seed(0)
    module = nn.Sequential(nn.Linear(11, 16), nn.Tanh(), nn.Linear(16, 3)).requires_grad_(False)
    gaussian = torch.distributions.Normal(
        module(torch.from_numpy(batch.obs)), torch.linspace(-0.5, 0, 3).exp()
    )
    sample = torch.from_numpy(batch.sample)
    assert sample.data_ptr() == batch.sample.ctypes.data
    np.testing.assert_allclose(batch.log_prob, gaussian.log_prob(sample).sum(-1), atol=1e-4)
    np.testing.assert_array_equal(batch.action, batch.sample.clip(-1, 1))

    noise = ((sample - gaussian.mean) / gaussian.stddev).numpy()
    assert abs(noise.mean()) < 0.02 and abs(noise.var() - 1) < 0.03
    assert abs((noise**4).mean() - 3) < 0.2
    for axis in range(3):  # over time, robots and joints
        assert abs((noise * np.roll(noise, 1, axis)).mean()) < 0.02
    assert len(np.unique(noise.round(5).reshape(-1, 3), axis=0)) == 64 * 256


def test_threads_batch_size_and_splitting_change_no_bit():
    envs = make(num_envs=70)
    policy = policy_for(envs, nn.LSTM)
    whole = abreast.rollout(envs, policy, 30)
    few = make(num_envs=5, num_threads=1)
    first = abreast.rollout(few, policy, 12)
    second = abreast.rollout(few, policy, 18, memory=first.memory[-1])
    assert_same(whole[12:, :5], second)
    assert not np.array_equal(
        abreast.rollout(make(seed=4), policy, 1).sample, whole.sample[:1, :19]
    )


def test_an_episode_that_a_step_left_ended_restarts_first():
    envs = make(max_episode_steps=1)
    final = envs.step(np.zeros(envs.action_space.shape))[0]
    batch = abreast.rollout(envs, policy_for(envs), 1)
    assert batch.truncated.all() and (batch.obs[0] != final).any(axis=1).all()


def test_structured_observations_stay_structured_and_outlive_the_environment():
    envs, flat = make(structured=True), make()
    batch = abreast.rollout(envs, policy_for(flat), 5)
    envs.close()
    expected = abreast.rollout(flat, policy_for(flat), 5).obs
    np.testing.assert_array_equal(flat.layout.flatten(batch.obs), expected)


def test_mistakes_are_named_and_move_no_robot():
    envs = make()
    policy, before = policy_for(envs), envs.snapshot()
    for cause, arguments, keywords in [
        ("observation has 17 values", (envs, policy_for(make("Walker2d-v5")), 5), {}),
        ("no log_std", (envs, policy_for(envs, log_std=None), 5), {}),
        ("steps", (envs, policy, 0), {}),
        ("GB of memory", (envs, policy, 2**31 - 1), {}),
        ("memory", (envs, policy, 5), {"memory": np.zeros((2, 3))}),
        ("without wrappers", (gym.wrappers.vector.ClipAction(envs), policy, 5), {}),
        ("abreast.Policy", (envs, np.tanh, 5), {}),
    ]:
        with pytest.raises(ValueError, match=cause):
            abreast.rollout(*arguments, **keywords)
    assert envs.snapshot() == before
    with pytest.raises(gym.error.ResetNeeded):
        abreast.rollout(gym.make_vec("abreast/Hopper-v5", 2), policy, 5)


def test_ctrl_c_stops_a_long_rollout():
    envs = make("Humanoid-v5", 1, action_repeat=50, fixed_horizon=True)
    policy = policy_for(envs)
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        abreast.rollout(envs, policy, 100_000)
    envs.reset(seed=0)
    assert np.isfinite(abreast.rollout(envs, policy, 2).reward).all()
