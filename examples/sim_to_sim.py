"""Drives Abreast's quadruped in real MuJoCo through Controller, as a robot's driver would.

    python examples/sim_to_sim.py walk.safetensors --command 0.5 0 0

Nothing of training is retyped here: raw readings go in, and motor torques come out.
"""

from __future__ import annotations

import argparse
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import mujoco
import numpy as np

import abreast

QUADRUPED = Path(abreast.__file__).parent / "_locomotion" / "quadruped.xml"
SETTLING = 1.0  # s that the robot has to get up to speed


class Result(NamedTuple):
    tracking_error: float  # m/s: the mean distance from the commanded forward and left velocity
    turning_error: float  # rad/s
    fell: bool


class MujocoDriver:
    """Lists joints and feet alphabetically, which is not the order of training."""

    def __init__(self) -> None:
        self.model = model = mujoco.MjModel.from_xml_path(str(QUADRUPED))
        # The file's own servos are off: all torque comes from the controller.
        model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_ACTUATION
        self.joint_names = sorted(model.joint(i).name for i in range(1, model.njnt))
        geoms = (model.geom(i).name for i in range(model.ngeom))
        self.foot_names = sorted(name for name in geoms if name.endswith("_foot"))
        self._qpos = [model.joint(name).qposadr[0] for name in self.joint_names]
        self._dofs = [model.joint(name).dofadr[0] for name in self.joint_names]
        self.data = mujoco.MjData(model)
        mujoco.mj_resetDataKeyframe(model, self.data, model.key("standing").id)
        mujoco.mj_forward(model, self.data)

    def encoders(self) -> dict[str, Any]:
        return {
            "joint_positions": self.data.qpos[self._qpos],
            "joint_velocities": self.data.qvel[self._dofs],
        }

    def sensors(self) -> dict[str, Any]:
        model, data, motion = self.model, self.data, np.zeros(6)
        mujoco.mj_rnePostConstraint(model, data)
        imu = model.site("imu").id
        mujoco.mj_objectAcceleration(model, data, mujoco.mjtObj.mjOBJ_SITE, imu, motion, 1)
        shins = [model.geom(name).bodyid[0] for name in self.foot_names]
        return {
            **self.encoders(),
            "joint_efforts": data.qfrc_applied[self._dofs],
            "orientation": data.qpos[3:7],
            "angular_velocity": data.qvel[3:6],
            "acceleration": motion[3:],
            "foot_forces": np.linalg.norm(data.cfrc_ext[shins, 3:], axis=1),
        }

    def step(self, efforts: Any) -> None:
        self.data.qfrc_applied[self._dofs] = efforts
        mujoco.mj_step(self.model, self.data)


def walk(policy: str | os.PathLike[str], command: Sequence[float], seconds: float = 10) -> Result:
    """`command` is forward and left in m/s, and turning in rad/s. A fall ends the run."""
    driver = MujocoDriver()
    controller = abreast.Controller(policy, driver.joint_names, driver.foot_names)
    data, rotation, errors = driver.data, np.zeros((3, 3)), []
    lowest, fell = data.qpos[2] / 2, False
    while data.time < seconds and not fell:
        if fault := controller.tick(**driver.sensors(), command=command).fault:
            raise RuntimeError(fault)
        for _ in range(round(controller.period / driver.model.opt.timestep)):
            driver.step(controller.update_efforts(**driver.encoders()).effort)

        mujoco.mju_quat2Mat(rotation.ravel(), data.qpos[3:7])
        fell = bool(data.qpos[2] < lowest or rotation[2, 2] < np.cos(1))
        if fell or data.time >= min(SETTLING, seconds):
            velocity = data.qvel[:3] @ rotation
            errors.append((np.hypot(*(velocity[:2] - command[:2])), abs(data.qvel[5] - command[2])))
    return Result(*map(float, np.mean(errors, axis=0)), fell)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("policy", help="a policy file for Quadruped-v0")
    parser.add_argument("--command", type=float, nargs=3, default=[0.5, 0, 0], metavar="V")
    parser.add_argument("--seconds", type=float, default=10)
    options = parser.parse_args()
    result = walk(options.policy, options.command, options.seconds)
    print(
        f"mean error {result.tracking_error:.2f} m/s and {result.turning_error:.2f} rad/s;",
        "the robot fell" if result.fell else "the robot stayed up",
    )


if __name__ == "__main__":
    main()
