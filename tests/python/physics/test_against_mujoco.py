"""Steps and sensors against MuJoCo: a small model for each feature, then real robots."""

import mujoco
import numpy as np
import pytest

import abreast
from abreast._simulation.accuracy import (
    converge,
    meets_bound,
    relative_error,
    roll_out,
    step_errors,
)
from robot_files import DM_CONTROL, GYMNASIUM, OURS, SCENES

FEATURES = OURS / "features"
CONTACT_COUNT = "<sensor><contact/></sensor>"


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


@pytest.mark.parametrize("cone", ["pyramidal", "elliptic"])
@pytest.mark.parametrize("name", ["contacts", "crowd", "sensors", "planar", "tendons"])
def test_the_noslip_solver(write, name, cone):
    option = f'<option cone="{cone}" noslip_iterations="3" noslip_tolerance="0"/>'
    path = with_option(write, name, option)
    rollouts = roll_out(mujoco.MjModel.from_xml_path(str(path)), 400, pushes=True)
    # MuJoCo's search for a force on an elliptic cone ends a little short.
    for precision, bound in (("float64", 1e-8 if cone == "elliptic" else 1e-9), ("float32", 1e-4)):
        sim = abreast.Simulator(abreast.Model.load(path), 400, precision)
        for quantity, errors in step_errors(sim, rollouts).items():
            assert np.percentile(errors, 99) <= bound, (precision, quantity)


@pytest.mark.parametrize("cone", ["pyramidal", "elliptic"])
def test_noslip_keeps_a_box_on_a_slope_from_creeping(write, cone):
    def creep(iterations):
        text = f"""<mujoco><option cone="{cone}" noslip_iterations="{iterations}" gravity="3 0 -9"/>
            <worldbody><geom type="plane" size="1 1 1"/>
            <body pos="0 0 0.1"><freejoint/><geom type="box" size="0.2 0.2 0.1"/></body>
            </worldbody></mujoco>"""
        sim = abreast.Simulator(abreast.Model.load(write("slope.xml", text)))
        sim.step(500)
        return abs(sim.qvel[0, 0])

    assert creep(0) > 5e-4 and creep(10) < 1e-5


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


def scene(write, bodies, rest="", integrator="Euler"):
    option = f'<option integrator="{integrator}"/>'
    return write("scene.xml", f"<mujoco>{option}<worldbody>{bodies}</worldbody>{rest}</mujoco>")


@pytest.mark.parametrize("size", [0.002, 0.1, 5])
@pytest.mark.parametrize("angle", [0, 1e-6, 5e-5, 2e-4, 5e-3])
def test_capsules_count_as_parallel_below_one_angle_whatever_their_size(write, size, angle):
    geom = f'<geom type="capsule" size="{size / 2} {size}" mass="1"/>'
    pose = f'pos="{0.99 * size} 0 {size / 3}" quat="1 0 {angle / 2} 0"'
    path = scene(write, f"{geom}<body {pose}><freejoint/>{geom}</body>", CONTACT_COUNT)
    model = mujoco.MjModel.from_xml_path(str(path))
    data = mujoco.MjData(model)
    converge(model)
    mujoco.mj_forward(model, data)
    sim = abreast.Simulator(abreast.Model.load(path), precision="float64")
    assert sim.sensordata[0] == data.sensordata == (2 if angle < 1e-4 else 1)
    assert relative_error(sim.qacc, data.qacc[None]) < 1e-6


@pytest.mark.parametrize(
    ("joints", "radius"),
    [
        ("<freejoint/>", 0.02),
        ("<freejoint/>", 0.07),
        ('<joint type="slide" axis="1 0 0"/><joint type="slide"/><joint axis="0 1 0"/>', 0.02),
        ('<joint type="ball" pos="0 0 0.1"/>', 0.002),
    ],
)
def test_float32_stays_accurate_when_the_mass_is_far_from_its_joints(write, joints, radius):
    ball = f'<geom size="{radius}" pos="0.35 0.2 -0.3" mass="1"/>'
    bodies = f'<geom type="plane" size="1 1 1"/><body pos="0 0 0.55">{joints}{ball}</body>'
    assert_accurate(scene(write, bodies), 400, precisions=["float32"])


def test_only_the_environments_whose_mass_was_moved_far_step_in_float64(write):
    model = abreast.Model.load(scene(write, '<body><freejoint/><geom size="0.02"/></body>'))
    moved = np.arange(5) % 2 == 1
    speeds = []
    for precision, offset in [("float32", 0.5), ("float64", 0.5), ("float32", 0)]:
        sim = abreast.Simulator(model, 5, precision)
        sim.set_param("body_ipos", [[0, 0, 0], [offset, 0, 0]], moved)
        sim.qvel = [0.1, 0.2, 0.3, 1, 2, 3]
        sim.step(5)
        speeds.append(sim.qvel)
    assert np.array_equal(speeds[0][moved], speeds[1][moved])
    assert np.array_equal(speeds[0][~moved], speeds[2][~moved])
    assert not np.array_equal(speeds[0][~moved], speeds[1][~moved])


@pytest.mark.parametrize("gear", ["0 0 0 1 0 0", "0 0 0 1 2 3", "1 0 2 0.2 0.1 0", "0 0 0 0 0 0"])
@pytest.mark.parametrize("centre", ["0 0 0", "0.05 0.02 0.03"])
def test_implicitfast_on_a_lone_body_with_velocity_actuators(write, gear, centre):
    box = f'<geom type="box" size="0.1 0.2 0.3" pos="{centre}" mass="1"/>'
    motors = f"""<actuator><velocity joint="free" gear="{gear}" kv="2" ctrlrange="-20 20"/>
        <velocity joint="free" gear="0 0 0 0 1 1" kv="0.3" forcerange="-2 2" ctrlrange="-20 20"/>
        </actuator>"""
    bodies = f'<body><freejoint name="free"/>{box}</body>'
    assert_accurate(scene(write, bodies, motors, "implicitfast"), 200, True)


def test_implicitfast_keeps_the_coupled_damping_that_mujoco_drops_on_simple_bodies(write):
    def path(simple):
        parts = '<joint name="ball" type="ball"/><geom type="box" size="0.3 0.2 0.1" mass="1"/>'
        motor = '<actuator><velocity joint="ball" gear="1 2 3" kv="2"/></actuator>'
        return scene(write, f'<body simple="{simple}">{parts}</body>', motor, "implicitfast")

    sim = abreast.Simulator(abreast.Model.load(path("auto")), 50, "float64")
    for simple, agrees in [("false", True), ("auto", False)]:
        rollouts = roll_out(mujoco.MjModel.from_xml_path(str(path(simple))), 50)
        assert meets_bound(step_errors(sim, rollouts)["qvel"], "float64", False) == agrees


@pytest.mark.parametrize("tie", ["weld", 'connect anchor="0.1 0 0"'])
@pytest.mark.parametrize("other", ["world", "post"])
def test_a_tie_between_frames_that_no_joint_moves_loads_no_sensor(write, tie, other):
    bodies = """<body name="post" pos="1 0 0"><geom size="0.1"/><site name="post"/></body>
        <body name="handle" mocap="true" pos="0 0 1"><site name="handle"/>
        <body><joint axis="0 1 0"/><geom size="0.1" pos="0.3 0 0"/></body></body>"""
    sensors = "".join(f'<force site="{s}"/><torque site="{s}"/>' for s in ("post", "handle"))
    rest = f'<equality><{tie} body1="handle" body2="{other}"/></equality><sensor>{sensors}</sensor>'
    assert_accurate(scene(write, bodies, rest), 50, True)


@pytest.mark.parametrize("path", SCENES, ids=lambda path: "/".join(path.parts[-3:]))
def test_playground_and_menagerie_robots(path):
    assert_accurate(path, 1000)


@pytest.mark.parametrize("name", ["cheetah", "finger", "hopper", "manipulator", "walker"])
def test_control_suite_models(name):
    assert_accurate(DM_CONTROL / f"{name}.xml", 400)
