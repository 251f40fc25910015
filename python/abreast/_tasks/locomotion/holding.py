"""Holds the joints that a task leaves without a motor, which would otherwise hang limp."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple
from xml.etree import ElementTree

from abreast import _core
from abreast._tasks.locomotion.loops import Loops
from abreast._tasks.locomotion.robot import Joint, Robot


class Spring(NamedTuple):
    position: float
    stiffness: float
    damping: float
    armature: float


def joints_to_hold(robot: Robot, driven: list[Joint]) -> list[Joint]:
    """Those that lose their actuator, but for wheels, and those that a loop or a spring holds."""
    in_loops, rows = Loops(robot).joints, robot.rows("joints")
    return [
        joint
        for index, joint in robot.joints_by_index.items()
        if joint in robot.driven
        and joint not in (*driven, *in_loops)
        and (joint.stiffness > 0 or math.isfinite(joint.low))
        and not rows[index]["stiffness"][0]
    ]


def with_springs(robot: Robot, springs: Mapping[Joint, Spring]) -> _core.Model:
    def edited(per_radian: float) -> _core.Model:
        model_edit = ElementTree.Element("amendment")
        for joint, spring in springs.items():
            values = spring._asdict()
            values["springref"] = values.pop("position") * (1 if joint.slides else per_radian)
            where = {"tag": "joint", "key": "name", "value": joint.name}
            texts = {name: repr(float(value)) for name, value in values.items()}
            ElementTree.SubElement(
                ElementTree.SubElement(model_edit, "edit", where), "joint", texts
            )
        return robot.model._edited(ElementTree.tostring(model_edit, "unicode"))

    # Only the result tells whether the file's angles are in degrees.
    model = edited(1)
    rests = model._fields()["qpos_spring"][0]
    as_meant = all(math.isclose(rests[j.address], s.position) for j, s in springs.items())
    return model if as_meant else edited(math.degrees(1))
