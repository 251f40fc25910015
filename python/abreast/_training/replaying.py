"""What training does for a task that follows a clip: it begins with a policy that replays it."""

from __future__ import annotations

from typing import Any

import numpy as np

from abreast._policies import Policy
from abreast._policies.layers import Layer
from abreast._structured.moments import RunningMoments
from abreast._tasks.tracking.actor import CLIP_ACTION
from abreast._training import starting
from abreast._training.trainer import Trainer

_ODD_PART_IS_LINEAR = ("relu", "silu")  # f(x) - f(-x) = x
_SURVEY_STEPS = 100
# The survey counts as this many rows, so that the scaling under the replay changes only slowly.
_SURVEY_WEIGHT = 1e6


def start_by_replaying(trainer: Trainer) -> None:
    """Wires the clip's own action through the new actor, so that it learns only corrections.

    Two units of each layer carry each joint's value x, as f(x) and f(-x). They are trained like
    all others. A network that is too narrow for that, or of another kind, starts as it is.
    """
    settings, envs = trainer.settings, trainer.envs
    joints = envs.single_action_space.shape[0]
    too_narrow = min(settings.actor, default=0) < 2 * joints
    if too_narrow or settings.recurrent or settings.activation not in _ODD_PART_IS_LINEAR:
        return
    columns = envs.layout.unflatten(np.arange(envs.layout.size, dtype=np.float32))[CLIP_ACTION]
    columns = columns.astype(int)
    moments = _survey(envs, columns, settings.initial_std, trainer.evaluation_seed)

    policy = trainer.policy()
    layers, carried = policy._layers, np.eye(envs.layout.size)[columns]
    linear = [index for index, layer in enumerate(layers) if layer.kind == "linear"]
    for index in linear:
        weight = np.array(layers[index].weight)
        bias = np.zeros(len(weight), np.float32)
        if index == linear[-1]:
            weight += np.sqrt(moments.variance[columns, None] + starting.EPSILON) * carried
            bias[:] = moments.mean[columns]
        else:
            weight[: 2 * joints] = np.vstack([carried, -carried])
            carried = np.eye(joints, len(weight)) - np.eye(joints, len(weight), joints)
        layers[index] = Layer("linear", weight=weight, bias=bias)
    trainer.start_from(
        Policy._from_layers(
            layers,
            envs,
            normalizer=moments,
            log_std=policy._native.log_std(),
            epsilon=starting.EPSILON,
        )
    )


def _survey(envs: Any, columns: Any, noise: float, seed: int) -> RunningMoments:
    """The observations' statistics while the robots replay the clip with exploration's noise."""
    moments, random = RunningMoments(envs.layout.size), np.random.default_rng(seed)
    envs.reset(seed=seed)
    for step in range(_SURVEY_STEPS):
        actions = envs.observation_flat[:, columns]
        envs.step(actions + random.normal(0, noise, actions.shape))
        if step % 20 == 0:
            envs.reset()  # Without a seed, this spreads the robots along the clip.
        moments.update(envs.observation_flat)
    moments._native = type(moments._native)(_SURVEY_WEIGHT, moments.mean, moments.variance)
    return moments
