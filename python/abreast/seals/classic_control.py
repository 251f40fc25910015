"""CartPole and MountainCar, where a program written for seals looks for them."""

from abreast.seals._classic import FixedHorizonCartPole, mountain_car

__all__ = ["FixedHorizonCartPole", "mountain_car"]
