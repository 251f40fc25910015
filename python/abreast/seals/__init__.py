"""Environments for imitation and reward learning, whose lengths and observations leak no reward.

The suite was designed by the authors of HumanCompatibleAI's seals (Gleave, Freire, Wang and Toyer,
2020), and its diagnostic tasks by Freire, Gleave, Toyer and Russell (DERAIL, 2020). The classes
here have their names and arguments, and the ids are theirs under `abreast-seals/`.
"""

# Not in __all__, where `mujoco` would hide the package of that name.
from abreast.seals import atari, base_envs, classic_control, diagnostics, mujoco, util  # noqa: F401
from abreast.seals._atari import make_atari_env
from abreast.seals._classic import FixedHorizonCartPole, mountain_car
from abreast.seals._episode_wrappers import (
    AbsorbAfterDoneWrapper,
    AutoResetWrapper,
    HideTerminationWrapper,
)
from abreast.seals._grids import CliffWorldEnv, NoisyObsEnv, ProcGoalEnv
from abreast.seals._observation_wrappers import BoxRegion, MaskScoreWrapper, ObsCastWrapper
from abreast.seals._pomdp import ResettableMDP, ResettablePOMDP
from abreast.seals._pomdp_wrappers import ExposePOMDPStateWrapper, POMDPWrapper
from abreast.seals._random_mdp import RandomTransitionEnv
from abreast.seals._robots import (
    AntEnv,
    HalfCheetahEnv,
    HopperEnv,
    HumanoidEnv,
    SwimmerEnv,
    Walker2dEnv,
)
from abreast.seals._small_mdps import (
    BranchingEnv,
    EarlyTerminationEnv,
    EarlyTermNegEnv,
    EarlyTermPosEnv,
    InitShiftEnv,
    InitShiftTestEnv,
    InitShiftTrainEnv,
    RiskyPathEnv,
)
from abreast.seals._tabular import BaseTabularModelPOMDP, TabularModelMDP, TabularModelPOMDP
from abreast.seals._vector_tasks import LargestSumEnv, ParabolaEnv, SortEnv

__all__ = [
    "AbsorbAfterDoneWrapper",
    "AntEnv",
    "AutoResetWrapper",
    "BaseTabularModelPOMDP",
    "BoxRegion",
    "BranchingEnv",
    "CliffWorldEnv",
    "EarlyTermNegEnv",
    "EarlyTermPosEnv",
    "EarlyTerminationEnv",
    "ExposePOMDPStateWrapper",
    "FixedHorizonCartPole",
    "HalfCheetahEnv",
    "HideTerminationWrapper",
    "HopperEnv",
    "HumanoidEnv",
    "InitShiftEnv",
    "InitShiftTestEnv",
    "InitShiftTrainEnv",
    "LargestSumEnv",
    "MaskScoreWrapper",
    "NoisyObsEnv",
    "ObsCastWrapper",
    "POMDPWrapper",
    "ParabolaEnv",
    "ProcGoalEnv",
    "RandomTransitionEnv",
    "ResettableMDP",
    "ResettablePOMDP",
    "RiskyPathEnv",
    "SortEnv",
    "SwimmerEnv",
    "TabularModelMDP",
    "TabularModelPOMDP",
    "Walker2dEnv",
    "make_atari_env",
    "mountain_car",
]
