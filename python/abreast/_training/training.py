"""train: from a task and a budget to a policy."""

from __future__ import annotations

import contextlib
import dataclasses
import math
import numbers
import os
import signal
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from abreast._base import arguments
from abreast._base.paths import user_path
from abreast._policies import Policy, meaning
from abreast._tasks.locomotion.completion import CompleteTask
from abreast._training import starting
from abreast._training.checkpoint import reading
from abreast._training.curves import Curves
from abreast._training.evaluation import as_policy
from abreast._training.outputs import Outputs
from abreast._training.progress import Progress
from abreast._training.replaying import start_by_replaying
from abreast._training.run import Budget, Run
from abreast._training.settings import Settings, as_assignments, preset
from abreast._training.source import Source
from abreast._training.trainer import Trainer
from abreast.adapters import _ray

MINUTES = 5
_USUALLY_SYMMETRIC = ("Locomotion", "Quadruped")
_Path = str | os.PathLike[str]


def train(
    what: Any,
    *,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    output: _Path | None = None,
    callback: Callable[[Run], object] | None = None,
    resume: bool = False,
    warm_start: Policy | _Path | None = None,
    teacher: Policy | _Path | None = None,
    num_threads: int | None = None,
    tensorboard: _Path | None = None,
    progress: bool = True,
    ray: str | None = None,
    ray_actors: int | None = None,
    **settings: Any,
) -> Policy:
    """Trains a policy with PPO, as `abreast train` does, and returns the last one.

    Args:
        what: A task's name or file, a `Task`, or one of our vector environments.
        minutes: Of wall time; 5 unless `steps` is given.
        steps: Of all robots. With these, `seed` fixes the result, whatever `num_threads`.
        output: The policy file. The checkpoint and the best policy go beside it. By default nothing
            is written.
        callback: Called after each iteration with the run, which has `steps`, `seconds`, `done`,
            `figures`, `envs`, `policy` and `stop()`.
        resume: Whether to go on from the checkpoint beside `output`.
        warm_start: A policy whose network the actor starts as.
        teacher: A policy that the actor first imitates. It may observe the critic's terms.
        tensorboard: A folder for curves.
        progress: Whether to show it on standard error.
        ray: The address of a Ray cluster, to train on `ray_actors` of its CPUs.
        **settings: Such as `num_envs=1024` or `actor=(256, 128)`; docs/training.md lists them.

    A signal that asks for an end takes effect once the files are saved.
    """
    if callback is not None and not callable(callback):
        raise ValueError(f"callback must be a function, not {type(callback).__name__}")
    output, tensorboard = (None if one is None else user_path(one) for one in (output, tensorboard))
    job = Job(
        Source(what, num_threads), minutes, steps, seed, output,
        resume, warm_start, teacher, tensorboard, progress,
        ray, ray_actors, as_assignments(settings),
    )  # fmt: skip
    policy, result = job.carry_out(callback, reports=False)
    if result["interrupted"]:
        signal.raise_signal(result["signal"])
    return policy


@dataclasses.dataclass
class Job:
    """What the function and the command both ask for. `changes` are texts such as `epochs=2`."""

    source: Source
    minutes: float | None
    steps: int | None
    seed: int
    output: Path | None
    resume: bool
    warm_start: Policy | _Path | None
    teacher: Policy | _Path | None
    tensorboard: Path | None
    progress: bool
    ray: str | None
    ray_actors: int | None
    changes: Sequence[str]

    def carry_out(
        self, callback: Callable[[Run], object] | None, reports: bool
    ) -> tuple[Policy, dict[str, Any]]:
        budget = self._budget()
        outputs = None if self.output is None else Outputs(self.output)
        checkpoint = last = best = None
        if self.resume:
            if outputs is None or self.warm_start is not None:
                raise ValueError("resuming needs the earlier run's output, and takes no warm start")
            checkpoint, last, best = outputs.take_over()
        with reading(checkpoint):
            settings = Settings.from_dict(checkpoint.facts["settings"]) if checkpoint else None
        trainer = self._trainer(settings or preset(self._kind_of_task()))
        with reading(checkpoint):
            if checkpoint is not None:
                trainer.resume(checkpoint, last)
        run = Run(trainer, budget, outputs, Curves(checkpoint))
        if self.teacher is not None:
            trainer.learn_from(as_policy(self.teacher))
        if best is not None:
            run._try_out(best)  # Again, since the rewards may have changed.
        with contextlib.ExitStack() as stack:
            if self.ray:
                trainer.share_with(stack.enter_context(_ray.joined(self.ray)), self.ray_actors)
            progress = Progress(self.tensorboard, self.progress)
            stack.callback(progress.close)
            if self.progress and trainer.asymmetry and self.source.name in _USUALLY_SYMMETRIC:
                print(f"training without symmetry: {trainer.asymmetry}", file=sys.stderr)
            result = run._drive(progress, callback, reports)
        return trainer.policy(), result

    def _kind_of_task(self) -> str:
        file = self.source.task_file()
        if file is None or file.version < 2:
            return self.source.name
        return "Biped" if len(CompleteTask(file).values["robot"]["feet"]) <= 2 else "Gait"

    def _budget(self) -> Budget:
        minutes = self.minutes
        if minutes is not None and not (
            isinstance(minutes, numbers.Real) and 0 < minutes < math.inf
        ):
            raise ValueError(f"minutes must be a positive number, not {minutes!r}")
        steps: Any = self.steps
        if isinstance(steps, float) and steps.is_integer():
            steps = int(steps)
        steps = math.inf if steps is None else arguments.whole_number("steps", steps, 1)
        minutes = minutes or (MINUTES if self.steps is None else math.inf)
        return Budget(time.monotonic(), 60 * float(minutes), steps)

    def _trainer(self, settings: Settings) -> Trainer:
        if self.ray_actors is not None:
            if not self.ray:
                raise ValueError("--ray-actors needs --ray ADDRESS")
            arguments.whole_number("ray_actors", self.ray_actors, 1)
        if (given := self.source.given) is not None:
            settings = dataclasses.replace(settings, num_envs=given.num_envs)
        start = None if self.warm_start is None else as_policy(self.warm_start)
        if start is not None:
            settings = starting.settings_like(start, settings)
        settings = settings.changed(self.changes)
        if given is not None and settings.num_envs != given.num_envs:
            raise ValueError(f"num_envs is that of the environments given, {given.num_envs}")
        if start is not None and starting.settings_like(start, settings) != settings:
            raise ValueError("a warm start takes actor, activation and recurrent from its policy")
        # A network with tied weights could not hold a policy that tells left from right.
        models = [as_policy(each) for each in (start, self.teacher) if each is not None]
        if not self.resume and not all(each._training.get("symmetry") for each in models):
            settings = dataclasses.replace(settings, symmetry=False)
        trainer = Trainer(
            self.source, settings, arguments.whole_number("seed", self.seed, 0, 2**128)
        )
        if start is not None:
            meaning.require_fit(start, trainer.envs, "the warm start")
            trainer.start_from(start)
        elif self.source.name == "Tracking" and not self.resume:
            start_by_replaying(trainer)
        return trainer
