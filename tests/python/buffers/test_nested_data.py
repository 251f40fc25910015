"""Faults that people have met with nested data elsewhere."""

import json
import pickle
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from gymnasium.spaces import Box, Dict
from numpy.testing import assert_allclose, assert_array_equal

from abreast import Batch, Layout, RunningMoments, spaces

SPACE = Dict([("wide", Box(-10, 10, (2,))), ("arm", Dict([("narrow", Box(-1, 1, (2,)))]))])


def nest(wide=(5, -50), narrow=(5, -0.5)):
    return {"wide": np.float32(wide), "arm": {"narrow": np.float32(narrow)}}


def test_keys_in_another_order_meet_their_own_bounds():
    layout, reordered = Layout(SPACE), dict(reversed(nest().items()))
    assert layout.flatten(reordered, clip=True).tolist() == [5, -10, 1, -0.5]
    for clipped in (spaces.clip(reordered, SPACE), spaces.build_clip(reordered, SPACE)()):
        assert list(clipped) == ["wide", "arm"]
        assert layout.flatten(clipped).tolist() == [5, -10, 1, -0.5]
    assert spaces.build_contains(dict(reversed(nest((5, 5), (1, 1)).items())), SPACE)()
    out = nest()
    spaces.build_normalize(SPACE, out)(reordered)
    assert layout.flatten(out).tolist() == [0.5, -5, 5, -0.5]
    spaces.copyto(out, reordered)
    assert layout.flatten(out).tolist() == [5, -50, 5, -0.5]


@pytest.mark.parametrize(
    ("arm", "message"),
    [
        ({}, r"'arm/narrow' is missing: expected keys \['narrow'\], got \[\]"),
        ({"narrow": np.ones(2), "more": 1}, "'arm/more' is extra"),
        ({"narrow": np.ones(3)}, r"'arm/narrow': expected shape \(2,\), got \(3,\)"),
        ({"narrow": np.ones(1)}, r"'arm/narrow': expected shape \(2,\), got \(1,\)"),
        ({"narrow": np.ones((1, 2))}, r"'arm/narrow': expected shape \(2,\), got \(1, 2\)"),
        ({"narrow": np.array(["a", "b"])}, "'arm/narrow': expected booleans"),
        (np.ones(2), "'arm': expected a mapping"),
    ],
)
def test_a_mismatch_names_the_leaf_and_writes_nothing(arm, message):
    layout, bad = Layout(SPACE), {"wide": np.ones(2), "arm": arm}
    out = layout.allocate()
    for attempt in (
        lambda: layout.flatten(bad, out.flat),
        lambda: spaces.copyto(out.tree, bad),
        lambda: spaces.build_copyto(out.tree)(bad),
        lambda: spaces.build_normalize(SPACE, out.tree)(bad),
        lambda: spaces.clip(bad, SPACE),
        lambda: spaces.contains(bad, SPACE),
    ):
        with pytest.raises(ValueError, match=message):
            attempt()
    assert not out.flat.any()


def test_a_short_or_read_only_destination_is_refused():
    out = np.zeros(3)
    for attempt in (Layout(SPACE).flatten, spaces.build_flatten):
        with pytest.raises(ValueError, match=r"4 values.*\(3,\).*'arm/narrow'"):
            attempt(nest(), out)
        with pytest.raises(ValueError, match="read-only"):
            attempt(nest(), np.broadcast_to(0.0, 4))
    assert not out.any()


@pytest.mark.parametrize(
    "leaf",
    [
        np.array(3.0),
        np.zeros((2, 0)),
        np.asfortranarray(np.arange(24.0).reshape(2, 3, 4)),
        np.arange(48.0).reshape(6, 8)[::2, 1::3],
        np.arange(12.0).reshape(3, 4)[::-1, ::-1],
        np.broadcast_to(np.arange(3.0), (2, 3)),
    ],
)
def test_any_strides_flatten_in_logical_c_order(leaf):
    data, expected = (leaf, np.ones(1)), [*leaf.ravel(), 1]
    out = np.empty(len(expected), np.float32)
    spaces.build_flatten(data, out)()
    assert out.tolist() == Layout(data).flatten(data).tolist() == expected


@pytest.mark.parametrize(
    ("value", "dtype", "nearest"),
    [
        (2**24 + 1, np.float32, 2**24),
        (2**53 + 1, np.float64, 2**53),
        (2**63 - 1, np.float64, 2**63),
        (300, np.uint8, 255),
        (-1, np.uint64, 0),
        (1.5, np.int32, 1),
    ],
)
def test_an_integer_is_never_changed_unless_asked(value, dtype, nearest):
    data, out = {"first": np.array([1]), "count": np.array([1])}, np.zeros(2, dtype)
    data["count"] = data["count"].astype(type(value))
    bound = spaces.build_flatten(data, out)
    data["count"][0] = value
    for attempt in (bound, lambda: Layout(data).flatten(data, out)):
        with pytest.raises(ValueError, match=f"'count'.*{value} exactly"):
            attempt()
    assert not out.any()
    assert Layout(data).flatten(data, out, lossy=True).tolist() == [1, nearest]


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_nan_stays_nan_through_clip_in_body_and_tail(dtype):
    for size in range(1, 40):
        box, rows = Box(-1, 1, (size,), dtype), np.where(np.eye(size), np.nan, 2).astype(dtype)
        expected = np.where(np.eye(size), np.nan, 1)
        assert_array_equal(Layout(box).flatten(rows, clip=True), expected)
        assert_array_equal(spaces.clip(rows, box), expected)
        assert not spaces.contains(expected[-1], box)


@pytest.mark.parametrize(("high", "cause"), [(np.inf, "infinite"), (2, "equal")])
def test_bounds_without_a_scale_are_refused_when_built_unless_passed_through(high, cause):
    space = Dict(x=Box(np.float32([0, 2]), np.float32([4, high])))
    data, out = {"x": np.float32([3, 7])}, spaces.zeros(space)
    with pytest.raises(ValueError, match=f"'x': element 1 .* {cause} bounds"):
        spaces.build_normalize(space, out)
    spaces.build_normalize(space, out, data, ignore_unbounded=True)()
    assert out["x"].tolist() == [0.5, 7]


def test_the_widest_finite_bounds_normalise():
    most = np.finfo(np.float64).max
    layout = Layout(Box(-most, most, (2,), np.float64))
    assert layout.flatten([most, -most / 2], normalize=True).tolist() == [1, -0.5]


def test_running_statistics_stay_accurate_at_a_count_of_1e12():
    moments = RunningMoments.from_json(
        (Path(__file__).parent / "samples/moments-1.json").read_text()
    )
    assert (moments.count, moments.mean[0], moments.variance[0]) == (1e12, 1000, 4)
    moments.frozen = False
    for _ in range(100):
        moments.update(np.tile(np.float32([3000, 0.5]), (1000, 1)))
    share = Fraction(10**5, 10**12 + 10**5)
    assert moments.count == 1e12 + 1e5
    assert_allclose(moments.mean, [float(1000 + 2000 * share), 0.5], rtol=1e-14)
    assert_allclose(moments.variance, [float((1 - share) * (4 + 2000**2 * share)), 0], rtol=1e-12)


def test_running_statistics_are_exact_on_a_constant_channel_and_accurate_far_from_zero():
    rows = np.random.default_rng(0).normal([1e9, 0.1], [1, 0], (3000, 2))
    moments = RunningMoments(2)
    for part in np.split(rows, [1, 8, 1000]):
        moments.update(part)
    assert (moments.mean[1], moments.variance[1]) == (0.1, 0)
    assert_allclose(moments.variance[0], (rows[:, 0] - 1e9).var(), rtol=1e-6)


def test_running_statistics_are_saved_exactly_and_frozen_on_load():
    with pytest.raises(ValueError, match="size must be a whole number"):
        RunningMoments((3,))
    moments = RunningMoments(3)
    moments.update(np.random.default_rng(0).normal(size=(2, 5, 3)))
    loaded = RunningMoments.from_json(moments.to_json())
    loaded.update(np.ones(3))
    assert loaded.frozen and loaded.count == 10
    assert_array_equal([loaded.mean, loaded.variance], [moments.mean, moments.variance])
    assert not pickle.loads(pickle.dumps(moments)).frozen
    with pytest.raises(ValueError, match="variances"):
        RunningMoments.from_json(json.dumps(json.loads(moments.to_json()) | {"variance": [1]}))


def test_running_statistics_refuse_nan_and_stay_clean():
    moments = RunningMoments(2)
    with pytest.raises(ValueError, match=r"NaN or infinite at \[1, 0\]"):
        moments.update([[1, 2], [np.nan, 3]])
    assert moments.count == 0 and moments.mean.tolist() == [0, 0]


@pytest.mark.parametrize("join", [Batch.stack, Batch.cat])
def test_joining_different_keys_needs_padding_to_be_asked_for(join):
    items = [Batch(a=[1], info={}), Batch(a=[2], info={"cost": [0.5], "name": ["x"]})]
    with pytest.raises(ValueError, match=r"item 1, 'info/cost' is extra.*pad=True"):
        join(items)
    joined = join(items, pad=True)
    assert joined.info.cost.ravel().tolist() == [0, 0.5]
    assert joined.info.name.ravel().tolist() == [None, "x"]


def test_a_batch_of_one_is_never_squeezed():
    layout = Layout({"x": Box(0, 1, (1,)), "y": Box(0, 1, ())})
    data = {"x": np.ones((1, 1)), "y": np.ones(1)}
    assert layout.flatten(data).shape == layout.allocate(1).flat.shape == (1, 2)
    assert (
        layout.unflatten(np.ones((1, 2)))["y"].shape == spaces.clip(data, layout)["y"].shape == (1,)
    )
    with pytest.raises(ValueError, match=r"destination of shape \(1, 1\), got \(1,\)"):
        layout.flatten(data, np.empty(2))
    assert Batch([{"x": [1]}])[[0]].x.shape == next(Batch(data).split(1)).x.shape == (1, 1)
