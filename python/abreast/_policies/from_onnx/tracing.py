"""Runs a graph on one observation, and describes each tensor that depends on it as symbols.

A node that is no layer gives symbols with a fault, which later nodes inherit. The fault is cleared
if some later node turns out to complete an activation, a layer norm or a recurrent cell.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from abreast._policies.chains import Chains, Node, Symbols, UnsupportedError, affine, constants
from abreast._policies.from_onnx import activations, cells
from abreast._policies.from_onnx.graph import Graph, Operation, widened
from abreast._policies.from_onnx.normalizer import Normalizer
from abreast._policies.from_onnx.operators import CLIPPING, MOVING, RULES, SCALING, bounds_of
from abreast._policies.layers import Layer

_MOST_SPELLED_NODES = 24  # the most nodes that may make up one activation or layer norm
_STRAY = "the input {!r}, which is neither the observation nor the state of a GRU or an LSTM"


class Trace:
    def __init__(self, graph: Graph, find_normalizer: bool, action_bounds: Any) -> None:
        """`action_bounds` are the low and high that the policy will clip to, if it clips."""
        self.normalizer = Normalizer(graph.observation_size, is_settled=not find_normalizer)
        # The input, and the index in it, that feeds each value of the policy's state.
        self.hidden_state: list[tuple[str, int]] = []
        # The bounds of the model's final clips, which the policy's own clip replaces.
        self.dropped_bounds: tuple[Any, Any] = (-np.inf, np.inf)

        self._graph, self._chains = graph, Chains()
        self._values = graph.constants | {k: widened(v) for k, v in graph.blank_inputs.items()}
        self._symbols: dict[str, Symbols] = {}
        self._makers = {name: one for one in graph.operations for name in one.outputs if name}
        self._other_inputs: dict[int, str] = {}  # by node
        observation = self._chains.add(Node(0, graph.observation_size))
        for name, blank in graph.blank_inputs.items():
            if name in graph.observation:
                symbols = observation[graph.observation[name]]
            else:
                self._other_inputs[len(self._chains.nodes)] = name
                symbols = self._chains.add(Node(0, blank.size, fault=_STRAY.format(name)))
            self._symbols[name] = symbols.reshape(blank.shape)
        self._gates = cells.Gates(self._chains, set(self._other_inputs))
        for operation in graph.operations:
            try:
                self._follow(operation)
            except UnsupportedError as error:
                raise ValueError(f"{operation} {error}") from None
            except (IndexError, KeyError, TypeError, ValueError) as error:
                raise ValueError(f"{operation} is malformed: {error!r}") from None
        self._action = self._before_needless_clips(graph.output, action_bounds)

    def layers(self) -> list[Layer]:
        if self._action not in self._symbols:
            raise ValueError(f"the output {self._action!r} does not depend on the observation")
        action, size = self._operand(self._action), self._graph.action_size
        if fault := self._chains.fault_of(action):
            raise ValueError(fault)
        if action.size != size:
            raise ValueError(
                f"the output {self._graph.output!r} has {action.size} values, but the "
                f"environment's action has {size}; choose another with output="
            )
        try:
            return self._chains.layers_to(action)
        except UnsupportedError as error:
            raise ValueError(f"{self._makers[self._action]} {error}") from None

    def _operand(self, name: str) -> Any:
        if name in self._symbols:
            return self.normalizer.rebased(self._symbols[name])
        return constants(self._values[name]) if name else None

    def _follow(self, operation: Operation) -> None:
        if operation.kind in ("GRU", "LSTM"):
            return self._follow_recurrent(operation)
        values = operation.run([self._values[name] if name else None for name in operation.inputs])
        self._values.update(zip(operation.outputs, values, strict=True))
        varying = [name for name in operation.inputs if name in self._symbols]
        if not varying or operation.kind in ("Shape", "Size"):
            return None
        data = operation.inputs if operation.kind == "Concat" else operation.inputs[:1]
        if operation.kind in MOVING and set(varying) <= set(data):
            described = self._moved(operation, data)
        else:
            described = [self._computed(operation, varying, values[0].shape)]
            fault = f"{operation} has a second output, which a policy lacks"
            described += [self._chains.add(Node(0, one.size, fault=fault)) for one in values[1:]]
        for name, symbols, value in zip(operation.outputs, described, values, strict=True):
            self._symbols[name] = symbols.reshape(value.shape)
        return None

    def _moved(self, operation: Operation, data: list[str]) -> list[Symbols]:
        tables = [self._symbols[n] if n in self._symbols else self._operand(n) for n in data]
        starts = np.cumsum([0, *(table.size for table in tables)])
        positions = [
            start + np.arange(table.size).reshape(table.shape)
            for start, table in zip(starts, tables, strict=False)
        ]
        rest = [self._values[name] if name else None for name in operation.inputs[len(data) :]]
        table = np.concatenate([table.ravel() for table in tables])
        return [table[moved.ravel()] for moved in operation.run(positions + rest)]

    def _computed(self, operation: Operation, varying: list[str], shape: Any) -> Symbols:
        """Symbols stay in terms of the raw observation until a layer needs them."""
        kind, chains = operation.kind, self._chains
        operands = [
            self._symbols[n] if n in varying else self._operand(n) for n in operation.inputs
        ]
        is_scaling = kind in SCALING and len(varying) == 1
        fault = next(filter(None, (chains.fault_of(self._symbols[n]) for n in varying)), "")
        if fault.startswith("the input"):
            fault = f"{operation} reads {fault}"
        first_new = len(chains.nodes)
        try:
            if not is_scaling:
                x, *bounds = (
                    bounds_of(kind, operation.attributes, operands)
                    if kind in CLIPPING
                    else [self._symbols[varying[0]]]
                )
                if self.normalizer.settle(x, *bounds):
                    return x
                operands = list(map(self._operand, operation.inputs))
            if kind not in RULES:
                raise UnsupportedError("is an operation that a policy lacks")
            result = RULES[kind](chains, operation.attributes, *operands).reshape(shape)
        except UnsupportedError as error:
            fault = fault or f"{operation} {error}"
            result = chains.add(Node(0, int(np.prod(shape)))).reshape(shape)
        if len(chains.nodes) == first_new:
            return result
        self._gates.note(kind, operands, result)
        if not fault:
            return result
        chains.nodes[first_new:] = [node._replace(fault=fault) for node in chains.nodes[first_new:]]
        if cell := self._gates.cell_that_gives(result):
            return self._apply_cell(cell)
        spelled = self._spelled_out(operation)
        return result if spelled is None else spelled

    def _spelled_out(self, last: Operation) -> Symbols | None:
        """Recognises a layer spelled out in nodes that end at `last` and have one valid input."""
        order, target = self._graph.operations, last.outputs[0]
        group, sources = [last], {name for name in last.inputs if name in self._symbols}
        while len(sources) > 1 or self._chains.fault_of(self._symbols[next(iter(sources))]):
            makers = [self._makers[name] for name in sources if name in self._makers]
            if len(makers) < len(sources) - 1 or not makers or len(group) > _MOST_SPELLED_NODES:
                return None
            group.insert(0, latest := max(makers, key=order.index))
            sources = (sources - {*latest.outputs}) | (self._symbols.keys() & {*latest.inputs})
        [source] = sources
        blank = self._values[source]
        if blank.size != self._values[target].size or {"GRU", "LSTM"} & {o.kind for o in group}:
            return None

        def function(row: NDArray[Any]) -> NDArray[Any]:
            values = {**self._values, "": None, source: row.reshape(blank.shape)}
            for one in group:
                results = one.run([values[name] for name in one.inputs])
                values.update(zip(one.outputs, results, strict=True))
            return np.asarray(values[target], np.float64).ravel()

        fixed = {name for one in group for name in one.inputs if name} - self._symbols.keys()
        numbers = [float(self._values[n].item()) for n in fixed if self._values[n].size == 1]
        if found := activations.recognise(function, blank.size, numbers):
            layer, scale, shift = found
            return affine(self._chains.apply(self._operand(source), layer), scale, shift)
        return None

    def _follow_recurrent(self, operation: Operation) -> None:
        self.normalizer.settle(self._symbols.get(operation.inputs[0], constants([])))
        operands = list(map(self._operand, operation.inputs))
        if fault := self._chains.fault_of(operands[0]):
            raise UnsupportedError(f"cannot be reached: {fault}")
        states = set(self._other_inputs)
        h = self._apply_cell(
            cells.from_operator(operation.kind, operation.attributes, operands, states)
        )
        fault = f"{operation} passes on its cell state, but a policy passes on only its output"
        c = self._chains.add(Node(0, h.size, fault=fault))
        results = h.reshape(1, 1, 1, -1), h.reshape(1, 1, -1), c.reshape(1, 1, -1)
        for name, symbols in zip(operation.outputs, results, strict=False):
            if name:
                self._symbols[name], self._values[name] = symbols, np.zeros(symbols.shape)

    def _apply_cell(self, cell: cells.Cell) -> Symbols:
        for node, *indices in cell.states:
            self.hidden_state += [(self._other_inputs[node], index) for index in indices]
        return self._chains.apply(cell.x, cell.layer, len(cell.states[0]) - 1)

    def _before_needless_clips(self, name: str, action_bounds: Any) -> str:
        """Skips final clips that the policy's own clip covers: as layers they lose precision."""
        while action_bounds and name in self._symbols and name in self._makers:
            last = self._makers[name]
            if last.kind == "Identity":
                name = last.inputs[0]
                continue
            if last.kind not in CLIPPING or self._chains.fault_of(self._symbols[name]):
                break
            x, *bounds = bounds_of(last.kind, last.attributes, [*map(self._operand, last.inputs)])
            low, high = map(np.ravel, bounds)
            if x.size != len(action_bounds[0]):
                break
            if (low > action_bounds[0]).any() or (high < action_bounds[1]).any():
                break
            lowest, highest = self.dropped_bounds
            self.dropped_bounds = np.maximum(lowest, low), np.minimum(highest, high)
            name = next(one for one in last.inputs if one in self._symbols)
        return name
