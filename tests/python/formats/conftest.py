import mujoco
import numpy as np
import pytest

import abreast
from compiled_model import assert_same_contacts, assert_same_model


@pytest.fixture
def check():
    """Compares a file's compiled model with MuJoCo's, and their contacts in a few poses."""

    def check_file(path):
        model, reference = abreast.Model.load(path), mujoco.MjModel.from_xml_path(str(path))
        assert_same_model(model, reference)
        data, random = mujoco.MjData(reference), np.random.default_rng(0)
        for spread in (0, 0.1, 0.3, 0.8):
            data.qpos = reference.qpos0 + random.normal(0, spread, reference.nq)
            mujoco.mj_kinematics(reference, data)
            mujoco.mj_collision(reference, data)
            assert_same_contacts(model, reference, data)
        return model

    return check_file
