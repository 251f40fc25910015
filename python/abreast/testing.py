"""Checks to run on a Gymnasium environment of your own, from any test framework or from none.

Each raises AssertionError with the cause. Each uses up the environment's episode and reseeds it,
and plays the same random actions every time.
"""

from __future__ import annotations

import copy
import itertools
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

import gymnasium as gym
import numpy as np

from abreast._base.arguments import whole_number

__all__ = [
    "check_fixed_horizon",
    "check_model_methods",
    "check_rollout_schema",
    "check_seeding",
    "check_step_before_reset",
]

_T = TypeVar("_T")
_STEP_PARTS = ("observation", "reward", "terminated", "truncated", "info")
_MODEL_METHODS = ("initial_state", "transition", "reward", "terminal", "obs_from_state")


def check_seeding(
    env: gym.Env[Any, Any], *, deterministic: bool = False, steps: int = 10, seeds: int = 100
) -> None:
    """A seed decides an episode and the next, whatever came before.

    Some of `seeds` seeds must also give other observations, unless `deterministic`: then none may.
    """
    whole_number("steps", steps, 1)

    def play(seed: int | None, action_seed: int) -> list[Any]:
        start = copy.deepcopy(env.reset(seed=seed))
        return [start, *map(copy.deepcopy, _episode(env, action_seed, steps))]

    _require_single(env)
    first = [play(0, 0), play(None, 1)]
    play(1, 2)
    _expect(_same(first[0], play(0, 0)), "the same seed and actions gave another episode")
    _expect(_same(first[1], play(None, 1)), "a seed does not decide the episode after its own")

    def seen(seed: int, action_seed: int) -> list[Any]:
        return [result[0] for result in play(seed, action_seed)]

    # Chance may lie behind one action only, so each pair of seeds has actions of its own.
    pairs = range(whole_number("seeds", seeds, 2) - 1)
    varies = any(not _same(seen(seed, seed), seen(seed + 1, seed)) for seed in pairs)
    if deterministic:
        _expect(not varies, "two seeds gave different observations, so it is not deterministic")
    else:
        _expect(varies, f"{seeds} seeds gave the same observations: is it deterministic=True?")


def check_rollout_schema(
    env: gym.Env[Any, Any],
    *,
    max_steps: int = 10_000,
    must_end: bool = True,
    steps_after_end: int = 0,
) -> None:
    """Over one episode, results have the right types, and observations lie in their space.

    `steps_after_end` more steps are checked, for an environment that is meant to allow them.
    """
    _require_single(env)
    start: Any = env.reset(seed=0)
    _expect(isinstance(start, tuple) and len(start) == 2, "reset must return (observation, info)")
    _expect_member("reset's observation", start[0], env.observation_space)
    _expect(isinstance(start[1], dict), f"reset's info is {start[1]!r}, not a dict")
    ended = False
    for count, step in enumerate(_episode(env, 0, whole_number("max_steps", max_steps, 1)), 1):
        _check_step(env, step, f"step {count}")
        ended = step[2] or step[3]
    _expect(ended or not must_end, f"the episode did not end within {max_steps} steps")
    for action in itertools.islice(_actions(env, 1), steps_after_end if ended else 0):
        _check_step(env, env.step(action), "a step after the end")


def check_step_before_reset(env: gym.Env[Any, Any]) -> None:
    """An environment that was never reset refuses to step.

    `gym.make` adds a wrapper that sees to it, so pass `env.unwrapped` to check your own class.
    """
    _require_single(env)
    action = next(_actions(env, 0))
    try:
        env.step(action)
    except Exception:
        return
    raise AssertionError("step() worked before any reset()")


def check_fixed_horizon(
    env: gym.Env[Any, Any],
    horizon: int | None = None,
    *,
    episodes: int = 10,
    max_steps: int = 200_000,
) -> int:
    """Every episode has the same length, also after a reset in mid-episode. Returns that length.

    Actions are random, so an early end that takes skill to reach goes unseen.
    """
    _require_single(env)
    limit = max_steps if horizon is None else whole_number("horizon", horizon, 1)
    for episode in range(whole_number("episodes", episodes, 2)):
        interrupted = episode % 2 == 1
        if interrupted and horizon is not None:
            env.reset()
            for _ in _episode(env, episodes + episode, horizon // 2):
                pass
        env.reset(seed=0 if episode == 0 else None)
        ends = [step[2] or step[3] for step in _episode(env, episode, limit)]
        name = f"episode {episode}" + (", after a reset in mid-episode," if interrupted else "")
        _expect(any(ends), f"{name} did not end within {limit} steps")
        limit = horizon = horizon or len(ends)
        _expect(len(ends) == horizon, f"{name} had {len(ends)} steps, not {horizon}")
    return limit


def check_model_methods(env: gym.Env[Any, Any], *, episodes: int = 5, steps: int = 20) -> None:
    """A ResettablePOMDP's model methods say what `reset` and `step` do, and change nothing.

    They must keep to their spaces and types, and draw only from `np_random`.
    """
    _require_single(env)
    model: Any = env
    while not all(hasattr(model, name) for name in (*_MODEL_METHODS, "state_space")):
        _expect(isinstance(model, gym.Wrapper), f"{env} lacks state_space or a model method")
        model = model.env

    def ask(method: str, *arguments: Any) -> Any:
        before = copy.deepcopy((arguments, model.state, model.n_actions_taken))
        answer = getattr(model, method)(*arguments)
        unchanged = _same(before, (arguments, model.state, model.n_actions_taken))
        _expect(unchanged, f"{method} changed its arguments or the episode in progress")
        return copy.deepcopy(answer)

    def foresee(question: Callable[..., _T], *arguments: Any) -> _T:
        """Puts the random numbers back, for the environment to draw again."""
        generator = model.np_random.bit_generator
        saved = generator.state
        answer = question(*arguments)
        generator.state = saved
        return answer

    def observe(method: str, state: Any) -> Any:
        _expect_member(f"{method}'s state", state, model.state_space)
        obs = ask("obs_from_state", state)
        _expect_member("obs_from_state's observation", obs, model.observation_space)
        return obs

    def expect_reset() -> dict[str, Any]:
        state = ask("initial_state")
        return {"initial_state": state, "obs_from_state": observe("initial_state", state)}

    def expect_step(action: Any) -> dict[str, Any]:
        state = ask("transition", copy.deepcopy(model.state), action)
        obs = observe("transition", state)
        reward = ask("reward", copy.deepcopy(model.state), action, state)
        _expect(_is_reward(reward), f"reward gave {reward!r}, not a finite number")
        terminal = ask("terminal", state, model.n_actions_taken + 1)
        _expect(_is_flag(terminal), f"terminal gave {terminal!r}, not a bool")
        return {"transition": state, "obs_from_state": obs, "reward": reward, "terminal": terminal}

    def compare(call: str, expected: dict[str, Any], *results: Any) -> None:
        for (method, value), result in zip(expected.items(), results, strict=True):
            _expect(_same(value, result), f"{method} gave {value!r}, but {call} gave {result!r}")

    model.reset(seed=0)
    for episode in range(whole_number("episodes", episodes, 1)):
        expected = foresee(expect_reset)
        obs, _ = model.reset()
        compare("reset", expected, model.state, obs)
        for action in itertools.islice(_actions(model, episode), whole_number("steps", steps, 1)):
            expected = foresee(expect_step, action)
            obs, reward, terminated, truncated, _ = model.step(action)
            compare("step", expected, model.state, obs, reward, terminated)
            if terminated or truncated:
                break


def _expect(holds: Any, fault: str) -> None:
    # Not an assert statement, which python -O would drop.
    if not holds:
        raise AssertionError(fault)


def _require_single(env: Any) -> None:
    if not isinstance(env, gym.Env):
        raise ValueError(f"expected one gymnasium.Env, not {type(env).__name__}")


def _actions(env: gym.Env[Any, Any], seed: int) -> Iterator[Any]:
    space = copy.deepcopy(env.action_space)
    space.seed(seed)
    while True:
        yield space.sample()


def _episode(env: gym.Env[Any, Any], action_seed: int, most: int) -> Iterator[Any]:
    for action in itertools.islice(_actions(env, action_seed), most):
        step: Any = env.step(action)
        is_step = isinstance(step, tuple) and len(step) == len(_STEP_PARTS)
        _expect(is_step, f"step must return ({', '.join(_STEP_PARTS)})")
        yield step
        if step[2] or step[3]:
            return


def _check_step(env: gym.Env[Any, Any], step: Any, when: str) -> None:
    obs, reward, terminated, truncated, info = step
    _expect_member(f"{when}: the observation", obs, env.observation_space)
    _expect(_is_reward(reward), f"{when}: the reward is {reward!r}, not a finite number")
    _expect(_is_flag(terminated), f"{when}: terminated is {terminated!r}, not a bool")
    _expect(_is_flag(truncated), f"{when}: truncated is {truncated!r}, not a bool")
    _expect(isinstance(info, dict), f"{when}: the info is {info!r}, not a dict")


def _expect_member(name: str, value: Any, space: gym.Space[Any]) -> None:
    if isinstance(space, gym.spaces.Box):
        dtype = getattr(value, "dtype", type(value))
        _expect(dtype == space.dtype, f"{name} has dtype {dtype}, but its space has {space.dtype}")
    if value not in space:
        raise AssertionError(f"{name} is {value!r}, which is not in {space}")


def _is_reward(value: Any) -> bool:
    is_number = isinstance(value, int | float | np.integer | np.floating)
    return is_number and not _is_flag(value) and bool(np.isfinite(value))


def _is_flag(value: Any) -> bool:
    return isinstance(value, bool | np.bool_)


def _same(one: Any, other: Any) -> bool:
    if isinstance(one, Mapping) and isinstance(other, Mapping):
        return one.keys() == other.keys() and all(_same(one[key], other[key]) for key in one)
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return len(one) == len(other) and all(map(_same, one, other))
    floats = all(np.asarray(value).dtype.kind == "f" for value in (one, other))
    return np.array_equal(one, other, equal_nan=floats)
