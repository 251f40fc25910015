"""From an action to the motors, and the time that signals take."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from walker import ENDLESS, POSE, QUADRUPED, STILL, Replica, actions, make

LOW, HIGH = np.tile([[-0.7, -1, -2.6], [0.7, 2.6, -0.4]], 4)
DELAYS = [0, 1, 3, 5, 7, 10, 11]  # in physics steps, of which a tick has five


def test_position_targets_keep_clear_of_the_limits_and_move_no_faster_than_the_speed_limit():
    action = {"scale": 1.5, "clip": 2, "limit_margin": 0.1, "speed_limit": 40}
    envs = make(4, {"action": action, "termination": ENDLESS, "start": STILL})
    envs.reset(seed=0)
    assert envs.single_action_space.high.max() == 2
    target = np.tile(POSE, (4, 1))
    for action in actions(4, 20, size=3):
        wanted = np.clip(POSE + 1.5 * np.clip(action, -2, 2), LOW + 0.1, HIGH - 0.1)
        target = np.clip(wanted, target - 0.8, target + 0.8)
        envs.step(action)
        assert_allclose(envs.sim.ctrl, target, atol=1e-12)


def test_a_motor_is_a_pd_law_within_its_effort_limit():
    action = {"period": 0.004, "stiffness": 50, "damping": 2, "effort_limit": {"hind_left_knee": 3}}
    envs = make(4, {"action": action, "actor": {"joint_efforts": {}}})
    envs.reset(seed=0)
    limits = np.array([24, 24, 36] * 4)
    limits[8] = 3
    for action in actions(4, 20):
        position, velocity = envs.sim.qpos[:, 7:].copy(), envs.sim.qvel[:, 6:].copy()
        efforts = envs.step(action)[0]
        law = 50 * (envs.sim.ctrl - position) - 2 * velocity
        assert_allclose(efforts, np.clip(law, -limits, limits), atol=1e-9)


def test_a_torque_never_drives_a_joint_into_its_margin_or_beyond_its_speed_limit():
    action = {
        "mode": "torque",
        "scale": 9,
        "effort_limit": 6,
        "speed_limit": 4,
        "limit_margin": 0.3,
    }
    envs = make(8, {"action": action, "actor": {"joint_efforts": {}}, "termination": ENDLESS})
    envs.reset(seed=0)
    cut_by_margin = cut_by_speed = 0
    for action in actions(8, 40):
        position, velocity = envs.sim.qpos[:, 7:], envs.sim.qvel[:, 6:]
        outwards = np.where(action > 0, position >= HIGH - 0.3, position <= LOW + 0.3)
        too_fast = velocity * np.sign(action) >= 4
        expected = np.where(outwards | too_fast, 0, np.clip(9 * action, -6, 6))
        cut_by_margin += (outwards & ~too_fast).sum()
        cut_by_speed += (too_fast & ~outwards).sum()
        assert_allclose(envs.step(action)[0], expected, atol=1e-12)
    assert cut_by_margin and cut_by_speed


@pytest.mark.parametrize("delay", DELAYS)
def test_an_impulse_reaches_the_motor_after_exactly_the_actuator_delay(delay):
    config = {"action": {"mode": "torque", "scale": 1}, "start": STILL | {"drop": 5}}
    envs = make(1, config, {"actuator_delay": 0.004 * delay})
    envs.reset(seed=0)
    replica = Replica(envs.sim, 0)
    impulse = np.eye(12)[2]
    for tick in range(5):
        envs.step([impulse * (tick == 1)])
        for step in range(5 * tick, 5 * tick + 5):
            replica.step(impulse * (5 + delay <= step < 10 + delay))
        assert_allclose(envs.sim.qvel[0], replica.data.qvel, atol=1e-10)
    assert abs(replica.data.qvel[8]) > 0.5


@pytest.mark.parametrize("delay", DELAYS)
def test_the_actor_senses_what_was_true_exactly_the_sensor_delay_ago(delay):
    terms = ["joint_positions", "angular_velocity", "acceleration", "joint_efforts", "foot_forces"]
    config = {"actor": {term: {} for term in terms}, "critic": {"joint_positions": {}}}
    envs = make(1, config, {"sensor_delay": 0.004 * delay})
    truth = [envs.reset(seed=0)[0][0]] * (delay + 1)
    replica = Replica(envs.sim, 0)
    for action in actions(1, 10, size=0.5):
        sensed, *_, info = envs.step(action)
        for _ in range(5):
            replica.step(envs.sim.ctrl[0])
            data = replica.data
            forces = replica.acceleration, data.actuator_force, replica.foot_forces()
            truth.append(np.hstack([data.qpos[7:] - POSE, data.qvel[3:6], *forces]))
        assert_allclose(sensed[0], truth[-1 - delay], 1e-6, 1e-6)
        assert_allclose(info["critic_obs"][0], truth[-1][:12], atol=1e-8)


def test_each_environment_has_its_own_delays():
    envs = make(64, randomised={"actuator_delay": [0, 0.012], "sensor_delay": [0.016, 0.024]})
    envs.reset(seed=0)
    assert set(envs._native.task_state("actuator_delay_steps").flat) == {0, 1, 2, 3}
    assert set(envs._native.task_state("sensor_delay_steps").flat) == {4, 5, 6}


def test_delays_hold_in_the_steps_that_float32_hands_to_float64(tmp_path):
    stiff = '<geom solimp="0.9999 0.9999 0.001" contype="0"'
    (tmp_path / "stiff.xml").write_text(QUADRUPED.read_text().replace('<geom contype="0"', stiff))
    config = {"robot": {"file": tmp_path / "stiff.xml"}, "start": {"drop": 0}}
    config["actor"] = {"joint_positions": {}, "joint_efforts": {"scale": 0.01}}
    delays = {"actuator_delay": [0, 0.03], "sensor_delay": [0, 0.03]}

    def run(count, precision):
        envs = make(count, config, delays, precision=precision)
        envs.reset(seed=0)
        return np.array([envs.step(action[:count])[0] for action in actions(21, 4, size=0.3)])

    narrow = run(21, "float32")
    assert_array_equal(run(3, "float32"), narrow[:, :3])
    assert_allclose(narrow, run(21, "float64"), atol=1e-3)
