"""The locomotion tests' robot, and MuJoCo as the judge of what happens to it."""

from pathlib import Path

import gymnasium as gym
import mujoco
import numpy as np

import abreast
from abreast._tasks.locomotion.schema import SECTIONS

QUADRUPED = Path(abreast.__file__).parent / "_locomotion" / "quadruped.xml"
FEET = ["front_left_foot", "front_right_foot", "hind_left_foot", "hind_right_foot"]
POSE = np.tile([0, 0.75, -1.5], 4)
STILL = dict.fromkeys(
    ["position", "yaw", "tilt", "velocity", "angular_velocity", "joint_positions"], 0
) | {"joint_velocities": 0}
ENDLESS = {"tilt": np.inf, "height": -np.inf, "contacts": []}


def make(num_envs=4, config=(), randomised=None, **keywords):
    """Our quadruped in float64. Only what `randomised` names is random, besides the start."""
    config = dict(config)
    for section in ("randomisation", "noise", "bias"):
        off = {name: key.off for name, key in SECTIONS[section].items() if key.off is not None}
        given = (randomised or {}) if section == "randomisation" else config.get(section, {})
        config[section] = off | given
    keywords = {"precision": "float64", "obs_dtype": "float64", "num_threads": 1} | keywords
    return gym.make_vec("abreast/Quadruped-v0", num_envs, config=config, **keywords)


def actions(num_envs, steps, seed=0, size=1.0):
    return np.random.default_rng(seed).uniform(-size, size, (steps, num_envs, 12))


def rotation(quaternion):
    matrix = np.zeros(9)
    mujoco.mju_quat2Mat(matrix, np.asarray(quaternion, float))
    return matrix.reshape(3, 3)


class Replica:
    """One environment in MuJoCo, with its parameters and its state."""

    def __init__(self, sim, env):
        self.model = model = mujoco.MjModel.from_xml_string(sim.model.to_mjcf())
        model.opt.tolerance = 0
        model.body_simple[:] = model.body_sameframe[:] = 0
        for name, values in sim.params.items():
            (model.opt.gravity if name == "gravity" else getattr(model, name))[:] = values[env]
        self.data = mujoco.MjData(model)
        mujoco.mj_setConst(model, self.data)
        self.data.qpos, self.data.qvel = sim.qpos[env], sim.qvel[env]

    def step(self, ctrl, steps=1):
        """Forces and frames are then those of the last step's start."""
        self.data.ctrl = ctrl
        self.contact_times = np.zeros(len(FEET))
        for step in range(1, steps + 1):
            if step == steps:
                mujoco.mj_forward(self.model, self.data)
                self.acceleration = self._feel_acceleration()
            mujoco.mj_step(self.model, self.data)
            self.contact_times += (self.foot_forces() > 1) * self.model.opt.timestep

    def contacts(self):
        """The robot's geom, the normal force and the force in the world, of each."""
        for index, contact in enumerate(self.data.contact):
            wrench = np.zeros(6)
            mujoco.mj_contactForce(self.model, self.data, index, wrench)
            force = contact.frame.reshape(3, 3).T @ wrench[:3]
            yield self.model.geom(contact.geom2).name, wrench[0], force

    def foot_forces(self):
        totals = {foot: np.zeros(3) for foot in FEET}
        for name, _, force in self.contacts():
            totals[name] = totals.get(name, 0) + force
        return np.linalg.norm([totals[foot] for foot in FEET], axis=1)

    def foot_velocities(self):
        motions = np.zeros((4, 6))
        for foot, motion in zip(FEET, motions, strict=True):
            index = self.model.geom(foot).id
            mujoco.mj_objectVelocity(
                self.model, self.data, mujoco.mjtObj.mjOBJ_GEOM, index, motion, 0
            )
        return motions[:, 3:]

    def _feel_acceleration(self):
        mujoco.mj_rnePostConstraint(self.model, self.data)
        motion, site = np.zeros(6), self.model.site("imu").id
        mujoco.mj_objectAcceleration(
            self.model, self.data, mujoco.mjtObj.mjOBJ_SITE, site, motion, 1
        )
        return motion[3:]
