"""The robots, where a program written for seals looks for them. They need no MuJoCo."""

from abreast.seals._robots import (
    AntEnv,
    HalfCheetahEnv,
    HopperEnv,
    HumanoidEnv,
    SwimmerEnv,
    Walker2dEnv,
)

__all__ = ["AntEnv", "HalfCheetahEnv", "HopperEnv", "HumanoidEnv", "SwimmerEnv", "Walker2dEnv"]
