"""Each check of abreast.testing passes a sound environment and finds the fault that it is for."""

import itertools

import gymnasium as gym
import numpy as np
import pytest

from abreast import seals, testing


class Walk(seals.ResettableMDP):
    def __init__(self):
        super().__init__()
        self.state_space = gym.spaces.Box(-99, 99, (1,))
        self.action_space = gym.spaces.Discrete(2)

    def initial_state(self):
        return self.np_random.random(1, np.float32)

    def transition(self, state, action):
        return state + np.float32(action + self.np_random.random())

    def reward(self, state, action, new_state):
        return float(new_state[0])

    def terminal(self, state, n_actions_taken):
        return n_actions_taken >= 6


def with_step(change):
    return {"step": lambda self, action: change(*Walk.step(self, action))}


def in_place(self, state, action):
    state += 1
    return state


def keeps_counting(self, *, seed=None, options=None):
    steps = self._n_actions_taken or 0
    result = Walk.reset(self, seed=seed)
    self._n_actions_taken = steps % 6
    return result


TICKS = itertools.count()
UNSEEDED = {"initial_state": lambda self: np.float32([next(TICKS) % 89])}
CONSTANT = {"initial_state": lambda self: np.float32([0]), "transition": lambda self, s, a: s}
FAULTS = [
    (testing.check_seeding, UNSEEDED, "same seed"),
    (testing.check_seeding, CONSTANT, "deterministic=True"),
    (lambda env: testing.check_seeding(env, deterministic=True), {}, "not deterministic"),
    (testing.check_rollout_schema, with_step(lambda o, *r: (o.astype(float), *r)), "dtype float64"),
    (testing.check_rollout_schema, with_step(lambda o, *r: (o + 999, *r)), "not in Box"),
    (testing.check_rollout_schema, with_step(lambda o, r, *rest: (o, np.nan, *rest)), "reward"),
    (
        testing.check_rollout_schema,
        with_step(lambda o, r, e, *rest: (o, r, 0, *rest)),
        "not a bool",
    ),
    (testing.check_rollout_schema, with_step(lambda *step: step[:4]), "step must return"),
    (lambda env: testing.check_rollout_schema(env, max_steps=5), {}, "did not end"),
    (
        testing.check_step_before_reset,
        {"_cur_state": np.float32([0]), "_n_actions_taken": 0},
        "before any reset",
    ),
    (testing.check_fixed_horizon, {"terminal": lambda self, s, n: s[0] > 5}, "episode"),
    (testing.check_fixed_horizon, {"reset": keeps_counting}, "mid-episode, had 3 steps, not 6"),
    (lambda env: testing.check_fixed_horizon(env, 7), {}, "6 steps, not 7"),
    (testing.check_model_methods, {"transition": in_place}, "transition changed"),
    (testing.check_model_methods, UNSEEDED, "initial_state gave"),
    (testing.check_model_methods, with_step(lambda o, r, *rest: (o, r + 1, *rest)), "reward gave"),
    (testing.check_model_methods, {"terminal": lambda self, s, n: 0}, "not a bool"),
]


@pytest.mark.parametrize("name", testing.__all__)
def test_a_sound_environment_passes_and_a_batch_is_refused(name):
    assert getattr(testing, name)(Walk()) == (6 if name == "check_fixed_horizon" else None)
    with pytest.raises(ValueError, match="SyncVectorEnv"):
        getattr(testing, name)(gym.vector.SyncVectorEnv([Walk]))


@pytest.mark.parametrize(("check", "members", "message"), FAULTS)
def test_a_fault_is_found_and_named(check, members, message):
    with pytest.raises(AssertionError, match=message):
        check(type("Faulty", (Walk,), members)())


def test_gymnasiums_own_environments_can_be_checked():
    for name in ("CartPole-v1", "Blackjack-v1", "Pendulum-v1"):
        testing.check_seeding(gym.make(name))
        testing.check_rollout_schema(gym.make(name))
    with pytest.raises(AssertionError, match="episode"):
        testing.check_fixed_horizon(gym.make("CartPole-v1"))
    with pytest.raises(AssertionError, match="lacks"):
        testing.check_model_methods(gym.make("CartPole-v1"))
