"""How well a policy does without exploration, over one whole episode of each robot."""

from __future__ import annotations

import contextlib
import os
from collections import defaultdict
from typing import Any

import numpy as np

from abreast._base import arguments
from abreast._policies import Policy, meaning
from abreast._policies.acting import keywords_for
from abreast._training.gait import gait_table
from abreast._training.playback import tracking_figures
from abreast._training.rollout import rollout
from abreast._training.source import Source, episode_limit

_STEPS_AT_ONCE = 50
_EPISODES = 256


def evaluate(
    what: Any,
    policy: Policy | str | os.PathLike[str],
    *,
    episodes: int | None = None,
    seed: int = 0,
    num_threads: int | None = None,
    in_mujoco: bool = False,
) -> dict[str, Any]:
    """Runs a policy without exploration, for one episode of each of a batch of robots.

    Args:
        what: A task as `abreast.train` takes it. A vector environment is reset and used as it is,
            unless `episodes` asks for another size. Then a new one is made with the same
            keywords, and so without what `set_param` has changed.
        policy: A `Policy`, or the path of its file.
        episodes: By default 256, or the size of the vector environment.
        in_mujoco: Whether a gait or a clip is judged in real MuJoCo, through `Controller`.

    Returns:
        `episodes`, `mean_return`, `std_return`, `mean_length`, and `terminated`, the share of
        episodes that ended in a fall. The dicts `rewards` and `metrics` have the mean of each
        reward term and each other info over all steps, and `final_metrics` over the last steps.
        For locomotion, `gait` has the gait table, which docs/gaits.md describes. For a motion
        clip, `tracking` has `reached_end`, `joint_error`, and with `in_mujoco` also `mujoco`.
    """
    name = "the policy" if isinstance(policy, Policy) else policy
    policy, source = as_policy(policy), Source(what, num_threads)
    if episodes is not None:
        episodes = arguments.whole_number("episodes", episodes, 1)
    file = source.task_file()
    if in_mujoco and file is None and source.name != "Tracking":
        raise ValueError("only locomotion and motion clips can be evaluated in MuJoCo")
    with contextlib.ExitStack() as stack:
        envs = source.given
        if envs is None or episodes not in (None, envs.num_envs):
            envs = source.make(episodes or _EPISODES, **({} if envs else keywords_for(policy)))
            stack.callback(envs.close)
        meaning.require_fit(policy, envs, name)
        figures = run_episodes(envs, policy, seed)
        if source.name == "Tracking":
            figures["tracking"] = tracking_figures(envs._own_terms, policy, figures, in_mujoco)
    if file is not None:
        figures["gait"] = gait_table(source, file, policy, in_mujoco)
    return figures


def as_policy(policy: Any) -> Policy:
    if isinstance(policy, str | os.PathLike):
        return Policy.load(policy)
    if not isinstance(policy, Policy):
        raise ValueError(f"expected an abreast.Policy or its file, got {type(policy).__name__}")
    return policy


def run_episodes(envs: Any, policy: Policy, seed: int) -> dict[str, Any]:
    envs.reset(seed=seed)
    running, hidden = np.ones(envs.num_envs, bool), None
    returns, lengths, terminated = np.zeros((3, envs.num_envs))
    sums: dict[str, float] = defaultdict(float)
    finals: dict[str, float] = defaultdict(float)
    left = episode_limit(envs)
    while running.any():
        steps = min(left, _STEPS_AT_ONCE)
        batch = rollout(envs, policy, steps, deterministic=True, memory=hidden)
        hidden = batch.memory[-1] if "memory" in batch else None
        ended = batch.terminated | batch.truncated
        left -= steps
        ended[-1] |= left == 0
        counts = running & (np.cumsum(ended, axis=0) == ended)  # no earlier step was an end
        returns += (batch.reward * counts).sum(0)
        lengths += counts.sum(0)
        terminated += (batch.terminated & counts).sum(0)
        for name, values in batch.info.items():
            if values.ndim == 2:
                sums[name] += float(values[counts].sum())
                finals[name] += float(values[counts & ended].sum())
        running &= ~ended.any(0)
    means = {name: total / float(lengths.sum()) for name, total in sums.items()}
    metrics = {name: mean for name, mean in means.items() if not name.startswith("reward_")}
    return {
        "episodes": envs.num_envs,
        "mean_return": float(returns.mean()),
        "std_return": float(returns.std()),
        "mean_length": float(lengths.mean()),
        "terminated": float(terminated.mean()),
        "rewards": {k.removeprefix("reward_"): v for k, v in means.items() if k not in metrics},
        "metrics": metrics,
        "final_metrics": {name: finals[name] / envs.num_envs for name in metrics},
    }
