"""Runs an Abreast task and Gymnasium's own side by side."""

from collections import defaultdict

import gymnasium as gym
import numpy as np

import abreast  # noqa: F401
from abreast._accuracy import converge, relative_error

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


def reference_env(task, **keywords):
    env = gym.make(f"{task}-v5", **keywords).unwrapped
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


def compare_steps(task, precision, count=1000, **keywords):
    """Errors by quantity, over two consecutive steps from each of `count` states.

    The second step shows what a task carries over, such as Gymnasium's stale body positions. Before
    it, both engines get MuJoCo's state and nothing else, so that each error is that of one step.
    """
    rng = np.random.default_rng(0)
    reference = reference_env(task, **keywords)
    qpos, qvel = visited_states(reference, count, rng)
    envs = gym.make_vec(
        f"abreast/{task}-v5", count, precision=precision, autoreset_mode="Disabled", **keywords
    )
    actions = [random_actions(rng, envs.action_space) for _ in range(2)]

    expected = [defaultdict(list), defaultdict(list)]
    for i in range(count):
        reference.set_state(qpos[i], qvel[i])
        for step, values in enumerate(expected):
            obs, reward, terminated, _, info = reference.step(actions[step][i])
            state = {"qpos": reference.data.qpos.copy(), "qvel": reference.data.qvel.copy()}
            outputs = {"obs": obs, "reward": reward, "terminated": terminated}
            for key, value in (state | outputs | info).items():
                values[key].append(value)

    errors = defaultdict(list)
    envs.set_state(qpos, qvel)
    for step, values in enumerate(expected):
        obs, reward, terminated, _, info = envs.step(actions[step])
        assert not envs.sim.status.any()
        state = {"qpos": envs.sim.qpos, "qvel": envs.sim.qvel}
        ours = state | {"obs": obs, "reward": reward, "terminated": terminated} | info
        for key, theirs in values.items():
            errors[key].extend(relative_error(ours[key], np.array(theirs, float)))
        envs.sim.qpos, envs.sim.qvel = values["qpos"], values["qvel"]
    return {key: np.array(value) for key, value in errors.items()}
