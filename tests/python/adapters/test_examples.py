"""The examples learn. A random policy keeps the pendulum up for about 5 steps."""

import runpy
from pathlib import Path

import pytest
import torch

EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.mark.system
@pytest.mark.parametrize("name", ["train_sb3.py", "train_tianshou.py"])
def test_the_pendulum_is_balanced(name):
    torch.set_num_threads(1)
    assert runpy.run_path(str(EXAMPLES / name))["main"]() > 500
