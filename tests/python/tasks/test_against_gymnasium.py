"""Each task is Gymnasium's: its steps, spaces, infos, keywords, start states and returns."""

import inspect

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import load_env_creator

from abreast._simulation.accuracy import meets_bound
from mirror import TASKS, compare_steps, random_actions, reference_env
from robot_files import GYMNASIUM


def assert_within_bounds(errors_by_precision):
    for precision, errors in errors_by_precision.items():
        assert {"qpos", "qvel", "obs", "reward", "terminated"} < errors.keys()
        missed = [
            key for key, values in errors.items() if not meets_bound(values, precision, False)
        ]
        assert not missed, (precision, missed)


@pytest.mark.parametrize("task", TASKS)
def test_consecutive_steps_match_in_both_precisions(task):
    assert_within_bounds(compare_steps(task))


OBSERVE_POSITIONS = {"exclude_current_positions_from_observation": False}
KEYWORDS = {
    "Ant": {
        "main_body": "aux_1",
        "contact_force_range": (-3, 0.5),
        "healthy_z_range": (0.4, 0.7),
        "contact_cost_weight": 0.01,
        "healthy_reward": 3,
        **OBSERVE_POSITIONS,
    },
    "HalfCheetah": {"forward_reward_weight": 2, "ctrl_cost_weight": 1, **OBSERVE_POSITIONS},
    "Hopper": {"healthy_state_range": (-3, 3), "healthy_angle_range": (-1, 1), "frame_skip": 7},
    "Humanoid": {
        "include_cinert_in_observation": False,
        "include_cfrc_ext_in_observation": False,
        "contact_cost_range": (0.001, 0.1),
        "terminate_when_unhealthy": False,
    },
    "HumanoidStandup": {"impact_cost_weight": 1e-4, "uph_cost_weight": 5, **OBSERVE_POSITIONS},
    "InvertedDoublePendulum": {"healthy_reward": 2, "frame_skip": 1},
    "InvertedPendulum": {"frame_skip": 3},
    "Pusher": {"reward_near_weight": 2, "reward_dist_weight": 3, "reward_control_weight": 4},
    "Reacher": {"reward_dist_weight": 3, "reward_control_weight": 0.5},
    "Swimmer": {"ctrl_cost_weight": 0.3, **OBSERVE_POSITIONS},
    "Walker2d": {"xml_file": "walker2d.xml", "healthy_z_range": (1.1, 1.3)},
}


@pytest.mark.parametrize("task", TASKS)
def test_keywords_act_as_in_gymnasium(task):
    assert_within_bounds(compare_steps(task, 100, ["float64"], **KEYWORDS[task]))


@pytest.mark.parametrize("task", TASKS)
def test_every_keyword_is_accepted_and_has_gymnasiums_default(task):
    signature = inspect.signature(load_env_creator(gym.spec(f"{task}-v5").entry_point))
    defaults = {k: p.default for k, p in signature.parameters.items() if p.default is not p.empty}
    plain, spelt_out = (gym.make_vec(f"abreast/{task}-v5", 8, **given) for given in ({}, defaults))
    assert np.array_equal(plain.reset(seed=1)[0], spelt_out.reset(seed=1)[0])
    for _ in range(40):
        actions = plain.action_space.sample()
        for one, other in zip(plain.step(actions)[:4], spelt_out.step(actions)[:4], strict=True):
            assert np.array_equal(one, other)


def test_an_edited_xml_file_is_what_gets_simulated(write):
    text = (GYMNASIUM / "ant.xml").read_text()
    for old, new in [
        ('density="5.0"', 'density="40"'),
        ("RK4", "Euler"),
        ('affinity="0"', 'affinity="1"'),
    ]:
        assert old in text
        text = text.replace(old, new)
    assert_within_bounds(compare_steps("Ant", 300, xml_file=str(write("heavy.xml", text))))


@pytest.mark.parametrize("task", TASKS)
def test_spaces_registration_and_reset_are_gymnasiums(task):
    ours, theirs = gym.make(f"abreast/{task}-v5", precision="float64"), reference_env(task)
    assert ours.observation_space == theirs.observation_space
    assert ours.action_space == theirs.action_space
    assert ours.unwrapped.dt == theirs.dt
    assert ours.metadata["render_fps"] == theirs.metadata["render_fps"]
    for field in ("max_episode_steps", "reward_threshold"):
        assert getattr(ours.spec, field) == getattr(gym.spec(f"{task}-v5"), field)

    obs, info = ours.reset(seed=0)
    theirs.reset(seed=0)
    theirs.set_state(ours.unwrapped.sim.qpos[0], ours.unwrapped.sim.qvel[0])
    np.testing.assert_allclose(obs, theirs._get_obs(), atol=1e-12)
    expected = theirs._get_reset_info()
    assert info.keys() == expected.keys()
    for key, value in expected.items():
        np.testing.assert_allclose(info[key], value, atol=1e-12)
    action = ours.action_space.sample()
    assert ours.step(action)[4].keys() == theirs.step(action)[4].keys() | {"diverged"}


def distribution_gap(a, b):
    """The Kolmogorov-Smirnov distance."""
    points = np.concatenate([a, b])
    below = [np.searchsorted(np.sort(side), points, "right") / len(side) for side in (a, b)]
    return np.abs(below[0] - below[1]).max()


@pytest.mark.parametrize("task", TASKS)
def test_start_states_have_gymnasiums_distribution(task):
    count = 3000
    envs, theirs = gym.make_vec(f"abreast/{task}-v5", count), reference_env(task)
    envs.reset(seed=0)
    theirs.reset(seed=0)
    expected = np.array([(theirs.reset(), theirs.state_vector())[1] for _ in range(count)])
    ours = np.hstack([envs.sim.qpos, envs.sim.qvel])
    # Chance exceeds this in about one of 100,000 comparisons.
    assert max(map(distribution_gap, ours.T, expected.T)) < 2.5 * np.sqrt(2 / count)


@pytest.mark.parametrize("task", TASKS)
def test_random_play_has_gymnasiums_mean_return_and_length(task):
    limit, rng = 50, np.random.default_rng(0)
    theirs, episodes = gym.make(f"{task}-v5", max_episode_steps=limit), []
    for seed in range(60):
        theirs.reset(seed=seed)
        total, over = np.zeros(2), False
        while not over:
            _, reward, terminated, truncated, _ = theirs.step(
                random_actions(rng, theirs.action_space)
            )
            total, over = total + np.array([reward, 1]), terminated or truncated
        episodes.append(total)

    envs = gym.make_vec(f"abreast/{task}-v5", 512, max_episode_steps=limit)
    envs.reset(seed=0)
    totals, running = np.zeros((2, 512)), np.ones(512, bool)
    while running.any():
        _, reward, terminated, truncated, _ = envs.step(random_actions(rng, envs.action_space))
        totals += [reward * running, running]
        running &= ~(terminated | truncated)
    standard_error = totals.std(axis=1) * np.sqrt(1 / 60 + 1 / 512)
    assert (np.abs(totals.mean(axis=1) - np.mean(episodes, axis=0)) <= 4 * standard_error).all()
