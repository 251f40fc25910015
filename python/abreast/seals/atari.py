"""The Atari games, where a program written for seals looks for them."""

from abreast.seals._atari import SCORE_REGIONS, make_atari_env

__all__ = ["SCORE_REGIONS", "make_atari_env"]
