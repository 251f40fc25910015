"""What a Task's keywords mean, and that it is an environment like any other."""

import copy
import json
import pickle
from pathlib import Path

import gymnasium as gym
import h5py
import mujoco
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from numpy.testing import assert_allclose, assert_array_equal

import abreast
from abreast import terms
from abreast._cli import main
from arm import ARM, MODEL, in_python, make, quietly, reaching, reset, roll, to_goal
from walker import FEET, POSE, QUADRUPED


def test_a_step_is_mujocos_with_actions_that_span_the_control_range():
    envs = make(reaching(), 1)
    envs.reset(seed=0)
    model = mujoco.MjModel.from_xml_path(str(ARM))
    data = mujoco.MjData(model)
    data.qpos, goal = envs.sim.qpos[0], envs.observation["to_goal"][0] + envs.sim.site_xpos[0, 0]
    low, high = model.actuator_ctrlrange.T
    for action, ctrl in [
        ([-1, 1, 0], [low[0], high[1], 1]),
        ([7, -7, -1], [high[0], low[1], low[2]]),
    ]:
        obs, reward, _, _, info = envs.step([action])
        data.ctrl = ctrl
        mujoco.mj_step(model, data, 5)
        mujoco.mj_forward(model, data)
        assert_allclose(obs[0], [*data.qpos, *(goal - data.site_xpos[0])], atol=1e-9)
        assert reward == info["reward_near"] == pytest.approx(-np.linalg.norm(obs[0, 3:]))


@pytest.mark.parametrize("precision", ["float32", "float64"])
def test_every_field_of_the_simulator_can_be_traced(precision):
    sim = abreast.Simulator(MODEL)
    names = [
        n
        for n in dir(sim)
        if isinstance(x := getattr(sim, n), np.ndarray) and x.size and x.dtype == float
    ]
    assert {"xpos", "cfrc_ext", "sensordata", "ctrl", "time"} <= set(names)
    for name in names:
        envs = make(
            reaching(observations={"it": lambda view, name=name: getattr(view.sim, name)}),
            precision=precision,
        )
        envs.reset(seed=0)
        obs = envs.step(np.full((4, 3), 0.2))[0]
        expected = getattr(envs.sim, name).reshape(4, -1)
        assert envs.python_terms == ()
        assert_allclose(
            obs,
            expected,
            atol=(1e-5 if precision == "float32" else 1e-12) * (1 + abs(expected).max()),
        )


def test_rewards_come_before_the_update_and_observations_after_it():
    task = reaching(
        state={"goal": 3, "count": (), "episodes": 1},
        reset=lambda view: {"count": 0, "episodes": view.state["episodes"] + 1},
        update=lambda view: {"count": view.state["count"] + 1, "qpos": np.zeros(3)},
        rewards={"count": lambda view: view.state["count"]},
        metrics={"time": lambda view: view.time},
        observations={
            "counts": lambda view: np.column_stack([view.state["count"], view.state["episodes"]]),
            "tip": lambda view: view.sim.site_xpos,
        },
        max_episode_steps=3,
    )
    envs = make(task, 1)
    start = envs.reset(seed=0)[0][0]
    for count, episodes in [(1, 1), (2, 1), (3, 1), (0, 2), (1, 2)]:
        obs, reward, _, truncated, info = envs.step(np.ones((1, 3)))
        assert_array_equal(obs[0], [count, episodes, *start[2:]])
        assert (reward[0], truncated[0]) == (max(count - 1, 0), count == 3)
        assert info["time"] == pytest.approx(0.02 * count)


def test_histories_and_sums_start_again_with_each_episode():
    task = reaching(
        observations={"times": lambda view: terms.history(view, view.time + 1, 3)},
        rewards={"sum": lambda view: terms.running_sum(view, view.time * 0 + 1, decay=0.5)},
        max_episode_steps=3,
    )
    envs = make(task, 1)
    envs.reset(seed=0)
    rows = roll(envs, 5)[:, 0]
    ticks = [[0, 0, 1], [0, 1, 2], [1, 2, 3], [0, 0, 0], [0, 0, 1]]
    assert_allclose(rows[:, :3], 1 + 0.02 * np.array(ticks))
    assert_array_equal(rows[:, 3], [1, 1.5, 1.75, 0, 1])


def test_random_numbers_have_their_distribution_and_differ_by_robot_step_and_function():
    observations = {
        "uniform": lambda view: view.random.uniform([0, 10], [1, 30]),
        "again": lambda view: view.random.uniform(size=1),
        "normal": lambda view: view.random.normal(5, 2),
    }
    envs = make(reaching(observations=observations), 256)
    envs.reset(seed=0)
    rows = roll(envs, 40)[..., :4]
    flat = rows.reshape(-1, 4)
    assert len(np.unique(flat)) == flat.size
    assert_allclose(flat.mean(0), [0.5, 20, 0.5, 5], rtol=0.02)
    assert_allclose(flat.std(0), [12**-0.5, 20 * 12**-0.5, 12**-0.5, 2], rtol=0.03)
    assert abs(np.corrcoef(np.hstack([flat[:-256], flat[256:]]).T) - np.eye(8)).max() < 0.04


def randomising(view):
    masses = view.sim.params["body_mass"] * view.random.uniform(1, 2, size=1)
    return reset(view) | {"body_mass": masses, "gravity": view.random.normal([0, 0, -9.81], 1)}


def busy(**changes):
    sensors = {"imu": "tip", "noise": {"angular_velocity": 0.1}, "bias": {"joint_positions": 0.1}}
    keywords = {
        "reset": randomising,
        "update": lambda view: {"qfrc_applied": view.random.normal(size=3)},
        "sensors": sensors | {"delay": [0, 0.05], "actuator_delay": [0, 0.03]},
        "observations": {
            "past": lambda view: terms.history(view, view.readings.joint_positions, 2),
            "gravity": terms.filtered_gravity,
            "to_goal": to_goal,
        },
        "terminations": {"bent": lambda view: view.sim.qpos[:, 2] > 1.2},
    }
    return reaching(**keywords | changes)


def test_parameters_start_from_the_models_in_each_episode_and_reach_the_physics():
    envs = make(reaching(reset=randomising), 3)
    for seed in range(6):
        envs.reset(seed=seed)
    factors = envs.sim.params["body_mass"][:, 1:] / MODEL.body_mass[1:]
    assert (factors > 1).all() and (factors < 2).all()
    sim = abreast.Simulator(MODEL, 3, "float64")
    for name in ("body_mass", "gravity"):
        sim.set_param(name, envs.sim.params[name])
    sim.qpos = envs.sim.qpos
    envs.step(np.zeros((3, 3)))
    sim.ctrl = envs.sim.ctrl
    sim.step(5)
    assert_array_equal(sim.qpos, envs.sim.qpos)


@pytest.mark.parametrize("precision", ["float32", "float64"])
def test_a_robots_bits_depend_on_no_lane_batch_or_thread(precision):
    def run(count, threads):
        envs = make(busy(), count, precision=precision, num_threads=threads)
        envs.reset(seed=5)
        return roll(envs, 20)

    whole = run(150, 2)
    for count, threads in [(1, 1), (3, 1), (37, 1), (150, 1)]:
        assert_array_equal(run(count, threads), whole[:, :count])


@pytest.mark.parametrize("clone", ["snapshot", "pickle", "deepcopy"])
@pytest.mark.parametrize("wrap", [lambda function: function, in_python])
def test_a_copy_goes_on_bit_for_bit(clone, wrap):
    task = busy(reset=wrap(randomising))
    envs = quietly(make, task)
    envs.reset(seed=0)
    roll(envs, 10)
    if clone == "snapshot":
        twin = quietly(make, task)
        twin.restore(envs.snapshot())
    else:
        twin = (
            quietly(copy.deepcopy, envs)
            if clone == "deepcopy"
            else quietly(pickle.loads, pickle.dumps(envs))
        )
    assert_array_equal(twin.observation_flat, envs.observation_flat)
    assert_array_equal(roll(twin, 15, 1), roll(envs, 15, 1))


def test_a_single_environment_passes_gymnasiums_checks_and_has_the_tasks_limit():
    env = gym.make("abreast/Task-v0", task=busy(terminations={}))
    check_env(env.unwrapped, skip_render_check=True)
    env.reset(seed=0)
    assert [env.step(np.zeros(3))[3] for _ in range(7)] == [False] * 6 + [True]


@pytest.mark.parametrize("wrap", [lambda function: function, in_python])
def test_a_functional_state_holds_all_of_its_future(wrap):
    task = busy(reset=wrap(randomising))
    env = quietly(abreast.functional.make, "abreast/Task-v0", task=task, batch_size=5)
    actions = np.random.default_rng(0).uniform(-1, 1, (16, 5, 3))
    states = env.rollout(env.reset(0), actions)
    assert states.done.any()
    order = [4, 2, 2, 0, 1]
    again = env.rollout(states[2][order], actions[3:, order])
    assert_array_equal(again.obs, states.obs[3:, order])
    assert_array_equal(quietly(abreast.functional.make, task).reset(0).obs.shape, (12,))


def test_readings_are_mujocos_sensors_and_can_be_late():
    names = ["angular_velocity", "orientation", "joint_positions"]
    observations = {name: lambda view, name=name: view.readings[name] for name in names}
    exact, late = (
        make(
            reaching(observations=observations, sensors={"imu": "tip", "delay": delay}),
            2,
            structured=True,
        )
        for delay in (0, 0.04)
    )
    history = [exact.reset(seed=0)[0]] * 2
    late.reset(seed=0)
    for action in np.random.default_rng(0).uniform(-1, 1, (5, 2, 3)):
        history.append(exact.step(action)[0])
        assert_allclose(history[-1]["angular_velocity"], exact.sim.sensordata[:, :3], atol=1e-12)
        assert_allclose(history[-1]["orientation"], exact.sim.sensordata[:, 6:], atol=1e-12)
        assert_array_equal(history[-1]["joint_positions"], exact.sim.qpos)
        assert_array_equal(late.step(action)[0]["orientation"], history[-3]["orientation"])


def test_locomotion_can_be_written_with_the_built_in_terms():
    config = {"randomisation": {"enabled": False}, "start": {"yaw": 0}, "command": {"standing": 0}}
    config |= {"reward": {"gait": 1}, "termination": {"grace": 99}}
    built_in = gym.make_vec(
        "abreast/Quadruped-v0", 3, config=config, precision="float64", obs_dtype="float64"
    )
    settings = json.loads(built_in._recipe["settings"])
    joints, weights = settings["control"]["joints"], settings["rewards"]["weights"]
    weights = {name: weight for name, weight in weights.items() if weight and name != "height"}
    action = {
        key: {j["name"]: j[key] for j in joints}
        for key in ("scale", "stiffness", "damping", "speed_limit")
    }
    action["pose"] = {joint["name"]: position for joint, position in zip(joints, POSE, strict=True)}
    task = abreast.Task(
        QUADRUPED,
        state={"command": 3},
        sensors={"feet": FEET, "imu": "imu", "gait_offsets": settings["rewards"]["gait_offsets"]},
        action=action | {"period": 0.02},
        observations={
            name: getattr(terms, name) for name in ("projected_gravity", "joint_positions")
        },
        rewards={
            n: lambda view, n=n: weights[n] * getattr(terms, n)(view)
            for n in weights
            if n != "gait"
        },
    )
    own = make(task, 3)
    for envs in (built_in, own):
        envs.reset(seed=0)
        envs.set_state(built_in.sim.qpos.copy(), built_in.sim.qvel.copy())
        envs.set_command([0.5, 0, 0.1])
    for action in np.random.default_rng(0).uniform(-1, 1, (20, 3, 12)):
        expected, actual = built_in.step(action)[4], own.step(action)[4]
        for name in task.rewards:
            assert_allclose(actual[f"reward_{name}"], expected[f"reward_{name}"], atol=1e-9)
        for name in task.observations:
            assert_allclose(own.observation[name], built_in.observation[name], atol=1e-9)


@pytest.mark.parametrize("precision", ["float32", "float64"])
def test_contact_times_count_every_step_of_a_tick(precision):
    def run(frame_skip, steps):
        observations = {"times": terms.contact_times, "touches": terms.foot_contacts}
        task = abreast.Task(
            QUADRUPED,
            frame_skip=frame_skip,
            sensors={"feet": FEET},
            reset=lambda view: {"qpos": [0, 0, 0.36, 0.999, 0.03, 0.03, 0, *POSE]},
            observations=observations,
        )
        envs = make(task, 1, precision=precision)
        envs.reset(seed=0)
        return np.array([envs.step(np.zeros((1, 12)))[0][0] for _ in range(steps)])

    fine, coarse = run(1, 60), run(10, 6)
    expected = fine[:, 4:].reshape(6, 10, 4).sum(1) * abreast.Model.load(QUADRUPED).timestep
    assert ((expected > 0) & (expected < expected.max())).any()
    assert_allclose(coarse[:, :4], expected, atol=1e-12)


SCRIPT = f"""
import abreast
task = abreast.Task(
    {str(ARM)!r},
    max_episode_steps=5,
    observations={{"q": lambda view: view.sim.qpos}},
    rewards={{"low": lambda view: -view.sim.qpos[:, 0]}},
    metrics={{"t": lambda view: view.time}},
)
other = 3
"""


def test_the_commands_take_a_script(write, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    script = str(write("my_task.py", SCRIPT))
    assert not main(["train", script, "--steps", "500", "--num-envs", "16"])
    assert Path("my_task.safetensors").exists()
    given = ["--policy", "my_task.safetensors"]
    assert not main(["eval", f"{script}:task", *given])
    assert not main(["run", script, *given, "--steps", "9", "--num-envs", "3", "--log", "log.h5"])
    assert not main(["inspect", "my_task.safetensors"])
    with h5py.File("log.h5") as log:
        assert_allclose(log["reward_terms/low"][1], -log["state/qpos"][1, :, 0])
    assert main(["run", f"{script}:other"]) and "must be an abreast.Task" in capsys.readouterr().err
    assert main(["run", str(write("bad.py", "\n1 / 0"))])
    assert "bad.py:2: ZeroDivisionError" in capsys.readouterr().err
