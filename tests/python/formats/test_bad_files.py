"""A file that cannot be simulated is refused with its place, its cause and a remedy."""

import re

import pytest

import abreast
from robot_files import OURS

ARM = (OURS / "formats/arm.urdf").read_text()


def mjcf(body="", rest=""):
    """`body` is on line 2, inside a body with the joint j, and `rest` on line 3."""
    return f"""<mujoco><worldbody><body name="b"><joint name="j"/><geom size="1"/><site name="s"/>
    {body}</body></worldbody>
    {rest}</mujoco>"""


def message(write, name, text):
    with pytest.raises(abreast.ModelError) as caught:
        abreast.Model.load(write(name, text))
    return str(caught.value)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('<geom size="1,5"/>', '<geom size="1,5">: .*use a decimal point'),
        ('<geom size="nan"/>', "is not a number"),
        ('<geom size="1e99"/>', "too large"),
        ('<geom size="${r}"/>', "run `xacro`"),
        ('<geom size="1" pos="1 2"/>', "expected 3 number"),
        ('<geom type="box" size="1 1"/>', "3 positive size"),
        ('<geom size="1" frcition="1"/>', 'did you mean "friction"'),
        ('<geom size="1" type="sphre"/>', 'did you mean "sphere"'),
        ("<motor/>", "does not belong in <body>"),
        ('<goem size="1"/>', 'did you mean "geom"'),
        ('<geom size="1" class="gone"/>', 'no default class called "gone"'),
        ('<geom size="1" quat="1 0 0 0" euler="0 0 0"/>', "two ways"),
        ('<geom type="plane" size="1 1 1"/>', "a plane cannot"),
        ('<site name="s"/>', '<site name="s">: duplicate name: a.xml:1 already .*rename'),
        ('<joint axis="0 0 0"/>', '<joint axis="0 0 0">: the axis is zero'),
        ('<body name="c"><joint/></body>', '<body name="c">: it moves, but'),
        ('<body><freejoint/><geom size="1"/></body>', "child of the world"),
        ("<geom size=1/>", "not valid XML"),
    ],
)
def test_mistakes_in_mjcf(write, body, expected):
    assert re.match(f"a.xml:2: .*{expected}", message(write, "a.xml", mjcf(body)))


@pytest.mark.parametrize(
    ("rest", "expected"),
    [
        ('<actuator><motor joint="jj"/></actuator>', 'no joint called "jj"; did you mean "j"'),
        ('<sensor><ballquat joint="j"/></sensor>', "must be a ball joint"),
        ('<keyframe><key qpos="1 2"/></keyframe>', "qpos has 2 numbers"),
        ('<default><geom density="-1"/></default>', '<geom density="-1">: must not be negative'),
        ('<option timestep="0"/>', "must be positive"),
        ('<include file="gone.xml"/>', "missing; looked for .*gone.xml"),
        ('<include file="a.xml"/>', "include cycle"),
    ],
)
def test_mistakes_in_mjcf_sections(write, rest, expected):
    assert re.match(f"a.xml:3: .*{expected}", message(write, "a.xml", mjcf(rest=rest)))


def test_an_error_in_an_included_file_names_that_file(write):
    write("parts/b.xml", '<mujoco>\n<include file="c.xml"/></mujoco>')
    write("parts/c.xml", '<mujoco>\n\n<include file="b.xml"/></mujoco>')
    error = message(write, "a.xml", mjcf(rest='<include file="parts/b.xml"/>'))
    assert error.startswith('parts/c.xml:3: <include file="b.xml">: include cycle')


@pytest.mark.parametrize(
    ("body", "rest", "feature"),
    [
        ('<geom type="sdf"/>', "", "SDF"),
        ('<geom size="1" adhesion="1"/>', "", "adhesion"),
        ('<geom size="1" surfacevel="1 0 0 0 0 0"/>', "", "moving surfaces"),
        ('<geom size="1" fluidshape="ellipsoid"/>', "", "ellipsoid fluid"),
        ('<joint type="slide" stiffness="1 2"/>', "", "polynomial"),
        ('<joint type="slide" springyield="1"/>', "", "plastic"),
        ('<frame scale="2"/>', "", "scaled frames"),
        ('<flexcomp name="f"/>', "", "flexes"),
        ('<composite type="cable"/>', "", "generated bodies"),
        ("", '<extension><plugin plugin="p"/></extension>', "plugins"),
        ("", '<option integrator="implicit"/>', "integrator"),
        ("", '<option integrator="discrete"/>', "integrator"),
        ("", '<option noslip_iterations="3"><flag primalnoslip="enable"/></option>', "noslip"),
        ("", '<option><flag sleep="enable"/></option>', "sleep"),
        ("", '<option><flag override="enable"/></option>', "override"),
        ("", '<tendon><spatial><geom geom="g" turns="1"/></spatial></tendon>', "spools"),
        ("", '<tendon><spatial><site site="s" capstan="1"/></spatial></tendon>', "capstan"),
        ("", '<tendon><fixed armature="1"/></tendon>', "armature"),
        ("", '<actuator><adhesion body="b"/></actuator>', "kind of actuator"),
        ("", '<actuator><muscle joint="j"/></actuator>', "lengthrange"),
        ("", '<actuator><motor cranksite="s"/></actuator>', "slider-crank"),
        ("", '<actuator><motor joint="j" delay="0.1"/></actuator>', "delays"),
        ("", '<actuator><general joint="j" dyntype="user"/></actuator>', "dynamics"),
        ("", '<default><pid/></default><actuator><general joint="j"/></actuator>', "pid"),
        ("", "<sensor><tactile/></sensor>", "kind of sensor"),
        ("", '<sensor><rangefinder camera="c"/></sensor>', "rangefinder on a camera"),
        ("", '<sensor><gyro site="s" interval="0.1"/></sensor>', "sampling"),
        ("", '<sensor><contact data="found linvel"/></sensor>', "velocities"),
    ],
)
def test_physics_that_we_lack_is_refused_by_name_and_line(write, body, rest, feature):
    error = message(write, "a.xml", mjcf(body, rest))
    assert re.match(f"a.xml:{2 if body else 3}: <.*does not support .*{feature}", error)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ('"1.5"', '"1,5"', '12: <mass value="1,5">: .*use a decimal point'),
        ('"1.5"', '"${mass}"', "12: <mass .*run `xacro`"),
        ('<link name="flange"/>', '<xacro:leg side="left"/>', "20: <xacro:leg>: .*run `xacro`"),
        ('<link name="right"', '<link name="left"', '28: <link name="left">: duplicate name'),
        ('name="mount"', 'name="shoulder"', "38: <joint .*duplicate name: a.urdf:31"),
        ('<child link="right"', '<child link="left"', "51: <joint .*closes a loop"),
        ('<parent link="base"', '<parent link="hand"', "31: <joint .*closes a loop"),
        ('<child link="hand"', '<child link="hnad"', '43: .*did you mean "hand"'),
        ("</robot>", '<link name="x"/></robot>', "57: <link .*join them"),
        ('"0 3 4"', '"0 0 0"', '34: <axis xyz="0 0 0">: the axis is zero'),
        ('"revolute"', '"revolut"', '31: .*did you mean "revolute"'),
        ('joint="grip"', 'joint="follow"', "55: <mimic .*loop"),
        ('"0.5"/><inertia', '"0"/><inertia', '21: <link name="hand">: it moves, but'),
        ("<sphere", "<shpere", '23: <shpere>: .*did you mean "sphere"'),
    ],
)
def test_mistakes_in_urdf(write, old, new, expected):
    assert re.match(f"a.urdf:{expected}", message(write, "a.urdf", ARM.replace(old, new)))


@pytest.mark.parametrize(
    ("content", "expected"),
    [("", "empty"), ("<sdf/>", "starts with <mujoco>"), (b'<mujoco model="\xe9"/>', "UTF-8")],
)
def test_files_that_are_not_robots(write, content, expected):
    assert expected in message(write, "a.xml", content)


def test_paths_that_are_not_files(tmp_path):
    for path in (tmp_path, tmp_path / "gone.xml", ""):
        with pytest.raises(abreast.ModelError, match="there is no file"):
            abreast.Model.load(path)


def test_urdf_keywords_are_not_ignored_for_mjcf(write):
    with pytest.raises(abreast.ModelError, match="are for URDF"):
        abreast.Model.load(write("a.xml", mjcf()), ground=True)


def test_includes_cannot_multiply(write):
    for i in range(30):
        write(f"{i}.xml", "<mujoco>" + f'<include file="{i + 1}.xml"/>' * 2 + "</mujoco>")
    write("30.xml", "<mujoco/>")
    assert "already included" in message(write, "a.xml", mjcf(rest='<include file="0.xml"/>'))
