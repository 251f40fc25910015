import dataclasses
import os
import pickle
import subprocess
import sys
from collections import namedtuple
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from abreast import PolicyAdapter, PolicyStep, TimeStep
from abreast.adapters import DmEnv

# TensorFlow is kept apart, since TensorBoard and RLlib import it wherever they find it.
TENSORFLOW = Path(__file__).parents[3] / "build/tensorflow"
FRAMEWORKS = os.environ.get("ABREAST_TEST_FRAMEWORKS", "numpy torch jax").split()
each_framework = pytest.mark.parametrize("framework", FRAMEWORKS)


def tensor_type(framework):
    module = __import__(framework)
    return getattr(module, {"numpy": "ndarray", "jax": "Array"}.get(framework, "Tensor"))


def compiled(framework, function):
    """`function`, compiled, and a list that grows whenever it is."""
    module, traces = __import__(framework), []
    if framework == "torch":

        def backend(graph, inputs):
            traces.append(graph)
            return graph

        return module.compile(function, backend=backend, fullgraph=True), traces

    def traced(*args, **kwargs):
        traces.append(args)
        return function(*args, **kwargs)

    return (module.jit if framework == "jax" else module.function)(traced), traces


def echo(time_step, state):
    return PolicyStep(time_step.observation, state)


@each_framework
def test_leaves_gain_and_lose_a_batch_axis_and_the_state_is_left_alone(framework):
    seen, states = [], []

    def policy(time_step, state):
        seen.append((time_step, state))
        speed = time_step.observation["arm"]["speed"]
        states.append({"sum": speed + (state["sum"] if state else 0), "other": object()})
        return {"move": 2 * speed}, states[-1], {"reward": time_step.reward, "none": None}

    adapter = PolicyAdapter(policy, framework=framework)
    observation = {"arm": {"speed": np.float32([1, 2])}, "one": np.ones((1, 1)), "mode": 3}
    first = adapter.action(TimeStep.from_reset(observation))
    step = adapter.action(TimeStep.from_step(observation, 0.5, False, False), first.state)
    given, state = seen[1]
    assert isinstance(given.observation["mode"], tensor_type(framework))
    assert tuple(given.observation["one"].shape) == (1, 1, 1)
    assert tuple(given.step_type.shape) == (1,)
    assert state is first.state is states[0]
    assert step.state is states[1]
    assert np.asarray(step.state["sum"]).tolist() == [[2, 4]]
    assert type(step.action["move"]) is type(step.info["reward"]) is np.ndarray
    assert (step.action["move"].tolist(), step.info["reward"].tolist()) == ([2, 4], 0.5)
    assert step.info["none"] is None


@each_framework
def test_a_batchs_observation_is_never_copied(framework):
    envs = gym.make_vec("abreast/Hopper-v5", 32, obs_dtype="float32")
    observation = envs.reset(seed=0)[0]
    adapter = PolicyAdapter(echo, framework, batch_time_steps=False)
    action = adapter.action(TimeStep.from_reset(observation, 32)).action
    assert np.shares_memory(action, observation)
    assert np.array_equal(action, observation)


@each_framework
def test_awkward_arrays_arrive_unchanged(framework):
    base = np.arange(24, dtype=np.float32).reshape(4, 6)
    awkward = [base[::-1], base.T, base[1:, 1:], base.astype(">f4"), base[:0], base > 3]
    awkward += [np.broadcast_to(base[0], (2, 6)), base.ravel()[1:], np.float32(2)]
    adapter = pickle.loads(pickle.dumps(PolicyAdapter(echo, framework)))
    for result, array in zip(adapter.action(TimeStep.from_reset(awkward))[0], awkward, strict=True):
        assert np.array_equal(result, array)


@pytest.mark.parametrize("framework", [name for name in FRAMEWORKS if name != "numpy"])
def test_a_function_compiles_once_for_all_seeds_and_steps(framework):
    def policy(time_step, state, seed):
        return time_step.observation[:, :1] * 0, state, (seed[None], time_step.reward)

    function, traces = compiled(framework, policy)
    adapter = PolicyAdapter(function, framework)
    env = DmEnv(gym.make("abreast/InvertedPendulum-v5", max_episode_steps=2), seed=0)
    time_step, seeds = env.reset(), []
    for seed in (0, 1, np.int16(2), 2**31 + 5, 2**32, 2**64):
        step = adapter.action(time_step, (), seed)
        time_step = env.step(step.action)
        seeds.append(int(step.info[0]))
    assert len(traces) == 1
    assert seeds[:4] == [0, 1, 2, 2**31 + 5]
    assert len(set(seeds)) == 6


@each_framework
def test_the_seed_drives_the_frameworks_own_random_numbers(framework):
    module = __import__(framework)
    draw = {
        "numpy": lambda seed: np.random.default_rng(seed).random((1, 3)),
        "torch": lambda seed: module.rand(1, 3, generator=module.Generator().manual_seed(seed)),
        "jax": lambda seed: module.random.uniform(module.random.key(seed), (1, 3)),
        "tensorflow": lambda seed: module.random.stateless_uniform((1, 3), [seed, 0]),
    }[framework]
    adapter = PolicyAdapter(lambda step, state, seed: PolicyStep(draw(seed)), framework)
    actions = [adapter.action(TimeStep.from_reset(0), seed=s).action.tolist() for s in (0, 1, 0)]
    assert actions[0] == actions[2] != actions[1]


@pytest.mark.system
def test_tensorflow_in_a_process_of_its_own():
    path = os.pathsep.join([str(TENSORFLOW), *filter(None, sys.path)])
    environment = {**os.environ, "ABREAST_TEST_FRAMEWORKS": "tensorflow", "PYTHONPATH": path}
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        __file__,
        "-k",
        "tensorflow",
        "-m",
        "not system",
    ]
    subprocess.run(command, env=environment, check=True)


@pytest.mark.parametrize(
    ("policy", "seed", "message"),
    [
        (lambda *_: ({"a": np.zeros((2, 3))}, (), ()), None, r"'action/a'.*length 1.*\(2, 3\)"),
        (lambda *_: (np.zeros(1), (), {"b": 1.0}), None, "'info/b'"),
        (lambda *_: np.zeros((3, 1)), None, "must return a PolicyStep"),
        (echo, -1, "seed"),
        (echo, 0.5, "seed"),
    ],
)
def test_mistakes_are_named(policy, seed, message):
    with pytest.raises(ValueError, match=message):
        PolicyAdapter(policy, "numpy").action(TimeStep.from_reset(0), seed=seed)


@pytest.mark.parametrize(
    "form",
    [
        lambda action, state: [action, state, ()],
        lambda action, state: {"state": state, "info": (), "action": action},
        lambda action, state: {"action": action, "state": state},
        namedtuple("Step", "action state"),
    ],
)
def test_the_result_may_be_any_container_of_a_policy_steps_fields(form):
    adapter, memory = PolicyAdapter(lambda step, state: form(2 * step[0], state), "numpy"), object()
    action, state, info = adapter.action((np.ones(2),), memory)
    assert action.tolist() == [2, 2] and state is memory and info == ()


def test_a_time_step_may_be_a_dataclass():
    @dataclasses.dataclass(frozen=True, slots=True)
    class Step:
        observation: dict

    step = Step({"angle": np.ones(2)})
    adapter = PolicyAdapter(lambda step, _: {"action": step.observation["angle"].sum(1)}, "numpy")
    assert adapter.action(step).action == 2 and step.observation["angle"].shape == (2,)


def test_time_steps_follow_a_batch_that_restarts_on_the_next_step():
    terminated, truncated = np.array([True, False, False]), np.array([False, True, False])
    last = TimeStep.from_step(None, np.ones(3), terminated, truncated)
    assert (last.is_last().tolist(), last.discount.tolist()) == ([True, True, False], [0, 1, 1])
    after = TimeStep.from_step(None, np.ones(3), *np.zeros((2, 3), bool), previous=last)
    assert after.is_first().tolist() == (~after.is_mid()).tolist() == [True, True, False]
