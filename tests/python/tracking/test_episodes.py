"""Where episodes start and end, what is random in them, and what they pay."""

import pickle

import numpy as np
import pytest

from trot import as_text, frames, make, replay, task_of

CALM = {
    "randomisation": {"enabled": False},
    "start": dict.fromkeys(["joint_positions", "tilt", "velocity", "angular_velocity"], 0),
}


def starts(envs):
    return envs._opened().task_state("start").ravel()


@pytest.fixture(scope="module")
def envs(clip):
    return make(task_of(clip), 64)


def test_all_is_traced(envs):
    assert envs.python_terms == ()


def test_a_seed_starts_at_the_first_frame_and_repeats(envs):
    runs = []
    for _ in range(2):
        envs.reset(seed=3)
        assert not starts(envs).any()
        runs.append([envs.step(replay(envs) + 2)[1] for _ in range(30)])
        assert starts(envs).any()
    np.testing.assert_array_equal(*runs)


def test_later_episodes_start_in_the_clips_state_all_along_it(clip):
    task = task_of(clip, **CALM)
    envs, reference = make(task, 256), task.complete.reference
    envs.reset(seed=0)
    envs.step(replay(envs))
    envs.reset()
    first = starts(envs).astype(int)
    assert np.histogram(first, 5, (0, 100))[0].min() > 25 and 10 < np.sum(first == 0) < 45
    np.testing.assert_allclose(envs.sim.qpos, reference.qpos[first], atol=2e-3)
    np.testing.assert_allclose(envs.sim.qvel[first > 0], reference.qvel[first[first > 0]])


@pytest.mark.parametrize(("retry", "least", "most"), [(0, 0.1, 0.3), (0.5, 0.5, 0.7)])
def test_episodes_start_more_often_before_a_fall(retry, least, most, write):
    envs = make(task_of(write("long.csv", as_text(frames(8))), start={"retry": retry}), 256)
    envs.reset(seed=0)
    envs._opened().set_task_state("start", np.full((256, 1), 299.0))
    envs.sim.qpos[:, 2] = 1
    assert envs.step(replay(envs))[2].all()
    assert least < np.mean((starts(envs) >= 200) & (starts(envs) <= 280)) < most


def test_an_episode_is_cut_short_after_the_hold_or_its_duration(clip):
    loose = {"height": np.inf, "tilt": np.inf}
    sections = {"motion": {"hold": 0.2}, "termination": loose, "start": {"duration": 1.0}}
    envs = make(task_of(clip, **sections), 3, autoreset_mode="next_step")
    envs.reset(seed=0)
    envs._opened().set_task_state("next_start", np.array([[0.0], [10], [90]]))
    envs.reset()
    steps = [envs.step(replay(envs)) for _ in range(110)]
    ends = np.argmax([step[3] for step in steps], axis=0) + 1
    assert ends.tolist() == [110, 50, 20] and not np.any([step[2] for step in steps])
    reached = [step[4]["reached_end"][0] for step in steps]
    assert reached == [0] * 99 + [1] * 11


def test_rewards_and_metrics_are_their_formulas(clip):
    task = task_of(clip, **CALM, reward={"joint_positions": 2, "orientation": 0})
    envs, reference = make(task, precision="float64"), task.complete.reference
    envs.reset(seed=0)
    for step in range(1, 6):
        info = envs.step(replay(envs) + 0.1 * step)[4]
    errors = envs.sim.qpos[:, 7:] - reference.qpos[5, 7:]
    np.testing.assert_allclose(info["joint_error"], abs(errors).mean(1))
    wanted = 2 * np.exp(-np.mean(errors**2, axis=1) / 0.2**2)
    np.testing.assert_allclose(info["reward_joint_positions"], wanted)
    np.testing.assert_allclose(info["reward_action_rate"], -0.01, atol=1e-5)
    assert "reward_orientation" not in info


def test_robots_differ_within_the_ranges_and_are_pushed(clip):
    ranges = {"mass": [1.2, 1.4], "friction": [0.3, 0.4], "stiffness_gain": [0.5, 0.6]}
    envs = make(
        task_of(clip, randomisation=ranges | {"push_velocity": 5, "push_interval": 0.1}), 200
    )
    envs.reset(seed=0)
    params, model = envs.sim.params, envs.sim.model
    drawn = {
        "mass": params["body_mass"][:, 1:] / model.body_mass[1:],
        "friction": params["geom_friction"][:, :, 0],
        "stiffness_gain": params["actuator_gainprm"][:, :, 0] / 35,
    }
    for name, (low, high) in ranges.items():
        assert low <= drawn[name].min() < low + 0.01 and high - 0.01 < drawn[name].max() <= high
    assert (params["actuator_biasprm"][:, :, 1] == -params["actuator_gainprm"][:, :, 0]).all()
    envs.step(replay(envs))
    assert 0.1 < np.mean(np.linalg.norm(envs.sim.qvel[:, :2], axis=1) > 1) < 0.3


def test_a_pickle_needs_no_files(clip, write):
    path = write("copy.csv", clip.read_text())
    envs = make(task_of(path))
    envs.reset(seed=0)
    stored = pickle.dumps(envs)
    path.unlink()
    copy, actions = pickle.loads(stored), replay(envs)
    np.testing.assert_array_equal(copy.step(actions)[0], envs.step(actions)[0])
    assert copy._own_terms.complete.reference.last == 100
