"""A function that a program cannot be runs in Python, says so, and gives its own result."""

import collections
import dataclasses
import itertools
import random

import gymnasium as gym
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation

import abreast
from abreast import terms
from arm import in_python, make, quietly, reaching, reset, roll, to_goal


def branches(view):
    if view.sim.qpos[0, 0] > 0:  # the line that the warning names
        return view.sim.qpos
    return -view.sim.qpos


def swallows(view):
    try:
        return view.sim.qpos * float(view.time[0])
    except TypeError:
        return view.sim.qpos


def counting(late):
    count = 0

    def function(view):
        nonlocal count
        count += 1
        return view.sim.qpos * (count > 25 if late else count)

    return function


def periodic():
    calls = {"count": 0}

    def function(view):
        calls["count"] += 1
        return view.sim.qpos * (20 < calls["count"] < 25)

    return function


def iterating():
    numbers = itertools.repeat(2)
    return lambda view: view.sim.qpos * next(numbers)


@dataclasses.dataclass(slots=True)
class Slotted:
    count: int = 0

    def __call__(self, view):
        self.count += 1
        return view.sim.qpos * (self.count > 25)


def logging():
    calls = []
    return lambda view: calls.append(1) or view.sim.qpos * (len(calls) > 25)


class Differences:
    last = 0

    def __call__(self, view):
        change, self.last = view.sim.qpos - self.last, view.sim.qpos.copy()
        return change


def queueing():
    queue = collections.deque(maxlen=2)
    return lambda view: queue.append(view.sim.qvel) or queue[0]


def rarely(generator):
    return lambda view: view.sim.qpos * (generator.random() < 0.9)


UNTRACEABLE = {
    "if": lambda: branches,
    "except": lambda: swallows,
    "scipy": lambda: lambda view: Rotation.from_rotvec(view.sim.qpos).as_quat(),
    "type": lambda: lambda view: view.sim.qpos * (2 if isinstance(view.time, np.ndarray) else 3),
    "batch mean": lambda: lambda view: view.sim.qpos - view.sim.qpos.mean(0),
    "batch size": lambda: lambda view: view.sim.qpos / len(view.time),
    "own size": lambda: lambda view: view.sim.qpos * np.arange(4)[:, None],
    "counter": lambda: counting(late=False),
    "late counter": lambda: counting(late=True),
    "counter with a window": periodic,
    "counter in a slot": Slotted,
    "iterator": iterating,
    "log": logging,
    "attribute": Differences,
    "queue": queueing,
    "numpy's generator": lambda: rarely(np.random.default_rng(0)),
    "python's generator": lambda: rarely(random.Random(0)),
}


@pytest.mark.parametrize("kind", UNTRACEABLE)
def test_it_is_called_once_a_step_and_as_if_for_the_first_time(kind):
    task = reaching(observations={"odd": UNTRACEABLE[kind]()})
    with pytest.warns(UserWarning, match=r"observations\['odd'\] runs in Python") as caught:
        envs = make(task)
    assert len(caught) == 1 and caught[0].filename == __file__
    assert envs.python_terms == ("odd",)
    twin = UNTRACEABLE[kind]()

    def expected():
        return twin(collections.namedtuple("View", "sim time")(envs.sim, envs.sim.time)).copy()

    assert_allclose(envs.reset(seed=0)[0], expected(), atol=1e-12)
    for _ in range(0 if kind == "queue" else 30):
        assert_allclose(envs.step(np.full((4, 3), 0.3))[0], expected(), atol=1e-12)


def test_the_warning_names_the_line_that_could_not_be_traced():
    with pytest.warns(UserWarning, match="as `if` does") as caught:
        make(reaching(observations={"odd": branches}))
    assert caught[0].lineno == branches.__code__.co_firstlineno + 1


def test_a_function_that_only_counts_its_calls_is_traced():
    calls = []
    envs = make(reaching(rewards={"time": lambda view: calls.append("call") or view.time}))
    envs.reset(seed=0)
    calls.clear()
    roll(envs, 10)
    assert envs.python_terms == () and calls == []


def test_a_count_that_another_function_uses_goes_on():
    steps = {"count": 0}

    def count(view):
        steps["count"] += 1

    rewards = {"late": lambda view: 0 * view.time + (steps["count"] >= 20)}
    envs = quietly(make, reaching(update=count, rewards=rewards, max_episode_steps=99))
    envs.reset(seed=0)
    assert [envs.step(np.zeros((4, 3)))[1][0] for _ in range(30)] == [0] * 20 + [1] * 10


def test_a_function_may_tell_robots_apart_by_their_place_in_a_large_batch():
    rewards = {"group": lambda view: np.arange(len(view.time)) // 128}
    envs = quietly(make, reaching(rewards=rewards), 256)
    envs.reset(seed=0)
    assert_array_equal(envs.step(np.zeros((256, 3)))[1], np.repeat([0, 1], 128))


@pytest.mark.parametrize("size", [2, 4, 5, 23])
def test_bounds_as_long_as_a_batch_are_still_one_robots(size):
    def draw(view):
        return view.random.uniform(np.zeros(size), 1)

    drawn = make(reaching(observations={"drawn": draw})).reset(seed=0)[0]
    assert drawn.shape == (4, size) and len(np.unique(drawn)) == drawn.size


def update(view):
    push = view.random.normal(size=3) * (view.time[:, None] > 0.05)
    return {"qvel": view.sim.qvel + push, "steps": view.state["steps"] + 1, "qfrc_applied": push}


def heavier(view):
    factor = view.random.uniform(0.5, 2, size=1)
    return reset(view) | {"body_mass": view.sim.params["body_mass"] * factor}


EVERY_KIND = {
    "reset": heavier,
    "update": update,
    "observations": {
        "past": lambda view: terms.history(view, view.readings.joint_velocities, 3),
        "state": lambda view: np.hstack([view.state["steps"], to_goal(view), view.sim.sensordata]),
    },
    "critic_observations": {"noisy": lambda view: view.random.normal(view.action, 0.1)},
    "rewards": {
        "sum": lambda view: terms.running_sum(view, view.sim.qpos[:, 0], 0.5),
        "alive": terms.survival,
    },
    "terminations": {"far": lambda view: view.sim.qpos[:, 2] > 1},
    "metrics": {"change": lambda view: view.action - view.previous_action},
}


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("repeat", [1, 2])
@pytest.mark.parametrize("untraced", [*EVERY_KIND, "all"])
def test_python_and_a_program_give_the_same_task(untraced, repeat, mode):
    def run(functions):
        task = reaching(
            **functions, state={"goal": 3, "steps": 1}, sensors={"noise": {"joint_velocities": 1}}
        )
        envs = quietly(make, task, 40, action_repeat=repeat, autoreset_mode=mode, num_threads=2)
        envs.reset(seed=1)
        return envs.python_terms, roll(envs, 12)

    changed = {
        kind: in_python(given) if callable(given) else {k: in_python(f) for k, f in given.items()}
        for kind, given in EVERY_KIND.items()
        if untraced in (kind, "all")
    }
    (none, traced), (some, called) = run(EVERY_KIND), run(EVERY_KIND | changed)
    assert none == () and set(some) == {
        n for k, f in changed.items() for n in ([k] if callable(f) else f)
    }
    assert_allclose(called, traced, rtol=1e-8, atol=1e-8)


def test_python_values_are_read_again_at_each_reset():
    weights = {"time": 1.0}
    envs = make(reaching(rewards={"time": lambda view: weights["time"] * view.time}))
    envs.reset(seed=0)
    weights["time"] = 3.0
    assert_allclose(envs.step(np.zeros((4, 3)))[1], 0.02)
    envs.reset()
    assert_allclose(envs.step(np.zeros((4, 3)))[1], 0.06)


def test_the_locomotion_keywords_stay_in_python_unless_traced():
    weights = [1.0]
    own = {
        "rewards": {"high": lambda view: weights[0] * view.sim.xpos[:, 1, 2]},
        "observations": {"twice": lambda view: 2 * view.observation["joint_velocities"]},
        "terminations": {"low": lambda view: terms.base_height(view)[:, 0] < 0.27},
    }
    keywords = {"precision": "float64", "max_episode_steps": 9, **own}
    plain, traced = (
        gym.make_vec("abreast/Quadruped-v0", 5, trace=t, **keywords) for t in (False, True)
    )
    assert set(plain.python_terms) == {"high", "twice", "low"} and traced.python_terms == ()
    assert_array_equal(plain.reset(seed=0)[0], traced.reset(seed=0)[0])
    assert_allclose(roll(plain, 25), roll(traced, 25), atol=1e-12)
    weights[0] = 0.0
    rewards = [envs.step(np.zeros((5, 12)))[4]["reward_high"] for envs in (plain, traced)]
    assert not rewards[0].any() and rewards[1].any()


def test_a_task_with_functions_in_python_trains_and_a_callback_changes_a_weight():
    weights, seen = {"one": 1.0}, []

    def callback(progress):
        seen.append(progress.figures["info/reward_one"])
        weights["one"] += 1

    rewards = {
        "one": lambda view: 0 * view.time + weights["one"],
        "odd": lambda v: branches(v)[:, 0],
    }
    policy = quietly(
        abreast.train,
        reaching(rewards=rewards),
        steps=3000,
        num_envs=32,
        horizon=32,
        callback=callback,
    )
    assert isinstance(policy, abreast.Policy) and seen[:3] == [1, 2, 3]
