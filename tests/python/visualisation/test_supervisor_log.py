"""The sample is a stand-in Go2 that stands, walks, and then gets NaN from an encoder."""

from pathlib import Path

import numpy as np
import pytest

from abreast._cli import main
from abreast._logs.reader import open_log

SAMPLE = Path(__file__).with_name("samples") / "supervisor-1.log"


def test_version_1_opens_with_its_names_and_its_uneven_times():
    with open_log(SAMPLE) as log:
        modes = log.read("supervisor/mode", 0).argmax(axis=1)
        assert modes[np.diff(modes, prepend=-1) != 0].tolist() == [0, 1, 2, 3]
        fault = log.read("supervisor/fault", 0)[-1].argmax()
        assert log.columns["supervisor/fault"].attrs["names"][fault] == "bad reading"
        assert log.columns["action/effort"].attrs["names"][0] == "FR_hip_joint"
        assert np.isnan(log.read("observation/joint_positions", 0)[-1, 0])
        assert log.period == 0.02 and log.times()[modes == 3][0] == pytest.approx(0.42)


def test_a_log_that_was_cut_short_is_plotted_and_described(tmp_path, capsys):
    (path := tmp_path / "run.log").write_bytes(SAMPLE.read_bytes()[:-13])
    with open_log(SAMPLE) as whole, open_log(path) as cut:
        assert cut.rows == whole.rows - 1
    main(["plot", str(path), "mode", "--start", "0.1", "-o", str(tmp_path / "run.png")])
    main(["inspect", str(path)])
    assert (tmp_path / "run.png").exists() and "network/input" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data.replace(b"log 1", b"log 2"), "upgrade Abreast"),
        (lambda data: data[:200], "is damaged"),
        (lambda data: data.replace(b"supervisor/policy", b"state/time"), "is damaged"),
        (lambda data: data.replace(b"supervisor/policy", b"envs"), "is damaged"),
        (lambda data: data.replace(b"\n", b"\r\n"), "is damaged"),
        (lambda data: data[: data.index(b"\n\n") + 10], "has no rows"),
    ],
)
def test_a_bad_log_is_refused(change, message, tmp_path):
    (path := tmp_path / "run.log").write_bytes(change(SAMPLE.read_bytes()))
    with pytest.raises(ValueError, match=message), open_log(path):
        pass
