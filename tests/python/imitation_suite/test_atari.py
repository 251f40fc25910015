"""Atari games have a constant length, and their masks hide any score."""

import ale_py
import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from abreast import seals, testing
from abreast._tasks.seals_ids import SCORE_BOXES

# For each game: steps to play until it shows its score, and the bytes of RAM that fill every digit.
HIGH_SCORES = {
    "BeamRider": (5, {9: 0x88, 10: 0x88, 11: 0x88}),
    "Breakout": (5, {76: 0x08, 77: 0x88}),
    "Enduro": (5, {40: 0x88, 41: 0x88, 42: 0x88, 43: 0x88, 44: 0x08}),
    "Pong": (5, {13: 20, 14: 20}),
    "Qbert": (52, {89: 0x88, 90: 0x88, 91: 0x88}),
    "Seaquest": (5, {56: 0x88, 57: 0x88, 58: 0x88}),
    "SpaceInvaders": (40, {102: 0x88, 104: 0x88}),
}


def test_every_game_of_ale_py_is_offered():
    specs = list(gym.registry.values())
    games = [spec.id for spec in specs if str(spec.entry_point).startswith(ale_py.__name__)]
    expected = {name for name in games if name.endswith(("-v5", "NoFrameskip-v4"))}
    ours = [s for s in specs if s.namespace == "abreast-seals" and "masked" in s.kwargs]
    assert {s.kwargs["atari_env_id"] for s in ours if s.name.endswith("-Unmasked")} == expected
    assert all(s.kwargs["masked"] != s.name.endswith("-Unmasked") for s in ours)
    assert sum(s.kwargs["masked"] for s in ours) == 2 * len(HIGH_SCORES)
    for spec in ours:
        assert (
            spec.max_episode_steps * gym.spec(spec.kwargs["atari_env_id"]).kwargs["frameskip"]
            == 108_000
        )


@pytest.mark.parametrize("game", SCORE_BOXES)
def test_the_mask_hides_every_digit_of_the_score(game):
    env = gym.make(f"abreast-seals/{game}-v5", repeat_action_probability=0)
    ale, (wait, ram) = env.unwrapped.ale, HIGH_SCORES[game]
    env.reset(seed=0)
    for _ in range(wait):
        env.step(3)
    saved, screens, observations = ale.cloneState(), [], []
    for changes in ({}, ram):
        ale.restoreState(saved)
        for address, value in changes.items():
            ale.setRAM(address, value)
        observations.append(env.step(0)[0])
        screens.append(ale.getScreenRGB())
    assert not np.array_equal(*screens)
    assert np.array_equal(*observations)
    assert np.mean(observations[0] == screens[0]) > 0.85


def test_a_game_that_ends_starts_again_and_its_last_frame_is_masked():
    env = gym.make("abreast-seals/Breakout-v5", max_episode_steps=250, obs_type="grayscale")
    env.reset(seed=0)
    steps = [env.step(1) for _ in range(250)]
    assert [step[2] or step[3] for step in steps] == [False] * 249 + [True]
    last = [step[4]["terminal_observation"] for step in steps if "terminal_observation" in step[4]]
    assert last and not last[0][:16, 35:80].any()


@pytest.mark.filterwarnings("ignore:.*unwrapped version")
def test_check_env_passes_and_frames_can_be_rendered():
    env = gym.make("abreast-seals/PongNoFrameskip-v4", render_mode="rgb_array", max_episode_steps=9)
    check_env(env, skip_render_check=True)
    assert testing.check_fixed_horizon(env, episodes=2) == 9
    assert env.render().shape == (210, 160, 3)


def test_an_unmasked_game_shows_the_whole_screen():
    env = gym.make("abreast-seals/Pong-Unmasked-v5")
    assert np.array_equal(env.reset(seed=0)[0], env.unwrapped.ale.getScreenRGB())


def test_a_game_without_a_mask_says_what_to_do():
    with pytest.raises(ValueError, match="no score mask for Alien"):
        seals.make_atari_env("ALE/Alien-v5", masked=True)
