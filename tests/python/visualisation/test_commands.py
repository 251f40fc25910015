import json
import sys
from pathlib import Path

import h5py
import imageio_ffmpeg
import numpy as np
import pytest
from matplotlib.figure import Figure

from abreast._logs import plot
from abreast._logs.reader import open_log

SAMPLE = Path(__file__).parent / "samples" / "log-1.h5"
RUN = ("run", "InvertedPendulum", "--num-envs", 3, "--steps", 40, "--json")


def drawn(*names, env=2):
    figure = Figure()
    with open_log(SAMPLE) as log:
        plot.draw(figure, log, env, names, range(log.rows))
    return figure.axes


def test_a_log_of_a_whole_run_has_the_runs_episodes(tmp_path, command):
    plain = json.loads(command(*RUN)[1])
    logged = json.loads(command(*RUN, "--log", tmp_path / "run.h5", "--log-envs", 0, 1, 2)[1])
    inspected = json.loads(command("inspect", tmp_path / "run.h5", "--json")[1])
    assert inspected["rows"] == 41
    for figure in ("episodes", "mean_return", "mean_length"):
        assert plain[figure] == logged[figure] == pytest.approx(inspected[figure])


@pytest.mark.system
@pytest.mark.parametrize("name", ["-robot é.MP4", "robot.gif"])
def test_a_video_plays_in_real_time_up_to_its_limit(name, tmp_path, command):
    assert command(*RUN, "--video", tmp_path / name, "--video-seconds", 0.4)[0] == 0
    details, *frames = imageio_ffmpeg.read_frames(str(tmp_path / name))
    assert (details["size"], details["fps"], len(frames)) == ((640, 480), 25, 10)
    assert frames[0] != frames[-1]


def test_a_plot_has_each_value_under_its_name_and_unit():
    metres, radians = drawn("state/qpos")
    assert (metres.get_ylabel(), radians.get_ylabel()) == ("m", "rad")
    assert radians.get_legend().get_texts()[0].get_text() == "pivot"
    times, angles = radians.lines[0].get_data()
    np.testing.assert_allclose(times, 0.02 * np.arange(31))
    with h5py.File(SAMPLE) as file:
        np.testing.assert_array_equal(angles, file["state/qpos"][:, 1, 1])


def test_a_long_plot_keeps_its_extremes(monkeypatch):
    every = drawn("state/qvel")[1].lines[0].get_ydata()
    monkeypatch.setattr(plot, "_MOST_POINTS", 4)
    monkeypatch.setattr(plot, "_BLOCK_VALUES", 20)
    few = drawn("state/qvel")[1].lines[0].get_ydata()
    assert (len(few), few.min(), few.max()) == (8, every.min(), every.max())


def test_plot_writes_the_file_that_is_asked_for(tmp_path, command):
    assert command("plot", SAMPLE, "--start", 0.1, "-o", tmp_path / "plot.png")[0] == 0
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("plot", SAMPLE, "--env", 1), "the log has 0, 2"),
        (("plot", SAMPLE, "qpoz"), "state/qpos"),
        (("plot", SAMPLE, "--env", 0, "qpoz"), "state/qpos"),
        (("plot", SAMPLE, "--start", 9), "from 0 to 0.6"),
        (("plot", SAMPLE, "reward", "-o", "plot.doc"), "png"),
        ((*RUN, "--log-envs", 1), "needs --log"),
        ((*RUN, "--log", "run.h5", "--log-envs", 3), "at most 2"),
        ((*RUN, "--video", "run.txt"), ".mp4"),
        ((*RUN, "--video", "nowhere/run.mp4"), "cannot write"),
        (("view", "Antt"), "did you mean Ant"),
    ],
)
def test_a_mistake_gets_one_line_and_no_file(arguments, message, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    status, printed = command(*arguments)
    assert (status, printed.count("\n")) == (2, 1)
    assert message in printed
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("module", "extra", "arguments"),
    [
        ("h5py", "log", (*RUN, "--log", "run.h5")),
        ("imageio_ffmpeg", "render", (*RUN, "--video", "run.mp4")),
        ("matplotlib.pyplot", "plot", ("plot", SAMPLE)),
        ("viser", "view", ("view", "Ant")),
    ],
)
def test_a_missing_package_gives_its_install_command(
    module, extra, arguments, monkeypatch, command
):
    monkeypatch.setitem(sys.modules, module, None)
    status, printed = command(*arguments)
    assert status == 2
    assert f'pip install ".[{extra}]"' in printed


def test_an_unknown_option_among_names_is_refused(command):
    with pytest.raises(SystemExit, match="2"):
        command("plot", SAMPLE, "--colour", "qpos")
