"""The robot tasks as classes, which take their arguments in the order of Gymnasium's v4 tasks."""

from __future__ import annotations

from typing import Any, ClassVar

from abreast._tasks.single import RobotEnv

_WEIGHTS = ("forward_reward_weight", "ctrl_cost_weight")
_HEALTH = ("healthy_reward", "terminate_when_unhealthy")
_LAST = ("reset_noise_scale", "exclude_current_positions_from_observation")


class _Robot(RobotEnv):
    _task: ClassVar[str]
    _positional: ClassVar[tuple[str, ...]] = (*_WEIGHTS, *_LAST)

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        if len(arguments) > len(self._positional):
            raise TypeError(f"only these may be given by position: {', '.join(self._positional)}")
        named = dict(zip(self._positional, arguments, strict=False))
        super().__init__(keywords.pop("task", self._task), **named, **keywords)


class AntEnv(_Robot):
    """Ant-v4, which here observes its position and never terminates."""

    _task = "seals/Ant-v1"
    _positional = (
        *("xml_file", "ctrl_cost_weight", "use_contact_forces", "contact_cost_weight"),
        *(*_HEALTH, "healthy_z_range", "contact_force_range", *_LAST),
    )


class HalfCheetahEnv(_Robot):
    """HalfCheetah-v4, which here observes its position."""

    _task = "seals/HalfCheetah-v1"


class HopperEnv(_Robot):
    """Hopper-v4, which here observes its position and never terminates."""

    _task = "seals/Hopper-v1"
    _positional = (
        *(*_WEIGHTS, *_HEALTH),
        *("healthy_state_range", "healthy_z_range", "healthy_angle_range", *_LAST),
    )


class HumanoidEnv(_Robot):
    """Humanoid-v4, which here observes its position and never terminates."""

    _task = "seals/Humanoid-v1"
    _positional = (*_WEIGHTS, *_HEALTH, "healthy_z_range", *_LAST)


class SwimmerEnv(_Robot):
    """Swimmer-v4, which here observes its position."""

    _task = "seals/Swimmer-v1"


class Walker2dEnv(_Robot):
    """Walker2d-v4, which here observes its position and never terminates."""

    _task = "seals/Walker2d-v1"
    _positional = (*_WEIGHTS, *_HEALTH, "healthy_z_range", "healthy_angle_range", *_LAST)
