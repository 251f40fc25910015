from abreast.seals._grids import ProcGoalEnv

__all__ = ["ProcGoalEnv"]
