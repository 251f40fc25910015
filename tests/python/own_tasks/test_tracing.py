"""A traced function gives what NumPy gives."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from abreast import _core, terms
from abreast._tracing import Trace, UntraceableError
from abreast._tracing.elementwise import _RULES

SPECIAL = [0.0, -0.0, 1, -1, 0.5, -0.5, 1.5, 2.5, 2, -3, 8, np.inf, -np.inf, np.nan]
SPECIAL += [1e-310, 1e-200, -1e-20, 1e-9, 709.5, -745, 710.2, 2e6, -3e17, 1e300]


def traced(function, *arrays):
    trace = Trace(2)
    inputs = [trace.input(str(i), x.shape[1:]).astype(x.dtype) for i, x in enumerate(arrays)]
    result = function(*inputs)
    program = trace.finish({"value": result})
    rows = program.evaluate(len(arrays[0]), [arrays[int(port)] for port in program.inputs()])
    return rows["value"].reshape(-1, *result.shape[1:]), result.dtype


def test_random_expressions_equal_numpy_with_the_same_bits_on_every_instruction_set():
    digests = set()
    for target in _core.supported_instruction_sets():
        environment = {**os.environ, "ABREAST_SIMD": target}
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, sys.path))
        script = Path(__file__).with_name("expressions.py")
        name, digest = subprocess.check_output(
            [sys.executable, script], env=environment, text=True
        ).split()
        assert name == target
        digests.add(digest)
    assert len(digests) == 1


@pytest.mark.parametrize("ufunc", _RULES, ids=lambda ufunc: ufunc.__name__)
def test_a_ufunc_is_numpys_to_rounding_and_in_its_special_cases(ufunc):
    rng = np.random.default_rng(0)
    shape = (ufunc.nin, 3000)
    ordinary = rng.uniform(-1, 1, shape) * 10.0 ** rng.integers(-4, 3, shape)
    special = np.reshape(np.meshgrid(*[SPECIAL] * ufunc.nin), (ufunc.nin, -1))
    operands = np.concatenate([ordinary, special], axis=1)
    with np.errstate(all="ignore"):
        expected = ufunc(*operands)
    actual, dtype = traced(ufunc, *operands)
    assert dtype == expected.dtype
    # The two terms of a logaddexp can cancel.
    assert_allclose(actual, expected, rtol=2e-15, atol=3e-16 if ufunc is np.logaddexp else 1e-322)


A, B = np.random.default_rng(1).normal(size=(2, 19, 4, 3))
K = np.random.default_rng(2).integers(-4, 4, (19, 2))
FUNCTIONS = """
a ** 3 + b ** -2 + abs(a) ** 0.5 + 2.0 ** k[:, :1, None] + a ** 0
k // 3 + k % 3 + k ** 2 - abs(k) + np.sign(k)
(a > 0) + (b > 0)
(a > 0) ^ (b > 0)
np.logical_and(a, k[:, :1, None])
(a > 0).sum((1, 2))
(a > 0).any(-1) & np.all(b < 1, axis=2)
(a * 4).astype(int) / 3
a.astype(np.float32) * 0.1 + 1
(a * 3) % 1 + np.fmod(b * 9, 4) + np.divmod(a, 0.3)[0]
np.round(a, 1) + np.around(b * 100, -1) + a.round()
a.mean((1, 2)) + a.var(axis=(1, 2), ddof=1) + np.ptp(a, axis=1)[:, 0]
np.average(a, axis=1, weights=[1, 2, 3, 4])
np.count_nonzero(k, axis=1)
np.maximum.accumulate(a, axis=1) + np.cumprod(b, -1)
np.diff(a, 2, axis=1)
a.argmin(1) + np.argmax(b, axis=1)
np.linalg.norm(a, axis=(1, 2)) + np.linalg.norm(a[:, 0], 1, 1) + np.linalg.norm(b[:, 0], np.inf, -1)
np.linalg.norm(a, 3, axis=1, keepdims=True)
np.cross(a, [1, 2, 3]) + np.cross(a.mT, b.mT, axis=1).mT
a @ b.swapaxes(1, 2)
np.dot(a, np.arange(3.0)) + np.arange(3.0) @ b.transpose(0, 2, 1)
np.dot(a, np.ones((3, 5))) + np.tensordot(a, np.ones((4, 3, 5)))[:, None]
np.inner(a, np.ones((5, 3)))
np.einsum("...ij,...kj", a, b)
np.einsum("nii->n", a[:, :3]) + np.trace(b[:, :3], axis1=1, axis2=2)
np.outer(a[:, 0, 0], [1, 2])
a[:, [0, 2], [1, 1]] + b[..., None, 0][:, :2, 0]
a[:, np.array([True, False, True, False])]
a[np.arange(len(a)), k[:, 0]]
a[np.arange(len(a))[:, None], k, 1:]
a[np.arange(len(a)), k[:, 0], k[:, 1] % 3]
np.take(a, [2, 0], axis=2)
np.stack(list(a.T), axis=-1).swapaxes(0, 1)
np.hstack([a[:, 0], k, np.ones((len(a), 2))])
np.dstack(np.split(a, 2, axis=1))
np.tile(a, (1, 2, 1))[:, :4] + np.repeat(b, 2, 2)[..., 1:4] + np.flip(a, 1)
np.pad(a, ((0, 0), (1, 0), (0, 2)), constant_values=7) + np.pad(b, ((0, 0), (0, 1), (2, 0)), "edge")
np.append(a, b, axis=2) + np.full_like(a, 3, shape=(len(a), 4, 6))
np.select([a > 1, a > 0], [b, 2], -1)
np.nan_to_num(np.log(a) / (b > 0), posinf=5, neginf=-5)
np.isclose(a, b, atol=0.5)
np.searchsorted([-1, 0, 1], k, side="right") + np.searchsorted([-1, 0, 1], k)
np.polyval([1, -2, 3], a) + np.sinc(k)[:, :1, None]
table(np.arange(24).reshape(4, 6))[k] + table(np.eye(6)[:4] > 0)[k[:, :1], :]
table(np.arange(60.0).reshape(3, 4, 5))[:, k[:, 0], ::2].swapaxes(0, 1)
"""


@pytest.mark.parametrize("text", FUNCTIONS.strip().splitlines())
def test_a_function_of_arrays_is_numpys(text):
    function = eval(f"lambda a, b, k: {text}", {"np": np, "table": terms.table})
    if not hasattr(A, "mT"):
        function = eval(
            f"lambda a, b, k: {text.replace('.mT', '.swapaxes(-1, -2)')}", function.__globals__
        )
    with np.errstate(all="ignore"):
        expected = function(A, B, K)
    actual, dtype = traced(function, A, B, K)
    assert dtype == expected.dtype and actual.shape == expected.shape
    assert_allclose(actual, expected, rtol=1e-13, atol=1e-13)


def test_views_alias_and_copies_do_not():
    def edit(a):
        row, copy = a[:, 0], a[:, 1].copy()
        a *= 2
        copy -= 1
        a[a[:, 0, 0] > 0, 3] = [1, 2, 3]
        return np.stack([row, copy, a[:, 1], a[:, 3]], 1)

    assert_array_equal(traced(edit, A)[0], edit(A.copy()))


@pytest.mark.parametrize(
    "function",
    [
        lambda a: a - a.mean(0),
        lambda a: a / a.max(),
        lambda a: a - a[0],
        lambda a: np.roll(a, 1, axis=0),
        lambda a: a + np.arange(len(a))[:, None, None],
        lambda a: a[a > 0],
        lambda a: a.astype(np.uint8),
        lambda a: a.astype(int) & 1,
        lambda a: np.linalg.svd(a)[1],
        lambda a: a @ np.ones((3, 200)) @ np.ones((200, 200)),
    ],
)
def test_what_a_program_cannot_do_is_refused(function):
    with pytest.raises(UntraceableError):
        traced(function, A)


def test_the_rotation_helpers_are_mujocos():
    import mujoco

    rng = np.random.default_rng(3)
    p, q = (x / np.linalg.norm(x, axis=1, keepdims=True) for x in rng.normal(size=(2, 9, 4)))
    p[0] = 1, 0, 0, 0
    v = rng.normal(size=(9, 3))

    def theirs(function, size, *rows):
        results = np.zeros((9, size))
        for result, *given in zip(results, *rows, strict=True):
            function(result, *given)
        return results

    rotvec = theirs(mujoco.mju_quat2Vel, 3, p, np.ones(9))
    for helper, given, expected in [
        (terms.quat_mul, (p, q), theirs(mujoco.mju_mulQuat, 4, p, q)),
        (terms.quat_conjugate, (p,), theirs(mujoco.mju_negQuat, 4, p)),
        (terms.quat_apply, (p, v), theirs(mujoco.mju_rotVecQuat, 3, v, p)),
        (terms.quat_apply_inverse, (p, terms.quat_apply(p, v)), v),
        (terms.quat_to_rotvec, (p,), rotvec),
        (terms.quat_from_rotvec, (rotvec,), p * np.sign(p[:, :1])),
    ]:
        assert_allclose(helper(*given), expected, atol=1e-14)
        assert_allclose(traced(helper, *given)[0], expected, atol=1e-14)
