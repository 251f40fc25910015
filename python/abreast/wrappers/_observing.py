"""What the observation wrappers share: pooled buffers, resets, and final observations."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray

from abreast import _core
from abreast._structured.buffer import Buffer
from abreast._structured.following import mark
from abreast._structured.layout import Layout
from abreast._structured.leaf import Kind
from abreast.wrappers._either import EitherWrapper
from abreast.wrappers._leaves import checked_leaves


class Arrival(NamedTuple):
    """What kind of observations these are. Masks have one entry for each environment."""

    restart: NDArray[np.bool_]  # True for an episode's first observation.
    repeated: NDArray[np.bool_] | None = None  # True where a masked reset changed nothing.
    is_final: bool = (
        False  # They are for info["final_obs"], so the wrapper's state must not change.
    )


class _Pool:
    """Buffers of one layout and batch shape. A copy starts empty."""

    def __init__(self, layout: Layout, batch_shape: tuple[int, ...]) -> None:
        self._model = layout.allocate(batch_shape)
        self._native = _core.BufferPool(self._model._storage.size)

    def acquire(self) -> Buffer:
        return self._model._on(self._native.acquire())

    def __reduce__(self) -> tuple[Any, ...]:
        return _Pool, (self._model.layout, self._model.batch_shape)


class ObservationWrapper(EitherWrapper):
    """A subclass calls `_produce` when it is made, and defines `_write`."""

    def __init__(self, env: Any, **arguments: Any) -> None:
        super().__init__(env, **arguments)
        self._inner = self._consume(self._inner_space("observation_space"))
        self._latest: Buffer | None = None
        self._none = np.zeros(env.num_envs if self._is_vector else 1, bool)
        self._ended = self._none
        self._autoreset = AutoresetMode.DISABLED
        if self._is_vector:
            mode = env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP)
            self._autoreset = AutoresetMode(mode)

    def _consume(self, space: Any) -> Layout:
        """The layout of what this wrapper reads of the inner environment's observation."""
        return Layout(space)

    def _produce(self, layout: Layout) -> None:
        self.layout = layout
        self._declare("observation_space", layout)
        self._pool = _Pool(layout, self._batch_shape)

    def _write(self, leaves: list[Any], out: Buffer, arrival: Arrival) -> None:
        """Fills `out` from the leaves of the inner environment's observation."""
        raise NotImplementedError

    @property
    def observation(self) -> Any:
        """The latest observation, on the returned memory. `build_*` follow it from step to step."""
        return self._buffer()._on(mark(self._storage, self, "_storage")).tree

    @property
    def observation_flat(self) -> NDArray[Any]:
        """The latest observation as `Buffer.flat` gives it."""
        return self._buffer().flat

    @property
    def _storage(self) -> NDArray[Any]:
        return self._buffer()._storage

    def _buffer(self) -> Buffer:
        if self._latest is None:
            # Zeros until the first reset, so that functions can be bound before it.
            self._latest = self._pool.acquire()
        return self._latest

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        # Read first, since Gymnasium's vector environments take the mask out of the options.
        mask = options.get("reset_mask") if options and self._is_vector else None
        observation, info = self.env.reset(seed=seed, options=options)
        restart = ~self._none if mask is None else np.asarray(mask, bool)
        self._ended = self._ended & ~restart
        arrival = Arrival(restart, repeated=None if mask is None else ~restart)
        return self._observe(self._leaves_of(observation, self._batch_shape), arrival), info

    def step(self, action: Any) -> tuple[Any, Any, Any, Any, Any]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        leaves, restart = self._leaves_of(observation, self._batch_shape), self._none
        if self._autoreset is AutoresetMode.NEXT_STEP:
            restart, self._ended = self._ended, np.logical_or(terminated, truncated)
        elif self._autoreset is AutoresetMode.SAME_STEP:
            restart = np.logical_or(terminated, truncated)
            if "final_obs" in info:
                info = {**info, "final_obs": self._final(info["final_obs"], leaves, restart)}
        return self._observe(leaves, Arrival(restart)), reward, terminated, truncated, info

    def _leaves_of(self, observation: Any, batch_shape: tuple[int, ...]) -> list[Any]:
        return checked_leaves(self._inner, observation, batch_shape)

    def _observe(self, leaves: list[Any], arrival: Arrival) -> Any:
        out = self._pool.acquire()
        self._write(leaves, out, arrival)
        self._latest = out
        return out.tree if self._is_vector else self._one_nest(out._views)

    def _one_nest(self, views: list[Any]) -> Any:
        # For one environment, Gymnasium expects a Discrete value as a scalar.
        return self.layout._structure.nest(
            view[()] if leaf.kind is Kind.DISCRETE else view
            for view, leaf in zip(views, self.layout._leaves, strict=True)
        )

    def _final(self, finals: Any, leaves: list[Any], ended: NDArray[np.bool_]) -> Any:
        """`finals` is a batched observation, or an object array with one for each ended episode."""
        out, arrival = self._pool.acquire(), Arrival(self._none, is_final=True)
        if not (isinstance(finals, np.ndarray) and finals.dtype == object):
            self._write(self._leaves_of(finals, self._batch_shape), out, arrival)
            return out.tree
        batch = [np.array(leaf) for leaf in leaves]
        for row in np.flatnonzero(ended):
            for rows, value in zip(batch, self._leaves_of(finals[row], ()), strict=True):
                rows[row] = value
        self._write(batch, out, arrival)
        results = np.full(len(finals), None, object)
        for row in np.flatnonzero(ended):
            results[row] = self._one_nest([view[row, ...].copy() for view in out._views])
        return results
