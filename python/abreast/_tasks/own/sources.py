"""A view's numbers: from the batch that is being stepped, or as the inputs of a trace."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from abreast import _core
from abreast._simulation.simulator import Simulator
from abreast._tasks.own.functions import Function
from abreast._tasks.own.view import Scope, Source
from abreast._tracing import Trace
from abreast._tracing.array import Op


class Batch:
    """The robots at one batch call. Each port is fetched once, for all functions."""

    def __init__(self, native: _core.BatchView) -> None:
        self.native, self.mask = native, native.mask()
        self.sim = Simulator.__new__(Simulator)._attach(native.simulator())
        self._rows: dict[str, NDArray[Any]] = {}

    def rows(self, port: str) -> NDArray[Any]:
        if port not in self._rows:
            prefix, _, name = port.partition(".")
            if prefix in ("sim", "params"):
                self._rows[port] = (
                    getattr(self.sim, name) if prefix == "sim" else self.sim.params[name]
                )
            else:
                self._rows[port] = self.native.read(port)
        return self._rows[port]

    def write(self, port: str, rows: NDArray[Any]) -> None:
        prefix, _, name = port.partition(".")
        if prefix == "sim":
            field = getattr(self.sim, name)
            field[self.mask] = rows[self.mask].reshape(-1, *field.shape[1:])
        elif prefix == "params":
            self.sim.set_param(name, rows.reshape(self.rows(port).shape), self.mask)
        else:
            self.native.write(port, rows)


class BatchSource(Source):
    def __init__(
        self, scope: Scope, function: Function, batch: Batch, memory: dict[str, Any] | None = None
    ) -> None:
        """`memory` stands in for the task's own, in a trial before the task has any."""
        super().__init__(scope, function, len(batch.mask))
        self._batch, self._memory = batch, memory

    def read(self, port: str) -> Any:
        self.function.reads.add(port)
        rows = self._batch.rows(port)
        return rows.reshape(self.robots, *self.scope.shapes.get(port, rows.shape[1:])).copy()

    def simulator(self, name: str) -> Any:
        value = getattr(self._batch.sim, name)
        return value.copy() if isinstance(value, np.ndarray) else value

    def recall(self, port: str, size: int) -> Any:
        if self._memory is not None:
            self.function.memory[port] = size
            return self._memory.setdefault(port, np.zeros((self.robots, size))).copy()
        if self.function.memory.get(port) != size:
            raise ValueError(
                "a function must take the same histories and sums in every call; among the"
                " locomotion task's keywords, they also need trace=True"
            )
        return self._batch.rows(port).copy()

    def _fractions(self, salt: int, counts: Any) -> Any:
        x = (self._batch.rows("random.bits").view(np.uint64) ^ np.uint64(salt)) + counts.astype(
            np.uint64
        )
        x += np.uint64(0x9E3779B97F4A7C15)  # As C++'s Random::mix.
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            x = (x ^ x >> np.uint64(shift)) * np.uint64(factor)
        return (x >> np.uint64(11)) * 2.0**-53


class RepeatedSource(Source):
    """A large batch that needs no physics: each robot is a copy of one of a few."""

    def __init__(self, few: BatchSource, copies: NDArray[np.intp]) -> None:
        super().__init__(few.scope, few.function, len(copies))
        self._few, self._copies = few, copies

    def read(self, port: str) -> Any:
        return self._few.read(port)[self._copies]

    def simulator(self, name: str) -> Any:
        return self._few.simulator(name)[self._copies]

    def recall(self, port: str, size: int) -> Any:
        return self._few.recall(port, size)[self._copies]

    def _fractions(self, salt: int, counts: Any) -> Any:
        return self._few._fractions(salt, counts)[self._copies]


class TraceSource(Source):
    def __init__(
        self, scope: Scope, function: Function, native: _core.Environment, robots: int
    ) -> None:
        super().__init__(scope, function, robots)
        self.trace, self._native = Trace(robots), native

    def read(self, port: str) -> Any:
        return self.trace.input(port, self.scope.shape(self._native, port))

    def simulator(self, name: str) -> Any:
        try:
            field = self.read(f"sim.{name}")
        except ValueError:
            self.trace.refuse(f"it uses view.sim.{name}")
        # The keywords' functions may write to the simulator itself, which only Python can.
        field.ids.flags.writeable = not self.scope.of_keywords
        return field

    def recall(self, port: str, size: int) -> Any:
        self.function.memory[port] = size
        return self.trace.input(port, (size,))

    def _fractions(self, salt: int, counts: Any) -> Any:
        apply = self.trace.apply
        bits = apply(
            Op.XOR_BITS, self.read("random.bits")[:, None], np.uint64(salt).view(np.float64)
        )
        return apply(Op.BITS_TO_FRACTION, apply(Op.MIX_BITS, apply(Op.ADD_TO_BITS, bits, counts)))
