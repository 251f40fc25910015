"""The reference is Tianshou's own loop over single environments, which have our bits."""

import gymnasium as gym
import numpy as np
import pytest
from tianshou.algorithm.algorithm_base import Policy
from tianshou.data import Batch, Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, VectorEnvNormObs

import abreast
from abreast import wrappers
from abreast.adapters import TianshouVectorEnv


class Noise(Policy):
    def __init__(self, space):
        super().__init__(action_space=space, action_scaling=False)
        self.random = np.random.default_rng(0)

    def forward(self, batch, state=None, **kwargs):
        return Batch(act=self.random.uniform(-1, 1, (len(batch.obs), *self.action_space.shape)))


def collect(venv, **amount):
    venv.seed([5, 6, 7, 8])
    collector = Collector(Noise(venv.action_space[0]), venv, VectorReplayBuffer(800, 4))
    collector.reset()
    stats = collector.collect(**amount)
    return collector.buffer.sample(0)[0], stats


def assert_same(ours, theirs):
    if isinstance(theirs, Batch):
        assert set(ours.keys()) == set(theirs.keys())
        for key in theirs.get_keys():
            assert_same(ours[key], theirs[key])
    else:
        np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
@pytest.mark.parametrize("amount", [{"n_step": 160}, {"n_episode": 9}], ids=["steps", "episodes"])
@pytest.mark.parametrize("task", ["abreast/Hopper-v5", "abreast/Quadruped-v0"])
def test_a_collector_gets_what_single_environments_give(task, amount, mode):
    keywords = {"max_episode_steps": 18, "structured": "Hopper" in task, "num_threads": 1}
    envs = gym.make_vec(task, 4, autoreset_mode=mode, **keywords)
    ours, stats = collect(TianshouVectorEnv(wrappers.StackObservation(envs, 2)), **amount)
    singles = [lambda: wrappers.StackObservation(gym.make(task, **keywords), 2)] * 4
    theirs, expected = collect(DummyVectorEnv(singles), **amount)
    assert_same(ours, theirs)
    assert_same(stats.returns, expected.returns)
    assert ours.truncated.any()
    assert ours.terminated.any() or "Quadruped" in task


def test_ids_choose_and_order_the_environments():
    ours = TianshouVectorEnv(gym.make_vec("abreast/Hopper-v5", 4))
    theirs = DummyVectorEnv([lambda: gym.make("abreast/Hopper-v5")] * 4)
    actions = np.random.default_rng(0).uniform(-1, 1, (4, 3))
    results = []
    for venv in (ours, theirs):
        venv.seed([1, 2, 3, 4])
        first = venv.reset([2, 0])[0], venv.step(actions, [3, 1, 0, 2])[0]
        results.append([*first, venv.reset(1)[0], *venv.step(actions[:2], [3, 1])])
    for one, other in zip(*results, strict=True):
        assert_same(one, other)
    with pytest.raises(ValueError, match="environment 2 has no episode"):
        ours.step(actions[:2], [1, 2])
    assert_same(ours.reset([2], seed=[9])[0], theirs.reset([2], seed=9)[0])
    assert_same(ours.step(actions[:2], [1, 2])[0], theirs.step(actions[:2], [1, 2])[0])


def test_the_first_reset_may_be_partial_and_one_seed_gives_distinct_streams():
    venv = TianshouVectorEnv(gym.make_vec("abreast/Hopper-v5", 3))
    starts = np.concatenate([venv.reset([0], seed=4)[0], venv.reset([1, 2])[0]])
    assert_same(starts, gym.make_vec("abreast/Hopper-v5", 3).reset(seed=4)[0])


def test_the_critics_observation_joins_the_actors():
    envs = gym.make_vec("abreast/Quadruped-v0", 4, max_episode_steps=3)
    steps, _ = collect(TianshouVectorEnv(envs, critic=True), n_step=28)
    assert_same(steps.obs_next.critic_obs, steps.info.critic_obs)
    assert_same(steps.obs.critic_obs[1:3], steps.obs_next.critic_obs[:2])
    assert not np.array_equal(steps.obs.critic_obs[3], steps.obs_next.critic_obs[2])


def test_tianshous_wrappers_and_discrete_actions_work():
    envs = gym.make_vec("CartPole-v1", 4, vectorization_mode="sync")
    venv = VectorEnvNormObs(TianshouVectorEnv(envs, info_keys=()))
    collector = Collector(Noise(venv.action_space[0]), venv)
    stats = collector.collect(n_episode=6, random=True, reset_before_collect=True)
    assert len(stats.lens) == 6
    assert_same(stats.returns, stats.lens)


@pytest.mark.parametrize(
    ("ids", "shape", "message"),
    [([0, 0], (2, 3), "twice"), ([4], (1, 3), "from 0 to 3"), ([0, 1], (1, 3), "shape")],
)
def test_bad_ids_and_actions_change_nothing(ids, shape, message):
    venv = TianshouVectorEnv(gym.make_vec("abreast/Hopper-v5", 4))
    venv.reset()
    before = venv.envs.snapshot()
    with pytest.raises(ValueError, match=message):
        venv.step(np.zeros(shape), ids)
    assert venv.envs.snapshot() == before
    venv.step(np.zeros((4, 3)))


def test_batches_cross_between_the_libraries_without_a_copy():
    theirs = Batch(act=np.arange(2), obs={"x": np.ones((2, 3))})
    ours = abreast.Batch(theirs)
    assert isinstance(ours.obs, abreast.Batch) and ours.obs.x is theirs.obs.x
    assert abreast.Batch.cat([ours, theirs]).act.tolist() == [0, 1, 0, 1]
    assert Batch(ours.to_dict()).obs.x is theirs.obs.x
