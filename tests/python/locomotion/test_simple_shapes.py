"""Simple shapes in place of a URDF's meshes."""

import gymnasium as gym
import mujoco
import numpy as np
import pytest

from abreast._tasks.locomotion.completion import CompleteTask
from abreast._tasks.locomotion.robot import axes_of
from abreast._tasks.locomotion.simple_shapes import _fit
from abreast._tasks.locomotion.task_file import TaskFile
from robot_files import URDFS
from walker import QUADRUPED

GO2 = URDFS / "go2_description/urdf/go2.urdf"


def test_a_dome_a_rod_and_a_plate_get_their_own_shapes():
    ball = np.random.default_rng(0).normal(size=(2000, 3))
    ball /= np.linalg.norm(ball, axis=1, keepdims=True)
    kind, size, centre, _ = _fit(0.02 * ball[ball[:, 2] < 0.2] + [0, 0, 0.01])
    assert kind == "sphere" and [*size, *centre] == pytest.approx([0.02, 0, 0, 0.01], abs=1e-9)
    kind, size, _, turn = _fit(0.02 * ball + np.sign(ball) * [0, 0.1, 0])
    assert kind == "capsule" and size == pytest.approx([0.02, 0.1], abs=1e-4)
    assert axes_of(turn)[:, 2] == pytest.approx([0, 1, 0])
    kind, size, _, _ = _fit(np.sign(ball) * [0.1, 0.04, 0.01])
    assert kind == "box" and size == pytest.approx([0.1, 0.04, 0.01])


def test_on_generated_terrain_a_robot_keeps_its_masses_and_its_soles():
    def standing(**config):
        task = CompleteTask(TaskFile({"version": 2, "robot": {"file": GO2}, **config}))
        task.robot.adopt(task.robot.model)
        soles = task.robot.lowest_points(task.robot.qpos(task.values["robot"]["pose"]))
        return task.robot, sorted(soles.values())[:4]

    (true, true_soles), (simple, soles) = standing(), standing(terrain={"kinds": ["rough"]})
    assert true.meshes() and not simple.meshes()
    assert soles == pytest.approx(true_soles, abs=0.003)
    model = mujoco.MjModel.from_xml_string(simple.model.to_mjcf())
    assert model.body_mass == pytest.approx(true.model.body_mass)


def test_mjcf_is_refused():
    with pytest.raises(ValueError, match=r"simple_shapes.*for URDF"):
        gym.make(
            "abreast/Locomotion-v0", config={"robot": {"file": QUADRUPED, "simple_shapes": True}}
        )
