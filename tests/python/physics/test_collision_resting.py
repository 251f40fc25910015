"""Geoms that lie, roll and stand on each other, against MuJoCo. See docs/collision.md."""

import mujoco
import numpy as np
import pytest

import abreast
from resting_scenes import (
    ATTITUDES,
    SCENES,
    both_engines,
    median_error,
    mujocos_own_error,
    resting_gap,
    scene,
    start_pose,
)

BOUND = 1e-3
# A whole regular polygon is the patch, and rounding picks the corners that MuJoCo keeps.
TIED = {
    ("cylinder", "box", True),
    ("cylinder", "cylinder", False),
    ("cylinder", "mesh", True),
    ("cylinder", "cylinder post", True),
    ("box", "cylinder post", True),
    ("prism", "box", True),
    ("prism", "cylinder", True),
    ("prism", "mesh", False),
    ("prism", "cylinder post", True),
}
BOUNDED = [
    (*case, attitude)
    for case in SCENES
    for attitude in ATTITUDES
    if case not in TIED or attitude == "on its side"
]


@pytest.mark.parametrize(("body", "support", "support_first", "attitude"), BOUNDED)
def test_steps_of_a_rollout_match_mujoco(body, support, support_first, attitude):
    model, mj_model = both_engines(scene(body, support, support_first))
    if body == "ellipsoid":
        # At its default tolerance, MuJoCo's own error on an ellipsoid is above the bound.
        mj_model.opt.ccd_tolerance, mj_model.opt.ccd_iterations = 1e-10, 200
    assert median_error(model, mj_model, attitude) <= BOUND


@pytest.mark.parametrize("attitude", ["upright", "upside down"])
@pytest.mark.parametrize(("body", "support", "support_first"), sorted(TIED))
def test_tied_patch_is_about_as_near_to_mujoco_as_mujoco_is(body, support, support_first, attitude):
    model, mj_model = both_engines(scene(body, support, support_first))
    allowed = max(BOUND, 2.5 * mujocos_own_error(mj_model, attitude))
    assert median_error(model, mj_model, attitude) <= allowed


@pytest.mark.parametrize(("body", "support", "support_first"), SCENES)
def test_dropped_body_ends_in_mujocos_pose(body, support, support_first):
    model, mj_model = both_engines(scene(body, support, support_first))
    data = mujoco.MjData(mj_model)
    data.qpos = start_pose(mj_model, "upright", np.random.default_rng(0))
    millimetres, degrees = resting_gap(model, mj_model, data, seconds=1.5)
    assert millimetres < 1
    assert degrees < 0.5


def uneven_slab(rng, radius):
    angles = (np.arange(9) + rng.uniform(0, 0.9, 9)) * 2 * np.pi / 9
    return " ".join(
        f"{radius * np.cos(a)} {radius * np.sin(a)} {z}" for z in (-0.02, 0.02) for a in angles
    )


@pytest.mark.parametrize("lower_radius", [0.02, 0.05, 0.5])
def test_patch_between_uneven_faces_keeps_mujocos_corners(lower_radius):
    rng = np.random.default_rng(0)
    for _ in range(20):
        model, mj_model = both_engines(f"""
        <mujoco>
          <asset>
            <mesh name="lower" vertex="{uneven_slab(rng, lower_radius)}"/>
            <mesh name="upper" vertex="{uneven_slab(rng, 0.05)}"/>
          </asset>
          <worldbody>
            <geom type="mesh" mesh="lower"/>
            <body pos="0 0 0.039" euler="0.02 0.03 0">
              <freejoint/><geom type="mesh" mesh="upper"/>
            </body>
          </worldbody>
        </mujoco>""")
        data = mujoco.MjData(mj_model)
        sim = abreast.Simulator(model, num_envs=1, precision="float64")
        mujoco.mj_step(mj_model, data)
        sim.step()
        assert data.ncon == 4
        np.testing.assert_allclose(sim.qvel[0], data.qvel, atol=1e-6)


@pytest.mark.parametrize("support", ["plane", "box", "cylinder", "mesh"])
def test_mirrored_mesh_stands_as_in_mujoco(support):
    xml = scene("link", support).replace('scale="0.5', 'scale="-0.5')
    assert "-0.5" in xml
    assert median_error(*both_engines(xml), "upright") <= BOUND
