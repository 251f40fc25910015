"""<attach> and <replicate> give the model that MuJoCo makes of them."""

import pickle

import mujoco
import numpy as np
import pytest

import abreast
from abreast._simulation.accuracy import quiet_mujoco, roll_out, step_errors

CORNER = "v 0 0 0\nv .1 0 0\nv 0 .2 0\nv 0 0 .3\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
FINGER = """<mujoco model="finger"><compiler meshdir="meshes" angle="radian" eulerseq="zyx"/>
  <default><geom friction="0.3" contype="0" conaffinity="0"/><position kp="3"/>
    <default class="stiff"><joint range="-1 0.5" springref="0.2" stiffness="2" armature="0.1"/>
      <site euler="0.1 0.2 0.3"/></default></default>
  <asset><mesh file="corner.obj"/><material name="red" rgba="1 0 0 1"/></asset>
  <worldbody><geom name="mount" size="0.1"/>
    <frame name="wrist" pos="0 0 3"><body name="base" childclass="stiff" euler="1 2 3">
      <joint name="knuckle" ref="0.1"/><geom type="mesh" mesh="corner" material="red"/>
      <site name="root"/>
      <body name="tip" pos="0.2 0 0" axisangle="1 1 0 0.5"><joint name="reach" type="slide"/>
        <geom size="0.05"/><site name="tip"/></body></body></frame>
    <body name="ball" pos="1 0 0"><freejoint/><geom size="0.1"/></body>
    <body name="goal" mocap="true"/></worldbody>
  <contact><exclude body1="base" body2="ball"/></contact>
  <tendon><spatial name="cord" stiffness="5"><site site="root"/><site site="tip"/></spatial>
  </tendon>
  <actuator><motor name="pull" tendon="cord"/><position joint="knuckle" timeconst="0.1"/></actuator>
  <sensor><framepos name="at" objtype="site" objname="tip" reftype="xbody" refname="base"/>
    <actuatorfrc actuator="pull"/></sensor>
  <keyframe><key name="home" time="2" qpos="0.3 0.2 1 2 3 0 1 0 0" ctrl="1 2" act="0.4"
    mpos="4 5 6"/></keyframe></mujoco>"""
SCENE = """<mujoco><default><geom friction="0.7" density="500"/><joint damping="0.3"/></default>
  <asset><model file="parts/finger.xml"/></asset>
  <worldbody>{}<body name="post" pos="5 0 0"><joint name="post" range="-20 30"/><geom size="0.1"/>
  </body></worldbody><actuator><motor name="own" joint="post"/></actuator>{}</mujoco>"""
LINK = """<body name="link" pos="0 0.5 0"><joint name="pin"/><geom size="0.1" pos="0.05 0 0"/>
  <site name="end"/></body>"""
DRIVES = """<actuator><motor name="a" joint="pin"/><motor name="b" joint="pin" gear="2"/>
  <motor name="c" joint="post"/></actuator><sensor><gyro name="spin" site="end"/></sensor>"""
CASES = {
    "body": (
        '<attach model="finger" body="base" prefix="f/"/>',
        '<keyframe><key qpos="1"/></keyframe>',
    ),
    "frame": (
        '<frame euler="0 30 0"><attach model="finger" frame="wrist" prefix="f/"/></frame>',
        "",
    ),
    "whole": ('<frame pos="0 1 0"><attach model="finger" prefix="f/"/></frame>', ""),
    "twice": ("".join(f'<attach model="finger" body="base" prefix="{p}"/>' for p in "lr"), ""),
    "itself": (f'{LINK}<frame pos="1 0 0"><attach body="link" prefix="copy/"/></frame>', DRIVES),
    "spiral": (
        f'<replicate count="10" sep="_" offset="1 0 0" euler="10 20 30">{LINK}</replicate>',
        DRIVES,
    ),
    "grid": (
        f'<replicate count="2" offset="0 1 0"><replicate count="3" sep="-" offset="1 0 0">{LINK}'
        "</replicate></replicate>",
        DRIVES,
    ),
    "hand": (
        '<replicate count="3" euler="0 0 40"><attach model="finger" body="base" prefix="f/"/>'
        "</replicate>",
        "",
    ),
}
COUNTS = {"body": "nbody", "joint": "njnt", "geom": "ngeom", "site": "nsite", "key": "nkey"}
COUNTS |= {"tendon": "ntendon", "actuator": "nu", "sensor": "nsensor"}
ARRAYS = """qpos0 qpos_spring body_pos body_mass jnt_range geom_friction dof_damping actuator_trnid
  actuator_gainprm key_time key_qpos key_qvel key_act key_ctrl key_mpos key_mquat"""


@pytest.fixture
def scene(tmp_path):
    (tmp_path / "parts" / "meshes").mkdir(parents=True)
    (tmp_path / "parts" / "meshes" / "corner.obj").write_text(CORNER)
    (tmp_path / "parts" / "finger.xml").write_text(FINGER)

    def write(bodies, rest=""):
        (tmp_path / "scene.xml").write_text(SCENE.format(bodies, rest))
        return tmp_path / "scene.xml"

    return write


def assert_same(ours, theirs, but=None):
    for kind, count in COUNTS.items():
        names = [
            [getattr(m, kind)(i).name for i in range(getattr(m, count))] for m in (ours, theirs)
        ]
        assert names[0] == names[1] or kind == but
    for name in ARRAYS.split():
        np.testing.assert_allclose(
            getattr(ours, name), getattr(theirs, name), 1e-9, 1e-12, err_msg=name
        )


@pytest.mark.parametrize("case", CASES)
def test_a_composed_scene_is_mujocos(scene, case):
    path = scene(*CASES[case])
    ours, theirs = abreast.Model.load(path), mujoco.MjModel.from_xml_path(str(path))
    for model in (
        ours,
        pickle.loads(pickle.dumps(ours)),
        mujoco.MjModel.from_xml_string(ours.to_mjcf()),
    ):
        assert_same(model, theirs)
    with quiet_mujoco():
        errors = step_errors(abreast.Simulator(ours, 10, "float64"), roll_out(theirs, 10))
    assert max(errors[name].max() for name in ("xpos", "qvel", "sensordata")) < 1e-9


def test_an_attached_model_may_attach_another(scene):
    inner = scene(*CASES["body"])
    outer = inner.with_name("outer.xml")
    outer.write_text("""<mujoco><default><joint damping="9"/></default>
        <asset><model name="arm" file="scene.xml"/></asset>
        <worldbody><attach model="arm" prefix="arm/"/></worldbody></mujoco>""")
    model = abreast.Model.load(outer)
    # MuJoCo leaves the outer prefix off the innermost model's keyframes.
    assert_same(model, mujoco.MjModel.from_xml_path(str(outer)), but="key")
    assert model.key("arm/f/home").id == 1


@pytest.mark.parametrize(
    ("bodies", "rest", "cause"),
    [
        ('<attach model="thumb" prefix="a"/>', "", "no <model> asset"),
        ('<attach model="finger" body="nail" prefix="a"/>', "", "no such body"),
        (
            '<attach model="finger" prefix="a"/><attach model="finger" prefix="a"/>',
            "",
            "duplicate name",
        ),
        ('<body name="b"><attach body="b" prefix=""/></body>', "", "over the limit"),
        ('<replicate count="0"/>', "", "must be positive"),
        ('<replicate count="2000000000"><site/></replicate>', "", "over the limit"),
        ('<body><replicate count="2"><joint/></replicate></body>', "", "does not belong"),
        ("", '<asset><model name="me" file="scene.xml"/></asset>', "a part of itself"),
        ("", '<compiler boundmass="1"/>', "another <compiler boundmass>"),
    ],
)
def test_bad_compositions_are_refused_with_their_cause(scene, bodies, rest, cause):
    with pytest.raises(abreast.ModelError, match=rf"\.xml:\d+: .*{cause}"):
        abreast.Model.load(scene(bodies, rest))
