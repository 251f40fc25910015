"""A batched function of any framework as a policy over NumPy time steps."""

from __future__ import annotations

import copy
import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from abreast import tree
from abreast._base import arguments
from abreast.adapters._frameworks import FRAMEWORKS
from abreast.adapters._time_step import PolicyStep, TimeStep


class PolicyAdapter:
    """Calls `fn(time_step, policy_state)`, which returns `(action, state, info)`.

    Where the result names its parts, as a dict or a named tuple, `state` and `info` are optional.

    `framework` is "torch", "jax", "tensorflow" or "numpy". With `batch_time_steps`, a time step is
    of one environment: each leaf gains a batch axis of 1, and `action` and `info` lose it.
    """

    def __init__(
        self, fn: Callable[..., Any], framework: str = "torch", batch_time_steps: bool = True
    ) -> None:
        if not callable(fn):
            raise ValueError(f"fn must be a function of (time_step, policy_state), not {fn!r}")
        if framework not in FRAMEWORKS:
            raise ValueError(f"framework must be one of {list(FRAMEWORKS)}, not {framework!r}")
        self._fn, self._name, self._adds_batch = fn, framework, batch_time_steps
        self._framework = FRAMEWORKS[framework]()

    def action(self, time_step: Any, policy_state: Any = (), seed: Any = None) -> PolicyStep:
        """`time_step` is any nest. `action` and `info` come back as NumPy, and `state` untouched.

        `fn` gets `seed=` only if there is one, and an integer in a form that compiles only once.
        """
        keywords = {} if seed is None else {"seed": self._seed(seed)}
        inputs = tree.map_structure(self._tensor, _with_first_reward(time_step))
        with self._framework.inference():
            action, state, info = _parts(self._fn(inputs, policy_state, **keywords))
        outputs = tree.map_structure(self._array, {"action": action, "info": info})
        return PolicyStep(state=state, **(tree.unbatch(outputs) if self._adds_batch else outputs))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._fn, self._name, self._adds_batch)

    def _seed(self, seed: Any) -> Any:
        if isinstance(seed, int | float | np.generic):
            return self._framework.seed(arguments.whole_number("seed", seed, 0, 2**4096), self._fn)
        # The framework's own kind of seed, such as a JAX key.
        return seed

    def _tensor(self, leaf: Any) -> Any:
        if leaf is None:
            return None
        if dataclasses.is_dataclass(leaf):
            converted = copy.copy(leaf)
            for field in dataclasses.fields(leaf):
                value = tree.map_structure(self._tensor, getattr(leaf, field.name))
                object.__setattr__(converted, field.name, value)  # The dataclass may be frozen.
            return converted
        array = leaf if type(leaf) is np.ndarray else self._framework.array(leaf)
        if self._adds_batch:
            array = array[None]
        if array.dtype.kind not in "biufc":
            return array
        return self._framework.tensor(array.astype(array.dtype.newbyteorder("="), copy=False))

    def _array(self, leaf: Any) -> Any:
        return None if leaf is None else self._framework.array(leaf)


def _parts(result: Any) -> tuple[Any, ...]:
    if all(hasattr(result, name) for name in PolicyStep._fields):
        return result.action, result.state, result.info
    named = result._asdict() if hasattr(result, "_asdict") else result
    if isinstance(named, Mapping) and {"action"} <= set(named) <= set(PolicyStep._fields):
        return PolicyStep(**named)
    if isinstance(result, tuple | list) and len(result) == 3:
        return tuple(result)
    length = f" of {len(result)}" if isinstance(result, tuple | list) else ""
    raise ValueError(
        "the policy must return a PolicyStep, (action, state, info) or a dict of those, "
        f"not a {type(result).__name__}{length}"
    )


def _with_first_reward(step: Any) -> Any:
    """dm_env's first step has None for two fields, for which a function would compile again."""
    is_time_step = isinstance(step, tuple) and getattr(step, "_fields", ()) == TimeStep._fields
    if is_time_step and step.reward is None and step.discount is None:
        shape = np.shape(step.step_type)
        return step._replace(reward=np.zeros(shape), discount=np.ones(shape))
    return step
