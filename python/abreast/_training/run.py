"""Drives a trainer within a budget, saving as it goes and when it is told to stop."""

from __future__ import annotations

import contextlib
import signal
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from abreast._training.collector import episode_limit
from abreast._training.progress import Progress
from abreast._training.trainer import Trainer

_SECONDS_BETWEEN_SAVES = 30.0
_EPISODES = (16, 256)  # the fewest and the most that the result is measured over
_EVALUATION_SHARE = 0.03  # of the time
_LEAVING_SECONDS = 1.5  # to save, and for Python itself to start and to unload PyTorch


class Budget(NamedTuple):
    """Either limit may be infinite."""

    start: float  # by time.monotonic
    seconds: float
    steps: float

    def elapsed(self) -> float:
        return time.monotonic() - self.start


def checkpoint_path(policy_path: Path) -> Path:
    return policy_path.with_name(policy_path.name + ".checkpoint")


@contextlib.contextmanager
def _deferred_stop() -> Iterator[threading.Event]:
    """Notes Ctrl-C or SIGTERM in place of acting on it. A second one acts as usual."""
    stop = threading.Event()
    in_charge = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if in_charge else ()
    earlier = {number: signal.getsignal(number) for number in numbers}

    def give_back() -> None:
        for number, handler in earlier.items():
            signal.signal(number, handler)

    def note(*_: Any) -> None:
        stop.set()
        give_back()

    for number in numbers:
        signal.signal(number, note)
    try:
        yield stop
    finally:
        give_back()


def run(trainer: Trainer, budget: Budget, output: Path, progress: Progress) -> dict[str, Any]:
    """Takes at least one iteration. Unless interrupted, the result has an evaluation."""

    def save() -> None:
        policy = trainer.policy_to_keep()  # Refuses weights that are not finite, so it goes first.
        trainer.checkpoint().write(checkpoint_path(output))
        policy.save(output)

    first_step, next_save, episodes = trainer.steps, _SECONDS_BETWEEN_SAVES, 0
    with _deferred_stop() as stop:
        while True:
            before = budget.elapsed()
            try:
                figures = trainer.iterate()
            except ConnectionError:
                if trainer.steps > first_step:
                    save()
                raise
            now, steps = budget.elapsed(), trainer.steps - first_step
            done = max(now / budget.seconds, steps / budget.steps)
            progress.show(done, now, trainer.steps, figures)

            episode_seconds = episode_limit(trainer.envs) * trainer.step_seconds
            if not episodes:
                affordable = _EVALUATION_SHARE * budget.seconds / episode_seconds
                episodes = int(min(max(affordable, _EPISODES[0]), _EPISODES[1]))
                trainer.evaluation_envs(episodes)  # Now, before anyone edits the task's files.
            reserve = 2 * (now - before + episodes * episode_seconds) + _LEAVING_SECONDS
            if stop.is_set() or steps >= budget.steps or now + reserve >= budget.seconds:
                break
            if now >= next_save:
                save()
                next_save = now + _SECONDS_BETWEEN_SAVES
        save()
    evaluation = {} if stop.is_set() else trainer.evaluate(episodes)
    return {
        "steps": trainer.steps,
        "seconds": budget.elapsed(),
        "interrupted": stop.is_set(),
        **evaluation,
    }
