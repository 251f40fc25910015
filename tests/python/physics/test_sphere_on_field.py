"""Spheres on height fields are solved on lanes, with their own copy of the rules for seams."""

import mujoco
import numpy as np
import pytest

import abreast
from abreast._simulation.accuracy import converge, relative_error
from mirror import assert_identical
from tails import has_stray_contact

POINTS, STATES = 9, 400
COLUMNS, ROWS = np.meshgrid(range(POINTS), range(POINTS))
GROUNDS = {
    "ramp": COLUMNS + ROWS / 3,
    "rough": np.random.default_rng(0).uniform(size=COLUMNS.shape),
    "terraces": COLUMNS // 3 + ROWS // 4,
    "furrows": (COLUMNS - ROWS) % 3,
}


def sphere_on(write, ground, radius, overhang):
    """A tilted field, and poses up to a fifth of the radius deep."""
    heights = " ".join(map(str, GROUNDS[ground].ravel()))
    path = write(
        "scene.xml",
        f"""<mujoco><asset><hfield name="h" nrow="{POINTS}" ncol="{POINTS}" size=".3 .2 .04 .1"
            elevation="{heights}"/></asset><worldbody>
            <geom type="hfield" hfield="h" pos="1 2 .3" euler="4 -3 25"/>
            <body><freejoint/><geom size="{radius}"/></body></worldbody></mujoco>""",
    )
    model = mujoco.MjModel.from_xml_path(str(path))
    converge(model)
    model.opt.ccd_tolerance, model.opt.ccd_iterations = 1e-10, 200
    data, rng = mujoco.MjData(model), np.random.default_rng(1)
    mujoco.mj_kinematics(model, data)
    axes, poses = data.geom_xmat[0].reshape(3, 3).copy(), []
    for _ in range(STATES):
        place = rng.uniform(-1, 1, 3) * [0.3 + overhang, 0.2 + overhang, 0]
        data.qpos[:3] = model.geom_pos[0] + axes @ (place + np.array([0, 0, 0.041 + radius]))
        mujoco.mj_fwdPosition(model, data)
        while data.ncon == 0:
            data.qpos[:3] -= axes[:, 2] * radius * rng.uniform(0.05, 0.2)
            mujoco.mj_fwdPosition(model, data)
        poses.append(data.qpos.copy())
    return abreast.Model.load(path), model, np.array(poses)


def stepped(model, poses, precision):
    sim = abreast.Simulator(model, len(poses), precision)
    sim.qpos = poses
    sim.step()
    return sim.qvel.copy()


# A sphere that covers several cells and hangs over the border can differ: see docs/collision.md.
@pytest.mark.parametrize(("radius", "overhang"), [(0.02, 0.01), (0.15, 0)])
@pytest.mark.parametrize("ground", GROUNDS)
def test_a_sphere_on_seams_matches_mujoco_in_any_company(write, ground, radius, overhang):
    ours, model, poses = sphere_on(write, ground, radius, overhang)
    expected, judged = [], []
    for pose in poses:
        data = mujoco.MjData(model)
        data.qpos = pose
        mujoco.mj_step(model, data)
        expected.append(data.qvel)
        judged.append(not has_stray_contact(model, data))
    assert np.mean(judged) > 0.9
    for precision in ("float64", "float32"):
        qvel = stepped(ours, poses, precision)
        assert np.percentile(relative_error(qvel, np.array(expected))[judged], 99) < 1e-4
        alone = [stepped(ours, pose[None], precision)[0] for pose in poses[:40]]
        assert_identical(np.array(alone), qvel[:40])


@pytest.mark.parametrize("precision", ["float32", "float64"])
def test_a_sphere_on_a_ridge_over_a_grid_line_has_mujocos_contacts(write, precision):
    path = write(
        "ridge.xml",
        """<mujoco><asset><hfield name="h" nrow="3" ncol="3" size=".4 .35 .1 .1"
            elevation="0 1 0 0 1 0 0 1 0"/></asset><worldbody><geom type="hfield" hfield="h"/>
            <body><freejoint/><geom size=".05"/></body></worldbody></mujoco>""",
    )
    model = mujoco.MjModel.from_xml_path(str(path))
    for y in (-1e-3, -1e-6, 0, 1e-6, 3e-5):
        data = mujoco.MjData(model)
        data.qpos[:3] = 0.02, y, 0.14
        qvel = stepped(abreast.Model.load(path), data.qpos[None], precision)
        mujoco.mj_step(model, data)
        assert qvel[0] == pytest.approx(data.qvel, abs=1e-4)
