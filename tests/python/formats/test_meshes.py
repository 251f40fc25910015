"""Meshes and height fields, in each format, give what they give in MuJoCo."""

import struct
import zlib

import numpy as np
import pytest
from PIL import Image

import abreast
from mesh_samples import FACES, VERTICES, binary_stl, collada, msh, obj, scene, text_stl, words


@pytest.mark.parametrize("scale", ["1 2 3", "-1 1 1"])
@pytest.mark.parametrize("inertia", ["legacy", "exact", "convex", "shell"])
@pytest.mark.parametrize(
    ("name", "content"), [("m.stl", binary_stl), ("m.obj", obj), ("m.msh", msh)]
)
def test_a_mesh_has_mujocos_frame_inertia_and_hull(check, write, name, content, inertia, scale):
    write(name, content())
    check(write("a.xml", scene(f'file="{name}" inertia="{inertia}" scale="{scale}"')))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("m.STL", binary_stl),
        ("padded.stl", lambda: binary_stl(b"") + bytes(7)),
        ("text.stl", text_stl),
        ("windows.stl", lambda: text_stl().replace("\n", "\r\n").encode("utf-8-sig")),
        ("wide.obj", lambda: obj().replace("\n", "\r\n").encode("utf-16")),
        ("m.dae", collada),
        ("miscounted.dae", lambda: collada().replace('count="4"', 'count="99999999"')),
    ],
)
def test_every_format_gives_the_same_body(write, check, name, content):
    write("clean.stl", binary_stl())
    write(name, content())
    expected = abreast.Model.load(
        write("a.xml", scene('file="clean.stl" inertia="exact"'))
    )._fields()
    model = abreast.Model.load(write("b.xml", scene(f'file="{name}" inertia="exact"')))
    exported = check(write("elsewhere/c.xml", model.to_mjcf()))
    for field in ("bodies.mass", "bodies.inertial", "bodies.inertia", "geoms.size"):
        np.testing.assert_allclose(model._fields()[field], expected[field], atol=1e-12)
        np.testing.assert_allclose(exported._fields()[field], expected[field], atol=1e-12)


@pytest.mark.parametrize("keyword", ["o", "g", "usemtl"])
def test_an_obj_file_of_several_objects_is_read_as_in_mujoco(check, write, keyword):
    write("m.obj", obj().replace("s off", f"{keyword} second"))
    check(write("a.xml", scene('file="m.obj"')))


def test_polygons_of_an_obj_file_are_cut_as_in_mujoco(check, write):
    corners = np.array(np.meshgrid([0, 1], [0, 2], [0, 3])).reshape(3, -1).T
    corners = corners + np.random.default_rng(0).uniform(0, 0.2, corners.shape)
    sides = ["1 2 4 3", "5 7 8 6", "1 5 6 2", "3 4 8 7", "1 3 7 5", "2 6 8 4"]
    write("m.obj", "\n".join([f"v {words(v)}" for v in corners] + [f"f {side}" for side in sides]))
    check(write("a.xml", scene('file="m.obj"')))


@pytest.mark.parametrize("bounds", ["false", "true"])
@pytest.mark.parametrize("shape", ["sphere", "capsule", "cylinder", "ellipsoid", "box"])
def test_primitives_are_fitted_as_in_mujoco(check, write, shape, bounds):
    mesh = f'vertex="{words(VERTICES)}" face="{words(FACES)}" scale="3 1 1"'
    geom = f'type="{shape}" fitscale="1.5" pos="1 0 0" euler="10 20 30"'
    check(write("a.xml", scene(mesh, geom, f'fitaabb="{bounds}"')))


@pytest.mark.parametrize("most", [-1, 12])
def test_a_hull_is_closed_and_faces_outwards(check, write, most):
    points = np.random.default_rng(1).normal(size=(300, 3)) * [1, 2, 3]
    fields = check(
        write("a.xml", scene(f'vertex="{words(points)}" maxhullvert="{most}"'))
    )._fields()
    vertices = np.reshape(fields["meshes.vertices"], (-1, 3))
    a, b, c = vertices[np.reshape(fields["meshes.triangles"], (-1, 3)).T.astype(int)]
    assert len(a) == 2 * len(vertices) - 4
    heights = np.einsum("fk,vfk->vf", np.cross(b - a, c - a), vertices[:, None] - a)
    assert heights.max() < 1e-9


def test_meshes_are_found_through_the_compilers_folders(check, write):
    write("art/m.stl", binary_stl())
    check(write("a.xml", scene('file="m.stl"', compiler='assetdir="art"')))
    check(
        write(
            "x/b.xml", scene('file="C:\\old\\m.stl"', compiler='meshdir="../art" strippath="true"')
        )
    )


def test_a_mesh_that_is_only_drawn_is_not_read(write):
    write("m.stl", "not a mesh")
    visual = 'type="mesh" contype="0" conaffinity="0" mass="0"/><geom size="1"'
    assert abreast.Model.load(write("a.xml", scene('file="m.stl"', visual))).notes == []
    (note,) = abreast.Model.load(write("b.xml", scene('file="gone.stl"', visual))).notes
    assert "visual mesh is missing" in note


@pytest.mark.parametrize("geom", ['type="mesh"', 'type="mesh" contype="0" conaffinity="0"'])
def test_a_missing_mesh_that_collides_or_has_mass_is_an_error(write, tmp_path, geom):
    with pytest.raises(abreast.ModelError, match=f"missing; looked for {tmp_path}/gone.stl"):
        abreast.Model.load(write("a.xml", scene('file="gone.stl"', geom)))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("m.stl", binary_stl()[:-60], "cut short"),
        ("m.stl", text_stl()[:300], "m.stl:"),
        ("m.stl", "version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        ("m.obj", "v 0 0 0\nv 1,5 0 0", "m.obj:2: .*decimal point"),
        ("m.obj", b"v 0 0 1\xb5m", 'm.obj:1: "1[?]m" is not a number'),
        ("m.obj", "v 0 0 1µm€😀", 'm.obj:1: "1µm€😀" is not a number'),
        ("m.obj", obj() + "f 1 2 99", "vertex that does not exist"),
        ("m.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 1 1 0\nf 1 2 4 3", "flat"),
        ("m.dae", collada().replace("#part", "#gone"), "m.dae:.*no such element"),
        ("m.dae", collada().replace('_geometry url="#shape', '_node url="#part'), "limit"),
        ("m.ply", "ply", "convert it to STL"),
    ],
    ids=range(11),
)
def test_a_bad_mesh_is_refused_with_its_cause(write, name, content, message):
    write(name, content)
    with pytest.raises(abreast.ModelError, match=message):
        abreast.Model.load(write("a.xml", scene(f'file="{name}"')))


def terrain(name):
    return f"""<mujoco><asset><hfield file="{name}" size="1 2 0.5 0.1"/></asset>
    <worldbody><geom type="hfield" hfield="hill"/></worldbody></mujoco>"""


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA", "I;16"])
def test_png_height_fields_equal_mujocos(check, write, tmp_path, mode):
    slopes = np.random.default_rng(0).integers(0, 9, (37, 21, 3)).cumsum(0).cumsum(1) // 9
    image = Image.fromarray(slopes.astype(np.uint8)).convert(mode.replace("I;16", "L"))
    if mode == "I;16":
        image = Image.fromarray(slopes[..., 0].astype(np.uint16) * 150)
    image.save(tmp_path / "hill.png")
    check(write("a.xml", terrain("hill.png")))


def test_an_interlaced_png_equals_mujocos(check, write):
    pixels = np.random.default_rng(0).integers(0, 256, (11, 3), np.uint8)
    passes = [
        (0, 0, 8, 8),
        (4, 0, 8, 8),
        (0, 4, 4, 8),
        (2, 0, 4, 4),
        (0, 2, 2, 4),
        (1, 0, 2, 2),
        (0, 1, 1, 2),
    ]
    rows = [row for x, y, dx, dy in passes for row in pixels[y::dy, x::dx] if row.size]
    data = b"".join(bytes([i % 5]) + row.tobytes() for i, row in enumerate(rows))
    chunks = [
        b"IHDR" + struct.pack(">2I5B", 3, 11, 8, 0, 0, 0, 1),
        b"IDAT" + zlib.compress(data),
        b"IEND",
    ]
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    write("hill.png", b"\x89PNG\r\n\x1a\n" + b"".join(framed))
    check(write("a.xml", terrain("hill.png")))


def test_binary_height_fields_equal_mujocos_even_once_the_file_is_gone(check, write):
    path = write("hill.bin", struct.pack("<2i6f", 2, 3, 1, 2, 3, 4, 7, -1))
    model = check(write("a.xml", terrain("hill.bin")))
    path.unlink()
    assert check(write("b.xml", model.to_mjcf()))._fields() == model._fields()
