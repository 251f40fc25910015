"""Choosing some environments' rows of a vector environment's observations and infos."""

from __future__ import annotations

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import concatenate, create_empty_array, iterate
from numpy.typing import NDArray

from abreast import tree

Rows = NDArray[np.bool_]
Info = dict[str, Any]

_FINALS = ("final_obs", "_final_obs", "final_info", "_final_info")


def autoreset_mode(envs: Any) -> AutoresetMode:
    return AutoresetMode(envs.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP))


def choose(rows: Rows, chosen: Any, others: Any) -> Any:
    """A new nest, with `chosen` in these rows. It may be a batch, or one value for them all."""

    def leaf(other: Any, one: Any) -> Any:
        where = rows.reshape(-1, *[1] * (np.ndim(other) - 1))
        return np.where(where, one, other).astype(other.dtype, copy=False)

    return tree.map_structure(leaf, others, chosen)


def only(rows: Rows, info: Info) -> Info:
    """The info that these environments gave, without the keys that none of them has."""
    kept: Info = {}
    for key, values in info.items():
        if key.startswith("_") and key[1:] in info:
            continue
        present = rows & info.get(f"_{key}", True)
        if present.any():
            kept[key] = only(rows, values) if isinstance(values, dict) else values
            kept[f"_{key}"] = present
    return kept


def joined(one: Info, other: Info) -> Info:
    """Two results of `only`, for different environments, as one."""
    both = {**one, **other}
    for key in one.keys() & other.keys():
        if f"_{key}" not in one:
            both[key] = one[key] | other[key]
        elif isinstance(one[key], dict):
            both[key] = joined(one[key], other[key])
        else:
            both[key] = choose(one[f"_{key}"], one[key], other[key])
    return both


def separate(envs: Any, rows: Rows, obs: Any) -> NDArray[np.object_]:
    """Gymnasium's form for last observations: one for each of these rows, and None elsewhere."""
    kept = tree.map_structure(lambda leaf: leaf[rows], obs)
    each = np.empty(len(rows), object)
    each[rows] = np.fromiter(iterate(envs.observation_space, kept), object)
    return each


def before_restart(envs: Any, ended: Rows, obs: Any, info: Info) -> tuple[Any, Info, Info]:
    """Undoes a same-step autoreset: the last observations, the step's info, and the reset's."""
    space, count = envs.single_observation_space, int(ended.sum())
    empty: Any = create_empty_array(space, count)
    finals = concatenate(space, info["final_obs"][ended], empty)
    # Each row that ended is paired with its place among those that did.
    places = np.maximum(np.cumsum(ended) - 1, 0)
    last = choose(ended, tree.map_structure(lambda leaf: leaf[places], finals), obs)
    rest = {key: values for key, values in info.items() if key not in _FINALS}
    step_info = joined(only(~ended, rest), only(ended, info.get("final_info", {})))
    return last, step_info, only(ended, rest)


def restart(envs: Any, rows: Rows) -> tuple[Any, Info]:
    """Resets these environments. Only their rows of the observation mean anything."""
    obs, info = envs.reset(options={"reset_mask": rows.copy()})
    return obs, only(rows, info)


def require_restart(envs: Any, purpose: str) -> None:
    # The batches that Gymnasium wrote for single tasks ignore reset_mask, and reset everything.
    if type(envs.unwrapped).__module__.startswith("gymnasium.envs."):
        raise ValueError(
            f"{purpose} must reset single environments, which {type(envs.unwrapped).__name__} "
            'cannot do: pass vectorization_mode="sync" to gym.make_vec'
        )
