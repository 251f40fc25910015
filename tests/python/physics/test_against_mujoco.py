"""Steps and sensors against MuJoCo: a small model for each feature, then real robots."""

import mujoco
import numpy as np
import pytest

import abreast
from abreast._accuracy import meets_bound, roll_out, step_errors
from robot_files import DM_CONTROL, GYMNASIUM, OURS, SCENES

FEATURES = OURS / "features"


def assert_accurate(path, count, pushes=False, precisions=("float32", "float64")):
    model = abreast.Model.load(path)
    rollouts = roll_out(mujoco.MjModel.from_xml_path(str(path)), count, pushes=pushes)
    for precision in precisions:
        sim = abreast.Simulator(model, count, precision)
        for name, errors in step_errors(sim, rollouts).items():
            for convex in (False, True):
                chosen = errors[rollouts.convex == convex]
                assert meets_bound(chosen, precision, convex), (precision, name, convex)
        assert not sim.status.any()


def with_option(write, name, option):
    text = (FEATURES / f"{name}.xml").read_text()
    return write("model.xml", text.replace("</mujoco>", f"{option}</mujoco>"))


@pytest.mark.parametrize("integrator", ["Euler", "implicitfast", "RK4"])
@pytest.mark.parametrize("name", sorted(path.stem for path in FEATURES.iterdir()))
def test_features_under_each_integrator(write, name, integrator):
    assert_accurate(with_option(write, name, f'<option integrator="{integrator}"/>'), 400, True)


@pytest.mark.parametrize(
    "option",
    [
        'cone="elliptic"',
        'cone="elliptic" impratio="100"',
        'impratio="3"',
        'fricmix="min" solmix="series"',
        'fricmix="geometric"',
    ],
)
@pytest.mark.parametrize("name", ["contacts", "crowd", "sensors"])
def test_cones_and_mixing_rules(write, name, option):
    assert_accurate(with_option(write, name, f"<option {option}/>"), 400, True)


FLAGS = """constraint equality frictionloss limit contact spring damper gravity clampctrl
    filterparent actuation refsafe sensor eulerdamp warmstart island midphase"""


@pytest.mark.parametrize("flags", [*FLAGS.split(), "spring damper"])
def test_flags_switch_off_what_they_do_in_mujoco(write, flags):
    switches = " ".join(f'{flag}="disable"' for flag in flags.split())
    for name in ("actuators", "contacts", "equalities", "fluid"):
        for integrator in ("Euler", "implicitfast"):
            option = f'<option integrator="{integrator}"><flag {switches}/></option>'
            assert_accurate(with_option(write, name, option), 30, True, ["float64"])


@pytest.mark.parametrize("contact", ['solimp="0.9999 0.9999 0.001"', 'friction="0"'])
def test_float32_stays_accurate_on_contacts_far_stiffer_than_their_bodies(write, contact):
    text = (GYMNASIUM / "half_cheetah.xml").read_text().replace('solimp="0.0 0.8 0.01"', "")
    text = text.replace('friction=".4 .1 .1"', contact)
    assert_accurate(write("stiff.xml", text), 400, precisions=["float32"])


def test_a_box_that_just_touches_the_floor_is_treated_as_in_mujoco(write):
    text = """<mujoco><worldbody><geom type="plane" size="1 1 1"/>
        <body pos="0 0 0.25"><freejoint/><geom type="box" size="0.5 0.5 0.25"/></body>
        <body pos="2 0 0.25"><freejoint/><geom type="capsule" size="0.125 0.125"/></body>
        </worldbody><sensor><contact/></sensor></mujoco>"""
    sim = abreast.Simulator(abreast.Model.load(write("box.xml", text)), precision="float64")
    model = mujoco.MjModel.from_xml_string(text)
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    assert sim.sensordata[0] == data.sensordata == 5
    sim.step(20)
    mujoco.mj_step(model, data, 20)
    np.testing.assert_allclose(sim.qpos[0], data.qpos, atol=1e-9)


@pytest.mark.parametrize("path", SCENES, ids=lambda path: "/".join(path.parts[-3:]))
def test_playground_and_menagerie_robots(path):
    assert_accurate(path, 1000)


@pytest.mark.parametrize("name", ["cheetah", "finger", "hopper", "manipulator", "walker"])
def test_control_suite_models(name):
    assert_accurate(DM_CONTROL / f"{name}.xml", 400)
