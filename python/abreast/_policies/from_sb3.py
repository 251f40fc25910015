"""A Stable-Baselines3 model, with its VecNormalize, as a policy."""

from __future__ import annotations

from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import NDArray
from stable_baselines3.common import vec_env
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm

from abreast import _core
from abreast._policies import comparing, settings, tracing
from abreast._policies.from_torch import TracedNetwork
from abreast._policies.idle_wrappers import is_idle
from abreast._structured.layout import Layout
from abreast._structured.moments import RunningMoments
from abreast.adapters._sb3 import SB3VecEnv

if TYPE_CHECKING:
    from abreast._policies.policy import Policy

# A policy clips every channel, and VecNormalize only those of its keys. So the others are divided
# by this, which keeps them from the clip, and the network multiplies by it again. Both are exact.
_UNCLIPPED = 2.0**20
_CRITIC = "critic_obs"


def convert(
    cls: type[Policy], model: Any, env: Any, normalize: Any, simulation_only: bool
) -> Policy:
    if not isinstance(model, BaseAlgorithm):
        raise ValueError(f"expected a Stable-Baselines3 model, got {type(model).__name__}")
    env, normalize = _environment(model, env, normalize)
    observation_space, action_space = settings.spaces_of(env)
    if not isinstance(action_space, spaces.Box) or action_space != model.action_space:
        raise ValueError(
            f"the model's action space, {model.action_space}, must be a Box, and the environment's"
        )
    columns = _Columns(model.observation_space, Layout(observation_space))
    moments, scale = _moments(normalize, columns)

    def act(rows: torch.Tensor) -> Any:
        observation = columns.split(rows * torch.as_tensor(scale).to(rows))
        # Random, so that the trace shows whether the action depends on it.
        for key in columns.unseen:
            observation[key] = torch.randn(1, *columns.shapes[key], device=rows.device)
        return model.policy._predict(observation, deterministic=True)

    try:
        layers = TracedNetwork(act, Layout(np.zeros(columns.size)), owner=model.policy).layers
    except ValueError as error:
        if columns.unseen and tracing.RANDOM in str(error):
            raise ValueError(f"the actor reads {_CRITIC}, which only a critic may") from None
        raise
    if (squash := model.policy.squash_output) and layers.pop().kind != "tanh":
        raise ValueError("the model rescales its actions, but its network does not end in tanh")
    has_spread = isinstance(model, OnPolicyAlgorithm) and not model.use_sde
    policy = cls._from_layers(
        layers,
        env,
        normalizer=moments,
        observation_clip=None if moments is None else normalize.clip_obs,
        epsilon=1e-8 if moments is None else normalize.epsilon,
        log_std=model.policy.log_std if has_spread else None,
        squash=squash,
        simulation_only=simulation_only,
    )
    _check(policy, model, normalize, columns, scale)
    return policy._with_training({"algorithm": type(model).__name__, "steps": model.num_timesteps})


class _Columns:
    """Where each of the model's keys lies in a flat observation. A lone Box has the key None."""

    def __init__(self, space: Any, layout: Layout) -> None:
        boxes: dict[Any, Any]
        boxes = dict(space.items()) if isinstance(space, spaces.Dict) else {None: space}
        for key, box in boxes.items():
            if not isinstance(box, spaces.Box | spaces.MultiBinary):
                raise ValueError(f"a policy cannot encode the observation {key or ''} {box}")
        self.size, self.shapes = layout.size, {key: box.shape for key, box in boxes.items()}
        self.columns: dict[Any, NDArray[np.intp]] = {None: np.arange(layout.size)}
        prefix = ("obs",) if _CRITIC in boxes and (_CRITIC,) not in layout.paths else ()
        if None not in boxes:
            ends = np.cumsum([leaf.size for leaf in layout._leaves])
            keys = ["/".join(map(str, prefix + path)) for path in layout.paths]
            self.columns = dict(zip(keys, np.split(np.arange(layout.size), ends[:-1]), strict=True))
        self.unseen = [_CRITIC] if prefix else []
        own = {key: int(np.prod(self.shapes[key])) for key in boxes if key not in self.unseen}
        if own != (given := {key: len(columns) for key, columns in self.columns.items()}):
            raise ValueError(
                f"the model observes {own.get(None, own)} values, "
                f"but the environment gives {given.get(None, given)}"
            )

    def split(self, rows: Any) -> Any:
        parts = {
            key: rows[:, columns].reshape(-1, *self.shapes[key])
            for key, columns in self.columns.items()
        }
        return parts.get(None, parts)


def _environment(model: Any, env: Any, normalize: Any) -> tuple[Any, Any]:
    """The Gymnasium environment, or else something with its spaces, and the VecNormalize."""
    env = model.get_env() if env is None else env
    found = None
    while isinstance(env, vec_env.VecEnvWrapper):
        if isinstance(env, vec_env.VecNormalize) and (found is None or not found.norm_obs):
            found = env
        elif not is_idle(env):
            raise ValueError(
                f"a policy cannot do the work of the wrapper {type(env).__name__}; if that changes "
                "neither observations nor actions, pass the environment inside it as env="
            )
        env = env.venv
    if normalize is None:
        normalize = model.get_vec_normalize_env() if found is None else found
    elif not isinstance(normalize, vec_env.VecNormalize):
        raise ValueError("vec_normalize must be a VecNormalize, such as VecNormalize.load gives")
    # An on-policy model keeps this, also in its file, only under a VecNormalize.
    was_normalized = isinstance(model, OnPolicyAlgorithm) and model._last_original_obs is not None
    if was_normalized and normalize is None:
        raise ValueError("the model was trained under a VecNormalize: pass it as vec_normalize=")
    if isinstance(env, SB3VecEnv):
        return env.envs, normalize
    if isinstance(env, vec_env.DummyVecEnv):
        return env.envs[0], normalize
    only_spaces = SimpleNamespace(
        observation_space=model.observation_space, action_space=model.action_space
    )
    return only_spaces if env is None else env, normalize


def _moments(normalize: Any, columns: _Columns) -> tuple[RunningMoments | None, NDArray[Any]]:
    """The normaliser, and what the network must multiply its result by."""
    if normalize is None or not normalize.norm_obs:
        return None, np.ones(columns.size)
    by_key = normalize.obs_rms if isinstance(normalize.obs_rms, dict) else {None: normalize.obs_rms}
    mean, scale = np.zeros(columns.size), np.full(columns.size, _UNCLIPPED)
    variance = scale**2
    for key, statistics in by_key.items():
        if statistics.mean.shape != columns.shapes.get(key):
            raise ValueError("the VecNormalize was made for other observations than the model")
        if (chosen := columns.columns.get(key)) is not None:
            mean[chosen], variance[chosen] = statistics.mean.ravel(), statistics.var.ravel()
            scale[chosen] = 1
    moments = RunningMoments(columns.size)
    count = max((statistics.count for statistics in by_key.values()), default=0)
    moments._native = _core.RunningMoments(count, mean, variance)
    return moments, scale


def _check(policy: Policy, model: Any, normalize: Any, columns: _Columns, scale: Any) -> None:
    observations, inputs = comparing.samples(policy, comparing.moments(policy)[1] / scale)
    # Without a VecNormalize, the policy may still have the statistics of a wrapper of ours.
    normalizes = normalize is not None and normalize.norm_obs
    given = columns.split(observations if normalizes else inputs.astype(np.float32))
    for key in columns.unseen:
        given[key] = np.ones((len(observations), *columns.shapes[key]), np.float32)
    was_training = model.policy.training
    given = normalize.normalize_obs(given) if normalizes else given
    expected = model.predict(given, deterministic=True)[0].reshape(len(observations), -1)
    model.policy.set_training_mode(was_training)
    actual = comparing.run(policy, observations)
    comparing.require_agreement(actual, expected, "the model", "it may branch on its input")
