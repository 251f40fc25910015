"""Test helpers, where a program written for seals looks for them. New ones use abreast.testing."""

__all__: list[str] = []
