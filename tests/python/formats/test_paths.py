"""Paths as people and tools write them, wherever we take one, and the files that we export."""

import pickle
from pathlib import Path

import gymnasium as gym
import mujoco
import pytest

import abreast
from abreast._cli import main

POLICY = Path(__file__).parents[1] / "policies/samples/policy-1.safetensors"
QUADRUPED = Path(abreast.__file__).parent / "_locomotion/quadruped.xml"
MJCF = """<mujoco><compiler meshdir="{folder}"/><asset><mesh name="m" file="{path}"/></asset>
<worldbody><body><freejoint/><geom type="mesh" mesh="m"/></body></worldbody></mujoco>"""
URDF = """<robot name="r"><link name="a"><collision><geometry><mesh filename="{path}"/></geometry>
</collision></link><mujoco><compiler meshdir="{folder}"/></mujoco></robot>"""


def tetrahedron(size):
    corners = f"v 0 0 0\nv {size} 0 0\nv 0 {size} 0\nv 0 0 {size}\n"
    return corners + "f 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


def exported_size(model):
    """Of the tetrahedron."""
    corners = mujoco.MjModel.from_xml_string(model.to_mjcf()).mesh_vert
    return pytest.approx(
        max(((a - b) ** 2).sum() / 2 for a in corners for b in corners) ** 0.5, rel=1e-5
    )


@pytest.fixture(autouse=True)
def _home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))


@pytest.mark.parametrize("template", [MJCF, URDF])
@pytest.mark.parametrize(
    ("folder", "path", "guessed"),
    [
        ("", "..\\my meshes\\part.obj", False),
        ("", " ../my meshes/part.obj\n", False),
        ("", "../my meshes/part.OBJ", False),
        ("", "~/kit/my meshes/part.obj", False),
        ("", "file://HOME/kit/my%20meshes/part.obj", False),
        ("", "file://localhostHOME/kit/my meshes/part.obj", False),
        ("", "file:HOME/kit/my meshes/part.obj", False),
        ("", "package://kit/my%20meshes/part.obj", False),
        ("~/kit/my meshes", "part.obj", False),
        ("file://HOME/kit", "my meshes/part.obj", False),
        ("", "/opt/elsewhere/share/kit/my meshes/part.obj", True),
        ("", "C:\\Users\\them\\kit\\my meshes\\part.obj", True),
        ("", "file:///C:/them/kit/my%20meshes/part.obj", True),
    ],
)
def test_both_formats_take_every_spelling(
    write, tmp_path, monkeypatch, template, folder, path, guessed
):
    write("kit/my meshes/part.obj", tetrahedron(2))
    write("kit/part.obj", tetrahedron(1))
    text = template.format(folder=folder, path=path).replace("HOME", str(tmp_path))
    model = abreast.Model.load(write("kit/robots/robot.xml", text))
    assert exported_size(model) == 2
    assert any("taken from" in note for note in model.notes) == guessed

    monkeypatch.setenv("HOME", "/nowhere")
    (tmp_path / "kit").rename(tmp_path / "gone")
    assert exported_size(pickle.loads(pickle.dumps(model))) == 2


def test_a_name_that_exists_as_written_is_not_decoded(write):
    write("a%20b.obj", tetrahedron(1)), write("a b.obj", tetrahedron(2))
    path = write("r.urdf", URDF.format(folder="", path="package://kit/a%20b.obj"))
    assert exported_size(abreast.Model.load(path)) == 1


def test_package_dirs_finds_a_path_of_another_machine(write):
    write("far/away/meshes/part.obj", tetrahedron(3)), write("r/meshes/part.obj", tetrahedron(1))
    path = write("r/r.urdf", URDF.format(folder="", path="/ws/kit/share/kit/meshes/part.obj"))
    assert exported_size(abreast.Model.load(path, package_dirs={"kit": "~/far/away"})) == 3


@pytest.mark.parametrize("folder", ["~/my work/", "file://HOME/my%20work/", "my work\\"])
def test_functions_and_commands_take_every_spelling(write, tmp_path, monkeypatch, folder):
    monkeypatch.chdir(tmp_path)
    folder = folder.replace("HOME", str(tmp_path))
    write("my work/robot.xml", QUADRUPED.read_text())
    assert abreast.Model.load(folder + "robot.xml").nu == 12
    gym.make("abreast/Locomotion-v0", config={"robot": {"file": folder + "robot.xml"}})
    abreast.Policy.load(POLICY).save(folder + "policy")
    abreast.Policy.load(folder + "policy")
    for command in (
        ["check", "@robot.xml"],
        ["init", "@robot.xml", "-o", "@task"],
        ["run", "@task", "--num-envs", "1", "--steps", "1", "--log", "@log.h5"],
        ["inspect", "@log.h5"],
        ["inspect", "@policy"],
    ):
        assert main([word.replace("@", folder) for word in command]) == 0
    assert [path.name for path in tmp_path.iterdir()] == ["my work"]


def test_the_export_names_the_mesh_that_was_loaded_through_a_link(write, tmp_path):
    write("kit/meshes/blob", tetrahedron(1))
    (tmp_path / "kit/meshes/part.obj").symlink_to("blob")
    write("kit/xml/r.xml", MJCF.format(folder="../meshes", path="part.obj"))
    (tmp_path / "linked").symlink_to("kit/xml")
    model = abreast.Model.load(tmp_path / "linked/r.xml")
    assert exported_size(model) == 1 and "part.obj" in model.to_mjcf()
    write("meshes/part.obj", tetrahedron(2))
    assert exported_size(model) == 1
    assert exported_size(abreast.Model.load(tmp_path / "linked/r.xml")) == 1


@pytest.mark.parametrize(
    "name", ["a&amp;b", "&quot;é&lt;", " a&#9;b ", "a&#13;b&#10;", "&amp;#65;"]
)
def test_the_export_keeps_every_name(write, name):
    text = f'<mujoco><worldbody><body name="{name}"/></worldbody></mujoco>'
    model = abreast.Model.load(write("r.xml", text))
    assert mujoco.MjModel.from_xml_string(model.to_mjcf()).body(1).name == model.body_names[1]
