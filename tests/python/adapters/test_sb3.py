"""The reference is Stable-Baselines3's own loop over single environments, which have our bits."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers import vector
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv

from abreast import tree, wrappers
from abreast.adapters import SB3VecEnv

MODES = ["NextStep", "SameStep", "Disabled"]
CASES = {
    "flat": ("abreast/Hopper-v5", {"max_episode_steps": 18}, lambda env: env),
    "critic": ("abreast/Quadruped-v0", {"max_episode_steps": 18}, lambda env: env),
    "wrapped": (
        "abreast/Hopper-v5",
        {"max_episode_steps": 18, "structured": True},
        lambda env: wrappers.StackObservation(env, 3),
    ),
}


def assert_same(ours, theirs):
    tree.map_structure(np.testing.assert_array_equal, theirs, ours)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("case", CASES)
def test_it_matches_a_loop_over_single_environments(case, mode):
    task, keywords, wrap = CASES[case]
    ours = SB3VecEnv(wrap(gym.make_vec(task, 5, autoreset_mode=mode, num_threads=1, **keywords)))
    theirs = DummyVecEnv([lambda: Monitor(wrap(gym.make(task, **keywords)))] * 5)
    assert ours.observation_space == theirs.observation_space
    ours.seed(theirs.seed(3))
    assert_same(ours.reset(), theirs.reset())
    random, timed_out = np.random.default_rng(0), set()
    for _ in range(60):
        actions = random.uniform(-1, 1, (5, *ours.action_space.shape))
        *results, infos = ours.step(actions)
        *expected, expected_infos = theirs.step(actions)
        assert_same(results, expected)
        for row in np.flatnonzero(results[2]):
            episode, monitored = infos[row].pop("episode"), expected_infos[row].pop("episode")
            assert episode["l"] == monitored["l"]
            assert episode["r"] == pytest.approx(monitored["r"], abs=1e-6)
            first = theirs.reset_infos[row]
            assert_same({key: ours.reset_infos[row][key] for key in first}, first)
            timed_out.add(infos[row]["TimeLimit.truncated"])
        assert_same(infos, expected_infos)
    assert timed_out == {True, False} or (case == "critic" and True in timed_out)


@pytest.mark.parametrize("mode", MODES)
def test_the_critics_observation_joins_the_actors(mode):
    keywords = {"autoreset_mode": mode, "max_episode_steps": 2, "structured": True}
    venv = SB3VecEnv(gym.make_vec("abreast/Quadruped-v0", 2, **keywords), critic=True)
    venv.reset()
    obs, _, _, infos = venv.step(np.zeros((2, 12)))
    assert "obs/command" in obs
    assert_same(obs["critic_obs"][1], infos[1]["critic_obs"])
    obs, _, _, infos = venv.step(np.zeros((2, 12)))
    assert infos[1]["terminal_observation"] in venv.observation_space
    assert_same(infos[1]["terminal_observation"]["critic_obs"], infos[1]["critic_obs"])
    assert_same(obs["critic_obs"][1], venv.reset_infos[1]["critic_obs"])
    model = PPO("MultiInputPolicy", venv, n_steps=4, batch_size=8, n_epochs=1).learn(8)
    assert [episode["l"] for episode in model.ep_info_buffer] == [2] * 4


def test_discrete_actions_and_gymnasiums_own_batches_work():
    envs = gym.make_vec("CartPole-v1", 4, vectorization_mode="sync")
    model = DQN("MlpPolicy", SB3VecEnv(envs), buffer_size=1000, seed=0).learn(200)
    assert model.ep_info_buffer
    assert all(episode["r"] == episode["l"] > 7 for episode in model.ep_info_buffer)


def test_seeds_repeat_and_share_no_stream():
    venv = SB3VecEnv(gym.make_vec("abreast/Hopper-v5", 4))
    starts = []
    for seed in (0, 1, 0):
        venv.seed(seed)
        starts.append(venv.reset())
    assert_same(starts[0], starts[2])
    assert len(np.unique(np.concatenate([*starts, venv.reset()]), axis=0)) == 12


@pytest.mark.parametrize("mode", MODES[:2])
def test_returns_counted_before_scaling_are_kept(mode):
    envs = gym.make_vec("abreast/InvertedPendulum-v5", 2, max_episode_steps=3, autoreset_mode=mode)
    venv = SB3VecEnv(vector.TransformReward(vector.RecordEpisodeStatistics(envs), lambda r: r / 8))
    venv.reset()
    for _ in range(3):
        _, reward, _, infos = venv.step(np.zeros((2, 1)))
    assert (reward[0], infos[0]["episode"]["r"]) == (1 / 8, 3)
    assert venv.env_is_wrapped(vector.RecordEpisodeStatistics) == [True] * 2
    assert venv.env_is_wrapped(vector.ClipAction, 0) == [False]


def test_attributes_methods_and_chosen_infos_are_the_batchs():
    envs = gym.make_vec("abreast/Quadruped-v0", 2)
    venv = SB3VecEnv(wrappers.ClipAction(envs), info_keys=["command"])
    venv.reset()
    venv.env_method("set_command", [0.5, 0, 0])
    info = venv.step(np.zeros((2, 12)))[3][1]
    assert_same(info, {"command": np.array([0.5, 0, 0]), "TimeLimit.truncated": False})
    assert venv.get_attr("dt", 1) == [envs.dt]
    assert not venv.has_attr("absent")
    with pytest.raises(ValueError, match="whole batch"):
        venv.env_method("set_command", [0, 0, 0], indices=0)


@pytest.mark.parametrize(
    ("make", "keywords", "message"),
    [
        (lambda: gym.make("abreast/Hopper-v5"), {}, "gym.make_vec"),
        (lambda: gym.make_vec("CartPole-v1", 2), {}, "reset_mask"),
        (lambda: gym.make_vec("abreast/Hopper-v5", 2), {"critic": True}, "critic_obs"),
        (lambda: gym.make_vec("abreast/Hopper-v5", 2), {"info_keys": "x"}, "list of names"),
    ],
)
def test_what_cannot_work_is_refused(make, keywords, message):
    with pytest.raises(ValueError, match=message):
        SB3VecEnv(make(), **keywords)
