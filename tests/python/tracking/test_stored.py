"""What `abreast init --motion` of release 0.2.0 wrote."""

import shutil
from pathlib import Path

import numpy as np

from abreast._tasks.tracking.task import TrackingTask
from trot import make, replay, task_of
from walker import QUADRUPED


def test_a_stored_task_file_keeps_its_meaning(clip, tmp_path):
    for path in (Path(__file__).parent / "samples/motion-2.toml", QUADRUPED, clip):
        shutil.copy(path, tmp_path)
    stored = TrackingTask(tmp_path / "motion-2.toml")
    # A key that is left out must keep the value that was written for it.
    assert (
        stored.complete.values
        == task_of(tmp_path / clip.name, {"file": tmp_path / QUADRUPED.name}).complete.values
    )
    envs = make(stored)
    envs.reset(seed=0)
    errors = [envs.step(replay(envs))[4]["joint_error"] for _ in range(20)]
    assert np.max(errors) < 0.2
