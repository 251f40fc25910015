"""The native tasks of the suite have the keywords and the guarantees of our other tasks."""

import copy
import pickle
import signal

import gymnasium as gym
import numpy as np
import pytest

import abreast  # noqa: F401
from mirror import assert_identical
from seals_suite import CLASSIC

NATIVE = [*CLASSIC, "Hopper-v1", "Ant-v1"]


def batch(name, count=4, **keywords):
    return gym.make_vec(f"abreast-seals/{name}", count, **{"num_threads": 1, **keywords})


def actions_for(envs, step):
    """An environment's action does not depend on the batch's size."""
    rng, space = np.random.default_rng(step), envs.action_space
    if isinstance(space, gym.spaces.Box):
        return rng.uniform(space.low, space.high)
    return (rng.random(space.shape) * envs.single_action_space.n).astype(int)


def play(envs, steps):
    return [envs.step(actions_for(envs, step)) for step in range(steps)]


@pytest.mark.parametrize("name", NATIVE)
def test_bits_do_not_depend_on_the_batch_or_the_threads(name):
    small = batch(name, 3, max_episode_steps=7)
    large = batch(name, 300, max_episode_steps=7, num_threads=2)
    assert_identical(small.reset(seed=1), large.reset(seed=1), slice(3))
    steps = play(small, 20)
    assert_identical(steps, play(large, 20), slice(3))

    single = gym.make(f"abreast-seals/{name}")
    single.reset(seed=1)
    for step in range(7):
        assert_identical(single.step(actions_for(small, step)[0])[0], steps[step][0][0])


def restored(envs):
    other = gym.make_vec(envs.spec)
    other.restore(envs.snapshot())
    return other


@pytest.mark.parametrize(
    "clone", [copy.deepcopy, lambda e: pickle.loads(pickle.dumps(e)), restored]
)
@pytest.mark.parametrize("name", NATIVE)
def test_a_copy_continues_bit_for_bit(name, clone):
    envs = batch(name, max_episode_steps=15)
    envs.reset(seed=0)
    play(envs, 10)
    assert_identical(play(clone(envs), 12), play(envs, 12))


@pytest.mark.parametrize("name", NATIVE)
def test_the_usual_keywords_work(name):
    plain = batch(name, obs_dtype="float32", precision="float64")
    named = batch(name, obs_dtype="float32", precision="float64", structured=True, action_repeat=3)
    plain.reset(seed=0)
    named.reset(seed=0)
    actions = actions_for(plain, 0)
    steps = [plain.step(actions) for _ in range(3)]
    obs, reward, *_ = named.step(actions)
    assert obs in named.observation_space and steps[-1][0] in plain.observation_space
    assert_identical(np.hstack(list(obs.values())), steps[-1][0])
    np.testing.assert_allclose(reward, sum(step[1] for step in steps))


@pytest.mark.parametrize("name", NATIVE)
def test_the_autoreset_modes_agree_and_results_are_kept(name):
    runs = {}
    for mode in ("NextStep", "SameStep", "Disabled"):
        envs = batch(name, max_episode_steps=3, autoreset_mode=mode)
        envs.reset(seed=0)
        runs[mode] = play(envs, 4)
        envs.close()
    last = runs["Disabled"][2][0]
    assert_identical(runs["NextStep"][2][0], last)
    assert_identical(np.stack(runs["SameStep"][2][4]["final_obs"]), last)
    assert_identical(runs["SameStep"][2][0], runs["NextStep"][3][0])
    assert not runs["NextStep"][3][1].any()


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ([0, 1, 2, 0], "environment 2 is 2"),
        ([0, -1, 0, 0], "environment 1 is -1"),
        ([0, 0, 0, 0.5], "environment 3 is 0.5"),
        ([np.nan, 0, 0, 0], "environment 0 is nan"),
        (1, "shape"),
        (np.zeros((4, 1), int), "shape"),
    ],
)
def test_bad_discrete_actions_are_refused_and_change_nothing(actions, message):
    envs = batch("CartPole-v0")
    envs.reset(seed=0)
    before = envs.snapshot()
    with pytest.raises(ValueError, match=message):
        envs.step(actions)
    assert envs.snapshot() == before


def test_discrete_actions_are_accepted_in_any_real_form():
    envs, results = batch("CartPole-v0"), []
    for actions in ([0, 1, 1, 0], np.float16([0, 1, 1, 0])[::-1], np.array([0, 1, 1, 0], bool)):
        envs.reset(seed=0)
        results.append(envs.step(actions)[0])
    assert (np.array(results) == results[0]).all()
    assert list(np.sign(results[0][:, 1])) == [-1, 1, 1, -1]


def test_a_cart_pole_that_diverges_is_truncated_alone():
    envs, calm = batch("CartPole-v0"), batch("CartPole-v0")
    envs.reset(seed=0)
    calm.reset(seed=0)
    envs.sim.qvel[3, 1] = 1e30
    obs, reward, _, truncated, info = envs.step([0] * 4)
    assert list(truncated) == list(info["diverged"]) == [False, False, False, True]
    assert obs in envs.observation_space and reward[3] == 0
    assert_identical(obs, calm.step([0] * 4)[0], slice(3))


@pytest.mark.parametrize("name", CLASSIC)
def test_a_reset_may_bound_its_start_states(name):
    envs = batch(name, 50)
    positions = envs.reset(seed=0, options={"low": 0.2, "high": 0.3})[0][:, 0]
    assert 0.2 <= positions.min() < positions.max() <= 0.3
    assert envs.reset()[0][:, 0].max() < 0.1
    with pytest.raises(ValueError, match="high"):
        envs.reset(options={"low": 1})


def test_an_absorbed_car_drives_again_in_its_next_episode():
    envs = batch("MountainCar-v0", 1, max_episode_steps=3)
    envs.state = [[0.49, 0.05]]
    assert [envs.step([1])[1][0] for _ in range(6)] == [-1, 0, 0, 0, -1, -1]


def test_fixed_horizon_pays_no_bonus_to_a_fallen_robot():
    envs = batch(
        "Ant-v1", fixed_horizon=True, terminate_when_unhealthy=True, healthy_z_range=(5, 6)
    )
    envs.reset(seed=0)
    _, _, terminated, _, info = play(envs, 1)[0]
    assert not terminated.any() and not info["reward_survive"].any()


def test_ctrl_c_stops_a_long_step_of_a_classic_task():
    envs = batch("MountainCar-v0", action_repeat=2**28)
    envs.reset(seed=0)
    earlier = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.2)
            envs.step([1] * 4)
    finally:
        signal.signal(signal.SIGALRM, earlier)
    with pytest.raises(gym.error.ResetNeeded):
        envs.step([1] * 4)
