"""geom_size, body_pos and qpos0 for each environment, against a MuJoCo model with those values."""

import copy

import mujoco
import numpy as np
import pytest

import abreast
from abreast._simulation.accuracy import relative_error, roll_out
from robot_files import GYMNASIUM, OURS

FILES = [OURS / "features" / f"{name}.xml" for name in ("contacts", "equalities", "planar")]
FILES += [OURS / "features" / f"{name}.xml" for name in ("sensors", "tendons", "muscles")]
FILES += [GYMNASIUM / "humanoid.xml"]
VARIANTS, STATES = 3, 30


def vary(model, name, rng):
    model = copy.copy(model)
    if name == "geom_size":
        factors = rng.uniform(0.8, 1.3, model.geom_size.shape)
        model.geom_size *= factors
        model.geom_rbound *= 1.3
    elif name == "body_pos":
        model.body_pos[1:] += rng.uniform(-0.02, 0.02, (model.nbody - 1, 3))
    else:
        moved = model.jnt_qposadr[model.jnt_type != mujoco.mjtJoint.mjJNT_BALL]
        model.qpos0[moved] += rng.uniform(-0.1, 0.1, len(moved))
    # MuJoCo's tree of bounding boxes is made when it compiles, and would be out of date.
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_MIDPHASE
    mujoco.mj_setConst(model, mujoco.MjData(model))
    return model


@pytest.mark.parametrize("name", ["geom_size", "body_pos", "qpos0"])
@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_each_environment_steps_as_mujoco_does_with_its_values(path, name):
    nominal, rng = mujoco.MjModel.from_xml_path(str(path)), np.random.default_rng(0)
    models = [vary(nominal, name, rng) for _ in range(VARIANTS)]
    rollouts = [roll_out(model, STATES) for model in models]

    def interleave(read):
        """Neighbouring lanes get different variants."""
        rows = np.stack([read(rollout) for rollout in rollouts], axis=1)
        return rows.reshape(VARIANTS * STATES, *rows.shape[2:])

    closed = ~interleave(lambda rollout: rollout.convex)
    assert closed.sum() > 10
    for precision, bound in (("float64", 1e-9), ("float32", 1e-4)):
        sim = abreast.Simulator(abreast.Model.load(path), VARIANTS * STATES, precision)
        sim.step()  # The kernel now remembers which pairs were far apart.
        sim.set_param(name, [getattr(model, name) for model in models] * STATES)
        sim.reset()
        for env, model in enumerate(models):
            data = mujoco.MjData(model)
            np.testing.assert_allclose(sim.qpos[env], data.qpos, atol=1e-12)
            np.testing.assert_allclose(sim.mocap_pos[env], data.mocap_pos, atol=1e-12)
        for field in rollouts[0].inputs:
            setattr(sim, field, interleave(lambda rollout, field=field: rollout.inputs[field]))
        sim.forward()
        expected = interleave(lambda rollout: rollout.derived["xpos"])
        np.testing.assert_allclose(sim.xpos, expected, atol=1e-12)
        sim.step(5)
        errors = relative_error(sim.qvel, interleave(lambda rollout: rollout.stepped["qvel"]))
        assert np.percentile(errors[closed], 95) < bound


@pytest.mark.parametrize("shape", ["sphere", "capsule", "ellipsoid", "cylinder", "box"])
def test_resized_shapes_rest_on_a_resized_and_moved_table(shape):
    def scene(table, lift, size):
        return abreast.Model.from_xml_string(f"""<mujoco><worldbody>
            <body pos="0 0 {lift}"><geom type="box" size="1 1 {table}"/></body>
            <body pos="0 0 1"><freejoint/><geom type="{shape}" size="{size} {size} {size}"/>
            <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/></body></worldbody></mujoco>""")

    models = [scene(0.1, 0, 0.05), scene(0.3, 0.1, 0.25)]
    sim = abreast.Simulator(models[0], 2, "float64")
    for name in ("geom_size", "body_pos"):
        sim.set_param(name, [getattr(model, name) for model in models])
    sim.step(400)
    for env, model in enumerate(models):
        compiled = abreast.Simulator(model, precision="float64")
        compiled.step(400)
        assert compiled.ncon[0] > 0
        np.testing.assert_allclose(sim.qpos[env], compiled.qpos[0], atol=1e-7)


def test_other_environments_keep_their_bits_and_snapshots_keep_the_shapes():
    model = abreast.Model.load(GYMNASIUM / "humanoid.xml")
    plain, varied, restored = (abreast.Simulator(model, 4) for _ in range(3))
    mask = np.arange(4) == 1
    varied.set_param("geom_size", model.geom_size * 1.2, mask)
    varied.set_param("body_pos", model.body_pos + 0.01, mask)
    varied.set_param("qpos0", model.qpos0 + 0.01, mask)
    restored.restore(varied.snapshot())
    for sim in (plain, varied, restored):
        sim.step(200)
    assert np.array_equal(varied.qpos, restored.qpos)
    assert np.array_equal((varied.qpos != plain.qpos).any(axis=1), mask)
    with pytest.raises(ValueError, match=r"geom_size\[1, 0\] of environment 0 must be positive"):
        varied.set_param("geom_size", model.geom_size * 0)
