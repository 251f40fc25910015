"""What the browser shows: a task as it runs, or a log."""

from __future__ import annotations

import threading
from typing import Any

from abreast._logs.reader import Log
from abreast._policies.acting import Actor
from abreast._visualisation.scene import STATE_FIELDS, State, copy_state


class RunningTask:
    def __init__(self, envs: Any, seed: int, actor: Actor | None = None) -> None:
        """`envs` is a vector environment that resets itself."""
        self._envs, self._task, self._actor = envs, envs.unwrapped, actor
        self.period: float = self._task.dt * self._task._recipe["action_repeat"]
        # Controls are handled on the server's threads, which must not touch the environment.
        self._reset_wanted = threading.Event()
        self._return = 0.0
        self._ended = False
        envs.action_space.seed(seed)
        envs.reset(seed=seed)

    def add_controls(self, gui: Any) -> None:
        hint = "Otherwise the policy acts" if self._actor else "Otherwise all are zero"
        self._random = gui.add_checkbox("Random actions", not self._actor, hint=hint)
        self._status = gui.add_text("Episode", "", disabled=True)
        gui.add_button("Reset").on_click(lambda _: self._reset_wanted.set())

    def advance(self, steps: int) -> State:
        if self._reset_wanted.is_set():
            self._reset_wanted.clear()
            self._envs.reset()
            self._return = 0.0
            if self._actor:
                self._actor.restart()
        for _ in range(steps):
            if self._actor and not self._random.value:
                actions = self._actor.act()
            else:
                actions = self._envs.action_space.sample() * self._random.value
            _, reward, terminated, truncated, _ = self._envs.step(actions)
            if self._actor:
                self._actor.stepped(terminated | truncated)
            self._return = 0.0 if self._ended else self._return + reward[0]
            self._ended = terminated[0] or truncated[0]
        self._status.value = f"{self._task.sim.time[0]:.2f} s, return {self._return:.1f}"
        return copy_state(self._task.sim, 0)


class Replay:
    """Starts again at the log's end."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self.period = log.period or 1.0
        self._fields = [name for name in STATE_FIELDS if f"state/{name}" in log.columns]

    def add_controls(self, gui: Any) -> None:
        self._env = gui.add_dropdown("Environment", [str(env) for env in self._log.envs])
        self._row = gui.add_slider("Row", 0, max(1, self._log.rows - 1), 1, 0)

    def advance(self, steps: int) -> State:
        row = (int(self._row.value) + steps) % self._log.rows
        if steps:
            self._row.value = row
        env, rows = int(self._env.value), slice(row, row + 1)
        return {name: self._log.read(f"state/{name}", env, rows)[0] for name in self._fields}
