"""Random spaces, strides and tails against element-by-element Python, on each instruction set."""

import itertools
import math
import os
import subprocess
import sys

import numpy as np
import pytest
from gymnasium import spaces

import abreast
from abreast import _core, tree

FLOATS = ["float16", "float32", "float64"]
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]


def random_box(rng):
    dtype = np.dtype(rng.choice(FLOATS * 3 + INTEGERS + ["bool"]))
    shape = [
        (),
        (0,),
        (rng.integers(1, 40),),
        (rng.integers(1, 5), rng.integers(1, 9)),
        (2, 3, 2),
        (300,),
    ][rng.choice(6, p=[0.1, 0.05, 0.5, 0.2, 0.12, 0.03])]
    if dtype.kind == "b":
        return spaces.Box(0, 1, shape, dtype)
    low, high = np.sort(random_values(rng, dtype, (2, *shape), special=False), axis=0)
    return spaces.Box(np.array(low), np.array(high), shape, dtype)


def random_space(rng, depth=0):
    if depth == 2 or rng.random() < 0.3 * depth + 0.1:
        return random_box(rng)
    items = [random_space(rng, depth + 1) for _ in range(rng.integers(1, 4))]
    if rng.random() < 0.3:
        return spaces.Tuple(items)
    return spaces.Dict(list(zip(rng.permutation(list("abc")).tolist(), items, strict=False)))


def random_values(rng, dtype, shape, special=True):
    if dtype.kind == "b":
        return rng.integers(2, size=shape).astype(dtype)
    if dtype.kind != "f":
        limits = np.iinfo(dtype)
        return rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    values = np.asarray(rng.normal(size=shape) * 10.0 ** rng.integers(-6, 4))
    if special:
        odd = rng.choice([np.nan, np.inf, -np.inf, -0.0], size=shape)
        values = np.where(rng.random(shape) < 0.1, odd, values)
    return values.astype(dtype)


def scattered(rng, values):
    """The same values, often with permuted, stretched and reversed axes, or misaligned."""
    if rng.random() < 0.4:
        return values
    order = rng.permutation(values.ndim)
    steps = rng.choice([1, 1, 2, -1, -3], size=values.ndim)
    shape = [values.shape[axis] * abs(step) for axis, step in zip(order, steps, strict=True)]
    raw = np.zeros(math.prod(shape) * values.itemsize + 1, np.uint8)
    room = np.ndarray(shape, values.dtype, raw, rng.integers(2))
    view = room[(..., *(slice(None, None, step) for step in steps))].transpose(np.argsort(order))
    view[...] = values
    return view


def cast(value, dtype):
    if dtype.kind == "b":
        return value != 0
    if dtype.kind == "f":
        exact = np.array(value, None if isinstance(value, float) else type_for(value))
        return exact.astype(dtype)[()]
    limits = np.iinfo(dtype)
    return 0 if value != value else int(max(min(value, limits.max), limits.min))


def type_for(integer):
    return np.int64 if integer < 0 else np.uint64


def scalar(value, low, high, clip, normalize):
    if clip:
        value = low if value < low else high if value > high else value
    if not normalize:
        return value
    value, low, high = float(value), float(low), float(high)
    centre = low / 2 + high / 2
    return (value - centre) / max(high - centre, centre - low) if low < high else value


def columns_of(space, nest, batch):
    """For each row of the batch, a (value, low, high) of Python numbers for each element."""
    pairs = list(zip(tree.flatten(space), tree.flatten(nest), strict=True))
    return [
        [
            element
            for box, leaf in pairs
            for element in zip(
                *(np.ravel(each).tolist() for each in (leaf[row], box.low, box.high)), strict=True
            )
        ]
        for row in np.ndindex(batch)
    ]


def assert_same_bits(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    assert np.array_equal(actual != actual, expected != expected)
    assert actual[actual == actual].tobytes() == expected[expected == expected].tobytes()


def check_one_case(seed):
    rng = np.random.default_rng(seed)
    space = random_space(rng)
    layout = abreast.Layout(space)
    batch = [(), (1,), (3,), (2, 2), (0,), (100,)][
        rng.choice(6, p=[0.3, 0.1, 0.3, 0.2, 0.05, 0.05])
    ]
    nest = layout.map(
        lambda box: scattered(rng, random_values(rng, box.dtype, batch + box.shape)), space
    )
    rows = columns_of(space, nest, batch)
    clip, normalize = rng.random() < 0.6, rng.random() < 0.3
    dtype = np.dtype(rng.choice(FLOATS if normalize else FLOATS * 3 + INTEGERS + ["bool"]))
    exact = [[scalar(*element, clip, normalize) for element in row] for row in rows]
    expected = np.array([[cast(value, dtype) for value in row] for row in exact], dtype)
    expected = expected.reshape(*batch, layout.size)

    out = scattered(rng, np.ones_like(expected))
    layout.flatten(nest, out, clip, normalize=normalize, ignore_unbounded=True, lossy=True)
    assert_same_bits(out, expected)

    inside = all(low <= value <= high for row in rows for value, low, high in row)
    assert abreast.spaces.contains(nest, layout) == inside

    back = layout.map(lambda leaf: scattered(rng, np.zeros_like(leaf)), nest)
    layout.unflatten(out, back, lossy=True)
    for view, leaf in zip(tree.flatten(layout.unflatten(out)), tree.flatten(back), strict=True):
        values = [cast(value, leaf.dtype) for value in view.ravel().tolist()]
        assert_same_bits(leaf, np.array(values, leaf.dtype).reshape(leaf.shape))

    if not normalize:
        pairs = zip(itertools.chain(*exact), expected.ravel().tolist(), strict=True)
        rounds = lambda value: isinstance(value, float) and dtype.kind == "f"  # noqa: E731
        if all(rounds(value) or value == stored for value, stored in pairs):
            assert_same_bits(layout.flatten(nest, clip=clip, dtype=dtype), expected)
        else:
            with pytest.raises(ValueError, match="exactly"):
                layout.flatten(nest, clip=clip, dtype=dtype)


@pytest.mark.parametrize("name", _core.supported_instruction_sets())
def test_results_equal_the_scalar_reference_bit_for_bit(name):
    # A process chooses its instruction set once.
    result = subprocess.run(
        [sys.executable, __file__],
        env={**os.environ, "ABREAST_SIMD": name},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout[-20:] + result.stderr
    assert result.stdout.split()[-1] == name


def test_float16_converts_as_numpy_does_for_every_value_and_tie():
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    with np.errstate(all="ignore"):
        assert_same_bits(
            abreast.Layout(halves).flatten(halves, dtype=np.float64), halves.astype(np.float64)
        )
        finite = np.sort(halves[np.isfinite(halves)].astype(np.float64))
        ties = np.append((finite[1:] + finite[:-1]) / 2, [65520, -65520])
        values = np.concatenate([ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf)])
        assert_same_bits(
            abreast.Layout(values).flatten(values, dtype=np.float16), values.astype(np.float16)
        )


if __name__ == "__main__":
    with np.errstate(over="ignore"):
        for case in range(600):
            print(case)
            check_one_case(case)
    print(_core.instruction_set())
