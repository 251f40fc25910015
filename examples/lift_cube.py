"""Teaches an arm to lift a cube to a goal, and then tries the policy in real MuJoCo.

python examples/lift_cube.py                        # our own arm
python examples/lift_cube.py panda.xml --hand hand  # yours
"""

from __future__ import annotations

import os
from types import SimpleNamespace
from typing import Any

import gymnasium as gym
import mujoco
import numpy as np
from arm_scene import OUR_ARM, Arm, parse_options

import abreast
from abreast import terms

EDGE = 0.04  # m, of the cube
TOLERANCE = 0.03  # m between the cube's centre and the goal, at the episode's end
SETTINGS = {"actor": (128, 64), "critic": (128, 64), "target_kl": 0.03}


def make_task(path: str | os.PathLike[str] = OUR_ARM, hand: str = "hand") -> abreast.Task:
    arm = Arm(path, hand)
    if not arm.fingers:
        raise ValueError(f"{path}: no actuator moves a joint beyond {hand!r}, so it cannot grasp")
    body = arm.spec.worldbody.add_body(name="cube", pos=arm.centre + np.array([0, 0, EDGE / 2]))
    body.add_freejoint(name="cube")
    box = mujoco.mjtGeom.mjGEOM_BOX
    body.add_geom(name="cube", type=box, size=[EDGE / 2] * 3, mass=0.06, rgba=[0.9, 0.3, 0.1, 1])
    ready = arm.ready_pose(height=0.25 * arm.radius)
    model, action = abreast.Model.load(arm.spec), arm.servos(ready, arm.fingers)
    joints = [model.joint(name).qposadr[0] for name in arm.joints]
    goal, grasp = model.body("goal").mocapid[0], model.site("grasp").id
    cube, start = model.joint("cube").qposadr[0], ready.qpos.copy()
    ready_axes = ready.site_xmat[grasp].reshape(3, 3).copy()

    def reset(view: Any) -> dict[str, Any]:
        uniform, sim = view.random.uniform, view.sim
        qpos, markers = np.zeros_like(sim.qpos) + start, sim.mocap_pos
        qpos[:, joints] += uniform(-0.05, 0.05, len(joints))
        qpos[:, cube : cube + 2] += arm.radius * uniform([-0.2, -0.3], [0.2, 0.3])
        qpos[:, cube + 3 : cube + 7] = terms.quat_from_rotvec(uniform(0, [0, 0, 2 * np.pi]))
        markers[:, goal] = arm.centre + arm.radius * uniform([-0.2, -0.3, 0.25], [0.2, 0.3, 0.6])
        mass, friction = sim.params["body_mass"], sim.params["geom_friction"]
        mass[:, model.body("cube").id] *= uniform(0.5, 2)
        friction[:, :, 0] *= uniform(0.6, 1.2, 1)
        return {"qpos": qpos, "mocap_pos": markers, "body_mass": mass, "geom_friction": friction}

    def place(view: Any) -> Any:
        return view.sim.qpos[:, cube : cube + 3]

    def to_cube(view: Any) -> Any:
        return place(view) - view.sim.site_xpos[:, grasp]

    def to_goal(view: Any) -> Any:
        return view.sim.mocap_pos[:, goal] - place(view)

    def hand_turn(view: Any) -> Any:
        """The rotation matrix from the ready pose to the hand's."""
        return view.sim.site_xmat[:, grasp].reshape(-1, 3, 3) @ ready_axes.T

    def cube_heading(view: Any) -> Any:
        """A cube looks the same after a quarter turn, and so do the cosine and sine of this."""
        edge = terms.quat_apply(view.sim.qpos[:, cube + 3 : cube + 7], np.array([1.0, 0, 0]))
        angle = 4 * np.arctan2(edge[:, 1], edge[:, 0] + 1e-9)
        return np.stack([np.cos(angle), np.sin(angle)], axis=1)

    def closeness(vector: Any, width: float) -> Any:
        return 1 - np.tanh(np.linalg.norm(vector, axis=1) / width)

    def lifted(view: Any) -> Any:
        """From 0 on the floor to 1, in the hand and clear of the floor."""
        in_hand = np.linalg.norm(to_cube(view), axis=1) < EDGE
        return in_hand * np.clip(place(view)[:, 2] / EDGE - 0.5, 0, 1)

    def distance(view: Any) -> Any:
        return np.linalg.norm(to_goal(view), axis=1)

    return abreast.Task(
        model,
        max_episode_steps=75,
        reset=reset,
        sensors={"joints": [*arm.joints, *arm.fingers]},
        action=action,
        observations={
            "joints": lambda view: view.readings.joint_positions,
            "speeds": lambda view: view.readings.joint_velocities,
            "last_action": lambda view: view.action,
            "cube": place,
            "cube_heading": cube_heading,
            "to_cube": lambda view: np.tanh(to_cube(view) / (2 * EDGE)),
            "goal": lambda view: view.sim.mocap_pos[:, goal],
            "to_goal": lambda view: np.tanh(to_goal(view) / (2 * EDGE)),
        },
        # Each stage pays more than the one before it, and only once that one is done.
        rewards={
            "reach": lambda view: closeness(to_cube(view), 0.2) + closeness(to_cube(view), 0.03),
            "lift": lambda view: 2 * lifted(view),
            "carry": lambda view: 4 * lifted(view) * closeness(to_goal(view), 0.2),
            "arrive": lambda view: 3 * lifted(view) * closeness(to_goal(view), 0.04),
            "point_down": lambda view: hand_turn(view)[:, 2, 2] - 1,
            "smooth": lambda view: (
                -0.2 * np.mean((view.action - view.previous_action) ** 2, axis=1)
            ),
        },
        metrics={
            "lifted": lifted,
            "distance": distance,
            "success": lambda view: distance(view) < TOLERANCE,
        },
    )


def success_in_mujoco(task: abreast.Task, policy: abreast.Policy, episodes: int = 100) -> float:
    """The controller reads the encoders, and is given what a camera would tell of cube and goal."""
    envs: Any = gym.make_vec("abreast/Task-v0", episodes, task=task, num_threads=1)
    envs.reset(seed=1)
    model = mujoco.MjModel.from_xml_string(envs.sim.model.to_mjcf())
    joints = [model.joint(name) for name in envs.sim.model.actuator_names]
    seen = ("cube", "cube_heading", "to_cube", "goal", "to_goal")
    controller = abreast.Controller(policy, [joint.name for joint in joints], inputs=seen)
    successes = 0
    for episode in range(episodes):
        for name in ("body_mass", "geom_friction"):
            getattr(model, name)[:] = envs.sim.params[name][episode]
        data = mujoco.MjData(model)
        mujoco.mj_setConst(model, data)
        data.qpos, data.mocap_pos = envs.sim.qpos[episode], envs.sim.mocap_pos[episode]
        # The task's functions take MuJoCo's arrays as a batch of one.
        fields = {name: getattr(data, name)[None] for name in ("qpos", "site_xpos", "mocap_pos")}
        view = SimpleNamespace(sim=SimpleNamespace(**fields))
        controller.reset()
        for _ in range(task.max_episode_steps):
            mujoco.mj_kinematics(model, data)
            data.ctrl = controller.tick(
                joint_positions=[data.qpos[joint.qposadr[0]] for joint in joints],
                joint_velocities=[data.qvel[joint.dofadr[0]] for joint in joints],
                inputs={name: task.observations[name](view) for name in seen},
            ).position
            mujoco.mj_step(model, data, task.frame_skip)
        successes += task.metrics["success"](view)[0]
    return successes / episodes


if __name__ == "__main__":
    options = parse_options(__doc__, minutes=5, output="lift_cube.safetensors")
    task = make_task(options.arm, options.hand)
    budget = {key: vars(options)[key] for key in ("minutes", "steps", "num_threads", "output")}
    policy = abreast.train(task, **budget, **SETTINGS)
    final = abreast.evaluate(task, policy, num_threads=options.num_threads)["final_metrics"]
    print(f"{final['success']:.0%} of the cubes end within {100 * TOLERANCE:g} cm of the goal")
    print(f"{success_in_mujoco(task, policy):.0%} do in real MuJoCo")
