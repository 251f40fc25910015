"""What the environments of tasks with terms share: those of a Task, and locomotion's."""

from __future__ import annotations

from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike, NDArray

from abreast import _core
from abreast._base import arguments
from abreast._structured.layout import Layout
from abreast._tasks.base import NativeTask
from abreast._tasks.own import trial
from abreast._tasks.own.functions import Function, Shape, functions_of
from abreast._tasks.own.terms import Terms
from abreast._tasks.own.view import Scope

_SAME_STEP = 1  # in C++'s Autoreset


class TaskOfTerms(NativeTask):
    _obs_dtype = np.float32
    _rebuilt = (*NativeTask._rebuilt, "_terms")
    _own_terms: Any  # a Task, or OwnTerms
    _terms: Terms | None = None

    critic_layout: Layout | None
    """The terms of `info["critic_obs"]`, or None if there are none."""

    def _state_shapes(self) -> dict[str, Shape]:
        raise NotImplementedError

    def _native_recipe(self) -> dict[str, Any]:
        return self._recipe

    @property
    def python_terms(self) -> tuple[str, ...]:
        """The names of the task's own functions that run in Python."""
        return tuple(function.name for function in self._terms.in_python) if self._terms else ()

    @property
    def command(self) -> NDArray[np.float64]:
        """A copy of the command. For locomotion: forward and left in m/s, and turning in rad/s."""
        if "command" not in (shapes := self._state_shapes()):
            raise AttributeError("the task has no state called 'command'")
        return self._opened().task_state("command").reshape(*self._batch_shape, *shapes["command"])

    def set_command(self, command: ArrayLike) -> None:
        """Sets the command, until the task draws another. The next step's observation shows it."""
        shape = self.command.shape
        rows = arguments.real_array("the command", command, shape, shape[len(self._batch_shape) :])
        self._opened().set_task_state("command", np.broadcast_to(rows, shape))

    def _refresh(self) -> bool:
        return self._terms is not None and self._terms.refresh(self._opened())

    def _make_native(self, options: _core.SimulatorOptions) -> _core.Environment:
        if self._terms is None and (functions := functions_of(self._own_terms)):
            self._terms = self._try_out(functions)
        terms = self._terms.native() if self._terms else None
        native = _core.Environment(simulator=options, terms=terms, **self._native_recipe())
        boxes = [
            (term.name, gym.spaces.Box(-np.inf, np.inf, (term.size,), self._observed_dtype()))
            for term in native.critic_terms()
        ]
        self.critic_layout = Layout(gym.spaces.Dict(boxes)) if boxes else None
        return native

    def _observed_dtype(self) -> Any:
        return np.float32 if self._recipe["float32_observations"] else np.float64

    def _try_out(self, functions: list[Function]) -> Terms:
        count, precision, _ = self._simulator_arguments
        of_keywords = hasattr(self._own_terms, "trace")
        recipe: dict[str, Any] = self._native_recipe() | {"autoreset": _SAME_STEP, "batched": True}
        recipe |= {"max_episode_steps": trial.EPISODE_STEPS, "action_repeat": 1}

        def make(robots: int, terms: _core.TaskTerms) -> tuple[_core.Environment, Scope]:
            options = arguments.simulator_options(robots, precision, 1)
            native = _core.Environment(simulator=options, terms=terms, **recipe)
            first_step = self._recipe["action_repeat"] if of_keywords else 1
            return native, Scope(
                native, self._state_shapes(), of_keywords, self._observed_dtype(), first_step
            )

        if of_keywords and not self._own_terms.trace:
            return trial.measure(functions, make, count)
        return trial.trace_and_check(lambda: functions_of(self._own_terms), make, count)
