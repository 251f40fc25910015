"""NumPy's ufuncs, from a program's few operations. The rules take and give arrays of float64."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from abreast._tracing.array import Op, Trace, Traced

_MOST_FACTORS = 16  # of a whole power that is multiplied out


def _primitive(op: int, swapped: bool = False) -> Callable[..., Traced]:
    return lambda *x: x[0].trace.apply(op, *(x[::-1] if swapped else x))


def _only_constant(x: Traced) -> float | None:
    values = x.constant_values()
    return None if values is None or np.unique(values).size != 1 else float(values.flat[0])


def _is_nan(x: Any) -> Any:
    return ~np.equal(x, x)


def _is_negative(x: Any) -> Any:
    return np.copysign(1, x) < 0


def _power(x: Any, y: Any) -> Any:
    exponent = _only_constant(y)
    if exponent is None or not (exponent == 0.5 or exponent in range(-2, _MOST_FACTORS + 1)):
        return x.trace.apply(Op.POWER, x, y)
    x = np.broadcast_arrays(x, y)[0]
    if exponent == 0.5:
        return np.sqrt(x)
    product = functools.reduce(np.multiply, [x] * int(abs(exponent)), np.ones_like(x))
    return 1 / product if exponent < 0 else product


def _fmod(x: Any, y: Any) -> Any:
    # The quotient by a power of two is exact, and then the C library is not needed.
    divisor = _only_constant(y)
    if divisor is not None and divisor >= 1 and math.frexp(divisor)[0] == 0.5:
        return np.copysign(x - np.trunc(x / y) * y, x)
    return x.trace.apply(Op.FMOD, x, y)


def _has_wrong_sign(rest: Any, y: Any) -> Any:
    return (rest != 0) & ((y < 0) != (rest < 0))


def _remainder(x: Any, y: Any) -> Any:
    rest = _fmod(x, y)
    return np.where(
        rest == 0, np.copysign(0, y), np.where(_has_wrong_sign(rest, y), rest + y, rest)
    )


def _floor_divide(x: Any, y: Any) -> Any:
    rest = _fmod(x, y)
    whole = np.rint((x - rest) / y - _has_wrong_sign(rest, y))
    return np.where(y == 0, x / y, np.copysign(whole, x / y))


# These two take out the rounding error of u by dividing like by like (Kahan).
def _expm1(x: Any) -> Any:
    u = np.exp(x)
    return np.where(u == 1, x, np.where(abs(x) < 1, (u - 1) * x / np.log(u), u - 1))


def _log1p(x: Any) -> Any:
    u = 1 + x
    return np.where((u == 1) | (u == np.inf), x, np.log(u) * (x / (u - 1)))


def _tanh(x: Any) -> Any:
    e, u = _expm1(-2 * abs(x)), np.exp(-2 * abs(x))
    return np.copysign(np.where(u < 0.25, 1 - 2 * u / (1 + u), e / (e + 2)), x)


def _sinh(x: Any) -> Any:
    e, root = _expm1(abs(x)), np.exp(abs(x) / 2)
    return np.copysign(np.where(abs(x) < 40, (e + e / (e + 1)) / 2, root / 2 * root), x)


def _cosh(x: Any) -> Any:
    root = np.exp(abs(x) / 2)
    return root / 2 * root + 0.5 / root / root


def _arcsinh(x: Any) -> Any:
    size = abs(x)
    near = _log1p(size + size * size / (1 + np.sqrt(1 + size * size)))
    return np.copysign(np.where(size > 1e9, np.log(size) + math.log(2), near), x)


def _arccosh(x: Any) -> Any:
    near = _log1p(x - 1 + np.sqrt((x - 1) * (x + 1)))
    return np.where(x > 1e9, np.log(x) + math.log(2), np.where(x < 1, np.nan, near))


def _arctan2(y: Any, x: Any) -> Any:
    slope = np.where(abs(y) == abs(x), y != 0, abs(y / x))  # also of two zeros or two infinities
    angle = np.arctan(slope)
    return np.copysign(np.where(_is_negative(x), np.pi - angle, angle), y)


def _hypot(x: Any, y: Any) -> Any:
    most, least = np.maximum(abs(x), abs(y)), np.minimum(abs(x), abs(y))
    # Scaling by a power of two keeps the squares in range, and changes no digit.
    scale = np.where(most > 1e150, 2.0**-600, np.where(most < 1e-150, 2.0**600, 1))
    length = np.sqrt((most * scale) ** 2 + (least * scale) ** 2) / scale
    return np.where((abs(x) == np.inf) | (abs(y) == np.inf), np.inf, length)


def _logaddexp(x: Any, y: Any) -> Any:
    return np.where(x == y, x + math.log(2), np.maximum(x, y) + _log1p(np.exp(-abs(x - y))))


_SAME: Callable[[Any], Any] = lambda x: x.copy()  # noqa: E731
_RULES: dict[Any, Callable[..., Any]] = {
    np.negative: _primitive(Op.NEGATE),
    np.absolute: _primitive(Op.ABS),
    np.fabs: _primitive(Op.ABS),
    np.sqrt: _primitive(Op.SQRT),
    np.floor: _primitive(Op.FLOOR),
    np.rint: _primitive(Op.RINT),
    np.exp: _primitive(Op.EXP),
    np.log: _primitive(Op.LOG),
    np.log2: _primitive(Op.LOG2),
    np.log10: _primitive(Op.LOG10),
    np.cbrt: _primitive(Op.CBRT),
    np.sin: _primitive(Op.SIN),
    np.cos: _primitive(Op.COS),
    np.arctan: _primitive(Op.ATAN),
    np.add: _primitive(Op.ADD),
    np.subtract: _primitive(Op.SUBTRACT),
    np.multiply: _primitive(Op.MULTIPLY),
    np.divide: _primitive(Op.DIVIDE),
    np.minimum: _primitive(Op.MINIMUM),
    np.maximum: _primitive(Op.MAXIMUM),
    np.copysign: _primitive(Op.COPY_SIGN),
    np.less: _primitive(Op.LESS),
    np.less_equal: _primitive(Op.LESS_EQUAL),
    np.greater: _primitive(Op.LESS, swapped=True),
    np.greater_equal: _primitive(Op.LESS_EQUAL, swapped=True),
    np.equal: _primitive(Op.EQUAL),
    np.not_equal: lambda x, y: ~(x == y),
    np.logical_not: lambda x: x == 0,
    np.positive: _SAME,
    np.conjugate: _SAME,
    np.square: lambda x: x * x,
    np.reciprocal: lambda x: 1 / x,
    np.sign: lambda x: np.where(x > 0, 1, np.where(x < 0, -1, abs(x))),
    np.signbit: _is_negative,
    np.ceil: lambda x: -np.floor(-x),
    np.trunc: lambda x: np.copysign(np.floor(abs(x)), x),
    np.power: _power,
    np.float_power: _power,
    np.fmod: _fmod,
    np.remainder: _remainder,
    np.floor_divide: _floor_divide,
    np.fmin: lambda x, y: np.where((y < x) | _is_nan(x), y, x),
    np.fmax: lambda x, y: np.where((y > x) | _is_nan(x), y, x),
    np.heaviside: lambda x, y: np.where(x == 0, y, np.maximum(np.sign(x), 0)),
    np.isnan: _is_nan,
    np.isinf: lambda x: abs(x) == np.inf,
    np.isfinite: lambda x: abs(x) < np.inf,
    np.exp2: lambda x: x.trace.apply(Op.POWER, 2, x),
    np.expm1: _expm1,
    np.log1p: _log1p,
    np.logaddexp: _logaddexp,
    np.tan: lambda x: np.sin(x) / np.cos(x),
    np.arcsin: lambda x: np.arctan(x / np.sqrt((1 - x) * (1 + x))),
    np.arccos: lambda x: 2 * np.arctan(np.sqrt((1 - x) / (1 + x))),
    np.arctan2: _arctan2,
    np.hypot: _hypot,
    np.sinh: _sinh,
    np.cosh: _cosh,
    np.tanh: _tanh,
    np.arcsinh: _arcsinh,
    np.arccosh: _arccosh,
    np.arctanh: lambda x: np.copysign(_log1p(2 * abs(x) / (1 - abs(x))) / 2, x),
    **dict.fromkeys([np.deg2rad, np.radians], lambda x: x * (np.pi / 180)),
    **dict.fromkeys([np.rad2deg, np.degrees], lambda x: x * (180 / np.pi)),
}
# These take truths. NumPy gives some a meaning for whole numbers too, which a program lacks.
_LOGIC: dict[Any, Callable[..., Any]] = {
    **dict.fromkeys([np.logical_and, np.bitwise_and], _primitive(Op.MULTIPLY)),
    **dict.fromkeys([np.logical_or, np.bitwise_or, np.add], _primitive(Op.MAXIMUM)),
    np.logical_xor: np.not_equal,
    np.bitwise_xor: np.not_equal,
    np.invert: lambda x: x == 0,
}
_TAKE_ANY_AS_TRUTH = (np.logical_and, np.logical_or, np.logical_xor)


def _call(trace: Trace, ufunc: np.ufunc, given: tuple[Any, ...], dtype: Any = None) -> Traced:
    operands = [trace.lift(x) for x in given]
    # Python's own numbers take the other operand's type.
    kinds = [
        type(x) if type(x) in (int, float) else y.dtype
        for x, y in zip(given, operands, strict=True)
    ]
    if dtype is not None:
        kinds = [np.dtype(dtype)] * len(kinds)
    *loop, result = ufunc.resolve_dtypes((*kinds, None))
    if ufunc in _TAKE_ANY_AS_TRUTH:
        loop = [np.dtype(bool)] * 2
    rule = _LOGIC.get(ufunc) if loop[0].kind == "b" and ufunc in _LOGIC else _RULES.get(ufunc)
    if rule is None:
        trace.refuse(f"it calls {ufunc.__name__} on {loop[0]}")
    value: Traced = rule(
        *(x.astype(kind, False).as_float() for x, kind in zip(operands, loop, strict=True))
    )
    return (
        Traced(trace, value.ids, result)
        if result.kind == "b"
        else value.as_float().astype(result, False)
    )


def reduce(
    trace: Trace, ufunc: Any, array: Any, axis: Any = 0, dtype: Any = None, keepdims: bool = False
) -> Traced:
    x = trace.lift(array)
    result = ufunc.reduce(np.zeros(1, x.dtype), dtype=dtype).dtype
    axes = tuple(range(x.ndim)) if axis is None else tuple(np.atleast_1d(axis))
    shape = np.zeros(x.shape, bool).any(axes, keepdims=keepdims).shape
    ids = np.moveaxis(x.astype(result, False).ids, axes, range(len(axes)))
    if ids.size == 0:
        return trace.lift(ufunc.reduce(np.zeros(x.shape, x.dtype), axes, dtype, keepdims=keepdims))
    rest = Traced(trace, ids.reshape(-1, *shape).copy(), result)
    if ufunc.identity is None and ufunc not in (np.minimum, np.maximum, np.fmin, np.fmax):
        trace.refuse(f"it calls {ufunc.__name__}.reduce")
    while (half := len(rest) // 2) > 0:
        pairs = ufunc(rest[:half], rest[half : 2 * half])
        rest = rest.with_ids(np.concatenate([pairs.ids, rest.ids[2 * half :]]))
    return rest.with_ids(rest.ids[0])


def accumulate(trace: Trace, ufunc: Any, array: Any, axis: int = 0, dtype: Any = None) -> Traced:
    x = trace.lift(array)
    result = x.astype(ufunc.accumulate(np.zeros(1, x.dtype), dtype=dtype).dtype)
    rows = result.swapaxes(0, axis)
    for i in range(1, len(rows)):
        rows[i] = ufunc(rows[i - 1], rows[i])
    return result


def _apply_ufunc(
    trace: Trace, ufunc: np.ufunc, method: str, given: tuple[Any, ...], keywords: dict[str, Any]
) -> Any:
    (out,) = keywords.pop("out", (None,))[:1]
    if out is not None and not isinstance(out, Traced):
        trace.refuse(
            "it writes into a plain NumPy array; np.zeros_like gives one that can be traced"
        )
    where = keywords.pop("where", True)
    if where is not True and (method != "__call__" or out is None):
        trace.refuse(f"it calls {ufunc.__name__} with where=")
    if ufunc in Traced.functions and method == "__call__":
        result = Traced.functions[ufunc](trace, *given, **keywords)
    elif ufunc is np.divmod and method == "__call__" and out is None:
        return np.floor_divide(*given), np.remainder(*given)
    elif ufunc.nout != 1 or method not in ("__call__", "reduce", "accumulate"):
        trace.refuse(f"it calls {ufunc.__name__}.{method}")
    elif method == "__call__":
        result = _call(trace, ufunc, given, **keywords)
    else:
        result = (reduce if method == "reduce" else accumulate)(trace, ufunc, *given, **keywords)
    if out is None:
        return result
    if not np.can_cast(result.dtype, out.dtype, "same_kind"):
        trace.refuse(f"it writes {result.dtype} into an array of {out.dtype}")
    out[...] = result if where is True else np.where(where, result, out)
    return out


Traced.apply_ufunc = staticmethod(_apply_ufunc)
