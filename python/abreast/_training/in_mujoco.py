"""A task's robot in real MuJoCo, driven through `Controller` as it would be on hardware."""

from __future__ import annotations

import json
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from abreast._base.extras import require
from abreast._policies import Policy
from abreast._policies.controller import Controller
from abreast._simulation.accuracy import converge, quiet_mujoco
from abreast._tasks.locomotion.sizing import MOST_PASSIVE_DAMPING

_LONGEST_STEP = 0.002  # s: the drives' loops run at 500 Hz or more


class MujocoRobot:
    """The model's own actuators are off, and driven joints keep almost no passive damping.

    Attributes:
        model: MuJoCo's copy of the scene of `envs`.
        data: Its state, which starts as that of the first robot of `envs`.
        dofs: Those of the policy's joints, in its order.
    """

    def __init__(self, envs: Any, policy: Policy, imu: str = "") -> None:
        """`imu` names a site or a body. Without it, the IMU is in the robot's base."""
        self._mujoco = mujoco = require("mujoco", "mujoco", "running a policy in MuJoCo")
        control = json.loads(policy._native.settings().control or "{}")
        names = [joint["name"] for joint in control.get("joints", [])]
        self.controller = Controller(policy, names, control.get("feet", []))
        self.model = model = mujoco.MjModel.from_xml_string(envs.sim.model.to_mjcf())
        self._qpos = [model.joint(name).qposadr[0] for name in names]
        self.dofs = [model.joint(name).dofadr[0] for name in names]
        model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_ACTUATION
        model.dof_damping[self.dofs] = model.dof_damping[self.dofs].clip(max=MOST_PASSIVE_DAMPING)
        period = self.controller.period
        self._steps = math.ceil(period / min(model.opt.timestep, _LONGEST_STEP) - 1e-6)
        model.opt.timestep = period / self._steps
        converge(model)
        model.opt.tolerance = 1e-8

        self.base = int(model.body_rootid[model.dof_bodyid[self.dofs[0]]])
        kinds = mujoco.mjtObj
        frames = [
            (kind, mujoco.mj_name2id(model, kind, imu))
            for kind in (kinds.mjOBJ_SITE, kinds.mjOBJ_XBODY)
        ]
        self._imu = next(
            ((k, i) for k, i in frames if imu and i >= 0), (kinds.mjOBJ_XBODY, self.base)
        )
        self._feet = np.array([self._geoms_called(name) for name in control["feet"]], bool)
        self._feet.shape = len(control["feet"]), model.ngeom
        self.data = mujoco.MjData(model)
        self.reset(envs.sim.qpos[0], envs.sim.qvel[0])

    def reset(self, qpos: ArrayLike, qvel: ArrayLike) -> None:
        self._mujoco.mj_resetData(self.model, self.data)
        self.data.qpos[:], self.data.qvel[:] = qpos, qvel
        self.controller.reset()

    def tick(self, command: ArrayLike | None = None) -> NDArray[np.bool_]:
        """One control period. Returns for each foot whether it touched anything in that time."""
        model, data = self.model, self.data
        touched = np.zeros(model.ngeom, bool)
        with quiet_mujoco():
            if fault := self.controller.tick(**self._readings(), command=command).fault:
                raise ValueError(f"the controller failed at {data.time:.2f} s in MuJoCo: {fault}")
            for _ in range(self._steps):
                data.qfrc_applied[self.dofs] = self.controller.update_efforts(
                    **self._encoders()
                ).effort
                self._mujoco.mj_step(model, data)
                touched[data.contact.geom[data.contact.efc_address >= 0]] = True
        feet: NDArray[np.bool_] = self._feet @ touched
        return feet

    def _encoders(self) -> dict[str, Any]:
        qpos, qvel = self.data.qpos, self.data.qvel
        return {"joint_positions": qpos[self._qpos], "joint_velocities": qvel[self.dofs]}

    def _readings(self) -> dict[str, Any]:
        mujoco, model, data = self._mujoco, self.model, self.data
        mujoco.mj_forward(model, data)
        mujoco.mj_rnePostConstraint(model, data)
        (kind, index), orientation, (velocity, felt) = self._imu, np.zeros(4), np.zeros((2, 6))
        axes = data.site_xmat if kind == mujoco.mjtObj.mjOBJ_SITE else data.xmat
        mujoco.mju_mat2Quat(orientation, axes[index])
        mujoco.mj_objectVelocity(model, data, kind, index, velocity, 1)
        mujoco.mj_objectAcceleration(model, data, kind, index, felt, 1)
        return {
            **self._encoders(),
            "joint_efforts": data.qfrc_applied[self.dofs],
            "orientation": orientation,
            "angular_velocity": velocity[:3],
            "acceleration": felt[3:],
            "foot_forces": self._foot_forces() if "foot_forces" in self.controller.needs else None,
        }

    def _foot_forces(self) -> Any:
        forces, wrench = np.zeros((self.model.ngeom, 3)), np.zeros(6)
        for index, contact in enumerate(self.data.contact):
            self._mujoco.mj_contactForce(self.model, self.data, index, wrench)
            forces[contact.geom] += np.outer([-1, 1], wrench[:3] @ contact.frame.reshape(3, 3))
        return np.linalg.norm(self._feet @ forces, axis=1)

    def _geoms_called(self, name: str) -> Any:
        """A truth for each geom: whether it is fixed in the body of this name, or has the name."""
        model, kinds = self.model, self._mujoco.mjtObj
        if (body := self._mujoco.mj_name2id(model, kinds.mjOBJ_BODY, name)) < 0:
            return np.arange(model.ngeom) == model.geom(name).id
        bodies = {body}
        for other in range(body, model.nbody):
            if model.body_parentid[other] in bodies and not model.body_jntnum[other]:
                bodies.add(other)
        return np.isin(model.geom_bodyid, list(bodies))
