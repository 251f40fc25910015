"""State: all that decides the future of some environments, as a value."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from abreast._base import arguments
from abreast.functional import _random
from abreast.functional._frozen import frozen, map_leaves

Value = TypeVar("Value")
_PICKLE_VERSION = 1
_NUMBERS = {"reward": np.float64, "done": np.bool_, "steps": np.int64}


@dataclass(frozen=True, eq=False)
class QP:
    """Positions and velocities in MuJoCo's order. It keeps read-only copies of what it is given."""

    qpos: NDArray[np.float64]
    qvel: NDArray[np.float64]

    def __post_init__(self) -> None:
        vars(self).update({k: frozen(k, v, (), np.float64) for k, v in vars(self).items()})

    def replace(self, **changes: Any) -> QP:
        return QP(**_changed(self, changes))

    def __reduce__(self) -> tuple[Any, ...]:
        return QP, (self.qpos, self.qvel)


@dataclass(frozen=True, eq=False)
class State:
    """An immutable state. Every array has the axes of `shape` first.

    A step reads `rng`, `qp`, `steps` and `done`, so replacing them changes what follows.
    """

    rng: NDArray[np.uint64]
    """Each environment's random stream: a key and a counter. The constructor also takes a seed."""
    qp: QP
    info: Mapping[str, Any] = field(default_factory=dict)
    obs: Any = None
    """Required. It has a default only so that `info` can come before it, as in Brax."""
    reward: Any = 0.0
    done: Any = False
    """Set at either kind of end; `info["truncated"]` tells which. The next step is a reset."""
    steps: Any = 0
    metrics: Mapping[str, Any] = field(default_factory=dict)
    _: KW_ONLY
    # A native task's record, of which cpp/src/tasks/records.cpp has the layout.
    _rest: Any = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if isinstance(self.rng, int | np.integer) and isinstance(self.qp, QP):
            vars(self)["rng"] = _random.streams(self.rng, self.qp.qpos.shape[:-1])
        shape = np.shape(self.rng)[:-1]
        vars(self).update({k: _checked(k, value, shape) for k, value in vars(self).items()})

    @property
    def shape(self) -> tuple[int, ...]:
        """The batch's axes: none for one environment, and time first for a rollout."""
        return self.rng.shape[:-1]

    def replace(self, **changes: Any) -> State:
        """A state with copies of these fields. Nothing is recomputed: a new `qp` leaves `obs`."""
        fields = _changed(self, changes)
        fields.update({name: _checked(name, value, self.shape) for name, value in changes.items()})
        return assemble(State, fields)

    def tile(self, count: int, seed: int | None = None) -> State:
        """`count` copies along the first axis, as with `np.tile`; an unbatched state gains one.

        The copies meet the same noise, so that only their actions tell them apart. With a `seed`,
        each gets a stream of its own instead. Parameters already drawn stay in either case.
        """
        count = arguments.whole_number("count", count, 1, 2**30)
        batch = self if self.shape else reshaped(self, (1,))
        tiled = map_states(lambda leaf: np.tile(leaf, (count,) + (1,) * (leaf.ndim - 1)), batch)
        return tiled if seed is None else tiled.replace(rng=_random.streams(seed, tiled.shape))

    def __getitem__(self, index: Any) -> State:
        """Indexes the batch's axes as NumPy does, into a copy."""
        count, axes = math.prod(self.shape), len(self.shape)
        rows = np.arange(count).reshape(self.shape)[index]
        return map_states(
            lambda leaf: leaf.reshape((count, *leaf.shape[axes:])).take(rows, 0), self
        )

    @staticmethod
    def _stack_leaves(states: Sequence[Any]) -> State:
        """Along a new first axis. `abreast.tree.stack` looks for this method on a leaf."""
        for other in states:
            if not isinstance(other, State):
                raise ValueError(f"expected a State in each nest, got {type(other).__name__}")
        return map_states(lambda *leaves: np.stack(leaves), *states)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("an unbatched state has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[State]:
        return map(self.__getitem__, range(len(self)))

    def __bool__(self) -> bool:
        return True

    def __getstate__(self) -> dict[str, Any]:
        return {"version": _PICKLE_VERSION, "fields": vars(self)}

    def __setstate__(self, stored: dict[str, Any]) -> None:
        if stored["version"] != _PICKLE_VERSION:
            raise ValueError("this state was pickled by a newer Abreast: upgrade")
        vars(self).update(stored["fields"])
        self.__post_init__()


# Pickles store a class's module, so give them the public one, which never moves.
QP.__module__ = State.__module__ = "abreast.functional"


def _changed(value: QP | State, changes: dict[str, Any]) -> dict[str, Any]:
    for name in changes.keys() - vars(value).keys():
        known = ", ".join(key for key in vars(value) if key[0] != "_")
        raise ValueError(f"a {type(value).__name__} has no field {name!r}; it has {known}")
    return {**vars(value), **changes}


def _checked(name: str, value: Any, shape: tuple[int, ...]) -> Any:
    if name == "qp":
        if not isinstance(value, QP):
            raise ValueError(f"qp must be a QP(qpos, qvel), not {type(value).__name__}")
        for key, array in vars(value).items():
            if array.ndim == 0 or array.shape[:-1] != shape:
                raise ValueError(f"{key} has shape {array.shape}, but the batch has shape {shape}")
        return value
    if name == "rng" and not (_random.is_rng(value) and value.shape[:-1] == shape):
        raise ValueError(f"rng must be a uint64 array of shape {(*shape, 2)}")
    if name == "obs" and value is None:
        raise ValueError("a State needs obs, an array or a dict of arrays")
    if name in ("info", "metrics") and not isinstance(value, Mapping):
        raise ValueError(f"{name} must be a dict of arrays, not {type(value).__name__}")
    if name in _NUMBERS:
        return frozen(name, arguments.real_array(name, value, shape, ()), shape, _NUMBERS[name])
    return None if name == "_rest" and value is None else frozen(name, value, shape)


def assemble(kind: type[Value], fields: dict[str, Any]) -> Value:
    """A State or a QP of fields that are already frozen and checked."""
    made = object.__new__(kind)
    made.__dict__.update(fields)
    return made


def map_states(function: Callable[..., Any], *states: State) -> State:
    """A state of `function(array, ...)`, which must treat the batch's axes of all arrays alike."""
    nests = [{**vars(state), "qp": vars(state.qp)} for state in states]
    fields = {key: map_leaves(function, key, *(nest[key] for nest in nests)) for key in nests[0]}
    return assemble(State, {**fields, "qp": assemble(QP, fields["qp"])})


def reshaped(state: State, shape: tuple[int, ...]) -> State:
    if state.shape == shape:
        return state
    axes = len(state.shape)
    return map_states(lambda leaf: np.reshape(leaf, shape + leaf.shape[axes:]), state)
