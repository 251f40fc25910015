"""One small solid in each mesh format."""

import struct

import numpy as np

# A concave solid with no symmetry: an octahedron with one corner pushed in.
VERTICES = (
    np.array([[6, 0, 1], [0, 4, 0], [-5, 1, 0], [0, -3, 0.5], [0.5, 0, -0.25], [1, 0.5, -3]]) / 16
)
FACES = np.array(
    [[0, 1, 4], [1, 2, 4], [2, 3, 4], [3, 0, 4], [1, 0, 5], [2, 1, 5], [3, 2, 5], [0, 3, 5]]
)


def words(values):
    return " ".join(str(value) for value in np.ravel(values))


def binary_stl(header=b"solid, as many binary files begin"):
    facets = (struct.pack("<12fH", 0, 0, 0, *VERTICES[face].ravel(), 0) for face in FACES)
    return header.ljust(80) + struct.pack("<I", len(FACES)) + b"".join(facets)


def text_stl():
    corners = ("".join(f"vertex {words(v)}\n" for v in VERTICES[face]) for face in FACES)
    facets = (f"facet normal 0 0 0\nouter loop\n{each}endloop\nendfacet\n" for each in corners)
    return f"solid vertex list\n{''.join(facets)}endsolid\n"


def obj():
    vertices = "".join(f"v {words(vertex)}\n" for vertex in VERTICES)
    first = "".join(f"f {a + 1}//1 {b + 1}//1 {c + 1}//1\n" for a, b, c in FACES[:4])
    rest = "".join(f"f {a}//1 {b}//1 {c}//1\n" for a, b, c in FACES[4:] - len(VERTICES))
    return f"# a comment\n{vertices}vn 0 0 1\no solid\n{first}s off\n{rest}"


def msh():
    counts = struct.pack("<4i", len(VERTICES), 0, 0, len(FACES))
    return counts + VERTICES.astype("<f4").tobytes() + FACES.astype("<i4").tobytes()


def collada():
    """In quarters of a metre, and stored where the scene's nodes must move it from."""
    stored = (VERTICES * 4 - [1, 2, 3])[:, [1, 0, 2]] * [1, -1, -0.5]
    corners = np.dstack([np.zeros_like(FACES), FACES[:, ::-1]])
    inputs = '<input semantic="NORMAL" offset="0"/><input semantic="VERTEX" offset="1"/>'
    return f"""<COLLADA><asset><unit meter="0.25"/><up_axis>Y_UP</up_axis></asset>
    <library_geometries><geometry id="shape"><mesh>
      <source id="points"><float_array>{words(stored)}</float_array>
        <technique_common><accessor stride="3"/></technique_common></source>
      <vertices><input semantic="POSITION" source="#points"/></vertices>
      <triangles>{inputs}<p>{words(corners[:4])}</p></triangles>
      <polylist count="4">{inputs}<vcount>3 3 3 3</vcount><p>{words(corners[4:])}</p></polylist>
    </mesh></geometry></library_geometries>
    <library_nodes><node id="part"><scale>1 1 -2</scale><instance_geometry url="#shape"/></node>
    </library_nodes>
    <library_visual_scenes><visual_scene id="scene"><node>
      <matrix>1 0 0 1  0 1 0 2  0 0 1 0  0 0 0 1</matrix>
      <node><translate>0 0 3</translate><rotate>0 0 1 90</rotate><instance_node url="#part"/></node>
    </node></visual_scene></library_visual_scenes></COLLADA>"""


def scene(mesh, geom='type="mesh"', compiler=""):
    return f"""<mujoco><compiler {compiler}/><asset><mesh name="m" {mesh}/></asset>
    <worldbody><body><freejoint/><geom mesh="m" {geom}/></body></worldbody></mujoco>"""
