from abreast.seals._random_mdp import RandomTransitionEnv

__all__ = ["RandomTransitionEnv"]
