from abreast.seals._small_mdps import RiskyPathEnv

__all__ = ["RiskyPathEnv"]
