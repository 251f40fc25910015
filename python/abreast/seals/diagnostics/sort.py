from abreast.seals._vector_tasks import SortEnv

__all__ = ["SortEnv"]
