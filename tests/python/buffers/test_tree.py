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
