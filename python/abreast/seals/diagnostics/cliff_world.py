from abreast.seals._grids import CliffWorldEnv

__all__ = ["CliffWorldEnv"]
