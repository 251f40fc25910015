"""Speed as a ratio between two sides that are timed in turn, because machines drift."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from abreast import _core
from abreast._base.extras import require
from abreast._simulation.accuracy import SUBSTEPS, NoisyTargets
from abreast._simulation.simulator import Simulator

_EPISODE_STEPS = 50


@dataclass
class Side:
    """`before_step` makes fresh inputs, untimed. `step` advances `num_envs` environments."""

    num_envs: int
    before_step: Callable[[], object]
    step: Callable[[], object]

    def run(self, steps: int) -> float:
        """Seconds spent in `step`."""
        spent = 0.0
        for _ in range(steps):
            self.before_step()
            start = time.perf_counter()
            self.step()
            spent += time.perf_counter() - start
        return spent

    def cost(self, seconds: float) -> float:
        """Seconds for one step of one environment, over about that long."""
        spent, steps = 0.0, 0
        while spent < seconds:
            spent += self.run(1)
            steps += 1
        return spent / steps / self.num_envs


def race(sides: Mapping[str, Side], rounds: int, seconds: float) -> dict[str, list[float]]:
    """Each side's cost in each round."""
    costs: dict[str, list[float]] = {name: [] for name in sides}
    for _ in range(rounds):
        for name, side in sides.items():
            costs[name].append(side.cost(seconds))
    return costs


def speed_ratio(ours: list[float], theirs: list[float]) -> float:
    """The median of the paired ratios."""
    return statistics.median(peer / own for own, peer in zip(ours, theirs, strict=True))


def robot_sides(model: _core.Model, mj_model: Any, noise: float = 0.1) -> dict[str, Side]:
    """Both engines on one thread, holding the first keyframe with noisy targets.

    Robots go back to the keyframe in turn, outside the timed call: many cannot stand for long.
    """
    keyframe = 0 if mj_model.nkey else None
    sim = Simulator(model, 1024, num_threads=1)
    batch = require("mujoco.batch", "mujoco", "timing MuJoCo").Batch(mj_model, 64, nthread=1)

    def side(ctrl: Any, reset: Callable[[Any], object], step: Callable[[], object]) -> Side:
        targets, age = NoisyTargets(mj_model, 0), np.arange(len(ctrl))
        reset(age >= 0)

        def before_step() -> None:
            age[:] += 1
            reset(age % _EPISODE_STEPS == 0)
            ctrl[:] = targets.draw(noise, (len(ctrl),))

        warmed = Side(len(ctrl), before_step, step)
        warmed.run(_EPISODE_STEPS)
        return warmed

    return {
        "abreast": side(
            sim.ctrl, lambda mask: sim.reset(mask, keyframe), lambda: sim.step(SUBSTEPS)
        ),
        "mujoco": side(
            batch.bind("ctrl"),
            lambda mask: batch.reset(np.flatnonzero(mask), -1 if keyframe is None else keyframe),
            lambda: batch.step(nstep=SUBSTEPS),
        ),
    }
