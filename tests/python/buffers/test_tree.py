from collections import OrderedDict, defaultdict, namedtuple

import numpy as np
import pytest
from gymnasium import spaces

from abreast import Batch, tree

NEST = {"z": [1, "text", None], "a": {"q": (2, 3)}, "empty": {}}


def test_leaves_come_in_the_mappings_own_order():
    assert tree.flatten(NEST) == (1, "text", None, 2, 3)
    assert tree.flatten_with_path(NEST)[3] == (("a", "q", 0), 2)
    assert tree.flatten_with_path(5) == (((), 5),)


def test_flatten_up_to_stops_at_the_shallow_leaves_and_matches_by_key():
    assert tree.flatten_up_to({"a": 0, "empty": 0, "z": 0}, NEST) == (NEST["a"], {}, NEST["z"])


def test_unflatten_as_keeps_each_branchs_type():
    point = namedtuple("point", "x y")
    like = OrderedDict(b=point(0, [0]), a=defaultdict(list, c=0), d=Batch(values=0))
    result = tree.unflatten_as(like, iter([1, 2, 3, 4]))
    assert type(result) is OrderedDict and result["b"].y == [2] and result["d"].values == 4
    assert result["a"].default_factory is list
    with pytest.raises(ValueError, match="expected 4 leaves, got 5"):
        tree.unflatten_as(like, range(5))


def test_map_structure_matches_by_key():
    assert tree.map_structure(np.subtract, {"a": 1, "b": 5}, {"b": 2, "a": 1}) == {"a": 0, "b": 3}
    with pytest.raises(ValueError, match="'a': expected 2 items, got 1"):
        tree.map_structure(np.add, {"a": [1, 2]}, {"a": [1]})


def test_spaces_are_nests_too():
    space = spaces.Dict([("b", spaces.Tuple([spaces.Discrete(2)])), ("a", spaces.MultiBinary(3))])
    assert tree.map_structure(lambda leaf: leaf.shape, space) == {"b": ((),), "a": (3,)}
    same = tree.map_structure(lambda leaf: leaf, space)
    assert same == space and list(same) == ["b", "a"]


def test_a_nest_that_contains_itself_is_refused():
    loop = []
    loop.append(loop)
    with pytest.raises(ValueError, match="at most 64 deep"):
        tree.flatten(loop)


def test_batch_and_unbatch_are_views_and_undo_each_other():
    nest = {"a": np.ones((1, 2)), "b": (np.float32(2), None, 3)}
    batched = tree.batch(nest)
    assert tree.map_structure(np.shape, batched) == {"a": (1, 1, 2), "b": ((1,), (), (1,))}
    back = tree.unbatch(batched)
    assert np.shares_memory(back["a"], nest["a"])
    assert (back["a"].shape, back["b"]) == ((1, 2), (2, None, 3))
    assert tree.unbatch(()) == ()


def test_stack_matches_by_key_and_unstack_undoes_it():
    stacked = tree.stack([{"a": np.zeros(2), "b": [1, None]}, {"b": [2, None], "a": np.ones(2)}])
    assert (stacked["a"].tolist(), stacked["b"][0].tolist()) == ([[0, 0], [1, 1]], [1, 2])
    rows = tree.unstack(stacked)
    assert [row["b"] for row in rows] == [[1, None], [2, None]]
    assert np.shares_memory(rows[1]["a"], stacked["a"])


@pytest.mark.parametrize(
    ("function", "argument", "message"),
    [
        (tree.unbatch, {"a": np.ones((2, 1))}, "'a'.*length 1"),
        (tree.unstack, {"a": np.ones(2), "b": np.ones(3)}, "'b'.*length 2"),
        (tree.unstack, {}, "no arrays"),
        (tree.stack, [], "at least one"),
        (tree.stack, [{"a": 1}, {"b": 1}], "'a' is missing"),
        (tree.stack, [{"a": 1}, {"a": {"b": 1}}], "'a'"),
        (tree.stack, [{"a": np.ones(2)}, {"a": np.ones(3)}], "'a'.*one shape"),
        (tree.stack, [{"a": 2**60 + 1}, {"a": 0.5}], "'a'.*exactly"),
    ],
)
def test_batching_never_guesses(function, argument, message):
    with pytest.raises(ValueError, match=message):
        function(argument)
