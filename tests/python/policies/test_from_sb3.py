import gymnasium as gym
import numpy as np
import pytest
import torch
from stable_baselines3 import A2C, DQN, PPO, SAC, TD3
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecMonitor, VecNormalize

from abreast import Policy
from abreast.adapters import SB3VecEnv

SMALL = {"net_arch": [16, 8]}
OFF_POLICY = {"buffer_size": 10}


def assert_acts_alike(policy, model, venv):
    """In the environment, where the policy is given what the model's VecNormalize is given."""
    venv.training = False
    envs, obs, actions = venv.unwrapped.envs, venv.reset(), []
    for _ in range(5):
        actions.append(model.predict(obs, deterministic=True)[0])
        np.testing.assert_allclose(policy(envs.observation_flat), actions[-1], atol=2e-5)
        obs = venv.step(actions[-1])[0]
    assert np.ptp(actions, axis=0).max() > 0.01


def untrained(algorithm, venv, **keywords):
    """With statistics, and with weights large enough to matter."""
    venv.seed(0)
    venv.reset()
    for action in np.random.default_rng(0).uniform(-1, 1, (10, 4, *venv.action_space.shape)):
        venv.step(action)
    name = (
        "MultiInputPolicy" if isinstance(venv.observation_space, gym.spaces.Dict) else "MlpPolicy"
    )
    model = algorithm(name, venv, seed=0, **{"policy_kwargs": dict(SMALL), **keywords})
    for parameter in model.policy.parameters():
        torch.nn.init.normal_(parameter, std=0.25)
    return model


@pytest.mark.parametrize(
    ("algorithm", "keywords"),
    [
        (PPO, {}),
        (PPO, {"use_sde": True, "policy_kwargs": {**SMALL, "squash_output": True}}),
        (A2C, {"policy_kwargs": {**SMALL, "share_features_extractor": False}}),
        (SAC, OFF_POLICY),
        (SAC, {**OFF_POLICY, "use_sde": True}),
        (TD3, OFF_POLICY),
    ],
)
@pytest.mark.parametrize("keys", [None, "all", ["qpos"]])
def test_a_model_and_its_statistics_are_copied(algorithm, keywords, keys):
    envs = gym.make_vec("abreast/InvertedPendulum-v5", 4, structured=keys is not None)
    chosen = keys if isinstance(keys, list) else None
    venv = VecNormalize(
        VecMonitor(SB3VecEnv(envs)),
        clip_obs=1,
        epsilon=1e-3,
        norm_obs_keys=chosen,
    )
    model = untrained(algorithm, venv, **keywords)
    assert_acts_alike(Policy.from_sb3(model), model, venv)


def test_a_saved_model_needs_its_saved_statistics(tmp_path):
    venv = VecNormalize(DummyVecEnv([lambda: gym.make("Pendulum-v1")]))
    model = PPO("MlpPolicy", venv, n_steps=16, batch_size=16, n_epochs=1, seed=0).learn(16)
    model.save(tmp_path / "model")
    venv.save(tmp_path / "statistics")
    loaded = PPO.load(tmp_path / "model")
    with pytest.raises(ValueError, match="vec_normalize="):
        Policy.from_sb3(loaded)
    statistics = VecNormalize.load(tmp_path / "statistics", venv.venv)
    Policy.from_sb3(loaded, vec_normalize=statistics).save(tmp_path / "policy")
    policy, obs = Policy.load(tmp_path / "policy"), venv.get_original_obs()
    expected = model.predict(venv.normalize_obs(obs), deterministic=True)[0]
    np.testing.assert_allclose(policy(obs), expected, rtol=1e-4)
    np.testing.assert_array_equal(policy._native.log_std(), model.policy.log_std.detach())


class ActorsPart(BaseFeaturesExtractor):
    def __init__(self, space):
        super().__init__(space, space["obs"].shape[0])

    def forward(self, observation):
        return observation["obs"]


def test_a_robots_policy_keeps_its_control_and_may_not_read_the_critics_part():
    venv = VecNormalize(SB3VecEnv(gym.make_vec("abreast/Quadruped-v0", 4), critic=True))
    with pytest.raises(ValueError, match="actor reads critic_obs"):
        Policy.from_sb3(untrained(PPO, venv))
    model = untrained(PPO, venv, policy_kwargs={**SMALL, "features_extractor_class": ActorsPart})
    policy = Policy.from_sb3(model)
    assert policy._native.settings().control is not None
    assert_acts_alike(policy, model, venv)


def test_what_cannot_be_converted_is_named():
    venv = SB3VecEnv(gym.make_vec("abreast/Hopper-v5", 4))
    with pytest.raises(ValueError, match="Mish at 'mlp_extractor.policy_net.1'"):  # noqa: RUF043
        Policy.from_sb3(untrained(PPO, venv, policy_kwargs={"activation_fn": torch.nn.Mish}))
    with pytest.raises(ValueError, match="VecFrameStack"):
        Policy.from_sb3(untrained(PPO, VecFrameStack(venv, 2)))
    other = gym.make("abreast/Hopper-v5", exclude_current_positions_from_observation=False)
    with pytest.raises(ValueError, match="observes 11 values, but the environment gives 12"):
        Policy.from_sb3(untrained(PPO, venv), other)
    with pytest.raises(ValueError, match="must be a Box"):
        Policy.from_sb3(DQN("MlpPolicy", "CartPole-v1", **OFF_POLICY))
