"""A policy's program (abreast/program.h) as ONNX nodes, in float64.

A program has a node for each number. Those of one operation and one depth become one ONNX node
over columns, so the model's size follows the program's depth, and not the number of joints.
"""

from __future__ import annotations

import itertools
import math
import struct
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from abreast._core import Program
from abreast._policies.to_onnx.graph import DOUBLE, FLOAT, INT64, Graph

Column = tuple[str, int] | float
"""One number of each robot: a tensor's name and an index on its last axis, or a constant."""


class Columns:
    """Calling it adds an operator as a Graph does, but numbers become float64."""

    def __init__(self, graph: Graph, like: str) -> None:
        """`like` is a tensor that has the batch's axis."""
        self.graph = graph
        self._batch_shape = graph("Shape", graph.columns(like, 0, 1))
        self._widths: dict[str, int] = {}

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        names = (x if isinstance(x, str) else self.graph.weight(x, np.float64) for x in inputs)
        return self.graph(operator, *names, **attributes)

    def split(self, tensor: str, width: int) -> list[Column]:
        self._widths[tensor] = width
        return [(tensor, index) for index in range(width)]

    def join(self, columns: Sequence[Column], may_broadcast: bool = False) -> str:
        """With `may_broadcast`, a tensor of constants alone has no batch axis."""
        if constants := [column for column in columns if isinstance(column, float)]:
            row = self.graph.weight([constants], np.float64)
            if may_broadcast and len(constants) == len(columns):
                return row
            spread = iter(self.split(self("Expand", row, self._batch_shape), len(constants)))
        places = [next(spread) if isinstance(column, float) else column for column in columns]
        pairs = [place for place in places if isinstance(place, tuple)]
        sources = list(dict.fromkeys(tensor for tensor, _ in pairs))
        starts = list(itertools.accumulate((self._widths[one] for one in sources), initial=0))
        start_of = dict(zip(sources, starts, strict=False))
        whole = sources[0] if len(sources) == 1 else self("Concat", *sources, axis=1)
        indices = [start_of[tensor] + index for tensor, index in pairs]
        if indices == list(range(starts[-1])):
            return whole
        return self("Gather", whole, self.graph.weight(indices, np.int64), axis=1)


def _plain(operator: str, **attributes: Any) -> Callable[..., str]:
    return lambda g, *operands: g(operator, *operands, **attributes)


def _truth(operator: str) -> Callable[..., str]:
    return lambda g, a, b: g("Cast", g(operator, a, b), to=DOUBLE)


def _in_float32(g: Columns, operator: str, a: str) -> str:
    return g("Cast", g(operator, g("Cast", a, to=FLOAT)), to=DOUBLE)


def _floor(g: Columns, a: str) -> str:
    nearest = g("Round", a)
    return g("Sub", nearest, _truth("Less")(g, a, nearest))


def _copy_sign(g: Columns, a: str, b: str) -> str:
    # The reciprocal shows the sign of a zero.
    is_negative = g("Or", g("Less", b, 0), g("Less", g("Div", 1, b), 0))
    return g("Where", is_negative, g("Neg", g("Abs", a)), g("Abs", a))


def _look_up(g: Columns, index: str, table: Sequence[float]) -> str:
    is_inside = g("And", g("LessOrEqual", 0, index), g("Less", index, len(table)))
    place = g("Cast", g("Where", is_inside, index, len(table)), to=INT64)
    return g("Gather", [*table, math.nan], place)


# The number of operands and the rule of each `Op`, from kNegate on. onnxruntime has no float64
# Atan, and its older releases have no such Floor or Cos.
_CONSTANT, _INPUT, _LOOK_UP = range(3)
_RULES: dict[int, tuple[int, Callable[..., str]]] = dict(
    enumerate(
        [
            (1, _plain("Neg")),
            (1, _plain("Abs")),
            (1, _plain("Sqrt")),
            (1, _floor),
            (1, _plain("Round")),
            (1, lambda g, a: g("Cast", g("Cast", a, to=FLOAT), to=DOUBLE)),
            (1, _plain("Exp")),
            (1, _plain("Log")),
            (1, lambda g, a: g("Div", g("Log", a), math.log(2))),
            (1, lambda g, a: g("Div", g("Log", a), math.log(10))),
            (1, lambda g, a: _copy_sign(g, g("Pow", g("Abs", a), 1 / 3), a)),
            (1, _plain("Sin")),
            (1, lambda g, a: g("Sin", g("Add", a, math.pi / 2))),
            (1, lambda g, a: _in_float32(g, "Atan", a)),
            *((2, _plain(operator)) for operator in ("Add", "Sub", "Mul", "Div")),
            (2, _plain("Mod", fmod=1)),
            *((2, _plain(operator)) for operator in ("Pow", "Min", "Max")),
            (2, _copy_sign),
            *((2, _truth(operator)) for operator in ("Less", "LessOrEqual", "Equal")),
            (3, lambda g, a, b, c: g("Where", g("Equal", a, 0), c, b)),
        ],
        start=_LOOK_UP + 1,
    )
)


def translate(
    g: Columns, program: Program, ports: Mapping[str, Sequence[Column]]
) -> dict[str, list[Column]]:
    """The program's outputs, from the values of its input ports."""
    rows, inputs, tables = program.nodes().tolist(), list(program.inputs()), program.tables()
    values: dict[int, Column] = {}
    depths = [0] * len(rows)
    groups: dict[tuple[int, int, int], list[int]] = defaultdict(list)
    for node, (op, *operands) in enumerate(rows):
        if op == _CONSTANT:
            [values[node]] = struct.unpack("<d", struct.pack("<2i", *operands[:2]))
        elif op == _INPUT:
            values[node] = ports[inputs[operands[0]]][operands[1]]
        else:
            count, table = (1, operands[2]) if op == _LOOK_UP else (_RULES[op][0], 0)
            depths[node] = 1 + max(depths[operand] for operand in operands[:count])
            groups[depths[node], op, table].append(node)

    for (_, op, table), nodes in sorted(groups.items()):
        count, rule = (1, _look_up) if op == _LOOK_UP else _RULES[op]
        columns = [[values[rows[node][1 + i]] for node in nodes] for i in range(count)]
        varies = any(isinstance(column, tuple) for column in itertools.chain(*columns))
        arguments: list[Any] = [g.join(operand, may_broadcast=varies) for operand in columns]
        if op == _LOOK_UP:
            arguments.append(tables[table])
        values.update(zip(nodes, g.split(rule(g, *arguments), len(nodes)), strict=True))
    return {name: [values[node] for node in nodes] for name, nodes in program.outputs().items()}
