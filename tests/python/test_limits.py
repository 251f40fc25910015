"""Input past a stated limit is refused by name, within 2 GB of memory."""

import json
import os
import subprocess
import sys

import oversized


def test_input_past_each_limit_is_refused():
    # Each of OpenBLAS's threads reserves address space, and the cap is on that.
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, sys.path))
    report = json.loads(
        subprocess.check_output([sys.executable, oversized.__file__], env=environment)
    )
    assert report.keys() == oversized.CASES.keys()
    wrong = {
        name: outcome["message"]
        for name, outcome in report.items()
        if name.partition(": ")[2] not in outcome["message"]
    }
    assert wrong == {}
