"""Helpers for the tests of abreast.functional."""

import gymnasium as gym
import numpy as np

from abreast import tree


def random_actions(env, *shape):
    rng, space = np.random.default_rng(shape), getattr(env, "action_space", None)
    if isinstance(space, gym.spaces.Discrete):
        return rng.integers(space.n, size=shape)
    return rng.uniform(-1, 1, (*shape, env.action_size))


def assert_same_states(first, second):
    ours, theirs = (
        dict(tree.flatten_with_path({**vars(state), "qp": vars(state.qp)}))
        for state in (first, second)
    )
    assert ours.keys() == theirs.keys()
    for path, leaf in ours.items():
        np.testing.assert_array_equal(leaf, theirs[path], str(path), strict=True)
