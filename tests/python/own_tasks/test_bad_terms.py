"""A bad term gets an error with its name and its line, and leaves the batch usable."""

import gc
import re
import weakref

import gymnasium as gym
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import abreast
from abreast import terms
from arm import ARM, in_python, make, quietly, reaching, roll

HERE = r"test_bad_terms\.py:\d+"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"rewards": {"x": lambda view: view.sim.qpos}},
            r"rewards\['x'\] must have shape \(4,\), not \(4, 3\)",
        ),
        ({"rewards": {"x": lambda view: view.sim.qpos.sum()}}, r"must have shape \(4,\), not \(\)"),
        ({"rewards": {"x": lambda view: None}}, r"rewards\['x'\] must give real numbers"),
        ({"observations": {"x": lambda view: np.zeros(3)}}, r"observations\['x'\] must have shape"),
        ({"metrics": {"x": lambda view: view.sim.qpso}}, r"metrics\['x'\].*did you mean 'qpos'"),
        ({"rewards": {"x": lambda view: view.state["gaol"]}}, "did you mean 'goal'"),
        ({"rewards": {"x": lambda view: view.readings.orientation}}, "must name an imu"),
        ({"rewards": {"x": terms.base_height}}, None),
        ({"rewards": {"x": lambda view: terms.height(view)}}, "free joint"),
        ({"terminations": {"x": lambda view: 1 / 0}}, r"terminations\['x'\].*ZeroDivisionError"),
        ({"reset": lambda view: {"xpos": 0}}, "reset returns 'xpos', which is no writable field"),
        ({"reset": lambda view: {"qpos": np.zeros(5)}}, r"must give 'qpos' the shape \(4, 3\)"),
        ({"reset": lambda view: {"goal": view.readings.joint_positions}}, "comes before"),
        ({"update": lambda view: view.time}, "update must return a dict"),
    ],
)
def test_a_mistake_is_found_when_the_environment_is_made(changes, message):
    with pytest.raises(ValueError, match=message) as caught:
        make(reaching(**changes))
    assert message is None or re.search(HERE, str(caught.value))


def at(view, time, value, usual=0.0):
    return np.where(np.isclose(view.time, time), value, usual)


def raising(view):
    if np.isclose(view.time, 0.2).any():
        raise KeyError("late")
    return 0 * view.time


LATE = [
    ("rewards", lambda view: at(view, 0.2, np.nan), r"rewards\['x'\] is nan in environment 0"),
    ("rewards", lambda view: at(view, 0.2, -np.inf), r"rewards\['x'\] is -inf"),
    ("terminations", lambda view: at(view, 0.2, np.nan), r"terminations\['x'\] is nan"),
    ("metrics", lambda view: at(view, 0.2, np.nan), r"metrics\['x'\] is nan"),
    (
        "critic_observations",
        lambda view: view.sim.qpos + at(view, 0.2, np.nan)[:, None],
        r"\['x'\] is nan",
    ),
    ("rewards", lambda view: terms.table([0])[at(view, 0.2, 1)], r"rewards\['x'\]"),
    ("rewards", raising, r"rewards\['x'\] .*KeyError"),
    (
        "update",
        lambda view: {"qvel": view.sim.qvel + at(view, 0.2, np.nan)[:, None]},
        r"update\['qvel'\] is nan",
    ),
    (
        "update",
        lambda view: {"dof_damping": at(view, 0.2, -1, 0.2)[:, None] + [0, 0, 0]},
        "not be negative",
    ),
]


@pytest.mark.parametrize("wrap", [lambda function: function, in_python])
@pytest.mark.parametrize(("kind", "function", "message"), LATE)
def test_a_late_failure_is_named_and_the_step_is_otherwise_whole(kind, function, message, wrap):
    own = wrap(function) if kind == "update" else {"x": wrap(function)}
    envs, plain = (quietly(make, reaching(max_episode_steps=50, **x)) for x in ({kind: own}, {}))
    for one in (envs, plain):
        one.reset(seed=0)
        roll(one, 9)
    with pytest.raises(ValueError, match=message) as caught:
        envs.step(np.zeros((4, 3)))
    assert re.search(r"(test_bad_terms|arm)\.py:\d+", str(caught.value))
    assert_array_equal(envs.observation_flat, plain.step(np.zeros((4, 3)))[0])
    assert_array_equal(roll(envs, 3)[..., :6], roll(plain, 3)[..., :6])


@pytest.mark.parametrize("trace", [False, True])
@pytest.mark.parametrize("kind", ["observations", "terminations"])
def test_nan_from_a_locomotion_keyword_is_named(kind, trace):
    envs = gym.make_vec(
        "abreast/Quadruped-v0", 2, trace=trace, **{kind: {"x": lambda v: at(v, 0.02, np.nan)}}
    )
    envs.reset(seed=0)
    with pytest.raises(ValueError, match=rf"{kind}\['x'\] is nan in environment 0 \(.*{HERE}"):
        envs.step(np.zeros((2, 12)))
    envs.step(np.zeros((2, 12)))


def test_an_exception_from_a_locomotion_keyword_keeps_its_type():
    envs = gym.make_vec("abreast/Quadruped-v0", 2, rewards={"x": lambda view: 1 / 0})
    envs.reset(seed=0)
    with pytest.raises(ZeroDivisionError, match=rf"rewards\['x'\] \(.*{HERE}"):
        envs.step(np.zeros((2, 12)))


def test_a_function_cannot_step_its_own_environment_and_does_not_keep_it_alive():
    def build():
        envs = gym.make_vec(
            "abreast/Quadruped-v0", 2, rewards={"x": lambda view: envs.step(view.action)[1]}
        )
        envs.reset(seed=0)
        with pytest.raises(RuntimeError):
            envs.step(np.zeros((2, 12)))
        return weakref.ref(envs)

    reference = build()
    gc.collect()
    assert reference() is None


def test_a_robot_without_mass_is_refused():
    start = lambda view: {"body_mass": 0, "body_inertia": 0, "dof_armature": 0}  # noqa: E731
    with pytest.raises(ValueError, match="mass"):
        make(reaching(reset=start)).reset(seed=0)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model": 3}, "needs an abreast.Model"),
        ({"frame_skip": 0}, "frame_skip"),
        ({"observations": {}}, "at least one"),
        ({"rewards": [len]}, "dict from names to functions"),
        ({"reset": {}}, "reset must be a function"),
        ({"state": {"goal": 2.5}}, r"state\['goal'\]: it must be a whole number"),
        ({"state": {"qpos": 3}}, "field or parameter of that name"),
        ({"state": {"goal": (1000, 1000)}}, "at most 65,536"),
        ({"metrics": {"reward_x": len}}, "needs that name"),
        ({"sensors": {"joints": ["elbo"]}}, "did you mean 'elbow'"),
        ({"sensors": {"nosie": {}}}, "did you mean 'noise'"),
        ({"action": {"period": 0.03}}, "must be 5 time steps"),
        ({"action": {"scale": {"wrist": 1}}}, r"action\['scale'\]\['wrist'\]"),
    ],
)
def test_bad_keywords_are_refused(changes, message):
    with pytest.raises(ValueError, match=message):
        reaching(**changes)


def test_the_id_needs_a_task():
    with pytest.raises(ValueError, match="needs task="):
        gym.make_vec("abreast/Task-v0", 2)
    with pytest.raises(ValueError, match="no keyword 'rewards'"):
        make(abreast.Task(ARM, observations={"t": lambda view: view.time}), rewards={})
