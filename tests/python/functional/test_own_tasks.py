"""A user's subclass of Env, and the example that plans with one."""

import copy
import runpy
import threading
from pathlib import Path

import numpy as np
import pytest

import abreast
from abreast.functional import QP, Env, State
from robot_files import GYMNASIUM
from states import assert_same_states, random_actions

EXAMPLE = Path(__file__).parents[3] / "examples/pendulum_mpc.py"


class Hopper(Env):
    """It has contacts, noise in each step, and a metric that reset leaves out."""

    def __init__(self, **options):
        super().__init__(abreast.Model.load(GYMNASIUM / "hopper.xml"), **options)

    def reset(self, rng):
        random = self.random(rng)
        qp = QP(self.model.qpos0 + random.uniform(-0.01, 0.01, 6), random.normal(0, 0.1, 6))
        return State(rng=rng, qp=qp, obs=self.observe(self.simulator(qp)))

    def step(self, state, action):
        sim = self.simulator(state.qp)
        sim.ctrl = action
        sim.xfrc_applied[:, 1, 0] += self.random(state.rng).normal()
        sim.step(8)
        return state.replace(
            qp=QP(sim.qpos, sim.qvel),
            obs=self.observe(sim),
            reward=1,
            done=np.abs(sim.qpos[:, 2]) > 0.2,
            metrics={"speed": sim.qvel[:, 0]},
        )

    def observe(self, sim):
        return {"foot": sim.xpos[:, -1], "qvel": sim.qvel}


def test_a_state_has_one_future_however_it_is_stored_batched_or_stepped():
    env = Hopper(batch_size=5, episode_length=7)
    state, actions = env.reset(0), random_actions(env, 20, 5)
    future = env.rollout(state, actions)
    assert (future.shape, env.observation_size, env.action_size) == ((20, 5), 9, 3)
    assert_same_states(copy.deepcopy(env).rollout(state, actions), future)
    assert_same_states(env.rollout(state[2], actions[:, 2]), future[:, 2])
    assert_same_states(env.rollout(state[2].tile(3), actions[:, [2] * 3]), future[:, [2] * 3])
    assert_same_states(env.step(future[:-1], actions[1:]), future[1:])
    assert_same_states(Hopper().reset(0), state[0])


def test_episodes_end_either_way_and_start_afresh():
    env = Hopper(batch_size=20, episode_length=7)
    states = env.rollout(env.reset(0), random_actions(env, 30, 20))
    done, truncated = states.done, states.info["truncated"]
    fell = np.abs(states.qp.qpos[..., 2]) > 0.2
    assert fell.any() and truncated.any()
    assert np.array_equal(truncated, (states.steps == 7) & ~fell)
    assert np.array_equal(done, fell | truncated)
    starts = states[1:][done[:-1]]
    assert not (starts.steps.any() or starts.reward.any() or starts.metrics["speed"].any())
    assert len(np.unique(starts.qp.qpos, axis=0)) == len(starts)


def test_repeats_add_rewards_and_stop_at_the_end():
    once, thrice = (Hopper(batch_size=200, action_repeat=repeat) for repeat in (1, 3))
    state = once.rollout(once.reset(0), random_actions(once, 3, 200))[-1]
    state = state[~state.done]
    action = np.ones((len(state), 3))
    single = once.rollout(state, [action] * 3)
    last = np.where(single.done.any(axis=0), single.done.argmax(axis=0), 2)
    repeated = thrice.step(state, action)
    assert set(last) == {0, 1, 2} and np.array_equal(repeated.reward, last + 1)
    assert np.array_equal(repeated.qp.qpos, single[last, np.arange(len(state))].qp.qpos)
    assert np.array_equal(repeated.steps, state.steps + 1)


def test_a_diverged_robot_alone_is_truncated():
    env = Hopper(batch_size=2)
    state, action = env.reset(0), np.zeros((2, 3))
    after = env.step(state.replace(qp=state.qp.replace(qvel=state.qp.qvel * [[1], [1e30]])), action)
    assert after.info["diverged"].tolist() == after.info["truncated"].tolist() == [False, True]
    assert after.reward.tolist() == [1, 0] and after.done[1]
    assert_same_states(after[0], env.step(state, action)[0])


def test_super_reaches_the_bare_step():
    class Generous(Hopper):
        def step(self, state, action):
            state = super().step(state, action)
            return state.replace(reward=2 * state.reward)

    env = Generous(action_repeat=2)
    state = env.step(env.reset(0), np.zeros(3))
    assert (state.reward, state.steps) == (4, 1)


def test_a_task_written_as_for_brax_has_positional_fields_and_one_batch_size():
    class Fixed(Hopper):
        def reset(self, rng):
            qp = QP(np.tile(self.model.qpos0, (self.batch_size, 1)), np.zeros((self.batch_size, 6)))
            reward, done, steps = np.zeros((3, self.batch_size))
            return State(rng, qp, {"goal": 2}, qp.qpos[:, 1:], reward, done, steps, {"speed": 3})

    env = Fixed(batch_size=4)
    state = env.reset(0)
    assert env.observation_size == 5 and state.obs.shape == (4, 5)
    assert (state[0].info["goal"], state[0].metrics["speed"]) == (2, 3)
    with pytest.raises(ValueError, match="needs obs"):
        State(state.rng, state.qp)


def test_a_state_can_be_made_from_a_seed_outside_any_wrapping():
    state = Hopper(batch_size=3).reset(0)
    made = State(7, state.qp, obs=state.obs)
    assert made.shape == (3,) and np.array_equal(made.rng, state[0].tile(3, seed=7).rng)
    assert State(np.int64(7), state[0].qp, obs=0).shape == ()


def test_draws_have_their_distributions_and_never_repeat():
    random = Env.random(Hopper(batch_size=2000).reset(0).rng)
    uniform, normal = random.uniform([0, 2], [1, 6]), random.normal(1, 3, (5, 2))
    assert uniform.shape == (2000, 2) and normal.shape == (2000, 5, 2)
    assert uniform.mean(axis=0) == pytest.approx([0.5, 4], abs=0.1) and uniform[:, 1].min() >= 2
    assert (normal.mean(), normal.std()) == pytest.approx((1, 3), abs=0.1)
    assert len(np.unique([uniform[:, 0], random.uniform()])) == 4000


def test_mistakes_are_named():
    class Forgetful(Hopper):
        def step(self, state, action):
            pass

    class Growing(Hopper):
        def step(self, state, action):
            return state.replace(obs={"foot": action[:, :1]})

    env = Hopper(batch_size=2)
    state, action = env.reset(0), np.zeros((2, 3))
    half_done = state.replace(done=[True, False])
    for call, message in [
        (lambda: env.step(state, action[0]), r"\(2, 3\), not \(3,\)"),
        (lambda: env.step(state, action + np.nan), "environment 0 is nan at index 0"),
        (lambda: Forgetful().step(state, action), "step must return a State .* not NoneType"),
        (lambda: Growing().step(half_done, action), r"obs\['foot'\] must keep one shape"),
        (lambda: env.simulator(state[0].qp), "one batch axis"),
        (lambda: Hopper(action_repeat=0), "action_repeat"),
        (lambda: Hopper(precision="half"), "precision"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def test_a_second_thread_gets_an_error():
    errors = []

    class Shared(Hopper):
        def step(self, state, action):
            thread = threading.Thread(target=intrude)
            thread.start()
            thread.join()
            return state

    def intrude():
        with pytest.raises(RuntimeError, match="another thread") as caught:
            env.reset(0)
        errors.append(caught)

    env = Shared()
    env.step(env.reset(0), np.zeros(3))
    assert errors


def test_the_example_swings_the_pendulum_up_and_holds_it():
    example = runpy.run_path(str(EXAMPLE))
    tilts = [example["tilt"](state.qp) for state in example["control"]()]
    assert tilts[0] > 3 and max(tilts[-10:]) < 0.1
