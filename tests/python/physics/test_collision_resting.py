"""Geoms that lie, roll and stand on each other, against MuJoCo. See docs/collision.md."""

import mujoco
import numpy as np
import pytest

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


def is_tied(case, attitude):
    return case in TIED and attitude != "on its side"


def known_miss(body, support, attitude):
    if (body, attitude) == ("link", "upright"):
        return "MuJoCo divides the link's nearly flat end into other faces"
    if body in ("cylinder", "prism") and support == "flat" and attitude != "on its side":
        return "MuJoCo keeps other corners of a patch that a seam cuts"
    if (body, support, attitude) == ("prism", "box post", "on its side"):
        return "MuJoCo picks another of the prism's narrow sides"
    return None


def bounded_cases():
    for body, support, support_first in SCENES:
        for attitude in ATTITUDES:
            if not is_tied((body, support, support_first), attitude):
                reason = known_miss(body, support, attitude)
                marks = [pytest.mark.xfail(reason=reason, strict=True)] if reason else []
                yield pytest.param(body, support, support_first, attitude, marks=marks)


@pytest.mark.parametrize(("body", "support", "support_first", "attitude"), list(bounded_cases()))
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
