"""Shows a run's progress: a bar on a terminal, lines in a log, and curves for TensorBoard."""

from __future__ import annotations

import contextlib
import sys
import time
from collections.abc import Iterable
from pathlib import Path

from tqdm import tqdm

from abreast._base.extras import require

_SECONDS_BETWEEN_LINES = 30
_SECONDS_BETWEEN_BARS = 0.2
_MOST_METRICS = 4
# Where Gymnasium's robots are, which says little of how they do.
_UNTELLING = ("x_position", "y_position", "distance_from_origin", "z_distance_from_origin")


def telling_metrics(names: Iterable[str]) -> list[str]:
    return [name for name in names if not name.startswith("reward_") and name not in _UNTELLING]


class Progress:
    def __init__(self, tensorboard: Path | None = None, shown: bool = True) -> None:
        self._writer = None
        if tensorboard is not None:
            needed = "tensorboard", "--tensorboard"
            files = require("tensorboard.summary.writer.event_file_writer", *needed)
            self._event = require("tensorboard.compat.proto.event_pb2", *needed).Event
            self._writer = files.EventFileWriter(str(tensorboard), flush_secs=10)
        bar_format = "{percentage:3.0f}%|{bar:10}| {desc}"
        self._bar = tqdm(
            total=1.0, bar_format=bar_format, leave=False, disable=None if shown else True
        )
        self._next_text = 0.0 if shown else float("inf")
        self._episodes: dict[str, float] = {}  # the latest figures of episodes

    def show(self, done: float, seconds: float, steps: int, figures: dict[str, float]) -> None:
        if self._writer is not None:
            values = [{"tag": name, "simple_value": value} for name, value in figures.items()]
            event = self._event(wall_time=time.time(), step=steps, summary={"value": values})
            self._writer.add_event(event)
        if count := figures.get("episode/count"):
            weight = count / (count + 32)  # About that many episodes make up what is shown.
            for name in ("episode/return", "episode/length", "episode/terminated"):
                earlier = self._episodes.get(name, figures[name])
                self._episodes[name] = earlier + weight * (figures[name] - earlier)
        if seconds < self._next_text:
            return
        text = ", ".join([f"{seconds:.0f} s", f"{steps:,} steps", *self._parts(figures)])
        with contextlib.suppress(OSError):  # A closed terminal or pipe must not end the run.
            if self._bar.disable:
                self._next_text = seconds + _SECONDS_BETWEEN_LINES
                print(text, file=sys.stderr, flush=True)
            else:
                self._next_text = seconds + _SECONDS_BETWEEN_BARS
                self._bar.set_description_str(text, refresh=False)
                self._bar.update(min(done, 1) - self._bar.n)

    def close(self) -> None:
        self._bar.close()
        if self._writer is not None:
            self._writer.close()

    def _parts(self, figures: dict[str, float]) -> list[str]:
        parts = [f"reward {figures['rollout/reward']:.2f} a step"]
        if self._episodes:
            episode_return, length, falls = self._episodes.values()
            parts = [f"return {episode_return:,.1f}", f"length {length:.0f}", f"{falls:.0%} fall"]
        infos = {k.removeprefix("info/"): v for k, v in figures.items() if k.startswith("info/")}
        return parts + [f"{k} {infos[k]:.3g}" for k in telling_metrics(infos)[:_MOST_METRICS]]
