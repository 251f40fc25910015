"""Controller against training, and against real MuJoCo."""

import runpy
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from torch import nn

import abreast
from abreast import Controller, Policy
from networks import network, policy_for, run_torch
from walker import FEET, POSE

SIM_TO_SIM = Path(__file__).parents[3] / "examples" / "sim_to_sim.py"
# The order and sizes of the task's recorded readings.
FRAME = {
    "orientation": 4,
    "angular_velocity": 3,
    "acceleration": 3,
    "joint_positions": 12,
    "joint_velocities": 12,
    "joint_efforts": 12,
    "foot_forces": 4,
}
EVERY_TERM = {
    "angular_velocity": {"scale": 0.25, "history": 2},
    "acceleration": {"scale": 0.1, "clip": 1.5},
    **{name: {} for name in ("orientation", "projected_gravity", "command", "gait_clock")},
    **{name: {"history": 3} for name in ("filtered_orientation", "filtered_gravity")},
    **{name: {"history": 4} for name in ("joint_positions", "last_action", "foot_contacts")},
    **{name: {"scale": 0.05} for name in ("joint_velocities", "joint_efforts", "foot_forces")},
}


def make(config=(), **keywords):
    """With all of training's noise, biases and delays."""
    config = {"actor": EVERY_TERM, "command": {"interval": [0.1, 0.3]}, **dict(config)}
    return gym.make_vec("abreast/Quadruped-v0", 1, config=config, num_threads=1, **keywords)


def readings(envs, joints=slice(None), feet=slice(None)):
    frame = envs.unwrapped._native.task_state("readings")[0]
    parts = dict(zip(FRAME, np.split(frame, np.cumsum(list(FRAME.values()))), strict=False))
    for name, values in parts.items():
        order = joints if name.startswith("joint") else feet if name == "foot_forces" else ...
        parts[name] = values[order].copy()
    return {**parts, "command": envs.unwrapped.command[0]}


def joint_names(envs):
    return envs.unwrapped.sim.model.actuator_names


@pytest.mark.parametrize(
    ("mode", "obs_dtype"),
    [("position", "float32"), ("position", "float64"), ("torque", "float32")],
)
@pytest.mark.parametrize("permuted", [False, True])
@pytest.mark.parametrize("kind", ["mlp", "gru", "lstm"])
def test_observations_have_trainings_bits(kind, permuted, mode, obs_dtype, tmp_path):
    action_keys = {"mode": mode, "speed_limit": 4.0, "clip": 0.3, "limit_margin": 0.6}
    config = {"action": action_keys, "randomisation": {"actuator_delay": 0}}
    envs = make(config, obs_dtype=obs_dtype, max_episode_steps=20)
    module = network(kind, envs.unwrapped.layout.size, 12)
    policy = Policy.from_torch(module, envs)
    policy.save(tmp_path / "policy")
    rng = np.random.default_rng(1)
    joints, feet = (rng.permutation(n) if permuted else np.arange(n) for n in (12, 4))
    names = np.array(joint_names(envs))[joints], np.array(FEET)[feet]
    controller = Controller(tmp_path / "policy", *names)

    for episode in range(3):
        obs = envs.reset(seed=0)[0] if episode == 0 else envs.step(np.zeros((1, 12)))[0]
        controller.reset()
        state, observations, actions, ended = policy.initial_state(), [], [], False
        while not ended:
            commands = controller.tick(**readings(envs, joints, feet))
            assert commands.fault is None
            assert controller.observation.astype(obs_dtype).tobytes() == obs.tobytes()
            np.testing.assert_array_equal(controller.observation, obs[0])
            action, state = policy.step(obs, state)
            np.testing.assert_array_equal(controller.action, action[0])
            observations.append(obs)
            actions.append(action)
            obs, _, terminated, truncated, _ = envs.step(action)
            sent = commands.position if mode == "position" else commands.effort
            np.testing.assert_array_equal(sent, envs.unwrapped.sim.ctrl[0, joints])
            ended = terminated[0] or truncated[0]
        trained = run_torch(module, np.array(observations)).clip(-0.3, 0.3)
        np.testing.assert_allclose(actions, trained, atol=1e-5)
        assert len(actions) > 4


def test_an_action_is_held_for_the_ticks_of_action_repeat():
    repeating, ticking = make(action_repeat=3), make()
    policy = policy_for(repeating, "gru")
    controller, state = Controller(policy, joint_names(ticking), FEET), policy.initial_state()
    obs, _ = repeating.reset(seed=0)
    ticking.reset(seed=0)
    for _ in range(5):
        action, state = policy.step(obs, state)
        for repeat in range(3):
            controller.tick(**readings(ticking))
            assert repeat or np.array_equal(controller.observation, obs[0])
            np.testing.assert_array_equal(controller.action, action[0])
            ticking.step(action)
        obs = repeating.step(action)[0]


def test_gains_offsets_and_limits_come_from_the_file():
    keys = {"stiffness": 50.0, "damping": 2.0, "scale": 0.1, "effort_limit": 7.0}
    envs = make({"action": keys, "actor": {"command": {}}})
    module = nn.Linear(3, 12)
    nn.init.ones_(module.weight), nn.init.zeros_(module.bias)
    controller = Controller(Policy.from_torch(module, envs), joint_names(envs))
    assert controller.needs == ("joint_positions", "joint_velocities", "command")
    assert controller.period == 0.02
    still = {"joint_positions": POSE, "joint_velocities": np.zeros(12)}
    commands = controller.tick(**still, command=[0.25, 0, 0.25])
    np.testing.assert_allclose(commands.position, POSE + 0.05)
    np.testing.assert_allclose(commands.effort, 50 * 0.05)
    assert (*set(commands.stiffness), *set(commands.damping), *set(commands.feedforward)) == (
        50,
        2,
        0,
    )
    speeds = np.linspace(-6, 6, 12)
    later = controller.update_efforts(joint_positions=POSE + 0.01, joint_velocities=speeds)
    np.testing.assert_allclose(later.effort, np.clip(50 * 0.04 - 2 * speeds, -7, 7))
    np.testing.assert_array_equal(later.position, commands.position)


@pytest.mark.parametrize("bad", [np.nan, -np.inf, 3e38])
def test_a_bad_reading_gives_the_last_safe_command_and_leaves_no_trace(bad):
    envs = make()
    policy = policy_for(envs, "lstm")
    clean, troubled = (Controller(policy, joint_names(envs), FEET) for _ in range(2))
    envs.reset(seed=0)
    last = troubled.update_efforts(joint_positions=POSE, joint_velocities=POSE)
    assert not last.stiffness.any() and not last.effort.any()
    for name in troubled.needs:
        spoilt = readings(envs)
        spoilt[name][-1] = bad
        held = troubled.tick(**spoilt)
        assert name in held.fault
        np.testing.assert_array_equal(held[1:], last[1:])
        last = troubled.tick(**readings(envs))
        np.testing.assert_array_equal(last[1:], clean.tick(**readings(envs))[1:])
        np.testing.assert_array_equal(troubled.observation, clean.observation)
        envs.step(clean.action[None])
    assert len(troubled.needs) == 8
    assert "orientation" in troubled.tick(**readings(envs) | {"orientation": np.zeros(4)}).fault


def test_a_network_that_overflows_is_a_fault():
    envs = make({"actor": {"command": {}}})
    module = nn.Linear(3, 12)
    nn.init.constant_(module.weight, 1e35)
    controller = Controller(Policy.from_torch(module, envs), joint_names(envs))
    still = {"joint_positions": POSE, "joint_velocities": np.zeros(12)}
    safe = controller.tick(**still, command=[0, 0, 0])
    held = controller.tick(**still, command=[1e6, 0, 0])
    assert safe.fault is None and "not finite" in held.fault and not controller.observation.any()
    np.testing.assert_array_equal(held[1:], safe[1:])


def test_wrong_names_and_missing_readings_are_named():
    envs = make()
    policy, names = policy_for(envs), joint_names(envs)
    with pytest.raises(ValueError, match=r"unknown.*'FL_hip'.*missing.*'front_left_roll'"):
        Controller(policy, ["FL_hip", *names[1:]], FEET)
    with pytest.raises(ValueError, match=r"foot.*missing.*'hind_right_foot'"):
        Controller(policy, names, FEET[:3])
    with pytest.raises(ValueError, match="joint_names must be a list of strings"):
        Controller(policy, range(12))
    envs.reset(seed=0)
    for wrong in (None, [1, 2], np.zeros((1, 3)), "abc"):
        with pytest.raises(ValueError, match=r"needs acceleration.*\(3,\)"):
            Controller(policy, names, FEET).tick(**readings(envs) | {"acceleration": wrong})


@pytest.mark.parametrize(
    ("cause", "make_envs"),
    [
        ("privileged term 'base_velocity'", lambda: make({"actor": {"base_velocity": {}}})),
        ("Python term 'x'", lambda: make(observations={"x": lambda view: view.sim.qpos[:, :1]})),
        ("wrapper NormalizeObservation", lambda: gym.wrappers.vector.NormalizeObservation(make())),
        ("wrapper NormalizeAction", lambda: abreast.wrappers.NormalizeAction(make())),
    ],
)
def test_what_a_robot_lacks_is_refused_by_name_but_runs_in_simulation(cause, make_envs, tmp_path):
    envs = make_envs()
    with pytest.raises(ValueError, match=cause):
        policy_for(envs)
    with pytest.warns(UserWarning, match=cause):
        policy_for(envs, simulation_only=True).save(tmp_path / "policy")
    envs.step(Policy.load(tmp_path / "policy")(envs.reset(seed=0)[0]))
    with pytest.raises(ValueError, match=cause):
        Controller(tmp_path / "policy", joint_names(envs), FEET)


def test_only_the_actors_terms_matter_and_only_locomotion_has_a_controller():
    own = {"x": lambda view: view.sim.qpos[:, 0]}
    envs = gym.make("abreast/Quadruped-v0", critic_observations=own, rewards=own)
    policy = policy_for(gym.wrappers.RecordEpisodeStatistics(envs))
    assert "orientation" in Controller(policy, joint_names(envs)).needs
    with pytest.raises(ValueError, match="locomotion"):
        Controller(policy_for(gym.make("abreast/Ant-v5")), [])


def test_the_controller_holds_the_quadruped_up_in_mujoco(tmp_path):
    def stand(config):
        envs = make(config)
        module = nn.Linear(envs.unwrapped.layout.size, 12, bias=False)
        nn.init.zeros_(module.weight)
        Policy.from_torch(module, envs).save(tmp_path / "policy")
        return runpy.run_path(SIM_TO_SIM)["walk"](tmp_path / "policy", [0.3, 0.4, 0], seconds=2)

    standing = stand({})
    assert not standing.fell and standing.tracking_error == pytest.approx(0.5, abs=0.02)
    assert stand({"action": {"stiffness": 1.0}}).fell


@pytest.mark.parametrize("command", [[1, 0, 0], [-0.5, 0.3, 0], [0.5, 0, 0.8]])
def test_a_trained_quadruped_walks_when_the_controller_drives_mujoco(command):
    """The sample is from `abreast train Quadruped --steps 5e6`."""
    policy = Path(__file__).parent / "samples" / "quadruped.safetensors"
    result = runpy.run_path(SIM_TO_SIM)["walk"](policy, command, seconds=10)
    assert not result.fell and result.tracking_error < 0.2 and result.turning_error < 0.3
