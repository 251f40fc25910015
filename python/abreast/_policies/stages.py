"""Every stage of a policy, from sensor reading to motor command, as data and as text."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from abreast import _core
from abreast._policies.policy import Policy
from abreast._structured.structure import name_of
from abreast._tasks.locomotion.checks import UNLIMITED

_PARAMETERS = {"layer_norm": "epsilon", "leaky_relu": "slope", "elu": "alpha"}
_GATES = {"linear": 1, "gru": 3, "lstm": 4}


def figures_of(policy: Policy) -> dict[str, Any]:
    """Plain JSON, with None for no limit."""
    native, settings = policy._native, policy._native.settings()
    control = settings.control and json.loads(settings.control)
    stages = [*_observing(policy, control), *_network(policy), *_acting(policy, control)]
    return {
        "kind": "policy",
        "version": 1 if settings.observe is None else 2,
        "task": settings.task,
        "observation_size": native.observation_size(),
        "action_size": native.action_size(),
        "memory_size": native.memory_size(),
        "parameters": sum(t.size for x in policy._layers for t in x.tensors if t is not None),
        "period": settings.period or None,
        "action_repeat": settings.action_repeat,
        "joint_names": settings.joint_names,
        "actuator_names": settings.actuator_names,
        "runs_in_controller": bool(control) and not native.simulation_only_stages(),
        "simulation_only": native.simulation_only_stages(),
        "log_std": native.log_std().tolist(),
        "training": policy._training,
        "stages": stages,
    }


def _limit(value: float) -> float | None:
    return float(value) if abs(value) < UNLIMITED else None


def _observing(policy: Policy, control: Any) -> Iterator[dict[str, Any]]:
    settings, layout = policy._native.settings(), policy.layout
    if control:
        if any(term["name"].startswith("filtered_") for term in control["terms"]):
            yield {
                "stage": "attitude filter",
                "gain": control["filter_gain"],
                "bias_gain": control["filter_bias_gain"],
                "units": {"gain": "1/s", "bias_gain": "1/s^2"},
            }
        yield from _terms(policy, control)
    for name in settings.python_stages:
        yield {"stage": "python", "name": name}
    if not control or settings.python_stages:
        leaves = zip(layout.paths, layout._leaves, strict=True)
        rows = [{"name": name_of(path), "size": math.prod(leaf.shape)} for path, leaf in leaves]
        yield {"stage": "observation", "rows": rows}
    if (moments := policy._native.normalizer()) is not None:
        yield {
            "stage": "normaliser",
            "count": moments.count(),
            "epsilon": settings.epsilon,
            "mean": moments.mean().tolist(),
            "variance": moments.variance().tolist(),
            "units": {"count": "observations"},
        }
    if _limit(settings.observation_clip):
        units = {"limit": "standard deviations"} if moments else {}
        yield {"stage": "clip", "limit": settings.observation_clip, "units": units}


def _terms(policy: Policy, control: Any) -> Iterator[dict[str, Any]]:
    programs = policy._native.programs()
    assert programs is not None
    outputs = programs[0].outputs().items()
    widths = {
        port.removeprefix("term."): len(nodes)
        for port, nodes in outputs
        if port.startswith("term.")
    }
    built_in = {term.name: term.unit for term in _core.builtin_terms() if not term.is_reward}
    given = {term["name"]: term | {"unit": built_in[term["name"]]} for term in control["terms"]}
    own = {"unit": "", "scale": 1.0, "clip": UNLIMITED, "history": 1}
    rows = [{"name": name, "size": width, **given.get(name, own)} for name, width in widths.items()]
    rows = [row | {"clip": _limit(row["clip"])} for row in rows]
    used = {row["name"] for row in rows}
    stage: dict[str, Any] = {"stage": "terms", "history_order": "oldest first"}
    if used & {"foot_contacts", "foot_forces", "foot_heights", "air_times"}:
        stage |= {"feet": control["feet"], "contact_force": control["contact_force"]}
    if "gait_clock" in used:
        stage["gait_frequency"] = control["gait_frequency"]
    columns = ("name", "size", "unit", "scale", "clip", "history")
    units = {"contact_force": "N", "gait_frequency": "Hz", "history": "ticks"}
    yield {**stage, "rows": [{key: row[key] for key in columns} for row in rows], "units": units}


def _network(policy: Policy) -> Iterator[dict[str, Any]]:
    size = policy._native.observation_size()
    for layer in policy._layers:
        stage: dict[str, Any] = {"stage": layer.kind}
        if layer.kind in _GATES and layer.weight is not None:
            stage["inputs"] = size
            stage["outputs"] = size = len(layer.weight) // _GATES[layer.kind]
        if layer.kind in _PARAMETERS:
            stage[_PARAMETERS[layer.kind]] = layer.parameter
        yield stage


def _acting(policy: Policy, control: Any) -> Iterator[dict[str, Any]]:
    space, squash = policy.action_space, policy._native.settings().squash
    yield {
        "stage": "squash to the action space" if squash else "clip to the action space",
        "low": list(map(_limit, np.ravel(space.low).tolist())),
        "high": list(map(_limit, np.ravel(space.high).tolist())),
    }
    if not control:
        return
    position = control["mode"] == "position"
    wheels = [joint["name"] for joint in control["joints"] if joint.get("wheel")]
    units = {
        "default_position": "rad",
        "scale": "rad" if position else "N m",
        "low": "rad",
        "high": "rad",
        "speed_limit": "rad/s",
        **({"stiffness": "N m/rad", "damping": "N m s/rad"} if position else {}),
        "effort_limit": "N m",
    }
    plain = {"stall_effort": math.inf, "no_load_speed": math.inf}
    if any(plain.keys() & joint.keys() for joint in control["joints"]):
        units |= {"stall_effort": "N m", "no_load_speed": "rad/s"}
    yield {
        "stage": "motors",
        "mode": control["mode"],
        "action_clip": _limit(control["action_clip"]),
        "limit_margin": control["limit_margin"],
        "rows": [
            {"name": joint["name"], **{key: _limit((plain | joint)[key]) for key in units}}
            for joint in control["joints"]
        ],
        **({"wheels": wheels} if wheels else {}),
        "units": {**units, "limit_margin": "rad"},
    }


def describe(figures: dict[str, Any]) -> list[str]:
    """The lines that `abreast inspect` prints."""
    period, repeat = figures["period"], figures["action_repeat"]
    lines = [
        f"a policy for {figures['task'] or 'an unnamed task'}, format version {figures['version']}",
        "{observation_size} observations, {action_size} actions, {parameters:,} parameters".format(
            **figures
        )
        + (f", {figures['memory_size']} values of memory" if figures["memory_size"] else ""),
    ]
    if period:
        lines.append(f"a tick every {period:g} s" + f", an action every {repeat}" * (repeat > 1))
    if figures["simulation_only"]:
        lines.append(f"simulation only: it needs {' and '.join(figures['simulation_only'])}")
    elif figures["runs_in_controller"]:
        lines.append("runs on a robot, in Controller")
    else:
        lines.append("takes its task's observation, not sensor readings: no Controller runs it")
    if not figures["runs_in_controller"] and any(figures["actuator_names"]):
        lines.append(f"actuators: {_text(figures['actuator_names'])}")
    if figures["training"]:
        lines.append(f"training: {_facts(figures['training'], {})}")
    lines.append("")
    for number, stage in enumerate(figures["stages"], 1):
        units = stage.get("units", {})
        facts = {k: v for k, v in stage.items() if k not in ("stage", "rows", "units")}
        lines.append(f"{number:2}. {stage['stage']}" + f": {_facts(facts, units)}" * bool(facts))
        lines += _table(stage.get("rows", []), units)
    return lines


def _facts(facts: dict[str, Any], units: dict[str, str]) -> str:
    return ", ".join(
        f"{key.replace('_', ' ')} {_text(value)} {units.get(key, '')}".rstrip()
        for key, value in facts.items()
    )


def _text(value: Any) -> str:
    if isinstance(value, list) and value and all(isinstance(item, float) for item in value):
        least, most = _text(min(value)), _text(max(value))
        return least if least == most else f"{least} to {most}"
    if isinstance(value, list):
        return " ".join(dict.fromkeys(map(_text, value)))
    return "none" if value is None else f"{value:g}" if isinstance(value, float) else str(value)


def _table(rows: list[dict[str, Any]], units: dict[str, str]) -> list[str]:
    if not rows:
        return []
    table = [[key.replace("_", " ") for key in rows[0]], [units.get(key, "") for key in rows[0]]]
    table = list(filter(any, table)) + [list(map(_text, row.values())) for row in rows]
    widths = [max(map(len, cells)) for cells in zip(*table, strict=True)]
    return ["      " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
