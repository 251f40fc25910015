"""RecordLog: chosen environments' steps, written to an HDF5 file."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any, NoReturn

import numpy as np

from abreast._base import arguments
from abreast._logs.recorder import Recorder
from abreast.wrappers._either import EitherWrapper


class RecordLog(EitherWrapper):
    """Adds a row to the log at `path` after each reset and step. It changes no result.

    `envs` are the indices of the environments to record. A row has their observations, actions,
    rewards and reward terms, and for Abreast's own tasks their states. Once `step` has returned,
    its row outlasts the process, even a killed one. The first reset replaces an earlier log.
    """

    def __init__(self, env: Any, path: str | os.PathLike[str], envs: Iterable[int] = (0,)) -> None:
        last = getattr(env, "num_envs", 1) - 1
        listed = envs if isinstance(envs, Iterable) else [envs]
        chosen = [arguments.whole_number("envs", index, 0, last) for index in listed]
        if not chosen or len(set(chosen)) < len(chosen):
            raise ValueError(f"envs={chosen}: name at least one environment, and each only once")
        super().__init__(env, path=os.fspath(path), envs=chosen)
        self._recorder: Recorder | None = Recorder(env, path, np.array(chosen))

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> Any:
        # Gymnasium's own vector environments take the mask out of `options`.
        mask = (options or {}).get("reset_mask") if self._is_vector else None
        observation, info = self.env.reset(seed=seed, options=options)
        if self._recorder is not None:
            self._recorder.record_reset(observation, info, mask)
        return observation, info

    def step(self, action: Any) -> Any:
        results = self.env.step(action)
        if self._recorder is not None:
            self._recorder.record_step(action, results)
        return results

    def close(self, **keywords: Any) -> None:
        recorder, self._recorder = self._recorder, None
        try:
            if recorder is not None:
                recorder.close()
        finally:
            self.env.close(**keywords)

    def __reduce__(self) -> NoReturn:
        raise TypeError("two RecordLogs cannot write one file: copy or pickle its `env` instead")
