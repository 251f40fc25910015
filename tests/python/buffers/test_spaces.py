import operator

import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiDiscrete

from abreast import spaces, tree

SPACE = Dict([("b", Box(-1, 3, (2,), np.float64)), ("a", Box(1, 5, (1,), np.float64))])


def data():
    return {"b": np.array([5.0, -7]), "a": np.array([2.0])}


def values(nest):
    return [value for leaf in tree.flatten(nest) for value in np.ravel(leaf).tolist()]


def test_zeros_are_moved_into_the_bounds_unless_told_not_to():
    space = Dict([*SPACE.items(), ("gear", Discrete(3, start=2))])
    assert values(spaces.zeros(space)) == [0, 0, 1, 2] and space.contains(spaces.zeros(space))
    plain = spaces.zeros(space, np.float32, enforce_bounds=False)
    assert values(plain) == [0] * 4 and plain["gear"].dtype == np.float32


def test_fill_sets_every_leaf_or_none():
    nest = {"a": np.zeros(2), "b": (np.zeros((), np.uint8),)}
    spaces.fill(nest, 3)
    with pytest.raises(ValueError, match="'b/0'"):
        spaces.fill(nest, np.nan)
    assert values(nest) == [3, 3, 3]


def test_copyto_takes_either_side_as_a_sequence_of_leaves():
    nest, leaves = spaces.zeros(SPACE), [np.zeros(2), np.zeros(1)]
    spaces.copyto(nest, tree.flatten(data()))
    spaces.copyto(leaves, data())
    assert values(nest) == values(leaves) == [5, -7, 2]


def test_clip_returns_new_arrays_each_time():
    nest = data()
    clip = spaces.build_clip(nest, SPACE)
    first = clip()
    nest["a"][0] = 9
    assert (values(first), values(clip()), values(nest)) == ([3, -1, 2], [3, -1, 5], [5, -7, 9])


def test_discrete_bounds_are_their_first_and_last_choice():
    space = MultiDiscrete([2, 3], start=[0, 5])
    assert spaces.clip(np.array([2, 0]), space).tolist() == [1, 5]
    assert spaces.contains([1, 7], space) and not spaces.contains([1, 8], space)


@pytest.mark.parametrize(
    ("value", "tolerances", "inside"),
    [
        (5.05, (0, 0), False),
        (5.05, (0.1, 0), True),
        (5.35, (0.1, 0.1), True),
        (0.55, (0.1, 0.1), False),
    ],
)
def test_contains_allows_the_larger_tolerance(value, tolerances, inside):
    nest = spaces.zeros(SPACE)
    check = spaces.build_contains(nest, SPACE, *tolerances)
    nest["a"][0] = value
    assert check() is spaces.contains(nest, SPACE, *tolerances) is inside


def test_a_relative_tolerance_leaves_a_one_sided_bound_in_force():
    assert not spaces.contains([-1.0], Box(0, np.inf, (1,)), tol_rel=0.1)


def test_build_flatten_sees_later_values_and_keeps_its_arrays_alive():
    nest, out = data(), np.zeros(3)
    flatten = spaces.build_flatten(nest, out)
    nest["a"][0] = 8
    nest.clear()
    flatten()
    assert out.tolist() == [5, -7, 8]


def test_build_flatten_runs_backwards_and_in_fortran_order():
    nest = {"m": np.zeros((2, 2)).T, "n": np.zeros((), int)}
    spaces.build_flatten(nest)(np.arange(5.0))
    assert values(nest) == [0, 1, 2, 3, 4]
    out = np.zeros(5)
    spaces.build_flatten(nest, order="F", is_reversed=False)(out)
    assert out.tolist() == [0, 2, 1, 3, 4]
    spaces.build_flatten(nest, out, is_reversed=True)()
    assert values(nest) == [0, 2, 1, 3, 4]


def test_what_cannot_be_read_in_place_is_not_bound():
    with pytest.raises(ValueError, match="'b': only an array can be bound"):
        spaces.build_contains({"b": [0.0, 0.0], "a": np.ones(1)}, SPACE)
    with pytest.raises(ValueError, match="byte order"):
        spaces.build_flatten(np.ones(1, np.dtype(float).newbyteorder()), np.ones(1))
    with pytest.raises(ValueError, match="'a': the destination is read-only"):
        spaces.build_copyto({"a": 1.0})


def test_normalising_in_place_and_back_restores_the_values():
    nest = data()
    spaces.build_normalize(SPACE, nest, nest)()
    assert values(nest) == [2, -4, -0.5]
    spaces.build_normalize(SPACE, nest, is_reversed=True)(nest)
    assert values(nest) == [5, -7, 2]
    with pytest.raises(ValueError, match="floating-point destination"):
        spaces.build_normalize(SPACE, spaces.zeros(SPACE, int))


def test_build_map_passes_bound_then_passed_then_bounds_then_extras():
    mapped = spaces.build_map(lambda *each: values(each), data(), SPACE, 1, 9, tol_abs=0.5)
    assert mapped({"a": 7, "b": 0})["a"] == [2, 7, 0.5, 5.5, 9]
    with pytest.raises(ValueError, match="expected 1 nests"):
        mapped()
    assert spaces.build_map(list, None, SPACE, 0, forward_bounds=False)() == {"b": [], "a": []}


def test_build_reduce_folds_in_order_or_runs_for_effect():
    nest = data()
    total = spaces.build_reduce(
        lambda *leaves: values(leaves), operator.add, (nest,), None, None, initializer=lambda: [0]
    )
    assert (total(), total({"a": 1, "b": 3})) == ([0, 5, -7, 2], [0, 5, -7, 3, 2, 1])
    assert spaces.build_reduce(np.sum, max, [nest], None, 0)() == 2
    assert spaces.build_reduce(np.copyto, None, (nest,), None, 0, 4)() is None
    assert values(nest) == [4, 4, 4]
