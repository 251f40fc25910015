"""URDF means what it does in ROS, and is written for MuJoCo as the same robot."""

import xml.etree.ElementTree as ElementTree

import mujoco
import numpy as np
import pytest

import abreast
from compiled_model import assert_same_model
from robot_files import OURS, URDFS

ARM = OURS / "formats/arm.urdf"
TETRAHEDRON = "v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
INERTIAL = '<inertial><mass value="1"/><inertia ixx="1" iyy="1" izz="1"/></inertial>'


def in_mujoco(model):
    reference = mujoco.MjModel.from_xml_string(model.to_mjcf())
    assert_same_model(model, reference)
    return reference


def two_links(child=INERTIAL, joint="continuous", root="base"):
    return f"""<robot name="r"><link name="{root}">{INERTIAL}</link><link name="tip">{child}</link>
    <joint name="j" type="{joint}"><parent link="{root}"/><child link="tip"/></joint></robot>"""


def with_mesh(filename, purpose="collision"):
    shape = f'<geometry><mesh filename="{filename}" scale="1 1 0.5"/></geometry>'
    return two_links(f"{INERTIAL}<{purpose}>{shape}</{purpose}>")


def test_joints_limits_motors_and_mimics_are_honoured():
    model = abreast.Model.load(ARM)
    m = in_mujoco(model)
    assert model.notes == []
    assert model.body_names == ["world", "base", "upper", "flange", "hand", "left", "right"]
    assert model.joint_names == ["shoulder", "wrist", "grip", "follow"]
    assert model.actuator_names == ["shoulder", "wrist", "grip"]
    np.testing.assert_allclose(m.jnt_axis[:2], [[0, 0.6, 0.8], [1, 0, 0]])
    assert m.jnt_limited.tolist() == [True, False, True, True]
    assert m.jnt_range[0].tolist() == [-1.5, 2]
    assert m.actuator_ctrlrange.tolist() == [[-40, 40], [-5, 5], [-20, 20]]
    assert (m.dof_damping[0], m.dof_frictionloss[0]) == (0.7, 0.2)
    assert (m.eq_obj1id[0], m.eq_obj2id[0], *m.eq_data[0, :2]) == (3, 2, 0.01, -1)
    assert model._fields()["joints.speed_limit"] == [[6], [9], [0.2], [0.2]]
    assert m.geom_rgba[1].tolist() == [1, 0, 0, 1]


def test_frames_shapes_and_inertias_equal_those_of_mujocos_own_urdf_reader(write):
    keep = '<mujoco><compiler fusestatic="false" discardvisual="false"/></mujoco></robot>'
    path = write("arm.urdf", ARM.read_text().replace("</robot>", keep))
    ours, theirs = in_mujoco(abreast.Model.load(path)), mujoco.MjModel.from_xml_path(str(path))
    qpos, results = [0.3, -0.8, 0.02, -0.01], []
    for m in (ours, theirs):
        data = mujoco.MjData(m)
        data.qpos = qpos
        mujoco.mj_forward(m, data)
        results.append(np.concatenate([data.M, data.qfrc_bias, data.geom_xmat, m.geom_size], None))
    np.testing.assert_allclose(*results, atol=1e-12)


def touching(model):
    fields = model._fields()
    names = [model.body_names[int(body)] for (body,) in fields["geoms.body"]]
    pairs = zip(fields["pairs.geom1"], fields["pairs.geom2"], strict=True)
    return {frozenset((names[int(a)], names[int(b)])) for (a,), (b,) in pairs}


@pytest.mark.parametrize("floating", [False, True])
def test_self_collision_is_off_unless_asked_for_and_spares_neighbours(floating):
    assert touching(abreast.Model.load(ARM, floating_base=floating)) == set()
    model = abreast.Model.load(ARM, floating_base=floating, self_collision=True)
    assert touching(model) == {frozenset(("base", "hand"))}
    assert in_mujoco(model).nexclude == (0 if floating else 1)


def test_a_floating_base_starts_just_clear_of_the_ground():
    assert abreast.Model.load(ARM, floating_base=True).qpos0[2] == 0
    model = abreast.Model.load(ARM, floating_base=True, ground=True)
    assert (model.nq, model.nv, model.nu) == (11, 10, 3)
    assert model.qpos0[2] == pytest.approx(0.125, abs=0.0011)
    assert touching(model) == {frozenset(("world", link)) for link in ("base", "upper", "hand")}
    in_mujoco(model)


@pytest.mark.parametrize(
    ("root", "joint", "floating", "sizes"),
    [
        ("world", "fixed", False, (0, 0)),
        ("world", "fixed", True, (7, 6)),
        ("world", "floating", True, (7, 6)),
        ("base", "floating", False, (7, 6)),
        ("base", "planar", False, (3, 3)),
        ("base", "spherical", True, (11, 9)),
    ],
)
def test_the_other_kinds_of_joint_and_the_world_link(write, root, joint, floating, sizes):
    path = write("r.urdf", two_links(joint=joint, root=root))
    model = abreast.Model.load(path, floating_base=floating)
    assert (model.nq, model.nv, model.nu) == (*sizes, 0)
    in_mujoco(model)


@pytest.mark.parametrize(
    ("robot", "filename"),
    [
        ("kit/urdf/r.urdf", "package://kit/meshes/m.obj"),
        ("other/deep/urdf/r.urdf", "package://kit/meshes/m.obj"),
        ("kit/urdf/r.urdf", "package://renamed/meshes/m.obj"),
        ("kit/urdf/r.urdf", "../meshes/m.obj"),
        ("kit/urdf/r.urdf", "meshes\\m.obj"),
        ("r.urdf", "file://{folder}/kit/meshes/m.obj"),
    ],
)
def test_meshes_are_found_from_the_files_own_place(write, tmp_path, robot, filename):
    write("kit/meshes/m.obj", TETRAHEDRON)
    model = abreast.Model.load(write(robot, with_mesh(filename.format(folder=tmp_path))))
    assert model.notes == [
        'r.urdf:2: <joint name="j">: it has no positive effort limit, so its motor is not limited'
    ]
    assert in_mujoco(model).nmeshvert == 4


def test_a_robot_copied_out_of_its_package_finds_the_longest_end_of_each_path(write, tmp_path):
    write("mine/meshes/collision/m.obj", TETRAHEDRON)
    write("mine/urdf/m.obj", "another file of that name")
    path = write("mine/urdf/r.urdf", with_mesh("package://kit/robots/r/meshes/collision/m.obj"))
    model = abreast.Model.load(path)
    assert any(f"taken from {tmp_path}/mine/meshes/collision" in note for note in model.notes)
    assert in_mujoco(model).nmeshvert == 4
    with pytest.raises(abreast.ModelError, match="missing"):  # what the user says is not guessed at
        abreast.Model.load(path, package_dirs={"kit": tmp_path})


def test_package_dirs_say_where_a_package_is(write, tmp_path):
    write("far/away/m.obj", TETRAHEDRON)
    path = write("a/b/c/r.urdf", with_mesh("package://kit/m.obj"))
    with pytest.raises(
        abreast.ModelError, match=f"r.urdf:1: <mesh .*{tmp_path}/kit/m.obj.*package_dirs"
    ):
        abreast.Model.load(path)
    in_mujoco(abreast.Model.load(path, package_dirs={"kit": tmp_path / "far/away"}))


@pytest.mark.parametrize("filename", ["gone.stl", "broken.stl"])
def test_a_missing_or_broken_visual_mesh_stops_nothing(write, filename):
    write("broken.stl", "not a mesh")
    model = abreast.Model.load(write("r.urdf", with_mesh(filename, "visual")))
    assert any("visual mesh is missing" in note for note in model.notes) == (filename == "gone.stl")
    in_mujoco(model)


def test_every_object_of_a_visual_obj_file_is_exported(write):
    write("m.obj", TETRAHEDRON.replace("f 1 4 3", "o second\nf 1 4 3"))
    assert (
        in_mujoco(abreast.Model.load(write("r.urdf", with_mesh("m.obj", "visual")))).nmeshface == 4
    )


@pytest.mark.parametrize("joint", ["fixed", "continuous"])
@pytest.mark.parametrize(
    ("inertia", "repaired"),
    [('ixx="1" iyy="1" izz="2.2"', [2.2, 1.1, 1.1]), ('ixx="1" iyy="1" izz="-0.1"', [1, 1, 0])],
)
def test_an_impossible_inertia_is_repaired_with_a_note(write, joint, inertia, repaired):
    link = f'<inertial><mass value="1"/><inertia {inertia}/></inertial>'
    model = abreast.Model.load(write("r.urdf", two_links(link, joint)))
    assert 'r.urdf:1: <link name="tip">: no real body' in model.notes[0]
    np.testing.assert_allclose(in_mujoco(model).body_inertia[2], repaired, atol=1e-12)


@pytest.mark.parametrize(("offset", "moment"), [("0 0 1", 0), ("1 0 0", 8e-5)])
def test_a_point_mass_gets_inertia_only_if_it_lies_on_its_axis(write, offset, moment):
    link = f'<inertial><origin xyz="{offset}"/><mass value="2"/></inertial>'
    model = abreast.Model.load(write("r.urdf", two_links(link)))
    np.testing.assert_allclose(in_mujoco(model).body_inertia[2], moment, atol=1e-13)
    assert any("1 cm" in note for note in model.notes) == (moment > 0)


def test_misspellings_and_other_programs_blocks_are_noted(write):
    extra = '<gazebo><plugin name="${x}"/></gazebo><gazebo/><acme:tool/></robot>'
    text = ARM.read_text().replace("damping=", "dampin=").replace("</robot>", extra)
    notes = abreast.Model.load(write("r.urdf", text.replace("<mimic", "<mimc"))).notes
    assert len(notes) == 4
    assert notes[0].startswith("r.urdf:36:") and notes[0].endswith('did you mean "damping"?')
    assert notes[1].endswith('did you mean "mimic"?')
    assert "<gazebo>" in notes[2] and "<acme:tool>" in notes[3]


def test_names_stay_text_in_the_mjcf_written(write):
    name = "a\"/><geom size='9'/> & <!-- é"
    robot = ElementTree.fromstring(two_links())
    robot.find("joint").set("name", name)
    m = in_mujoco(abreast.Model.load(write("r.urdf", ElementTree.tostring(robot))))
    assert (m.joint(0).name, m.actuator(0).name, m.ngeom) == (name, name, 0)


BROKEN = {
    "alex_psyonic_hands": 'no joint called "index_q1"',
    "human": '"left_upperleg_virtual">: it moves, but',
    "romeo": '"LFinger11Link">: it moves, but',
    "romeo_laas_small": '"l_gripper">: it moves, but',
    "ur3": "the robot has no <link>",
}


def test_makers_files_load_as_shipped_or_are_refused_for_their_own_fault():
    paths, errors = sorted(URDFS.rglob("*.urdf")), {}
    for path in paths:
        try:
            abreast.Model.load(path)
        except abreast.ModelError as error:
            errors[path.stem] = str(error)
    assert len(paths) == 69
    assert errors.keys() == BROKEN.keys()
    for name, cause in BROKEN.items():
        assert cause in errors[name]


@pytest.mark.parametrize("name", ["go2", "panda", "ur5_robot"])
def test_mujoco_loads_makers_robots_from_our_mjcf(name):
    (path,) = URDFS.rglob(f"{name}.urdf")
    in_mujoco(abreast.Model.load(path, floating_base=True, ground=True, self_collision=True))
