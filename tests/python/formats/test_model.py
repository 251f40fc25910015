"""A Model does not depend on how its file was saved, nor on the file once it is read."""

import copy
import os
import pickle
import shutil
import subprocess
import sys
import zlib

import mujoco
import numpy as np
import pytest

import abreast
from compiled_model import assert_same_model
from robot_files import OURS, ROBOTS

SAMPLES = [OURS / "formats/every_feature.xml", OURS / "formats/arm.urdf"]


def test_a_model_states_its_sizes_and_names():
    model = abreast.Model.load(str(SAMPLES[0]))
    assert (model.nq, model.nv, model.nu, model.timestep) == (15, 13, 11, 0.004)
    assert model.joint_names == ["root", "hip", "knee", "shock", "neck", "rail"]
    assert model.sensor_names[:2] == ["touch", ""]
    model.qpos0[:] = 9
    assert model.qpos0[2] == 0.1
    assert issubclass(abreast.ModelError, ValueError)


def declaring(encoding, text):
    body = text.partition("?>")[2] or text
    return f'<?xml version="1.0" encoding="{encoding}"?>{body}'.encode(encoding)


@pytest.mark.parametrize("sample", SAMPLES, ids=["mjcf", "urdf"])
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: ("\ufeff" + text).encode("utf-16-be"),
        lambda text: declaring("utf-16-le", text),
        lambda text: declaring("ISO-8859-1", text),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("/>", "/><!-- <geom/> 1,5 ${x} -->").encode(),
        lambda text: ("\n\n" + text.replace('"0 ', '"\t+0\n ')).encode(),
    ],
    ids=["bom", "utf-16", "big-endian", "no-bom", "latin-1", "crlf", "comments", "spacing"],
)
def test_however_a_file_is_saved_it_gives_the_same_model(write, sample, save):
    text = sample.read_text().replace('"hand"', '"händ"').replace('"head"', '"tête"')
    clean = abreast.Model.load(write("clean.xml", text))
    model = abreast.Model.load(write("Über robots/腕.XML", save(text)))
    assert model._fields() == clean._fields()
    assert model.body_names == clean.body_names
    assert {"händ", "tête"} & set(model.body_names)


def test_a_locale_with_a_decimal_comma_changes_nothing(tmp_path):
    """Few machines have such a locale installed, so the test compiles one."""
    numeric = 'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n'
    (tmp_path / "ascii").write_text(
        "<code_set_name> ASCII\nCHARMAP\n<U0000>..<U007F> \\x00\nEND CHARMAP\n"
    )
    command = ["localedef", "-c", "-f", tmp_path / "ascii", tmp_path / "comma"]
    subprocess.run(command, input=numeric, text=True, capture_output=True, check=False)
    script = """if True:
        import locale, sys, abreast
        def read():
            return [(m._fields(), m.to_mjcf()) for m in map(abreast.Model.load, sys.argv[1:])]
        before = read()
        locale.setlocale(locale.LC_NUMERIC, "comma")
        assert locale.localeconv()["decimal_point"] == ","
        assert read() == before"""
    environment = {**os.environ, "LOCPATH": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script, *SAMPLES], env=environment, check=True)


@pytest.mark.parametrize("sample", SAMPLES, ids=["mjcf", "urdf"])
def test_the_mjcf_written_reads_back_as_the_same_model(check, write, sample):
    model = abreast.Model.load(sample)
    again = check(write("again.xml", model.to_mjcf()))._fields()
    for name, rows in model._fields().items():
        assert again[name] == rows or name == "joints.speed_limit"


def test_the_mjcf_written_keeps_textures_and_loads_from_any_folder():
    scene = "mujoco_playground/_src/locomotion/go1/xmls/scene_mjx_feetonly_rough_terrain.xml"
    model = abreast.Model.load(ROBOTS / scene)
    written = mujoco.MjModel.from_xml_string(model.to_mjcf())
    assert_same_model(model, written)
    original = mujoco.MjModel.from_xml_path(str(ROBOTS / scene))
    assert np.array_equal(written.tex_data, original.tex_data)
    assert np.array_equal(written.mesh_vert, original.mesh_vert)


def test_pickles_and_copies_need_no_files(write, tmp_path):
    write("kit/m.obj", "v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3\n")
    write("kit/floor.png", "only drawn")
    write(
        "kit/part.xml",
        '<mujoco><asset><mesh file="m.obj"/><mesh file="gone.stl"/></asset></mujoco>',
    )
    scene = """<mujoco><include file="part.xml"/><option solver="CG"/>
    <asset><texture type="2d" file="floor.png"/><material name="m" texture="floor"/></asset>
    <worldbody><body><freejoint/><geom type="mesh" mesh="m"/></body></worldbody></mujoco>"""
    models = [
        abreast.Model.load(write("kit/scene.xml", scene)),
        abreast.Model.load(
            shutil.copy(SAMPLES[1], tmp_path / "kit"), floating_base=True, ground=True
        ),
    ]
    shutil.rmtree(tmp_path / "kit")
    for model in models:
        for other in (pickle.loads(pickle.dumps(model)), copy.deepcopy(model)):
            assert (other._fields(), other.notes) == (model._fields(), model.notes)
            assert_same_model(model, mujoco.MjModel.from_xml_string(other.to_mjcf()))


def unpickle(archive):
    model = abreast.Model.__new__(abreast.Model)
    model.__setstate__(archive)
    return model


def test_a_nul_in_an_archived_path_does_not_hide_the_cause(write):
    archive = abreast.Model.load(write("name.xml", "<mujoco/>")).__getstate__()
    body = archive[22:].replace(b"name.xml", b"\0ame.xml", 1)
    with pytest.raises(abreast.ModelError, match="there is no file"):
        unpickle(archive[:18] + zlib.crc32(body).to_bytes(4, "little") + body)


def test_an_archive_of_format_1_still_loads():
    model = unpickle((OURS / "formats/format_1.archive").read_bytes())
    assert (model.body_names, model.nq) == (["world", "rock"], 7)
    assert model.qpos0[2] == 0.25


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda archive: archive[:-1], "damaged"),
        (lambda archive: archive.replace(b"rock", b"sock"), "damaged"),
        (lambda archive: archive[:14] + b"\x02" + archive[15:], "version 2; upgrade"),
        (lambda archive: archive[1:], "not written by Abreast"),
    ],
)
def test_a_damaged_or_newer_archive_is_refused(damage, cause):
    with pytest.raises(abreast.ModelError, match=cause):
        unpickle(damage((OURS / "formats/format_1.archive").read_bytes()))
