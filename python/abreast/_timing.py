"""Speed as a ratio between two sides that are timed in turn, because machines drift."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass


@dataclass
class Side:
    """`prepare` makes fresh inputs and is not timed. `step` advances `num_envs` environments."""

    num_envs: int
    prepare: Callable[[], object]
    step: Callable[[], object]

    def run(self, steps: int) -> float:
        """Seconds spent in `step`."""
        spent = 0.0
        for _ in range(steps):
            self.prepare()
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
