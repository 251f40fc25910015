"""The base classes, where a program written for seals looks for them."""

import numpy as np

from abreast.seals._pomdp import ResettableMDP, ResettablePOMDP
from abreast.seals._pomdp_wrappers import ExposePOMDPStateWrapper
from abreast.seals._tabular import BaseTabularModelPOMDP, TabularModelMDP, TabularModelPOMDP

__all__ = [
    "BaseTabularModelPOMDP",
    "DiscreteSpaceInt",
    "ExposePOMDPStateWrapper",
    "ResettableMDP",
    "ResettablePOMDP",
    "TabularModelMDP",
    "TabularModelPOMDP",
]

DiscreteSpaceInt = np.int64
