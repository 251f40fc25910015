"""The imitation library learns from a policy of `abreast train`."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from abreast._cli import main

EXAMPLE = Path(__file__).parents[3] / "examples" / "imitate.py"
TASK = "abreast-seals/Swimmer-v1"


@pytest.fixture(scope="module")
def expert(tmp_path_factory):
    path = str(tmp_path_factory.mktemp("expert") / "expert.safetensors")
    assert main(["train", TASK, "--steps", "200000", "--num-threads", "1", "-o", path]) == 0
    return path


@pytest.mark.system
@pytest.mark.parametrize("algorithm", ["gail", "airl"])
def test_the_example_clones_a_policy_and_trains_on(expert, algorithm, tmp_path):
    arguments = ["--algorithm", algorithm, "--horizon", "50", "--epochs", "20", "--rounds", "2"]
    printed = subprocess.check_output(
        [sys.executable, EXAMPLE, TASK, expert, *arguments],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        text=True,
    )
    returns = {name: float(x) for name, x in re.findall(r"(\w+): mean return (\S+)", printed)}
    halfway = (returns["expert"] + returns["untrained"]) / 2
    assert returns["untrained"] < halfway < min(returns["cloned"], returns[algorithm])
