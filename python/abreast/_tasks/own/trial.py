"""Runs a user's functions on a few real robots, before their environment is made.

That shows their sizes and their mistakes, and whether each program gives what its function does.
"""

from __future__ import annotations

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

ROBOTS = 23
STEPS = 8
EPISODE_STEPS = 5  # so that the trial has resets too
_ROUNDING, _ROUNDING_IN_FLOAT32 = 1e-9, 1e-4

# From a number of robots and their terms, to an environment and what it offers.
Make = Callable[[int, _core.TaskTerms], tuple[_core.Environment, Scope]]


class _Trial:
    def __init__(self, functions: list[Function], make: Make, robots: int, traces: bool) -> None:
        bare = _core.TaskTerms(
            weakref.ref(self), {STAGES[f.kind] for f in functions}, {}, set(), set()
        )
        bare.add("observations", "", pass_through({"value": ("ticks", 1)}), "")
        self.native, scope = make(robots, bare)
        self.terms = Terms(functions, scope)
        self._untraced = {id(function) for function in functions} if traces else set()
        self._memory: dict[str, Any] = {}

    def __call__(self, stage: str, native: _core.BatchView) -> None:
        batch = Batch(native)
        for function in self.terms.functions:
            if STAGES[function.kind] != stage:
                continue
            outputs = self.terms.run(function, batch, self._memory)
            if id(function) in self._untraced:
                self._untraced.remove(id(function))
                self.terms.trace_fully(function, self.native)
            if function.program is not None and not self._agrees(function, batch, outputs):
                fall_back(function, UntraceableError("its program gave another result"))
            for port in outputs.keys() & self._memory.keys():
                self._memory[port][batch.mask] = outputs.pop(port)[batch.mask]
            if function.kind in ASSIGNING:
                self.terms.write(function, batch, outputs)

    def _agrees(self, function: Function, batch: Batch, expected: dict[str, Any]) -> bool:
        assert function.program is not None
        inputs = [
            self._memory[port] if port in self._memory else batch.rows(port)
            for port in function.program.inputs()
        ]
        actual = function.program.evaluate(len(batch.mask), inputs)
        rounding = _ROUNDING_IN_FLOAT32 if function.rounds_to_float32 else _ROUNDING
        return actual.keys() == expected.keys() and all(
            np.allclose(
                rows[batch.mask], expected[port][batch.mask], rounding, rounding / 1000, True
            )
            for port, rows in actual.items()
        )


def _run(functions: list[Function], make: Make, robots: int) -> Terms:
    surroundings = Surroundings(*(function.call for function in functions))
    try:
        with np.errstate(all="ignore"):
            trial = _Trial(functions, make, robots, traces=True)
            trial.native.reset(0, [], None)
            low, high = np.clip(np.reshape(trial.native.action_bounds(), (-1, 2)).T, -1, 1)
            for actions in np.random.default_rng(0).uniform(low, high, (STEPS, robots, len(low))):
                trial.native.step(actions)
    finally:
        surroundings.restore()
    return trial.terms


def trace_and_check(list_functions: Callable[[], list[Function]], make: Make, robots: int) -> Terms:
    """A function may be written for the size of its batch, so that is tried before giving up."""
    try:
        return _run(list_functions(), make, ROBOTS)
    except Exception:
        if robots == ROBOTS:
            raise
    return _run(list_functions(), make, robots)


def measure(functions: list[Function], make: Make, robots: int) -> Terms:
    """Without tracing, it is enough to call each observation once, for its width."""
    observing = [function for function in functions if STAGES[function.kind] == "observe"]
    trial = _Trial(observing, make, robots if observing else 1, traces=False)
    trial.native.reset(0, [], None)
    return Terms(functions, trial.terms.scope)
