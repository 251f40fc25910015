"""Drives a trainer within a budget, saving as it goes and however it ends."""

from __future__ import annotations

import contextlib
import math
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from abreast._policies import Policy
from abreast._training import signals
from abreast._training.curves import Curves
from abreast._training.evaluation import run_episodes
from abreast._training.outputs import Outputs
from abreast._training.progress import Progress
from abreast._training.source import episode_limit
from abreast._training.trainer import Trainer

_SECONDS_BETWEEN_SAVES = 30.0
_TRIAL_EPISODES = 32  # by which policies are compared, to keep the best
_STEPS_PER_TRIAL_STEP = 40  # of training, so that trials take about 1% of the time
_EPISODES = (16, 256)  # the fewest and the most that the result is measured over
_EVALUATION_SHARE = 0.01  # of the time
_LEAVING_SECONDS = 0.5  # to save, and for Python itself to start and end


class Budget(NamedTuple):
    """Either limit may be infinite."""

    start: float  # by time.monotonic
    seconds: float
    steps: float

    def elapsed(self) -> float:
        return time.monotonic() - self.start


class Run:
    """What a callback is given after each iteration.

    Attributes:
        steps: Of all robots, with those of the run that this one resumes.
        seconds: Since this run began.
        done: The share of the budget that is spent.
        figures: Of the last iteration, by the names of the curves.
        envs: The environments that are being trained in.
    """

    def __init__(
        self, trainer: Trainer, budget: Budget, outputs: Outputs | None, curves: Curves
    ) -> None:
        self._trainer, self._budget, self._outputs, self._curves = trainer, budget, outputs, curves
        self.envs = trainer.envs
        self.steps = self._first_step = self._last_trial = trainer.steps
        self.seconds = self.done = 0.0
        self.figures: dict[str, float] = {}
        self._stopping = False
        self._best: Policy | None = None
        self._best_return = -math.inf

    @property
    def policy(self) -> Policy:
        """As it is now."""
        return self._trainer.policy()

    def stop(self) -> None:
        """Ends the run after this iteration, as if its budget were spent."""
        self._stopping = True

    def _drive(
        self, progress: Progress, callback: Callable[[Run], object] | None, reports: bool
    ) -> dict[str, Any]:
        """Takes at least one iteration. With `reports`, the result has an evaluation."""
        with signals.deferred() as caught:
            try:
                episodes = self._iterate(progress, callback, caught, reports)
                if self._outputs is not None and not caught:
                    self._try_out(self.policy)
            except BaseException:
                # Weights that are not finite are refused, and then the last files stay.
                with contextlib.suppress(ValueError):
                    if self.steps > self._first_step:
                        self._save()
                raise
            self._save()
        result: dict[str, Any] = {}
        if reports and not caught:
            envs = self._trainer.evaluation_envs(episodes)
            result = run_episodes(envs, self.policy, self._trainer.evaluation_seed + 1)
        if self._best is not None:
            result["best_steps"] = self._best._training["steps"]
        ending = {"interrupted": bool(caught), **({"signal": caught[0]} if caught else {})}
        return {"steps": self.steps, "seconds": self._budget.elapsed(), **ending, **result}

    def _iterate(
        self,
        progress: Progress,
        callback: Callable[[Run], object] | None,
        caught: list[int],
        reports: bool,
    ) -> int:
        """Returns the number of episodes that there is time to evaluate."""
        trainer, budget, limit = self._trainer, self._budget, episode_limit(self.envs)
        trial_episodes = 0 if self._outputs is None else _TRIAL_EPISODES
        next_save, episodes, fastest = _SECONDS_BETWEEN_SAVES, 0, 0.0
        while True:
            before = budget.elapsed()
            # With a limit on steps the clock has no say, so that a seed fixes the result.
            by_steps = (self.steps - self._first_step) / budget.steps
            self.figures = trainer.iterate(by_steps if budget.steps < math.inf else self.done)
            self.steps, self.seconds = trainer.steps, budget.elapsed()
            steps = self.steps - self._first_step
            self.done = min(max(self.seconds / budget.seconds, steps / budget.steps), 1)

            fastest = max(fastest, self.figures["rollout/steps_per_second"] / trainer.machines)
            if reports and not episodes:
                affordable = _EVALUATION_SHARE * budget.seconds * fastest / limit
                episodes = int(min(max(affordable, _EPISODES[0]), _EPISODES[1]))
            for count in filter(None, (episodes, trial_episodes)):
                trainer.evaluation_envs(count)  # Now, before anyone edits the task's files.
            interval = _STEPS_PER_TRIAL_STEP * trial_episodes * limit * trainer.machines
            if trial_episodes and self.steps - self._last_trial >= interval:
                self.figures["evaluation/return"] = self._try_out(self.policy)
            self._curves.add(self.steps, self.figures)
            progress.show(self.done, self.seconds, self.steps, self.figures)
            if callback is not None:
                callback(self)

            evaluating = 1.5 * (episodes + trial_episodes) * limit / fastest
            reserve = 2 * (self.seconds - before) + evaluating + _LEAVING_SECONDS * reports
            out_of_time = budget.elapsed() + reserve >= budget.seconds
            if caught or self._stopping or steps >= budget.steps or out_of_time:
                return episodes
            if self.seconds >= next_save:
                self._save()
                next_save = self.seconds + _SECONDS_BETWEEN_SAVES

    def _try_out(self, policy: Policy) -> float:
        """Its mean return, from the same starts as every other. The best one is kept."""
        envs = self._trainer.evaluation_envs(_TRIAL_EPISODES)
        result: float = run_episodes(envs, policy, self._trainer.evaluation_seed)["mean_return"]
        self._last_trial = self.steps
        if result >= self._best_return:
            self._best, self._best_return = policy, result
        return result

    def _save(self) -> None:
        if self._outputs is None:
            return
        checkpoint = self._trainer.checkpoint()
        self._curves.store(checkpoint)
        if self._best is not None:
            checkpoint.facts["best_steps"] = self._best._training["steps"]
        self._outputs.write(self.policy, checkpoint, self._best)
