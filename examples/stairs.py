"""Drives a locomotion policy over a flight of stairs in real MuJoCo, through Controller.

    python examples/stairs.py stairs.toml stairs.safetensors

The stairs are boxes, and have nothing in common with the height field that the policy trained on.
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import Any

import gymnasium as gym
import mujoco
import numpy as np

import abreast

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

STEPS, RISE = 6, 0.1
APPROACH, LANDING, WIDTH = 1.0, 1.2, 3.0  # m
SPEED, SECONDS = 0.5, 30.0
PD_STEP = 0.002  # s


def flat_scene(task: Path) -> tuple[str, Any, str]:
    """The task's robot on level ground as MJCF, its standing qpos, and the name of its IMU."""
    config = tomllib.loads(task.read_text(encoding="utf-8-sig"))
    robot = config["robot"]
    robot["simple_shapes"] = False
    robot["file"] = task.parent / robot["file"]
    robot["package_dirs"] = {k: task.parent / v for k, v in robot.get("package_dirs", {}).items()}
    config |= {"terrain": {}, "start": {"position": 0, "yaw": 0, "tilt": 0}}
    env: Any = gym.make("abreast/Locomotion-v0", config=config).unwrapped
    env.reset(seed=0)
    return env.sim.model.to_mjcf(), env.sim.qpos[0].copy(), robot.get("imu", "")


def with_stairs(scene: str, depth: float) -> tuple[mujoco.MjModel, float]:
    """Also returns the x at which the stairs end."""
    spec = mujoco.MjSpec.from_string(scene)
    floor = next(geom for geom in spec.geoms if geom.type == mujoco.mjtGeom.mjGEOM_PLANE)
    middle = APPROACH + (STEPS - 1) * depth + LANDING / 2
    for step in range(STEPS):
        spec.worldbody.add_geom(
            type=mujoco.mjtGeom.mjGEOM_BOX,
            pos=[middle, 0, (step + 0.5) * RISE],
            size=[middle - APPROACH - step * depth, WIDTH / 2, RISE / 2],
            contype=floor.contype,
            conaffinity=floor.conaffinity,
            rgba=[0.55, 0.6, 0.68, 1],
        )
    model = spec.compile()
    model.opt.timestep = PD_STEP
    # All torque comes from the controller.
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_ACTUATION
    return model, 2 * middle - APPROACH


def climb(model: mujoco.MjModel, end: float, policy: abreast.Policy, start: Any, imu: str) -> Any:
    """Yields MuJoCo's data at each tick, until the robot is past the stairs, falls or gives up."""
    joints = [model.joint(index) for index in model.actuator_trnid[:, 0]]
    qpos, dofs = [joint.qposadr[0] for joint in joints], [joint.dofadr[0] for joint in joints]
    controller = abreast.Controller(policy, [joint.name for joint in joints])
    data, orientation, twist = mujoco.MjData(model), np.zeros(4), np.zeros(6)
    data.qpos = start
    base = model.jnt_bodyid[0]
    frame = (
        (mujoco.mjtObj.mjOBJ_SITE, model.site(imu).id) if imu else (mujoco.mjtObj.mjOBJ_XBODY, base)
    )
    while data.time < SECONDS and data.qpos[0] < end + APPROACH / 2:
        mujoco.mj_forward(model, data)
        if data.xmat[base, 8] < np.cos(1):
            return
        mujoco.mju_mat2Quat(orientation, (data.site_xmat if imu else data.xmat)[frame[1]])
        mujoco.mj_objectVelocity(model, data, *frame, twist, 1)
        heading = np.arctan2(data.xmat[base, 3], data.xmat[base, 0])
        controller.tick(
            joint_positions=data.qpos[qpos],
            joint_velocities=data.qvel[dofs],
            orientation=orientation,
            angular_velocity=twist[:3],
            command=[SPEED, 0, np.clip(-1.5 * heading - 0.5 * data.qpos[1], -0.8, 0.8)],
        )
        for _ in range(round(controller.period / PD_STEP)):
            data.qfrc_applied[dofs] = controller.update_efforts(
                joint_positions=data.qpos[qpos], joint_velocities=data.qvel[dofs]
            ).effort
            mujoco.mj_step(model, data)
        yield data


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("task", type=Path)
    parser.add_argument("policy", type=abreast.Policy.load)
    parser.add_argument("--runs", type=int, default=20)
    options = parser.parse_args()
    scene, standing, imu = flat_scene(options.task)
    random, passed = np.random.default_rng(0), 0
    for _ in range(options.runs):
        depth, yaw, start = random.uniform(0.26, 0.36), random.uniform(-0.2, 0.2), standing.copy()
        start[:2] = random.uniform(-0.2, 0.2, 2)
        start[3:7] = np.cos(yaw / 2), 0, 0, np.sin(yaw / 2)
        model, end = with_stairs(scene, depth)
        path = np.array(
            [[data.time, *data.qpos[:3]] for data in climb(model, end, options.policy, start, imu)]
        )
        seconds, x = path[-1, :2]
        crossed = x >= end + APPROACH / 2 and abs(path[:, 2]).max() < WIDTH / 2
        passed += crossed
        outcome = "over" if crossed else "fell or strayed" if seconds < SECONDS else "stuck"
        print(
            f"steps {depth:.2f} m deep: {outcome}, at {x:.1f} of {end:.1f} m after {seconds:.0f} s"
        )
    print(f"{passed} of {options.runs} runs went up {STEPS} steps and came down {STEPS}")


if __name__ == "__main__":
    main()
