"""How far our steps are from MuJoCo's."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray


def converge(mj_model: Any) -> None:
    """Make MuJoCo solve its constraints to the end, as we always do."""
    import mujoco

    mj_model.opt.solver = mujoco.mjtSolver.mjSOL_NEWTON
    mj_model.opt.iterations = 100
    mj_model.opt.ls_iterations = 50
    mj_model.opt.tolerance = 0


def relative_error(ours: NDArray[Any], theirs: NDArray[Any]) -> NDArray[np.float64]:
    """max|ours - theirs| / max(1, max|theirs|), for each state along the first axis."""
    rows = len(theirs)
    difference = np.abs(ours - theirs).reshape(rows, -1).max(axis=1, initial=0)
    return np.asarray(difference / np.abs(theirs).reshape(rows, -1).max(axis=1, initial=1))
