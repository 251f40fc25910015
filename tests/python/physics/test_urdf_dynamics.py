"""Makers' URDF files step, and move as Pinocchio says."""

import mujoco
import numpy as np
import pinocchio
import pytest

import abreast
from robot_files import URDFS


@pytest.fixture(scope="module")
def models():
    loaded = {}
    for path in sorted(URDFS.rglob("*.urdf")):
        try:
            loaded[path] = abreast.Model.load(path)
        except abreast.ModelError:
            continue
    return loaded


def test_robots_step_with_finite_results(models):
    faulty = []
    for path, model in models.items():
        sim = abreast.Simulator(model)
        sim.step(200)
        assert np.isfinite(sim.qpos).all() and np.isfinite(sim.qvel).all(), path
        if sim.status.any():
            faulty.append(model)
    assert len(models) - len(faulty) >= 62
    # Those start far outside their joint limits, and blow up in MuJoCo too.
    for model in faulty:
        data = mujoco.MjData(mujoco.MjModel.from_xml_string(model.to_mjcf()))
        mujoco.mj_step(data.model, data, 200)
        assert data.warning.number.any()


@pytest.mark.parametrize("precision", ["float32", "float64"])
@pytest.mark.parametrize("name", ["baxter", "talos_reduced", "tiago"])
def test_the_solver_settles_on_joints_that_rest_exactly_at_a_limit(name, precision):
    model = abreast.Model.load(next(URDFS.rglob(f"{name}.urdf")), floating_base=True, ground=True)
    sim = abreast.Simulator(model, precision=precision)
    sim.step(300)
    assert not sim.status.any()


def pinocchio_acceleration(robot, names, qpos, qvel, force):
    joints = [robot.joints[robot.getJointId(name)] for name in names]
    order = [joint.idx_v for joint in joints]
    position, velocity, torque = np.zeros((3, robot.nv))
    position[order], velocity[order], torque[order] = qpos, qvel, force
    configuration = pinocchio.integrate(robot, pinocchio.neutral(robot), position)
    torque -= robot.damping * velocity
    return pinocchio.aba(robot, robot.createData(), configuration, velocity, torque)[order]


def test_contact_free_dynamics_agree_with_pinocchio(models, write):
    rng, compared = np.random.default_rng(0), 0
    for path, model in models.items():
        if any("inertia" in note for note in model.notes) or model.nv != len(model.joint_names):
            continue
        # Pinocchio has no limits, dry friction or mimic joints in its forward dynamics.
        free = '<option><flag constraint="disable"/></option></mujoco>'
        unconstrained = abreast.Model.load(
            write("free.xml", model.to_mjcf().replace("</mujoco>", free))
        )
        sim = abreast.Simulator(unconstrained, 3, "float64")
        sim.qpos, sim.qvel, sim.qfrc_applied = rng.uniform(-1, 1, (3, 3, model.nv))
        sim.forward()
        robot = pinocchio.buildModelFromUrdf(str(path))
        for *state, ours in zip(sim.qpos, sim.qvel, sim.qfrc_applied, sim.qacc, strict=True):
            theirs = pinocchio_acceleration(robot, model.joint_names, *state)
            assert np.abs(ours - theirs).max(initial=0) <= 1e-9 * np.abs(theirs).max(initial=1), (
                path
            )
        compared += 1
    assert compared >= 40
