"""What users rely on while stepping: inputs, ownership, seeds, resets and saved states."""

import copy
import gc
import pickle
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from mirror import assert_identical, random_actions, run
from robot_files import GYMNASIUM


def ants(count=4, **keywords):
    envs = gym.make_vec("abreast/Ant-v5", count, **keywords)
    envs.reset(seed=0)
    return envs


def read_only(array):
    return np.broadcast_to(array, array.shape)


@pytest.mark.parametrize(
    "form",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        read_only,
        lambda a: np.repeat(a, 2, axis=1)[:, ::2],
        lambda a: a[::-1].copy()[::-1],
        *(lambda a, t=t: a.astype(t) for t in ("f2", "f4", ">f4", ">f8", "g", "i1", "i8")),
    ],
)
def test_actions_are_accepted_in_any_real_form(form):
    actions = np.random.default_rng(0).integers(-1, 2, (4, 8)).astype(float)
    assert_identical(ants().step(form(actions)), ants().step(actions))


def with_value(value):
    actions = np.zeros((4, 8))
    actions[2, 5] = value
    return actions


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        (np.zeros(8), r"\(4, 8\), not \(8,\)"),
        (np.zeros((1, 8)), r"\(4, 8\), not \(1, 8\)"),
        (np.zeros((8, 4)), r"\(4, 8\), not \(8, 4\)"),
        (0.0, r"\(4, 8\), not \(\)"),
        ([[0] * 8, [0] * 7], r"\(4, 8\)"),
        (np.zeros((4, 8), complex), "real numbers"),
        (with_value(np.nan), "environment 2 is nan at index 5"),
        (with_value(-np.inf).astype("f4"), "environment 2 is -inf at index 5"),
    ],
)
def test_bad_actions_are_refused_on_any_step_and_change_nothing(actions, message):
    envs = ants()
    run(envs, 3, reset=False)
    before = envs.snapshot()
    with pytest.raises(ValueError, match=message):
        envs.step(actions)
    assert envs.snapshot() == before


def test_a_single_env_refuses_bad_actions_too():
    env = gym.make("abreast/Hopper-v5").unwrapped
    env.reset()
    with pytest.raises(ValueError, match=r"\(3,\), not \(1, 3\)"):
        env.step(np.zeros((1, 3)))
    with pytest.raises(ValueError, match="inf at index 1"):
        env.step([0, np.inf, 0])


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("speed", [1e9, 1e200, np.nan])
@pytest.mark.parametrize("task", ["Humanoid", "HalfCheetah"])
def test_an_environment_that_diverges_is_truncated_alone(task, speed, mode):
    calm, hit = (gym.make_vec(f"abreast/{task}-v5", 9, autoreset_mode=mode) for _ in range(2))
    for envs in (calm, hit):
        run(envs, 3)
    hit.sim.qvel[4] = speed
    expected, (first, *later) = run(calm, 4, 1, False), run(hit, 4, 1, False)

    obs, reward, terminated, truncated, info = first
    assert truncated.tolist() == info["diverged"].tolist() == [i == 4 for i in range(9)]
    assert not terminated[4]
    numbers = [obs, reward, *(v for k, v in info.items() if not k.startswith("final"))]
    if mode == "SameStep":
        numbers += [info["final_obs"][4], *info["final_info"].values()]
    assert all(np.isfinite(values).all() for values in numbers)
    others = np.arange(9) != 4
    assert_identical([s[:4] for s in (first, *later)], [s[:4] for s in expected], others)
    assert not any(step[4]["diverged"].any() for step in later) and not hit.sim.status.any()


def test_a_reward_that_overflows_counts_as_divergence():
    _, reward, _, truncated, info = ants().step(with_value(1e200))
    assert np.isfinite(reward).all() and truncated[2] and info["diverged"][2]


@pytest.mark.parametrize("make", [gym.make, lambda name: gym.make_vec(name, 2)])
def test_stepping_before_reset_or_after_close_says_so(make):
    env = make("abreast/Hopper-v5").unwrapped
    action = env.action_space.sample()
    with pytest.raises(gym.error.ResetNeeded, match="reset"):
        env.step(action)
    env.reset()
    env.close()
    env.close()
    for call in (lambda: env.step(action), env.reset, env.snapshot):
        with pytest.raises(gym.error.ClosedEnvironmentError, match="closed"):
            call()


@pytest.mark.parametrize("count", [0, -1, 2.5, 10**9, 10**13, 10**30])
def test_an_impossible_batch_size_is_refused_before_allocating(count):
    start = time.process_time()
    with pytest.raises(ValueError, match="num_envs"):
        gym.make_vec("abreast/Humanoid-v5", count)
    assert time.process_time() - start < 1


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_results_that_are_kept_never_change_even_after_the_environment_is_gone(mode):
    envs = gym.make_vec("abreast/Humanoid-v5", 4, autoreset_mode=mode, max_episode_steps=3)
    kept = run(envs, 7)
    copies = copy.deepcopy(kept)
    qpos, xpos = envs.sim.qpos, envs.sim.xpos
    xpos_copy = xpos.copy()
    for _ in range(300):
        envs.step(envs.action_space.sample())
        assert not np.array_equal(envs.sim.xpos, xpos)
    qpos_copy = qpos.copy()
    envs.close()
    del envs
    gc.collect()
    run(gym.make_vec("abreast/Humanoid-v5", 4), 5, seed=1)
    np.testing.assert_equal([step[:4] for step in kept], [step[:4] for step in copies])
    for step, expected in zip(kept, copies, strict=True):
        for key, value in step[-1].items():
            np.testing.assert_equal(
                *(v.tolist() if key == "final_obs" else v for v in (value, expected[-1][key]))
            )
    assert_identical((qpos, xpos), (qpos_copy, xpos_copy))


def test_buffers_are_reused_once_nothing_refers_to_them():
    envs = ants()
    addresses = {envs.step(np.zeros((4, 8)))[0].ctypes.data for _ in range(50)}
    assert len(addresses) == 2


@pytest.mark.parametrize("precision", ["float32", "float64"])
@pytest.mark.parametrize("task", ["Ant", "HalfCheetah", "HumanoidStandup", "Pusher"])
def test_an_environment_has_the_same_bits_in_any_batch_and_on_any_threads(task, precision):
    def results(count, threads):
        keywords = {"num_threads": threads, "precision": precision, "max_episode_steps": 25}
        return run(gym.make_vec(f"abreast/{task}-v5", count, **keywords), 40)

    expected = results(53, 1)
    for count, threads in [(1, 1), (7, 2), (53, 3)]:
        assert_identical(results(count, threads), expected, slice(count))


def test_seeds_share_no_stream_and_a_list_of_them_works():
    envs = gym.make_vec("abreast/Walker2d-v5", 64)
    starts = [envs.reset(seed=seed)[0] for seed in (0, None, 1, None, 2**70)]
    assert len(np.unique(starts)) == np.size(starts)
    listed = envs.reset(seed=[5, 9] * 32)[0]
    assert_identical(listed[1], listed[3])
    assert_identical(listed[1], gym.make("abreast/Walker2d-v5").reset(seed=9)[0])
    unseeded = [gym.make_vec("abreast/Walker2d-v5", 2).reset()[0] for _ in range(2)]
    assert not np.array_equal(*unseeded)
    for seed in (-1, 0.5, [1, 2]):
        with pytest.raises(ValueError, match="seed"):
            envs.reset(seed=seed)


def test_an_automatic_reset_leaves_nothing_of_the_old_episode():
    played = gym.make_vec("abreast/HumanoidStandup-v5", 3, max_episode_steps=15)
    fresh = gym.make_vec("abreast/HumanoidStandup-v5", 3, max_episode_steps=15)
    first = run(played, 15)
    played.sim.xfrc_applied[:] = 100
    obs, reward, terminated, truncated, info = played.step(played.action_space.sample())
    assert not (reward.any() or terminated.any() or truncated.any() or info["_reward_linup"].any())
    assert not np.array_equal(obs, first[0][0])

    fresh.reset(seed=0)
    assert_identical(obs, fresh.reset()[0])
    assert not fresh.sim.xfrc_applied.any()
    assert played.snapshot() == fresh.snapshot()
    second = run(played, 15, 1, False)
    assert_identical(second, run(fresh, 15, 1, False))
    assert [step[3].all() for step in second] == [False] * 14 + [True]


def restored(envs):
    other = gym.make_vec(envs.spec)
    other.restore(envs.snapshot())
    return other


@pytest.mark.parametrize(
    "clone", [copy.deepcopy, lambda e: pickle.loads(pickle.dumps(e)), restored]
)
@pytest.mark.parametrize("task", ["Ant", "HumanoidStandup"])
def test_a_copy_made_in_mid_contact_continues_bit_for_bit(task, clone):
    envs = gym.make_vec(f"abreast/{task}-v5", 6, max_episode_steps=30)
    envs.sim.set_param("body_mass", envs.sim.params["body_mass"] * np.linspace(1, 2, 6)[:, None])
    run(envs, 20)
    assert envs.observation["cfrc_ext"].any()
    other = clone(envs)
    assert_identical(other.observation_flat, envs.observation_flat)
    assert_identical(run(other, 30, 1, False), run(envs, 30, 1, False))


def test_a_pickled_single_env_needs_its_file_no_more(write):
    path = write("hopper.xml", (GYMNASIUM / "hopper.xml").read_text())
    env = gym.make("abreast/Hopper-v5", xml_file=path)
    run(env, 12)
    stored = pickle.dumps(env)
    path.unlink()
    assert_identical(run(pickle.loads(stored), 5, 1, False), run(env, 5, 1, False))


def test_a_snapshot_that_does_not_fit_is_refused_and_changes_nothing():
    envs = ants()
    good = envs.snapshot()
    hoppers = gym.make_vec("abreast/Hopper-v5", 4)
    for bad, message in [
        (good[:-9], "truncated"),
        (good[:200] + bytes([good[200] ^ 1]) + good[201:], "altered"),
        (good[:8] + b"\x63" + good[9:], "version 99"),
        (b"text", "not an Abreast snapshot"),
        ("text", "bytes"),
        (ants(5).snapshot(), "holds 5 environments"),
        (hoppers.snapshot(), "another model"),
        (ants(exclude_current_positions_from_observation=False).snapshot(), "observation"),
    ]:
        with pytest.raises(ValueError, match=message):
            envs.restore(bad)
        assert envs.snapshot() == good


def test_a_snapshot_of_another_model_or_task_of_the_same_sizes_is_refused():
    cheetah, walker = (gym.make_vec(f"abreast/{task}-v5") for task in ("HalfCheetah", "Walker2d"))
    running = gym.make_vec("abreast/HalfCheetah-v5", xml_file="walker2d_v5.xml")
    for target, source, message in [
        (cheetah, walker, "another model"),
        (cheetah.sim, walker.sim, "another model"),
        (running, walker, "another task"),
    ]:
        before = target.snapshot()
        with pytest.raises(ValueError, match=message):
            target.restore(source.snapshot())
        assert target.snapshot() == before


def test_an_edited_observation_changes_neither_a_masked_reset_nor_a_step():
    edited, plain = ants(), ants()
    mask = np.arange(4) == 0
    for envs, factor in [(edited, 0), (plain, 1)]:
        obs = envs.step(np.ones((4, 8)))[0]
        given = obs.copy()
        obs *= factor
        assert_identical(envs.reset(options={"reset_mask": mask})[0][1:], given[1:])
    assert_identical(run(edited, 3, 1, False), run(plain, 3, 1, False))


def test_an_overflowing_reward_shows_the_state_after_the_step():
    envs = ants()
    before = envs.observation_flat
    obs, reward, _, truncated, info = envs.step(np.full((4, 8), 1e200))
    assert info["diverged"].all() and truncated.all() and not reward.any()
    assert np.isfinite(obs).all() and not np.array_equal(obs, before)
    assert_identical(envs.observation["qvel"], envs.sim.qvel)


def test_a_snapshot_of_format_1_opens_whole():
    envs = gym.make_vec("abreast/Hopper-v5", 2, max_episode_steps=12)
    envs.restore((Path(__file__).parent / "samples/hopper-v1.snapshot").read_bytes())
    assert np.array_equal(envs.sim.params["dof_damping"][:, 3], [2, 3])
    np.testing.assert_allclose(envs.sim.time, 10 * envs.dt)
    assert np.array_equal(envs.observation["qpos"], envs.sim.qpos[:, 1:])
    assert [envs.step(np.zeros((2, 3)))[3].all() for _ in range(2)] == [False, True]


def test_set_state_checks_its_input_and_updates_the_observation():
    envs = ants()
    qpos, qvel = (
        envs.sim.qpos + 0.01,
        random_actions(np.random.default_rng(0), gym.spaces.Box(-1, 1, (4, 14))),
    )
    with pytest.raises(ValueError, match=r"\(4, 15\), not \(15,\)"):
        envs.set_state(qpos[0], qvel)
    with pytest.raises(ValueError, match=r"qvel\[0\] of environment 0 is not finite"):
        envs.set_state(qpos, qvel * np.nan)
    envs.set_state(qpos, qvel)
    assert_identical((envs.observation["qpos"], envs.observation["qvel"]), (qpos[:, 2:], qvel))


def test_a_state_written_through_the_simulator_earns_no_speed_reward():
    envs = ants()
    envs.sim.qpos[:, 0] += 1000
    envs.sim.forward()
    assert np.abs(envs.step(np.zeros((4, 8)))[4]["x_velocity"]).max() < 5
