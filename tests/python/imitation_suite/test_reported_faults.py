"""Faults that users of seals have reported."""

import os
import subprocess
import sys
import typing

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy

from abreast import seals
from abreast.adapters import SB3VecEnv
from robot_files import GYMNASIUM


def absorbing_observations(env):
    found = set()
    for seed in range(4):
        obs, _ = env.reset(seed=seed)
        for _ in range(199):
            obs, reward, *_ = env.step(2 if obs[1] >= 0 else 0)
        assert reward == 0
        found.add(tuple(obs))
    return found


@pytest.mark.parametrize(
    "make",
    [
        lambda **keywords: gym.make("abreast-seals/MountainCar-v0", **keywords),
        lambda **keywords: seals.AbsorbAfterDoneWrapper(gym.make("MountainCar-v0"), **keywords),
    ],
)
def test_episodes_can_share_one_absorbing_state(make):
    assert len(absorbing_observations(make())) > 1
    assert absorbing_observations(make(absorb_obs=(0.6, 0))) == {(np.float32(0.6), 0)}


def test_a_policy_saved_on_plain_cart_pole_loads_and_trains_on(tmp_path):
    plain = PPO("MlpPolicy", "CartPole-v1", n_steps=16, batch_size=16, n_epochs=1, seed=0)
    plain.save(tmp_path / "policy")
    env = gym.make("abreast-seals/CartPole-v0")
    with pytest.raises(ValueError, match="spaces do not match"):
        PPO.load(tmp_path / "policy", env)
    spaces = {"observation_space": env.observation_space}
    loaded = PPO.load(tmp_path / "policy", env, custom_objects=spaces)

    obs = np.random.default_rng(0).normal(size=(100, 4)).astype(np.float32)
    actions = loaded.predict(obs, deterministic=True)[0]
    assert np.array_equal(actions, plain.predict(obs, deterministic=True)[0])
    assert loaded.learn(16).num_timesteps == 16


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
def test_an_evaluation_in_mid_episode_leaves_reported_lengths_exact(mode):
    venv = SB3VecEnv(gym.make_vec("abreast-seals/CartPole-v0", 2, autoreset_mode=mode))

    class Idle:
        def predict(self, obs, **keywords):
            return np.zeros(len(obs), int), None

    def reported(steps):
        infos = [info for _ in range(steps) for info in venv.step(np.zeros(2, int))[3]]
        return [info["episode"]["l"] for info in infos if "episode" in info]

    venv.reset()
    assert reported(48) == []
    assert evaluate_policy(Idle(), venv, 2, return_episode_rewards=True)[1] == [500, 500]
    assert reported(548) == [500, 500]


@pytest.mark.parametrize("name", ["CartPole-v0", "MountainCar-v0", "Hopper-v1"])
def test_a_reset_restarts_the_time_limit_of_just_the_environments_that_it_names(name):
    envs = gym.make_vec(f"abreast-seals/{name}", 2, max_episode_steps=20)
    actions = np.zeros(envs.action_space.shape)
    envs.reset(seed=0)
    for _ in range(8):
        envs.step(actions)
    envs.reset(options={"reset_mask": np.array([True, False])})
    ends = np.array([envs.step(actions)[3] for _ in range(20)])
    assert np.argwhere(ends).tolist() == [[11, 1], [19, 0]]
    # No filler step is left over from the episode that has just ended.
    envs.reset()
    assert [envs.step(actions)[3].all() for _ in range(20)] == [False] * 19 + [True]


def test_swimmers_old_file_still_loads(write):
    text = (GYMNASIUM / "swimmer.xml").read_text()
    old = write("swimmer.xml", text.replace("<option ", '<option collision="predefined" '))
    assert "predefined" in old.read_text()
    envs = [gym.make("abreast-seals/Swimmer-v1", **given) for given in ({}, {"xml_file": old})]
    np.testing.assert_equal(*[(env.reset(seed=0), env.step([1, -1])) for env in envs])


BARE = """
import sys

ALLOWED = {"abreast", "gymnasium", "numpy", "cloudpickle", "typing_extensions", "tomli"}
ALLOWED |= {"farama_notifications", "safetensors", "tqdm", *sys.stdlib_module_names}

class Bare:
    def find_spec(self, name, path, target=None):
        if name.partition(".")[0] not in ALLOWED and not name.startswith("_"):
            raise ModuleNotFoundError(name, name=name)

sys.meta_path.insert(0, Bare())
import abreast, gymnasium as gym

assert "abreast.seals" not in sys.modules
for name in ("Swimmer-v1", "CartPole-v0", "NoisyObs-v0"):
    abreast.testing.check_seeding(gym.make(f"abreast-seals/{name}"))
abreast.testing.check_model_methods(abreast.seals.SortEnv())
try:
    gym.make("abreast-seals/Pong-v5")
except ImportError as error:
    print(error)
"""


def test_nothing_optional_is_needed_but_for_atari():
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    printed = subprocess.check_output([sys.executable, "-c", BARE], env=environment, text=True)
    assert 'pip install ".[atari]"' in printed


def test_properties_have_the_types_that_they_declare():
    env = gym.make("abreast-seals/Random-v0").unwrapped
    env.reset(seed=0)
    for name in ("obs_dtype", "obs_dim", "state_dim", "action_dim", "n_actions_taken"):
        declared = typing.get_type_hints(getattr(type(env), name).fget)["return"]
        assert isinstance(getattr(env, name), typing.get_origin(declared) or declared), name
    assert env.obs_dtype == np.float32
