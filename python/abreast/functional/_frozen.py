"""Arrays and dictionaries of them that cannot be changed."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NoReturn

import numpy as np
from numpy.typing import DTypeLike, NDArray


class FrozenDict(dict[str, Any]):
    __slots__ = ()

    def _refuse(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise TypeError(
            "a State cannot be changed: use state.replace(info={**state.info, key: value})"
        )

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


def sealed(array: NDArray[Any]) -> Any:
    """Makes an array read-only without copying it. One without axes becomes a NumPy scalar."""
    if array.ndim == 0:
        return array[()]
    array.setflags(write=False)
    return array


def frozen(name: str, value: Any, batch: tuple[int, ...], dtype: DTypeLike | None = None) -> Any:
    """A sealed copy of an array or a nest, with the batch's axes first. A number fills them."""
    if isinstance(value, Mapping) and dtype is None:
        return FrozenDict({k: frozen(f"{name}[{k!r}]", leaf, batch) for k, leaf in value.items()})
    array = np.asarray(value)
    if array.dtype.kind not in "fiub":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}")
    if array.ndim == 0:
        array = np.broadcast_to(array, batch)
    elif array.shape[: len(batch)] != batch:
        raise ValueError(f"{name} has shape {array.shape}, but the batch has shape {batch}")
    return sealed(np.array(array, dtype, order="C"))


def map_leaves(function: Callable[..., Any], name: str, *nests: Any) -> Any:
    """A sealed nest of `function(leaf, ...)`. Where only some have a key, the others give zeros."""
    present = [nest for nest in nests if nest is not None]
    if not present:
        return None
    if all(isinstance(nest, dict) for nest in present):
        return FrozenDict(
            {
                key: map_leaves(function, f"{name}[{key!r}]", *((n or {}).get(key) for n in nests))
                for key in dict.fromkeys(key for nest in present for key in nest)
            }
        )
    if len(shapes := {np.shape(leaf) for leaf in present}) > 1:
        raise ValueError(f"{name} must keep one shape, but has {' and '.join(map(str, shapes))}")
    leaves = (np.zeros_like(present[0]) if leaf is None else leaf for leaf in nests)
    return sealed(np.asarray(function(*leaves)))
