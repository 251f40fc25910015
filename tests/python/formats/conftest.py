import mujoco
import numpy as np
import pytest

import abreast
from compiled_model import assert_same_contacts, assert_same_model


@pytest.fixture(autouse=True)
def _quiet_mujoco():
    """MuJoCo would otherwise write its warnings to a log file in the working folder."""
    mujoco.set_mju_user_warning(lambda _: None)
    yield
    mujoco.set_mju_user_warning(None)


@pytest.fixture
def write(tmp_path):
    """Writes text or bytes to a file in the test's folder, and returns its path."""

    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file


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
