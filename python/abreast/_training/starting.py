"""Starting from a policy file: from its weights, or with it as a teacher."""

from __future__ import annotations

import dataclasses
import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from abreast._policies import Policy, meaning
from abreast._policies.comparing import moments
from abreast._structured.moments import RunningMoments
from abreast._training.settings import ACTIVATIONS, Settings

EPSILON = 1e-8  # added to a variance
# A policy without statistics counts as having seen this many rows, so its inputs keep their scale.
_FIXED = 1e15


def settings_like(policy: Policy, settings: Settings) -> Settings:
    """With the policy's architecture, which must be one that the learner trains."""
    layers, fixed = policy._layers, policy._native.settings()
    gru = layers.pop(0) if layers and layers[0].kind == "gru" else None
    between = {(layer.kind, layer.parameter) for layer in layers[1::2]}
    known = {(name, float(name == "elu")) for name in ACTIVATIONS}
    is_mlp = len(layers) % 2 == 1 and all(layer.kind == "linear" for layer in layers[::2])
    if not is_mlp or len(between) > 1 or not between <= known or fixed.squash:
        raise ValueError(
            "a warm start needs linear layers with one activation between them, at most a GRU"
            " before them, and no squashing; any other policy can be a teacher"
        )
    return dataclasses.replace(
        settings,
        actor=tuple(len(np.asarray(layer.weight)) for layer in layers[:-1:2]),
        activation=between.pop()[0] if between else settings.activation,
        recurrent=0 if gru is None else policy._native.memory_size(),
        observation_clip=min(fixed.observation_clip, float(np.finfo(np.float32).max)),
    )


def parameters_of(policy: Policy, log_std: NDArray[np.float32]) -> NDArray[np.float32]:
    """In the learner's order. `log_std` serves if the policy has none."""
    parts = []
    for layer in policy._layers:
        if layer.weight is not None:
            tensors = layer.tensors if layer.kind == "gru" else layer.tensors[::2]
            parts += [np.zeros(len(layer.weight)) if t is None else t.ravel() for t in tensors]
    own = policy._native.log_std()
    return np.concatenate([*parts, own if len(own) else log_std], dtype=np.float32)


def statistics_of(policy: Policy) -> str:
    """As the JSON of moments that scale an observation as the policy does."""
    mean, divisor = moments(policy)
    normalizer = policy._native.normalizer()
    count = _FIXED if normalizer is None else normalizer.count()
    result = RunningMoments(len(mean))
    result._native = type(result._native)(count, mean, np.maximum(divisor**2 - EPSILON, 0))
    return result.to_json()


def teacher_columns(teacher: Policy, envs: Any) -> list[int]:
    """Where the teacher's observation lies within the actor's followed by the critic's."""
    own, task = meaning.of_policy(teacher), meaning.of_task(envs)
    if next(meaning.differences(own, task), None) is None:
        return list(range(envs.layout.size))
    # The teacher may observe other terms, but must act as the student does.
    for each in (own, task):
        for key in ("Python stages", "observation"):
            each.pop(key, None)
        each["observations"] = None
        each["setting"] = [
            t for t in each.get("setting", ()) if not _is_of_a_term(t, teacher, envs)
        ]
    for difference in meaning.differences(own, task):
        raise ValueError(f"the teacher does not fit this task: {difference}")

    text = envs._recipe["settings"]
    settings = json.loads(text) if isinstance(text, str) else {}
    groups = [
        (envs.layout, settings.get("control", {}).get("terms", ())),
        (getattr(envs, "critic_layout", None), settings.get("critic_terms", ())),
    ]
    offered: dict[str, range] = {}  # The critic's come last and prevail, since they have no noise.
    start = 0
    for layout, terms in groups:
        for label, size in _labels(layout, terms) if layout else ():
            offered[label] = range(start, start + size)
            start += size
    control = json.loads(teacher._native.settings().control or "{}")
    columns: list[int] = []
    for label, _ in _labels(teacher.layout, control.get("terms", ())):
        if label not in offered:
            raise ValueError(f"the teacher observes {label}: add that to the task's critic")
        columns += offered[label]
    if len(columns) != teacher.layout.size:
        raise ValueError("the teacher's observation is not the task's, and has no names to go by")
    return columns


def _is_of_a_term(setting: str, teacher: Policy, envs: Any) -> bool:
    return (setting.partition(".")[0],) in (*teacher.layout.paths, *envs.layout.paths)


def _labels(layout: Any, terms: Any) -> list[tuple[str, int]]:
    """Each term's name with all that shapes its values, and its size."""
    details = {t["name"]: f" (scale {t['scale']:g}, clip {t['clip']:g})" for t in terms}
    sizes = {
        str(path[0]): int(np.prod(leaf.shape))
        for path, leaf in zip(layout.paths, layout._leaves, strict=True)
        if path
    }
    return [(f"{name}[{size}]{details.get(name, '')}", size) for name, size in sizes.items()]
