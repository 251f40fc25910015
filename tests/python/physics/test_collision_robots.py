"""Real robots come to rest in MuJoCo's pose."""

import copy

import mujoco
import numpy as np
import pytest

import abreast
from abreast._simulation import accuracy as _accuracy
from resting_scenes import ROBOT_SCENES, resting_gap

SECONDS = 8


def dropped(roll=0.0, pitch=0.0):
    """A start from just above the ground, turned by these angles."""

    def start(mj_model, data):
        mujoco.mju_quatIntegrate(data.qpos[3:7], np.array([roll, pitch, 0]), 1)
        data.qpos[2] = 1.3
        mujoco.mj_fwdPosition(mj_model, data)
        while not (mj_model.geom_bodyid[data.contact.geom] == 0).any():
            data.qpos[2] -= 0.005
            mujoco.mj_fwdPosition(mj_model, data)
        data.qpos[2] += 0.005

    return start


def squatting(mj_model, data):
    """Playground's G1 has only its feet to stand on, and topples from any higher stance."""
    lean, knee, ankle = 0.7, 2.85, -0.87
    data.ctrl[:12] = [-knee - ankle - lean, 0, 0, knee, ankle, 0] * 2
    data.qpos[7:] = data.ctrl
    dropped(pitch=lean)(mj_model, data)


def pressing_on_the_floor(mj_model, data):
    data.ctrl[1] = 1.2


STARTS = {
    "Playground Go1, rough": [dropped(), dropped(0.1, 0.1)],
    "Playground G1, rough": [squatting],
    "Menagerie Go1": [dropped(), dropped(roll=np.pi / 2), dropped(roll=np.pi)],
    "Menagerie G1": [dropped(), dropped(pitch=-1.57), dropped(pitch=1.57), dropped(roll=1.57)],
    "Menagerie H1": [dropped(pitch=-1.57), dropped(pitch=1.57)],
    "Menagerie Panda": [pressing_on_the_floor],
}


@pytest.mark.parametrize("robot", STARTS)
def test_robot_comes_to_rest_in_mujocos_pose(robot):
    model = abreast.Model.load(ROBOT_SCENES[robot])
    mj_model = mujoco.MjModel.from_xml_path(str(ROBOT_SCENES[robot]))
    _accuracy.converge(mj_model)
    for start in STARTS[robot]:
        data = mujoco.MjData(mj_model)
        mujoco.mj_resetDataKeyframe(mj_model, data, 0)
        start(mj_model, data)
        nudged = copy.copy(data)
        nudged.qpos += np.random.default_rng(0).normal(size=mj_model.nq) * 1e-6

        millimetres, degrees = resting_gap(model, mj_model, data, SECONDS)

        # The start is a fair one: MuJoCo ends at rest and in contact, and is not chaotic.
        mujoco.mj_step(mj_model, nudged, round(SECONDS / mj_model.opt.timestep))
        assert data.ncon > 0
        assert np.abs(data.qvel).max() < 0.1
        assert np.abs(nudged.qpos - data.qpos).max() < 1e-3
        assert millimetres < 1
        assert degrees < 0.5
