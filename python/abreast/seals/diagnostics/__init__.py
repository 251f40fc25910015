"""The diagnostic tasks, where a program written for seals looks for them."""

from abreast.seals.diagnostics import (
    branching,
    cliff_world,
    early_term,
    init_shift,
    largest_sum,
    noisy_obs,
    parabola,
    proc_goal,
    random_trans,
    risky_path,
    sort,
)

__all__ = [
    "branching",
    "cliff_world",
    "early_term",
    "init_shift",
    "largest_sum",
    "noisy_obs",
    "parabola",
    "proc_goal",
    "random_trans",
    "risky_path",
    "sort",
]
