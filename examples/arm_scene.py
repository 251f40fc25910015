"""Stands any arm on a floor and gives it servos, for reach.py and lift_cube.py.

All follows from the name of the hand. The joints between it and the base are the arm's, and those
beyond it are the fingers'.
"""

from __future__ import annotations

import argparse
import os
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

OUR_ARM = Path(__file__).with_name("gripper_arm.xml")
BANDWIDTH = 25.0  # rad/s, of each servo
GRIP = 20.0  # N, on an object half as wide as the fingers open
FINGER_LENGTH = 0.05  # m: the lever of a finger that turns


class Arm:
    """`spec` is the scene, with a site `grasp` between the fingertips and a marker `goal`.

    `hand` names a body, or a site that is then the point of grasping. The arm works around the
    point `centre` of the floor, which is `radius` from its base along x.
    """

    def __init__(self, path: str | os.PathLike[str], hand: str) -> None:
        self.spec = spec = mujoco.MjSpec.from_file(os.fspath(path))
        model = spec.compile()
        if not (site := spec.site(hand)) and not spec.body(hand):
            names = ", ".join(part.name for part in [*spec.bodies[1:], *spec.sites] if part.name)
            raise ValueError(f"{path} has no body or site {hand!r}; it has {names}")
        body = site.parent if site else spec.body(hand)
        chain = ancestors(model, body.id)
        beyond = [i for i in range(model.nbody) if body.id in ancestors(model, i)[1:]]
        self.joints = [
            model.joint(i).name for i in np.flatnonzero(np.isin(model.jnt_bodyid, chain))
        ]
        self.fingers = driven_joints(model, beyond)
        grasp = site.pos if site else between_fingertips(model, body.id, beyond)
        body.add_site(name="grasp", pos=grasp, group=4)

        length = np.linalg.norm([*model.body_pos[chain[:-1]], grasp], axis=1).sum()
        self.radius = 0.35 * length
        self.centre = model.body_pos[chain[-1]] * [1, 1, 0] + [self.radius, 0, 0]
        self.home = model.key_qpos[0] if model.nkey else model.qpos0
        self._furnish(model, chain[-1])

    def _furnish(self, model: mujoco.MjModel, base: int) -> None:
        spec = self.spec
        spec.option.timestep = 0.005
        spec.option.iterations = 100
        for body in spec.bodies:
            if model.body_rootid[body.id] == base:
                body.gravcomp = 1  # as an arm's own controller does
                for geom in body.geoms:  # It meets the floor and objects, but not itself.
                    geom.contype, geom.conaffinity = bool(geom.contype or geom.conaffinity), 0
        if (plane := mujoco.mjtGeom.mjGEOM_PLANE) not in model.geom_type.tolist():
            spec.worldbody.add_geom(type=plane, size=[0, 0, 1], rgba=[0.6, 0.62, 0.65, 1])
            spec.worldbody.add_light(pos=[1, -1, 3], dir=[-1, 1, -3])
        marker = spec.worldbody.add_body(name="goal", mocap=True)
        ball, green = mujoco.mjtGeom.mjGEOM_SPHERE, [0.1, 0.8, 0.3, 0.4]
        marker.add_geom(type=ball, size=[0.03, 0, 0], contype=0, conaffinity=0, rgba=green)

    def ready_pose(self, height: float) -> mujoco.MjData:
        """By inverse kinematics: the hand points down, from this height over `centre`."""
        model = self.spec.compile()
        joints = [model.joint(name).id for name in self.joints]
        addresses = model.jnt_qposadr[joints]
        limits = np.where(model.jnt_limited[joints, None], model.jnt_range[joints], [-4, 4])
        low, high = (limits @ [[0.9, 0.1], [0.1, 0.9]]).T
        target = np.add(self.centre, [0, 0, height])
        # From its own pose, an arm may fold against its limits and stay there.
        others = np.random.default_rng(0).uniform(low, high, (20, len(joints)))
        for start in [np.clip(self.home[addresses], low, high), *others]:
            data = mujoco.MjData(model)
            data.qpos[addresses] = start
            if move_hand(data, target, joints, low, high) <= 0.1 * self.radius:
                return data
        raise ValueError("the hand cannot get before the base; give the arm a better keyframe")

    def servos(self, ready: mujoco.MjData, fingers: list[str]) -> dict[str, Any]:
        """A task's `action`: targets around the ready pose, which move at a limited speed."""
        model, rows = ready.model, {}
        inertias = np.zeros((model.nv, model.nv))
        for row, unit in zip(inertias, np.eye(model.nv), strict=True):
            mujoco.mj_mulM(model, ready, row, unit)
        for name in [*self.joints, *fingers]:
            joint = model.joint(name)
            inertia = inertias[joint.dofadr[0], joint.dofadr[0]]
            pose, scale, speed = ready.qpos[joint.qposadr[0]], 0.8, 1.5
            stiffness = inertia * BANDWIDTH**2
            if name in fingers:
                pose, scale = joint.range.mean(), np.ptp(joint.range) / 2
                lever = 1 if joint.type == mujoco.mjtJoint.mjJNT_SLIDE else FINGER_LENGTH
                stiffness, speed = GRIP * lever / scale, 10 * scale
            rows[name] = pose, scale, speed, stiffness, 2 * np.sqrt(stiffness * inertia)
        keys = ("pose", "scale", "speed_limit", "stiffness", "damping")
        columns = {key: {name: row[i] for name, row in rows.items()} for i, key in enumerate(keys)}
        return {"period": 0.04, "limit_margin": 0, **columns}


def move_hand(data: mujoco.MjData, target: Any, joints: list[int], low: Any, high: Any) -> float:
    """By damped least squares, towards `target` and pointing down. Returns the distance left."""
    model = data.model
    site, addresses, dofs = model.site("grasp"), model.jnt_qposadr[joints], model.jnt_dofadr[joints]
    moving, turning = np.zeros((2, 3, model.nv))
    for _ in range(300):
        mujoco.mj_forward(model, data)
        mujoco.mj_jacSite(model, data, moving, turning, site.id)
        place = data.site_xpos[site.id]
        pointing = place - data.xpos[site.bodyid[0]]
        pointing /= np.linalg.norm(pointing) + 1e-9
        miss = np.append(target - place, 0.1 * ([0, 0, -1] - pointing))
        slopes = np.vstack([moving, 0.1 * np.cross(turning.T, pointing).T])[:, dofs]
        step = slopes.T @ np.linalg.solve(slopes @ slopes.T + 1e-3 * np.eye(6), miss)
        data.qpos[addresses] = np.clip(data.qpos[addresses] + step.clip(-0.1, 0.1), low, high)
    return float(np.linalg.norm(miss[:3]))


def ancestors(model: mujoco.MjModel, body: int) -> list[int]:
    """From the body itself to the arm's base."""
    return [body, *ancestors(model, model.body_parentid[body])] if body else []


def driven_joints(model: mujoco.MjModel, bodies: list[int]) -> list[str]:
    """Of a tendon's joints only the first, since an equality makes the others follow."""
    joints = []
    for kind, (target, _) in zip(model.actuator_trntype, model.actuator_trnid, strict=True):
        if kind == mujoco.mjtTrn.mjTRN_TENDON:
            joints.append(model.wrap_objid[model.tendon_adr[target]])
        elif kind == mujoco.mjtTrn.mjTRN_JOINT:
            joints.append(target)
    return [model.joint(joint).name for joint in joints if model.jnt_bodyid[joint] in bodies]


def between_fingertips(model: mujoco.MjModel, hand: int, fingers: list[int]) -> Any:
    """In the hand's frame: the mean of its outermost solid shapes, or its origin if it has none."""
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    solid = np.isin(model.geom_bodyid, fingers) & (model.geom_contype | model.geom_conaffinity > 0)
    points = (data.geom_xpos[solid] - data.xpos[hand]) @ data.xmat[hand].reshape(3, 3)
    reach = points @ points.sum(axis=0)
    return points[reach >= 0.9 * reach.max()].mean(axis=0) if solid.any() else np.zeros(3)


def parse_options(description: str, minutes: float, output: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description.splitlines()[0])
    parser.add_argument("arm", nargs="?", default=OUR_ARM, help="an MJCF file; by default our own")
    parser.add_argument("--hand", default="hand", help="a body, or a site between the fingertips")
    parser.add_argument("--minutes", type=float, default=minutes)
    parser.add_argument("--steps", type=float, help="ends training sooner, and reproducibly")
    parser.add_argument("--num-threads", type=int)
    parser.add_argument("-o", "--output", default=output)
    return parser.parse_args()
