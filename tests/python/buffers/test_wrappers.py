import copy
import gc
import pickle
import weakref

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorEnv
from numpy.testing import assert_allclose, assert_array_equal

from abreast import RunningMoments, spaces, tree, wrappers


class Counter(gym.Env):
    """Counts its steps, and leaves its bounds if `gain` is large. Its keys are out of order."""

    def __init__(self, length=3, gain=0.25, mixed=False):
        arm = Dict([("angle", Box(-1, 3, (2, 2))), ("effort", Box(-2, 2, (1,)))])
        extra = [("gear", Discrete(9)), ("image", Box(0, 255, (2,), np.uint8))] if mixed else []
        self.observation_space = Dict([("time", Box(0, 10, (1,))), ("arm", arm), *extra])
        self.action_space = Dict([("push", Box(0, 4, (2,))), ("gear", Discrete(3))])
        self.length, self.gain, self.mixed = length, gain, mixed
        self.time = np.zeros(1, np.float32)

    def observe(self):
        angle = np.float32([[1, -1], [2, 0.5]]) * self.time * self.gain
        nest = {"arm": {"effort": -self.time * self.gain, "angle": angle}, "time": self.time}
        return nest | (
            {"gear": int(self.time[0]), "image": np.uint8([0, 255])} if self.mixed else {}
        )

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time = np.ones(1, np.float32)
        return self.observe(), {}

    def step(self, action):
        self.action = action
        self.time = self.time + 1
        return self.observe(), 0.0, bool(self.time[0] >= self.length), False, {}


def vector(mode=AutoresetMode.NEXT_STEP, lengths=(2, 4), **options):
    makers = [lambda length=length: Counter(length, **options) for length in lengths]
    return SyncVectorEnv(makers, autoreset_mode=mode)


def step(env):
    return env.step(env.action_space.sample())


EVERY_WRAPPER = [
    (wrappers.FlattenObservation, {}),
    (wrappers.FlattenObservation, {"one_hot": True, "dtype": np.float32}),
    (wrappers.ClipObservation, {}),
    (wrappers.NormalizeObservation, {}),
    (wrappers.StandardizeObservation, {"limit": 5}),
    (wrappers.StackObservation, {"depth": 2}),
    (wrappers.SelectObservation, {"selection": ["gear", "arm/angle"]}),
    (wrappers.FlattenAction, {"lossy": True}),
    (wrappers.ClipAction, {}),
    (wrappers.NormalizeAction, {}),
]


@pytest.mark.filterwarnings("ignore::UserWarning")  # Gymnasium's advice on wrappers and bounds.
@pytest.mark.parametrize(("wrapper", "options"), EVERY_WRAPPER)
def test_a_wrapped_env_passes_gymnasiums_checks_and_is_remade_from_its_spec(wrapper, options):
    env = wrapper(
        gym.make(gym.envs.registration.EnvSpec("Counter", Counter), mixed=True), **options
    )
    if wrapper is wrappers.StandardizeObservation:
        env.statistics.frozen = True
    assert isinstance(env, wrapper) and isinstance(env, gym.Env)
    check_env(env, skip_render_check=True)
    assert gym.make(env.spec).observation_space == env.observation_space


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize(("wrapper", "options"), EVERY_WRAPPER)
def test_a_wrapped_vector_env_keeps_to_its_spaces_and_copies(wrapper, options, mode):
    env = wrapper(vector(mode, mixed=True), **options)
    assert isinstance(env, VectorEnv) and env.reset(seed=0)[0] in env.observation_space
    for _ in range(5):
        action, twin = env.action_space.sample(), copy.deepcopy(env)
        observation, *_, info = env.step(action)
        assert observation in env.observation_space
        tree.map_structure(assert_array_equal, twin.step(action)[0], observation)
        for final in info.get("final_obs", []):
            assert final is None or final in env.single_observation_space


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize("mixed", [False, True])
def test_every_form_of_a_clipped_observation_is_identical_and_kept_ones_never_change(
    batched, mixed
):
    options = {"gain": 9, "mixed": mixed}
    env = wrappers.ClipObservation(vector(**options) if batched else Counter(9, **options))
    env.reset(seed=0)
    out, kept = np.empty_like(env.observation_flat), []
    flatten = spaces.build_flatten(env.observation, out)
    for _ in range(6):
        observation = step(env)[0]
        flatten()
        assert observation["arm"]["angle"].max() == 3  # Unclipped, it is at least 18.
        for nest in (observation, env.observation):
            rows = [np.reshape(leaf, (*out.shape[:-1], -1)) for leaf in tree.flatten(nest)]
            assert_array_equal(np.concatenate(rows, axis=-1), out, strict=True)
        assert_array_equal(env.observation_flat, out, strict=True)
        assert np.shares_memory(env.observation["time"], observation["time"])
        kept.append((observation, out.copy()))
    assert len({flat.tobytes() for _, flat in kept}) > 1
    for observation, flat in kept:
        assert_array_equal(env.layout.flatten(observation), flat)


def test_every_builder_follows_any_part_of_the_observation():
    env = wrappers.ClipObservation(Counter(9, gain=0.5))
    first = env.reset()[0]
    arm, box = env.observation["arm"], Box(0, 1, (1,))
    parts, out = (arm["angle"].T[0, ::-1], first["time"], env.observation["time"]), np.empty(4)
    flatten = spaces.build_flatten(parts, out)
    inside = spaces.build_contains(env.observation["time"], box)
    clip = spaces.build_clip(arm, env.observation_space["arm"])
    total = spaces.build_reduce(np.sum, np.add, (arm,), None, 0)
    mapped = spaces.build_map(np.copy, arm, None, 0)
    normalize = spaces.build_normalize(box, scaled := np.empty(1), env.observation["time"])
    write = spaces.build_copyto(arm["effort"])
    unflatten = spaces.build_flatten(env.observation["time"], np.array([7.0]), is_reversed=True)
    assert inside()
    second = step(env)[0]
    flatten(), normalize()
    assert out.tolist() == [2, 1, 1, 2] and scaled == 3 and not inside() and total() == 1.5
    assert clip()["effort"] == mapped()["effort"] == -1
    write([0.25]), unflatten()
    assert (second["arm"]["effort"], second["time"], first["time"]) == (0.25, 7, 1)


def test_an_environment_that_holds_a_function_bound_to_itself_is_collected():
    env = wrappers.ClipObservation(Counter())
    env.reset()
    env.flatten = spaces.build_flatten(env.observation, np.empty(6))
    view, reference = env.observation["time"], weakref.ref(env)
    del env
    gc.collect()
    assert reference() is None and view == 1


def test_flatten_equals_gymnasiums_wrapper_with_one_hot():
    ours = wrappers.FlattenObservation(Counter(mixed=True), one_hot=True)
    theirs = gym.wrappers.FlattenObservation(Counter(mixed=True))
    assert ours.observation_space == theirs.observation_space
    assert_array_equal(ours.reset()[0], theirs.reset()[0], strict=True)


def test_clip_takes_other_bounds_by_key():
    env = wrappers.SelectObservation(Counter(gain=9), "arm")
    bounds = {"effort": Box(-5, 5, (1,)), "angle": Box(0, 1, (2, 2))}
    assert wrappers.ClipObservation(env, bounds).reset()[0]["effort"] == -5
    with pytest.raises(ValueError, match="'effort': expected bounds of shape"):
        wrappers.ClipObservation(env, bounds | {"effort": Box(0, 1, (2,))})


def test_normalise_scales_boxes_and_images_and_leaves_choices():
    observation, _ = wrappers.NormalizeObservation(Counter(gain=9, mixed=True), clip=True).reset()
    assert observation["image"].tolist() == [-1, 1] and observation["image"].dtype == np.float32
    assert (observation["time"], observation["arm"]["effort"]) == (np.float32(-0.8), -1)
    assert observation["gear"] == 1
    with pytest.raises(ValueError, match="infinite bounds"):
        wrappers.NormalizeObservation(gym.make("CartPole-v1"))


def test_standardise_uses_all_observations_so_far_and_loaded_statistics_stay():
    env, plain = wrappers.StandardizeObservation(vector()), vector()
    env.reset(), (seen := [plain.reset()[0]["time"]])
    for _ in range(4):
        observation = step(env)[0]
        seen.append(step(plain)[0]["time"])
    expected = (seen[-1] - np.mean(seen)) / np.sqrt(np.var(seen) + 1e-8)
    assert_allclose(observation["time"], expected, rtol=1e-6)
    loaded = RunningMoments.from_json(env.statistics.to_json())
    single = pickle.loads(pickle.dumps(wrappers.StandardizeObservation(Counter(), loaded)))
    assert_allclose(single.reset()[0]["time"], (1 - np.mean(seen)) / np.std(seen), rtol=1e-6)
    assert single.statistics.count == 10
    with pytest.raises(ValueError, match="from_json"):
        wrappers.StandardizeObservation(Counter(), loaded.to_json())


def times(observation):
    return observation["time"][..., 0].tolist()


def test_history_is_oldest_first_and_safe_from_writes_to_an_observation():
    env = wrappers.StackObservation(Counter(9), 3, fill="zeros")
    first, _ = env.reset()
    first["time"][:] = 99
    assert [times(step(env)[0]) for _ in range(3)] == [[0, 1, 2], [1, 2, 3], [2, 3, 4]]
    assert times(env.reset()[0]) == [0, 0, 1]


def test_history_restarts_on_the_step_after_an_end():
    env = wrappers.StackObservation(vector(), 3)
    env.reset()
    assert times(step(env)[0]) == [[1, 1, 2], [1, 1, 2]]
    assert times(step(env)[0]) == [[1, 1, 1], [1, 2, 3]]


def test_history_restarts_in_the_same_step_and_completes_the_final_observation():
    env = wrappers.StackObservation(vector(AutoresetMode.SAME_STEP, (3, 9)), 3)
    env.reset(), step(env)
    observation, *_, info = step(env)
    assert times(observation) == [[1, 1, 1], [1, 2, 3]]
    assert times(info["final_obs"][0]) == [1, 2, 3] and info["final_obs"][1] is None


def test_a_partial_reset_leaves_the_other_histories_and_counts_them_once():
    inner = wrappers.StandardizeObservation(vector(AutoresetMode.DISABLED))
    env = wrappers.StackObservation(vector(AutoresetMode.DISABLED), 3)
    for each in (inner, env):
        each.reset(), step(each)
        observation, _ = each.reset(options={"reset_mask": np.array([True, False])})
    assert times(observation) == [[1, 1, 1], [1, 1, 2]]
    assert inner.statistics.count == 5


def test_select_keeps_or_regroups_paths():
    kept = wrappers.SelectObservation(Counter(), [("arm", "effort"), "time"])
    assert kept.layout.paths == (("time",), ("arm", "effort"))
    groups = wrappers.SelectObservation(vector(), {"critic": ["arm"], "actor": {"t": "time"}})
    assert list(groups.observation_space) == ["critic", "actor"]
    assert groups.reset()[0]["actor"]["t"].tolist() == [[1], [1]]
    with pytest.raises(ValueError, match="no 'arm/angel'; did you mean 'arm/angle'"):
        wrappers.SelectObservation(Counter(), ["arm/angel"])


@pytest.mark.parametrize("mode", list(AutoresetMode)[:2])
def test_select_drops_a_leaf_that_has_no_layout(mode):
    def told():
        env = Counter(length=2)
        space = Dict([("mission", gym.spaces.Text(4)), *env.observation_space.items()])
        return gym.wrappers.TransformObservation(env, lambda nest: nest | {"mission": "go"}, space)

    assert wrappers.SelectObservation(told(), "time").reset()[0].tolist() == [1]
    envs = wrappers.SelectObservation(SyncVectorEnv([told] * 2, autoreset_mode=mode), ["time"])
    envs.reset()
    observation, *_, info = envs.step(envs.action_space.sample())
    last = info["final_obs"][1]["time"] if "final_obs" in info else observation["time"][1]
    assert list(observation) == ["time"] and last.tolist() == [2]
    with pytest.raises(ValueError, match="'mission': a Text space"):
        wrappers.SelectObservation(told(), ["mission"])


@pytest.mark.parametrize(
    ("wrapper", "action", "push"),
    [
        (wrappers.FlattenAction, [1, 3, 2], [1, 3]),
        (wrappers.ClipAction, {"gear": 7, "push": [-1, np.inf]}, [0, 4]),
        (wrappers.NormalizeAction, {"gear": 2, "push": [-0.5, 3]}, [1, 4]),
    ],
)
def test_actions_arrive_in_the_inner_space(wrapper, action, push):
    env = wrapper(Counter())
    env.step(action)
    arrived = env.unwrapped.action
    assert arrived["push"].tolist() == push and {arrived["gear"]} == {2}
    assert arrived in env.unwrapped.action_space


def test_an_action_is_never_broadcast_or_rounded_on_a_guess():
    with pytest.raises(ValueError, match=r"expected shape \(2, 3\), got \(3,\)"):
        wrappers.FlattenAction(vector()).step([1, 1, 1])
    with pytest.raises(ValueError, match=r"'gear'.*1\.5"):
        wrappers.FlattenAction(Counter()).step([1, 1, 1.5])
