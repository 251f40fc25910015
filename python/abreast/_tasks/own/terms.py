"""Decides which of a user's functions become programs, and calls the rest from within a step."""

from __future__ import annotations

import contextlib
import warnings
import weakref
from collections.abc import Iterator
from typing import Any

import numpy as np

from abreast import _core
from abreast._tasks.own.functions import ASSIGNING, STAGES, Function, TermError
from abreast._tasks.own.sources import Batch, BatchSource, RepeatedSource, TraceSource
from abreast._tasks.own.view import Scope, View
from abreast._tracing import Trace, UntraceableError
from abreast._tracing.side_effects import Surroundings

# Two sizes of pretended batch, so that a function which uses the size gives two programs.
TRACED_ROBOTS = (2, 5)
_WARNED: dict[Any, Any] = {}


class Terms:
    """An environment's own functions. The native environment calls this for those in Python."""

    def __init__(self, functions: list[Function], scope: Scope) -> None:
        self.functions, self.scope = functions, scope
        self._declared: set[str] = set()  # what the native environment knows that Python sets

    @property
    def in_python(self) -> list[Function]:
        return [function for function in self.functions if function.program is None]

    @property
    def _set_in_python(self) -> set[str]:
        return {port for function in self.in_python for port in function.sets}

    def native(self) -> _core.TaskTerms:
        python, self._declared = self.in_python, self._set_in_python
        terms = _core.TaskTerms(
            weakref.ref(self),
            {STAGES[f.kind] for f in python},
            {f"result.{f.label}": f.width or 1 for f in python if f.kind not in ASSIGNING},
            {port for f in python if f.kind == "observations" for port in f.reads},
            self._declared,
        )
        for f in self.functions:
            terms.add(f.kind, f.name, f.program or _stand_in(f), f.origin())
        return terms

    def __call__(self, stage: str, native: _core.BatchView) -> None:
        """One function's failure does not keep the others from running."""
        batch, failures = Batch(native), []
        for function in self.in_python:
            if STAGES[function.kind] != stage:
                continue
            try:
                self.write(function, batch, self.run(function, batch))
            except Exception as error:
                failures.append(error)
                if function.kind not in ASSIGNING:
                    batch.write(
                        f"result.{function.label}", np.zeros((len(batch.mask), function.width or 1))
                    )
        if failures:
            raise failures[0]

    def run(
        self, function: Function, batch: Batch, memory: dict[str, Any] | None = None
    ) -> dict[str, Any]:
        source = BatchSource(self.scope, function, batch, memory)
        with self._naming(function):
            result = function.call(View(source, batch.sim if self.scope.of_keywords else None))
        return self._outputs(function, source, result)

    def run_repeated(
        self, function: Function, batch: Batch, memory: dict[str, Any], copies: Any
    ) -> dict[str, Any]:
        """On a larger batch, whose robots are copies of those of `batch` with these indices."""
        source = RepeatedSource(BatchSource(self.scope, function, batch, memory), copies)
        with self._naming(function):
            return self._outputs(function, source, function.call(View(source)))

    def write(self, function: Function, batch: Batch, outputs: dict[str, Any]) -> None:
        """The program checks a term's value itself."""
        for port, rows in outputs.items():
            wrong = ~np.isfinite(rows) & batch.mask[:, None]
            if function.kind in ASSIGNING and wrong.any():
                env, index = np.argwhere(wrong)[0]
                name = port.partition(".")[2]
                raise TermError(
                    f"{function.label}[{name!r}] is {rows[env, index]} in environment {env}"
                    f" ({function.origin()})"
                )
        for port, rows in outputs.items():
            with self._naming(function):
                batch.write(f"result.{function.label}" if port == "value" else port, rows)

    def trace(self, function: Function, native: _core.Environment, robots: int) -> _core.Program:
        source = TraceSource(self.scope, function, native, robots)
        with np.errstate(all="ignore"):
            outputs = self._outputs(function, source, function.call(View(source)))
        function.rounds_to_float32 = source.trace.rounds_to_float32
        return source.trace.finish(outputs)

    def trace_fully(self, function: Function, native: _core.Environment) -> None:
        """Gives the function its program, unless that would not be the same at every call."""
        surroundings = Surroundings(function.call)
        try:
            program, again = (self.trace(function, native, n) for n in TRACED_ROBOTS)
            function.counts_calls = surroundings.has_changed()
            if function.counts_calls and not surroundings.only_counts():
                raise UntraceableError(
                    "it changes a Python object, or draws from NumPy's generator"
                )
            if function.counts_calls and program == again:
                surroundings.skip_ahead()
                again = self.trace(function, native, TRACED_ROBOTS[0])
            if program != again:
                raise UntraceableError(
                    "it differs from call to call, or depends on the batch's size"
                )
            function.program = program
        except Exception as error:
            fall_back(function, error)
        finally:
            surroundings.restore()

    def refresh(self, native: _core.Environment) -> bool:
        """Traces again, since a Python value that a program holds may have changed."""
        earlier = [function.program for function in self.functions]
        for function in self.functions:
            if function.program is None:
                continue
            with contextlib.suppress(Exception):
                if self.trace(function, native, TRACED_ROBOTS[0]) == function.program:
                    continue
            self.trace_fully(function, native)
        if self._declared == self._set_in_python and all(
            function.program is old for function, old in zip(self.functions, earlier, strict=True)
        ):
            return False
        try:
            native.set_terms(self.native())
        except BaseException:
            for function, old in zip(self.functions, earlier, strict=True):
                function.program = old
            raise
        return True

    def _outputs(self, function: Function, source: Any, result: Any) -> dict[str, Any]:
        scope = self.scope
        outputs = function.outputs(result, source.robots, scope.settable, not scope.of_keywords)
        function.sets |= outputs.keys() - {"value"}
        return outputs | source.kept  # type: ignore[no-any-return]

    @contextlib.contextmanager
    def _naming(self, function: Function) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            where = f"{function.label} ({function.origin(error)})"
            if not self.scope.of_keywords:
                raise TermError(f"{where}: {type(error).__name__}: {error}") from error
            # Programs that use the keywords may catch their own exceptions, so the type stays.
            if len(error.args) == 1 and str(error) == error.args[0]:
                error.args = (f"{where}: {error}",)
            else:
                error.__notes__ = [*getattr(error, "__notes__", []), f"in {where}"]
            raise


def fall_back(function: Function, cause: Exception) -> None:
    function.program = None
    reason = cause if isinstance(cause, UntraceableError) else f"tracing it raised {cause!r:.200}"
    message = f"{function.label} runs in Python, which is slower: {reason}"
    warnings.warn_explicit(message, UserWarning, *function.place(cause), registry=_WARNED)


def pass_through(ports: dict[str, tuple[str, int]]) -> _core.Program:
    """The program that copies an input of some size to each output."""
    trace = Trace(1)
    return trace.finish(
        {output: trace.input(port, (size,)) for output, (port, size) in ports.items()}
    )


def _stand_in(function: Function) -> _core.Program:
    """It takes the result that the batch call left, and declares the function's memory."""
    ports = {port: (port, size) for port, size in function.memory.items()}
    if function.kind not in ASSIGNING:
        ports["value"] = f"result.{function.label}", function.width or 1
    return pass_through(ports)
