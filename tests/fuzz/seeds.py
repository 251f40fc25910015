"""The fuzzers' first inputs, made from the samples of the other tests."""

import io
import re
import struct
import zlib
from pathlib import Path

import numpy as np
from PIL import Image

import mesh_samples

ROOT = Path(__file__).resolve().parents[2]
MODELS = ROOT / "tests/models"


def mjcf():
    yield from (path.read_bytes() for path in sorted(MODELS.rglob("*.xml")))
    yield (ROOT / "python/abreast/_locomotion/quadruped.xml").read_bytes()
    mesh = mesh_samples.scene('file="m.obj" scale="1 2 3"')
    yield mesh.encode()
    yield mesh.encode("utf-16")
    yield f'<mujoco><include file="part.xml"/></mujoco>\f{mesh}'.encode()


def urdf():
    for path in sorted(MODELS.rglob("*.urdf")):
        text = path.read_text()
        yield text.encode()
        mesh = '<mesh filename="package://robot/m.obj" scale="1 1 2"/>'
        yield re.sub("<(box|sphere) [^>]*>", mesh, text).encode()
        for kind in ("floating", "planar"):
            yield text.replace("revolute", kind).encode()


def unsealed(png):
    """The chunks without their checksums, and with their pixels inflated."""
    rest, chunks = png[8:], b""
    while rest:
        size, kind = struct.unpack_from(">I4s", rest)
        data, rest = rest[8 : 8 + size], rest[12 + size :]
        data = zlib.decompress(data) if kind == b"IDAT" else data
        chunks += struct.pack(">I4s", len(data), kind) + data
    return chunks


def mesh():
    yield b"s" + mesh_samples.binary_stl()
    yield b"s" + mesh_samples.text_stl().encode()
    yield b"o" + mesh_samples.obj().encode()
    yield b"o" + (mesh_samples.obj() + "g second\nf 1 2 3 4\nf 1/1 2/2 3/3 4/4 5/5\n").encode()
    yield b"d" + mesh_samples.collada().encode()
    yield b"m" + mesh_samples.msh()
    yield b"h" + struct.pack("<2i6f", 2, 3, *range(6))
    for mode in ("1", "L", "LA", "P", "RGB", "RGBA"):
        png = io.BytesIO()
        Image.fromarray(np.arange(20, dtype=np.uint8).reshape(4, 5)).convert(mode).save(png, "PNG")
        yield b"p" + png.getvalue()
        yield b"c" + unsealed(png.getvalue())


def snapshot():
    for pattern in ("*.snapshot", "*.archive"):
        yield from (path.read_bytes() for path in sorted((ROOT / "tests").rglob(pattern)))


def policy():
    yield from (path.read_bytes() for path in sorted((ROOT / "tests").rglob("*.safetensors")))


def words(target):
    """What a mutation may insert: the strings of the target's reader, and awkward numbers."""
    sources = {
        "mjcf": "formats/mjcf/*.cpp",
        "urdf": "formats/urdf/*.cpp",
        "mesh": "formats/meshes/*.cpp",
        "snapshot": "physics/parameter_kinds.cpp",
        "policy": "control/*.cpp",
    }
    text = "".join(path.read_text() for path in (ROOT / "cpp/src").glob(sources[target]))
    strings = " ".join(re.findall(r'"([\w ]+)"', text)).split()
    return sorted({*strings, "0", "-1", "1e30", "1e-30", "1e-320", "2147483647", "4294967296"})
