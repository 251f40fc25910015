"""The `build_*` functions that call a Python function on each leaf."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, Literal

from abreast._structured.following import live
from abreast._structured.structure import Structure
from abreast.spaces._direct import layout_of, widened


def build_map(
    fn: Callable[..., Any],
    data: Any,
    space: Any,
    arity: Literal[0, 1] | None,
    *args: Any,
    forward_bounds: bool = True,
    tol_abs: float = 0.0,
    tol_rel: float = 0.0,
) -> Callable[..., Any]:
    """A function that returns the nest of `fn(bound, passed, low, high, *args)` for each leaf.

    `Layout.map` does the same more plainly.

    Args:
        fn: Gets only those of its arguments that apply.
        data: The nest that `bound` comes from, or None.
        space: Has `low` and `high`, and sets the order. One of `data` and `space` may be None.
        arity: 1 if the function takes the nest that `passed` comes from, 0 if it takes nothing,
            None if it may do either.
        *args: The same for every leaf.
        forward_bounds: Whether `fn` gets `low` and `high`.
        tol_abs: Widens the bounds, as in `contains`.
        tol_rel: Likewise.
    """
    dataset = () if data is None else (data,)
    each = _EachLeaf(fn, dataset, space, arity, args, forward_bounds, tol_abs, tol_rel)
    return lambda *passed: each.structure.nest(each(passed))


def build_reduce(
    fn: Callable[..., Any],
    op: Callable[[Any, Any], Any] | None,
    dataset: Sequence[Any],
    space: Any,
    arity: Literal[0, 1] | None,
    *args: Any,
    initializer: Callable[[], Any] | None = None,
    forward_bounds: bool = True,
    tol_abs: float = 0.0,
    tol_rel: float = 0.0,
) -> Callable[..., Any]:
    """A function that calls `fn` on each leaf as `build_map` does, and folds the results.

    `dataset` is a sequence of nests, each of which gives `fn` one argument. The fold is
    `op(total, result)`, from `initializer()` or else from the first result. If `op` is None, `fn`
    is called for its effects and the function returns None.
    """
    if not isinstance(dataset, tuple | list):
        raise ValueError(f"dataset must be a sequence of nests, got {type(dataset).__name__}")
    each = _EachLeaf(fn, dataset, space, arity, args, forward_bounds, tol_abs, tol_rel)

    def replay(*passed: Any) -> Any:
        results = each(passed)
        if op is None:
            for _ in results:
                pass
            return None
        total = next(results, None) if initializer is None else initializer()
        return functools.reduce(op, results, total)

    return replay


class _EachLeaf:
    """Lines up the arguments of `fn` once, and then calls it lazily on each leaf."""

    def __init__(
        self,
        fn: Callable[..., Any],
        dataset: Sequence[Any],
        space: Any,
        arity: int | None,
        args: tuple[Any, ...],
        forward_bounds: bool,
        tol_abs: float,
        tol_rel: float,
    ) -> None:
        if arity not in (0, 1, None):
            raise ValueError(f"arity must be 0, 1 or None, got {arity!r}")
        if space is None and not dataset:
            raise ValueError("either data or a space is needed to know the structure")
        self._fn = fn
        self._arities = (0, 1) if arity is None else (arity,)
        bounds = []
        if space is None:
            self.structure = Structure(dataset[0])
        elif forward_bounds:
            layout = widened(layout_of(space), tol_abs, tol_rel)
            self.structure = layout._structure
            bounds = [self.structure.leaves(layout.low), self.structure.leaves(layout.high)]
        else:
            self.structure = layout_of(space)._structure
        self._bound = [live(self.structure.leaves(nest)) for nest in dataset]
        self._constants = bounds + [[arg] * len(self.structure.paths) for arg in args]

    def __call__(self, passed: tuple[Any, ...]) -> Any:
        if len(passed) not in self._arities:
            expected = " or ".join(map(str, self._arities))
            raise ValueError(f"expected {expected} nests as arguments, got {len(passed)}")
        columns = [latest() for latest in self._bound]
        columns += map(self.structure.leaves, passed)
        columns += self._constants
        return map(self._fn, *columns) if columns else (self._fn() for _ in self.structure.paths)
