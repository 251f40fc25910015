from abreast.seals._grids import NoisyObsEnv

__all__ = ["NoisyObsEnv"]
