"""The robot's controller, for checks in another simulator and for drivers written in Python."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from abreast import _core
from abreast._policies.policy import Policy

_OK, _BAD_SIZE, _BAD_READING = range(3)  # The values of C++'s TickStatus.
# In the order that the extension takes them.
_READINGS = (
    "joint_positions",
    "joint_velocities",
    "joint_efforts",
    "orientation",
    "angular_velocity",
    "acceleration",
    "foot_forces",
    "command",
)


class MotorCommands(NamedTuple):
    """C++'s MotorCommand, with a value for each joint in the driver's order.

    `fault` is None, or says why these are still the last safe commands.
    """

    fault: str | None
    position: NDArray[np.float64]
    stiffness: NDArray[np.float64]
    damping: NDArray[np.float64]
    feedforward: NDArray[np.float64]
    effort: NDArray[np.float64]


class Controller:
    """C++'s `abreast::Controller`: from raw sensor readings to motor commands.

    The names are in the driver's order, which readings and commands then follow. Feet matter only
    to a policy that observes them. `inputs` names actor terms whose values you give to each tick,
    before any scale and history: that is how a policy gets a term that a robot cannot compute.

    Attributes:
        period: The time between ticks, in s.
        needs: The names of the readings that `tick` must be given.
    """

    def __init__(
        self,
        policy: Policy | str | os.PathLike[str],
        joint_names: Sequence[str],
        foot_names: Sequence[str] = (),
        inputs: Sequence[str] = (),
    ) -> None:
        policy = policy if isinstance(policy, Policy) else Policy.load(policy)
        joints, feet = _names("joint_names", joint_names), _names("foot_names", foot_names)
        self._inputs = _names("inputs", inputs)
        self._native = _core.Controller(policy._native, joints, feet, self._inputs)
        self.period = self._native.period()
        needed = zip(_READINGS, self._native.needs(), strict=True)
        self.needs = tuple(name for name, is_needed in needed if is_needed)

    def tick(
        self,
        *,
        joint_positions: ArrayLike,
        joint_velocities: ArrayLike,
        joint_efforts: ArrayLike | None = None,
        orientation: ArrayLike | None = None,
        angular_velocity: ArrayLike | None = None,
        acceleration: ArrayLike | None = None,
        foot_forces: ArrayLike | None = None,
        command: ArrayLike | None = None,
        inputs: Mapping[str, ArrayLike] | None = None,
    ) -> MotorCommands:
        """Turns one control period's raw readings into motor commands.

        A missing reading raises ValueError. A bad value, such as NaN, sets the result's `fault`
        and leaves the commands as they were.
        """
        supplied = self._supplied(inputs or {}) if inputs or self._inputs else ()
        status = self._native.tick(
            joint_positions,
            joint_velocities,
            joint_efforts,
            orientation,
            angular_velocity,
            acceleration,
            foot_forces,
            command,
            *supplied,
        )
        return self._commands(status)

    def update_efforts(
        self, *, joint_positions: ArrayLike, joint_velocities: ArrayLike
    ) -> MotorCommands:
        """The last tick's commands with new efforts, for a PD loop faster than the policy."""
        return self._commands(self._native.update_efforts(joint_positions, joint_velocities))

    def reset(self) -> None:
        """Makes the next tick an episode's first."""
        self._native.reset()

    @property
    def observation(self) -> NDArray[np.float64]:
        """A copy of the last good tick's observation, with the values and order of training."""
        return self._native.observation()

    @property
    def action(self) -> NDArray[np.float64]:
        """A copy of the last good tick's action, with joints in the order of training."""
        return self._native.action()

    def _supplied(self, inputs: Mapping[str, ArrayLike]) -> list[Any]:
        for name in inputs.keys() - self._inputs:
            raise ValueError(f"{name!r} is not among this controller's inputs, {self._inputs}")
        return [np.ravel(inputs[name]) if name in inputs else None for name in self._inputs]

    def _commands(self, status: int) -> MotorCommands:
        fault = None
        if status != _OK:
            name = self._native.faulty_reading()
            if status == _BAD_SIZE:
                size = self._native.size_of(name)
                raise ValueError(f"the policy needs {name}, as real numbers of shape ({size},)")
            bad_reading = status == _BAD_READING
            fault = f"{name} is NaN or out of range" if bad_reading else "a result is not finite"
        table = self._native.commands().T
        return MotorCommands(fault, table[0], table[1], table[2], table[3], table[4])


def _names(what: str, names: Sequence[str]) -> list[str]:
    listed = list(names)
    if isinstance(names, str) or not all(isinstance(name, str) for name in listed):
        raise ValueError(f"{what} must be a list of strings")
    return listed
