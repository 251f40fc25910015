"""What a Batch does to one leaf: a NumPy array, a PyTorch tensor, or any other object."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

_SCALARS = (int, float, complex, np.number, np.bool_)


def is_tensor(value: Any) -> bool:
    """Does not import PyTorch: if nobody has, there is no tensor."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def import_torch() -> Any:
    try:
        import torch
    except ImportError as error:
        raise ImportError("Batch.to_torch needs PyTorch: pip install torch") from error
    return torch


def as_leaf(value: Any) -> Any:
    """Numbers and lists become arrays. Text goes in object arrays, which never cut it short."""
    if isinstance(value, np.ndarray):
        return value.astype(object) if value.dtype.kind in "SU" else value
    if isinstance(value, _SCALARS):
        return np.asarray(value)
    if not isinstance(value, list | tuple):
        return value
    if any(map(is_tensor, value)):
        return stack(value, 0)
    try:
        array = np.asarray(value)
    except ValueError:
        return _objects(value)  # The items have different shapes.
    return np.array(value, object) if array.dtype.kind in "SU" else array


def as_index(index: Any) -> Any:
    """Tensors become arrays, since NumPy would take a tensor of one index for a scalar."""
    if isinstance(index, tuple):
        return tuple(map(as_index, index))
    if isinstance(index, list):
        return np.asarray(index) if index else np.empty(0, np.intp)
    return to_numpy(index)


def _objects(values: Sequence[Any]) -> Any:
    return np.fromiter(values, object, len(values))


def stack(values: Sequence[Any], axis: int) -> Any:
    if any(map(is_tensor, values)):
        return import_torch().stack(_as_tensors(values), axis)
    if not any(isinstance(value, (np.ndarray, *_SCALARS)) for value in values):
        return _objects(values)
    return np.stack([_objects([v]).reshape(()) if isinstance(v, str) else v for v in values], axis)


def concatenate(values: Sequence[Any]) -> Any:
    if any(map(is_tensor, values)):
        return import_torch().cat(_as_tensors(values))
    return None if all(value is None for value in values) else np.concatenate(values)


def _as_tensors(values: Sequence[Any]) -> list[Any]:
    device = next(filter(is_tensor, values)).device
    return [value if is_tensor(value) else to_torch(value, None, device) for value in values]


def padding(like: Any, rows: int | None) -> Any:
    """Zeros or None in the shape of `like`, with that many rows if given."""
    if not (is_tensor(like) or isinstance(like, (np.ndarray, *_SCALARS))):
        return None
    shape = tuple(np.shape(like)) if rows is None else (rows, *np.shape(like)[1:])
    if is_tensor(like):
        return like.new_zeros(shape)
    dtype = np.asarray(like).dtype
    return np.full(shape, None) if dtype.kind == "O" else np.zeros(shape, dtype)


def to_torch(value: Any, dtype: Any, device: Any) -> Any:
    """What is not numeric stays as it is."""
    if isinstance(value, (np.ndarray, *_SCALARS)):
        array = np.asarray(value)
        if array.dtype.kind not in "biufc":
            return value
        # PyTorch cannot share such memory.
        strides_fit = all(stride >= 0 and stride % array.itemsize == 0 for stride in array.strides)
        if not (strides_fit and array.dtype.isnative and array.flags.writeable):
            array = array.astype(array.dtype.newbyteorder("="), order="C")
        value = import_torch().from_numpy(array)
    return value.to(device=device, dtype=dtype) if is_tensor(value) else value


def to_numpy(value: Any) -> Any:
    if not is_tensor(value):
        return value
    if value.dtype == import_torch().bfloat16:
        value = value.float()  # NumPy lacks the type.
    return value.numpy(force=True)


def _selected_shape(target: Any, index: Any) -> tuple[int, ...]:
    """An array of empty records has the shape that the index selects, but no memory to copy."""
    return tuple(np.empty(tuple(getattr(target, "shape", ())), dtype=[])[index].shape)


def assignable(target: Any, index: Any, value: Any) -> Any:
    """`value` in a form for which `target[index] = value` cannot fail, or lose an integer."""
    if not (is_tensor(target) or (isinstance(target, np.ndarray) and target.flags.writeable)):
        raise ValueError(f"cannot assign to the rows of a read-only {type(target).__name__}")
    if isinstance(target, np.ndarray) and target.dtype == object:
        return value[()] if isinstance(value, np.ndarray) else value
    expected = _selected_shape(target, index)
    actual = tuple(np.shape(value))
    if len(actual) > len(expected) or any(
        own not in (1, other) for own, other in zip(actual[::-1], expected[::-1], strict=False)
    ):
        raise ValueError(f"expected shape {expected}, got {actual}")
    source = np.asarray(to_numpy(value))
    if source.dtype.kind not in "biufc" and source.dtype != target.dtype:
        raise ValueError(f"expected numbers, got {value!r}")
    if is_tensor(target):
        cast = to_torch(value, target.dtype, target.device)
    else:
        with np.errstate(invalid="ignore"):
            cast = source.astype(target.dtype, copy=False)
    _require_exact(source, to_numpy(cast))
    return cast


def copied(value: Any) -> Any:
    if is_tensor(value):
        return value.clone()
    return value.copy() if isinstance(value, np.ndarray) else value


def require_rows(target: Any, index: Any) -> None:
    """Raises now what `emptied` would raise halfway through a batch."""
    if isinstance(target, np.ndarray) and not target.flags.writeable:
        raise ValueError("the array is read-only")
    _selected_shape(target, index)


def emptied(value: Any, index: Any) -> Any:
    """Zeros or None at `index`, in place. What is no array is replaced whole."""
    if not (is_tensor(value) or isinstance(value, np.ndarray)):
        return padding(value, None)
    value[index] = None if value.dtype == object else 0
    return value


def require_integers_kept(parts: Sequence[Any], joined: Any) -> None:
    """Joining promotes integers to floats if some parts are floats."""
    dtype = getattr(joined, "dtype", None)
    for part in parts:
        if getattr(part, "dtype", dtype) is not dtype:
            source = np.asarray(to_numpy(part))
            if source.dtype.kind in "iu" and is_tensor(joined):
                _require_exact(source, to_numpy(to_torch(source, dtype, "cpu")))
            elif source.dtype.kind in "iu":
                _require_exact(source, source.astype(dtype))


def _require_exact(source: Any, cast: Any) -> None:
    if cast.dtype in (source.dtype, object) or {source.dtype.kind, cast.dtype.kind} <= {"f", "c"}:
        return
    changed = source.astype(np.clongdouble) != cast.astype(np.clongdouble)
    if changed.any():
        raise ValueError(f"{cast.dtype} cannot hold the value {source[changed][0]} exactly")


def operand(op: Callable[[Any, Any], Any], own: Any, other: Any, in_place: bool) -> Any:
    """`other` in the library of `own`. Raises now what `op` in place would raise halfway."""
    if is_tensor(own):
        return to_torch(other, None, own.device) if isinstance(other, np.ndarray) else other
    other = to_numpy(other)
    if in_place and isinstance(own, np.ndarray):
        if not own.flags.writeable:
            raise ValueError("the array is read-only")
        if np.broadcast_shapes(own.shape, np.shape(other)) != own.shape:
            raise ValueError(f"expected shape {own.shape}, got {np.shape(other)}")
        op(np.empty(0, own.dtype), other if np.ndim(other) == 0 else np.ravel(other)[:0])
    return other


def equal(one: Any, other: Any) -> bool:
    """NaN equals NaN here, so that a batch equals its copy."""
    one, other = np.asarray(to_numpy(one)), np.asarray(to_numpy(other))
    if one.shape != other.shape:
        return False
    if one.dtype == object or other.dtype == object:
        return all(map(np.array_equal, one.flat, other.flat))
    return bool(np.all((one == other) | ((one != one) & (other != other))))
