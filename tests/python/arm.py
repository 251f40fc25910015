"""The robot and the task that the tests of own tasks share."""

import warnings
from pathlib import Path

import gymnasium as gym
import numpy as np

import abreast

ARM = Path(__file__).parents[1] / "models" / "arm.xml"
MODEL = abreast.Model.load(ARM)
JOINTS = ["turn", "shoulder", "elbow"]


def reset(view):
    goal = view.random.uniform([0.2, -0.3, 0.1], [0.4, 0.3, 0.4])
    return {"qpos": view.random.uniform(-0.3, 0.3, size=3), "goal": goal}


def to_goal(view):
    return view.state["goal"] - view.sim.site_xpos[:, MODEL.site("tip").id]


def reaching(**changes):
    keywords = {
        "frame_skip": 5,
        "max_episode_steps": 7,
        "state": {"goal": 3},
        "reset": reset,
        "observations": {"joints": lambda view: view.sim.qpos, "to_goal": to_goal},
        "rewards": {"near": lambda view: -np.linalg.norm(to_goal(view), axis=1)},
    }
    return abreast.Task(changes.pop("model", MODEL), **keywords | changes)


def make(task, num_envs=4, **keywords):
    keywords = {"precision": "float64", "obs_dtype": "float64", "num_threads": 1} | keywords
    return gym.make_vec("abreast/Task-v0", num_envs, task=task, **keywords)


def in_python(function):
    """The same function, but one that cannot be traced."""

    def untraceable(view):
        np.asarray(view.time)
        return function(view)

    return untraceable


def quietly(call, *given, **keywords):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* runs in Python")
        return call(*given, **keywords)


def roll(envs, steps, seed=0):
    """All that some steps give, as one row for each robot and step."""
    shape = (steps, 256, envs.action_space.shape[-1])
    rows = []
    for action in np.random.default_rng(seed).uniform(-1.2, 1.2, shape)[:, : envs.num_envs]:
        *results, info = envs.step(action)
        results += [info[key] for key in sorted(info) if not key.startswith(("final", "_final"))]
        rows.append(np.column_stack(results))
    return np.array(rows)
