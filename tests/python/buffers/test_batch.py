import copy
import pickle

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal

from abreast import Batch, Layout


@pytest.fixture
def batch():
    return Batch(act=np.arange(5), obs={"x": np.arange(10.0).reshape(5, 2)}, info={}, mask=None)


def test_construction_makes_arrays_and_nested_batches():
    array = np.zeros(2)
    batch = Batch({"a": 4, "b": array}, rows=[{"x": 1}, {"x": 2}], text="hi", names=["a", 1])
    assert batch.a.shape == () and batch["b"] is array and batch.rows.x.tolist() == [1, 2]
    assert batch.text == "hi" and batch.names.tolist() == ["a", 1]
    assert Batch(b=array, copy=True).b is not array
    assert Batch(ragged=[np.ones(1), np.ones(2)]).ragged.shape == (2,)
    assert Batch([{"s": "x"}, {"s": "long"}]).s.tolist() == ["x", "long"]
    with pytest.raises(ValueError, match="strings"):
        Batch({1: 2})


def test_keys_are_set_read_and_removed_like_a_dicts(batch):
    batch.update({"a": [1]}, b={"c": 2})
    batch.d, batch["e"] = [3], 4
    del batch["mask"], batch.info
    assert list(batch.keys()) == ["act", "obs", "a", "b", "d", "e"] and "d" in batch
    assert batch.pop("b").c == 2 and batch.get("b", 7) == 7 and not hasattr(batch, "b")
    assert type(batch.to_dict()["obs"]) is dict


def test_a_key_may_have_a_methods_name():
    batch = Batch(values=[1.0], items=[2], keys=[3], update=[4], inner={"to_dict": [5]})
    assert Batch(Batch.cat([batch, batch]))[1].values == 1
    assert Layout(batch).flatten(batch).tolist() == [1, 2, 3, 4, 5]
    assert batch.to_dict()["inner"]["to_dict"] == [5]


@pytest.mark.parametrize(
    "index",
    [
        2,
        -1,
        slice(1, None, 2),
        [4, 0],
        [],
        np.array([[1], [-2]]),
        np.int32([1]),
        np.arange(5) > 2,
        [True] * 5,
    ],
)
def test_rows_are_indexed_as_numpy_indexes_each_leaf(batch, index):
    batch.strided = np.arange(20).reshape(4, 5).T
    batch.columns, batch.objects = np.arange(20).reshape(5, 4)[::-1, 1:3], list("abcde")
    rows = batch[index]
    for name in ("act", "strided", "columns", "objects"):
        assert_array_equal(rows[name], batch[name][index], strict=True)
    assert_array_equal(rows.obs.x, batch.obs.x[index], strict=True)
    assert rows.mask is None and rows.info == Batch()


def test_length_shape_and_iteration(batch):
    assert (len(batch), batch.shape, batch.obs.shape, len(Batch())) == (5, [5], [5, 2], 0)
    assert [row.act for row in batch] == [0, 1, 2, 3, 4]
    assert batch[0] and not batch[:0] and not Batch()
    with pytest.raises(TypeError, match="'act' is a scalar"):
        len(batch[0])
    for bad in (lambda: batch[5], lambda: batch[[5]], lambda: Batch(text="abc")[0]):
        with pytest.raises(IndexError):
            bad()


def test_rows_are_assigned_by_key(batch):
    batch[[0, 1]] = batch[[4, 3]]
    batch[2] = {"mask": None, "info": {}, "obs": {"x": torch.ones(2)}, "act": 9}
    assert batch.act.tolist() == [4, 3, 9, 3, 4] and batch.obs.x[:3, 0].tolist() == [8, 6, 1]


def test_assigning_a_batch_its_own_views_moves_every_leaf(batch):
    batch[1:] = batch[:-1]
    assert batch.act.tolist() == [0, 0, 1, 2, 3] and batch.obs.x[4, 0] == 6


@pytest.mark.parametrize("as_tensors", [False, True])
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"a": 1}, "'b' is missing"),
        ({"a": 1, "b": [1, 2], "c": 3}, "'c' is extra"),
        ({"a": 1, "b": [1, 2, 3]}, r"'b': expected shape \(2,\), got \(3,\)"),
        ({"a": 1, "b": [1, 300]}, "'b': uint8 cannot hold the value 300"),
        ({"a": 1, "b": None}, "'b': expected numbers"),
    ],
)
def test_a_bad_row_is_named_and_writes_nothing(row, message, as_tensors):
    batch = Batch(a=np.zeros(3), b=np.zeros((3, 2), np.uint8))
    if as_tensors:
        batch.to_torch()
    with pytest.raises(ValueError, match=message):
        batch[0] = row
    assert not batch.a.any()


def test_stack_and_cat_undo_iteration_and_split(batch):
    assert Batch.cat([Batch(), *batch.split(2, shuffle=False)]) == batch
    assert Batch.stack(list(batch)).obs == batch.obs
    assert Batch.stack([batch.obs, batch.obs.to_dict()], axis=1).x.shape == (5, 2, 2)
    batch.cat_(batch)
    assert len(batch) == 10
    with pytest.raises(ValueError, match=r"'a/b': cannot join the shapes \[\(1,\), \(2,\)\]"):
        Batch.stack([{"a": {"b": [1]}}, {"a": {"b": [1, 2]}}])


def test_split_shuffles_all_leaves_alike_and_can_merge_the_last(batch):
    parts = list(batch.split(2, merge_last=True, rng=np.random.default_rng(0)))
    joined = Batch.cat(parts)
    assert [len(part) for part in parts] == [2, 3]
    assert joined.act.tolist() != sorted(joined.act) == [0, 1, 2, 3, 4]
    assert_array_equal(joined.obs.x[:, 0], 2 * joined.act)
    assert [len(part) for size in (-1, 9) for part in batch.split(size)] == [5, 5]


def test_arithmetic_is_leafwise_and_only_in_place_when_asked(batch):
    result = (np.float64(2) * batch + batch - 1) / 2
    assert_array_equal(result.obs.x, (3 * batch.obs.x - 1) / 2)
    assert (1 - batch).act[4] == -3 and (-batch).act[4] == -4 and batch.act[4] == 4
    array = batch.act
    batch *= batch
    assert array[4] == 16


def test_arithmetic_in_place_that_fails_changes_no_leaf():
    batch = Batch(real=[4.0], whole=[3])
    with pytest.raises(ValueError, match="'whole'"):
        batch /= 2
    assert batch.real == 4


def test_a_batch_pickles_and_prints(batch):
    assert pickle.loads(pickle.dumps(batch)) == copy.deepcopy(batch) == batch != batch + 1
    stored = b"cabreast\nBatch\n)R(I1\n(dVa\nVtext\nstb."  # Version 1, in pickle's text protocol.
    assert pickle.loads(stored) == Batch(a="text")
    assert repr(Batch(a=[1], b={"c": None})) == (
        "Batch(\n    a: array([1]),\n    b: Batch(\n        c: None,\n    ),\n)"
    )


def test_the_round_trip_through_pytorch_keeps_memory_and_dtype():
    batch = Batch(a=np.ones(3), b={"c": np.ones((2, 4), np.float32)[:, ::2], "d": torch.ones(1)})
    addresses = batch.a.ctypes.data, batch.b.c.ctypes.data, batch.b.d.data_ptr()
    assert batch.to_torch() is batch and batch.b.c.dtype == torch.float32
    assert batch.to_numpy() is batch and batch.a.dtype == np.float64
    assert (batch.a.ctypes.data, batch.b.c.ctypes.data, batch.b.d.ctypes.data) == addresses
    assert batch.to_torch(dtype=torch.float16).b.c.dtype == torch.float16


def test_scalars_become_tensors_even_when_put_straight_into_the_dict():
    batch = Batch(inner={}, names=["a"], backwards=np.arange(3)[::-1])
    batch.inner.__dict__.update(i=1, f=0.5, b=True, n=np.float32(2))
    dtypes = [leaf.dtype for leaf in batch.to_torch().inner.values()]
    assert dtypes == [torch.int64, torch.float64, torch.bool, torch.float32]
    assert batch.names[0] == "a" and batch.backwards.tolist() == [2, 1, 0]


def test_arrays_and_tensors_mix():
    weight = torch.ones(2, requires_grad=True)
    batch = Batch(a=np.ones(2), t=weight * 2)
    joined = Batch.cat([batch, Batch(a=np.zeros(1), t=np.zeros(1, np.float32))])
    joined[[0, 2]].t.sum().backward()
    assert weight.grad.tolist() == [2, 0] and isinstance(joined.a, np.ndarray)
    assert (batch + Batch(a=torch.ones(2), t=np.ones(2))).to_numpy().t.tolist() == [3, 3]


def test_a_tensor_of_one_index_keeps_the_batch_axis(batch):
    assert batch[torch.tensor([3])].obs.x.shape == (1, 2)
    batch[torch.tensor([0])] = batch[[3]]
    assert batch.act[0] == 3


@pytest.mark.parametrize("make", [np.array, torch.tensor])
def test_joining_with_floats_never_rounds_an_integer(make):
    assert Batch.cat([{"id": make([3])}, {"id": make([0.5])}]).id.tolist() == [3, 0.5]
    with pytest.raises(ValueError, match=r"'id'.*exactly"):
        Batch.cat([{"id": make([2**53 + 1])}, {"id": make([0.5])}])


def test_batch_is_a_keyword_of_update_and_a_key_of_the_constructor():
    batch = Batch(batch=1)
    batch.update(batch={"a": 2}, b=3)
    assert batch == Batch({"batch": 1, "a": 2, "b": 3})


def test_emptying_zeroes_rows_or_changes_nothing():
    batch = Batch(a=np.ones(3), inner={"t": torch.ones(3), "names": ["a", "b", "c"]}, gap=None)
    emptied = Batch.empty(batch, [0, 2])
    assert emptied.a.tolist() == emptied.inner.t.tolist() == [0, 1, 0]
    assert emptied.inner.names.tolist() == [None, "b", None]
    assert batch.a.all() and batch.inner.t.all()
    assert Batch.empty(batch[1]) == Batch(a=0, inner={"t": 0, "names": None}, gap=None)

    batch.short = np.ones(1)
    with pytest.raises(IndexError):
        batch.empty_(2)
    batch.short.flags.writeable = False
    with pytest.raises(ValueError, match="'short': the array is read-only"):
        batch.empty_()
    del batch["short"]
    assert batch.a.all() and batch.empty_() is batch and not batch.a.any()


def test_a_transform_of_the_values_gives_another_batch_unless_in_place(batch):
    doubled = batch.apply_values_transform(lambda leaf: 2 * leaf)
    assert doubled == batch * 2 != batch and list(doubled.get_keys()) == list(batch.keys())
    batch.apply_values_transform(lambda leaf: 2 * leaf, inplace=True)
    assert batch == doubled


@pytest.mark.parametrize("dtype", [np.float32, "cpu"])
def test_to_torch_refuses_what_is_no_dtype_of_pytorch(batch, dtype):
    with pytest.raises(ValueError, match="dtype must be PyTorch's"):
        batch.to_torch(dtype)


def test_the_documented_differences_from_tianshou():
    ones = np.ones(2)
    assert Batch(a=ones, b=[np.nan]) == Batch(a=torch.ones(2, dtype=torch.int8), b=[np.nan])
    assert (Batch(a=ones) + [1, 2]).a.tolist() == [2, 3]  # noqa: RUF005
    assert Batch(a=[1], b=[2]) + Batch(b=[20], a=[10]) == Batch(a=[11], b=[22])
    assert Batch(a=[np.ones((2, 1)), np.ones((2, 2))]).a[1].shape == (2, 2)
    assert torch.is_tensor(Batch.cat([Batch(a=ones), Batch(a=torch.ones(1))]).a)
    with pytest.raises(ValueError, match="shape"):
        Batch.stack([Batch(a=ones), Batch(a=ones[:1])])
