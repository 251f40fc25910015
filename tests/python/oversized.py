"""Input just past each stated limit. Run as a program, it tries each in 2 GB and prints JSON."""

import json
import os
import resource
import struct
import tempfile
import time
import zlib
from pathlib import Path

import gymnasium as gym

import abreast

MIB = 2**20
TETRAHEDRON = 'vertex="0 0 0 1 0 0 0 1 0 0 0 1"'


def write(name, content, size=0):
    """A file is padded to `size` with a hole, which costs no disk."""
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    os.truncate(name, max(size, len(content)))
    return name


def robot(text):
    write("robot.xml", text)
    return lambda: abreast.Model.load("robot.xml")


def mjcf(body="", rest=""):
    first = '<body><joint name="j"/><geom size="1"/>'
    return robot(f"<mujoco><worldbody>{first}{body}</body></worldbody>{rest}</mujoco>")


def section(name, entry, count):
    return mjcf(rest=f"<{name}>{''.join(entry.format(i) for i in range(count))}</{name}>")


def includes(*names):
    return mjcf(rest="".join(f'<include file="{name}"/>' for name in names))


def meshes(*names):
    geoms = "".join(f'<geom type="mesh" mesh="{i}"/>' for i in range(len(names)))
    assets = "".join(f'<mesh name="{i}" file="{name}"/>' for i, name in enumerate(names))
    return mjcf(geoms, f"<asset>{assets}</asset>")


def heights(*attributes):
    fields = (f'<hfield name="{i}" {each} size="1 1 1 1"/>' for i, each in enumerate(attributes))
    return mjcf(rest=f"<asset>{''.join(fields)}</asset>")


def stl(facets, size=0):
    """A tetrahedron, repeated."""
    a, b, c, d = (0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)
    sides = ((a, c, b), (a, b, d), (b, c, d), (c, a, d))
    four = b"".join(struct.pack("<12x9f2x", *x, *y, *z) for x, y, z in sides)
    return write("m.stl", struct.pack("<80xI", facets) + four * (facets // 4), size)


def collada(triangles):
    """The same tetrahedron, repeated."""
    points = "<float_array>0 0 0 1 0 0 0 1 0 0 0 1</float_array>"
    mesh = f"""<source id="s">{points}<technique_common><accessor/></technique_common></source>
        <vertices><input semantic="POSITION" source="#s"/></vertices>
        <triangles count="{triangles}"><input semantic="VERTEX"/>
        <p>{"0 2 1 0 1 3 1 2 3 2 0 3 " * (triangles // 4)}</p></triangles>"""
    library = f"<library_geometries><geometry><mesh>{mesh}</mesh></geometry></library_geometries>"
    return write("m.dae", f"<COLLADA>{library}</COLLADA>")


def png(width, height):
    chunks = (b"IHDR" + struct.pack(">2I5B", width, height, 8, 0, 0, 0, 0), b"IEND")
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    return write("h.png", b"\x89PNG\r\n\x1a\n" + b"".join(framed))


def urdf(links, parent_of):
    joint = '<joint name="{1}" type="fixed"><parent link="{0}"/><child link="{1}"/></joint>'
    joints = "".join(joint.format(parent_of(i), i) for i in range(1, links))
    return robot(
        "<robot>" + "".join(f'<link name="{i}"/>' for i in range(links)) + joints + "</robot>"
    )


def task_file(size):
    write("task.toml", "version = 1\n", size)
    return lambda: gym.make("abreast/Locomotion-v0", config="task.toml")


def task(**config):
    return lambda: gym.make("abreast/Quadruped-v0", config=config)


def hoppers(count):
    return gym.make_vec("abreast/Hopper-v5", count, num_threads=1).unwrapped


def snapshot(*numbers):
    """Its header claims these environments, sections, and sizes of a name and of data."""
    envs = hoppers(1)
    return lambda: envs.restore(b"ABRSNAP\n" + struct.pack("<5Q", 1, *numbers) + bytes(MIB))


# Each name is the input, then what the refusal must say. Each value writes it, and gives the call.
CASES = {
    "XML: 67108864 bytes": lambda: mjcf(" " * 64 * MIB),
    "XML of 3 GB: 67108864 bytes": lambda: includes(write("a.xml", "<mujoco/>", 3000 * MIB)),
    "includes: 67108864 bytes": lambda: includes(
        *(write(f"{i}.xml", f"<mujoco>{' ' * 33 * MIB}</mujoco>") for i in range(2))
    ),
    "elements: 200000 XML elements": lambda: mjcf("<site/>" * 200_000),
    "includes: 1000 included": lambda: includes(*(write(f"{i}", "<mujoco/>") for i in range(1001))),
    "nesting: 400 nested": lambda: mjcf("<body>" * 400 + "</body>" * 400),
    "deep nesting: 400 nested": lambda: mjcf("<body>" * 50_000 + "</body>" * 50_000),
    "URDF chain: 390 links": lambda: urdf(400, lambda i: i - 1),
    "URDF star: 4999 links": lambda: urdf(5001, lambda i: 0),
    "attributes: 1000 attrib": lambda: mjcf(
        "<site" + "".join(f' a{i}=""' for i in range(1001)) + "/>"
    ),
    "defaults: 64 defaults": lambda: section("default", "<geom/>", 65),
    "default: 1000 bytes": lambda: section("default", f'<geom size="1{" " * 1000}"/>', 1),
    "classes: 10000 classes": lambda: section("default", '<default class="{}"/>', 10_001),
    "path: 1024 bytes": lambda: meshes("a" * 1025),
    "mesh file: 134217728 bytes": lambda: meshes(stl(4, 128 * MIB + 1)),
    "COLLADA: 67108864 bytes": lambda: meshes(write("m.dae", "<COLLADA/>", 64 * MIB + 1)),
    "all files: 536870912 bytes": lambda: meshes(*[stl(4, 128 * MIB)] * 4),
    "binary STL: 1000000 faces": lambda: meshes(stl(1_000_004)),
    "text STL: 1000000 faces": lambda: meshes(write("m.stl", "vertex 0 0 0\n" * 3_000_003)),
    "OBJ: 1000000 faces": lambda: meshes(write("m.obj", "v 0 0 0\n" + "f 1 1 1\n" * 1_000_001)),
    "OBJ: 1000000 vertices": lambda: meshes(write("m.obj", "v 0.125 0.25 0.5\n" * 1_000_001)),
    "COLLADA: 1000000 faces": lambda: meshes(collada(11_000_000)),
    "MSH: 1000000 vertices": lambda: meshes(write("m.msh", struct.pack("<4I", 2**31, 0, 0, 0))),
    "all meshes: 5000000 faces": lambda: meshes(*[stl(1_000_000)] * 6),
    "all COLLADA meshes: 5000000 faces": lambda: meshes(*[collada(1_000_000)] * 6),
    "meshes: 20000 meshes": lambda: section("asset", f'<mesh name="{{}}" {TETRAHEDRON}/>', 20_001),
    "one field: 16777216 heights": lambda: heights('nrow="99999" ncol="99999"'),
    "all fields: 16777216 heights": lambda: heights(*['nrow="4096" ncol="4096"'] * 100),
    "PNG: 16777216 heights": lambda: heights(f'file="{png(2**31, 2**31)}"'),
    "bodies: 5000 bodies": lambda: mjcf("<body/>" * 5000),
    "joints: 2000 degrees": lambda: mjcf('<body><joint type="ball"/><geom size="1"/></body>' * 700),
    "geoms: 20000 geoms": lambda: mjcf('<geom size="1"/>' * 20_000),
    "pairs: 500000 pairs": lambda: mjcf('<body><joint/><geom size="1"/></body>' * 1100),
    "tendons: 10000 entries": lambda: section("tendon", "<fixed/>", 10_001),
    "actuators: 10000 entries": lambda: section("actuator", '<motor joint="j"/>', 10_001),
    "equalities: 10000 entries": lambda: section("equality", '<joint joint1="j"/>', 10_001),
    "sensors: 10000 entries": lambda: section("sensor", "<clock/>", 10_001),
    "sensor: 1000000 sensor values": lambda: section("sensor", '<contact num="2000000000"/>', 1),
    "nkey: 1000 keyframes": lambda: mjcf(rest='<size nkey="2000000000"/>'),
    "keys: 1000 keyframes": lambda: section("keyframe", "<key/>", 1001),
    "number: too large": lambda: mjcf('<geom size="1.1e30"/>'),
    "task file: 131072 bytes": lambda: task_file(3000 * MIB),
    "terrain: terrain": lambda: task(terrain={"roughness": 0.1, "size": 1e6, "spacing": 0.01}),
    "history: history": lambda: task(actor={"command": {"history": 10**9}}),
    "delay: delay": lambda: task(randomisation={"sensor_delay": [0, 1e9]}),
    "batch: GB of memory": lambda: lambda: hoppers(10**7),
    "snapshot's sections: truncated": lambda: snapshot(1, 2**63, 0, 0),
    "snapshot's name: truncated": lambda: snapshot(1, 1, 2**63, 0),
    "snapshot's data: truncated": lambda: snapshot(1, 1, 0, 2**64 - 1),
    "snapshot's environments: checksum": lambda: snapshot(2**63, 0, 0, 0),
}


def outcome(case):
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        call, message = case(), "accepted"
        start = time.process_time()
        try:
            call()
        except (ValueError, MemoryError) as error:
            message = f"{type(error).__name__}: {error}"
        return {"message": message, "seconds": round(time.process_time() - start, 2)}


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9, 2 * 10**9))
    print(json.dumps({name: outcome(case) for name, case in CASES.items()}, indent=1))
