"""Each environment is seals': its spaces, matrices, steps, keywords and returns."""

import inspect

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import load_env_creator

import abreast
import seals
from abreast._simulation.accuracy import meets_bound
from mirror import compare_steps
from seals_suite import CLASSIC, DIAGNOSTIC, EVERY, ROBOTS, TABULAR

pytestmark = pytest.mark.filterwarnings("ignore:.*(precision lowered|out of date|share an object)")


def both(name, **keywords):
    return [gym.make(f"{suite}/{name}", **keywords) for suite in ("abreast-seals", "seals")]


def test_the_ids_are_those_of_seals():
    def names(suite):
        specs = [spec for spec in gym.registry.values() if spec.namespace == suite]
        return {spec.id.partition("/")[2] for spec in specs if "atari" not in spec.entry_point}

    assert names("abreast-seals") == names(seals.__name__) == set(EVERY)
    assert len(EVERY) == 26


@pytest.mark.parametrize("name", EVERY)
def test_spaces_and_time_limits_are_equal(name):
    ours, theirs = both(name)
    assert ours.observation_space == theirs.observation_space
    assert ours.action_space == theirs.action_space
    assert ours.spec.max_episode_steps == theirs.spec.max_episode_steps
    if name in DIAGNOSTIC:
        assert ours.unwrapped.state_space == theirs.unwrapped.state_space
    else:
        assert ours.metadata["render_fps"] == theirs.metadata["render_fps"]


OTHER_ARGUMENTS = [
    ("Branching-v0", {"branch_factor": 3, "length": 4}),
    ("Branching-v0", {"branch_factor": 1, "length": 2}),
    (
        "CliffWorld7x4XY-v0",
        {"width": 3, "height": 2, "fail_p": 0.1, "rew_cliff": -3, "rew_goal": 2},
    ),
    ("Random-v0", {"n_states": 40, "branch_factor": 9, "obs_dim": None, "generator_seed": 1}),
    ("Random-v0", {"random_obs": False, "obs_dim": None}),
    ("LargestSum-v0", {"length": 7}),
    ("NoisyObs-v0", {"size": 2, "noise_length": 3}),
    ("Parabola-v0", {"x_step": 0.3, "bounds": 2}),
    ("ProcGoal-v0", {"bounds": 3, "distance": 2}),
    ("Sort-v0", {"length": 2}),
]
VARIANTS = [(name, {}) for name in DIAGNOSTIC] + OTHER_ARGUMENTS


@pytest.mark.parametrize(("name", "keywords"), [one for one in VARIANTS if one[0] in TABULAR])
def test_matrices_are_equal(name, keywords):
    ours, theirs = (env.unwrapped for env in both(name, **keywords))
    fields = ["transition_matrix", "reward_matrix", "feature_matrix", "horizon", "state_dim"]
    fields += ["action_dim", "observation_matrix", "obs_dim", "obs_dtype", "reward_weights"]
    for field in filter(lambda field: hasattr(theirs, field), fields):
        one, other = np.asarray(getattr(ours, field)), np.asarray(getattr(theirs, field))
        assert one.dtype == other.dtype and np.array_equal(one, other), field
    # seals' InitShiftTest starts in state 1 while its initial_state_dist says 0.
    starts = np.eye(7)[1] if name == "InitShiftTest-v0" else theirs.initial_state_dist
    assert np.array_equal(ours.initial_state_dist, starts)


@pytest.mark.parametrize(("name", "keywords"), VARIANTS)
def test_diagnostics_play_the_same_episodes_from_the_same_seed(name, keywords):
    """So their returns under random play agree exactly."""
    ours, theirs = both(name, **keywords)
    ours.action_space.seed(0)
    for seed in range(3 if "100x20" in name else 25):
        np.testing.assert_equal(ours.reset(seed=seed), theirs.reset(seed=seed))
        over = False
        while not over:
            action = ours.action_space.sample()
            step = ours.step(action)
            np.testing.assert_equal(step, theirs.step(action))
            over = step[2] or step[3]


@pytest.mark.parametrize("name", DIAGNOSTIC)
def test_model_methods_agree_in_any_state(name):
    ours, theirs = (env.unwrapped for env in both(name))
    ours.state_space.seed(0)
    ours.action_space.seed(0)
    ours.np_random, theirs.np_random = np.random.default_rng(0), np.random.default_rng(0)
    for steps in range(120):
        state, action = ours.state_space.sample(), ours.action_space.sample()
        reached = ours.transition(state, action)
        assert np.array_equal(reached, theirs.transition(state, action))
        assert ours.reward(state, action, reached) == theirs.reward(state, action, reached)
        assert ours.terminal(state, steps) == theirs.terminal(state, steps)
        assert np.array_equal(ours.obs_from_state(state), theirs.obs_from_state(state))


def test_classes_take_seals_arguments_in_its_order():
    classes = [load_env_creator(gym.spec(f"seals/{name}").entry_point) for name in DIAGNOSTIC]
    classes = [getattr(one, "func", one) for one in classes]
    for module in (seals.base_envs, seals.util):
        own = [one for one in vars(module).values() if inspect.isclass(one)]
        classes += [one for one in own if one.__module__ == module.__name__]

    def described(cls):
        parameters = inspect.signature(cls.__init__).parameters.values()
        return [(p.name, p.kind, p.default) for p in parameters if p.name != "render_mode"]

    for theirs in classes:
        assert described(getattr(abreast.seals, theirs.__name__)) == described(theirs), theirs


def assert_robot_matches(name, count, precisions, **keywords):
    for precision, errors in compare_steps(f"seals/{name}", count, precisions, **keywords).items():
        assert {"qpos", "obs", "reward", "terminated", "x_velocity"} < errors.keys()
        missed = [key for key, each in errors.items() if not meets_bound(each, precision, False)]
        assert not missed, (precision, missed)


@pytest.mark.system
@pytest.mark.parametrize("name", ROBOTS)
def test_robots_step_alike_from_the_same_states(name):
    assert_robot_matches(name, 500, ["float32", "float64"])


TERMINATING = {"terminate_when_unhealthy": True, "healthy_reward": 3}
HIDDEN = {"exclude_current_positions_from_observation": True}
KEYWORDS = {
    "Ant-v1": {"use_contact_forces": True, "contact_force_range": (-3, 0.5), **TERMINATING},
    "HalfCheetah-v1": {"forward_reward_weight": 2, "ctrl_cost_weight": 1, **HIDDEN},
    "Hopper-v1": {"healthy_state_range": (-3, 3), "healthy_angle_range": (-1, 1), **TERMINATING},
    "Humanoid-v1": {"healthy_z_range": (1.1, 1.3), **TERMINATING, **HIDDEN},
    "Swimmer-v1": {"ctrl_cost_weight": 0.3, **HIDDEN},
    "Walker2d-v1": {"healthy_z_range": (1.1, 1.3), "forward_reward_weight": 2},
}


@pytest.mark.parametrize("name", ROBOTS)
def test_robots_keywords_act_alike(name):
    assert_robot_matches(name, 100, ["float64"], **KEYWORDS[name])


@pytest.mark.parametrize("name", ROBOTS)
def test_robots_start_alike_and_take_the_same_arguments(name):
    ours, theirs = (env.unwrapped for env in both(name))
    parameters = inspect.signature(type(theirs).__init__).parameters
    positional = list(inspect.signature(type(theirs).__base__).parameters)[:-1]
    assert list(getattr(abreast.seals, type(theirs).__name__)._positional) == positional
    spelt_out = type(ours)(*[parameters[key].default for key in positional])

    obs, info = ours.reset(seed=0)
    assert info == theirs.reset(seed=0)[1] == {}
    assert np.array_equal(spelt_out.reset(seed=0)[0], obs)
    theirs.set_state(ours.sim.qpos[0], ours.sim.qvel[0])
    np.testing.assert_allclose(obs, theirs._get_obs(), atol=1e-5)
    ours.action_space.seed(0)
    for _ in range(60):
        action = ours.action_space.sample()
        step = ours.step(action)
        np.testing.assert_equal(spelt_out.step(action), step)
    assert step[4].keys() == theirs.step(action)[4].keys() | {"diverged"}


@pytest.mark.parametrize("name", ROBOTS + CLASSIC)
def test_start_states_have_the_same_mean_and_spread(name):
    count, theirs = 400, gym.make(f"seals/{name}")
    ours = gym.make_vec(f"abreast-seals/{name}", count, num_threads=1).reset(seed=0)[0][:, :47]
    expected = np.array([theirs.reset(seed=seed)[0][:47] for seed in range(count)])
    error = expected.std(0) * np.sqrt(2 / count) + 1e-12
    assert (abs(ours.mean(0) - expected.mean(0)) <= 4.5 * error).all()
    assert (abs(ours.std(0) - expected.std(0)) <= 4.5 * error).all()


def assert_returns_agree(name, steps, episodes):
    theirs, count = gym.make(f"seals/{name}"), 8 * episodes
    theirs.action_space.seed(0)
    expected = []
    for seed in range(episodes):
        theirs.reset(seed=seed)
        expected.append(sum(theirs.step(theirs.action_space.sample())[1] for _ in range(steps)))
    envs = gym.make_vec(f"abreast-seals/{name}", count, num_threads=1)
    envs.action_space.seed(0)
    envs.reset(seed=0)
    returns = sum(envs.step(envs.action_space.sample())[1] for _ in range(steps))
    error = returns.std() * np.sqrt(1 / episodes + 1 / count)
    assert abs(returns.mean() - np.mean(expected)) <= 4 * error


@pytest.mark.parametrize("name", ROBOTS + CLASSIC)
def test_random_play_earns_the_same_at_first(name):
    assert_returns_agree(name, 50, 16)


@pytest.mark.system
@pytest.mark.parametrize("name", ROBOTS + CLASSIC)
def test_random_play_earns_the_same_over_whole_episodes(name):
    assert_returns_agree(name, gym.spec(f"seals/{name}").max_episode_steps, 12)


@pytest.mark.parametrize("keywords", [{}, {"goal_velocity": 0.03}])
def test_mountain_car_climbs_and_is_absorbed_alike(keywords):
    ours, theirs = both("MountainCar-v0", **keywords)
    for seed in range(4):
        ours.reset(seed=seed)
        obs, _ = theirs.reset(seed=seed)
        ours.unwrapped.state = theirs.unwrapped.state
        for _ in range(200):
            action = 2 if obs[1] >= 0 else 0
            obs, *rest, _ = theirs.step(action)
            step = ours.step(action)
            np.testing.assert_allclose(step[0], obs, rtol=1e-6, atol=1e-9)
            assert list(step[1:4]) == rest
        assert step[1] == 0 or keywords


@pytest.mark.parametrize("name", CLASSIC)
def test_classic_tasks_step_alike_from_the_same_states(name):
    rng, count, theirs = np.random.default_rng(0), 1000, gym.make(f"seals/{name}")
    if name == "CartPole-v0":
        states = rng.uniform(-1, 1, (count, 4)) * [3, 5, np.pi, 12]
        states[::2, 2:] /= 10
    else:
        states = rng.uniform([-1.2, -0.07], [0.6, 0.07], (count, 2))
    envs = gym.make_vec(f"abreast-seals/{name}", count, obs_dtype="float64", num_threads=1)
    envs.state = states
    actions = rng.integers(theirs.action_space.n, size=(2, count))
    steps = [envs.step(row) for row in actions]
    assert len(set(steps[1][1])) == 2
    for i, state in enumerate(states):
        theirs.reset()
        theirs.unwrapped.state = state
        for action, (obs, reward, *_) in zip(actions[:, i], steps, strict=True):
            assert theirs.step(action)[1] == reward[i]
            np.testing.assert_allclose(obs[i], theirs.unwrapped.state, rtol=1e-12, atol=1e-12)
