"""The fields and look-ups that have MuJoCo's names also have its values."""

import pickle

import mujoco
import numpy as np
import pytest

import abreast
from abreast._simulation.accuracy import converge, relative_error, roll_out
from abreast._simulation.simulator import _Derived
from robot_files import GYMNASIUM, OURS

FILES = [*sorted((OURS / "features").glob("*.xml")), GYMNASIUM / "humanoid.xml"]
DERIVED = [name for name, value in vars(abreast.Simulator).items() if isinstance(value, _Derived)]
COUNTS = {"body": "nbody", "joint": "njnt", "geom": "ngeom", "site": "nsite", "key": "nkey"}
COUNTS |= {"tendon": "ntendon", "actuator": "nu", "sensor": "nsensor"}
ARM = """<mujoco><default><joint armature="0.1" damping="2"/></default><worldbody>
  <body name="base" pos="0 0 1"><freejoint name="root"/>
    <geom name="hub" type="box" size=".3 .2 .1"/>
    <body name="arm" pos="0.5 0 0" euler="0 20 0"><joint name="elbow" range="-30 60" ref="10"/>
      <geom size="0.1"/><site name="tip" pos="0.1 0 0"/></body></body>
  <body name="goal" mocap="true"/></worldbody>
  <tendon><fixed name="cord" range="-1 1"><joint joint="elbow" coef="2"/></fixed></tendon>
  <actuator><position name="servo" joint="elbow" kp="3" ctrlrange="-1 2" forcerange="-4 4"/>
    <intvelocity joint="elbow" actrange="-1 1"/>
  </actuator>
  <sensor><clock/><framequat name="attitude" objtype="site" objname="tip"/></sensor>
  <keyframe><key name="home" qpos="0 0 2 1 0 0 0 0.3" act="0.2" ctrl="0.5 0"/>
  </keyframe></mujoco>"""


def test_every_array_of_a_model_is_mujocos():
    ours, theirs = abreast.Model.from_xml_string(ARM), mujoco.MjModel.from_xml_string(ARM)
    names = [name for name, value in vars(abreast.Model).items() if isinstance(value, property)]
    names = set(names) - {"opt", "timestep", "notes"} - {f"{kind}_names" for kind in COUNTS}
    assert len(names) > 70
    for name in names:
        value, expected = getattr(ours, name), getattr(theirs, name)
        np.testing.assert_allclose(value, expected, atol=1e-12, err_msg=name, strict=True)
        assert name == "qpos0" or isinstance(value, int) or not value.flags.writeable


@pytest.mark.parametrize("kind", COUNTS)
def test_elements_are_found_by_name_or_index_and_have_mujocos_fields(kind):
    ours, theirs = abreast.Model.from_xml_string(ARM), mujoco.MjModel.from_xml_string(ARM)
    for index in range(getattr(theirs, COUNTS[kind])):
        expected = getattr(theirs, kind)(index)
        element = getattr(ours, kind)(expected.name or np.int32(index))
        assert (element.id, element.name) == (index, expected.name)
        shared = [name for name in dir(expected) if name[0] != "_" and hasattr(element, name)]
        assert len(shared) > 4 or kind == "tendon"  # MuJoCo puts "_" before a tendon's fields.
        for name in set(shared) - {"name"}:
            # MuJoCo's view of a joint repeats its body for each degree of freedom.
            np.testing.assert_allclose(
                *np.broadcast_arrays(getattr(element, name), getattr(expected, name)),
                atol=1e-12,
                err_msg=name,
            )
    assert ours.tendon("cord").range.tolist() == [-1, 1]
    assert ours.joint("root").damping.shape == (6,)
    assert ours.joint("elbow").qposadr.shape == (1,)


def test_unknown_names_get_the_nearest():
    model = abreast.Model.from_xml_string(ARM)
    with pytest.raises(KeyError, match='no site called "top"; did you mean "tip"'):
        model.site("top")
    with pytest.raises(KeyError, match="no geom called"):
        model.geom("")
    with pytest.raises(IndexError, match="no key 1; the model has 1"):
        model.key(1)
    with pytest.raises(AttributeError, match=r"no field 'rnage'.* range"):
        model.joint("elbow").rnage  # noqa: B018
    with pytest.raises(abreast.ModelError, match=r"<string>:2: .*unknown element"):
        abreast.Model.from_xml_string("<mujoco>\n<wordbody/></mujoco>")


def test_a_copy_with_other_options_keeps_them_when_stored_or_exported():
    model = abreast.Model.from_xml_string(ARM)
    copy = model.with_options(timestep=1 / 3000, integrator="implicitfast", wind=np.arange(3))
    assert model.timestep == model.opt.timestep == 0.002
    exported = mujoco.MjModel.from_xml_string(copy.to_mjcf())
    for name in (name for name in dir(copy.opt) if name[0] != "_"):
        for other in (copy, pickle.loads(pickle.dumps(copy))):
            np.testing.assert_array_equal(getattr(other.opt, name), getattr(exported.opt, name))
    assert (copy.timestep, copy.opt.wind[2]) == (1 / 3000, 2)
    assert not abreast.Simulator(model.with_options(gravity=False)).qacc[0, 2] < -1
    with pytest.raises(abreast.ModelError, match='did you mean "timestep"'):
        model.with_options(time_step=1)
    with pytest.raises(abreast.ModelError, match=r"with_options.*must be positive"):
        model.with_options(timestep=0)
    with pytest.raises(AttributeError):
        model.opt.timestep = 1


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_derived_fields_are_mujocos(path):
    model = mujoco.MjModel.from_xml_path(str(path))
    rollouts, data = roll_out(model, 40, pushes=True), mujoco.MjData(model)
    converge(model)
    sim = abreast.Simulator(abreast.Model.load(path), 40)
    for name, values in rollouts.inputs.items():
        setattr(sim, name, values)
    sim.forward()
    for env in np.flatnonzero(~rollouts.convex):
        for name, values in rollouts.inputs.items():
            setattr(data, name, values[env])
        mujoco.mj_forward(model, data)
        mujoco.mj_rnePostConstraint(model, data)
        for name in DERIVED:
            ours, theirs = getattr(sim, name)[env], getattr(data, name)
            assert ours.shape == theirs.shape
            assert relative_error(ours[None], theirs[None]) < 1e-8, name
    assert not rollouts.convex.all()


CORNER = "v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
PART = """<mujoco><compiler meshdir="meshes"/><asset><mesh file="corner.obj"/></asset><worldbody>
  <body name="part" euler="10 20 30"><joint name="hinge" range="-10 20"/>
  <geom type="mesh" mesh="corner"/></body></worldbody></mujoco>"""


def assert_same_robot(ours, theirs):
    for name in ("body_pos", "body_quat", "body_mass", "geom_pos", "geom_quat", "jnt_range"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), 1e-9, 1e-12)


@pytest.mark.parametrize("name", ["corner.obj", "meshes/corner.obj"])
def test_text_and_specs_take_their_files_from_assets(name):
    assets = {name: CORNER.encode()}
    theirs = mujoco.MjModel.from_xml_string(PART, assets)
    ours = abreast.Model.from_xml_string(PART, assets)
    for model in (ours, pickle.loads(pickle.dumps(ours))):
        assert_same_robot(model, theirs)
    assert_same_robot(ours, mujoco.MjModel.from_xml_string(ours.to_mjcf()))
    assert_same_robot(abreast.Model.load(mujoco.MjSpec.from_string(PART, assets=assets)), theirs)


def test_a_composed_spec_loads_with_all_its_digits_and_files(tmp_path):
    (tmp_path / "meshes").mkdir()
    (tmp_path / "meshes" / "corner.obj").write_text(CORNER)
    (tmp_path / "part.xml").write_text(PART)
    spec = mujoco.MjSpec.from_string(ARM)
    part = mujoco.MjSpec.from_file(str(tmp_path / "part.xml"))
    spec.attach(part, prefix="left/", frame=spec.body("arm").add_frame(pos=[1 / 3, 0, 0]))
    model = abreast.Model.load(spec)
    assert_same_robot(model, spec.compile())
    assert model.joint("left/hinge").id == 2
    assert "0.333333 " in spec.to_xml()  # MuJoCo's own setting is as it was.
    with pytest.raises(ValueError, match="for URDF"):
        abreast.Model.load(spec, ground=True)
