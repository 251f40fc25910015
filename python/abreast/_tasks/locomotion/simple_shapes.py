"""Spheres, capsules and boxes in place of meshes, whose contacts cost several times as much."""

from __future__ import annotations

from xml.etree import ElementTree

import numpy as np

from abreast import _core
from abreast._tasks.locomotion.robot import Array, Robot, axes_of, compose

_ROUND = 1.6  # Two widths that differ by less than this factor are those of a round shape.
# Each turns z onto one of a frame's axes.
_Z_ONTO = np.array([[1, 0, 1, 0], [1, -1, 0, 0], [2**0.5, 0, 0, 0]]) / 2**0.5


def with_simple_shapes(robot: Robot) -> _core.Model:
    """The robot must be from URDF, whose geoms all have names and no mass."""
    model_edit = ElementTree.Element("amendment")
    for geom, (pose, vertices) in robot.meshes().items():
        kind, size, centre, turn = _fit(vertices)
        numbers = {
            "size": size,
            "pos": pose[:3] + axes_of(pose[3:]) @ centre,
            "quat": compose(pose[3:], turn),
        }
        texts = {key: " ".join(f"{x:.6g}" for x in values) for key, values in numbers.items()}
        where = {"tag": "geom", "key": "name", "value": robot.names["geoms"][geom]}
        edit = ElementTree.SubElement(model_edit, "edit", where)
        ElementTree.SubElement(edit, "geom", texts, type=kind, mesh="")
    return robot.model._edited(ElementTree.tostring(model_edit, "unicode"))


def _fit(vertices: Array) -> tuple[str, Array, Array, Array]:
    """A shape's type, size, centre and orientation. The vertices are in their principal axes."""
    low, high = vertices.min(axis=0), vertices.max(axis=0)
    half, middle = (high - low) / 2, (high + low) / 2
    # A foot is often only part of a ball. On one, |v|^2 = 2 centre . v + constant.
    slopes = np.column_stack([2 * vertices, np.ones(len(vertices))])
    centre = np.linalg.lstsq(slopes, np.square(vertices).sum(axis=1))[0][:3]
    radii = np.linalg.norm(vertices - centre, axis=1)
    least, second, most = np.sort(half)
    if most < _ROUND * second and most < 2.5 * least and radii.mean() < 1.15 * most:
        return "sphere", radii.mean(keepdims=True), centre, _Z_ONTO[2]
    if second < _ROUND * least and most > 1.2 * least:
        return "capsule", np.array([least, most - least]), middle, _Z_ONTO[half.argmax()]
    return "box", half, middle, _Z_ONTO[2]
