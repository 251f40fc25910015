"""What is drawn for each episode, and that the physics follows it."""

import gymnasium as gym
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from walker import ENDLESS, POSE, STILL, Replica, actions, make, rotation

ZEROS = np.zeros((256, 12))


def assert_spans(values, low, high):
    slack = 0.05 * (high - low)
    assert low - 1e-9 <= values.min() < low + slack and high - slack < values.max() <= high + 1e-9


@pytest.mark.parametrize(
    ("key", "changed"),
    [
        ("mass", {"body_mass"}),
        ("inertia", {"body_inertia"}),
        ("damping", {"dof_damping"}),
        ("armature", {"dof_armature"}),
        ("stiffness_gain", {"actuator_gainprm", "actuator_biasprm"}),
        ("damping_gain", {"actuator_biasprm"}),
        ("motor_strength", {"actuator_gainprm", "actuator_biasprm"}),
    ],
)
def test_a_factor_scales_its_own_parameters_and_no_others(key, changed):
    envs = make(256, randomised={key: [0.5, 1.5]})
    nominal = dict(envs.sim.params)
    envs.reset(seed=0)
    for name, values in envs.sim.params.items():
        differs = values != nominal[name]
        assert differs.any() == (name in changed), name
        if name in changed:
            assert_spans(values[differs] / nominal[name][differs], 0.5, 1.5)
    gain, bias = envs.sim.params["actuator_gainprm"], envs.sim.params["actuator_biasprm"]
    assert_array_equal(gain[..., 0], -bias[..., 1])


def test_payload_centre_of_mass_friction_and_gravity_span_their_ranges():
    ranges = {"payload": [0, 0.5], "center_of_mass": 0.03, "friction": [0.2, 0.7], "gravity": 0.4}
    envs = make(256, randomised=ranges)
    nominal = dict(envs.sim.params)
    envs.reset(seed=0)
    change = {name: values - nominal[name] for name, values in envs.sim.params.items()}
    assert_spans(change["body_mass"][:, 1] / nominal["body_mass"].sum(axis=1), 0, 0.5)
    assert_spans(change["body_ipos"][:, 1], -0.03, 0.03)
    assert_spans(change["gravity"], -0.4, 0.4)
    friction = envs.sim.params["geom_friction"][..., 0]
    assert_spans(friction[:, 0], 0.2, 0.7)
    assert_array_equal(friction[:, -1], friction[:, 0])


def test_a_randomised_robot_moves_as_mujocos_does_with_the_same_parameters():
    delays = {"actuator_delay": 0, "sensor_delay": 0, "mass": [0.5, 2], "joint_friction": [0, 2]}
    config = {"randomisation": delays, "termination": ENDLESS}
    envs = gym.make_vec(
        "abreast/Quadruped-v0", 4, config=config, precision="float64", max_episode_steps=2
    )
    envs.reset(seed=0)
    masses = envs.sim.params["body_mass"]
    envs.sim.set_param("jnt_stiffness", np.r_[0, np.full(12, 2.0)])
    for action in actions(4, 3):
        envs.step(action)
    assert (envs.sim.params["body_mass"] != masses)[:, 1:].all()
    assert_array_equal(envs.sim.params["jnt_stiffness"][:, 1:], 2)
    replicas = [Replica(envs.sim, env) for env in range(4)]
    for action in actions(4, 2, size=1):
        envs.step(action)
        for env, replica in enumerate(replicas):
            replica.step(envs.sim.ctrl[env], 5)
            assert_allclose(envs.sim.qvel[env], replica.data.qvel, atol=1e-8)
    assert any(replica.data.ncon for replica in replicas)


def test_start_states_span_their_ranges():
    start = {"position": 2, "yaw": 1, "tilt": 0.2, "velocity": 0.3, "angular_velocity": 0.4}
    start |= {"joint_positions": 0.1, "joint_velocities": 0.6, "drop": 0.05}
    envs = make(256, {"start": start, "robot": {"height": 0.4}})
    envs.reset(seed=0)
    qpos, qvel = envs.sim.qpos, envs.sim.qvel
    axes = np.array([rotation(quaternion) for quaternion in qpos[:, 3:7]])
    assert_allclose(qpos[:, 2], 0.45)
    for values, most in [
        (qpos[:, :2], 2),
        (np.arctan2(axes[:, 1, 0], axes[:, 0, 0]), 1),
        (np.arcsin(axes[:, 2, 0]), 0.2),
        (np.arctan2(axes[:, 2, 1], axes[:, 2, 2]), 0.2),
        (qpos[:, 7:] - POSE, 0.1),
        (qvel[:, :3], 0.3),
        (qvel[:, 3:6], 0.4),
        (qvel[:, 6:], 0.6),
    ]:
        assert_spans(values, -most, most)


def test_pushes_come_at_their_interval():
    envs = make(256, {"start": STILL | {"drop": 5}}, {"push_velocity": 2, "push_interval": 0.06})
    envs.reset(seed=0)
    for tick in range(1, 8):
        before = envs.sim.qvel[:, :2].copy()
        envs.step(ZEROS)
        change = envs.sim.qvel[:, :2] - before
        assert_spans(change, -2, 2) if tick % 3 == 0 else assert_allclose(change, 0, atol=1e-9)


@pytest.mark.parametrize("kind", ["noise", "bias"])
def test_noise_is_fresh_at_each_tick_and_bias_lasts_an_episode(kind):
    sizes = {"angular_velocity": 0.2, "acceleration": 0.5, "joint_positions": 0.03}
    sizes |= {"joint_velocities": 1.5, "joint_efforts": 2, "foot_forces": 4, "orientation": 0.05}
    terms = {name: {} for name in sizes}
    envs = make(256, {kind: sizes, "actor": terms, "critic": terms, "start": {"yaw": 1}})

    def errors(flat, *rest):
        sensed, true = (envs.layout.unflatten(rows) for rows in (flat, rest[-1]["critic_obs"]))
        pairs = zip(true["orientation"], sensed["orientation"], strict=True)
        turns = np.array([rotation(a).T @ rotation(b) for a, b in pairs])
        angles = (turns - turns.transpose(0, 2, 1))[:, [2, 0, 1], [1, 2, 0]] / 2
        return {name: sensed[name] - true[name] for name in sizes} | {"orientation": angles}

    first, second, later = (
        errors(*envs.reset(seed=0)),
        errors(*envs.step(ZEROS)),
        errors(*envs.reset()),
    )
    for name, most in sizes.items():
        assert_spans(second[name], -most, most)
        assert np.allclose(first[name], second[name]) == (kind == "bias")
        assert not np.allclose(first[name], later[name])
    together = np.corrcoef(np.hstack([*second.values()]).T)
    assert abs(together - np.eye(len(together))).max() < 0.3


def test_one_switch_turns_all_randomisation_off():
    config = {"randomisation": {"enabled": False}, "start": STILL, "command": {"standing": 1}}
    envs = gym.make_vec("abreast/Quadruped-v0", 3, config=config)
    envs.reset(seed=0)
    for action in actions(1, 10):
        flat = envs.step(action.repeat(3, axis=0))[0]
    assert (flat == flat[0]).all()


def test_robots_stand_on_rough_ground_and_are_truncated_at_its_edge():
    config = {"terrain": {"roughness": 0.05, "size": 8}}
    envs = gym.make_vec("abreast/Quadruped-v0", 32, config=config)
    envs.reset(seed=0)
    assert not np.any([envs.step(ZEROS[:32])[2:4] for _ in range(60)])
    assert np.ptp(envs.sim.qpos[:, 2]) > 0.01
    envs.sim.qpos[5, 0] = 3.6
    assert list(np.flatnonzero(envs.step(ZEROS[:32])[3])) == [5]
