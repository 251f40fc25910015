"""Teaches an arm to bring its hand to a goal, which is drawn anew for each episode.

python examples/reach.py                        # our own arm
python examples/reach.py panda.xml --hand hand  # yours
"""

from __future__ import annotations

import os
from typing import Any

import numpy as np
from arm_scene import OUR_ARM, Arm, parse_options

import abreast


def make_task(path: str | os.PathLike[str] = OUR_ARM, hand: str = "hand") -> abreast.Task:
    arm = Arm(path, hand)
    ready = arm.ready_pose(height=0.5 * arm.radius)
    model = abreast.Model.load(arm.spec)
    joints = [model.joint(name).qposadr[0] for name in arm.joints]
    goal, grasp = model.body("goal").mocapid[0], model.site("grasp").id
    start = ready.qpos.copy()

    def reset(view: Any) -> dict[str, Any]:
        qpos, markers = np.zeros_like(view.sim.qpos) + start, view.sim.mocap_pos
        qpos[:, joints] += view.random.uniform(-0.2, 0.2, len(joints))
        offset = view.random.uniform([-0.25, -0.5, 0.2], [0.25, 0.5, 0.8])
        markers[:, goal] = arm.centre + arm.radius * offset
        return {"qpos": qpos, "mocap_pos": markers}

    def to_goal(view: Any) -> Any:
        return view.sim.mocap_pos[:, goal] - view.sim.site_xpos[:, grasp]

    def distance(view: Any) -> Any:
        return np.linalg.norm(to_goal(view), axis=1)

    return abreast.Task(
        model,
        max_episode_steps=50,
        reset=reset,
        sensors={"joints": arm.joints},
        action=arm.servos(ready, fingers=[]),
        observations={
            "joints": lambda view: view.readings.joint_positions,
            "goal": lambda view: view.sim.mocap_pos[:, goal],
            "to_goal": to_goal,
        },
        rewards={
            "near": lambda view: -np.sqrt(distance(view) / arm.radius),
            "smooth": lambda view: (
                -0.1 * np.mean((view.action - view.previous_action) ** 2, axis=1)
            ),
        },
        metrics={"distance": distance, "success": lambda view: distance(view) < 0.02},
    )


if __name__ == "__main__":
    options = parse_options(__doc__, minutes=0.5, output="reach.safetensors")
    task = make_task(options.arm, options.hand)
    budget = {key: vars(options)[key] for key in ("minutes", "steps", "num_threads", "output")}
    policy = abreast.train(task, **budget)
    final = abreast.evaluate(task, policy, num_threads=options.num_threads)["final_metrics"]
    print(f"{final['success']:.0%} end within 2 cm; the mean distance is {final['distance']:.3f} m")
