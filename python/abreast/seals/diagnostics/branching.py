from abreast.seals._small_mdps import BranchingEnv

__all__ = ["BranchingEnv"]
