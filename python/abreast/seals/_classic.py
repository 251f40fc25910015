"""CartPole and MountainCar: native tasks with discrete actions and bounded observations."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from abreast import _core
from abreast._base import arguments
from abreast._structured.layout import Layout
from abreast._tasks import mirrored
from abreast._tasks.base import NativeTask
from abreast._tasks.single import RobotEnv
from abreast._tasks.vector import RobotVectorEnv
from abreast.seals._checks import member, number
from abreast.seals._classic_display import RENDER_MODES, ClassicDisplay

_LARGEST = float(np.finfo(np.float32).max)


def _constant(value: float) -> Any:
    """One of Gymnasium's attributes. It is compiled into the task, so assigning to it must fail."""

    def refuse(self: object, new: object) -> None:
        raise AttributeError("this task's constants cannot be changed")

    return property(lambda self: value, refuse)


class _Classic(NativeTask):
    metadata = {"render_modes": RENDER_MODES}  # noqa: RUF012
    _obs_dtype = np.float32

    _name: ClassVar[str]
    _file: ClassVar[str]
    _low: ClassVar[tuple[float, ...]]
    _high: ClassVar[tuple[float, ...]]
    _usual_starts: ClassVar[tuple[float, float]]

    def _describe(self, task: str, xml_file: Any, settings: dict[str, Any]) -> dict[str, Any]:
        if xml_file is not None:
            raise ValueError(f"{self._name} has equations of its own, and takes no xml_file")
        return {
            "task": task,
            "model": _core.Model.load(Path(__file__).with_name(self._file)),
            "settings": {key: mirrored.native_setting(key, v) for key, v in settings.items()},
        }

    def _open(
        self, task: str, batch_shape: tuple[int, ...], **keywords: Any
    ) -> tuple[gym.Space[Any], gym.Space[Any]]:
        mode = keywords.pop("render_mode", None)
        super()._open(task, batch_shape, **keywords)
        for key in self._camera:
            raise ValueError(f"{self._name} has no camera, and so no keyword {key!r}")
        if mode is not None:
            self.render_mode, self._display = mode, ClassicDisplay(mode, self._name)
        self._action_shape = batch_shape
        self._choices = int(self._opened().action_bounds()[0][1]) + 1

        dtype = self.observation_flat.dtype.type
        low, high = np.array([self._low, self._high], dtype)
        self._named_space = spaces.Dict(
            [
                (name, spaces.Box(low[[i]], high[[i]], dtype=dtype))
                for i, name in enumerate(self._named_space)
            ]
        )
        self.layout = Layout(self._named_space)
        flat_space = spaces.Box(low, high, dtype=dtype)
        return self._named_space if self._structured else flat_space, spaces.Discrete(self._choices)

    def _step(self, action: ArrayLike) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        array = arguments.real_array("the action", action, self._action_shape)
        valid = (array >= 0) & (array < self._choices)
        if array.dtype.kind == "f":
            valid &= array == np.floor(array)
        if not valid.all():
            env = int(np.argmin(valid))
            whose = f" of environment {env}" if array.ndim else ""
            raise ValueError(
                f"the action{whose} is {array.flat[env]}; "
                f"it must be a whole number from 0 to {self._choices - 1}"
            )
        return super()._step(array)

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """The options "low" and "high" bound this reset's start states, as in Gymnasium."""
        with self._starting_within(options or {}):
            return super().reset(seed=seed, options=options)  # type: ignore[misc, no-any-return]

    @contextlib.contextmanager
    def _starting_within(self, options: dict[str, Any]) -> Iterator[None]:
        if "low" not in options and "high" not in options:
            yield
            return
        low = number("low", options.get("low", self._usual_starts[0]), -_LARGEST, _LARGEST)
        high = number("high", options.get("high", self._usual_starts[1]), low, _LARGEST)
        rows = np.tile([1, low, high], (self.sim.num_envs, 1))
        self._opened().set_task_state("start_range", rows)
        try:
            yield
        finally:
            self._opened().set_task_state("start_range", np.zeros_like(rows))

    @property
    def state(self) -> NDArray[np.float64]:
        """A copy of the observed numbers in float64. Assign to it to go on from other ones."""
        return np.stack([self.sim.qpos, self.sim.qvel], -1).reshape(*self._batch_shape, -1)

    @state.setter
    def state(self, state: ArrayLike) -> None:
        rows = arguments.real_array("the state", state, (*self._batch_shape, len(self._low)))
        self.set_state(rows[..., 0::2], rows[..., 1::2])


class _CartPole(_Classic):
    _name, _file = "CartPole", "cart_pole.xml"
    _high = (_LARGEST, _LARGEST, np.pi, _LARGEST)
    _low = tuple(-bound for bound in _high)
    _usual_starts = (-0.05, 0.05)

    gravity, force_mag, tau = _constant(9.8), _constant(10.0), _constant(0.02)
    masscart, masspole, total_mass = _constant(1.0), _constant(0.1), _constant(1.1)
    length, polemass_length = _constant(0.5), _constant(0.05)
    x_threshold, theta_threshold_radians = _constant(2.4), _constant(12 * np.pi / 180)


class _MountainCar(_Classic):
    _name, _file = "MountainCar", "mountain_car.xml"
    _low, _high = (-1.2, -0.07), (0.6, 0.07)
    _usual_starts = (-0.6, -0.4)

    gravity, force, max_speed = _constant(0.0025), _constant(0.001), _constant(0.07)
    min_position, goal_position, max_position = _constant(-1.2), _constant(0.5), _constant(0.6)

    def _describe(self, task: str, xml_file: Any, settings: dict[str, Any]) -> dict[str, Any]:
        if (fixed := settings.pop("absorb_obs", None)) is not None:
            low, high = np.array([self._low, self._high])
            member("absorb_obs", fixed, spaces.Box(low.astype("f"), high.astype("f")))
            # A bound that was rounded to float32 may lie just outside.
            position, velocity = np.clip(fixed, low, high)
            settings = {**settings, "absorb_position": position, "absorb_velocity": velocity}
        return super()._describe(task, xml_file, settings)


class FixedHorizonCartPole(_CartPole, RobotEnv):
    """CartPole that never terminates. A step earns 1 if it leaves the pole up and on the track."""

    def __init__(
        self, sutton_barto_reward: bool = False, render_mode: str | None = None, **keywords: Any
    ) -> None:
        """`sutton_barto_reward` changes nothing, as in seals."""
        super().__init__(
            "seals/CartPole-v0",
            sutton_barto_reward=sutton_barto_reward,
            render_mode=render_mode,
            **keywords,
        )


class MountainCarEnv(_MountainCar, RobotEnv):
    def __init__(self, **keywords: Any) -> None:
        super().__init__("seals/MountainCar-v0", **keywords)


def mountain_car(**keywords: Any) -> gym.Env[Any, Any]:
    """MountainCar that never terminates. After the goal, every step earns 0 and changes nothing.

    The car stays as it arrived, or moves to `absorb_obs`, a (position, velocity) of your choice.
    """
    return MountainCarEnv(**keywords)


class CartPoleVectorEnv(_CartPole, RobotVectorEnv):
    def __init__(self, num_envs: int = 1, **keywords: Any) -> None:
        super().__init__("seals/CartPole-v0", num_envs, **keywords)


class MountainCarVectorEnv(_MountainCar, RobotVectorEnv):
    def __init__(self, num_envs: int = 1, **keywords: Any) -> None:
        super().__init__("seals/MountainCar-v0", num_envs, **keywords)
