"""Generated terrain, and the curriculum that moves robots over it."""

import pickle

import gymnasium as gym
import mujoco
import numpy as np
import pytest

from walker import STILL

TILE, LEVELS = 4.8, 3
SIZES = {"step_height": 0.12, "slope": 0.3, "gap": 0.15, "roughness": 0.06}


def make(kinds, count=1, terrain=(), **config):
    ground = {
        "kinds": kinds,
        "levels": LEVELS,
        "tile": TILE,
        "spacing": 0.05,
        **SIZES,
        **dict(terrain),
    }
    config = {"terrain": ground, "start": STILL, "randomisation": {"enabled": False}, **config}
    return gym.make_vec("abreast/Quadruped-v1", count, config=config, autoreset_mode="Disabled")


def profile(kinds, strip, level):
    """The ground's heights from a tile's centre to its rim along x, as MuJoCo has them."""
    model = mujoco.MjModel.from_xml_string(make(kinds).sim.model.to_mjcf())
    heights = model.hfield_data.reshape(model.hfield_nrow[0], -1) * model.hfield_size[0, 2]
    cells = round(TILE / 0.05)
    line = heights[strip * cells + cells // 2, level * cells + cells // 2 : (level + 1) * cells + 1]
    return line + model.geom("floor").pos[2]


@pytest.mark.parametrize("level", range(LEVELS))
def test_each_kind_has_the_size_of_its_level(level):
    share = (level + 1) / LEVELS
    kinds = ["stairs_up", "stairs_down", "slope_up", "slope_down", "gaps", "rough", "boxes", "flat"]
    ground = {kind: profile(kinds, strip, level) for strip, kind in enumerate(kinds)}
    for kind, sign in (("up", 1), ("down", -1)):
        rises = np.diff(ground[f"stairs_{kind}"])
        np.testing.assert_allclose(rises[abs(rises) > 2e-3], sign * share * 0.12, atol=1.5e-3)
        assert 5 <= (abs(rises) > 2e-3).sum() <= 6
        assert np.diff(ground[f"slope_{kind}"])[15:].mean() / 0.05 == pytest.approx(
            sign * share * 0.3, abs=2e-3
        )
    assert (ground["gaps"] < -0.3).sum() * 0.05 == pytest.approx(3 * share * 0.15, abs=0.16)
    assert 0.4 < np.ptp(ground["rough"][:-1]) / (share * 0.06) <= 1.05
    assert 0 < abs(ground["boxes"][:-1]).max() <= share * 0.06 + 1e-3
    assert abs(ground["flat"]).max() < 1e-5


def levels_of(envs):
    return np.floor(envs.sim.qpos[:, 0] / TILE + LEVELS / 2)


def test_robots_start_on_the_platforms_of_all_tiles():
    envs = make(["stairs_up", "stairs_down"], 64, critic={"base_height": {}})
    heights = envs.reset(seed=0)[1]["critic_obs"][:, 0]
    assert len(np.unique(envs.sim.qpos[:, :2].round(6), axis=0)) == 2 * LEVELS
    assert (
        np.ptp(heights) < 1e-5 and ((envs.sim.qpos[:, 2] < 0.3) == (envs.sim.qpos[:, 1] < 0)).all()
    )
    np.testing.assert_array_equal(
        envs.step(np.zeros((64, 12)))[4]["terrain_level"], levels_of(envs)
    )


def test_leaving_the_tile_promotes_and_falling_or_lagging_demotes():
    envs = make(["flat"], 64, termination={"grace": 0})
    envs.reset(seed=0)
    before, fate = levels_of(envs), np.arange(64) % 4
    leaves, falls, lags = fate == 0, fate == 1, fate == 2
    qpos = envs.sim.qpos.copy()
    qpos[leaves, 1] += TILE / 2 - 0.25
    qpos[falls, 3:7] = 0, 1, 0, 0
    envs.set_state(qpos, envs.sim.qvel)
    envs.set_command(np.outer(lags, [0.5, 0, 0]))
    _, _, terminated, truncated, _ = envs.step(np.zeros((64, 12)))
    assert (terminated == falls).all() and (truncated == leaves).all()
    copy = pickle.loads(pickle.dumps(envs))
    for each in (envs, copy):
        each.reset()
        expected = np.maximum(before + leaves - falls - lags, 0)
        np.testing.assert_array_equal(
            levels_of(each)[expected < LEVELS], expected[expected < LEVELS]
        )
        assert len(set(levels_of(each)[expected == LEVELS])) > 1

    envs.reset(seed=0)
    np.testing.assert_array_equal(levels_of(envs), before)


@pytest.mark.parametrize(
    ("terrain", "message"),
    [
        ({"kinds": ["lava"]}, "terrain.kinds: it must be 'flat' or"),
        ({"levels": 20}, "terrain.tile: it must be from 8 to 51 times the spacing"),
        ({"step_depth": 0.01}, "terrain.spacing: it must be at most step_depth"),
        ({"tile": 1}, "terrain.tile: it leaves the robot no room"),
    ],
)
def test_a_mistake_names_its_key(terrain, message):
    with pytest.raises(ValueError, match=message):
        make(["rough"], terrain=terrain)
