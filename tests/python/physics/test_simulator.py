"""Simulator's arrays, derived fields, resets, parameters and faults."""

import copy
import pickle

import mujoco
import numpy as np
import pytest

import abreast
from abreast._simulation.accuracy import converge, relative_error, roll_out
from mirror import assert_identical
from robot_files import GYMNASIUM, OURS, ROBOTS

FEATURES = OURS / "features"
GO1 = ROBOTS / "mujoco_menagerie/unitree_go1/scene.xml"


def simulator(path, *arguments):
    return abreast.Simulator(abreast.Model.load(path), *arguments)


def shaken(path, count, *arguments):
    """Environment i is in the same state whatever the count."""
    inputs = roll_out(mujoco.MjModel.from_xml_path(str(path)), 180, pushes=True).inputs
    sim = simulator(path, count, *arguments)
    for name, values in inputs.items():
        setattr(sim, name, values[::-4][:count])
    return sim


def state(sim):
    return sim.qpos, sim.qvel, sim.time, sim.qacc, sim.xpos, sim.xquat, sim.sensordata


def test_arrays_are_live_float64_and_only_the_inputs_are_writable():
    sim = simulator(FEATURES / "sensors.xml", 3)
    qpos, time = sim.qpos, sim.time
    sim.step(2)
    assert qpos is sim.qpos and np.allclose(time, 0.008) and qpos[0, 2] < sim.model.qpos0[2]
    assert sim.xfrc_applied.shape == (3, 5, 6) and sim.xquat.shape == (3, 5, 4)
    assert all(array.dtype == np.float64 for array in state(sim)) and sim.status.dtype.kind == "i"
    for array in (*state(sim)[2:], sim.status, sim.params["body_mass"]):
        with pytest.raises(ValueError, match="read-only"):
            array[...] = 0
    with pytest.raises(ValueError, match=r"\(3, 2\)"):
        sim.ctrl = np.zeros((3, 1))


def test_derived_fields_describe_the_state_that_the_step_left_until_forward():
    sim, twin = (shaken(FEATURES / "sensors.xml", 5) for _ in range(2))
    sim.step(3)
    twin.step(3)
    sim.ctrl += 0.5
    sim.qpos[:, 0] += 1
    assert_identical(state(sim)[3:], state(twin)[3:])
    sim.forward()
    np.testing.assert_allclose(sim.xpos[:, 1, 0], twin.xpos[:, 1, 0] + 1)
    assert not np.allclose(sim.qacc, twin.qacc)


@pytest.mark.parametrize("precision", ["float32", "float64"])
@pytest.mark.parametrize("path", [*sorted(FEATURES.iterdir()), GO1], ids=lambda path: path.stem)
def test_bits_depend_on_no_neighbour_thread_grouping_of_steps_or_reading(path, precision):
    crowd, few = shaken(path, 45, precision, 2), shaken(path, 3, precision, 1)
    crowd.qvel[4] = np.nan
    crowd.step(40)
    for _ in range(40):
        few.step()
        assert np.isfinite(few.qacc).all()
    assert_identical(state(crowd), state(few), slice(3))


@pytest.mark.parametrize("cone", ["pyramidal", "elliptic"])
@pytest.mark.parametrize("name", ["contacts", "crowd"])
def test_bits_under_noslip_depend_on_no_neighbour(write, name, cone):
    option = f'<option cone="{cone}" noslip_iterations="8"/></mujoco>'
    path = write("noslip.xml", (FEATURES / f"{name}.xml").read_text().replace("</mujoco>", option))
    crowd, alone = shaken(path, 45, "float32", 2), shaken(path, 1, "float32", 1)
    crowd.qvel[1] = np.nan
    for sim in (crowd, alone):
        sim.step(200)
    assert_identical(state(crowd), state(alone), slice(1))


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda sim: pickle.loads(pickle.dumps(sim))])
def test_a_copy_continues_bit_for_bit(clone):
    sim = shaken(GO1, 4)
    sim.set_param("dof_frictionloss", np.full(18, 0.3))
    sim.step(10)
    other = clone(sim)
    for one in (sim, other):
        one.step(30)
    assert_identical(state(sim), state(other))


def test_reset_goes_to_qpos0_or_a_keyframe_where_the_mask_says():
    sim, reference = shaken(GO1, 3), mujoco.MjModel.from_xml_path(str(GO1))
    sim.step()
    middle = sim.qpos[1].copy()
    sim.reset([True, False, False])
    sim.reset(np.arange(3) == 2, keyframe="home")
    assert np.array_equal(sim.qpos, [sim.model.qpos0, middle, reference.key_qpos[0]])
    assert np.array_equal(sim.ctrl[2], reference.key_ctrl[0])
    assert sim.time.tolist() == [0, 0.002, 0] and not sim.xfrc_applied[[0, 2]].any()
    assert np.array_equal(sim.xpos[2, 1], reference.key_qpos[0, :3])
    for arguments, message in [
        (([0, 1, 2],), "bool"),
        (([True],), "shape"),
        ((None, "hmoe"), "'home'"),
        ((None, 1), "has 1"),
    ]:
        with pytest.raises(ValueError, match=message):
            sim.reset(*arguments)


def test_a_diverged_environment_keeps_its_last_sound_state_and_its_status_until_reset():
    sim = simulator(GYMNASIUM / "half_cheetah.xml", 2)
    sim.qfrc_applied[1] = 1e7
    sim.step(50)
    assert sim.status.tolist() == [0, 1]
    assert np.isfinite(sim.qvel).all() and 0 < sim.time[1] < sim.time[0]
    sim.reset()
    assert not sim.status.any()


def test_an_environment_that_diverged_in_a_long_call_goes_on_in_the_next():
    whole, stepwise = (simulator(GYMNASIUM / "half_cheetah.xml", 2) for _ in range(2))
    for sim, calls in [(whole, [600]), (stepwise, [1] * 600)]:
        sim.qfrc_applied[1] = 1e12
        for steps in calls:
            sim.step(steps)
        assert sim.time[1] == 0
        sim.qfrc_applied[1] = 0
        sim.step(5)
    assert whole.time[1] == pytest.approx(0.05)
    np.testing.assert_array_equal(whole.qpos, stepwise.qpos)


def test_contacts_beyond_the_limit_are_reported(write):
    balls = "".join(f'<geom size="0.1" pos="{i} 0 0"/>' for i in range(300))
    text = f"""<mujoco><worldbody><geom type="plane" size="1 1 1"/>
        <body pos="0 0 0.09"><freejoint/>{balls}</body></worldbody></mujoco>"""
    sim = simulator(write("many.xml", text), 2)
    sim.qpos[0, 2] = 1
    sim.step()
    assert sim.status.tolist() == [0, 2]


def test_float32_loses_nothing_far_from_the_origin():
    for name in ("humanoid.xml", "walker2d.xml"):
        near, far = (shaken(GYMNASIUM / name, 20) for _ in range(2))
        far.qpos[:, 0] += 1e5
        near.step(5)
        far.step(5)
        np.testing.assert_allclose(far.qvel, near.qvel, atol=1e-5)
        np.testing.assert_allclose(far.xpos - [1e5, 0, 0] * np.sign(far.xpos), near.xpos, atol=1e-5)


def mujoco_field(model, name):
    return model.opt.gravity if name == "gravity" else getattr(model, name)


@pytest.mark.parametrize("path", sorted(FEATURES.iterdir()), ids=lambda path: path.stem)
def test_parameters_set_per_environment_act_as_in_a_changed_mujoco_model(path):
    count, rng = 6, np.random.default_rng(0)
    sim = shaken(path, count, "float64")
    spec = mujoco.MjSpec.from_file(str(path))
    for body in spec.bodies:
        body.simple = False
    original = spec.compile()
    for name, values in sim.params.items():
        expected = mujoco_field(original, name)
        np.testing.assert_allclose(values[0], expected, atol=1e-12, err_msg=name)
        changed = values * rng.uniform(0.9, 1.1, values.shape)
        if name.startswith("dof") or name == "body_ipos":
            changed += rng.uniform(0, 0.02, values.shape)
        sim.set_param(name, changed, np.arange(count) > 0)

    expected = []
    for i in range(count):
        model = copy.copy(original)
        converge(model)
        for name, values in sim.params.items():
            mujoco_field(model, name)[...] = values[i]
        data = mujoco.MjData(model)
        mujoco.mj_setConst(model, data)
        for name in (
            "qpos",
            "qvel",
            "act",
            "ctrl",
            "qfrc_applied",
            "xfrc_applied",
            "mocap_pos",
            "mocap_quat",
        ):
            getattr(data, name)[...] = getattr(sim, name)[i]
        mujoco.mj_step(model, data, 5)
        expected.append(data.qvel.copy())
    sim.step(5)
    assert relative_error(sim.qvel, np.array(expected)).max() < 1e-9


def test_parameters_leave_other_environments_bits_alone_and_bad_ones_change_nothing():
    sim, plain = (shaken(GYMNASIUM / "ant.xml", 3) for _ in range(2))
    mask = np.arange(3) == 2
    sim.set_param("body_mass", sim.params["body_mass"][mask] * 2, mask)
    sim.set_param("dof_frictionloss", np.ones(14), mask)
    before = sim.snapshot()
    for name, values, message in [
        ("body_mas", np.ones(14), "there are body_mass"),
        ("body_mass", np.ones(3), r"\(3, 14\)"),
        ("body_mass", -np.ones(14), r"body_mass\[0\] of environment 0 must not be negative"),
        ("dof_damping", np.full(14, np.nan), "finite"),
        ("body_mass", np.zeros(14), "mass"),
    ]:
        with pytest.raises(ValueError, match=message):
            sim.set_param(name, values)
        assert sim.snapshot() == before
    sim.step(20)
    plain.step(20)
    assert_identical(state(sim), state(plain), slice(2))
    assert not np.allclose(sim.qvel[2], plain.qvel[2])


def test_a_model_with_nothing_that_moves_still_steps(write):
    sim = simulator(
        write("still.xml", '<mujoco><worldbody><geom size="1"/></worldbody></mujoco>'), 2
    )
    sim.step(3)
    assert sim.qpos.shape == (2, 0) and np.allclose(sim.time, 0.006) and not sim.xpos.any()
