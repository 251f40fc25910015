"""Converting a network that was trained under wrappers, or whose arguments have unusual names."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from stable_baselines3 import PPO
from stable_baselines3.common import vec_env

from abreast import Controller, Policy, RunningMoments, wrappers
from abreast.adapters import SB3VecEnv


def standardized(name="Hopper-v5", **keywords):
    inner = gym.make_vec(f"abreast/{name}", 8, **keywords)
    envs = wrappers.StandardizeObservation(inner, epsilon=0.01, limit=1.5)
    envs.reset(seed=0)
    for _ in range(5):
        seen = envs.step(np.full(envs.action_space.shape, 0.5))[0]
    return envs, envs.layout.flatten(seen), inner.observation_flat


@pytest.mark.parametrize("passes_statistics", [False, True])
@pytest.mark.parametrize("structured", [False, True])
def test_the_standardizing_wrappers_statistics_go_into_the_file(structured, passes_statistics):
    envs, seen, raw = standardized("Quadruped-v0", structured=structured)
    actor = torch.nn.Linear(45, 12)
    outer = gym.wrappers.vector.RecordEpisodeStatistics(wrappers.FlattenObservation(envs))
    normalizer = envs.statistics if passes_statistics else None
    policy = Policy.from_torch(actor, outer, normalizer=normalizer)
    assert_allclose(policy(raw), actor(torch.tensor(seen)).detach().clip(-1, 1), atol=1e-5)
    assert policy.layout == envs.unwrapped.layout and not envs.statistics.frozen
    Controller(policy, envs.unwrapped.sim.model.joint_names[1:])


def test_from_sb3_takes_them_too():
    envs, seen, raw = standardized()
    model = PPO("MlpPolicy", SB3VecEnv(envs), n_steps=8)
    expected = model.predict(seen, deterministic=True)[0]
    assert_allclose(Policy.from_sb3(model)(raw), expected, atol=1e-5)


def test_statistics_that_a_policy_cannot_hold_are_warned_of():
    envs, *_ = standardized()
    with pytest.warns(UserWarning, match="StandardizeObservation, because StackObservation"):
        Policy.from_torch(torch.nn.Linear(22, 3), wrappers.StackObservation(envs, 2))
    with pytest.warns(UserWarning, match="another normaliser"):
        Policy.from_torch(torch.nn.Linear(11, 3), envs, normalizer=RunningMoments(11))


class Changing(vec_env.VecEnvWrapper):
    def __init__(self, venv, observe=np.asarray, act=np.asarray):
        super().__init__(venv)
        self.observe, self.act, self.rewards = observe, act, []

    def reset(self):
        return self.observe(self.venv.reset())

    def step_async(self, actions):
        self.venv.step_async(self.act(actions))

    def step_wait(self):
        observation, reward, done, infos = self.venv.step_wait()
        self.rewards.append(reward)
        return self.observe(observation), 2 * reward, done, infos


def hoppers():
    return SB3VecEnv(gym.make_vec("abreast/Hopper-v5", 2))


def test_wrappers_that_change_neither_observations_nor_actions_convert():
    logging = Changing(vec_env.VecNormalize(hoppers()))
    venv = vec_env.VecNormalize(vec_env.VecFrameStack(logging, 1), norm_obs=False)
    model = PPO("MlpPolicy", venv, n_steps=32)
    seen = venv.reset()
    policy = Policy.from_sb3(model)
    expected = model.predict(seen, deterministic=True)[0]
    assert_allclose(policy(logging.venv.get_original_obs()), expected, atol=1e-5)
    assert logging.rewards == []


@pytest.mark.parametrize("change", [{"observe": lambda x: x.clip(-100, 100)}, {"act": np.tanh}])
def test_any_other_is_refused_with_the_way_around_it(change):
    model = PPO("MlpPolicy", Changing(hoppers(), **change), n_steps=32)
    with pytest.raises(ValueError, match=r"wrapper Changing.*env="):
        Policy.from_sb3(model)


class Recurrent(torch.nn.Module):
    def __init__(this):
        super().__init__()
        this.cell = torch.nn.GRUCell(11, 3)

    def forward(this, state, memory):
        return this.cell(state, memory)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_no_arguments_name_matters():
    env, module = gym.make("abreast/Hopper-v5"), Recurrent()
    scripted = Policy.from_torch(torch.jit.script(module), env, state=torch.zeros(1, 3))
    expected = module(torch.ones(1, 11), torch.zeros(1, 3))[0].detach()
    assert_allclose(scripted.step(np.ones(11), np.zeros(3))[0], expected, atol=1e-5)
