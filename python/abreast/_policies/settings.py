"""What a policy file records of the environment that the policy was trained in."""

from __future__ import annotations

import json
import warnings
from typing import Any

import gymnasium as gym
import numpy as np

from abreast import _core
from abreast._structured.layout import Layout
from abreast._tasks.base import NativeTask
from abreast._tasks.own.environment import TaskOfTerms
from abreast._tasks.own.task import ID as TASK_ID

# Wrappers that pass on every value of the observation and of an action within the bounds.
_HARMLESS = frozenset(
    [
        "Autoreset",
        "ClipAction",
        "ClipReward",
        "DictInfoToList",
        "FlattenObservation",
        "HumanRendering",
        "JaxToNumpy",
        "NormalizeReward",
        "NumpyToTorch",
        "OrderEnforcing",
        "PassiveEnvChecker",
        "RecordEpisodeStatistics",
        "RecordLog",
        "RecordVideo",
        "RenderCollection",
        "TimeLimit",
        "TransformReward",
        "Monitor",
    ]
)


def spaces_of(env: Any) -> tuple[gym.Space[Any], gym.Space[Any]]:
    """The observation and action spaces of one environment."""
    for prefix in ("single_", ""):
        if hasattr(env, prefix + "observation_space") and hasattr(env, prefix + "action_space"):
            return getattr(env, prefix + "observation_space"), getattr(env, prefix + "action_space")
    raise ValueError(f"expected a Gymnasium Env or VectorEnv, got {type(env).__name__}")


def settings_of(env: Any, replaced: Any = None) -> _core.PolicySettings:
    """`replaced` is an observation wrapper in `env` whose work the policy itself does."""
    observation_space, action_space = spaces_of(env)
    if not isinstance(action_space, gym.spaces.Box):
        raise ValueError(f"a policy's action space must be a Box, not {action_space}")
    core, layers = unwrap(env)
    wrappers = [type(layer).__name__ for layer in layers if layer is not replaced]
    if replaced is not None:
        observation_space = spaces_of(replaced.env)[0]
    ours = isinstance(core, NativeTask)
    layout = core.layout if ours and not wrappers else Layout(observation_space)
    layout.to_json()  # Refuses keys that a file cannot hold.
    settings = _core.PolicySettings(layout._native, Layout(action_space)._native)
    settings.python_stages = [f"the wrapper {name}" for name in wrappers]
    spec = getattr(core, "spec", None)
    settings.task = getattr(spec, "id", "")
    period = getattr(core, "dt", 0.0)
    settings.period = float(period) if isinstance(period, float | np.floating) else 0.0
    if ours:
        _describe_native(core, settings)
    return settings


def check_for_robot(policy: _core.Policy, simulation_only: bool) -> None:
    """Refuses a policy for a robot's controller that the controller could not run."""
    stages = " and ".join(policy.simulation_only_stages())
    # A task of the user's own need not be meant for a robot at all.
    if not stages or policy.settings().control is None or policy.settings().task == TASK_ID:
        return
    cause = f"this policy needs {stages}, which a robot's controller lacks"
    if not simulation_only:
        raise ValueError(
            f"{cause}: train an actor without that, or pass simulation_only=True to run the "
            "policy only in simulation"
        )
    warnings.warn(f"{cause}, so it runs only in simulation", stacklevel=2)


def unwrap(env: Any) -> tuple[Any, list[Any]]:
    """The innermost environment, and the wrappers that may change observations or actions."""
    wrappers = []
    while isinstance(env, gym.Wrapper | gym.vector.VectorWrapper | gym.vector.SyncVectorEnv):
        if isinstance(env, gym.vector.SyncVectorEnv):
            env = env.envs[0]
            continue
        if type(env).__name__ not in _HARMLESS and not isinstance(
            env, gym.RewardWrapper | gym.vector.VectorRewardWrapper
        ):
            wrappers.append(env)
        env = env.env
    return env, wrappers


def _describe_native(env: NativeTask, settings: _core.PolicySettings) -> None:
    recipe = env._recipe
    model = recipe["model"]
    settings.task = settings.task or f"abreast/{recipe['task']}"
    settings.joint_names, settings.actuator_names = model.joint_names, model.actuator_names
    settings.action_repeat = recipe["action_repeat"]
    env._opened().describe_actor(settings)
    if isinstance(recipe["settings"], str):
        names = [joint["name"] for joint in json.loads(settings.control or "")["joints"]]
        settings.joint_names = settings.actuator_names = names
    if isinstance(env, TaskOfTerms) and env._terms is not None:
        own = [f.name for f in env._terms.in_python if f.kind == "observations"]
        settings.python_stages = [*(f"the Python term '{n}'" for n in own), *settings.python_stages]
