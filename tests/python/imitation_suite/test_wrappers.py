"""The wrappers do what seals' do, and a batch does what its environments would do singly."""

import pickle

import gymnasium as gym
import numpy as np
import pytest
import seals.util
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, SyncVectorEnv

from abreast import seals as ours
from abreast import testing, tree


class Counter(gym.Env):
    """Shows the episode's number and its steps so far, in an array that it reuses."""

    def __init__(self, length=3, nested=False):
        box = spaces.Box(0, 1000, (2,))
        self.observation_space = spaces.Dict(count=box) if nested else box
        self.action_space = spaces.Discrete(2)
        self.length, self.nested, self.count = length, nested, np.zeros(2, np.float32)

    def shown(self):
        return {"count": self.count} if self.nested else self.count

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        # An episode that was given up after one step does not count.
        self.count[:] = self.count[0] + (self.count[1] == self.length), 0
        return self.shown(), {"started": True}

    def step(self, action):
        self.count[1] += 1
        steps = int(self.count[1])
        return self.shown(), 10.0 * steps, steps == self.length, False, {"steps": steps}


class Fresh(Counter):
    def shown(self):
        return tree.map_structure(np.copy, super().shown())


EPISODE_WRAPPERS = [
    ("AutoResetWrapper", {}),
    ("AutoResetWrapper", {"discard_terminal_observation": False, "reset_reward": -1.5}),
    ("AbsorbAfterDoneWrapper", {}),
    ("AbsorbAfterDoneWrapper", {"absorb_reward": 2.0, "absorb_obs": np.float32([7, 7])}),
]


@pytest.mark.parametrize(("name", "keywords"), EPISODE_WRAPPERS)
def test_episode_wrappers_step_as_seals_do(name, keywords):
    env, theirs = (
        getattr(ours, name)(Counter(), **keywords),
        getattr(seals.util, name)(Fresh(), **keywords),
    )
    for _ in range(2):
        np.testing.assert_equal(env.reset(), theirs.reset())
        for _ in range(10):
            np.testing.assert_equal(env.step(0), theirs.step(0))


def row_of(info, row):
    present = [key for key in info if key[0] != "_" and info[f"_{key}"][row]]
    return {k: row_of(info[k], row) if isinstance(info[k], dict) else info[k][row] for k in present}


@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(("name", "keywords"), EPISODE_WRAPPERS)
def test_a_batch_steps_as_its_environments_would(name, keywords, mode, nested):
    if nested and "absorb_obs" in keywords:
        keywords = {**keywords, "absorb_obs": {"count": keywords["absorb_obs"]}}
    makers = [lambda length=length: Fresh(length, nested) for length in (2, 3, 5)]
    wrapper = getattr(ours, name)
    envs = wrapper(SyncVectorEnv(makers, copy=False, autoreset_mode=mode), **keywords)
    singles = [wrapper(make(), **keywords) for make in makers]
    for env in (envs, *singles):
        env.reset(seed=0)
    for _ in range(12):
        *arrays, info = envs.step([0, 0, 0])
        for row, single in enumerate(singles):
            step = tree.map_structure(lambda values, row=row: values[row], arrays)
            np.testing.assert_equal((*step, row_of(info, row)), single.step(0))


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
@pytest.mark.parametrize("wrapper", [ours.AutoResetWrapper, ours.AbsorbAfterDoneWrapper])
def test_native_batches_can_be_wrapped(wrapper, mode):
    envs = wrapper(gym.make_vec("abreast/Hopper-v5", 3, autoreset_mode=mode, structured=True))
    single = wrapper(gym.make("abreast/Hopper-v5", structured=True))
    envs.reset(seed=0)
    single.reset(seed=0)
    infos = []
    for step in range(40):
        obs, reward, terminated, truncated, _ = envs.step(np.ones((3, 3)))
        expected, expected_reward, _, _, info = single.step(np.ones(3))
        assert np.array_equal(obs["qpos"][0], expected["qpos"]) and reward[0] == expected_reward
        assert not (terminated | truncated).any()
        infos.append(info)
        if step == 30:
            envs = pickle.loads(pickle.dumps(envs))
    assert any(not info or "terminal_observation" in info for info in infos)


def test_a_reset_frees_only_the_absorbed_environments_that_it_names():
    envs = ours.AbsorbAfterDoneWrapper(SyncVectorEnv([Fresh, Fresh]))
    envs.reset()
    for _ in range(5):
        envs.step([0, 0])
    obs, _ = envs.reset(options={"reset_mask": np.array([True, False])})
    assert list(obs[:, 1]) == [0, 3]
    assert list(envs.step([0, 0])[1]) == [10, 0]


def test_a_reset_cancels_the_padding_step():
    env = ours.AutoResetWrapper(Fresh(1), discard_terminal_observation=False)
    env.reset()
    env.step(0)
    env.reset()
    assert env.step(0)[1] == 10


def test_a_batch_that_cannot_reset_one_environment_is_refused():
    with pytest.raises(ValueError, match="vectorization_mode"):
        ours.AutoResetWrapper(gym.make_vec("CartPole-v1", 2))


@pytest.mark.parametrize("hide_truncation", [False, True])
def test_hiding_termination_resets_nothing(hide_truncation):
    env = ours.HideTerminationWrapper(gym.wrappers.TimeLimit(Fresh(2), 4), hide_truncation)
    env.reset()
    expected = [(10.0 * step, False, step == 4 and not hide_truncation) for step in range(1, 5)]
    assert [env.step(0)[1:4] for _ in range(4)] == expected

    envs = gym.make_vec("abreast/Hopper-v5", 2, autoreset_mode="Disabled", max_episode_steps=40)
    envs = ours.HideTerminationWrapper(envs, hide_truncation)
    envs.reset(seed=0)
    ends = np.array([envs.step(np.ones((2, 3)))[2:4] for _ in range(40)])
    assert ends.sum() == ends[-1, 1].sum() == (0 if hide_truncation else 2)


@pytest.mark.parametrize("dtype", [np.float32, np.int64, np.int8])
def test_casting_changes_the_space_too(dtype):
    env = ours.ObsCastWrapper(gym.make("abreast/Hopper-v5"), dtype)
    assert env.observation_space.dtype == dtype
    testing.check_rollout_schema(env)
    assert gym.make(env.spec).observation_space == env.observation_space


class Screen(Fresh):
    def __init__(self):
        super().__init__(1)
        self.observation_space = spaces.Box(0, 255, (4, 6, 3), np.uint8)

    def shown(self):
        return np.full((4, 6, 3), 9, np.uint8)


def test_masking_matches_seals_and_reaches_last_observations():
    regions, colour = (
        [ours.BoxRegion(x=(0, 1), y=(2, 5)), ours.BoxRegion((2, 9), (0, 1))],
        (1, 2, 3),
    )
    expected = seals.util.MaskScoreWrapper(Screen(), regions, colour).reset()[0]
    env = ours.MaskScoreWrapper(ours.AutoResetWrapper(Screen()), regions, colour)
    batch = SyncVectorEnv([Screen] * 2, autoreset_mode=AutoresetMode.SAME_STEP)
    envs = ours.MaskScoreWrapper(batch, regions, colour)
    frames = [env.reset()[0], env.step(0)[4]["terminal_observation"], *envs.reset()[0]]
    frames += list(envs.step([0, 0])[4]["final_obs"])
    assert all(frame.dtype == np.uint8 and np.array_equal(frame, expected) for frame in frames)


@pytest.mark.parametrize(
    ("wrap", "message"),
    [
        (lambda: ours.MaskScoreWrapper(Screen(), [ours.BoxRegion((2, 1), (0, 1))]), "increase"),
        (lambda: ours.MaskScoreWrapper(Screen(), [ours.BoxRegion((5, 6), (0, 1))]), "within"),
        (lambda: ours.MaskScoreWrapper(Screen(), [ours.BoxRegion((0, 1), (0, 1))], 256), "bounds"),
        (lambda: ours.MaskScoreWrapper(Screen(), [], (1, 2)), "fill_value"),
        (lambda: ours.MaskScoreWrapper(Fresh(), []), "pictures"),
        (lambda: ours.ObsCastWrapper(Fresh(nested=True), np.float32), "Box"),
        (lambda: ours.AbsorbAfterDoneWrapper(Fresh(), absorb_obs=[1, 2, 3]), "absorb_obs"),
        (lambda: ours.ExposePOMDPStateWrapper(Fresh()), "ResettablePOMDP"),
        (lambda: ours.POMDPWrapper(gym.wrappers.ClipReward(ours.SortEnv(), 0, 1)), "ClipReward"),
    ],
)
def test_bad_arguments_are_named(wrap, message):
    with pytest.raises(ValueError, match=message):
        wrap()


def test_exposing_the_state_keeps_the_model_and_the_wrappers_inside():
    inner = gym.wrappers.RecordEpisodeStatistics(gym.make("abreast-seals/NoisyObs-v0"))
    env = ours.ExposePOMDPStateWrapper(inner)
    assert isinstance(env, ours.ResettablePOMDP)
    assert env.observation_space == env.unwrapped.state_space
    assert np.array_equal(env.reset(seed=0)[0], env.unwrapped.state)
    assert testing.check_fixed_horizon(env) == 15 == inner.length_queue[-1]

    wrappers = [ours.ExposePOMDPStateWrapper]
    envs = gym.make_vec("abreast-seals/CliffWorld7x4XY-v0", 2, wrappers=wrappers)
    assert list(envs.reset(seed=0)[0]) == [0, 0]


class Mirrored(ours.POMDPWrapper):
    def transition(self, state, action):
        return super().transition(state, 1 - action)

    def reward(self, state, action, new_state):
        return 2 * super().reward(state, action, new_state)


def test_steps_follow_the_model_methods_of_a_wrapper():
    env = ours.POMDPWrapper(
        Mirrored(gym.make("abreast-seals/InitShiftTrain-v0", render_mode="ansi"))
    )
    env.reset(seed=0)
    steps = [env.step(0)[:4] for _ in range(3)]
    assert steps == [(2, 0, False, False), (6, 0, False, False), (6, 4, False, True)]
    env.state = 3
    assert (env.unwrapped.state, env.unwrapped.n_actions_taken, env.render()) == (3, 3, "state 3")

    noisy = Mirrored(gym.make("abreast-seals/RiskyPath-v0"))
    testing.check_model_methods(noisy)
    testing.check_seeding(noisy)
