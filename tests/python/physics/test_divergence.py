"""A batch's first divergence names the quantity that went bad."""

import warnings

import gymnasium as gym
import numpy as np
import pytest

import abreast
from robot_files import GYMNASIUM


def hoppers():
    return abreast.Simulator(abreast.Model.load(GYMNASIUM / "hopper.xml"), 3)


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("qpos", np.inf, r"qpos\[2\] \(rooty\) = inf"),
        ("qvel", np.nan, r"qvel\[2\] \(rooty\) = -?nan"),
        ("ctrl", np.nan, r"ctrl\[2\] = -?nan"),
        ("qvel", 1e8, r"qacc was not finite.* qvel\[2\] \(rooty\) = 1e\+08"),
    ],
)
def test_a_simulator_warns_once_with_the_cause(field, value, cause):
    sim = hoppers()
    getattr(sim, field)[1, 2] = value
    with pytest.warns(RuntimeWarning, match=f"environment 1 diverged: {cause}"):
        sim.step()
    sim.qvel[2] = np.nan
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        sim.step()
    assert sim.status.tolist() == [0, 1, 1]


def test_a_task_warns_too():
    envs = gym.make_vec("abreast/Hopper-v5", 2)
    envs.reset(seed=0)
    envs.unwrapped.sim.qvel[1, 3] = np.nan
    with pytest.warns(RuntimeWarning, match=r"environment 1 diverged: qvel\[3\] \(thigh_joint\)"):
        assert envs.step(np.zeros((2, 3)))[4]["diverged"].tolist() == [False, True]
