"""What version 2 of a task changes, and the gaits that it gives."""

import json
import re
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import abreast
from abreast._cli import main
from abreast._policies.layers import Layer
from abreast._tasks.locomotion.completion import CompleteTask
from abreast._tasks.locomotion.task_file import TaskFile
from abreast._tasks.resolving import resolve_task
from robot_files import SCENES
from walker import ENDLESS, QUADRUPED, STILL, actions, make, rotation

SAMPLES = Path(__file__).with_name("samples")
WHEEL = r"""<body name="\1_wheel" pos="0 0 -0.2"><joint name="\1_spin" armature="0.002"/>
  <geom type="cylinder" size="0.06 0.015" zaxis="0 1 0" mass="0.3" contype="1"/></body>"""


def completed(path, **config):
    return CompleteTask(TaskFile({"version": 2, "robot": {"file": path}, **config})).values


def test_the_short_name_keeps_its_task():
    assert [resolve_task(name)[0] for name in ("Quadruped", "quadruped-v1")] == [
        "abreast/Quadruped-v0",
        "abreast/Quadruped-v1",
    ]


def test_a_servos_damping_moves_from_the_joint_to_the_drive(write):
    text = QUADRUPED.read_text().replace('kv="0.8"', "").replace('damping="0.05"', 'damping="0.7"')
    path = write("playground.xml", text)
    values = completed(path)
    assert set(values["action"]["damping"].values()) == {0.7}
    envs = gym.make_vec("abreast/Locomotion-v0", 1, config={"version": 2, "robot": {"file": path}})
    assert set(envs.sim.model.dof_damping[6:]) == {0.05}
    with pytest.warns(UserWarning, match="no damping"):
        assert set(
            gym.make_vec(
                "abreast/Locomotion-v0", 1, config={"robot": {"file": path}}
            ).sim.model.dof_damping[6:]
        ) == {0.7}


def test_defaults_follow_the_robots_size(write):
    def scaled(match):
        return f'{match[1]}="{" ".join(str(2 * float(x)) for x in match[2].split())}"'

    text = re.sub(r'\b(pos|size|fromto)="([^"]+)"', scaled, QUADRUPED.read_text())
    small, large = completed(QUADRUPED), completed(write("large.xml", text))
    assert large["robot"]["height"] == pytest.approx(2 * small["robot"]["height"], rel=0.01)
    assert large["command"]["forward"][1] == pytest.approx(
        2**0.5 * small["command"]["forward"][1], rel=0.01
    )
    assert large["observation"]["gait_frequency"] < small["observation"]["gait_frequency"]
    assert completed(QUADRUPED, reward={"gait": 0.25})["reward"]["gait"] == 0.25


def test_a_biped_gets_bent_knees_and_a_quiet_upper_body():
    values = completed(next(path for path in SCENES if "g1" in path.parts))
    assert values["robot"]["pose"]["left_knee_joint"] > 0.5 and values["reward"][
        "gait_offsets"
    ] == [0, 0.5]
    scales = [
        values["action"]["scale"][f"left_{name}_joint"] for name in ("knee", "hip_roll", "elbow")
    ]
    assert (
        scales == sorted(set(scales), reverse=True)
        and min(values["action"]["damping"].values()) > 0
    )


def test_wheels_roll_in_the_task_and_through_the_controller(write):
    text = re.sub(r'<geom name="(\w+)_foot" class="foot"/>', WHEEL, QUADRUPED.read_text())
    text = re.sub("<actuator>.*</keyframe>", "", text, flags=re.DOTALL)
    config = {
        "version": 2,
        "robot": {"file": write("wheeled.xml", text)},
        "start": STILL,
        "randomisation": {"enabled": False},
    }
    envs = gym.make_vec("abreast/Locomotion-v0", 1, config=config)
    bias = np.tile(np.float32([0, 0, 0, 0.3]), 4)
    policy = abreast.Policy._from_layers(
        [Layer("linear", weight=np.zeros((16, envs.layout.size), np.float32), bias=bias)], envs
    )
    envs.reset(seed=0)
    for _ in range(100):
        envs.step(bias[None])
    start = envs.sim.qpos[0, 0]
    for _ in range(400):
        envs.step(bias[None])
    values = CompleteTask(TaskFile(config)).values
    drive, drag = (values[key]["damping"]["hind_left_spin"] for key in ("action", "robot"))
    top_speed = values["command"]["forward"][1] * drive / (drive + drag)
    speed = (envs.sim.qpos[0, 0] - start) / 8
    assert speed == pytest.approx(0.3 * 1.5 * top_speed, rel=0.02)
    assert not envs.observation["joint_positions"][0, 3::4].any()
    gait = abreast.evaluate(envs, policy, in_mujoco=True)["gait"]
    rows = {row["name"]: row["value"] for row in gait["rows"]}
    assert rows["forward 0.2 m/s: error"] == pytest.approx(speed - 0.2, abs=0.02)
    assert "least foot lift" not in rows


@pytest.mark.parametrize("version", [1, 2])
def test_a_contact_between_two_ticks_counts_from_version_2(write, version):
    post = """<geom type="box" size="0.05 0.05 0.2" pos="0 1 3" conaffinity="1"
                    solref="0.008 1" priority="1"/>"""
    path = write("post.xml", QUADRUPED.read_text().replace("<worldbody>", "<worldbody>" + post))
    envs = make(
        40,
        {"version": version, "robot": {"file": path}, "start": STILL, "termination": {"grace": 0}},
        autoreset_mode="Disabled",
    )
    envs.reset(seed=0)
    qpos, qvel = envs.sim.qpos.copy(), np.zeros((40, 18))
    qpos[:, 1], qpos[:, 2], qvel[:, 1] = 0.885 - np.linspace(0.001, 0.04, 40), 3.1, 2
    envs.set_state(qpos, qvel)
    ended = np.any([envs.step(np.zeros((40, 12)))[2] for _ in range(3)], axis=0)
    assert (envs.sim.qvel[:, 1] < 1).all() and ended.all() == (version == 2)


@pytest.mark.parametrize("version", [1, 2])
def test_the_drop_at_the_start_is_no_landing_from_version_2(version):
    envs = make(1, {"version": version, "start": STILL | {"drop": 0.05}})
    envs.reset(seed=0)
    impacts = [envs.step(np.zeros((1, 12)))[4]["reward_foot_impact"][0] for _ in range(8)]
    assert any(impacts) == (version == 1)


def test_the_lift_and_standing_rewards_follow_their_formulas():
    reward = {"foot_lift": 1, "stand_still": 1, "lift_height": 0.07, "stance_share": 0.6}
    critic = {name: {} for name in ("foot_heights", "air_times", "base_velocity", "step_clock")}
    config = {
        "version": 2,
        "reward": reward,
        "critic": critic,
        "termination": ENDLESS,
        "observation": {"gait_frequency": 2},
    }
    envs = make(2, config)
    envs.reset(seed=0)
    envs.set_command([[0.5, 0, 0], [0, 0, 0]])
    stances, lifts = np.zeros(4), []
    for tick, step in enumerate(actions(2, 60), 1):
        info = envs.step(step)[4]
        truth, phase = envs.critic_layout.unflatten(info["critic_obs"]), tick * 0.04
        scored = phase - 0.04  # A reward is for the clock that the action saw.
        heights, aloft = truth["foot_heights"][0], truth["air_times"] > 0
        stances = np.where(aloft[0] & (tick > 1), stances, heights)
        arc = np.sin(
            np.pi * np.maximum((scored + np.array([0, 0.5, 0.5, 0]) + 1e-12) % 1 - 0.6, 0) / 0.4
        )
        lifts.append(np.clip(arc - (heights - stances) / 0.07, 0, arc).mean())
        np.testing.assert_allclose(info["reward_foot_lift"], [lifts[-1], 0], atol=1e-9)
        still = aloft[1].mean() + np.linalg.norm(truth["base_velocity"][1, :2])
        np.testing.assert_allclose(info["reward_stand_still"], [0, still], atol=1e-12)
        clock = [np.sin(2 * np.pi * phase), np.cos(2 * np.pi * phase)]
        np.testing.assert_allclose(truth["step_clock"], [clock, [0, 0]], atol=1e-9)
    assert max(lifts) > 0.2


def test_the_footstep_is_that_of_an_inverted_pendulum_at_the_commanded_velocity():
    """A point mass that steps there each time ends with the commanded velocity."""
    reward = {"foot_placement": 1, "gait_offsets": [0.9, 0, 0, 0], "stance_share": 0.5}
    config = {"reward": reward, "observation": {"gait_frequency": 2}, "robot": {"height": 0.3}}
    envs = make(1, config | {"start": STILL | {"yaw": 3}, "termination": ENDLESS})
    envs.reset(seed=0)
    envs.set_command([0.5, 0.2, 0])
    heading = rotation(envs.sim.qpos[0, 3:7])[:2, :2]
    home = (
        envs.sim.geom_xpos[0, envs.sim.model.geom("front_left_foot").id] - envs.sim.qpos[0, :3]
    )[:2]
    home = home @ heading
    rate, step, velocity = (9.81 / 0.3) ** 0.5, 0.25, np.array([0.5, 0.2])
    growth = np.exp(rate * step)

    def footstep(speed, command):
        return speed / rate - command * step / (growth - 1)

    speed = 0.0
    for _ in range(20):
        start = -footstep(speed, 0.5)
        way = start * (np.cosh(rate * step) - 1) + speed / rate * np.sinh(rate * step)
        speed = start * rate * np.sinh(rate * step) + speed * np.cosh(rate * step)
    assert way / step == pytest.approx(0.5)

    # With its joints as they stand, the robot flies at a steady speed.
    qpos, qvel = envs.sim.qpos.copy(), np.zeros((1, 18))
    qpos[0, 2], qvel[0, :2] = 5, heading @ [0.3, -0.1]
    envs.set_state(qpos, qvel)
    value = envs.step(np.zeros((1, 12)))[4]["reward_foot_placement"][0]
    target = home * [1, 2 / (growth + 1)] + footstep(np.array([0.3, -0.1]), velocity)
    assert value == pytest.approx(0.8**3 * np.linalg.norm(target - home) / 0.3, rel=0.03)


def test_set_state_with_a_mask_leaves_the_others_alone():
    config = {"actor": {"joint_positions": {"history": 3}}}
    envs, untouched = make(4, config), make(4, config)
    mask = np.array([True, False, False, True])
    for each in (envs, untouched):
        each.reset(seed=0)
        for step in actions(4, 5):
            each.step(step)
    envs.set_state(np.tile(envs.sim.model.key("standing").qpos, (4, 1)), np.zeros((4, 18)), mask)
    assert not envs.observation_flat[mask].any()
    np.testing.assert_array_equal(envs.observation_flat[~mask], untouched.observation_flat[~mask])
    after, expected = (each.step(np.ones((4, 12)))[0] for each in (envs, untouched))
    np.testing.assert_array_equal(after[~mask], expected[~mask])


@pytest.mark.parametrize("quat", ["0 1 0 0", "0.5 0.5 0.5 0.5", "0.9 0 0.4 0.1"])
def test_the_filter_starts_at_the_imus_mounting(write, quat):
    path = write(
        "turned.xml", QUADRUPED.read_text().replace('name="imu"', f'name="imu" quat="{quat}"')
    )
    envs = make(
        1,
        {
            "robot": {"file": path},
            "start": STILL,
            "actor": {"filtered_gravity": {}, "projected_gravity": {}},
        },
    )
    filtered, true = envs.reset(seed=0)[0].reshape(2, 3)
    np.testing.assert_allclose(filtered, true, atol=1e-12)
    for _ in range(25):
        filtered, true = envs.step(np.zeros((1, 12)))[0].reshape(2, 3)
    np.testing.assert_allclose(filtered, true, atol=0.03)


def test_init_writes_rough_terrain_for_an_actor_that_a_robot_can_run(tmp_path, capsys):
    task = tmp_path / "task.toml"
    assert main(["init", str(QUADRUPED), "--terrain", "rough", "-o", str(task)]) == 0
    assert "version = 2" in task.read_text() and "Chosen: " in task.read_text()
    envs = gym.make_vec("abreast/Locomotion-v0", 32, config=task)
    envs.reset(seed=0)
    assert np.ptp(envs.sim.qpos[:, 2]) > 0.5 and "height_scan" in envs.critic_layout.space.spaces
    policy = abreast.train(envs, steps=1000, progress=False)
    assert policy._training["symmetry"]
    assert set(abreast.Controller(policy, envs.sim.model.actuator_names).needs) == {
        "joint_positions", "joint_velocities", "orientation", "angular_velocity", "command",
    }  # fmt: skip
    assert abreast.evaluate(task, policy, episodes=1)["gait"]["engine"] == "Abreast"


def test_a_stored_gait_passes_the_table_alike_in_both_engines(capsys):
    tables = []
    for flags in ([], ["--in-mujoco"]):
        command = ["eval", "Quadruped-v1", "--policy", str(SAMPLES / "trot.safetensors")]
        assert main([*command, "--episodes", "2", "--json", *flags]) == 0
        tables.append(json.loads(capsys.readouterr().out)["gait"])
    assert [(table["engine"], table["passed"]) for table in tables] == [
        ("Abreast", True),
        ("MuJoCo", True),
    ]
    for ours, theirs in zip(*(table["rows"] for table in tables), strict=True):
        assert ours["value"] == pytest.approx(
            theirs["value"], abs=0.13 if ours["unit"] == "Hz" else 0.03
        )
    assert 5 < tables[1]["peak_effort"]["value"] <= tables[1]["peak_effort"]["limit"]


@pytest.mark.parametrize("in_mujoco", [False, True])
@pytest.mark.parametrize(("gain", "failing"), [(0, "least foot lift"), (3, "falls")])
def test_the_table_fails_a_robot_that_stands_or_flails(in_mujoco, gain, failing):
    envs = gym.make_vec("abreast/Quadruped-v1", 1)
    weight = np.random.default_rng(0).normal(0, gain, (12, envs.layout.size)).astype(np.float32)
    policy = abreast.Policy._from_layers([Layer("linear", weight=weight)], envs)
    gait = abreast.evaluate(envs, policy, in_mujoco=in_mujoco)["gait"]
    failed = {row["name"] for row in gait["rows"] if not row["passed"]}
    assert not gait["passed"] and failed >= {failing, "forward 0.5 m/s: error"}
    assert ("standing: steps" in failed) == (gain > 0)


def test_a_stored_task_file_of_version_2_keeps_its_meaning():
    stored = CompleteTask(TaskFile(SAMPLES / "task-2.toml")).values
    del stored["robot"]["file"]
    assert stored == json.loads((SAMPLES / "task-2.json").read_text())
