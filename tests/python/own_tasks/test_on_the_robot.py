"""A task's own terms and motors, in the policy file and in Controller."""

import re
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import abreast
from abreast import Controller, Policy, terms
from arm import ARM, JOINTS, in_python, make, quietly, reaching, to_goal
from networks import network
from walker import FEET

CLIP = np.random.default_rng(0).normal(size=(5, 3))
SAMPLE = Path(__file__).parents[1] / "policies" / "samples" / "policy-2.safetensors"


def convert(envs, tmp_path, **keywords):
    module = network("mlp", envs.layout.size, envs.action_space.shape[-1])
    Policy.from_torch(module, envs, **keywords).save(tmp_path / "policy")
    return Policy.load(tmp_path / "policy")


def update(view):
    smooth = 0.8 * view.state["smooth"] + 0.2 * view.readings.joint_velocities + view.command[:, :1]
    command = np.where(view.random.uniform(size=1) < 0.3, view.random.normal(size=5), view.command)
    return {"smooth": smooth, "command": command, "secret": view.sim.qpos}


def deployable(**changes):
    keywords = {
        "state": {"smooth": 3, "command": 5, "secret": 3},
        "reset": lambda view: {"smooth": [1, 2, 3], "command": view.random.normal(size=5)},
        "update": update,
        "sensors": {
            "imu": "tip",
            "noise": {"joint_velocities": 0.5, "angular_velocity": 0.1},
            "delay": 0.008,
        },
        "observations": {
            "smooth": lambda view: np.tanh(view.state["smooth"]),
            "past": lambda view: terms.history(view, np.sin(view.readings.joint_positions), 3),
            "actions": lambda view: view.action - 0.5 * view.previous_action,
            "clip": lambda view: terms.table(CLIP)[np.rint(view.time / 0.02) % 5],
            "command": lambda view: np.exp(view.command),
            "gravity": terms.filtered_gravity,
        },
        "critic_observations": {name: lambda view, n=name: view.readings[n] for name in READINGS},
        "rewards": {},
    }
    return reaching(**keywords | changes)


READINGS = ("joint_positions", "joint_velocities", "angular_velocity", "acceleration", "command")


def follow(envs, policy, controller, order=slice(None), inputs=lambda: None, steps=20):
    """Yields the controller's commands for each of the task's steps, with the task's bits."""
    obs, info = envs.reset(seed=0)
    for _ in range(steps):
        readings = {k: x[0] for k, x in envs.critic_layout.unflatten(info["critic_obs"]).items()}
        readings |= {k: x[order] for k, x in readings.items() if k.startswith("joint")}
        commands = controller.tick(**readings, inputs=inputs())
        assert commands.fault is None
        assert controller.observation.tobytes() == obs.tobytes()
        obs, _, _, truncated, info = envs.step(policy(obs))
        yield commands
        if truncated[0]:
            obs, _, _, _, info = envs.step(policy(obs))
            controller.reset()


@pytest.mark.parametrize(
    "action", [None, {"scale": 0.3, "speed_limit": 2}, {"mode": "torque", "scale": 2}]
)
def test_the_robot_has_trainings_bits(action, tmp_path):
    envs = make(deployable(action=action), 1)
    policy, order = convert(envs, tmp_path), [2, 0, 1]
    controller = Controller(policy, [JOINTS[i] for i in order])
    assert set(controller.needs) == set(READINGS)
    for commands in follow(envs, policy, controller, order):
        sent = commands.feedforward if action and "mode" in action else commands.position
        assert_array_equal(sent, envs.sim.ctrl[0, order])


def test_a_policy_fits_a_reworded_term_but_not_a_changed_one(tmp_path):
    def task(term):
        return deployable(observations=deployable().observations | {"twice": term})

    policy = convert(make(task(lambda view: 2 * view.action), 1), tmp_path)
    abreast.evaluate(task(lambda view: view.action + view.action), policy, episodes=1)
    for changed in (lambda view: 3 * view.action, lambda view: 2 * view.action.clip(-20, 20)):
        with pytest.raises(ValueError, match="term 'twice' with the formula"):
            abreast.evaluate(task(changed), policy, episodes=1)


def test_mixed_actuators_and_a_passive_joint_become_motor_commands(tmp_path):
    actuators = """<actuator><general joint="elbow" gear="2" gainprm="3" biastype="affine"
        biasprm="0.1 -5 -0.5" ctrlrange="-1 2"/>
        <motor joint="turn" gear="4" ctrlrange="0 1"/></actuator>"""
    text = re.sub("<actuator>.*</actuator>", actuators, ARM.read_text(), flags=re.DOTALL)
    observations = {name: lambda view, n=name: view.readings[n] for name in READINGS[:2]}
    task = reaching(
        model=abreast.Model.from_xml_string(text),
        frame_skip=1,
        sensors={"joints": JOINTS},
        observations=observations | {"efforts": lambda view: 0 * view.action},
        critic_observations=observations,
        metrics={"efforts": lambda view: view.readings.joint_efforts},
    )
    envs = make(task, 1)
    policy = convert(envs, tmp_path)
    controller = Controller(policy, JOINTS)
    obs, _ = envs.reset(seed=0)
    for _ in range(5):
        commands = controller.tick(joint_positions=obs[0, :3], joint_velocities=obs[0, 3:6])
        obs, _, _, _, info = envs.step(policy(obs))
        assert_allclose(commands.effort, info["efforts"][0], atol=1e-12)
        assert commands.effort[0] != 0 and commands.effort[1] == 0


def with_actuator(actuator):
    text = re.sub(
        "<actuator>.*</actuator>",
        f"<actuator>{actuator}</actuator>",
        ARM.read_text(),
        flags=re.DOTALL,
    )
    observations = {"joints": lambda view: view.readings.joint_positions}
    return reaching(model=abreast.Model.from_xml_string(text), observations=observations)


@pytest.mark.parametrize(
    "actuator",
    [
        '<intvelocity joint="turn" kp="10" actrange="-3 3" ctrlrange="-1 1"/>',
        '<position joint="turn" timeconst="0.1"/>',
        '<motor joint="turn" forcerange="-1 5"/>',
    ],
)
def test_an_actuator_that_a_motor_command_cannot_be_is_refused(actuator, tmp_path):
    policy = convert(make(with_actuator(actuator), 1), tmp_path)
    with pytest.raises(ValueError, match="with no dynamics"):
        Controller(policy, ["turn"])


BRIEFLY = {"steps": 512, "num_envs": 32, "num_threads": 1, "progress": False}


@pytest.mark.parametrize(
    "other", ['<position joint="turn" ctrlrange="0 1"/>', '<motor joint="turn" ctrlrange="-1 1"/>']
)
def test_a_trained_policy_does_not_fit_actions_of_another_meaning(other):
    policy = abreast.train(with_actuator('<position joint="turn" ctrlrange="-1 1"/>'), **BRIEFLY)
    stiffer = with_actuator('<position joint="turn" ctrlrange="-1 1" kp="2"/>')
    assert abreast.evaluate(stiffer, policy, episodes=1)["episodes"] == 1
    with pytest.raises(ValueError, match="as a position from -1 to 1 where the task has"):
        abreast.evaluate(with_actuator(other), policy, episodes=1)


def test_a_run_does_not_resume_with_another_formula_of_the_simulator(tmp_path):
    def train(term, **keywords):
        task = reaching(observations={"to_goal": term})
        abreast.train(task, output=tmp_path / "policy.safetensors", **BRIEFLY, **keywords)

    train(to_goal)
    train(lambda view: 1 * to_goal(view), resume=True)
    with pytest.raises(ValueError, match=r"observations\['to_goal'\] with the formula"):
        train(lambda view: -to_goal(view), resume=True)


def test_state_that_python_first_sets_late_is_unknown_on_a_robot():
    def late(view):
        return {"goal": view.sim.qpos} if view.time.max() > 0.2 else {}

    observations = {"goal": lambda view: view.state["goal"]}
    task = reaching(reset=None, update=late, observations=observations, max_episode_steps=50)
    policy = quietly(abreast.train, task, **BRIEFLY | {"steps": 2048})
    with pytest.raises(ValueError, match="term 'goal'"):
        Controller(policy, JOINTS)


def test_every_trial_of_a_policy_starts_a_curriculum_anew(tmp_path):
    task = reaching(
        state={"goal": 3, "level": 1},
        reset=lambda view: {"level": view.state["level"] + 1},
        rewards={"level": lambda view: -view.state["level"][:, 0]},
        max_episode_steps=2,
    )
    returns = []
    keywords = BRIEFLY | {"steps": 30_000, "output": tmp_path / "policy.safetensors"}
    abreast.train(
        task, callback=lambda run: returns.append(run.figures.get("evaluation/return")), **keywords
    )
    trials = [value for value in returns if value is not None]
    assert len(trials) > 1 and set(trials) == {-2}


UNKNOWABLE = {
    "simulator": to_goal,
    "state of the simulator": lambda view: view.state["secret"],
    "noise": lambda view: view.random.normal(size=2),
    "python": in_python(lambda view: view.action),
}


@pytest.mark.parametrize("kind", UNKNOWABLE)
def test_what_a_robot_cannot_know_is_refused_by_name_or_comes_as_an_input(kind, tmp_path):
    task = deployable()
    state, observations = task.state | {"goal": 3}, {"it": UNKNOWABLE[kind], **task.observations}
    envs = quietly(make, deployable(state=state, observations=observations), 1)
    policy = convert(envs, tmp_path)
    with pytest.raises(ValueError, match=r"simulation: it needs the [a-zA-Z]+ term 'it'[.]"):
        Controller(policy, JOINTS)
    with pytest.raises(ValueError, match="'that' is no actor term"):
        Controller(policy, JOINTS, inputs=["it", "that"])
    controller = Controller(policy, JOINTS, inputs=["it"])
    assert (
        len([*follow(envs, policy, controller, inputs=lambda: {"it": envs.observation["it"][0]})])
        == 20
    )

    readings = {name: np.ones(5 if name == "command" else 3) for name in READINGS}
    with pytest.raises(ValueError, match="needs it, as real numbers"):
        controller.tick(**readings)
    assert (
        "it is NaN"
        in controller.tick(**readings, inputs={"it": envs.observation["it"][0] * np.nan}).fault
    )


@pytest.mark.filterwarnings("ignore:this policy needs")
def test_an_input_comes_before_the_scale_and_history_of_a_built_in_term(tmp_path):
    actor = {"height_scan": {"scale": 2, "history": 3}, "joint_positions": {}}
    config = {
        "actor": actor,
        "critic": {"height_scan": {}},
        "terrain": {"roughness": 0.05, "size": 10},
    }
    own = {
        "lean": lambda view: (
            view.readings.orientation[:, 1:3] * view.observation["joint_positions"][:, :2]
        )
    }
    envs = gym.make_vec(
        "abreast/Quadruped-v0", 1, config=config, obs_dtype="float64", observations=own, trace=True
    )
    policy = convert(envs, tmp_path, simulation_only=True)
    controller = Controller(policy, envs.sim.model.actuator_names, FEET, inputs=["height_scan"])
    obs, info = envs.reset(seed=0)
    for _ in range(10):
        frame = envs._native.task_state("readings")[0]
        assert (
            abs(frame[:4] - envs.sim.qpos[0, 3:7]).max() > 1e-4
        )  # The own term's reading is noisy.
        readings = {
            "orientation": frame[:4],
            "joint_positions": frame[10:22],
            "joint_velocities": frame[22:34],
        }
        controller.tick(**readings, inputs={"height_scan": info["critic_obs"][0]})
        assert controller.observation.tobytes() == obs.tobytes()
        obs, _, _, _, info = envs.step(policy(obs))


def test_a_history_advances_once_for_each_repeated_action(tmp_path):
    observations = {"times": lambda view: terms.history(view, view.time, 3)}
    envs = make(reaching(observations=observations), 1, action_repeat=2)
    policy = convert(envs, tmp_path)
    controller, (obs, _) = Controller(policy, JOINTS), envs.reset(seed=0)
    for tick in range(8):
        controller.tick(joint_positions=np.zeros(3), joint_velocities=np.zeros(3))
        if tick % 2 == 0:
            assert_array_equal(controller.observation, obs[0])
            obs = envs.step(policy(obs))[0]


def test_a_policy_file_of_version_2_stays_readable():
    """Loading replays the file's own test vectors, of the network and of the controller."""
    controller = Controller(SAMPLE, JOINTS)
    readings = {name: np.full(5 if name == "command" else 3, 0.5) for name in READINGS}
    assert controller.tick(**readings).fault is None
    expected = [
        *np.tanh([1, 2, 3]),
        *[np.sin(0.5)] * 9,
        0,
        0,
        0,
        *CLIP[0],
        *[np.exp(0.5)] * 5,
        0,
        0,
        -1,
    ]
    assert_allclose(controller.observation, expected, atol=1e-15)
