"""Users' rewards, terminations and observation terms, as NumPy functions over the whole batch."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from abreast import _core
from abreast._base import arguments
from abreast._simulation.simulator import Simulator


class View:
    """What a user's function is given. Every array has the environment as its first axis."""

    def __init__(self, native: _core.Environment, sim: Simulator) -> None:
        self._native = native
        self.sim = sim

    def _split(self, flat: NDArray[Any] | None, terms: list[_core.ObservationTerm]) -> Any:
        ends = np.cumsum([0, *(term.size for term in terms)])
        shape = self.sim.num_envs, ends[-1]
        rows = np.zeros(shape) if flat is None else flat.reshape(shape)
        return {term.name: rows[:, ends[i] : ends[i + 1]] for i, term in enumerate(terms)}

    @cached_property
    def observation(self) -> Any:
        return self._split(self._native.observation(), self._native.actor_terms())

    @cached_property
    def critic_observation(self) -> Any:
        return self._split(self._native.critic_observation(), self._native.critic_terms())

    @cached_property
    def command(self) -> NDArray[np.float64]:
        return self._native.task_state("command")

    @cached_property
    def action(self) -> NDArray[np.float64]:
        return self._native.task_state("last_action")


Functions = Mapping[str, Callable[[View], ArrayLike]]


@dataclass
class OwnTerms:
    rewards: Functions = field(default_factory=dict)
    terminations: Functions = field(default_factory=dict)
    observations: Functions = field(default_factory=dict)
    critic_observations: Functions = field(default_factory=dict)

    def __post_init__(self) -> None:
        for kind, functions in vars(self).items():
            if not isinstance(functions, Mapping) or not all(
                isinstance(name, str) and callable(function) for name, function in functions.items()
            ):
                raise ValueError(f"{kind} must be a dict from names to functions of the batch")

    def __bool__(self) -> bool:
        return any(vars(self).values())


class WithOwnTerms:
    """Stands in for a native environment, and adds the terms to what that returns.

    The functions must see the state that a step ended in. So the native environment never resets
    in the same step; with `same_step`, this does so afterwards.
    """

    def __init__(
        self, native: _core.Environment, terms: OwnTerms, recipe: Mapping[str, Any], same_step: bool
    ) -> None:
        self._native, self._terms, self._same_step = native, terms, same_step
        self._batched, self._fixed_horizon = recipe["batched"], recipe["fixed_horizon"]
        self._dtype = np.float32 if recipe["float32_observations"] else np.float64
        self._sim = Simulator.__new__(Simulator)._attach(native.simulator())
        self._widths: dict[tuple[str, str], int] = {}
        self.own_sizes = {
            kind: {name: rows.shape[1] for name, rows in self._rows(kind, self._view()).items()}
            for kind in ("observations", "critic_observations")
        }

    def __getattr__(self, name: str) -> Any:
        return getattr(self._native, name)

    def _view(self) -> View:
        return View(self._native, self._sim)

    def _rows(self, kind: str, view: View) -> dict[str, NDArray[Any]]:
        """The first call fixes each term's width."""
        count, rows = self._sim.num_envs, {}
        for name, function in getattr(self._terms, kind).items():
            values = np.asarray(function(view))
            values = values[:, None] if values.ndim == 1 else values
            width = self._widths.setdefault((kind, name), values.shape[-1] if values.ndim else 1)
            rows[name] = arguments.real_array(f"{kind}[{name!r}]", values, (count, width))
        return rows

    def _extend(self, flat: NDArray[Any] | None, kind: str, view: View) -> Any:
        if not getattr(self._terms, kind):
            return flat
        parts = [] if flat is None else [flat.reshape(self._sim.num_envs, -1)]
        joined = np.concatenate([*parts, *self._rows(kind, view).values()], 1, dtype=self._dtype)
        return joined if self._batched else joined[0]

    def _observe(self, flat: NDArray[Any], info: dict[str, Any], view: View) -> Any:
        if self._terms.critic_observations:
            info["critic_obs"] = self._extend(info.get("critic_obs"), "critic_observations", view)
            if self._batched:
                info["_critic_obs"] = info["_command"]
        return self._extend(flat, "observations", view)

    def _each(self, kind: str, view: View) -> dict[str, NDArray[Any]]:
        shape = (self._sim.num_envs,)
        return {
            name: arguments.real_array(f"{kind}[{name!r}]", function(view), shape)
            for name, function in getattr(self._terms, kind).items()
        }

    def observation_terms(self) -> dict[str, int]:
        return {**self._native.observation_terms(), **self.own_sizes["observations"]}

    def observation(self) -> Any:
        flat = self._native.observation()
        return None if flat is None else self._extend(flat, "observations", self._view())

    def reset(self, *arguments: Any) -> tuple[Any, dict[str, Any]]:
        flat, info = self._native.reset(*arguments)
        return self._observe(flat, info, self._view()), info

    def step(self, actions: NDArray[Any]) -> Any:
        if (results := self._native.step(actions)) is None:
            return None
        flat, reward, terminated, truncated, info = results
        view = self._view()
        stepped = info["_velocity_error"] if self._batched else True
        counts = np.atleast_1d(stepped & ~np.asarray(info["diverged"]))
        for name, values in self._each("rewards", view).items():
            part = np.where(counts, values, 0.0)
            if not np.isfinite(part).all():
                env = np.flatnonzero(~np.isfinite(part))[0]
                raise ValueError(f"rewards[{name!r}] is {part[env]} in environment {env}")
            info[f"reward_{name}"] = part if self._batched else float(part[0])
            reward = reward + info[f"reward_{name}"]
            if self._batched:
                info[f"_reward_{name}"] = stepped
        if self._terms.terminations and not self._fixed_horizon:
            ends = counts & np.any([*self._each("terminations", view).values()], axis=0)
            self._native.end_episodes(ends)
            terminated = terminated | (ends if self._batched else bool(ends[0]))
        flat = self._observe(flat, info, view)
        if self._same_step and (ended := terminated | truncated).any():
            flat, info = self._restart(ended, flat, info)
        return flat, reward, terminated, truncated, info

    def _restart(self, ended: Any, final: Any, last: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        flat, first = self.reset(None, [], ended)
        info = {key: value & ~ended if key[0] == "_" else value for key, value in last.items()}
        info["_diverged"] = last["_diverged"]
        for key in (key for key in first if key[0] != "_"):
            info[key] = np.where(ended[:, None], first[key], last[key])
            info[f"_{key}"] = last[f"_{key}"]
        final_info = {key: ended if key[0] == "_" else value for key, value in last.items()}
        return flat, {
            **info,
            "final_obs": final,
            "final_info": final_info,
            "_final_obs": ended,
            "_final_info": ended,
        }
