"""Runs an Abreast task and Gymnasium's own side by side."""

from collections import defaultdict

import gymnasium as gym
import numpy as np

import abreast  # noqa: F401
from abreast._simulation.accuracy import converge, relative_error

TASKS = [
    "Ant",
    "HalfCheetah",
    "Hopper",
    "Humanoid",
    "HumanoidStandup",
    "InvertedDoublePendulum",
    "InvertedPendulum",
    "Pusher",
    "Reacher",
    "Swimmer",
    "Walker2d",
]


def ids(task):
    """Theirs and ours, for one of TASKS or for an id of seals, which the caller has imported."""
    return (task, f"abreast-{task}") if "/" in task else (f"{task}-v5", f"abreast/{task}-v5")


def reference_env(task, **keywords):
    env = gym.make(ids(task)[0], **keywords).unwrapped
    converge(env.model)
    return env


def random_actions(rng, space):
    return rng.uniform(space.low, space.high)


def visited_states(reference, count, rng):
    """States from rollouts. Some go on past their end, so that fallen robots are among them."""
    states, episode = [], 0
    while len(states) < count:
        reference.reset(seed=episode)
        episode += 1
        for _ in range(100):
            terminated = reference.step(random_actions(rng, reference.action_space))[2]
            states.append((reference.data.qpos.copy(), reference.data.qvel.copy()))
            if terminated and episode % 4:
                break
    return [np.array(part) for part in zip(*states[:count], strict=True)]


def compare_steps(task, count=1000, precisions=("float32", "float64"), **keywords):
    """Errors by precision and quantity, over two consecutive steps from each of `count` states.

    The second step shows what a task carries over, such as Gymnasium's stale body positions. Before
    it, both engines get MuJoCo's state and nothing else, so that each error is that of one step.
    """
    rng = np.random.default_rng(0)
    reference = reference_env(task, **keywords)
    qpos, qvel = visited_states(reference, count, rng)
    space = gym.vector.utils.batch_space(reference.action_space, count)
    actions = [random_actions(rng, space) for _ in range(2)]

    expected = [defaultdict(list), defaultdict(list)]
    for i in range(count):
        reference.set_state(qpos[i], qvel[i])
        for step, values in enumerate(expected):
            obs, reward, terminated, _, info = reference.step(actions[step][i])
            state = {"qpos": reference.data.qpos.copy(), "qvel": reference.data.qvel.copy()}
            outputs = {"obs": obs, "reward": reward, "terminated": terminated}
            for key, value in (state | outputs | info).items():
                values[key].append(value)

    keywords["autoreset_mode"] = "Disabled"
    errors = {}
    for precision in precisions:
        envs = gym.make_vec(ids(task)[1], count, precision=precision, **keywords)
        envs.set_state(qpos, qvel)
        errors[precision] = _errors(envs, actions, expected)
    return errors


def _errors(envs, actions, expected):
    errors = defaultdict(list)
    for step, values in enumerate(expected):
        obs, reward, terminated, _, info = envs.step(actions[step])
        assert not envs.sim.status.any()
        state = {"qpos": envs.sim.qpos, "qvel": envs.sim.qvel}
        ours = state | {"obs": obs, "reward": reward, "terminated": terminated} | info
        for key, theirs in values.items():
            errors[key].extend(relative_error(ours[key], np.array(theirs, float)))
        envs.sim.qpos, envs.sim.qvel = values["qpos"], values["qvel"]
    return {key: np.array(value) for key, value in errors.items()}


def run(envs, steps, seed=0, reset=True):
    """Every result of a rollout. An environment's actions do not depend on the batch's size."""
    results = [envs.reset(seed=seed)] if reset else []
    return results + [
        envs.step(random_actions(np.random.default_rng([seed, step]), envs.action_space))
        for step in range(steps)
    ]


def assert_identical(a, b, rows=slice(None)):
    """The same bits in these rows of every array of two nests."""
    if isinstance(a, dict):
        assert a.keys() == b.keys()
        a, b = list(a.values()), [b[key] for key in a]
    if isinstance(a, list | tuple):
        for one, other in zip(a, b, strict=True):
            assert_identical(one, other, rows)
    else:
        one, other = np.atleast_1d(a)[rows], np.atleast_1d(b)[rows]
        assert (one.dtype, one.shape) == (other.dtype, other.shape)
        assert one.tobytes() == other.tobytes(), f"{one} != {other}"
