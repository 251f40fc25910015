"""The ground is whatever fixed shape lies below, and robots start on it."""

import re

import gymnasium as gym
import mujoco
import numpy as np
import pytest

from walker import QUADRUPED, STILL, rotation

FLOOR = '<geom type="plane" size="0 0 1" conaffinity="1"/>'
HEIGHT, DROP = 0.315, 0.01
WEDGE = (
    '<asset><mesh name="wedge" vertex="-2 -2 0  2 -2 0  -2 2 0  2 2 0  2 -2 0.8  2 2 0.8"/></asset>'
)


def solid(kind, **attributes):
    given = " ".join(f'{key}="{value}"' for key, value in attributes.items())
    return f'<geom type="{kind}" conaffinity="1" {given}/>'


@pytest.fixture
def scene(write):
    def make(geoms, count=1, assets="", **start):
        text = re.sub('<geom name="floor".*?/>', geoms, QUADRUPED.read_text())
        config = {
            "robot": {
                "file": write("scene.xml", text.replace("<worldbody>", assets + "<worldbody>")),
                "height": HEIGHT,
            },
            "start": STILL | {"drop": DROP} | start,
            "critic": {"base_height": {}},
            "randomisation": {"enabled": False},
        }
        envs = gym.make_vec("abreast/Locomotion-v0", count, config=config, obs_dtype="float64")
        return envs, envs.reset(seed=0)[1]["critic_obs"][:, 0]

    return make


def in_mujoco(envs, env=0):
    model = mujoco.MjModel.from_xml_string(envs.sim.model.to_mjcf())
    data = mujoco.MjData(model)
    data.qpos = envs.sim.qpos[env]
    mujoco.mj_forward(model, data)
    return model, data


@pytest.mark.parametrize(
    "geom",
    [
        solid("box", size="2 2 0.1", pos="0 0 0.2", euler="0.1 0.2 0.3"),
        solid("cylinder", size="2 0.15"),
        solid("cylinder", size="5 3", pos="0 0 -4.9", euler="1.5708 0 0"),
        solid("capsule", size="5 3", pos="0 0 -4.9", euler="0 1.5708 0"),
        solid("sphere", size="10", pos="0 0 -9.8"),
        solid("ellipsoid", size="4 3 0.2"),
        solid("mesh", mesh="wedge"),
    ],
)
def test_the_height_over_any_shape_is_that_of_a_ray_downwards(scene, geom):
    envs, heights = scene(FLOOR + geom, 8, WEDGE, position=0.5)
    for env, height in enumerate(heights):
        model, data = in_mujoco(envs, env)
        model.geom_group[model.geom_bodyid > 0] = 1
        only_fixed = np.array([1, 0, 0, 0, 0, 0], np.uint8)
        ray = mujoco.mj_ray(model, data, data.qpos[:3], [0, 0, -1], only_fixed, True, -1, None)
        assert height == pytest.approx(ray, abs=1e-6) and data.ncon == 0
        assert HEIGHT < height < HEIGHT + 0.08 < data.qpos[2] + 0.04


def test_a_ceiling_is_not_the_ground_and_a_stack_is(scene):
    slab = solid("box", size="3 3 0.05", pos="0 0 1.5")
    stack = "".join(solid("box", size="3 3 0.15", pos=f"0 0 {z}") for z in (0.75, 0.15, 0.45))
    for geoms, floor in ((slab, 0), (slab + stack, 0.9)):
        envs, heights = scene(FLOOR + geoms)
        assert (envs.sim.qpos[0, 2] - floor, heights[0]) == pytest.approx((HEIGHT + DROP,) * 2)


@pytest.mark.parametrize(
    "ramp",
    [
        FLOOR.replace("/>", ' euler="0.2 -0.3 0"/>'),
        solid("box", size="3 3 0.1", euler="0.2 -0.3 0"),
    ],
)
def test_a_robot_starts_along_a_slope(scene, ramp):
    envs, _ = scene(ramp, 4, yaw=3, position=0.5)
    normal = in_mujoco(envs)[1].geom_xmat[0].reshape(3, 3)[:, 2]
    for qpos in envs.sim.qpos:
        np.testing.assert_allclose(rotation(qpos[3:7])[:, 2], normal, atol=1e-9)
    for _ in range(10):
        assert not envs.step(np.zeros((4, 12)))[2].any()


def test_robots_start_clear_of_walls_posts_and_low_roofs(scene):
    obstacles = [
        solid("box", size="0.005 2 1", pos="0.6 0 1", euler="0 0 0.1"),
        solid("cylinder", size="0.01 1", pos="-0.3 0.21 1"),
        solid("box", size="0.4 0.4 0.02", pos="-0.5 -0.9 0.36"),
    ]
    envs, _ = scene(FLOOR + "".join(obstacles), 40, position=1, yaw=3)
    np.testing.assert_allclose(envs.sim.qpos[:, 2], HEIGHT + DROP)
    assert not any(in_mujoco(envs, env)[1].ncon for env in range(40))
    assert len(np.unique(envs.sim.qpos[:, 0].round(3))) > 30


def test_an_island_gets_no_floor_and_a_lone_wall_does(scene):
    envs, heights = scene(solid("box", size="0.5 0.5 0.5", pos="0 0 -0.5"), 20, position=2)
    assert (
        abs(envs.sim.qpos[:, :2]).max() <= 0.5 - HEIGHT
        and not (envs.sim.model.geom_type == 0).any()
    )
    np.testing.assert_allclose(heights, HEIGHT + DROP)
    envs, _ = scene(solid("box", size="0.1 1 1", pos="3 0 1"))
    assert (envs.sim.model.geom_type == 0).sum() == 1
