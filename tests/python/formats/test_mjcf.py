"""Each thing that MJCF can say compiles to MuJoCo's numbers."""

import itertools

import mujoco
import numpy as np
import pytest

import abreast
from compiled_model import assert_same_contacts
from robot_files import OURS

BALL = '<geom size="0.1"/>'


def mjcf(world, rest=""):
    return f"<mujoco>{rest}<worldbody>{world}</worldbody></mujoco>"


def test_every_feature_compiles_as_in_mujoco(check):
    check(OURS / "formats/every_feature.xml")


@pytest.mark.parametrize("shell", ["false", "true"])
@pytest.mark.parametrize("shape", ["sphere", "capsule", "cylinder", "box", "ellipsoid"])
def test_inertia_follows_from_the_shape(write, shape, shell):
    geom = f'<geom type="{shape}" size="0.1 0.25 0.4" shellinertia="{shell}"/>'
    path = write("a.xml", mjcf(f"<body><freejoint/>{geom}</body>"))
    fields, reference = abreast.Model.load(path)._fields(), mujoco.MjModel.from_xml_path(str(path))
    # MuJoCo finds a hollow ellipsoid's inertia by a finite difference.
    tolerance = 1e-5 if (shape, shell) == ("ellipsoid", "true") else 1e-12
    np.testing.assert_allclose(fields["bodies.mass"][1], reference.body_mass[1], 1e-12)
    np.testing.assert_allclose(fields["bodies.inertia"], reference.body_inertia, tolerance)


ARM = """
<body name="base" pos="0 0 1" euler="0.1 0.2 0.3">
  <geom size="0.1"/><site name="a"/>
  <body name="upper" pos="0.2 0 0">
    <joint name="shoulder" range="-1 1" limited="true"/>
    <inertial pos="0 0 0.1" mass="0.01" diaginertia="0.001 0.002 0.0025"/>
    <geom type="box" size="0.1 0.02 0.03" pos="0.1 0 0"/>
    <geom size="0.05" contype="0" conaffinity="0" pos="0 0.1 0"/>
    <body name="bracket" pos="0.1 0.1 0" euler="1 0 0">
      <geom type="capsule" size="0.02 0.1"/><camera pos="0 0 1"/>
      <body name="lower" pos="0.1 0 0"><joint axis="0 1 0"/><geom size="0.04" pos="0.1 0 0"/></body>
      <body name="bolt" pos="0 0 0.1"><geom size="0.01"/><site name="b"/></body>
    </body>
    <body name="gauge" pos="0 0 0.1"><geom size="0.02"/><site name="gauge"/></body>
    <geom size="0.03" pos="0.2 0 0"/>
  </body>
</body>
<body name="toy" pos="1 0 1">
  <freejoint/><geom type="box" size="0.1 0.2 0.3" pos="0.1 0 0" euler="1 2 3"/><site/>
</body>"""


@pytest.mark.parametrize(
    "setting",
    [
        'angle="radian" eulerseq="ZXZ"',
        'autolimits="false"',
        'inertiafromgeom="true"',
        'boundmass="0.5" boundinertia="0.0015"',
        'settotalmass="7"',
        'discardvisual="true"',
        'fusestatic="true"',
        'alignfree="true"',
    ],
)
def test_compiler_settings_act_as_in_mujoco(check, write, setting):
    rest = f'<compiler {setting}/><sensor><force site="gauge"/></sensor>'
    check(write("a.xml", mjcf(ARM, rest)))


def test_an_impossible_inertia_is_balanced_on_request(check, write):
    body = '<body><joint/><inertial pos="0 0 0" mass="1" diaginertia="1 2 4"/></body>'
    check(write("a.xml", mjcf(body, '<compiler balanceinertia="true"/>')))
    with pytest.raises(abreast.ModelError, match="balanceinertia"):
        abreast.Model.load(write("b.xml", mjcf(body)))


@pytest.mark.parametrize(
    "world",
    [
        f'<body><joint type="slide" armature="1"/>{BALL}</body>',
        f'<body simple="false"><joint type="slide" armature="1"/>{BALL}</body>',
        f'<body><joint type="slide" axis="1 1 0"/>{BALL}</body>',
        f'<body><body><joint type="slide"/>{BALL}</body></body>',
        f'<body><body><body><joint type="slide"/>{BALL}</body></body></body>',
        f'<body mocap="true"><body><joint type="slide"/>{BALL}</body></body>',
        f'<body><joint type="slide"/><body>{BALL}</body></body>',
        f'<body pos="0 0 0.3"><joint axis="0 1 0"/>{BALL}' * 60 + "</body>" * 60,
    ],
    ids=range(8),
)
def test_inverse_weights_equal_mujocos(check, write, world):
    check(write("a.xml", mjcf(world)))


SURFACES = [
    'friction="0.3 0.02 0" condim="1"',
    'friction="1.2" solref="0.05 0.6" solimp="0 0.8 0.01 0.3 3" condim="6" margin="0.01"',
    'solref="-800 -30" gap="0.01"',
    'solref="0 -10"',
    'priority="1" friction="0.5" condim="4" solref="0.01 2"',
    'contype="2" conaffinity="0"',
    'contype="0" conaffinity="3" type="box"',
    'type="capsule"',
]


@pytest.mark.parametrize(
    ("friction", "softness", "flags"),
    [("max", "average", "enable"), ("geometric", "series", "disable"), ("min", "series", "enable")],
)
def test_exactly_mujocos_pairs_are_listed_with_its_parameters(write, friction, softness, flags):
    """All geoms overlap, so MuJoCo reports a contact for every pair that it lets touch."""
    surfaces, offsets = itertools.cycle(SURFACES), itertools.count(1)

    def geom():
        return f'<geom size="1 1 1" pos="{next(offsets) / 100} 0 0" {next(surfaces)}/>'

    def body(joint, *children, mocap="false"):
        return f'<body mocap="{mocap}">{joint}{geom()}{geom()}{"".join(children)}</body>'

    hinge = "<joint/>"
    world = (
        '<geom type="plane" size="0 0 1"/>'
        + body("", body(hinge))
        + body(hinge, body("", body(hinge, body(hinge))), body(hinge))
        + body("", body(hinge), body(""), mocap="true")
    )
    option = f"""<option fricmix="{friction}" solmix="{softness}">
    <flag filterparent="{flags}" midphase="{flags}"/></option>"""
    path = write("a.xml", mjcf(world, option))
    model, reference = abreast.Model.load(path), mujoco.MjModel.from_xml_path(str(path))
    data = mujoco.MjData(reference)
    mujoco.mj_kinematics(reference, data)
    mujoco.mj_collision(reference, data)
    assert len(assert_same_contacts(model, reference, data)) == len(model._fields()["pairs.geom1"])


@pytest.mark.parametrize("tag", ["general", "motor", "position", "velocity"])
@pytest.mark.parametrize(
    "defaults",
    [
        '<position kp="3" kv="2"/><default class="c"><velocity kv="5"/></default>',
        '<position dampratio="1" inheritrange="1"/><default class="c"><motor gear="2"/></default>',
        '<general gainprm="7" biastype="affine" biasprm="1 -7 -3"/><default class="c"/>',
        '<general gaintype="affine" gainprm="7 1"/><default class="c"><general/></default>',
        '<position inheritrange="1"/><default class="c"><position ctrlrange="0 1"/></default>',
        '<velocity kv="4"/><default class="c"><muscle/><motor/></default>',
    ],
    ids=range(6),
)
def test_actuators_inherit_as_in_mujoco(check, write, defaults, tag):
    rest = f'<default>{defaults}</default><actuator><{tag} class="c" joint="j"/></actuator>'
    check(write("a.xml", mjcf(f'<body><joint name="j" range="0 90"/>{BALL}</body>', rest)))


def test_includes_nest_and_may_stand_anywhere(check, write):
    write(
        "parts/hand.xml", f'<mujocoinclude><body name="hand"><joint/>{BALL}</body></mujocoinclude>'
    )
    write("parts/arm.xml", mjcf(f'<body name="arm">{BALL}<include file="hand.xml"/></body>'))
    write("style.xml", '<mujoco><default><joint damping="2"/></default></mujoco>')
    scene = mjcf(BALL, '<include file="parts/arm.xml"/><include file="style.xml"/>')
    assert check(write("scene.xml", scene)).body_names == ["world", "arm", "hand"]


@pytest.mark.parametrize(
    ("option", "pairs"), [("all", [0, -1]), ("predefined", [0]), ("dynamic", [-1, -1])]
)
def test_the_collision_option_of_old_files_is_honoured(write, option, pairs):
    world = f'<geom name="a" size="1"/><body><joint/><geom name="b" size="1"/>{BALL}</body>'
    rest = f'<option collision="{option}"/><contact><pair geom1="a" geom2="b"/></contact>'
    model = abreast.Model.load(write("a.xml", mjcf(world, rest)))
    assert [index for (index,) in model._fields()["pairs.explicit_index"]] == pairs
    assert "collision" in model.notes[0]
    assert mujoco.MjModel.from_xml_string(model.to_mjcf()).npair == pairs.count(0)


def test_solver_settings_are_noted(write):
    model = abreast.Model.load(write("a.xml", mjcf(BALL, '\n<option solver="CG" iterations="2"/>')))
    assert [note.split(": ignored")[0] for note in model.notes] == [
        'a.xml:2: <option solver="CG">',
        'a.xml:2: <option iterations="2">',
    ]
