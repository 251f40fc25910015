"""Finds a robot's left-right symmetry from its model."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from abreast._simulation.simulator import Simulator

# Makers' files are symmetric only to a few digits, and real robots less so.
_DISTANCE = 0.02  # of the robot's size
_SHARE = 0.05  # of a mass, a range or a gain
_FREE, _BALL, _SLIDE, _HINGE = range(4)


class AsymmetryError(Exception):
    """The message says what has no mirror image."""


class Mirror(NamedTuple):
    """In the mirror image of a row, value i is `sign[i] * row[source[i]]`."""

    source: NDArray[np.int64]
    sign: NDArray[np.float64]

    @classmethod
    def signs(cls, *signs: float) -> Mirror:
        return cls(np.arange(len(signs)), np.array(signs, float))

    @classmethod
    def joined(cls, parts: Iterable[Mirror]) -> Mirror:
        """Of rows laid end to end."""
        source: list[int] = []
        sign: list[float] = []
        for part in parts:
            source += [len(source) + i for i in part.source]
            sign += list(part.sign)
        return cls(np.array(source, np.int64), np.array(sign))

    def of_each(self, item: Mirror) -> Mirror:
        """Of a row in which each of these values has become a row like `item`'s."""
        source = self.source[:, None] * len(item.source) + item.source
        return Mirror(source.ravel(), np.outer(self.sign, item.sign).ravel())

    def among(self, chosen: Iterable[int], what: str) -> Mirror:
        """Of a row of only these values."""
        places = {index: place for place, index in enumerate(chosen)}
        if any(self.source[index] not in places for index in places):
            raise AsymmetryError(f"the {what} are not in left and right pairs")
        source = [places[self.source[index]] for index in places]
        return Mirror(np.array(source, np.int64), self.sign[list(places)])

    def unsigned(self) -> Mirror:
        return Mirror(self.source, np.abs(self.sign))

    def require_symmetric(self, values: Any, what: str) -> None:
        row = np.asarray(values, float)
        if not np.allclose(self.sign * row[self.source], row, rtol=_SHARE, atol=1e-3):
            raise AsymmetryError(f"the {what} differ between left and right")

    def require_symmetric_ranges(self, ranges: Any, what: str) -> None:
        low, high = np.clip(np.asarray(ranges, float).reshape(-1, 2), -1e6, 1e6).T
        self.unsigned().require_symmetric(high - low, what)
        self.require_symmetric((low + high) / 2, what)


VECTOR = Mirror.signs(1, -1, 1)
ROTATION = Mirror.signs(-1, 1, -1)  # an angular velocity or a torque
QUATERNION = Mirror.signs(1, -1, 1, -1)


class RobotSymmetry:
    """Which body and joint is the image of which, in the x-z plane of the robot's root at qpos0.

    A body that has no joint at or below it, such as a camera on one side, may lack an image.
    """

    def __init__(self, model: Any) -> None:
        self.model, self._sim = model, Simulator(model, 1, precision="float64")
        self._fields = model._fields()
        self._parents = self.field("bodies.parent").astype(int)
        self._joint_bodies = self.field("joints.body").astype(int)
        self._joint_types = self.field("joints.type").astype(int)
        roots = self.field("bodies.root").astype(int)[self._joint_bodies]
        if len(set(roots)) != 1:
            raise AsymmetryError("the model is not one robot")
        self._root = int(roots[0])
        frames = self._sim.xmat[0].reshape(-1, 3, 3)
        self._root_frame = frames[self._root]
        self._frames = self._root_frame.T @ frames
        self._origins = (self._sim.xpos[0] - self._sim.xpos[0, self._root]) @ self._root_frame
        self._weigh_subtrees()

        self.bodies = Mirror(np.full(len(self._parents), -1), np.ones(len(self._parents)))
        self.joints = Mirror(np.full(len(roots), -1), np.ones(len(roots)))
        self._pair(self._root, self._root)

    def field(self, name: str) -> NDArray[np.float64]:
        rows = np.array(self._fields[name], float)
        return rows[:, 0] if rows.shape[1:] == (1,) else rows

    def coordinates(self, velocities: bool) -> Mirror:
        """Of qpos or of qvel."""
        free = Mirror.joined([VECTOR, ROTATION if velocities else QUATERNION])
        starts = self.field("joints.dof_address" if velocities else "joints.qpos_address")
        source, sign = [], []
        for kind, twin, factor in zip(self._joint_types, *self.joints, strict=True):
            own = free if kind == _FREE else Mirror.signs(factor)
            source += list(int(starts[twin]) + own.source)
            sign += list(own.sign)
        return Mirror(np.array(source), np.array(sign))

    def feet(self, names: list[str]) -> Mirror:
        """Each name is that of a body, or else of a geom."""
        bodies, points = np.zeros(len(names), int), np.zeros((len(names), 3))
        for i, name in enumerate(names):
            if name in self.model.body_names:
                bodies[i] = self.model.body_names.index(name)
                points[i] = self._centres[bodies[i]]
            else:
                geom = self.model.geom(name).id
                bodies[i] = body = int(self.field("geoms.body")[geom])
                offset = self.field("geoms.pose")[geom, :3]
                points[i] = self._origins[body] + self._frames[body] @ offset
        gaps = np.linalg.norm(points[:, None] * VECTOR.sign - points, axis=2)
        gaps[self.bodies.source[bodies][:, None] != bodies] = np.inf
        source = np.array([row.argmin() for row in gaps], np.int64)
        own = np.arange(len(names))
        if (gaps[own, source] > self._tolerance).any() or (source[source] != own).any():
            raise AsymmetryError("the feet are not in left and right pairs")
        return Mirror(source, np.ones(len(names)))

    def in_frame_of_site(self, name: str | None, mirror: Mirror) -> Mirror:
        """The same for a vector whose components are along a site's axes."""
        if not name:
            return mirror
        site = self.model.site(name).id
        frame = self._root_frame.T @ self._sim.site_xmat[0].reshape(-1, 3, 3)[site]
        matrix = frame.T @ np.diag(mirror.sign) @ frame
        body = int(self.field("sites.body")[site])
        if self.bodies.source[body] != body or np.abs(matrix).max(1).min() < 0.999:
            raise AsymmetryError(f"the site {name} is not aligned with the robot's middle")
        source = np.abs(matrix).argmax(1)
        return Mirror(source, np.sign(matrix[range(3), source]))

    def _weigh_subtrees(self) -> None:
        self._masses = self.field("bodies.mass") + 1e-9  # A body without mass is at its origin.
        offsets = self.field("bodies.inertial")[:, :3]
        centres = self._origins + np.einsum("bij,bj->bi", self._frames, offsets)
        moments = centres * self._masses[:, None]
        self._moves = np.isin(range(len(centres)), self._joint_bodies)
        for body in range(len(centres) - 1, self._root, -1):
            for total in (self._masses, moments, self._moves):
                total[self._parents[body]] += total[body]
        self._centres = moments / self._masses[:, None]
        own = self.field("bodies.root") == self._root
        self._tolerance = _DISTANCE * float(np.linalg.norm(np.ptp(centres[own], axis=0)))

    def _pair(self, body: int, twin: int) -> None:
        self.bodies.source[[body, twin]] = twin, body
        self._pair_joints(body, twin)
        for child in np.flatnonzero(self._parents == body):
            if self.bodies.source[child] >= 0:
                continue
            free = np.flatnonzero((self._parents == twin) & (self.bodies.source < 0))
            gaps = np.linalg.norm(self._centres[free] * VECTOR.sign - self._centres[child], axis=1)
            alike = np.isclose(self._masses[free], self._masses[child], rtol=_SHARE, atol=1e-6)
            fits = alike & (gaps <= self._tolerance) & (self._moves[free] == self._moves[child])
            if fits.any():
                # A planar robot's legs lie in the mirror, so each would pass for its own image.
                order = np.where(fits, gaps + (free == child) * self._tolerance, np.inf)
                self._pair(int(child), int(free[order.argmin()]))
            elif self._moves[child]:
                raise AsymmetryError(f"the body {self.model.body_names[child]} has no mirror image")

    def _pair_joints(self, body: int, twin: int) -> None:
        own, others = (np.flatnonzero(self._joint_bodies == each) for each in (body, twin))
        kinds = list(self._joint_types[own])
        if kinds != list(self._joint_types[others]) or _BALL in kinds:
            raise AsymmetryError(
                f"the joints of {self.model.body_names[body]} have no mirror image"
            )
        axes, anchors = self.field("joints.axis"), self.field("joints.anchor")
        for joint, other, kind in zip(own, others, kinds, strict=True):
            image = (VECTOR if kind == _SLIDE else ROTATION).sign * (
                self._frames[body] @ axes[joint]
            )
            axis = self._frames[twin] @ axes[other]
            here = self._origins[body] + self._frames[body] @ anchors[joint]
            there = self._origins[twin] + self._frames[twin] @ anchors[other]
            off_axis = np.linalg.norm(np.cross(here * VECTOR.sign - there, axis))
            cosine = 1 if kind == _FREE else image @ axis
            if abs(cosine) < 0.999 or (kind == _HINGE and off_axis > self._tolerance):
                raise AsymmetryError(
                    f"the joint {self.model.joint_names[joint]} has no mirror image"
                )
            self.joints.source[[joint, other]] = other, joint
            self.joints.sign[[joint, other]] = np.sign(cosine)
