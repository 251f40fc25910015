"""NumPy's functions of whole arrays. A keyword that one lacks makes a function untraceable."""

from __future__ import annotations

import functools
import string
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from abreast._tracing.array import Op, Trace, Traced
from abreast._tracing.elementwise import accumulate, reduce
from abreast._tracing.indexing import Table

_Rule = TypeVar("_Rule", bound=Callable[..., Any])


def _named(*names: str) -> list[Any]:
    """Those that this version of NumPy has."""
    places = [name.rpartition(".") for name in names]
    found = [getattr(getattr(np, module, np), name, None) for module, _, name in places]
    return [function for function in found if function is not None]


def _rule(*names: str) -> Callable[[_Rule], _Rule]:
    def register(rule: _Rule) -> _Rule:
        Traced.functions.update(dict.fromkeys(_named(*names), rule))
        return rule

    return register


def _common(trace: Trace, values: Any) -> list[Traced]:
    lifted = [trace.lift(x) for x in values]
    # Python's own numbers take the arrays' type.
    dtype = np.result_type(
        *(x if type(x) in (int, float) else y.dtype for x, y in zip(values, lifted, strict=True))
    )
    return [x.astype(dtype, copy=False) for x in lifted]


def _rearranging(function: Any, trace: Trace, array: Any, *given: Any, **keywords: Any) -> Any:
    x = trace.lift(array)
    result = function(x.ids, *given, **keywords)
    return (
        type(result)(map(x.with_ids, result))
        if isinstance(result, list | tuple)
        else x.with_ids(result)
    )


def _joining(
    function: Any, trace: Trace, arrays: Any, *given: Any, dtype: Any = None, **keywords: Any
) -> Traced:
    parts = _common(trace, list(arrays))
    joined = parts[0].with_ids(function([x.ids for x in parts], *given, **keywords))
    return joined if dtype is None else joined.astype(dtype)


def _reducing(
    ufunc: Any, trace: Trace, a: Any, axis: Any = None, *, dtype: Any = None, keepdims: bool = False
) -> Traced:
    return reduce(trace, ufunc, a, axis, dtype, keepdims)


def _accumulating(ufunc: Any, trace: Trace, a: Any, axis: int | None = None) -> Traced:
    return accumulate(trace, ufunc, np.ravel(a) if axis is None else a, axis or 0)


def _filling(fill: Any, trace: Trace, a: Any, dtype: Any = None, *, shape: Any = None) -> Traced:
    filled: Any = np.broadcast_to(trace.lift(fill), a.shape if shape is None else shape)
    return trace.lift(filled).astype(dtype or a.dtype)


for _function in _named(
    "array_split", "atleast_1d", "atleast_2d", "broadcast_to", "copy", "delete", "diagonal",
    "expand_dims", "flip", "fliplr", "hsplit", "linalg.matrix_transpose", "matrix_transpose",
    "moveaxis", "ravel", "repeat", "reshape", "roll", "split", "squeeze", "swapaxes", "tile",
    "transpose", "unstack",
):  # fmt: skip
    Traced.functions[_function] = functools.partial(_rearranging, _function)
for _function in (np.concatenate, np.stack, np.hstack, np.vstack, np.dstack, np.column_stack):
    Traced.functions[_function] = functools.partial(_joining, _function)
for _names, _ufunc in {
    "sum": np.add, "prod": np.multiply, "min amin": np.minimum, "max amax": np.maximum,
    "all": np.logical_and, "any": np.logical_or,
}.items():  # fmt: skip
    _rule(*_names.split())(functools.partial(_reducing, _ufunc))
_rule("cumsum")(functools.partial(_accumulating, np.add))
_rule("cumprod")(functools.partial(_accumulating, np.multiply))
_rule("zeros_like", "empty_like")(functools.partial(_filling, 0))
_rule("ones_like")(functools.partial(_filling, 1))
_rule("full_like")(
    lambda t, a, fill_value, *given, **keys: _filling(fill_value, t, a, *given, **keys)
)
for _function in (np.shape, np.ndim, np.size):
    Traced.functions[_function] = functools.partial(
        lambda f, t, a, *given: f(a.ids, *given), _function
    )
_rule("astype")(lambda t, x, dtype, copy=True: x.astype(dtype, copy))
_rule("real")(lambda t, x: x)
_rule("fix")(lambda t, x: np.trunc(x))
_rule("ptp")(lambda t, a, axis=None, **keys: np.max(a, axis, **keys) - np.min(a, axis, **keys))
_rule("count_nonzero")(lambda t, a, axis=None, **keys: np.sum(a != 0, axis, **keys))
_rule("trace")(lambda t, a, offset=0, axis1=0, axis2=1: a.diagonal(offset, axis1, axis2).sum(-1))
_rule("outer")(lambda t, a, b: np.ravel(a)[:, None] * np.ravel(b))
_rule("inner")(lambda t, a, b: np.tensordot(a, b, (-1, -1)))
_rule("vecdot", "linalg.vecdot")(lambda t, a, b, axis=-1: np.sum(t.lift(a) * b, axis))
_rule("matvec")(lambda t, a, b: np.sum(t.lift(a) * t.lift(b)[..., None, :], -1))
_rule("polyval")(
    lambda t, p, x: functools.reduce(lambda y, c: y * x + c, p, np.zeros_like(t.lift(x)))
)


@_rule("broadcast_arrays")
def _broadcast_arrays(trace: Trace, *arrays: Any) -> list[Traced]:
    lifted = [trace.lift(x) for x in arrays]
    return list(map(Traced.with_ids, lifted, np.broadcast_arrays(*(x.ids for x in lifted))))


@_rule("append")
def _append(trace: Trace, arr: Any, values: Any, axis: int | None = None) -> Traced:
    a, b = _common(trace, (arr, values))
    return a.with_ids(np.append(a.ids, b.ids, axis))


@_rule("pad")
def _pad(
    trace: Trace, array: Any, pad_width: Any, mode: str = "constant", constant_values: Any = 0
) -> Any:
    if mode in ("edge", "wrap", "reflect", "symmetric"):
        return array.with_ids(np.pad(array.ids, pad_width, mode))  # type: ignore[call-overload]
    if mode != "constant":
        trace.refuse(f"it pads in mode {mode!r}")
    fill = trace.lift(constant_values).astype(array.dtype).ids
    return array.with_ids(np.pad(array.ids, pad_width, constant_values=fill))


@_rule("where")
def _where(trace: Trace, condition: Any, x: Any, y: Any) -> Traced:
    yes, no = _common(trace, (x, y))
    return yes.with_ids(trace.apply(Op.SELECT, condition, yes, no).ids)


@_rule("select")
def _select(trace: Trace, condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    for condition, choice in reversed(list(zip(condlist, choicelist, strict=True))):
        default = _where(trace, condition, choice, default)
    return default


@_rule("clip")
def _clip(
    trace: Trace,
    a: Any,
    a_min: Any = None,
    a_max: Any = None,
    *,
    min: Any = None,
    max: Any = None,
    out: Any = None,
) -> Any:
    result: Any = trace.lift(a).copy()
    for ufunc, bounds in ((np.maximum, (a_min, min)), (np.minimum, (a_max, max))):
        for bound in bounds:
            result = result if bound is None else ufunc(result, bound)
    return result if out is None else np.positive(result, out=out)


@_rule("round", "around")
def _round(trace: Trace, a: Any, decimals: int = 0) -> Any:
    if decimals < 0:
        return (np.rint(a / 10.0**-decimals) * 10.0**-decimals).astype(a.dtype)
    return a.copy() if a.dtype.kind != "f" else np.rint(a * 10.0**decimals) / 10.0**decimals


@_rule("nan_to_num")
def _nan_to_num(
    trace: Trace, x: Any, *, nan: float = 0, posinf: Any = None, neginf: Any = None
) -> Any:
    most = float(np.finfo(x.dtype).max)
    x = np.where(x == np.inf, most if posinf is None else posinf, x)
    return np.where(
        np.isnan(x), nan, np.where(x == -np.inf, -most if neginf is None else neginf, x)
    )


@_rule("isclose")
def _isclose(trace: Trace, a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8) -> Any:
    a, b = trace.lift(a), trace.lift(b)
    return ((abs(a - b) <= atol + rtol * abs(b)) & np.isfinite(b)) | (a == b)


@_rule("sinc")
def _sinc(trace: Trace, x: Any) -> Any:
    return np.where(x == 0, 1, np.sin(np.pi * x) / (np.pi * x))


@_rule("mean")
def _mean(trace: Trace, a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    total = np.sum(a, axis, keepdims=keepdims)
    return total / (a.size // total.size)


@_rule("average")
def _average(trace: Trace, a: Any, axis: int, weights: Any = None) -> Any:
    a = np.moveaxis(trace.lift(a), axis, -1)  # type: ignore[type-var]
    if weights is None:
        return a.mean(-1)
    weights = np.asarray(weights) if not isinstance(weights, Traced) else weights
    weights = weights if weights.ndim == 1 else np.moveaxis(weights, axis, -1)
    return (a * weights).sum(-1) / weights.sum(-1)


@_rule("var")
def _var(trace: Trace, a: Any, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    total = np.sum((a - np.mean(a, axis, keepdims=True)) ** 2, axis, keepdims=keepdims)
    return total / (a.size // total.size - ddof)


_rule("std")(lambda trace, *given, **keywords: np.sqrt(_var(trace, *given, **keywords)))


@_rule("diff")
def _diff(trace: Trace, a: Any, n: int = 1, axis: int = -1) -> Any:
    rows = a.swapaxes(0, axis)
    for _ in range(n):
        rows = rows[1:] != rows[:-1] if a.dtype == bool else rows[1:] - rows[:-1]
    return rows.swapaxes(0, axis)


def _arg_extreme(beats: Any, trace: Trace, a: Any, axis: int, *, keepdims: bool = False) -> Any:
    best, *others = np.moveaxis(a, axis, 0)
    place = np.zeros_like(best, int)
    for index, other in enumerate(others, 1):
        wins = beats(other, best) | ((other != other) & (best == best))
        best, place = np.where(wins, other, best), np.where(wins, index, place)
    return np.expand_dims(place, axis) if keepdims else place


_rule("argmax")(functools.partial(_arg_extreme, np.greater))
_rule("argmin")(functools.partial(_arg_extreme, np.less))


@_rule("sort")
def _sort(trace: Trace, a: Any, axis: int = -1) -> Any:
    """By odd-even transposition. NaN goes last."""
    rows = a.swapaxes(0, axis).copy()
    for turn in range(len(rows)):
        low, high = rows[turn % 2 : -1 : 2], rows[turn % 2 + 1 :: 2]
        low[...], high[...] = np.fmin(low, high), np.maximum(low, high)
    return rows.swapaxes(0, axis)


@_rule("take")
def _take(trace: Trace, a: Any, indices: Any, axis: int) -> Any:
    return a[(slice(None),) * (axis % a.ndim) + (indices,)]


@_rule("take_along_axis")
def _take_along_axis(trace: Trace, arr: Any, indices: Any, axis: int = -1) -> Any:
    key: list[Any] = list(np.indices(arr.shape, sparse=True))
    key[axis] = indices
    return trace.lift(arr)[tuple(key)]


@_rule("searchsorted")
def _searchsorted(trace: Trace, a: Any, v: Any, side: str = "left") -> Any:
    value = trace.lift(v)[..., None]
    return np.sum(~(value <= a) if side == "left" else ~(value < a), -1)


@_rule("interp")
def _interp(trace: Trace, x: Any, xp: Any, fp: Any) -> Any:
    knots, values = np.asarray(xp, float), np.asarray(fp, float)
    held = np.clip(x, knots[0], knots[-1])
    piece = _searchsorted(trace, knots[1:], held, "right")
    slopes = np.append(np.diff(values) / np.diff(knots), 0)
    return Table(slopes)[piece] * (held - Table(knots)[piece]) + Table(values)[piece]


@_rule("linalg.norm")
def _norm(trace: Trace, x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    size, keywords = abs(x * 1.0), {"axis": axis, "keepdims": keepdims}
    of_vectors = np.size(axis) == 1 and (axis is not None or x.ndim == 1)
    if ord is None or ord == (2 if of_vectors else "fro"):
        return np.sqrt(np.sum(size * size, **keywords))
    if not of_vectors:
        trace.refuse(f"it takes the norm {ord!r} of a matrix")
    if ord in (np.inf, -np.inf):
        return (np.max if ord > 0 else np.min)(size, **keywords)
    return (
        np.sum(size != 0, **keywords) * 1.0
        if ord == 0
        else np.sum(size**ord, **keywords) ** (1 / ord)
    )


_rule("linalg.vector_norm")(
    lambda t, x, axis=None, keepdims=False, ord=2: _norm(t, x, ord, axis, keepdims)
)


@_rule("cross", "linalg.cross")
def _cross(trace: Trace, a: Any, b: Any, *, axis: int = -1) -> Any:
    u, v = (np.moveaxis(trace.lift(x), axis, -1) for x in (a, b))  # type: ignore[type-var]
    if u.shape[-1] != 3 or v.shape[-1] != 3:
        trace.refuse("it takes the cross product of vectors that do not have three values")
    following, last = [1, 2, 0], [2, 0, 1]
    return np.moveaxis(
        u[..., following] * v[..., last] - u[..., last] * v[..., following], -1, axis
    )


def _sum_of_products(a: Any, b: Any, axis: Any) -> Any:
    products = a * b
    return np.sum(products, axis, dtype=products.dtype)


@_rule("matmul", "linalg.matmul")
def _matmul(trace: Trace, a: Any, b: Any) -> Any:
    x, y = trace.lift(a), trace.lift(b)
    np.matmul(np.zeros(x.shape, bool), np.zeros(y.shape, bool))  # NumPy's own check of the shapes
    if y.ndim == 1:
        return _sum_of_products(x, y, -1)
    return _sum_of_products(x[..., None], y if x.ndim == 1 else y[..., None, :, :], -2)


@_rule("tensordot")
def _tensordot(trace: Trace, a: Any, b: Any, axes: Any = 2) -> Any:
    x, y = trace.lift(a), trace.lift(b)
    pairs = (range(-axes, 0), range(axes)) if isinstance(axes, int) else map(np.atleast_1d, axes)
    left, right = list(string.ascii_lowercase[: x.ndim]), list(string.ascii_uppercase[: y.ndim])
    for i, j in zip(*pairs, strict=True):
        right[j] = left[i]
    kept = [letter for letter in left + right if (letter in left) != (letter in right)]
    return _einsum(trace, "{},{}->{}".format(*map("".join, (left, right, kept))), x, y)


@_rule("dot")
def _dot(trace: Trace, a: Any, b: Any) -> Any:
    x, y = trace.lift(a), trace.lift(b)
    return x * y if 0 in (x.ndim, y.ndim) else _tensordot(trace, x, y, (-1, -min(y.ndim, 2)))


@_rule("einsum")
def _einsum(trace: Trace, subscripts: str, *operands: Any, optimize: Any = False) -> Any:
    arrays = [trace.lift(x) for x in operands]
    np.einsum(subscripts, *(np.zeros(x.shape, bool) for x in arrays))  # NumPy's own checks
    given, arrow, wanted = subscripts.replace(" ", "").partition("->")
    # Digits stand for the axes of an ellipsis, counted from its last.
    digits = [
        string.digits[: x.ndim - len(text.replace("...", ""))][::-1]
        for text, x in zip(given.split(","), arrays, strict=True)
    ]
    inputs = [text.replace("...", own) for text, own in zip(given.split(","), digits, strict=True)]
    if not arrow:
        wanted = "..." + "".join(sorted(c for c in given if c.isalpha() and given.count(c) == 1))
    output = wanted.replace("...", max(digits, key=len))
    order = output + "".join(sorted(set("".join(inputs)) - set(output)))

    def aligned(letters: str, x: Traced) -> Traced:
        own = [letter for letter in order if letter in letters]
        ids = np.einsum(x.ids, [order.index(c) for c in letters], [order.index(c) for c in own])
        return x.with_ids(np.expand_dims(ids, [i for i, c in enumerate(order) if c not in own]))

    products: Any = functools.reduce(lambda x, y: x * y, map(aligned, inputs, arrays))
    return np.sum(products, tuple(range(len(output), len(order))), dtype=products.dtype)
