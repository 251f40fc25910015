"""What symmetry, a GRU, a teacher and a warm start each gain, at equal numbers of samples.

python benchmarks/training_features.py [symmetry] [recurrent] [teacher] [warm_start]
"""

from __future__ import annotations

import argparse
import functools
import warnings
from typing import Any

import gymnasium as gym
import numpy as np

import abreast
from tables import print_table

SEEDS = range(3)
ROUGH = {"terrain": {"roughness": 0.05}}
# No gyroscope, no joint speeds, and no record of its own actions.
STILL_PICTURES = {"actor": {"projected_gravity": {}, "command": {}, "joint_positions": {}}}
SENSED = {
    "angular_velocity": {"scale": 0.25},
    **STILL_PICTURES["actor"],
    "joint_velocities": {"scale": 0.05},
    "last_action": {},
}
ALL = {**SENSED, "base_velocity": {}, "base_height": {}, "foot_contacts": {}, "height_scan": {}}


def trained(config: dict[str, Any], steps: float, **keywords: Any) -> abreast.Policy:
    envs = gym.make_vec("abreast/Quadruped-v0", 256, config=config)
    return abreast.train(envs, steps=int(steps), progress=False, **keywords)


def scores(config: dict[str, Any], steps: float, **keywords: Any) -> dict[str, float]:
    """Medians over the seeds."""
    envs = gym.make_vec("abreast/Quadruped-v0", 128, config=config)
    runs = [abreast.evaluate(envs, trained(config, steps, seed=s, **keywords)) for s in SEEDS]
    return {
        "Return": float(np.median([run["mean_return"] for run in runs])),
        "Error, cm/s": 100 * float(np.median([run["metrics"]["velocity_error"] for run in runs])),
        "Falls, %": 100 * float(np.median([run["terminated"] for run in runs])),
    }


def privileged_teacher() -> dict[str, Any]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that it runs only in simulation
        return {"teacher": trained({**ROUGH, "actor": ALL, "critic": ALL}, 3e6, seed=10)}


# By feature: the task, the samples, and the keywords without it and with it.
FEATURES = {
    "symmetry": ({}, 1e6, {"symmetry": False}, dict),
    "recurrent": (STILL_PICTURES, 1.5e6, {}, functools.partial(dict, recurrent=64, actor=(64,))),
    "teacher": ({**ROUGH, "critic": ALL}, 4e5, {}, privileged_teacher),
    "warm_start": (ROUGH, 4e5, {}, lambda: {"warm_start": trained({}, 2e6, seed=10)}),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("features", nargs="*", default=[*FEATURES])
    for name in parser.parse_args().features:
        config, steps, without, feature = FEATURES[name]
        rows = {
            "without": scores(config, steps, **without),
            "with": scores(config, steps, **feature()),
        }
        print_table(f"{name}, {steps:,.0f} steps", rows)
