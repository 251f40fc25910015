"""A program written for seals runs once its imports name abreast.seals."""

import importlib
import pkgutil

import gymnasium as gym
import numpy as np
import pytest
import seals.testing.envs

import abreast.seals as ours
from abreast.seals import base_envs, util
from abreast.seals.testing import envs

pytestmark = pytest.mark.filterwarnings("ignore:.*precision lowered")

ABSENT = {"get_rollout", "assert_equal_rollout", "has_same_observations", "is_mujoco_env"}


@pytest.mark.parametrize("name", [m.name for m in pkgutil.walk_packages(seals.__path__, "seals.")])
def test_each_class_and_function_is_at_the_same_path(name):
    theirs, module = importlib.import_module(name), importlib.import_module(f"abreast.{name}")
    for key, value in vars(theirs).items():
        defined = getattr(value, "func", value)  # Some classes are given by functools.partial.
        if callable(value) and getattr(defined, "__module__", "") == name:
            left_out = key.startswith(("_", "register_")) or key in ABSENT
            assert hasattr(module, key) != left_out, key


def test_helpers_give_the_same_values():
    assert ours.atari.SCORE_REGIONS["Pong"][0].x == seals.atari.SCORE_REGIONS["Pong"][0].x
    assert ours.util.get_gym_max_episode_steps("abreast-seals/Sort-v0") == 6
    np.testing.assert_array_equal(util.one_hot_encoding(2, 4), seals.util.one_hot_encoding(2, 4))
    for case in range(10):
        mine, theirs = (
            (
                module.sample_distribution(np.array([0.2, 0.5, 0.3]), np.random.default_rng(case)),
                *module.grid_transition_fn(np.int32([1, 2]), case % 5, *[(0, 1), (2, 3)][:case]),
            )
            for module in (util, seals.util)
        )
        assert mine == theirs and mine[1].dtype == np.int32


@pytest.mark.parametrize(
    ("name", "keywords", "flag"),
    [
        ("AbsorbAfterDoneWrapper", {"absorb_reward": -4, "absorb_obs": -3.0}, "at_absorb_state"),
        ("AbsorbAfterDoneWrapper", {}, "at_absorb_state"),
        ("AutoResetWrapper", {}, "previous_done"),
        ("AutoResetWrapper", {"discard_terminal_observation": False}, "previous_done"),
    ],
)
def test_wrappers_count_alike(name, keywords, flag):
    def play(wrappers, tasks):
        env = getattr(wrappers, name)(tasks.CountingEnv(episode_length=2), **keywords)
        return [env.reset(), *((env.step(np.float32(1)), getattr(env, flag)) for _ in range(7))]

    assert play(util, envs) == play(seals.util, seals.testing.envs)


def test_the_checks_take_seals_arguments():
    name = "abreast-seals/Branching-v0"
    for env in envs.make_env_fixture(skip_fn=pytest.fail)(name):
        envs.test_premature_step(env, skip_fn=pytest.fail, raises_fn=pytest.raises)
        envs.test_rollout_schema(env)
        envs.test_seed(env, name, ["abreast-seals/Branch.*"], num_seeds=3)
        with pytest.raises(AssertionError, match="deterministic"):
            envs.test_seed(env, name, [], num_seeds=3)
        with pytest.raises(AssertionError, match="did not end"):
            envs.test_rollout_schema(env, max_steps=2)
        with pytest.raises(AssertionError, match="before any reset"):
            envs.test_premature_step(env, skip_fn=pytest.fail, raises_fn=pytest.raises)


def test_a_subclass_keeps_its_own_attributes():
    class Chain(base_envs.TabularModelMDP):
        def __init__(self):
            super().__init__(transition_matrix=np.eye(2)[::-1, None], reward_matrix=np.zeros(2))
            self._state, self._steps = "mine", 10

    env = Chain()
    env.reset()
    env.step(0)
    assert (env._state, env._steps, env._cur_state, env._n_actions_taken) == ("mine", 10, 1, 1)


@pytest.mark.parametrize(("name", "count"), [("CartPole-v0", 10), ("MountainCar-v0", 6)])
def test_constants_can_be_read_and_a_change_is_not_ignored(name, count):
    env, theirs = (gym.make(f"{suite}/{name}").unwrapped for suite in ("abreast-seals", "seals"))
    names = [key for key, value in vars(theirs).items() if isinstance(value, float)]
    assert len(names) == count
    for key in names:
        assert getattr(env, key) == pytest.approx(getattr(theirs, key), rel=1e-15)
        with pytest.raises(AttributeError, match="cannot be changed"):
            setattr(env, key, 1.0)
