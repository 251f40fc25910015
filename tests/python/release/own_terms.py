"""A user's terms. The stored pickles name this module and these functions."""

import numpy as np


def stay_home(view):
    return -0.1 * np.linalg.norm(view.sim.qpos[:, :2], axis=1)


def follow_observed(view):
    spin = view.observation["angular_velocity"][:, 2]
    return spin * view.command[:, 2] + view.critic_observation["base_height"][:, 0]


def gentle(view):
    return -np.abs(view.action).sum(axis=1) - 1e-3 * np.abs(view.sim.qacc[:, 2])


def rolled(view):
    return np.abs(view.sim.qvel[:, 3]) > 1.5


def position(view):
    return view.sim.qpos[:, :2]


def bent(view):
    return np.tanh(view.observation["joint_positions"][:, :3]) + view.action[:, :3]


def clock(view):
    return view.sim.time


def last_body(view):
    return view.sim.xpos[:, -1] - view.sim.xpos[:, 1]


KEYWORDS = {
    "rewards": {"stay_home": stay_home, "follow_observed": follow_observed, "gentle": gentle},
    "terminations": {"rolled": rolled},
    "observations": {"position": position, "bent": bent},
    "critic_observations": {"clock": clock, "last_body": last_body},
}
