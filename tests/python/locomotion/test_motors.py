"""Motors with a torque-speed limit, backlash or a servo's firmware, in a task and Controller."""

import json

import gymnasium as gym
import mujoco
import numpy as np
import pytest

import abreast
from abreast._policies.layers import Layer
from walker import ENDLESS, POSE, STILL, Replica, actions, make

LIMITS = np.tile([24, 24, 36], 4)
ALOFT = {"start": STILL | {"drop": 5}, "termination": ENDLESS, "critic": {"joint_efforts": {}}}


def random_policy(envs, size=0.3):
    weight = np.random.default_rng(0).normal(
        0, size, (envs.single_action_space.shape[0], envs.layout.size)
    )
    return abreast.Policy._from_layers([Layer("linear", weight=weight.astype(np.float32))], envs)


@pytest.mark.parametrize("precision", ["float64", "float32"])
@pytest.mark.parametrize(
    ("play", "voltage", "no_load"), [(0, 1, 6), (0.1, 1, np.inf), (0.05, 0.7, 9)]
)
def test_every_physics_step_has_the_real_motors_effort(play, voltage, no_load, precision):
    action = {"no_load_speed": no_load, "speed_limit": np.inf}
    config = ALOFT | {"action": action, "physics": {"integrator": "Euler"}}
    envs = make(3, config, {"backlash": play, "voltage": voltage}, precision=precision)
    envs.reset(seed=0)
    replica, limited = Replica(envs.sim, 1), 0
    replica.model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_ACTUATION
    data, stall = replica.data, 2 * LIMITS if no_load < np.inf else np.inf
    for step in actions(3, 12):
        efforts = envs.step(step)[4]["critic_obs"][1]
        for _ in range(5):
            error, speed = POSE + 0.5 * step[1] - data.qpos[7:], data.qvel[6:]
            ideal = 35 * (error - error.clip(-play / 2, play / 2)) - 0.8 * speed
            low, high = (stall * (sign * voltage - speed / no_load) for sign in (-1, 1))
            data.qfrc_applied[6:] = (
                ideal.clip(low.clip(-LIMITS, 0), high.clip(0, LIMITS))
                if no_load < np.inf
                else ideal.clip(-LIMITS, LIMITS)
            )
            limited += (data.qfrc_applied[6:] != ideal.clip(-LIMITS, LIMITS)).sum()
            replica.step(0)
        tolerance = 1e-8 if precision == "float64" else 2e-3
        np.testing.assert_allclose(efforts, data.qfrc_applied[6:], atol=10 * tolerance)
        np.testing.assert_allclose(envs.sim.qvel[1], data.qvel, atol=tolerance)
    assert (limited > 20) == (no_load < np.inf)


def test_a_servo_applies_its_duty_less_the_back_emf(tmp_path):
    action = {"servo_gain": 4, "no_load_speed": 6, "effort_limit": 3}
    envs = make(1, ALOFT | {"action": action})
    random_policy(envs).save(tmp_path / "servo.safetensors")
    controller = abreast.Controller(tmp_path / "servo.safetensors", envs.sim.model.actuator_names)
    random = np.random.default_rng(1)
    for _ in range(20):
        positions, speeds = POSE + random.normal(0, 0.3, 12), random.uniform(-5.9, 5.9, 12)
        commands = controller.tick(
            joint_positions=positions, joint_velocities=speeds, orientation=[1, 0, 0, 0],
            angular_velocity=[0, 0, 0], command=[0, 0, 0],
        )  # fmt: skip
        duty = (4 * (commands.position - positions)).clip(-1, 1)
        np.testing.assert_allclose(
            commands.effort, (3 * (duty - speeds / 6)).clip(-3, 3), atol=1e-12
        )


def test_a_motor_beyond_the_first_format_is_stored_as_the_second():
    def version(**action):
        return json.loads(random_policy(make(1, {"action": action}))._native.settings().control)[
            "version"
        ]

    assert (version(), version(no_load_speed=20)) == (1, 2)


def test_ranges_that_add_reach_joints_that_have_none():
    envs = make(
        50, {"robot": {"damping": 0}}, {"added_damping": [0.1, 0.2], "added_friction": [0.3, 0.4]}
    )
    envs.reset(seed=0)
    for name, low in (("dof_damping", 0.1), ("dof_frictionloss", 0.3)):
        values = envs.sim.params[name][:, 6:]
        assert low <= values.min() < low + 0.01 and low + 0.09 < values.max() <= low + 0.1
    replica, step = Replica(envs.sim, 7), np.full((50, 12), 0.3)
    envs.step(step)
    replica.step(envs.sim.ctrl[7], 5)
    np.testing.assert_allclose(envs.sim.qvel[7], replica.data.qvel, atol=1e-6)


@pytest.mark.parametrize(
    ("config", "warning"),
    [
        ({"action": {"damping": 0}}, "have no damping"),
        ({"randomisation": {"joint_friction": [0.5, 2]}}, "use randomisation.added_friction"),
        (
            {"robot": {"damping": 0}, "randomisation": {"damping": 2}},
            "use randomisation.added_damping",
        ),
    ],
)
def test_what_cannot_be_meant_is_warned_of(config, warning):
    with pytest.warns(UserWarning, match=warning):
        gym.make_vec("abreast/Quadruped-v1", 1, config=config)


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (
            {"servo_gain": 2},
            "action.servo_gain: joint 'front_left_roll' also needs a no_load_speed",
        ),
        ({"no_load_speed": 5, "effort_limit": np.inf}, "also needs an effort limit"),
        ({"wheels": ["front_left_knie"]}, "action.wheels: .* did you mean 'front_left_knee'"),
    ],
)
def test_a_mistake_names_its_key(action, message):
    with pytest.raises(ValueError, match=message):
        make(1, {"action": action})
