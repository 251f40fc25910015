"""Rewards, terminations and commands."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from abreast._tasks.locomotion.schema import WEIGHTS
from walker import ENDLESS, FEET, POSE, STILL, Replica, actions, make, rotation


def test_each_reward_term_is_its_formula_on_mujocos_state():
    weights = {name: 0.5 + index for index, name in enumerate(WEIGHTS)}
    del weights["foot_lift"], weights["stand_still"], weights["foot_placement"]  # in test_version_2
    config = {
        "reward": weights | {"soft_limit": 0.3, "gait_offsets": [0.01, 0.51, 0.25, 0.75]},
        "robot": {"height": 0.3},
        "command": {"standing": 0.3},
        "start": {"tilt": 1.0, "drop": 0.1},
        "termination": ENDLESS | {"tilt": 1.0},
    }
    envs = make(6, config, autoreset_mode="Disabled")
    envs.reset(seed=2)
    commands, seen = envs.command, dict.fromkeys(weights, False)
    assert {bool(command.any()) for command in commands} == {False, True}
    replicas = [Replica(envs.sim, env) for env in range(6)]
    low, high = replicas[0].model.jnt_range[1:].T
    air, climbs, earlier = np.zeros((6, 4)), np.zeros((6, 4)), np.zeros((6, 12))
    for tick, action in enumerate(actions(6, 40)):
        for env, replica in enumerate(replicas):
            replica.data.qpos, replica.data.qvel = envs.sim.qpos[env], envs.sim.qvel[env]
        _, reward, terminated, _, info = envs.step(action)
        for env, (replica, command) in enumerate(zip(replicas, commands, strict=True)):
            replica.step(envs.sim.ctrl[env], 5)
            qpos, qvel, effort = replica.data.qpos, replica.data.qvel, replica.data.actuator_force
            base = rotation(qpos[3:7])
            velocity, feet = base.T @ qvel[:3], replica.foot_velocities()
            touching = replica.foot_forces() > 1
            landing, moving = touching & (air[env] > 0), np.linalg.norm(command) > 0.1
            stance = ((0.04 * tick + np.array([0.01, 0.51, 0.25, 0.75])) % 1 < 0.5) | ~moving
            fallen = base[2, 2] < np.cos(1) and tick >= 5
            beyond = abs(qpos[7:] - (low + high) / 2) - 0.3 * (high - low) / 2
            expected = {
                "velocity_tracking": np.exp(-np.sum((command[:2] - velocity[:2]) ** 2) / 0.25),
                "turn_tracking": np.exp(-((command[2] - qvel[5]) ** 2) / 0.25),
                "vertical_velocity": velocity[2] ** 2,
                "rocking": np.sum(qvel[3:5] ** 2),
                "height": (qpos[2] / 0.3 - 1) ** 2,
                "orientation": 1 - base[2, 2] ** 2,
                "posture": np.sum((qpos[7:] - POSE) ** 2),
                "torque": np.sum(effort**2),
                "power": np.sum(abs(effort * qvel[6:])),
                "action_rate": np.sum((action[env] - earlier[env]) ** 2),
                "joint_limits": np.sum(np.maximum(beyond, 0)),
                "air_time": moving * np.sum(np.minimum(air[env], 0.4)[landing] - 0.2),
                "foot_slip": np.sum(feet[touching, :2] ** 2),
                "foot_impact": np.sum(np.minimum(climbs[env], 0)[landing] ** 2),
                "gait": np.mean(touching == stance),
                "unwanted_contact": sum(n not in FEET and f > 1 for n, f, _ in replica.contacts()),
                "survival": not fallen,
                "termination": fallen,
                "swing_load": min(replica.foot_forces()[~stance].sum() / (12 * 9.81), 1),
                "command_error": np.linalg.norm(command[:2] - velocity[:2])
                + 0.5 * abs(command[2] - qvel[5]),
            }
            for name, weight in weights.items():
                value = info[f"reward_{name}"][env]
                assert_allclose(value, weight * expected[name], 1e-6, 1e-7, err_msg=name)
                seen[name] |= value != 0
            assert terminated[env] == fallen
            assert_allclose(info["velocity_error"][env], np.linalg.norm((command - velocity)[:2]))
            air[env], climbs[env] = np.where(touching, 0, air[env] + 0.02), feet[:, 2]
        assert_allclose(reward, sum(info[f"reward_{name}"] for name in weights))
        earlier = action
    assert all(seen.values()), seen


def test_a_term_of_no_weight_is_left_out_and_the_floor_bounds_the_sum():
    envs = make(2, {"reward": {"torque": 0, "survival": -100, "floor": -3}})
    envs.reset(seed=0)
    _, reward, *_, info = envs.step(np.zeros((2, 12)))
    assert "reward_torque" not in info
    assert_array_equal(reward, -3)


@pytest.mark.parametrize(
    ("limit", "index", "safe", "unsafe"),
    [
        ({"tilt": 0.5}, 4, 0.24, 0.27),
        ({"height": 1.0}, 2, 1.05, 0.95),
        ({"contacts": ["hull"]}, 2, 0.3, 0.049),
        ({"contacts": ["trunk"]}, 2, 0.3, 0.049),
        ({"joint_overshoot": 0.05}, 7, 0, 1.2),
        ({"joint_speed": 0.2}, 19 + 6, 0, 200),
    ],
    ids=str,
)
def test_each_termination_ends_only_the_robot_that_meets_it(limit, index, safe, unsafe):
    envs = make(2, {"termination": ENDLESS | limit | {"grace": 0}, "start": STILL | {"drop": 2}})
    envs.reset(seed=0)
    state = np.hstack([envs.sim.qpos, envs.sim.qvel])
    state[:, index] = safe, unsafe
    if "contacts" in limit:
        state[:, 3:7] = 0, 1, 0, 0
    envs.set_state(state[:, :19], state[:, 19:])
    assert list(envs.step(np.zeros((2, 12)))[2]) == [False, True]


def test_nothing_ends_an_episode_in_its_grace_period():
    envs = make(1, {"termination": {"height": 5, "grace": 0.06}})
    envs.reset(seed=0)
    ends = [envs.step(np.zeros((1, 12)))[2][0] for _ in range(9)]
    assert ends == [False, False, False, True, False, False, False, False, True]


def test_a_fixed_horizon_never_terminates_and_pays_no_survival_while_down():
    envs = make(1, {"termination": {"height": 5, "grace": 0}}, fixed_horizon=True)
    envs.reset(seed=0)
    _, _, terminated, _, info = envs.step(np.zeros((1, 12)))
    assert not terminated[0] and info["reward_survival"][0] == 0


def test_commands_are_drawn_from_their_ranges_at_their_interval():
    ranges = {"forward": [0.5, 1], "sideways": [-0.2, -0.1], "turning": 0.3}
    envs = make(200, {"command": ranges | {"interval": 0.06, "standing": 0.25}})
    commands = [envs.reset(seed=0)[1]["command"]]
    commands += [envs.step(np.zeros((200, 12)))[4]["command"] for _ in range(6)]
    assert [tick for tick in range(1, 7) if (commands[tick] != commands[tick - 1]).any()] == [3, 6]
    drawn = np.vstack(commands[::3])
    moving = drawn[drawn.any(axis=1)]
    assert 0.68 < len(moving) / len(drawn) < 0.82
    assert_allclose([moving.min(0), moving.max(0)], [[0.5, -0.2, 0.3], [1, -0.1, 0.3]], atol=0.01)


def test_a_command_set_by_hand_holds_until_the_episode_ends():
    envs = make(2, {"command": {"interval": 0.02}}, max_episode_steps=3)
    envs.reset(seed=0)
    envs.set_command([3, 0, 0.5])
    for _ in range(3):
        envs.step(np.zeros((2, 12)))
        assert_array_equal(envs.observation["command"], [[3, 0, 0.5]] * 2)
    assert envs.step(np.zeros((2, 12)))[4]["command"].max() <= 1
    with pytest.raises(ValueError, match="not finite"):
        envs.set_command([np.nan, 0, 0])
