"""Traced: an array whose elements are nodes of a program.

It holds a NumPy array of ids, for a batch of a few pretended robots. So NumPy itself does all
indexing, reshaping and broadcasting, and only arithmetic goes to the graph.
"""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike, NDArray

from abreast import _core

# C++'s Op, in its order.
Op = enum.IntEnum(
    "Op",
    "CONSTANT INPUT LOOK_UP NEGATE ABS SQRT FLOOR RINT TO_FLOAT32 EXP LOG LOG2 LOG10 CBRT SIN COS"
    " ATAN ADD SUBTRACT MULTIPLY DIVIDE FMOD POWER MINIMUM MAXIMUM COPY_SIGN LESS LESS_EQUAL EQUAL"
    " SELECT MIX_BITS BITS_TO_FRACTION XOR_BITS ADD_TO_BITS BITS_TO_SHORT CALL",
    start=0,
)

FLOAT = np.dtype(np.float64)
_DTYPES = tuple(map(np.dtype, (bool, np.int32, np.int64, np.float32, np.float64)))
# For each robot. Beyond it, as for a network, NumPy on the whole batch is the faster.
_MOST_OPERATIONS = 1 << 17


class UntraceableError(TypeError):
    """A function did something that a program cannot."""


class Trace:
    """One recording. Its arrays have `robots` rows."""

    def __init__(self, robots: int) -> None:
        self.robots = robots
        self.graph = _core.Graph()
        self.failure: UntraceableError | None = None
        self.rounds_to_float32 = False
        self.faults: list[Traced] = []  # each holds where NumPy would have raised an error
        self.tables: dict[Any, tuple[_core.Table, NDArray[Any]]] = {}
        self._operations = 0

    def refuse(self, cause: str) -> NoReturn:
        """The failure is kept, in case the function catches it and goes another way."""
        error = UntraceableError(cause)
        self.failure = self.failure or error
        raise error

    def input(self, name: str, shape: tuple[int, ...]) -> Traced:
        ids = self.graph.input(name, self.robots, int(np.prod(shape)))
        return Traced(self, ids.reshape(self.robots, *shape))

    def lift(self, value: Any) -> Traced:
        """Numbers become constants."""
        if isinstance(value, Traced):
            if value.trace is not self:
                self.refuse("it keeps an array from an earlier call")
            return value
        if isinstance(value, list | tuple) and contains_traced(value):
            stacked: Any = np.stack([self.lift(item) for item in value])
            return self.lift(stacked)
        array = np.asarray(value)
        if array.dtype.kind not in "biuf" or isinstance(value, np.ma.MaskedArray | np.matrix):
            self.refuse(f"it computes with {type(value).__name__} of {array.dtype}")
        self._count(array.size)
        return Traced(self, self.graph.constants(array).reshape(array.shape), array.dtype)

    def apply(self, op: int, *operands: Any) -> Traced:
        ids = [self.lift(operand).ids for operand in operands]
        if any(one.shape != ids[0].shape for one in ids):
            ids = list(np.broadcast_arrays(*ids))
        self._count(ids[0].size)
        try:
            return Traced(self, self.graph.apply(op, ids).reshape(ids[0].shape))
        except ValueError as error:
            self.refuse(str(error))

    def finish(self, outputs: Mapping[str, Any]) -> _core.Program:
        """Each output has a row for each robot. A fault makes the first value of each NaN."""
        rows = {
            name: self.lift(x).ids.reshape(self.robots, -1).copy() for name, x in outputs.items()
        }
        for fault in self.faults:
            for ids in rows.values():
                ids[:, :1] = self.apply(
                    Op.SELECT, fault[:, None], np.nan, Traced(self, ids[:, :1])
                ).ids
        if self.failure is not None:
            raise self.failure
        try:
            return self.graph.finish(rows)
        except ValueError as error:
            self.refuse(str(error))

    def _count(self, elements: int) -> None:
        self._operations += elements
        if self._operations > _MOST_OPERATIONS * self.robots:
            self.refuse(f"it takes more than {_MOST_OPERATIONS:,} operations for each robot")


def contains_traced(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(contains_traced, value))
    return isinstance(value, Traced)


def _needs_a_number(self: Traced, *_: Any) -> NoReturn:
    self.trace.refuse("it needs a value as a Python number, as `if` does; np.where can choose")


def _like(name: str) -> Callable[..., Any]:
    return lambda self, *given, **keywords: getattr(np, name)(self, *given, **keywords)


def _of_ids(name: str) -> Callable[..., Any]:
    def method(self: Traced, *given: Any, **keywords: Any) -> Traced:
        return self.with_ids(getattr(self.ids, name)(*given, **keywords))

    return method


class Traced(NDArrayOperatorsMixin):
    """Values of every dtype are held as float64: whole numbers exactly, and truth as 1 or 0."""

    # Filled by the modules beside this one.
    apply_ufunc: ClassVar[Callable[..., Any]]
    get_item: ClassVar[Callable[..., Any]]
    set_item: ClassVar[Callable[..., Any]]
    functions: ClassVar[dict[Any, Callable[..., Any]]] = {}

    __slots__ = ("dtype", "ids", "trace")
    __hash__ = None  # type: ignore[assignment]

    def __init__(self, trace: Trace, ids: Any, dtype: DTypeLike = FLOAT) -> None:
        self.trace = trace
        self.ids: NDArray[np.int64] = np.asarray(ids)
        self.dtype = np.dtype(dtype)

    def with_ids(self, ids: Any) -> Traced:
        return Traced(self.trace, ids, self.dtype)

    def as_float(self) -> Traced:
        return Traced(self.trace, self.ids)

    def astype(self, dtype: DTypeLike, copy: bool = True) -> Traced:
        wanted, trace = np.dtype(dtype), self.trace
        if wanted == self.dtype:
            return self.with_ids(self.ids.copy()) if copy else self
        if wanted not in _DTYPES:
            trace.refuse(f"it computes in {wanted}")
        value = self.with_ids(self.ids.copy())
        if wanted.kind == "b":
            value = trace.apply(Op.EQUAL, trace.apply(Op.EQUAL, self, 0), 0)
        elif wanted.kind == "i" and self.dtype.kind == "f":
            # Adding zero leaves no negative zero, which no whole number has.
            value = trace.apply(Op.ADD, np.trunc(self.as_float()), 0)
        elif wanted == np.float32:
            trace.rounds_to_float32 = True
            value = trace.apply(Op.TO_FLOAT32, self)
        return Traced(trace, value.ids, wanted)

    def constant_values(self) -> NDArray[Any] | None:
        """Its numbers, if they depend on nothing that changes."""
        values = self.trace.graph.constant_values(self.ids)
        return None if values is None else values.reshape(self.shape).astype(self.dtype)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.ids.shape

    @property
    def ndim(self) -> int:
        return self.ids.ndim

    @property
    def size(self) -> int:
        return self.ids.size

    @property
    def T(self) -> Traced:
        return self.with_ids(self.ids.T)

    @property
    def mT(self) -> Traced:
        return self.with_ids(self.ids.swapaxes(-1, -2))

    copy, flatten, ravel, repeat = map(_of_ids, ("copy", "flatten", "ravel", "repeat"))
    reshape, squeeze, swapaxes = map(_of_ids, ("reshape", "squeeze", "swapaxes"))
    transpose, diagonal = map(_of_ids, ("transpose", "diagonal"))
    all, any, argmax, argmin = map(_like, ("all", "any", "argmax", "argmin"))
    clip, cumprod, cumsum, dot = map(_like, ("clip", "cumprod", "cumsum", "dot"))
    max, mean, min, prod, round = map(_like, ("max", "mean", "min", "prod", "round"))
    std, sum, take, var = map(_like, ("std", "sum", "take", "var"))
    __bool__ = __float__ = __int__ = __index__ = __complex__ = item = tolist = _needs_a_number

    def fill(self, value: Any) -> None:
        self[...] = value

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[Traced]:
        return map(self.with_ids, self.ids)

    def __getitem__(self, key: Any) -> Any:
        return Traced.get_item(self, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        Traced.set_item(self, key, value)

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"an array has no attribute {name!r}")
        self.trace.refuse(f"it uses an array's {name}")

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        self.trace.refuse(
            "it needs a plain NumPy array, as np.array, assigning into np.zeros and other libraries"
            " do. np.stack and np.zeros_like can be traced, and abreast.terms.table can be indexed"
        )

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *given: Any, **keywords: Any) -> Any:
        return Traced.apply_ufunc(self.trace, ufunc, method, given, keywords)

    def __array_function__(self, function: Any, types: Any, given: Any, keywords: Any) -> Any:
        if function not in Traced.functions:
            self.trace.refuse(f"it calls {function.__module__}.{function.__name__}")
        return Traced.functions[function](self.trace, *given, **keywords)

    def __repr__(self) -> str:
        return f"<traced array of {self.dtype}, of shape {self.shape}>"
