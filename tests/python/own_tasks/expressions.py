"""Random NumPy expressions. As a script, it checks them and prints a digest of their results."""

import hashlib
import warnings

import numpy as np

import abreast
from abreast.terms import table

CLIP = np.random.default_rng(0).normal(size=(11, 3))
MATRIX = np.random.default_rng(1).normal(size=(3, 3))


def set_column(a, b):
    result = a.copy()
    result[:, 1] += b[:, 0]
    result[result > 0.7] = 0.25
    return result


def wide(values):
    return np.stack([values, 0.5 * values, -values], axis=1)


def whole(a):
    return (np.tanh(a) * 5.5).astype(int)


# Each takes two arrays of shape (robots, 3), and gives one of moderate numbers.
STEPS = [
    lambda a, b: a + b,
    lambda a, b: a - 2 * b,
    lambda a, b: a * np.tanh(b),
    lambda a, b: a / (1 + b**2),
    lambda a, b: np.where((a > 0.13) & ~(b <= -0.21) | (a < -0.93), a, -b),
    lambda a, b: np.sin(3 * a) + np.cos(b),
    lambda a, b: np.exp(-abs(a)) - np.log1p(b * b),
    lambda a, b: np.arctan2(a, 0.1 + b * b),
    lambda a, b: np.sqrt(1 + a * a) ** -1.5 + np.hypot(a, b),
    lambda a, b: np.clip(a, -0.3, abs(b)) + np.minimum(a, b),
    lambda a, b: np.cross(a, np.tanh(b)),
    lambda a, b: a @ MATRIX,
    lambda a, b: (MATRIX @ a.T).T,
    lambda a, b: np.einsum("ni,nj,jk->ni", np.tanh(a), np.tanh(b), MATRIX),
    lambda a, b: ((np.tanh(a)[:, :, None] * MATRIX) @ b[..., None])[..., 0],
    lambda a, b: a / (1 + np.linalg.norm(b, axis=1, keepdims=True)),
    lambda a, b: wide(a.sum(1) * np.tanh(b).prod(axis=-1) + b.max(1) - a.std(axis=1)),
    lambda a, b: np.concatenate([a, b], 1).reshape(len(a), 3, 2).mean(-1),
    lambda a, b: np.cumsum(a, 1)[:, ::-1] - np.roll(b, 1, axis=1),
    lambda a, b: np.column_stack([a[:, 2], b[:, [1, 0]]]),
    lambda a, b: np.sort(a) + np.take_along_axis(b, np.argmax(a + MATRIX[0], 1)[:, None], 1),
    lambda a, b: table(CLIP)[whole(a + 0.013)[:, 0]] + table(CLIP)[whole(b + 0.013) % 11, 1],
    lambda a, b: (a + 0.013) % 0.7 + (b + 0.013) // 0.6 * 0.1,
    lambda a, b: np.interp(a, [-1, 0, 0.3, 2], [1, -1, 0.5, 0]) * (b > 0.13),
    set_column,
]


def expression(seed, depth=4):
    rng = np.random.default_rng(seed)

    def grow(depth):
        if depth == 0:
            field = rng.choice(["qpos", "qvel"])
            return lambda view: getattr(view.sim, field)
        step, left, right = (
            STEPS[rng.integers(len(STEPS))],
            grow(depth - 1),
            grow(rng.integers(depth)),
        )
        return lambda view: step(left(view), right(view))

    return grow(depth)


def check(precision, count=30):
    """Returns the results for fixed states, whose bits should depend on nothing else."""
    from arm import make, reaching

    functions = {str(seed): expression(seed) for seed in range(count)}
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        envs = make(reaching(observations=functions), 37, precision=precision)
    assert envs.python_terms == ()
    envs.reset(seed=0)
    envs.set_state(*np.random.default_rng(2).uniform(-1, 1, (2, 37, 3)))
    fixed = envs.observation_flat
    for action in np.random.default_rng(3).uniform(-1, 1, (3, 37, 3)):
        envs.step(action)
        for name, function in functions.items():
            np.testing.assert_allclose(
                envs.observation[name], function(envs), 1e-11, 1e-11, err_msg=name
            )
    return fixed


if __name__ == "__main__":
    results = [check(precision) for precision in ("float32", "float64")]
    print(abreast._core.instruction_set(), hashlib.sha256(np.array(results).tobytes()).hexdigest())
