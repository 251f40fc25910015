"""What a user's function is given. The same code serves a real batch and a trace."""

from __future__ import annotations

import abc
import hashlib
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from abreast import _core
from abreast._simulation.simulator import Simulator
from abreast._tasks.locomotion.checks import nearest
from abreast._tasks.own.functions import Function, Shape

READINGS = (
    "joint_positions", "joint_velocities", "joint_efforts", "orientation", "angular_velocity",
    "acceleration", "foot_forces", "command",
)  # fmt: skip
_SIM_NAMES = [name for name in dir(Simulator) if not name.startswith("_")]


class Scope:
    """What a task offers to its functions."""

    def __init__(
        self,
        native: _core.Environment,
        state: Mapping[str, Shape],
        of_keywords: bool,
        obs_dtype: Any,
        first_step: int,
    ) -> None:
        """`first_step` is the count of ticks when rewards are first computed in an episode."""
        self.state, self.of_keywords, self.obs_dtype = state, of_keywords, obs_dtype
        self.first_step = first_step
        self.model = native.simulator().model
        self.shapes: dict[str, Shape] = {f"state.{name}": shape for name, shape in state.items()}
        self.shapes |= {"time": (), "ticks": (), "random.bits": ()}
        self.settable = {
            port.partition(".")[2]: (port, self.shape(native, port))
            for port in native.settable_names()
        }
        groups = {"actor": native.actor_terms(), "critic": native.critic_terms()}
        self.built_in = {
            group: [term.name for term in terms if term.name] for group, terms in groups.items()
        }

    def shape(self, native: _core.Environment, port: str) -> Shape:
        if port not in self.shapes:
            self.shapes[port] = tuple(native.shape_in_view(port))
        return self.shapes[port]


class Source(abc.ABC):
    """Where one call of one function gets its numbers."""

    def __init__(self, scope: Scope, function: Function, robots: int) -> None:
        self.scope, self.function, self.robots = scope, function, robots
        self.kept: dict[str, Any] = {}  # what it will remember
        self._drawn = 0

    @abc.abstractmethod
    def read(self, port: str) -> Any:
        """A new array, with the batch's axis first."""

    @abc.abstractmethod
    def simulator(self, name: str) -> Any:
        """Any attribute of the simulator."""

    @abc.abstractmethod
    def recall(self, port: str, size: int) -> Any: ...

    @abc.abstractmethod
    def _fractions(self, salt: int, counts: Any) -> Any:
        """For each count: mix((the tick's bits ^ salt) + count), as a number from 0 up to 1."""

    def fractions(self, shape: Shape) -> Any:
        """Each function has a stream of its own, so none changes another's numbers."""
        digest = hashlib.blake2b(self.function.label.encode(), digest_size=7).digest()
        counts = self._drawn + np.arange(math.prod(shape))
        self._drawn += len(counts)
        return self._fractions(int.from_bytes(digest, "little"), counts).reshape(
            self.robots, *shape
        )

    def remember(self, step: Callable[[Any, Any], Any], size: int) -> Any:
        """Keeps and returns step(the rows kept last time, whether this is an episode's first)."""
        function = self.function
        if function.kind == "reset":
            raise ValueError("a reset remembers nothing but the task's state")
        port = f"memory.{function.label}.{len(self.kept)}"
        first_tick = 0 if function.kind.endswith("observations") else self.scope.first_step
        rows = step(self.recall(port, size), self.read("ticks")[:, None] <= first_tick)
        self.kept[port] = rows * 1.0
        return rows

    def set_in_simulation(self, port: str, values: Any) -> None:
        """Lets a termination of our own set `truncated` or a state, one value for each robot.

        A robot runs no terminations, so there such a state stays zero. An actor's term may thus
        depend on it, and still run on the robot, however much chance went into it in simulation.
        """
        self.kept[port] = values[:, None] * 1.0

    def measured(self, port: str) -> Any:
        if self.function.kind == "reset":
            raise ValueError("a reset comes before the new episode's first readings and terms")
        return self.read(port)


class _Named(Mapping[str, Any]):
    """Arrays by name, as items or as attributes. Each is made when it is asked for."""

    def __init__(self, title: str, names: Iterable[str], read: Callable[[str], Any]) -> None:
        self._title, self._names, self._read = title, list(names), read

    def _lacks(self, name: str) -> str:
        return f"{self._title} has no {name!r}{nearest(name, self._names)}"

    def __getitem__(self, name: str) -> Any:
        if name not in self._names:
            raise KeyError(self._lacks(name))
        return self._read(name)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._names:
            raise AttributeError(name if name.startswith("_") else self._lacks(name))
        return self._read(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


class _Sim:
    def __init__(self, source: Source) -> None:
        self._source = source
        self.model, self.num_envs = source.scope.model, source.robots
        names = _core.Simulator.parameter_names()
        self.params = _Named("view.sim.params", names, lambda name: source.read(f"params.{name}"))

    def __getattr__(self, name: str) -> Any:
        if name not in _SIM_NAMES:
            raise AttributeError(f"view.sim has no field {name!r}{nearest(name, _SIM_NAMES)}")
        return self._source.simulator(name)


class _Random:
    """Results have the batch's axis, and then `size`, which defaults to the arguments' shape."""

    def __init__(self, source: Source) -> None:
        self._source, self._calls = source, 0

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: int | Shape | None = None) -> Any:
        fractions = self._source.fractions(self._shape(size, low, high))
        return np.add(low, np.subtract(high, low) * fractions)

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: int | Shape | None = None) -> Any:
        shape, draw = self._shape(size, loc, scale), self._source.fractions
        radius = np.sqrt(-2 * np.log(1 - draw(shape)))
        return np.add(loc, radius * np.cos(2 * np.pi * draw(shape)) * scale)

    def _shape(self, size: int | Shape | None, *given: Any) -> Shape:
        self._calls += 1
        if size is not None:
            return tuple(map(int, np.atleast_1d(size)))
        shape = np.broadcast_shapes(*map(np.shape, given))
        # The first batch decides if the arguments have its axis, as another's size may mislead.
        has_axis = shape[:1] == (self._source.robots,)
        return (
            shape[1:]
            if self._source.function.bounds_by_robot.setdefault(self._calls, has_axis)
            else shape
        )


class View:
    """Every array has the batch as its first axis. docs/tasks.md describes the attributes."""

    def __init__(self, source: Source, sim: Simulator | None = None) -> None:
        self._source = source
        self.sim: Any = sim or _Sim(source)
        self.random = _Random(source)
        self.state = _Named(
            "view.state", source.scope.state, lambda name: source.read(f"state.{name}")
        )
        self.readings = _Named("view.readings", READINGS, self._reading)

    def _reading(self, name: str) -> Any:
        return self.command if name == "command" else self._source.measured(f"readings.{name}")

    def _terms(self, group: str) -> dict[str, Any]:
        source, names = self._source, self._source.scope.built_in[group]
        return {
            name: source.read(f"{group}.history.{name}").astype(source.scope.obs_dtype)
            for name in names
        }

    @property
    def command(self) -> Any:
        return self.state["command"]

    @property
    def action(self) -> Any:
        return self._source.read("action")

    @property
    def previous_action(self) -> Any:
        return self._source.read("previous_action")

    @property
    def time(self) -> Any:
        return self._source.read("time")

    @property
    def observation(self) -> dict[str, Any]:
        return self._terms("actor")

    @property
    def critic_observation(self) -> dict[str, Any]:
        return self._terms("critic")
