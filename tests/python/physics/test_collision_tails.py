"""The rare and the degenerate contacts: tilted patches, flush faces, fine and buried terrain."""

import mujoco
import numpy as np
import pytest

import abreast
from abreast._simulation.accuracy import converge, relative_error, roll_out
from mirror import assert_identical
from resting_scenes import ROBOT_SCENES
from robot_files import PLAYGROUND, ROBOTS
from tails import measure_tails

LEAP = ROBOTS / "mujoco_menagerie/leap_hand/scene_right.xml"
SPOT = ROBOTS / "mujoco_menagerie/boston_dynamics_spot/scene.xml"
ROUGH_GO1 = ROBOTS / PLAYGROUND / "go1/xmls/scene_mjx_feetonly_rough_terrain.xml"


def scene(write, bodies, rest=""):
    return write("scene.xml", f"<mujoco>{rest}<worldbody>{bodies}</worldbody></mujoco>")


def one_step_errors(path, poses):
    model = mujoco.MjModel.from_xml_path(str(path))
    converge(model)
    model.opt.ccd_tolerance, model.opt.ccd_iterations = 1e-10, 200
    expected = []
    for pose in poses:
        data = mujoco.MjData(model)
        data.qpos = pose
        mujoco.mj_step(model, data)
        assert data.ncon > 0
        expected.append(data.qvel)
    sim = abreast.Simulator(abreast.Model.load(path), len(poses), "float64")
    sim.qpos = poses
    sim.step()
    return relative_error(sim.qvel, np.array(expected))


@pytest.mark.parametrize("sides", [7, 12, 30])
def test_a_mesh_tilted_just_past_flush_rests_on_mujocos_edge(write, sides):
    rng = np.random.default_rng(sides)
    angles = (np.arange(sides) + rng.uniform(0, 0.5, sides)) * 2 * np.pi / sides
    corners = [(0.05 * np.cos(a), 0.03 * np.sin(a), z) for a in angles for z in (-0.01, 0.01)]
    mesh = f'<asset><mesh name="m" vertex="{" ".join(map(str, np.ravel(corners)))}"/></asset>'
    bodies = '<geom type="box" size="1 1 .1"/><body><freejoint/><geom type="mesh" mesh="m"/></body>'
    half, way = rng.uniform(0.04, 0.07, 200), rng.uniform(0, 2 * np.pi, 200)
    turns = np.c_[np.cos(half), np.sin(half) * np.cos(way), np.sin(half) * np.sin(way), 0 * way]
    poses = np.c_[np.tile([0, 0, 0.11], (200, 1)), turns]
    assert one_step_errors(scene(write, bodies, mesh), poses).max() < 1e-5


def test_a_face_that_points_along_the_negative_x_axis_is_one_face(write):
    """Its corners are off their plane by a rounding, so its triangles lean both ways."""
    rng = np.random.default_rng(0)
    angles = (np.arange(12) + rng.uniform(0, 0.5, 12)) * np.pi / 6
    corners = [
        (x + rng.normal() * 1e-8, 0.05 * np.cos(a), 0.03 * np.sin(a))
        for a in angles
        for x in (-0.01, 0.01)
    ]
    mesh = f'<asset><mesh name="m" vertex="{" ".join(map(str, np.ravel(corners)))}"/></asset>'
    bodies = '<geom type="box" size="1 1 .1"/><body><freejoint/><geom type="mesh" mesh="m"/></body>'
    turns = np.array([1, 0, -1, 0]) + rng.normal(size=(50, 4)) * 0.005
    poses = np.c_[np.tile([0, 0, 0.109], (50, 1)), turns]
    assert one_step_errors(scene(write, bodies, mesh), poses).max() < 1e-5


@pytest.mark.parametrize("other", ['"box" size=".1 .07 .05"', '"cylinder" size=".06 .08"'])
def test_a_cylinder_deep_in_another_geom_leaves_by_mujocos_way(write, other):
    bodies = f'<geom type={other}/><body><freejoint/><geom type="cylinder" size=".03 .07"/></body>'
    rng = np.random.default_rng(0)
    ways = rng.normal(size=(300, 3))
    poses = np.c_[0.07 * ways / np.linalg.norm(ways, axis=1)[:, None], rng.normal(size=(300, 4))]
    rest = """<option ccd_tolerance="1e-10" ccd_iterations="200"><flag multiccd="disable"/></option>
        <sensor><contact data="dist normal"/></sensor>"""
    path = scene(write, bodies, rest)
    sim = abreast.Simulator(abreast.Model.load(path), len(poses), "float64")
    sim.qpos = poses
    sim.forward()
    model = mujoco.MjModel.from_xml_path(str(path))
    data = mujoco.MjData(model)
    for pose, found in zip(poses, sim.sensordata, strict=True):
        data.qpos = pose
        mujoco.mj_forward(model, data)
        assert found[0] < 0 and found[0] == pytest.approx(data.sensordata[0], abs=1e-8)
        assert found[1:] == pytest.approx(data.sensordata[1:], abs=1e-3)


@pytest.mark.parametrize(
    ("path", "count"),
    [(LEAP, 600), (ROUGH_GO1, 600), (ROBOT_SCENES["Menagerie G1"], 2000)],
    ids=["hand", "rough", "hulls"],
)
def test_robots_match_mujoco_in_the_tails(path, count):
    errors = measure_tails(path, count).errors
    assert len(errors) > 150 and np.percentile(errors, 99) < 1e-3


@pytest.mark.parametrize("points", [100, 400])
def test_a_box_over_many_cells_of_a_field_rests(write, points):
    field = f'<asset><hfield name="h" nrow="{points}" ncol="{points}" size="1 1 .1 .1"/></asset>'
    box = '<freejoint/><geom type="box" size=".11 .05 .02" mass="30"/>'
    bodies = f'<geom type="hfield" hfield="h"/><body pos=".013 .007 .021">{box}</body>'
    sim = abreast.Simulator(abreast.Model.load(scene(write, bodies, field)), precision="float64")
    sim.step(200)
    for _ in range(20):
        sim.step()
        assert abs(sim.qpos[0, 2] - 0.02) < 1e-4 and np.abs(sim.qvel).max() < 1e-3


@pytest.mark.parametrize("yaw", [0, 30])
def test_an_aligned_stack_comes_to_rest_in_float32(write, yaw):
    box = '<freejoint/><geom type="box" size=".05 .04 .03"/>'
    stack = "".join(f'<body pos="0 0 {z}" euler="0 0 {yaw}">{box}</body>' for z in (0.03, 0.09))
    sim = abreast.Simulator(
        abreast.Model.load(scene(write, f'<geom type="plane" size="1 1 1"/>{stack}'))
    )
    sim.step(1000)
    for _ in range(2000):
        sim.step()
        assert np.abs(sim.qvel).max() < 1e-4


@pytest.mark.parametrize(("lift", "touches"), [(0, False), (-1e-6, True)])
def test_flush_faces_do_not_touch(write, lift, touches):
    knob = f'<body pos="0 0 {0.13 + lift}"><joint/><geom type="cylinder" size=".03 .02"/></body>'
    bodies = f'<geom type="cylinder" pos="0 0 .07" size=".02 .04"/>{knob}'
    path = scene(write, bodies, '<sensor><contact/></sensor><option cone="elliptic"/>')
    sim = abreast.Simulator(abreast.Model.load(path))
    sim.qvel[:] = 1
    sim.step(5)
    assert (sim.sensordata[0, 0] > 0) == touches == (sim.qvel[0, 0] < 1 - 1e-6)


@pytest.mark.parametrize("path", [LEAP, SPOT, ROUGH_GO1], ids=["hand", "hulls", "rough"])
def test_what_other_robots_showed_to_be_apart_changes_no_bit(path):
    inputs = roll_out(mujoco.MjModel.from_xml_path(str(path)), 300).inputs
    crowd, lone = (abreast.Simulator(abreast.Model.load(path), count) for count in (300, 1))
    for name, values in inputs.items():
        setattr(crowd, name, values)
    crowd.step(10)
    for env in range(0, 300, 7):
        lone.reset()
        for name, values in inputs.items():
            setattr(lone, name, values[env : env + 1])
        lone.step(10)
        assert_identical((crowd.qpos[env], crowd.qvel[env]), (lone.qpos[0], lone.qvel[0]))
