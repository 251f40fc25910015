"""Env: the base of functional environments, and the episode logic around a user's own."""

from __future__ import annotations

import abc
import contextlib
import functools
import math
import threading
from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from abreast import _core, tree
from abreast._base import arguments
from abreast._simulation.simulator import Simulator
from abreast.functional import _random
from abreast.functional._state import QP, State, map_states, reshaped

_DIVERGED = 1  # a bit of Simulator.status
Engine = TypeVar("Engine")


class Engines(Generic[Engine]):
    """An engine for each of the last few batch sizes. They hold no state that matters."""

    def __init__(self, make: Callable[[int], Engine]) -> None:
        self._make = make
        self.for_size = functools.lru_cache(4)(make)
        self.lock = threading.RLock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Engines, (self._make,)


class Env(abc.ABC):
    """Subclass this with a `reset(rng)` and a `step(state, action)` for a batch, in NumPy.

    Those two always see one batch axis, and only advance the task. Callers get them wrapped: with
    seeds, states of any shape, `action_repeat`, `episode_length`, resets after `done`, and streams
    that move on at each call.
    """

    def __init__(
        self,
        model: _core.Model,
        *,
        batch_size: int = 0,
        action_repeat: int = 1,
        episode_length: int = 1000,
        precision: str = "float32",
        num_threads: int | None = None,
    ) -> None:
        self._configure(model, batch_size, action_repeat, episode_length)
        self._simulators = Engines(
            functools.partial(Simulator, model, precision=precision, num_threads=num_threads)
        )
        self._simulators.for_size(self.batch_size or 1)
        self._lent: list[Simulator] = []
        # On the instance, so that super().step in a subclass still reaches the bare method.
        vars(self).update(reset=self._reset_episodes, step=self._step_episodes)

    def _configure(self, model: _core.Model, batch_size: int, repeat: int, length: int) -> None:
        self.model = model
        self.batch_size = arguments.whole_number("batch_size", batch_size, 0)
        self.action_repeat = arguments.whole_number("action_repeat", repeat, 1, 2**31 - 1)
        self.episode_length = checked_length(length)

    @abc.abstractmethod
    def reset(self, seed: Any) -> State:
        """Start `batch_size` episodes from a seed or a list of seeds, or one for each `rng` row."""

    @abc.abstractmethod
    def step(self, state: State, action: Any) -> State:
        """The next state. Where `state.done`, that is the start of a new episode."""

    def rollout(self, state: State, actions: ArrayLike) -> State:
        """The states after each of the actions, whose first axis is time, as is the result's."""
        states = []
        for action in timed(actions):
            states.append(state := self.step(state, action))
        return State._stack_leaves(states)

    @functools.cached_property
    def action_size(self) -> int:
        return self.model.nu

    @functools.cached_property
    def observation_size(self) -> int:
        # This resets a whole batch, since some tasks' `reset` works only at `batch_size`.
        state = self.reset(0)
        obs = (state[0] if state.shape else state).obs
        return sum(np.size(leaf) for leaf in tree.flatten(obs))

    def simulator(self, qp: QP) -> Simulator:
        """For `reset` and `step`: a simulator in this state, with all else as after its `reset`.

        It is lent until the next call, and only its parameters carry over from the last.
        """
        if not isinstance(qp, QP) or qp.qpos.ndim != 2:
            raise ValueError("expected a QP with one batch axis, such as state.qp in a step")
        count = len(qp.qpos)
        sim = self._simulators.for_size(count)
        sim.reset()
        sim.qpos = arguments.real_array("qpos", qp.qpos, (count, self.model.nq))
        sim.qvel = arguments.real_array("qvel", qp.qvel, (count, self.model.nv))
        sim.forward()
        self._lent[:] = [sim]
        return sim

    @staticmethod
    def random(rng: NDArray[np.uint64]) -> _random.Draws:
        """For `reset` and `step`: `uniform` and `normal` draws, with a row for each environment."""
        return _random.Draws(rng)

    def _streams(self, seed: Any) -> NDArray[np.uint64]:
        if _random.is_rng(seed):
            if seed.shape == (self.batch_size,):
                raise ValueError(
                    "two uint64 could be a seed for each environment or one state's rng: pass"
                    " seeds as a list, or rng[None]"
                )
            return np.asarray(seed)
        return _random.streams(seed, (self.batch_size,) if self.batch_size else ())

    @contextlib.contextmanager
    def _claim(self) -> Iterator[None]:
        if not self._simulators.lock.acquire(blocking=False):
            raise RuntimeError("another thread is using this environment")
        try:
            yield
        finally:
            self._lent.clear()
            self._simulators.lock.release()

    def _call(self, method: str, count: int, *given: Any) -> State:
        state = getattr(type(self), method)(self, *given)
        if not isinstance(state, State) or state.shape != (count,):
            what = f"one of {state.shape}" if isinstance(state, State) else type(state).__name__
            raise ValueError(f"{method} must return a State of shape {(count,)}, not {what}")
        return state.replace(rng=_random.advanced(state.rng))

    def _start(self, rng: NDArray[np.uint64]) -> State:
        state = self._call("reset", len(rng), rng)
        return _flagged(state, False, False, reward=0, done=False, steps=0)

    def _reset_episodes(self, seed: Any) -> State:
        rng = self._streams(seed)
        with self._claim():
            return reshaped(self._start(rng.reshape(rows_in(rng.shape[:-1]), 2)), rng.shape[:-1])

    def _step_episodes(self, state: State, action: ArrayLike) -> State:
        shape = checked_state(state).shape
        array = arguments.real_array("the action", action, (*shape, self.action_size))
        require_finite(array, shape, False)
        before = reshaped(state, (rows_in(shape),))
        with self._claim():
            after = self._repeat(
                before, array.reshape(len(before), self.action_size).astype(np.float64)
            )
            if before.done.any():
                after = _choose(before.done, self._start(before.rng), after)
        return reshaped(after, shape)

    def _repeat(self, before: State, action: NDArray[np.float64]) -> State:
        """Applies an action `action_repeat` times. Ignore the rows that were already done."""
        count, going = len(before), ~before.done
        state = _flagged(before, False, False, done=False)
        reward, diverged = np.zeros(count), np.zeros(count, bool)
        for _ in range(self.action_repeat):
            if not going.any():
                break
            self._lent.clear()
            moved = self._call("step", count, state, action.copy())
            failed = ~np.isfinite(moved.reward)
            for sim in self._lent:
                if sim.num_envs == count:
                    failed |= sim.status & _DIVERGED != 0
            diverged |= going & failed
            going = going & ~failed
            reward += np.where(going, moved.reward, 0)
            state = _choose(going, moved, state)
            going = going & ~moved.done
        steps = before.steps + 1
        late = (steps >= self.episode_length) & (self.episode_length > 0)
        truncated = diverged | np.where(state.done, state.info.get("truncated", False), late)
        done, reward = state.done | truncated, np.where(diverged, 0, reward)
        return _flagged(state, truncated, diverged, reward=reward, done=done, steps=steps)


def _flagged(state: State, truncated: Any, diverged: Any, **changes: Any) -> State:
    info = {**state.info, "truncated": truncated, "diverged": diverged}
    return state.replace(info=info, **changes)


def _choose(mask: NDArray[np.bool_], chosen: State, other: State) -> State:
    if mask.all() and all(
        getattr(other, name).keys() <= getattr(chosen, name).keys() for name in ("info", "metrics")
    ):
        return chosen
    return map_states(
        lambda a, b: np.where(mask.reshape((-1,) + (1,) * (a.ndim - 1)), a, b), chosen, other
    )


def checked_length(length: Any) -> int:
    """Gymnasium spells "no limit" as -1."""
    return -1 if length == -1 else arguments.whole_number("episode_length", length, 1)


def checked_state(state: Any) -> State:
    if not isinstance(state, State):
        raise ValueError(f"expected a State from reset or step, not {type(state).__name__}")
    return state


def rows_in(shape: tuple[int, ...]) -> int:
    if (count := math.prod(shape)) == 0:
        raise ValueError("the batch has no environments")
    return count


def timed(actions: ArrayLike) -> NDArray[Any]:
    array = np.asarray(actions)
    if array.ndim == 0 or len(array) == 0:
        raise ValueError("the actions must have time as their first axis, with at least one step")
    return array


def require_finite(actions: NDArray[Any], shape: tuple[int, ...], has_time: bool) -> None:
    with np.errstate(over="ignore"):
        values = actions.astype(np.float64)
    if np.isfinite(values).all():
        return
    place = np.argwhere(~np.isfinite(values))[0].tolist()
    when = f" at step {place[0]}" if has_time else ""
    whose = f" of environment {', '.join(map(str, place[has_time:-1]))}" if shape else ""
    raise ValueError(
        f"the action{whose}{when} is {values[tuple(place)]} at index {place[-1]}; it must be finite"
    )
