"""A PyTorch network as a list of layers, and the check that they do what it does."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from numpy.typing import NDArray

from abreast import tree
from abreast._policies import calling, chains, comparing
from abreast._policies.tracing import Trace
from abreast._structured.layout import Layout

if TYPE_CHECKING:
    from abreast._policies.policy import Policy


class TracedNetwork:
    """Runs `function` on one observation to find its `layers`, and its `log_std` if it has one."""

    def __init__(self, function: Any, layout: Layout, state: Any = None, owner: Any = None) -> None:
        """`owner` is the module that `function` runs, if that cannot be seen."""
        if not callable(function):
            raise ValueError(f"expected a PyTorch module, got {type(function).__name__}")
        self._owner = calling.owner_of(function) if owner is None else owner
        self._function = calling.runnable(function)
        floats = (tensor for tensor in self._owner.parameters() if tensor.is_floating_point())
        self._like = next(floats, torch.zeros(0))
        trace, result = self._find_a_call(layout, state)
        action, deviation = calling.action_in(result)
        symbols = trace.symbols(action)
        if fault := trace.chains.fault_of(symbols):
            raise ValueError(f"cannot convert the network: {fault}")
        try:
            self.layers = trace.chains.layers_to(symbols)
        except chains.UnsupportedError as error:
            raise ValueError(f"cannot convert the network: its action {error}") from None
        self.log_std = None
        if deviation is not None and chains.is_constant(spread := trace.symbols(deviation)):
            self.log_std = np.log(spread["shift"]).ravel()
        self._returned_states = _states_among(result, trace)

    def check(self, policy: Policy) -> None:
        """Raises ValueError unless the policy's outputs are the network's, over an episode."""
        observations, inputs = comparing.samples(policy)
        actual = comparing.run(policy, observations, raw=True)
        rows = torch.as_tensor(inputs).to(self._like)
        expected = self._step_by_step(rows)
        tolerance = max(comparing.TOLERANCE, 8 * torch.finfo(rows.dtype).eps)
        if policy.initial_state().size and not comparing.agree(actual, expected, tolerance):
            for outputs in self._as_a_sequence(rows):
                if comparing.agree(actual, outputs, tolerance):
                    return
        cause = "the network may branch on its input, or keep a state outside a GRU or LSTM"
        comparing.require_agreement(actual, expected, "the network", cause, tolerance)

    def _find_a_call(self, layout: Layout, state: Any) -> tuple[Trace, Any]:
        names = {id(part): name for name, part in self._owner.named_modules()}
        errors = []
        states = calling.first_states(self._function, self._owner, state)
        for first_state, form in itertools.product(states, calling.observation_forms(layout)):
            self._first_state, self._form = first_state, form
            with calling.evaluating(self._owner):
                row, arguments = self._like.new_zeros(layout.size), self._fresh_state()
                try:
                    with Trace(row, names) as trace:
                        return trace, self._function(form(row), *arguments)
                except Exception as error:  # The user's code may raise anything.
                    errors.append(error)
        hint = "; if it is recurrent, pass its first state as state=" if states[0] else ""
        raise ValueError(
            f"the network fails on an observation of shape (1, {layout.size}): {errors[0]}{hint}"
        ) from errors[0]

    def _fresh_state(self) -> Any:
        return tree.map_structure(
            lambda x: x.clone() if torch.is_tensor(x) else x, self._first_state
        )

    def _step_by_step(self, rows: torch.Tensor) -> NDArray[Any]:
        outputs: list[NDArray[Any]] = []
        with calling.evaluating(self._owner):
            state = self._fresh_state()
            for row in rows:
                try:
                    result = self._function(self._form(row.clone()), *state)
                except Exception as error:
                    raise ValueError(
                        f"the network fails on step {len(outputs)} of the check: {error}; convert "
                        "a function of (observation, state) that returns (action, state)"
                    ) from error
                outputs.append(_flat_action(result))
                state = self._next_state(result, state)
        return np.array(outputs)

    def _next_state(self, result: Any, state: Any) -> Any:
        if not self._returned_states or calling.most_arguments(self._function) < 2:
            return state
        states = [result if key is None else result[key] for key in self._returned_states]
        fits = len(states) < calling.most_arguments(self._function)
        return tree.flatten(states) if len(state) > len(states) else states if fits else [states]

    def _as_a_sequence(self, rows: torch.Tensor) -> Iterator[NDArray[Any]]:
        """For a network that takes all the steps so far, with time on one axis or another."""
        for axes in ((None, slice(None)), (slice(None), None), slice(None)):
            outputs: list[NDArray[Any]] = []
            with calling.evaluating(self._owner), contextlib.suppress(Exception):
                for end in range(1, len(rows) + 1):
                    result = self._function(rows[:end].clone()[axes], *self._fresh_state())
                    values = _flat_action(result)
                    outputs.append(values[-len(outputs[0]) :] if outputs else values)
            yield np.array(outputs)


def _flat_action(result: Any) -> NDArray[np.float64]:
    return calling.action_in(result)[0].to("cpu", torch.float64, copy=True).numpy().ravel()


def _states_among(result: Any, trace: Trace) -> list[Any]:
    """The keys of the results that hold recurrent layers' states. None stands for all of it."""

    def is_state(item: Any) -> bool:
        leaves = tree.flatten(item)
        if not leaves or not all(map(torch.is_tensor, leaves)):
            return False
        nodes = [trace.chains.nodes_of(trace.symbols(leaf)) for leaf in leaves]
        return all(each and all(node.is_hidden_state for node in each) for each in nodes)

    if isinstance(result, dict):
        return [key for key, item in result.items() if is_state(item)]
    later = range(1, len(result)) if isinstance(result, tuple | list) else ()
    keys = [key for key in later if is_state(result[key])]
    # A bare cell returns only its state: the action, and for an LSTM a c that is no output.
    if not is_state(result):
        return keys
    _, *others = tree.flatten(result)
    return [None] if all(trace.chains.fault_of(trace.symbols(one)) for one in others) else keys
