"""Each observation term, against NumPy and MuJoCo."""

import mujoco
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from abreast._tasks.locomotion.schema import TERMS
from walker import ENDLESS, FEET, POSE, QUADRUPED, STILL, Replica, actions, make, rotation

MOUNT = np.array([0.5, 0.1, -0.7, 0.5])
TUMBLING = {"tilt": 1.2, "angular_velocity": 6, "velocity": 1, "joint_velocities": 3, "drop": 0.2}


def product(a, b):
    result = np.zeros(4)
    mujoco.mju_mulQuat(result, a, b)
    return result


@pytest.fixture
def askew(tmp_path):
    """The quadruped, with its IMU turned and away from the base's origin."""
    site = '<site name="imu" pos="0.1 -0.03 0.04" quat="0.5 0.1 -0.7 0.5"/>'
    path = tmp_path / "askew.xml"
    path.write_text(QUADRUPED.read_text().replace('<site name="imu"/>', site))
    return {"file": path}


@pytest.mark.parametrize("start", [{}, TUMBLING], ids=["standing", "tumbling"])
def test_each_term_is_what_mujoco_gives_in_its_stated_frame(askew, start):
    every = {term: {} for term in TERMS}
    config = {"robot": askew, "actor": every, "critic": every, "start": start}
    envs = make(3, config | {"termination": ENDLESS})
    envs.reset(seed=1)
    air_times, touched = np.zeros((3, 4)), set()
    replicas = [Replica(envs.sim, env) for env in range(3)]
    for tick, action in enumerate(actions(3, 20, size=1.3), 1):
        for env, replica in enumerate(replicas):
            replica.data.qpos, replica.data.qvel = envs.sim.qpos[env], envs.sim.qvel[env]
        flat, *_, info = envs.step(action)
        assert_array_equal(flat, info["critic_obs"])
        for env, replica in enumerate(replicas):
            replica.step(envs.sim.ctrl[env], 5)
            qpos, qvel, forces = replica.data.qpos, replica.data.qvel, replica.foot_forces()
            base, imu = rotation(qpos[3:7]), product(qpos[3:7], MOUNT)
            air_times[env] = np.where(forces > 1, 0, air_times[env] + 0.02)
            touched.update(forces > 1)
            angle = 2 * np.pi * 2.0 * 0.02 * tick
            expected = {
                "angular_velocity": rotation(imu).T @ base @ qvel[3:6],
                "acceleration": replica.acceleration,
                "orientation": imu * np.sign(imu[0]),
                "projected_gravity": rotation(imu).T @ [0, 0, -1],
                "joint_positions": qpos[7:] - POSE,
                "joint_velocities": qvel[6:],
                "joint_efforts": replica.data.actuator_force,
                "foot_contacts": forces > 1,
                "foot_forces": forces,
                "command": envs.command[env],
                "last_action": np.clip(action[env], -1, 1),
                "gait_clock": [np.sin(angle), np.cos(angle)],
                "step_clock": np.array([np.sin(angle), np.cos(angle)])
                * (np.linalg.norm(envs.command[env]) > 0.1),
                "base_velocity": base.T @ qvel[:3],
                "base_height": qpos[2],
                "height_scan": qpos[2],
                "foot_heights": [replica.data.geom(foot).xpos[2] for foot in FEET],
                "air_times": air_times[env],
                "contact_times": replica.contact_times,
            }
            assert set(TERMS) - set(expected) == {"filtered_orientation", "filtered_gravity"}
            for name, values in expected.items():
                assert_allclose(envs.observation[name][env], values, 1e-7, 1e-7, err_msg=name)
    assert touched == {False, True}


def test_the_attitude_filter_is_mahonys(askew):
    terms = ["angular_velocity", "acceleration", "filtered_orientation", "filtered_gravity"]
    config = {
        "robot": askew,
        "actor": {term: {} for term in terms},
        "observation": {"filter_gain": 2.0, "filter_bias_gain": 0.5},
        "start": TUMBLING,
        "termination": ENDLESS,
    }
    envs = make(1, config)
    envs.reset(seed=0)
    attitude, bias = envs.observation["filtered_orientation"][0], np.zeros(3)
    for action in actions(1, 60):
        envs.step(action)
        seen = {name: rows[0] for name, rows in envs.observation.items()}
        felt = np.linalg.norm(seen["acceleration"])
        error = np.cross(seen["acceleration"] / felt, rotation(attitude)[2]) * (felt > 0.981)
        bias -= 0.5 * error * 0.02
        rate = seen["angular_velocity"] - bias + 2.0 * error
        attitude = attitude + 0.5 * 0.02 * product(attitude, np.r_[0, rate])
        attitude /= np.linalg.norm(attitude)
        assert_allclose(seen["filtered_orientation"], attitude * np.sign(attitude[0]), atol=1e-12)
        assert_allclose(seen["filtered_gravity"], -rotation(attitude)[2], atol=1e-12)


def test_the_attitude_filter_finds_the_true_tilt_of_a_standing_robot(askew):
    actor = {"filtered_gravity": {}, "projected_gravity": {}}
    config = {"robot": askew, "actor": actor, "observation": {"filter_gain": 3.0}}
    envs = make(2, config | {"start": STILL})
    envs.reset(seed=0)
    # It falls onto its feet from a tilt that the filter does not know of.
    qpos = envs.sim.qpos.copy()
    qpos[:, 2:7] = 0.45, np.cos(0.15), np.sin(0.15), 0, 0
    envs.set_state(qpos, np.zeros((2, 18)))
    assert np.ptp(envs.observation_flat.reshape(2, 2, 3), axis=1).max() > 0.15
    for _ in range(300):
        envs.step(np.zeros((2, 12)))
    assert_allclose(*envs.observation.values(), atol=0.03)


def test_a_term_is_scaled_then_clipped_and_its_history_is_oldest_first():
    actor = {"joint_velocities": {"scale": 0.5, "clip": 1.5, "history": 3}, "command": {}}
    envs = make(2, {"actor": actor, "termination": ENDLESS})
    envs.reset(seed=0)
    past = [np.clip(0.5 * envs.sim.qvel[:, 6:], -1.5, 1.5)] * 3
    for action in actions(2, 5):
        assert_array_equal(envs.observation["joint_velocities"], np.hstack(past[-3:]))
        envs.step(action)
        past.append(np.clip(0.5 * envs.sim.qvel[:, 6:], -1.5, 1.5))
    assert abs(past[-1]).max() == 1.5
    assert list(envs.observation) == list(actor)


def test_by_default_only_the_critic_has_privileged_terms():
    native = make(1)._native
    assert not any(term.privileged for term in native.actor_terms())
    marked = [term.name for term in native.critic_terms() if term.privileged]
    assert marked == ["base_velocity", "base_height"]


@pytest.mark.parametrize("ground", ["rough", "steps"])
def test_the_height_scan_meets_the_ground_where_mujocos_rays_do(tmp_path, ground):
    step = '<geom type="box" size="0.3 2 0.04" pos="0.4 0 0" euler="0.02 0.1 0.3" conaffinity="1"/>'
    (tmp_path / "steps.xml").write_text(QUADRUPED.read_text().replace("<light", step + "<light"))
    config = {
        "rough": {"terrain": {"roughness": 0.08, "size": 10, "spacing": 0.2, "seed": 3}},
        "steps": {"robot": {"file": tmp_path / "steps.xml"}},
    }[ground]
    scan = {"scan_forward": [-0.3, 0.5], "scan_left": [0.0, 0.1, 0.4]}
    envs = make(
        8, config | {"actor": {"height_scan": {}}, "observation": scan, "start": {"tilt": 0.4}}
    )
    scans, _ = envs.reset(seed=0)
    replica = Replica(envs.sim, 0)
    replica.data.qpos[2] = 100
    mujoco.mj_forward(replica.model, replica.data)
    for qpos, heights in zip(envs.sim.qpos, scans, strict=True):
        ahead = rotation(qpos[3:7])[:2, 0]
        ahead /= np.linalg.norm(ahead)
        expected = []
        for forward in scan["scan_forward"]:
            for left in scan["scan_left"]:
                start = qpos[:3] + np.r_[forward * ahead + left * ahead[::-1] * [-1, 1], 0]
                down = np.array([0.0, 0, -1])
                expected.append(
                    mujoco.mj_ray(replica.model, replica.data, start, down, None, 1, -1, None)
                )
        assert_allclose(heights, expected, atol=1e-6)
    assert np.ptp(scans, axis=1).max() > 0.02
