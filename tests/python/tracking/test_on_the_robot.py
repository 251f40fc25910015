"""A Controller plays the clip from the policy's file, with only encoders and an IMU."""

import numpy as np
import pytest

import abreast
from abreast import terms
from abreast._policies.layers import Layer
from abreast._tasks.tracking.kinematics import points_in_base
from abreast._training.playback import describe_tracking, play_in_mujoco
from trot import JOINTS, as_text, make, task_of
from walker import QUADRUPED

MOUNT = np.array([0.5, 0.5, -0.5, 0.5])


def replaying(envs, bias=0.0):
    weight = np.eye(12, envs.layout.size, dtype=np.float32)
    layer = Layer("linear", weight=weight, bias=np.full(12, bias, np.float32))
    return abreast.Policy._from_layers([layer], envs)


@pytest.mark.parametrize("heading", [0, 2.5, np.pi])
def test_it_sees_what_training_saw_whatever_the_imus_heading(heading, clip, write, tmp_path):
    turned = QUADRUPED.read_text().replace('name="imu"', 'name="imu" quat="0.5 0.5 -0.5 0.5"')
    sections = {"randomisation": {"enabled": False}, "motion": {"hold": 0.4}}
    task = task_of(clip, robot={"file": write("turned.xml", turned), "imu": "imu"}, **sections)
    envs = make(task, 1, precision="float64", obs_dtype="float64", autoreset_mode="next_step")
    policy = replaying(envs)
    policy.save(tmp_path / "replay.safetensors")
    controller = abreast.Controller(tmp_path / "replay.safetensors", JOINTS)
    assert controller.needs == (
        "joint_positions", "joint_velocities", "orientation", "angular_velocity"
    )  # fmt: skip

    for steps, turn in ((10, 1.0), (120, heading)):
        controller.reset()
        (observation,), _ = envs.reset(seed=0)
        assert abs(envs.layout.unflatten(observation)["orientation_error"]).max() < 0.05
        for _ in range(steps):
            qpos, qvel = envs.sim.qpos[0], envs.sim.qvel[0]
            world = terms.quat_from_rotvec(np.array([0, 0, turn]))
            commands = controller.tick(
                joint_positions=qpos[7:],
                joint_velocities=qvel[6:],
                orientation=terms.quat_mul(world, terms.quat_mul(qpos[3:7], MOUNT)),
                angular_velocity=terms.quat_apply_inverse(MOUNT, qvel[3:6]),
            )
            np.testing.assert_allclose(controller.observation, observation, atol=1e-6)
            (observation,), *_ = envs.step(controller.action[None])
    # The clip is over, and its last pose is held.
    np.testing.assert_allclose(commands.position, task.complete.reference.qpos[-1, 7:], atol=1e-6)


def test_a_fall_in_mujoco_is_reported(clip):
    task = task_of(clip)
    played = play_in_mujoco(task, replaying(make(task, 1), bias=2))
    assert not played["stayed_up"] and not played["reached_end"] and played["seconds"] < 1
    assert played["joint_error"] > 0.3
    lines = describe_tracking({"reached_end": 0, "joint_error": 1, "mujoco": played})
    assert f"falls after {played['seconds']:.2f} s," in lines[1]


def test_the_encoders_give_the_limbs_as_the_simulator_has_them(write):
    robot = write(
        "odd.xml",
        """<mujoco><worldbody><body name="trunk" pos="0 0 1"><freejoint/><geom size="0.1"/>
          <body name="upper" pos="0.1 0 0" euler="10 20 30">
            <joint name="a" axis="0 1 0" pos="0 0.02 0.03" ref="20"/>
            <joint name="b" type="slide" axis="1 0 1"/><geom size="0.02"/>
            <body name="lower" pos="0 0 -0.2"><joint name="passive" axis="1 0 0"/>
              <geom size="0.02" pos="0 0.05 -0.2"/></body></body></body></worldbody>
          <actuator><motor joint="b"/><motor joint="a"/></actuator></mujoco>""",
    )
    rows = np.random.default_rng(0).uniform(-0.5, 0.5, (5, 10))
    rows[:, :7] = 0, 0, 1, 0, 0, 0, 1
    clip = write("odd.csv", as_text(rows))
    task = task_of(clip, robot={"file": robot}, motion={"height_offset": 0}).complete
    sim = abreast.Simulator(task.robot.model, len(task.reference.qpos), "float64")
    sim.qpos = qpos = task.reference.qpos
    sim.forward()
    points = points_in_base(task, qpos[:, [8, 7]], qpos * (np.arange(10) == 9))
    np.testing.assert_allclose(points[:, 1] + [0, 0, 1], sim.geom_xpos[:, -1], atol=1e-12)
