from abreast.seals._vector_tasks import LargestSumEnv

__all__ = ["LargestSumEnv"]
