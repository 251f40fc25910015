"""Contacts, Jacobians, rays and rangefinders against MuJoCo's."""

import mujoco
import numpy as np
import pytest

import abreast
from abreast._simulation.accuracy import roll_out
from robot_files import OURS

HEIGHTS = " ".join(map(str, np.random.default_rng(0).uniform(size=35)))
# The mesh is a notched wedge, so its triangles are not its hull's.
GALLERY = f"""<mujoco><asset><material name="glass" rgba="1 1 1 0"/>
  <hfield name="hills" nrow="5" ncol="7" size="0.8 0.6 0.5 0.2" elevation="{HEIGHTS}"/>
  <mesh name="notched" vertex="0 0 0  1 0 0  0 1 0  0 0 1  .2 .2 .2"
    face="0 2 1  0 1 3  0 3 2  1 2 4  2 3 4  3 1 4"/></asset><worldbody>
  <geom type="plane" size="2 0 1" pos="0 0 -1.5"/>
  <geom type="hfield" hfield="hills" pos="0 0 -1" euler="10 5 20"/>
  <geom type="mesh" mesh="notched" pos="0.3 0.3 0.3" group="1"/>
  <geom size="1" material="glass"/><geom size="1.1" rgba="1 0 0 0.0"/>
  <body name="cart" pos="-1 0 0"><freejoint/><geom size="0.4" group="2"/>
    <geom type="capsule" size="0.2 0.4" pos="0 1 0" euler="30 0 0"/></body>
  <body pos="0 -1 0"><freejoint/><geom type="box" size="0.2 0.3 0.4"/>
    <geom type="cylinder" size="0.3 0.2" pos="1 0 0" group="9"/>
    <geom type="ellipsoid" size="0.2 0.3 0.5" pos="0 0 1"/></body></worldbody></mujoco>"""


def states(path, count=30):
    """A simulator, and MuJoCo's data for each of its states that has closed-form contacts."""
    model = mujoco.MjModel.from_xml_path(str(path))
    rollouts = roll_out(model, count)
    sim, datas = abreast.Simulator(abreast.Model.load(path), count), {}
    for name, values in rollouts.inputs.items():
        setattr(sim, name, values)
    sim.forward()
    for env in np.flatnonzero(~rollouts.convex):
        datas[env] = mujoco.MjData(model)
        for name, values in rollouts.inputs.items():
            setattr(datas[env], name, values[env])
        mujoco.mj_forward(model, datas[env])
    assert datas
    return sim, model, datas


@pytest.mark.parametrize("name", ["contacts", "crowd", "sensors"])
def test_contacts_are_mujocos(name):
    sim, model, datas = states(OURS / "features" / f"{name}.xml", 60)
    contact, counts = sim.contact, sim.ncon
    assert contact.dist.shape == (60, counts.max())
    assert counts.min() < counts.max()
    for env, data in datas.items():
        assert counts[env] == data.ncon
        assert (contact.geom[env, data.ncon :] == -1).all()
        forces = np.zeros((data.ncon, 6))
        for index, force in enumerate(forces):
            mujoco.mj_contactForce(model, data, index, force)
        for field, ours in contact._asdict().items():
            theirs = forces if field == "force" else getattr(data.contact, field)
            np.testing.assert_allclose(ours[env, : data.ncon], theirs, 1e-7, 1e-7, err_msg=field)


@pytest.mark.parametrize("name", ["balls", "planar", "sensors", "equalities"])
def test_jacobians_are_mujocos(name):
    sim, model, datas = states(OURS / "features" / f"{name}.xml", 5)
    point, expected = np.array([0.3, -0.2, 1]), np.zeros((2, 3, model.nv))
    cases = [(sim.jac_site(i), mujoco.mj_jacSite, [i]) for i in range(model.nsite)]
    cases += [(sim.jac_body(i), mujoco.mj_jacBody, [i]) for i in range(model.nbody)]
    cases += [(sim.jac(point, i), mujoco.mj_jac, [point, i]) for i in range(model.nbody)]
    for ours, theirs, arguments in cases:
        for env, data in datas.items():
            theirs(model, data, *expected, *arguments)
            np.testing.assert_allclose(np.array(ours)[:, env], expected, atol=1e-12)


@pytest.mark.parametrize(
    ("groups", "static", "body"),
    [(None, True, -1), ([1, 0, 1, 0, 0, 0], True, 1), (None, False, 2)],
)
def test_rays_meet_what_they_do_in_mujoco(groups, static, body):
    rng, model = np.random.default_rng(1), mujoco.MjModel.from_xml_string(GALLERY)
    sim, data = abreast.Simulator(abreast.Model.from_xml_string(GALLERY), 3), mujoco.MjData(model)
    sim.qpos += rng.normal(size=sim.qpos.shape) * 0.3
    sim.forward()
    starts = rng.uniform(-1.6, 1.6, (3, 1500, 3))
    ways = rng.uniform(-1.3, 1.3, (1, 1500, 3)) - starts
    ways[:, :200] = np.eye(3)[rng.integers(3, size=200)] * -2
    distances, geoms = sim.ray(starts, ways, groups, static, body)
    groups, met = groups and np.array(groups, np.uint8), np.zeros(1, np.int32)
    for env in range(3):
        data.qpos = sim.qpos[env]
        mujoco.mj_forward(model, data)
        for i, ray in enumerate(zip(starts[env], ways[env], strict=True)):
            distance = mujoco.mj_ray(model, data, *ray, groups, static, body, met)
            assert (distances[env, i], geoms[env, i]) == (pytest.approx(distance, abs=1e-6), met[0])
    assert len(np.unique(geoms)) == (9 if body < 0 else 5 if static else 3)


def test_rangefinders_read_as_in_mujoco_and_see_drawn_meshes_and_new_sizes():
    rng = np.random.default_rng(2)
    sites = [
        f'<site name="s{i}" zaxis="{x} {y} {z}"/>'
        for i, (x, y, z) in enumerate(rng.normal(size=(40, 3)))
    ]
    sensors = "".join(f'<rangefinder site="s{i}" cutoff="{i % 2 / 2}"/>' for i in range(40))
    text = GALLERY.replace("<freejoint/>", "<freejoint/>" + "".join(sites), 1)
    text = text.replace('group="1"', 'contype="0" conaffinity="0"')
    text = text.replace("</mujoco>", f"<sensor>{sensors}</sensor></mujoco>")
    model = mujoco.MjModel.from_xml_string(text)
    sim, data = abreast.Simulator(abreast.Model.from_xml_string(text), 20), mujoco.MjData(model)
    model.geom_size[-3:] *= 1.5
    model.geom_rbound[-3:] *= 1.5
    sim.set_param("geom_size", model.geom_size)
    sim.qpos += rng.normal(size=sim.qpos.shape) * 0.7
    sim.forward()
    for env in range(20):
        data.qpos = sim.qpos[env]
        mujoco.mj_forward(model, data)
        np.testing.assert_allclose(sim.sensordata[env], data.sensordata, atol=1e-6)
        ranges, _ = sim.ray(data.site_xpos[None], data.site_xmat[None, :, 2::3], bodyexclude="cart")
        np.testing.assert_allclose(ranges[env, ::2], data.sensordata[::2], atol=1e-6)
    assert 0.2 < np.mean(sim.sensordata > 0) < 0.8


def test_bad_queries_are_refused():
    sim = abreast.Simulator(abreast.Model.from_xml_string(GALLERY), 2)
    assert sim.ray([0, 0, 9], [0, 0, 1])[0].tolist() == [-1, -1]
    with pytest.raises(ValueError, match="environment 1 is not finite, or has no direction"):
        sim.ray([0, 0, 9], [[0, 0, 1], [0, 0, 0]])
    with pytest.raises(ValueError, match=r"shape \(2, \.\.\., 3\), not \(5, 3\)"):
        sim.ray(np.zeros((5, 3)), [0, 0, 1])
    with pytest.raises(KeyError, match='did you mean "cart"'):
        sim.jac_body("kart")
