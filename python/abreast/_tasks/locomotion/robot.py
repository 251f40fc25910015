"""What a task needs to know about a robot's model: its joints, its motors and its shape."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from abreast import _core
from abreast._simulation.simulator import Simulator

Array = NDArray[np.float64]

# MuJoCo's numbers.
_FREE, _SLIDE = 0, 2
_CAPSULE, _ELLIPSOID, _CYLINDER, _BOX, _MESH = 3, 4, 5, 6, 7
_ON_A_JOINT, _ON_A_TENDON = 3, 7


@dataclass(eq=False)
class Joint:
    """A hinge or a slide. Gains and the effort limit are those of the file's own actuators."""

    name: str
    body: int
    address: int
    slides: bool
    anchor: Array
    axis: Array
    low: float
    high: float
    speed_limit: float
    armature: float
    effort_limit: float
    passive_damping: float
    friction: float
    stiffness: float = 0.0
    damping: float = 0.0


class Robot:
    """A robot file, with a floating base and a floor."""

    def __init__(self, path: Path, **urdf_options: Any) -> None:
        self.path = path
        self.wheels: list[str] = []  # A leg's joints leave these out.
        self.from_urdf, model = _load(path, urdf_options)
        self.adopt(_core.stand_on_ground(model))
        self.keyframes = list(
            zip(self.names["keyframes"], self._fields["keyframes.qpos"], strict=True)
        )

    def adopt(self, model: _core.Model) -> None:
        """Describes this model from now on. It has the file's joints, and the keyframes stay."""
        self.model = model
        self.names = {**self.model._names(), "bodies": self.model.body_names}
        self._fields = self.model._fields()
        self._sims: dict[int, Simulator] = {}
        self.parents, self.welds = self._indices("bodies.parent"), self._indices("bodies.weld")
        self.masses = self._table("bodies.mass")[:, 0]

        types, bodies = self._indices("joints.type"), self._indices("joints.body")
        self.roots = roots = self._indices("bodies.root")
        free = max(np.flatnonzero(types == _FREE), key=lambda i: sum(roots[bodies] == bodies[i]))
        self.base = int(bodies[free])
        self.base_address = int(self._indices("joints.qpos_address")[free])
        self.masses[roots != self.base] = 0
        own = np.flatnonzero((types >= _SLIDE) & (roots[bodies] == self.base))
        by_index = {int(index): self._joint(index) for index in own}
        self.joints_by_index = by_index
        self.driven = self._read_actuators(by_index) or list(by_index.values())
        self.tendon_driven = self._read_tendon_actuators(by_index)
        self.joints = {joint.name: joint for joint in by_index.values() if joint.name}
        if not self.driven or not all(joint.name for joint in self.driven):
            raise ValueError(
                f"{self.path}: a task needs hinges or slides to drive, each with a name"
            )

        self.geom_bodies = self._indices("geoms.body")
        colliding = {*self._indices("pairs.geom1"), *self._indices("pairs.geom2")}
        self.geoms = sorted(int(i) for i in colliding if roots[self.geom_bodies[i]] == self.base)
        self.gravity = float(np.linalg.norm(self._fields["options"][0][1:4])) or 9.81
        self.integrator = ("Euler", "RK4", "implicitfast")[int(self._fields["options"][0][13])]

    def rows(self, kind: str) -> list[dict[str, list[float]]]:
        """The fields of each of the model's "actuators", "tendons" or "equalities"."""
        columns = {
            name.removeprefix(f"{kind}."): rows
            for name, rows in self._fields.items()
            if name.startswith(f"{kind}.")
        }
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def _table(self, field: str) -> Array:
        return np.array(self._fields[field])

    def _indices(self, field: str) -> NDArray[np.int_]:
        return self._table(field).ravel().astype(int)

    def _joint(self, index: Any) -> Joint:
        def field(name: str) -> list[float]:
            return self._fields[f"joints.{name}"][index]

        dof = int(field("dof_address")[0])
        return Joint(
            name=self.model.joint_names[index],
            body=int(field("body")[0]),
            address=int(field("qpos_address")[0]),
            slides=field("type")[0] == _SLIDE,
            anchor=np.array(field("anchor")),
            axis=np.array(field("axis")),
            low=field("range")[0],
            high=field("range")[1],
            speed_limit=field("speed_limit")[0],
            armature=self._fields["dofs.armature"][dof][0],
            passive_damping=self._fields["dofs.damping"][dof][0],
            friction=self._fields["dofs.frictionloss"][dof][0],
            effort_limit=max(map(abs, field("actuator_force_range"))),
        )

    def _read_actuators(self, joints: Mapping[int, Joint]) -> list[Joint]:
        """Gives the joints their motors' gains and limits. Returns them in the motors' order."""
        efforts: dict[int, float] = {}
        for row in self.rows("actuators"):
            target = int(row["target"][0])
            if row["target_type"][0] != _ON_A_JOINT or target not in joints:
                continue
            gear = abs(row["gear"][0])
            efforts[target] = efforts.get(target, 0) + gear * _most_force(row)
            joints[target].stiffness += max(0, -row["bias"][1]) * gear**2
            joints[target].damping += max(0, -row["bias"][2]) * gear**2
        for target, effort in efforts.items():
            joints[target].effort_limit = min(joints[target].effort_limit, effort or np.inf)
        return [joints[target] for target in efforts]

    def _read_tendon_actuators(self, joints: Mapping[int, Joint]) -> list[Joint]:
        """The joints that only tendons drive, but so that each can be moved on its own."""
        tendons = self.rows("tendons")
        gears = np.zeros((self.model.nu, len(self.model.joint_names)))
        for gear, row in zip(gears, self.rows("actuators"), strict=True):
            if row["target_type"][0] == _ON_A_JOINT:
                gear[int(row["target"][0])] = row["gear"][0]
            elif row["target_type"][0] == _ON_A_TENDON:
                for joint, factor in np.reshape(tendons[int(row["target"][0])]["terms"], (-1, 2)):
                    gear[int(joint)] += factor * row["gear"][0]
        self._gears = gears
        alone = np.isclose(np.diag(np.linalg.pinv(gears) @ gears), 1)
        return [j for i, j in joints.items() if alone[i] and j.name and j not in self.driven]

    def actuators_beyond(self, joints: list[Joint]) -> list[str]:
        """The file's actuators whose work motors on these joints cannot do."""
        others = np.ones(self._gears.shape[1], bool)
        others[[index for index, joint in self.joints_by_index.items() if joint in joints]] = False
        lost = self._gears[:, others].any(axis=1) | ~self._gears.any(axis=1)
        return [self.model.actuator_names[i] or f"number {i}" for i in np.flatnonzero(lost)]

    def qpos(self, pose: Mapping[str, float]) -> Array:
        """With the base level at the origin."""
        qpos = self.model.qpos0
        qpos[self.base_address : self.base_address + 7] = 0, 0, 0, 1, 0, 0, 0
        for name, position in pose.items():
            qpos[self.joints[name].address] = position
        return qpos

    def frames(self, qpos: Array) -> tuple[Array, Array]:
        """Each body's position and axes, for each row of `qpos`."""
        if len(qpos) not in self._sims:
            self._sims[len(qpos)] = Simulator(self.model, len(qpos), "float64", num_threads=1)
        sim = self._sims[len(qpos)]
        sim.qpos = qpos
        sim.forward()
        return sim.xpos, axes_of(sim.xquat)

    def geom_centres(self, frames: tuple[Array, Array], geoms: list[int]) -> Array:
        bodies, offsets = self.geom_bodies[geoms], self._table("geoms.pose")[geoms, :3]
        centres: Array = frames[0][:, bodies] + _turn(frames[1][:, bodies], offsets)
        return centres

    def body_centres(self, frames: tuple[Array, Array]) -> Array:
        return frames[0] + _turn(frames[1], self._table("bodies.inertial")[:, :3])

    def centre_of_mass(self, frames: tuple[Array, Array]) -> Array:
        centre: Array = np.average(self.body_centres(frames), axis=1, weights=self.masses)
        return centre

    def lowest_points(self, qpos: Array) -> dict[int, float]:
        """The height of each colliding geom's lowest point."""
        frames = self.frames(qpos[None])
        heights = self.geom_centres(frames, self.geoms)[0, :, 2]
        own_axes = axes_of(self._table("geoms.pose")[self.geoms, 3:])
        ups = (frames[1][0, self.geom_bodies[self.geoms]] @ own_axes)[:, 2]
        return {
            geom: float(height - self._reach(geom, -up))
            for geom, height, up in zip(self.geoms, heights, ups, strict=True)
        }

    def meshes(self) -> dict[int, tuple[Array, Array]]:
        """Each colliding mesh geom's position and quaternion in its body, and its vertices."""
        kinds, poses = self._indices("geoms.type"), self._table("geoms.pose")
        return {g: (poses[g], self._vertices(g)) for g in self.geoms if kinds[g] == _MESH}

    def _vertices(self, geom: int) -> Array:
        mesh = int(self._fields["geoms.shape"][geom][0])
        return np.reshape(self._fields["meshes.vertices"][mesh], (-1, 3))

    def _reach(self, geom: int, direction: Array) -> Any:
        kind, size = self._fields["geoms.type"][geom][0], np.array(self._fields["geoms.size"][geom])
        if kind == _MESH:
            return (self._vertices(geom) @ direction).max()
        if kind == _BOX:
            return size @ abs(direction)
        if kind == _ELLIPSOID:
            return np.linalg.norm(size * direction)
        along = size[1] * abs(direction[2]) if kind in (_CAPSULE, _CYLINDER) else 0
        return along + size[0] * (np.hypot(*direction[:2]) if kind == _CYLINDER else 1)

    def geoms_called(self, name: str) -> list[int]:
        """The colliding geoms of a body and of those fixed to it, or else the geom of that name."""
        if name not in self.names["bodies"]:
            return [geom for geom in self.geoms if self.names["geoms"][geom] == name]
        body = self.names["bodies"].index(name)
        fixed = [g for g in self.geoms if self.welds[self.geom_bodies[g]] == self.welds[body]]
        return [geom for geom in fixed if body in self.ancestors(self.geom_bodies[geom])]

    def body_of_frame(self, name: str) -> int:
        """Of a site, or else of a body."""
        if name in self.names["sites"]:
            return int(self._indices("sites.body")[self.names["sites"].index(name)])
        return self.names["bodies"].index(name)

    def ancestors(self, body: int) -> list[int]:
        """From the base out to the body itself."""
        return [body] if body == self.base else [*self.ancestors(self.parents[body]), body]


def _load(path: Path, options: Mapping[str, Any]) -> tuple[bool, _core.Model]:
    """Only the loader knows a file's format, and it refuses URDF's options before any real work."""
    try:
        return True, _core.Model.load(path, floating_base=True, **options)
    except _core.ModelError as error:
        if "are for URDF" not in str(error):
            raise
    return False, _core.Model.load(path, **options)


def _most_force(actuator: Mapping[str, list[float]]) -> float:
    most = max(map(abs, actuator["force_range"]))
    if actuator["ctrl_limited"][0] and not any(actuator["bias"]):
        return min(most, abs(actuator["gain"][0]) * max(map(abs, actuator["ctrlrange"])))
    return most


def compose(first: Array, second: Array) -> Array:
    """The product of two quaternions."""
    vector = first[0] * second[1:] + second[0] * first[1:] + np.cross(first[1:], second[1:])
    return np.array([first[0] * second[0] - first[1:] @ second[1:], *vector])


def axes_of(quaternions: Array) -> Array:
    w, x, y, z = np.moveaxis(quaternions, -1, 0)
    rows = [
        [1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)],
        [2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)],
        [2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)],
    ]
    return np.moveaxis(np.array(rows), (0, 1), (-2, -1))


def _turn(axes: Array, vectors: Array) -> Array:
    return (axes @ vectors[..., None])[..., 0]
