import copy
import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from gymnasium import spaces
from numpy.testing import assert_array_equal

from abreast import Layout, tree

SAMPLES = Path(__file__).parent / "samples"


def mixed_space():
    return spaces.Dict(
        [
            (
                "pose",
                spaces.Box(np.array([-np.inf, -0.1]), np.array([0.3, np.inf]), dtype=np.float64),
            ),
            ("image", spaces.Box(0, 255, (2, 2, 3), np.uint8)),
            ("mode", spaces.Tuple([spaces.Discrete(3, start=-1), spaces.MultiBinary(2)])),
            ("gears", spaces.MultiDiscrete([[2, 3], [4, 2]], start=[[0, 1], [-2, 0]])),
            (
                "flags",
                spaces.Dict([('é/"', spaces.Box(0, 1, (2,), bool)), ("none", spaces.Dict())]),
            ),
            ("gain", spaces.Box(-1, 1, (), np.float32)),
        ],
        seed=0,
    )


@pytest.fixture
def layout():
    arm = spaces.Dict([("angle", spaces.Box(-2, 2, (2, 2)))])
    return Layout(spaces.Dict([("speed", spaces.Box(-1, 1, (3,))), ("arm", arm)]))


def test_order_is_that_of_the_space(layout):
    assert layout.paths == (("speed",), ("arm", "angle"))
    assert layout.size == 7
    assert list(layout.space) == list(layout.unflatten(np.zeros(7))) == ["speed", "arm"]


@pytest.mark.parametrize("batch", [(), (1,), (4, 2), (0,)])
def test_every_view_of_a_buffer_shares_aligned_memory(layout, batch):
    buffer = layout.allocate(batch)
    assert buffer.flat.shape == (*batch, 7) and not buffer.flat.any()
    assert buffer.flat.size == 0 or buffer.flat.ctypes.data % 64 == 0
    buffer.tree["arm"]["angle"][..., 1, 0] = 5
    buffer.leaves["speed",][..., 0] = 3
    assert_array_equal(buffer.flat, np.broadcast_to([3, 0, 0, 0, 0, 5, 0], (*batch, 7)))


def test_mixed_dtypes_have_a_segment_each_and_a_read_only_cast():
    layout = Layout(mixed_space())
    buffer = layout.allocate(3)
    buffer.tree["image"][1, 0, 0, 1] = 9
    assert [leaf.dtype for leaf in tree.flatten(buffer.tree)] == [
        space.dtype for space in tree.flatten(mixed_space())
    ]
    assert buffer.segments[np.dtype(np.uint8)][1, 1] == buffer.flat[1, 3] == 9
    assert all(segment.ctypes.data % 64 == 0 for segment in buffer.segments.values())
    assert not buffer.flat.flags.writeable


def test_a_copied_buffer_keeps_its_views_together(layout):
    buffer = layout.allocate()
    buffer.flat[0] = 4
    for other in (copy.deepcopy(buffer), pickle.loads(pickle.dumps(buffer))):
        other.tree["speed"][1] = 2
        assert other.flat[:2].tolist() == [4, 2] and buffer.flat[1] == 0


@pytest.mark.parametrize("batch", [-1, (2, 1.5), 10**15, (2**40, 2**40)])
def test_an_impossible_batch_is_refused(layout, batch):
    with pytest.raises(ValueError, match=r"batch_shape|memory"):
        layout.allocate(batch)


def test_unflatten_gives_views_of_any_strided_array(layout):
    flat = np.zeros((14, 2)).T[:, ::-2]
    layout.unflatten(flat)["arm"]["angle"][1, 0, 1] = 1
    assert flat[1, 4] == 1


def test_one_hot_equals_gymnasium():
    space = mixed_space()
    del space["flags"].spaces["none"]  # Gymnasium cannot flatten an empty Dict.
    layout, samples = Layout(space), [space.sample() for _ in range(20)]
    expected = np.stack([spaces.flatten(space, sample) for sample in samples])
    batch = layout.map(lambda *rows: np.stack(rows), *samples)
    assert_array_equal(layout.flatten(batch, one_hot=True), expected, strict=True)
    assert_array_equal(layout.flatten(samples[0], one_hot=True), expected[0], strict=True)


def test_one_hot_refuses_a_choice_out_of_range_unless_it_clips():
    layout = Layout({"gear": spaces.Discrete(3)})
    with pytest.raises(ValueError, match="'gear': expected a value from 0 to 2, got -1"):
        layout.flatten({"gear": -1}, one_hot=True)
    assert layout.flatten({"gear": -1}, clip=True, one_hot=True).tolist() == [1, 0, 0]


def test_flattening_into_the_nests_own_memory_reads_before_it_writes():
    flat = np.arange(6.0)
    Layout({"a": flat[:3], "b": flat[:3]}).flatten({"a": flat[3:], "b": flat[2::-1]}, flat)
    assert flat.tolist() == [3, 4, 5, 2, 1, 0]


def test_lists_scalars_tensors_and_swapped_bytes_are_accepted(layout):
    import torch

    assert layout.flatten({"speed": [1, 2, 3], "arm": {"angle": torch.eye(2)}}).tolist() == [
        1,
        2,
        3,
        1,
        0,
        0,
        1,
    ]
    swapped = np.array([1.5, 2], np.dtype(float).newbyteorder())
    assert Layout((0, swapped)).flatten((7, swapped)).tolist() == [7, 1.5, 2]


@pytest.mark.parametrize("leaf", [spaces.Text(3), "text", np.zeros(2, complex), None])
def test_a_leaf_without_real_values_is_refused_by_path(leaf):
    with pytest.raises(ValueError, match="'a/0'"):
        Layout({"a": [leaf]})


def test_map_and_reduce_go_in_layout_order(layout):
    nest = {"arm": {"angle": 2}, "speed": 1}
    assert layout.map(lambda a, b: a + b, nest, nest) == {"speed": 2, "arm": {"angle": 4}}
    assert layout.reduce(lambda total, leaf: [*total, leaf], nest, []) == [1, 2]
    assert layout.reduce(max, nest) == 2


def test_a_layout_survives_json_and_pickle():
    space = mixed_space()
    space.spaces[7] = spaces.Box(-(2**63) + 1, 2**62 + 1, (1,), np.int64)
    layout = Layout(space)
    for other in (Layout.from_json(layout.to_json()), pickle.loads(pickle.dumps(layout))):
        assert other == layout and other.paths == layout.paths and other.space == space
        assert other.high[7][0] == 2**62 + 1
    assert Layout({"a": 0.0, "b": 0.0}) != Layout({"b": 0.0, "a": 0.0})


def test_the_stored_sample_still_loads():
    text = (SAMPLES / "layout-1.json").read_bytes()
    assert Layout.from_json(text) == Layout(mixed_space())
    assert Layout.from_json(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n")) == Layout(mixed_space())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text[:-9], "not a valid"),
        (lambda text: text.replace('"version":1', '"version":2'), "version 2"),
        (lambda text: text.replace("float32", "float31"), "float31"),
        (lambda text: text.replace("[3]", "[3000000,3000000]"), "'speed'.*2\\^40"),
        (lambda text: text.replace('"arm"', '"speed"'), "twice"),
        (lambda text: json.dumps([text]), "not a valid"),
        (lambda text: text.encode("utf-16"), "not a valid.*line 1, column 1"),
        (
            lambda text: (
                text[: text.index('"space"')]
                + '"version":1,"space":'
                + '{"kind":"tuple","items":[' * 10**5
                + "]}" * 10**5
                + "}"
            ),
            "too deeply",
        ),
    ],
)
def test_a_damaged_layout_is_refused_with_the_cause(layout, change, cause):
    with pytest.raises(ValueError, match=cause):
        Layout.from_json(change(layout.to_json()))


def test_views_cross_to_pytorch_and_jax_without_a_copy(layout):
    import jax
    import torch

    buffer = layout.allocate(4)
    torch.from_dlpack(buffer.tree["arm"]["angle"])[2, 1, 1] = 3
    layout.unflatten(torch.from_dlpack(buffer.flat))["speed"][0, 1] = 2
    assert buffer.flat[2, 6] == 3 and buffer.flat[0, 1] == 2
    crossed = jax.dlpack.from_dlpack(buffer.flat)
    assert crossed.unsafe_buffer_pointer() == buffer.flat.ctypes.data
    assert layout.unflatten(crossed)["arm"]["angle"][2, 1, 1] == 3


def test_importing_abreast_imports_no_framework():
    script = "import abreast, sys; assert not {'torch', 'jax'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
