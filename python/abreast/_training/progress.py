"""Shows a run's progress: a bar on a terminal, lines in a log, and curves for TensorBoard."""

from __future__ import annotations

import sys
from pathlib import Path

from tqdm import tqdm

from abreast._base.extras import require

_SECONDS_BETWEEN_LINES = 30
_SMOOTHING = 0.8


class Progress:
    def __init__(self, curves: Path | None) -> None:
        self._writer = None
        if curves is not None:
            require("tensorboard", "train", "--tensorboard")
            tensorboard = require("torch.utils.tensorboard", "train", "--tensorboard")
            self._writer = tensorboard.SummaryWriter(str(curves), flush_secs=10)
        bar_format = "{percentage:3.0f}%|{bar:20}| {desc}"
        self._bar = tqdm(total=1.0, bar_format=bar_format, leave=False, disable=None)
        self._smoothed: dict[str, float] = {}
        self._next_line = 0.0

    def show(self, done: float, seconds: float, steps: int, figures: dict[str, float]) -> None:
        for name, value in figures.items():
            earlier = self._smoothed.get(name, value)
            self._smoothed[name] = value + _SMOOTHING * (earlier - value)
            if self._writer is not None:
                self._writer.add_scalar(name, value, steps)
        formats = {
            "rollout/reward": "reward {:.2f} a step",
            "episode/return": "return {:,.0f}",
            "episode/length": "length {:.0f}",
            "info/velocity_error": "off by {:.2f} m/s",
        }
        parts = [f.format(self._smoothed[k]) for k, f in formats.items() if k in self._smoothed]
        text = ", ".join([f"{seconds:.0f} s", f"{steps:,} steps", *parts])
        if not self._bar.disable:
            self._bar.set_description_str(text, refresh=False)
            self._bar.update(min(done, 1) - self._bar.n)
        elif seconds >= self._next_line:
            print(text, file=sys.stderr, flush=True)
            self._next_line = seconds + _SECONDS_BETWEEN_LINES

    def close(self) -> None:
        self._bar.close()
        if self._writer is not None:
            self._writer.close()
