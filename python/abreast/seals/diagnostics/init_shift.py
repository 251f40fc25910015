from abreast.seals._small_mdps import InitShiftEnv, InitShiftTestEnv, InitShiftTrainEnv

__all__ = ["InitShiftEnv", "InitShiftTestEnv", "InitShiftTrainEnv"]
