"""The Batch class."""

from __future__ import annotations

import copy as copying
import operator
import sys
from collections.abc import (
    Callable,
    ItemsView,
    Iterable,
    Iterator,
    KeysView,
    ValuesView,
)
from typing import TYPE_CHECKING, Any

import numpy as np

from abreast import _core
from abreast._structured.batch import leaves
from abreast._structured.batch.joining import join
from abreast._structured.structure import Keyed, Path, as_mapping, is_mapping, name_of, require_keys

_PICKLE_VERSION = 1


def _arithmetic(op: Callable[[Any, Any], Any]) -> Callable[[Batch, Any], Batch]:
    return lambda self, other: _combine(op, _rebuilt(self), other)


def _reflected(op: Callable[[Any, Any], Any]) -> Callable[[Batch, Any], Batch]:
    return _arithmetic(lambda own, other: op(other, own))


def _in_place(op: Callable[[Any, Any], Any]) -> Callable[[Batch, Any], Batch]:
    return lambda self, other: _combine(op, self, other, in_place=True)


class Batch(Keyed):
    """A nest of arrays or tensors whose first axis is the row, used as Tianshou's Batch is.

    A string indexes a key, and so does an attribute. Any other index selects rows of every leaf.
    Mappings become nested batches, numbers and lists become arrays, and a list of mappings is
    stacked. Arrays are not copied unless `copy` is set.
    """

    __array_ufunc__ = None  # This makes NumPy leave `array * batch` to this class.

    def __init__(self, batch_dict: Any = None, copy: bool = False, **kwargs: Any) -> None:
        batch_dict = _from_tianshou(batch_dict)
        if copy:
            batch_dict, kwargs = copying.deepcopy((batch_dict, kwargs))
        if batch_dict is not None and not is_mapping(batch_dict):
            if not isinstance(batch_dict, list | tuple | np.ndarray):
                kind = type(batch_dict).__name__
                raise ValueError(f"expected a mapping or a list of mappings, got {kind}")
            batch_dict = Batch.stack(batch_dict)
        Batch.update(self, batch_dict)
        Batch.update(self, kwargs)

    # A key may hide a method of the same name, as `values` often does. So this class never calls
    # its methods through an instance.

    def keys(self) -> KeysView[str]:
        return vars(self).keys()

    get_keys = keys

    def values(self) -> ValuesView[Any]:
        return vars(self).values()

    def items(self) -> ItemsView[str, Any]:
        return vars(self).items()

    def get(self, key: str, default: Any = None) -> Any:
        return vars(self).get(key, default)

    def pop(self, key: str, default: Any = None) -> Any:
        return vars(self).pop(key, default)

    def update(self, batch: Any = None, **kwargs: Any) -> None:
        """Sets keys from a mapping or Batch, and from keywords."""
        if batch is not None and not is_mapping(batch := _from_tianshou(batch)):
            raise ValueError(f"expected a mapping or a Batch, got {type(batch).__name__}")
        items = {**as_mapping({} if batch is None else batch), **kwargs}
        for key in items:
            if not isinstance(key, str):
                raise ValueError(f"the keys of a Batch must be strings, got {key!r}")
        vars(self).update({key: _parsed(value) for key, value in items.items()})

    def to_dict(self, recursive: bool = True) -> dict[str, Any]:
        return {
            key: Batch.to_dict(value) if recursive and isinstance(value, Batch) else value
            for key, value in vars(self).items()
        }

    def __contains__(self, key: object) -> bool:
        return key in vars(self)

    def __setattr__(self, key: str, value: Any) -> None:
        vars(self)[key] = _parsed(value)

    if TYPE_CHECKING:

        def __getattr__(self, key: str) -> Any: ...

    def __delitem__(self, key: str) -> None:
        del vars(self)[key]

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, str):
            return self.__dict__[index]
        if not self.__dict__:
            raise IndexError("an empty Batch has no rows")
        if type(index) not in (int, slice, np.ndarray):
            index = leaves.as_index(index)
        return _core.index_batch(Batch, self, index, _index_other)

    def __setitem__(self, index: Any, value: Any) -> None:
        """Sets a key, or rows from a nest with the same keys. On an error nothing is written."""
        if isinstance(index, str):
            vars(self)[index] = _parsed(value)
            return
        index, writes = leaves.as_index(index), []
        for path, owner, key, source in _matched(self, _parsed(value), ()):
            target = vars(owner)[key]
            try:
                writes.append((target, leaves.assignable(target, index, source)))
            except ValueError as error:
                raise ValueError(f"{name_of(path)}: {error}") from None
        for target, source in writes:
            target[index] = source

    def __len__(self) -> int:
        """The rows that every leaf has. None and empty batches do not count."""
        shapes = _shapes(self)
        for path, shape in shapes.items():
            if not shape:
                raise TypeError(f"{name_of(path)} is a scalar, so this Batch has no length")
        return min((shape[0] for shape in shapes.values()), default=0)

    def __bool__(self) -> bool:
        shapes = _shapes(self).values()
        return bool(shapes) and all(shape[:1] != (0,) for shape in shapes)

    @property
    def shape(self) -> list[int]:
        """The least length of each axis that every leaf has."""
        return [min(lengths) for lengths in zip(*_shapes(self).values(), strict=False)]

    def __iter__(self) -> Iterator[Batch]:
        return (self[row] for row in range(len(self)))

    def split(
        self,
        size: int,
        shuffle: bool = True,
        merge_last: bool = False,
        *,
        rng: np.random.Generator | None = None,
    ) -> Iterator[Batch]:
        """Copies of `size` rows at a time, or of all if `size` is -1.

        With `merge_last`, a short last part joins the one before. Without `rng`, NumPy's global
        generator shuffles.
        """
        if size < 1 and size != -1:
            raise ValueError(f"size must be positive or -1, got {size}")
        length = len(self)
        rows = (rng or np.random).permutation(length) if shuffle else np.arange(length)
        starts = list(range(0, length, size if size > 0 else max(length, 1)))
        if merge_last and len(starts) > 1 and length % size:
            starts.pop()
        ends = [*starts[1:], length]
        return (self[rows[start:end]] for start, end in zip(starts, ends, strict=False))

    @staticmethod
    def stack(batches: Iterable[Any], axis: int = 0, *, pad: bool = False) -> Batch:
        """Joins along a new axis. With `pad`, a key that an item lacks is zeros or None there."""
        items = _as_batches(batches)
        return join(items, axis, pad) if items else Batch()

    @staticmethod
    def cat(batches: Iterable[Any], *, pad: bool = False) -> Batch:
        """Joins along the rows, and skips batches without keys. `pad` is as in `stack`."""
        items = [batch for batch in _as_batches(batches) if vars(batch)]
        return join(items, None, pad) if items else Batch()

    def stack_(self, batches: Iterable[Any], axis: int = 0, *, pad: bool = False) -> None:
        """Becomes the stack of itself, unless it is empty, and the others."""
        own = [self] if vars(self) else []
        vars(self).update(vars(Batch.stack([*own, *batches], axis, pad=pad)))

    def cat_(self, batches: Any, *, pad: bool = False) -> None:
        """Appends the rows of one batch or of several."""
        others = [batches] if is_mapping(_from_tianshou(batches)) else batches
        vars(self).update(vars(Batch.cat([self, *others], pad=pad)))

    def empty_(self, index: Any = None) -> Batch:
        """Zeroes those rows, or all, in place, and returns this batch. Objects become None."""
        index = ... if index is None else leaves.as_index(index)
        places = list(_walk(self))
        for path, owner, key in places:
            try:
                leaves.require_rows(vars(owner)[key], index)
            except ValueError as error:
                raise ValueError(f"{name_of(path)}: {error}") from None
        for _, owner, key in places:
            vars(owner)[key] = leaves.emptied(vars(owner)[key], index)
        return self

    @staticmethod
    def empty(batch: Batch, index: Any = None) -> Batch:
        """As `empty_`, on a copy."""
        return Batch.empty_(_convert(_rebuilt(batch), leaves.copied), index)

    def apply_values_transform(
        self, values_transform: Callable[[Any], Any], inplace: bool = False
    ) -> Batch:
        """A batch of the function's result for each leaf but None; this one, if `inplace`."""
        batch = self if inplace else _rebuilt(self)
        results = [
            (owner, key, values_transform(vars(owner)[key])) for _, owner, key in _walk(batch)
        ]
        for owner, key, result in results:
            vars(owner)[key] = _parsed(result)
        return batch

    def to_torch(self, dtype: Any = None, device: Any = "cpu") -> Batch:
        """Turns every numeric leaf into a tensor, in place, and returns this batch.

        A tensor shares its array's memory unless the dtype or device changes, or PyTorch cannot
        (negative strides, read-only memory, foreign byte order).
        """
        if not isinstance(dtype, leaves.import_torch().dtype | None):
            raise ValueError(f"dtype must be PyTorch's, such as torch.float32, not {dtype!r}")
        return _convert(self, lambda leaf: leaves.to_torch(leaf, dtype, device))

    def to_numpy(self) -> Batch:
        """Turns every tensor into an array, in place, and returns this batch."""
        return _convert(self, leaves.to_numpy)

    to_torch_ = to_torch
    to_numpy_ = to_numpy

    __add__ = _arithmetic(operator.add)
    __sub__ = _arithmetic(operator.sub)
    __mul__ = _arithmetic(operator.mul)
    __truediv__ = _arithmetic(operator.truediv)
    __radd__ = _reflected(operator.add)
    __rsub__ = _reflected(operator.sub)
    __rmul__ = _reflected(operator.mul)
    __rtruediv__ = _reflected(operator.truediv)
    __iadd__ = _in_place(operator.iadd)
    __isub__ = _in_place(operator.isub)
    __imul__ = _in_place(operator.imul)
    __itruediv__ = _in_place(operator.itruediv)

    def __neg__(self) -> Batch:
        return _combine(lambda own, _: -own, _rebuilt(self), None)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Batch) or vars(self).keys() != vars(other).keys():
            return False
        pairs = [(value, vars(other)[key]) for key, value in vars(self).items()]
        return all(
            (isinstance(one, Batch) and one == two)
            if isinstance(one, Batch) or isinstance(two, Batch)
            else leaves.equal(one, two)
            for one, two in pairs
        )

    def __repr__(self) -> str:
        lines = []
        for key, value in vars(self).items():
            indent = " " * (4 if isinstance(value, Batch) else len(key) + 6)
            text = repr(value).replace("\n", "\n" + indent)
            lines.append(f"    {key}: {text},\n")
        return "Batch(\n" + "".join(lines) + ")" if lines else "Batch()"

    def __getstate__(self) -> tuple[int, dict[str, Any]]:
        return _PICKLE_VERSION, vars(self)

    def __setstate__(self, state: tuple[int, dict[str, Any]]) -> None:
        if state[0] != _PICKLE_VERSION:
            raise ValueError(f"this pickled Batch has version {state[0]}; upgrade Abreast")
        vars(self).update(state[1])


def _from_tianshou(value: Any) -> Any:
    """Turns Tianshou's Batch, which is not a Mapping, into a dict. It never imports Tianshou."""
    module = sys.modules.get("tianshou.data.batch")
    return dict(vars(value)) if module and isinstance(value, module.Batch) else value


def _parsed(value: Any) -> Any:
    if isinstance(value, Batch):
        return value
    if isinstance(value, np.ndarray) and value.dtype.kind != "O":
        return leaves.as_leaf(value)
    if is_mapping(value := _from_tianshou(value)):
        return Batch(value)
    is_list = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim == 1)
    if is_list and len(value) > 0 and all(map(is_mapping, value)):
        return Batch.stack(value)
    return leaves.as_leaf(value)


def _as_batches(items: Iterable[Any]) -> list[Batch]:
    batches = []
    for item in map(_from_tianshou, items):
        if not is_mapping(item):
            raise ValueError(f"expected batches or mappings, got {type(item).__name__}")
        batches.append(item if isinstance(item, Batch) else Batch(item))
    return batches


def _index_other(key: str, value: Any, index: Any) -> Any:
    if value is None:
        return None
    if not hasattr(value, "shape"):
        raise IndexError(f"'{key}' is a {type(value).__name__}, which has no rows")
    return value[index]


def _walk(batch: Batch, path: Path = ()) -> Iterator[tuple[Path, Batch, str]]:
    """For each leaf except None: its path, the batch that holds it, and its key there."""
    for key, value in vars(batch).items():
        if isinstance(value, Batch):
            yield from _walk(value, (*path, key))
        elif value is not None:
            yield (*path, key), batch, key


def _shapes(batch: Batch) -> dict[Path, tuple[int, ...]]:
    return {
        path: tuple(getattr(vars(owner)[key], "shape", ())) for path, owner, key in _walk(batch)
    }


def _matched(batch: Batch, other: Any, path: Path) -> list[tuple[Path, Batch, str, Any]]:
    """As `_walk`, with what `other` has in the same place."""
    require_keys(vars(batch), other, path)
    matches = []
    for key, value in vars(batch).items():
        partner = vars(other)[key]
        if isinstance(value, Batch):
            matches += _matched(value, partner, (*path, key))
        elif isinstance(partner, Batch):
            raise ValueError(f"{name_of((*path, key))}: expected a leaf, got a Batch")
        elif value is not None or partner is not None:
            matches.append(((*path, key), batch, key, partner))
    return matches


def _rebuilt(batch: Batch) -> Batch:
    """New branches around the same leaves."""
    rebuilt = Batch()
    for key, value in vars(batch).items():
        vars(rebuilt)[key] = _rebuilt(value) if isinstance(value, Batch) else value
    return rebuilt


def _combine(
    op: Callable[[Any, Any], Any], batch: Batch, other: Any, in_place: bool = False
) -> Batch:
    """Replaces each leaf by `op(leaf, other)`, or by `op` of both leaves if `other` is a nest."""
    if is_mapping(other):
        matches = _matched(batch, _parsed(other), ())
    else:
        matches = [(*place, other) for place in _walk(batch)]
    steps = []
    for path, owner, key, partner in matches:
        own = vars(owner)[key]
        try:
            steps.append((owner, key, own, leaves.operand(op, own, partner, in_place)))
        except (ValueError, TypeError) as error:
            raise ValueError(f"{name_of(path)}: {error}") from None
    for owner, key, own, partner in steps:
        vars(owner)[key] = op(own, partner)
    return batch


def _convert(batch: Batch, convert: Callable[[Any], Any]) -> Batch:
    for _, owner, key in _walk(batch):
        value = _parsed(vars(owner)[key])  # It may have been put straight into __dict__.
        vars(owner)[key] = _convert(value, convert) if isinstance(value, Batch) else convert(value)
    return batch
