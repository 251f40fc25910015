"""The mirror images that training finds are those of the physics."""

import gymnasium as gym
import numpy as np
import pytest

import abreast
from abreast._training.mirrors import mirrors_of
from abreast._training.symmetry import AsymmetryError, RobotSymmetry

ACTOR = "angular_velocity acceleration orientation projected_gravity command joint_positions"
ACTOR += " joint_velocities joint_efforts last_action foot_forces foot_contacts base_velocity"
ACTOR += " base_height height_scan foot_heights air_times"


def image(mirror, rows):
    return mirror.sign * rows[..., mirror.source]


def exact_quadruped(**config):
    """Without noise and randomisation, which differ between a robot and its mirror image."""
    sensors = ("orientation", "angular_velocity", "acceleration", "joint_positions")
    none = dict.fromkeys([*sensors, "joint_velocities"], 0)
    return {"config": {"randomisation": {"enabled": False}, "noise": none, "bias": none, **config}}


@pytest.mark.parametrize(
    ("task", "keywords", "tolerance"),
    [
        ("Ant-v5", {}, 1e-6),
        ("Swimmer-v5", {}, 1e-6),
        ("Walker2d-v5", {}, 1e-6),
        ("Humanoid-v5", {}, 0.05),  # Its legs differ a little.
        ("Quadruped-v0", exact_quadruped(actor={name: {} for name in ACTOR.split()}), 1e-4),
    ],
)
def test_a_mirrored_robot_under_mirrored_actions_observes_the_mirror_image(
    task, keywords, tolerance
):
    envs = gym.make_vec(f"abreast/{task}", 2, precision="float64", **keywords)
    observation, _, action = mirrors_of(envs)
    robot, rng = RobotSymmetry(envs.sim.model), np.random.default_rng(0)
    envs.reset(seed=0)
    qpos, qvel = envs.sim.qpos[0].copy(), rng.normal(0, 0.5, envs.sim.model.nv)
    envs.set_state(
        [qpos, image(robot.coordinates(False), qpos)], [qvel, image(robot.coordinates(True), qvel)]
    )
    if task == "Quadruped-v0":
        envs.set_command([[0.5, 0.2, 0.3], [0.5, -0.2, -0.3]])
    for _ in range(5 if task == "Humanoid-v5" else 15):
        actions = rng.uniform(-0.1, 0.1, len(action.source))
        obs, reward, *_ = envs.step(np.array([actions, image(action, actions)]))
    for name, values in envs.layout.unflatten(image(observation, obs[1]).astype(obs.dtype)).items():
        own = envs.layout.unflatten(obs[0])[name]
        assert np.linalg.norm(values - own) <= tolerance * np.linalg.norm(own), name
    assert reward[0] == pytest.approx(reward[1], tolerance)
    assert not np.allclose(obs[0], obs[1], atol=0.01)


@pytest.mark.parametrize(("offsets", "sign"), [([0, 0.5, 0.5, 0], -1), ([0, 0, 0.5, 0.5], 1)])
def test_the_clocks_image_follows_the_gait(offsets, sign):
    config = {
        "actor": {"gait_clock": {"history": 2}},
        "reward": {"gait": 1, "gait_offsets": offsets},
    }
    observation = mirrors_of(gym.make_vec("abreast/Quadruped-v0", 1, config=config))[0]
    assert list(observation.sign) == [sign] * 4


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"config": {"reward": {"gait": 1, "gait_offsets": [0, 0.25, 0.5, 0.75]}}}, "offsets"),
        ({"config": {"robot": {"pose": {"front_left_knee": -1.2}}}}, "poses"),
        ({"config": {"robot": {"feet": ["front_left_foot", "hind_left_foot"]}}}, "feet"),
        ({"observations": {"x": lambda view: view.sim.qpos[:, :1]}}, "your own"),
        ({"rewards": {"left": lambda view: view.sim.qpos[:, 1]}}, "your own"),
    ],
)
def test_a_task_that_tells_left_from_right_has_no_mirror(keywords, cause):
    with pytest.raises(AsymmetryError, match=cause):
        mirrors_of(gym.make_vec("abreast/Quadruped-v0", 1, **keywords))


@pytest.mark.parametrize(
    ("old", "new", "symmetric"),
    [
        ('pos="0.2 0.06 0"', 'pos="0.1 0.06 0"', False),
        ('_knee" class="knee"', '_knee" class="knee" range="-1.6 -1"', False),
        (
            '_knee" class="knee"',
            '_knee" class="knee" range="-3 1"',
            True,
        ),  # which no action reaches
    ],
)
def test_a_lopsided_robot_has_none(old, new, symmetric, tmp_path):
    file = next(iter(abreast.__path__)) + "/_locomotion/quadruped.xml"
    with open(file) as text:
        (tmp_path / "robot.xml").write_text(text.read().replace(old, new, 1))
    envs = gym.make_vec(
        "abreast/Locomotion-v0", 8, config={"robot": {"file": tmp_path / "robot.xml"}}
    )
    assert abreast.train(envs, steps=1, progress=False)._training["symmetry"] == symmetric


@pytest.mark.parametrize("recurrent", [0, 7])
def test_a_trained_policy_answers_the_mirror_image_in_kind(recurrent):
    policy = abreast.train("Quadruped", steps=2000, num_envs=16, recurrent=recurrent)
    observation, _, action = mirrors_of(gym.make_vec("abreast/Quadruped-v0", 1))
    state = policy.initial_state(2)
    for row in np.random.default_rng(0).normal(0, 0.2, (3, 45)):
        actions, state = policy.step(np.array([row, image(observation, row)]), state)
    np.testing.assert_allclose(image(action, actions[0]), actions[1], atol=1e-5)
    assert np.abs(actions[0] - actions[1]).max() > 0.01
