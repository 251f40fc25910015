import json
import multiprocessing
import shutil
import subprocess
import sys
import time
from pathlib import Path

import gymnasium as gym
import h5py
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from numpy.testing import assert_array_equal

from abreast._logs import table
from abreast._logs.reader import open_log
from abreast._visualisation.scene import Scene
from abreast.wrappers import NormalizeAction, RecordLog, StackObservation
from robot_files import OURS

SAMPLE = Path(__file__).parent / "samples" / "log-1.h5"
TASKS = [s.id for s in gym.registry.values() if s.namespace == "abreast" and s.name != "Task"]
MIRRORED = [task for task in TASKS if task.removeprefix("abreast/") in gym.registry]


def columns(path):
    """With plain h5py, as a user would read them."""
    with h5py.File(path) as file:
        names = []
        file.visit(names.append)
        return {name: file[name][()] for name in names if "unit" in file[name].attrs}


def roll(env, steps):
    env.action_space.seed(0)
    env.reset(seed=0)
    for _ in range(steps):
        env.step(env.action_space.sample())
    return env


@pytest.mark.parametrize("structured", [False, True])
@pytest.mark.parametrize("mode", list(AutoresetMode))
def test_rows_hold_what_the_chosen_environments_returned(mode, structured, tmp_path):
    chosen, path = [3, 1], tmp_path / "run.h5"
    keywords = {"autoreset_mode": mode, "max_episode_steps": 20}
    plain = gym.make_vec("abreast/Hopper-v5", 4, **keywords)
    twin = gym.make_vec("abreast/Hopper-v5", 4, structured=structured, **keywords)
    logged = RecordLog(twin, path, chosen)
    plain.reset(seed=0), logged.reset(seed=0)
    returns, totals, ended = {env: [] for env in chosen}, np.zeros(4), np.zeros(4, bool)
    for action in np.random.default_rng(0).uniform(-1, 1, (45, 4, 3)):
        stepped = ~(ended & (mode == AutoresetMode.NEXT_STEP))[chosen]
        observation, reward, terminated, truncated, info = plain.step(action)
        logged.step(action.tolist())
        row = {name: values[-1] for name, values in columns(path).items()}
        assert_array_equal(row["state/qpos"], plain.sim.qpos[chosen])
        assert_array_equal(row["observation/qvel"], observation[chosen, 5:])
        assert_array_equal(row["action"], np.where(stepped[:, None], action[chosen], np.nan))
        assert_array_equal(row["reward"], reward[chosen])
        assert_array_equal(row["terminated"], terminated[chosen])
        assert_array_equal(row["truncated"], truncated[chosen])
        assert_array_equal(row["stepped"], stepped)
        assert_array_equal(row["first"], row["state/time"] == 0)
        terms = sum(row[f"reward_terms/{name}"] for name in ("forward", "ctrl", "survive"))
        np.testing.assert_allclose(terms, np.where(stepped, reward[chosen], np.nan))
        ended, totals = terminated | truncated, totals + reward
        for index in np.flatnonzero(ended[chosen]):
            returns[chosen[index]].append(totals[chosen[index]])
            if mode == AutoresetMode.SAME_STEP:
                final = info["final_obs"][chosen[index]]
                assert_array_equal(row["final_observation/qpos"][index], final[:5])
        totals[ended] = 0
        if mode == AutoresetMode.DISABLED and ended.any():
            plain.reset(options={"reset_mask": ended}), logged.reset(options={"reset_mask": ended})
    assert twin.snapshot() == plain.snapshot()
    logged.close()
    with open_log(path) as log:
        for env, expected in returns.items():
            assert expected
            assert [total for total, _ in log.episodes(env)] == pytest.approx(expected)


@pytest.mark.parametrize("task", MIRRORED)
def test_every_term_of_every_task_has_a_unit(task, tmp_path):
    roll(RecordLog(gym.make(task), tmp_path / "run.h5"), 1).close()
    with open_log(tmp_path / "run.h5") as log:
        for name, dataset in log.columns.items():
            assert dataset.attrs["unit"] or name == "state/ctrl"
            if "names" in dataset.attrs:
                assert (
                    len(dataset.attrs["names"]) == len(dataset.attrs["units"]) == dataset.shape[2]
                )
        # Where an observation repeats the state, the name must lead to the same value.
        for field in {"qpos", "qvel"} & {name.removeprefix("observation/") for name in log.columns}:
            seen, state = log.columns[f"observation/{field}"], log.columns[f"state/{field}"]
            places = [list(state.attrs["names"]).index(name) for name in seen.attrs["names"]]
            assert_array_equal(seen[0, 0], state[0, 0][places])


@pytest.mark.parametrize("structured", [False, True])
def test_locomotion_terms_are_named_and_their_units_undo_the_scale(structured, tmp_path):
    config = {
        "actor": {"joint_velocities": {"scale": 0.05, "history": 2}, "command": {}},
        "critic": {"joint_velocities": {"scale": 0.5}, "foot_forces": {}},
        "randomisation": {"enabled": False},
    }
    own = {"observations": {"mine": lambda view: np.ones((2, 2))}}
    envs = gym.make_vec("abreast/Quadruped-v0", 2, config=config, structured=structured, **own)
    roll(RecordLog(envs, tmp_path / "run.h5", [1]), 5).close()
    with h5py.File(tmp_path / "run.h5") as file:
        qvel = file["state/qvel"]
        joint = qvel.attrs["names"][8]
        for dataset, name, row in [
            (file["observation/joint_velocities"], joint, -1),
            (file["observation/joint_velocities"], f"{joint} [t-1]", -2),
            (file["critic_observation/joint_velocities"], joint, -1),
        ]:
            index = list(dataset.attrs["names"]).index(name)
            factor, unit = dataset.attrs["units"][index].split()
            assert unit == "rad/s"
            assert dataset[-1, 0, index] * float(factor) == pytest.approx(qvel[row, 0, 8], 1e-5)
        assert list(file["observation/command"].attrs["units"]) == ["m/s", "m/s", "rad/s"]
        assert file["critic_observation/foot_forces"].attrs["names"][0] == "front_left_foot"
        assert file["observation/mine"].attrs["unit"] == ""
        assert np.isfinite(file["reward_terms/velocity_tracking"][1:]).all()


@pytest.mark.parametrize(("mode", "unit"), [("position", "rad"), ("torque", "N m")])
def test_a_locomotion_tasks_controls_have_the_unit_of_its_mode(mode, unit, tmp_path):
    envs = gym.make_vec("abreast/Quadruped-v0", 2, config={"action": {"mode": mode}})
    roll(RecordLog(envs, tmp_path / "run.h5"), 1).close()
    with h5py.File(tmp_path / "run.h5") as file:
        assert list(file["state/ctrl"].attrs["units"]) == [unit] * 12


def test_a_changed_space_loses_the_tasks_units(tmp_path):
    env = NormalizeAction(StackObservation(gym.make("abreast/Hopper-v5"), 2))
    roll(RecordLog(env, tmp_path / "run.h5"), 2).close()
    with h5py.File(tmp_path / "run.h5") as file:
        assert file["observation"].shape == (3, 1, *env.observation_space.shape)
        assert file["observation"].attrs["unit"] == file["action"].attrs["unit"] == ""
        assert list(file["state/qpos"].attrs["units"][1:3]) == ["m", "rad"]


class Oddities(gym.Env):
    observation_space = gym.spaces.Dict(
        {"a/b": gym.spaces.Discrete(9), "$\\ß$\x1b": gym.spaces.Tuple([gym.spaces.MultiBinary(2)])}
    )
    action_space = gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.count = 0
        return {"a/b": 0, "$\\ß$\x1b": (np.ones(2, np.int8),)}, {}

    def step(self, action):
        self.count += 1
        info = {"reward_$_late$": 0.5, "reward_note": "text"} if self.count == 3 else {}
        return {"a/b": self.count, "$\\ß$\x1b": (np.ones(2, np.int8),)}, 1.0, False, False, info


@pytest.mark.parametrize("batched", [False, True])
def test_any_environment_is_logged_and_its_names_stay_text(batched, tmp_path, command):
    path = tmp_path / "ünï.h5"
    env = gym.vector.SyncVectorEnv([Oddities] * 2) if batched else Oddities()
    roll(RecordLog(env, path), 4).close()
    found = columns(path)
    assert_array_equal(found["observation/a%2Fb"][:, 0], range(5))
    assert_array_equal(found["reward_terms/$_late$"][:, 0], [np.nan] * 3 + [0.5, np.nan])
    assert "$\\ß$\\x1b/0" in command("inspect", path)[1]
    assert command("plot", path, "-o", tmp_path / "plot.svg")[0] == 0
    assert "$_late$" in (tmp_path / "plot.svg").read_text()
    assert "no robot to show" in command("view", path)[1]


WRITER = """
import sys, gymnasium as gym, abreast
abreast._logs.table._FIRST_CAPACITY = 16
env = abreast.wrappers.RecordLog(gym.make_vec("abreast/Hopper-v5", 2), sys.argv[1])
env.reset(seed=0), env.action_space.seed(0)
while True:
    env.step(env.action_space.sample())
    print(flush=True)
"""


def test_a_killed_process_leaves_every_step_that_returned(tmp_path, command):
    path = tmp_path / "killed.h5"
    with subprocess.Popen([sys.executable, "-c", WRITER, path], stdout=subprocess.PIPE) as writer:
        steps = len(writer.stdout.read(100))
        time.sleep(0.05)
        writer.kill()
        steps += len(writer.stdout.read())
    assert steps >= 100
    whole = RecordLog(gym.make_vec("abreast/Hopper-v5", 2), tmp_path / "whole.h5")
    roll(whole, steps + 1).close()
    found = columns(path)
    for name, expected in columns(tmp_path / "whole.h5").items():
        assert len(found[name]) > steps
        assert_array_equal(found[name], expected[: len(found[name])])
    assert json.loads(command("inspect", path, "--json")[1])["rows"] > steps


def test_the_file_is_whole_after_every_single_write(tmp_path, monkeypatch):
    path, write, seen = tmp_path / "run.h5", table._write, []

    def write_and_read(*arguments):
        write(*arguments)
        if path.exists():
            seen.append(columns(shutil.copy(path, tmp_path / "copy.h5")))

    monkeypatch.setattr(table, "_FIRST_CAPACITY", 1)
    monkeypatch.setattr(table, "_write", write_and_read)
    roll(RecordLog(Oddities(), path), 4).close()
    final = columns(path)
    assert len(seen) > 100
    for found in seen:
        for name, values in found.items():
            assert_array_equal(values, final[name][: len(values)])
    assert sorted(entry.name for entry in tmp_path.iterdir()) == ["copy.h5", "run.h5"]


def test_a_log_draws_where_the_robots_files_are_gone(tmp_path):
    robot = tmp_path / "robot"
    robot.mkdir()
    (robot / "nose.obj").write_text(
        "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
    )
    text = (OURS / "cart_pole.xml").read_text()
    text = text.replace("<worldbody>", '<asset><mesh file="nose.obj"/></asset><worldbody>')
    nose = '<geom type="mesh" mesh="nose" contype="0" conaffinity="0" mass="0"/>'
    (robot / "cart.xml").write_text(text.replace('<body name="pole">', f'<body name="pole">{nose}'))
    env = gym.make("abreast/InvertedPendulum-v5", xml_file=robot / "cart.xml")
    roll(RecordLog(env, tmp_path / "run.h5"), 1).close()
    shutil.rmtree(robot)
    with open_log(tmp_path / "run.h5") as log:
        assert str(tmp_path) not in log.model()[0]
        assert Scene(*log.model()).model.geom_rbound[2] > 0.5


def test_version_1_stays_readable(command):
    figures = json.loads(command("inspect", SAMPLE, "--json")[1])
    assert (figures["version"], figures["rows"], figures["envs"]) == (1, 31, [0, 2])
    assert figures["datasets"]["state/qvel"]["names"] == ["rail", "pivot"]
    assert figures["datasets"]["state/qvel"]["units"] == ["m/s", "rad/s"]
    with open_log(SAMPLE) as log:
        assert_array_equal(log.read("action", 2)[1:], 0.5)
        assert Scene(*log.model()).model.body(2).name == "pole"


def test_a_mistake_or_an_unused_wrapper_overwrites_nothing(tmp_path):
    envs = gym.make_vec("abreast/Hopper-v5", 2)
    notes, earlier = tmp_path / "notes.txt", Path(shutil.copy(SAMPLE, tmp_path))
    notes.write_text("mine")
    for path, chosen, message in [
        (notes, [0], "not an HDF5 file"),
        (tmp_path, [0], "not an HDF5 file"),
        (tmp_path / "no" / "run.h5", [0], "no folder"),
        (earlier, [2], "at most 1"),
        (earlier, [0, 0], "only once"),
        (earlier, [], "at least one"),
    ]:
        with pytest.raises(ValueError, match=message):
            RecordLog(envs, path, chosen)
    RecordLog(envs, earlier).close()
    assert notes.read_text() == "mine"
    assert earlier.read_bytes() == SAMPLE.read_bytes()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.unlink(), "no file"),
        (lambda path: path.write_text("text"), "not an HDF5 file"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "damaged"),
        (lambda path: h5py.File(path, "w").close(), "not one of Abreast's logs"),
        (lambda path: h5py.File(path, "r+").attrs.modify("version", 2), "upgrade"),
        (lambda path: h5py.File(path, "r+").move("first", "other"), "damaged"),
    ],
)
def test_a_bad_log_gets_one_line(damage, message, tmp_path, command):
    path = Path(shutil.copy(SAMPLE, tmp_path))
    damage(path)
    for name in ("inspect", "plot", "view"):
        status, printed = command(name, path)
        assert (status, printed.count("\n")) == (2, 1)
        assert message in printed


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_cannot_harm_its_parents_log(tmp_path):
    env = RecordLog(gym.make("CartPole-v1"), tmp_path / "log.h5")
    env.reset(seed=0)

    def child():
        with pytest.raises(RuntimeError, match="forked"):
            env.step(0)
        env.close()

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join()
    env.step(0), env.step(1)
    assert process.exitcode == 0 and len(columns(tmp_path / "log.h5")["reward"]) == 3
