"""What exporters and other simulators write, beyond the plainest form of each format."""

import mujoco
import numpy as np
import pytest

import abreast

MESH = """<mujoco><asset><mesh file="m.obj"/></asset>
<worldbody><body><freejoint/><geom type="mesh" mesh="m"/></body></worldbody></mujoco>"""
TETRAHEDRON = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


def mass(model):
    return abreast.Simulator(model).params["body_mass"][0, 1]


def star_prism(random):
    count = random.integers(5, 14)
    angles = (np.arange(count) + random.uniform(0, 0.9, count)) * 2 * np.pi / count
    outline = random.uniform(0.2, 1, count) * np.exp(1j * angles)
    points = np.array([(p.real, p.imag, z) for z in (0, 0.3) for p in outline])
    points = points @ np.linalg.qr(random.normal(size=(3, 3)))[0] + random.uniform(-2, 2, 3)
    low, high = np.arange(1, count + 1), np.arange(count + 1, 2 * count + 1)
    faces = [low[::-1], high, *np.c_[low, np.roll(low, -1), np.roll(high, -1), high]]
    rows = [("v", *point) for point in points] + [("f", *face) for face in faces]
    return "".join(" ".join(map(str, row)) + "\n" for row in rows)


def test_concave_faces_give_mujocos_mass_and_centre(write):
    random = np.random.default_rng(0)
    for index in range(100):
        write(f"{index}/m.obj", star_prism(random))
        path = write(f"{index}/r.xml", MESH)
        theirs = mujoco.MjModel.from_xml_path(str(path))
        ours = abreast.Simulator(abreast.Model.load(path)).params
        np.testing.assert_allclose(ours["body_mass"][0], theirs.body_mass, rtol=1e-5)
        np.testing.assert_allclose(ours["body_ipos"][0], theirs.body_ipos, atol=1e-5)


def test_a_convex_face_of_very_many_corners_is_whole(write):
    count = 20_000
    rim = np.exp(2j * np.pi * np.arange(count) / count)
    lines = [f"v {p.real} {p.imag} 0" for p in rim] + ["v 0 0 3"]
    lines += [f"f {i + 1} {(i + 1) % count + 1} {count + 1}" for i in range(count)]
    write("m.obj", "\n".join([*lines, "f " + " ".join(map(str, range(count, 0, -1)))]))
    without_hull = MESH.replace("<geom ", '<geom contype="0" conaffinity="0" ')
    model = abreast.Model.load(write("r.xml", without_hull))
    assert mass(model) == pytest.approx(1000 * np.pi, rel=1e-4)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("f 1 3 2", "f +1 +3/1 +2"),
        ("f 1 3 2", "f 1 3 2 # the base"),
        ("f 1 3 2", "f 1 \\\n 3 2 # the base"),
        ("f 1 3 2", "f 1 2\nf 1\nf\nf 1 3 2"),
        ("f 1 3 2", "l 1 2\no solid\nf 1 3 2"),
        ("f 1 3 2", "vn 0 0 -1\nf 1//1 3//1 2//1"),
        ("f 2 3 4", "g\nf 2 3 4"),
        ("f 2 3 4\n", "f 2 3 4\0\0"),
    ],
)
def test_an_obj_file_loads_and_exports_in_any_style(write, old, new):
    write("m.obj", TETRAHEDRON.replace(old, new))
    model = abreast.Model.load(write("r.xml", MESH))
    exported = mujoco.MjModel.from_xml_string(model.to_mjcf()).body_mass[1]
    assert mass(model) == pytest.approx(1000 / 6) == exported


@pytest.mark.parametrize("attributes", ['class="big"', 'class="small" childclass="big"'])
def test_a_frames_class_applies_to_what_it_holds(write, attributes):
    path = write(
        "r.xml",
        f"""<mujoco><default><geom size="0.2"/><default class="big"><geom size="0.3"/></default>
        <default class="small"><geom size="0.1"/></default></default>
        <worldbody><frame {attributes}><body><geom/></body></frame></worldbody></mujoco>""",
    )
    theirs = mujoco.MjModel.from_xml_path(str(path)).body_mass[1]
    assert mass(abreast.Model.load(path)) == pytest.approx(theirs)


def test_a_reversed_range_is_no_limit_and_a_mujoco_block_is_noted_truly(write):
    path = write(
        "r.urdf",
        """<robot name="r"><mujoco><compiler meshdir="meshes"/></mujoco><link name="a"/>
        <link name="b"><inertial><mass value="1"/>
          <inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial></link>
        <joint name="j" type="revolute"><parent link="a"/><child link="b"/>
          <limit lower="0" upper="-1" effort="1" velocity="1"/></joint></robot>""",
    )
    model = abreast.Model.load(path)
    assert not mujoco.MjModel.from_xml_string(model.to_mjcf()).jnt_limited[0]
    block, limit = model.notes
    assert "meshdir" in block and "ignored" not in block and "not limited" in limit
