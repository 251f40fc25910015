from abreast.seals._small_mdps import EarlyTerminationEnv, EarlyTermNegEnv, EarlyTermPosEnv

__all__ = ["EarlyTermNegEnv", "EarlyTermPosEnv", "EarlyTerminationEnv"]
