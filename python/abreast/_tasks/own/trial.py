"""Runs a user's functions on a few real robots, before their environment is made.

That shows their sizes and their mistakes, and whether each program gives what its function does.
"""

from __future__ import annotations

import collections
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from abreast import _core
from abreast._tasks.own.functions import ASSIGNING, STAGES, Function
from abreast._tasks.own.sources import Batch
from abreast._tasks.own.terms import Terms, fall_back, pass_through
from abreast._tasks.own.view import Scope
from abreast._tracing import UntraceableError
from abreast._tracing.side_effects import Surroundings

ROBOTS = 97  # unlikely to be the length of an array of the user's, which would be taken for a batch
STEPS = 8
EPISODE_STEPS = 5  # so that the trial has resets too
_ROUNDING, _ROUNDING_IN_FLOAT32 = 1e-9, 1e-4

# From a number of robots and their terms, to an environment and what it offers.
Make = Callable[[int, _core.TaskTerms], tuple[_core.Environment, Scope]]


class _Trial:
    def __init__(
        self, functions: list[Function], make: Make, robots: int, batch_size: int, traces: bool
    ) -> None:
        bare = _core.TaskTerms(
            weakref.ref(self), {STAGES[f.kind] for f in functions}, {}, set(), set()
        )
        bare.add("observations", "", pass_through({"value": ("ticks", 1)}), "")
        self.native, scope = make(robots, bare)
        self.terms = Terms(functions, scope)
        self._traces, self._batch_size = traces, batch_size
        self._calls = collections.Counter[int]()
        self._memory: dict[str, Any] = {}
        self._is_ahead = self._uses_counts = False

    def __call__(self, stage: str, native: _core.BatchView) -> None:
        batch = Batch(native)
        for function in self.terms.functions:
            if STAGES[function.kind] != stage:
                continue
            try:
                outputs = self.terms.run(function, batch, self._memory)
            except Exception:
                if not self._is_ahead:
                    raise
                self._fall_back(function, "it uses a count of calls")
                continue
            self._calls[id(function)] += 1
            if self._traces and self._calls[id(function)] == 1:
                self.terms.trace_fully(function, self.native)
            if function.program is not None and not self._agrees(function, batch, outputs):
                self._fall_back(function, "its program gave another result")
            if self._calls[id(function)] == 2 and self._tells_robots_apart(
                function, batch, outputs
            ):
                self._fall_back(
                    function, "it treats robots differently by their place in the batch"
                )
            for port in outputs.keys() & self._memory.keys():
                self._memory[port][batch.mask] = outputs.pop(port)[batch.mask]
            if function.kind in ASSIGNING:
                self.terms.write(function, batch, outputs)

    def run_ahead(self, surroundings: Surroundings, actions: Any) -> None:
        """A program counts no calls, which is harmless only if no function uses the count."""
        surroundings.skip_ahead()
        self._is_ahead = True
        self.native.reset(0, [], None)
        self.native.step(actions)
        for function in self.terms.functions:
            if self._uses_counts and function.counts_calls:
                self._fall_back(function, "another function may use its count of calls")

    def _fall_back(self, function: Function, reason: str) -> None:
        self._uses_counts = True
        if function.program is not None:
            fall_back(function, UntraceableError(reason))

    def _agrees(self, function: Function, batch: Batch, expected: dict[str, Any]) -> bool:
        assert function.program is not None
        inputs = [
            self._memory[port] if port in self._memory else batch.rows(port)
            for port in function.program.inputs()
        ]
        actual = function.program.evaluate(len(batch.mask), inputs)
        return _are_close(function, actual, expected, batch.mask)

    def _tells_robots_apart(self, function: Function, batch: Batch, few: dict[str, Any]) -> bool:
        """A group of robots may begin beyond the trial's last, so this takes the real size."""
        if function.program is None or self._batch_size <= len(batch.mask):
            return False
        copies = np.arange(self._batch_size) % len(batch.mask)
        actual = self.terms.run_repeated(function, batch, self._memory, copies)
        expected = {port: rows[copies] for port, rows in few.items()}
        return not _are_close(function, actual, expected, batch.mask[copies])


def _are_close(
    function: Function, actual: dict[str, Any], expected: dict[str, Any], mask: Any
) -> bool:
    rounding = _ROUNDING_IN_FLOAT32 if function.rounds_to_float32 else _ROUNDING
    return actual.keys() == expected.keys() and all(
        np.allclose(rows[mask], expected[port][mask], rounding, rounding / 1000, True)
        for port, rows in actual.items()
    )


def _run(functions: list[Function], make: Make, robots: int, batch_size: int) -> Terms:
    surroundings = Surroundings(*(function.call for function in functions))
    try:
        with np.errstate(all="ignore"):
            trial = _Trial(functions, make, robots, batch_size, traces=True)
            trial.native.reset(0, [], None)
            low, high = np.clip(np.reshape(trial.native.action_bounds(), (-1, 2)).T, -1, 1)
            for actions in np.random.default_rng(0).uniform(low, high, (STEPS, robots, len(low))):
                trial.native.step(actions)
            if surroundings.has_changed():
                trial.run_ahead(surroundings, actions)
    finally:
        surroundings.restore()
    return trial.terms


def trace_and_check(list_functions: Callable[[], list[Function]], make: Make, robots: int) -> Terms:
    """A function may be written for the size of its batch, so that is tried before giving up."""
    try:
        return _run(list_functions(), make, ROBOTS, robots)
    except Exception:
        if robots == ROBOTS:
            raise
    return _run(list_functions(), make, robots, robots)


def measure(functions: list[Function], make: Make, robots: int) -> Terms:
    """Without tracing, it is enough to call each observation once, for its width."""
    observing = [function for function in functions if STAGES[function.kind] == "observe"]
    trial = _Trial(observing, make, robots if observing else 1, robots, traces=False)
    trial.native.reset(0, [], None)
    return Terms(functions, trial.terms.scope)
