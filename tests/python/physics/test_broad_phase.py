"""Culling loses no contact: among much scenery, far from the origin, and with lopsided meshes."""

import mujoco
import numpy as np
import pytest

import abreast
from mirror import assert_identical

SIDE = 12
SPACING = 0.3
# Its centre of mass, which is its geom's origin, is far from the middle of its bounds.
SPIKE = '<mesh name="spike" vertex="-.05 -.05 0  .05 -.05 0  .05 .05 0  -.05 .05 0  .02 0 .3"/>'
KINDS = [
    'type="box" size=".13 .04 .08"',
    'type="sphere" size=".1"',
    'type="capsule" size=".04 .12"',
    'type="cylinder" size=".1 .03"',
    'type="ellipsoid" size=".12 .05 .08"',
    'type="mesh" mesh="spike"',
]


def rockery(write, shift=0.0):
    """A free body of three balls, over a field of fixed geoms of every kind and attitude."""
    rng = np.random.default_rng(0)
    rocks = "".join(
        f'<body pos="{shift + i % SIDE * SPACING} {i // SIDE * SPACING} 0"><geom {KINDS[i % 6]} '
        f'euler="{" ".join(map(str, rng.uniform(-90, 90, 3)))}" margin="{0.05 * (i % 5 == 0)}"/>'
        "</body>"
        for i in range(SIDE**2)
    )
    balls = "".join(f'<geom size=".04" pos="{x} 0 0"/>' for x in (-0.2, 0, 0.2))
    bodies = f"{rocks}<body><freejoint/>{balls}</body>"
    text = f"<mujoco><asset>{SPIKE}</asset><worldbody>{bodies}</worldbody></mujoco>"
    return write("rockery.xml", text)


def scattered(path, count, precision="float64", shift=0.0):
    sim = abreast.Simulator(abreast.Model.load(path), count, precision)
    for env in range(count):
        rng = np.random.default_rng(env)
        turn = rng.normal(size=4)
        place = rng.uniform([shift, 0, 0.1], [shift + SIDE * SPACING, SIDE * SPACING, 0.25])
        sim.qpos[env] = [*place, *turn / np.linalg.norm(turn)]
        sim.qvel[env] = rng.uniform(-3, 3, 6)
    sim.forward()
    return sim


def contacts_in_mujoco(model, poses):
    data, counts = mujoco.MjData(model), []
    for data.qpos in poses:
        mujoco.mj_forward(model, data)
        counts.append(data.ncon)
    return counts


@pytest.mark.parametrize("shift", [0, 5000])
def test_a_body_that_tumbles_through_scenery_meets_all_that_it_does_in_mujoco(write, shift):
    path = rockery(write, shift)
    sim, model = scattered(path, 50, shift=shift), mujoco.MjModel.from_xml_path(str(path))
    total = 0
    for _ in range(30):
        assert sim.ncon.tolist() == contacts_in_mujoco(model, sim.qpos)
        total += sim.ncon.sum()
        sim.step(3)
    assert total > 200


@pytest.mark.parametrize("precision", ["float32", "float64"])
@pytest.mark.parametrize("shift", [0, 5000])
def test_the_scenery_near_a_neighbour_changes_no_bit(write, precision, shift):
    path = rockery(write, shift)
    crowd = scattered(path, 40, precision, shift)
    crowd.qpos[20] = np.nan
    crowd.step(150)
    for env in range(12):
        alone = scattered(path, env + 1, precision, shift)
        alone.qpos[:], alone.qvel[:] = alone.qpos[env], alone.qvel[env]
        alone.step(150)
        assert_identical((crowd.qpos[env], crowd.qvel[env]), (alone.qpos[0], alone.qvel[0]))


@pytest.mark.parametrize("name", ["body_pos", "geom_size"])
def test_scenery_that_is_moved_or_grown_after_stepping_is_met_where_it_is(write, name):
    path = rockery(write)
    sim, model = scattered(path, 50), mujoco.MjModel.from_xml_path(str(path))
    sim.step()
    before = sim.ncon.copy()
    if name == "body_pos":
        model.body_pos[1:-1, :] += [0.15, 0.15, 0.15]
    else:
        balls = np.flatnonzero(model.geom_type[:-3] == mujoco.mjtGeom.mjGEOM_SPHERE)
        model.geom_size[balls, 0] = model.geom_rbound[balls] = 0.3
        model.geom_aabb[balls, 3:] = 0.3
        model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_MIDPHASE
    sim.set_param(name, getattr(model, name))
    assert sim.ncon.tolist() == contacts_in_mujoco(model, sim.qpos)
    assert sim.ncon.sum() > before.sum()


def test_a_ball_that_is_larger_than_the_last_robots_meets_the_scenery(write):
    tiles = "".join(f'<geom type="box" size=".5 .5 .1" pos="{2 * i} 0 -.1"/>' for i in range(30))
    ball = '<body pos="0 0 .3"><freejoint/><geom size=".1"/></body>'
    path = write("tiles.xml", f"<mujoco><worldbody>{tiles}{ball}</worldbody></mujoco>")
    sim = abreast.Simulator(abreast.Model.load(path), 64, num_threads=1)
    sizes = np.array(sim.params["geom_size"])
    for radii in ([0.11] * 64, [0.1] * 32 + [0.31] * 32, [0.31] * 64):
        sizes[:, -1, 0] = radii
        sim.set_param("geom_size", sizes)
        assert sim.ncon.tolist() == [radius > 0.3 for radius in radii]


def test_a_ray_meets_the_tip_of_a_lopsided_mesh(write):
    eye = '<body pos="-1 0 .29"><joint/><geom size=".01"/><site name="eye" zaxis="1 0 0"/></body>'
    text = f"""<mujoco><asset>{SPIKE}</asset><sensor><rangefinder site="eye"/></sensor>
        <worldbody><geom type="mesh" mesh="spike"/>{eye}</worldbody></mujoco>"""
    sim = abreast.Simulator(abreast.Model.load(write("spike.xml", text)))
    assert sim.sensordata[0, 0] == pytest.approx(1.02 - 0.07 / 30, abs=1e-6)
