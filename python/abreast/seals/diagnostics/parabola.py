from abreast.seals._vector_tasks import ParabolaEnv

__all__ = ["ParabolaEnv"]
