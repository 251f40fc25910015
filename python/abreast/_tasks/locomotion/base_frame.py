"""Gives a robot the base that a task expects: at its trunk, with x forward and z up."""

from __future__ import annotations

import math
from xml.etree import ElementTree

import numpy as np

from abreast import _core
from abreast._tasks.locomotion import stance
from abreast._tasks.locomotion.robot import Array, Robot, axes_of, compose

LEVEL = [1.0, 0.0, 0.0, 0.0]
_HALF = math.sqrt(0.5)
# For each way in which legs can hang, as an axis and a sign, the turn that points them down.
_TURNS = {
    (0, -1): [_HALF, 0, -_HALF, 0],
    (0, 1): [_HALF, 0, _HALF, 0],
    (1, -1): [_HALF, _HALF, 0, 0],
    (1, 1): [_HALF, -_HALF, 0, 0],
    (2, 1): [0, 1, 0, 0],
}


def find_upright(robot: Robot) -> list[float]:
    """The orientation of the file's base when the robot stands."""
    roots, limbs = _limbs(robot)
    hang, length = limbs.mean(axis=0), np.linalg.norm(limbs, axis=1).mean()
    if hang[2] <= -0.3 * length:
        return LEVEL
    posed = [qpos for _, qpos in robot.keyframes] + [robot.model.qpos0]
    for qpos in posed:
        turn = np.array(qpos[robot.base_address + 3 : robot.base_address + 7])
        axes = axes_of(turn)
        if axes[2, 2] < _HALF and (axes @ hang)[2] < -0.3 * length:
            return _tidy(turn)
    axis = int(abs(hang).argmax())
    # Three or more hips lie in a level plane, even if the legs are stretched out within it.
    spreads = np.ptp(roots, axis=0)
    in_their_plane = len(roots) > 2 and spreads[2] < 0.5 * spreads[:2].min() and axis != 2
    if abs(hang[axis]) < 0.6 * length or in_their_plane or len(roots) < 2:
        return LEVEL
    turn = np.array(_TURNS[axis, int(np.sign(hang[axis]))], float)
    forward, sideways, _ = np.ptp(roots @ axes_of(turn).T, axis=0)
    if sideways > 1.2 * forward if len(roots) > 2 else forward > sideways:
        turn = compose(np.array([_HALF, 0, 0, _HALF]), turn)
    return _tidy(turn)


def find_trunk(robot: Robot, upright: list[float]) -> list[float]:
    """A point of the trunk in the base's frame, or zero unless the base is down at the feet."""
    up = axes_of(np.array(upright))[2]
    frames = robot.frames(robot.qpos(stance.given_pose(robot))[None])
    on_limbs = [geom for geom in robot.geoms if robot.welds[robot.geom_bodies[geom]] != robot.base]
    own = (robot.welds == robot.base) * robot.masses
    if not (on_limbs and own.any()):
        return [0.0, 0.0, 0.0]
    feet = (robot.geom_centres(frames, on_limbs)[0] @ up).min()
    centre = np.average(robot.body_centres(frames)[0], axis=0, weights=own)
    height = centre @ up - feet
    if not (height > 0 and -feet < 0.3 * height):
        return [0.0, 0.0, 0.0]
    heaviest = frames[0][0, own.argmax()]
    return _tidy(heaviest if heaviest @ up - feet > 0.7 * height else centre)


def with_base_at(robot: Robot, trunk: list[float], upright: list[float]) -> _core.Model:
    """The file's base becomes a fixed child of a new one, so all that is on it keeps its frame."""
    old = robot.names["bodies"][robot.base]
    name = "base"
    while name in (*robot.names["bodies"], *robot.names["geoms"], *robot.names["sites"]):
        name += "_"
    turn = np.array(upright) / np.linalg.norm(upright)
    place, orientation = np.split(robot.model.qpos0[robot.base_address :][:7], [3])

    def pose(position: Array, quaternion: Array) -> dict[str, str]:
        parts = {"pos": position, "quat": quaternion}
        return {key: " ".join(map(repr, values.tolist())) for key, values in parts.items()}

    model_edit = ElementTree.Element("amendment")
    wrap = ElementTree.SubElement(model_edit, "wrap", {"tag": "body"}, key="name", value=old)
    outer = pose(place + axes_of(orientation) @ trunk, compose(orientation, turn * [1, -1, -1, -1]))
    ElementTree.SubElement(wrap, "body", outer, name=name)
    ElementTree.SubElement(wrap, "body", pose(-axes_of(turn) @ trunk, turn))
    # They place the old base.
    ElementTree.SubElement(model_edit, "erase", {"tag": "keyframe"})
    return robot.model._edited(ElementTree.tostring(model_edit, "unicode"))


def _limbs(robot: Robot) -> tuple[Array, Array]:
    """Where each limb that collides leaves the trunk, and the way from there to its far end."""
    frames = robot.frames(robot.qpos(stance.given_pose(robot))[None])
    ends: dict[int, Array] = {}
    for geom, centre in zip(robot.geoms, robot.geom_centres(frames, robot.geoms)[0], strict=True):
        chain = robot.ancestors(robot.geom_bodies[geom])
        for root in [body for body in chain if robot.welds[body] != robot.base][:1]:
            way = centre - frames[0][0, root]
            ends[root] = max(ends.get(root, way), way, key=lambda one: float(one @ one))
    if not ends:
        return np.zeros((1, 3)), np.zeros((1, 3))
    return frames[0][0, list(ends)], np.array(list(ends.values()))


def _tidy(values: Array) -> list[float]:
    return [round(float(value), 8) + 0.0 for value in values]
