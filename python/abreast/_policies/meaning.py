"""What gives a policy's observations and actions their meaning, and whether a task agrees.

Gains, limits, terrain and randomisation are no part of it: trying a policy on a changed robot is a
fair test.
"""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from abreast import _core
from abreast._policies import settings
from abreast._policies.policy import Policy
from abreast._structured.layout import Layout
from abreast._structured.structure import name_of
from abreast._tasks.own.task import Task

# Facts by name. One that either side lacks is not compared, since older files record fewer.
Meaning = dict[str, Any]

_SAMPLES = 64

# Each of these settings is compared only if the policy has one of the terms that read it.
_READERS = {
    "feet": "foot_contacts foot_forces foot_heights air_times",
    "contact_force": "foot_contacts air_times",
    "gait_frequency": "gait_clock step_clock",
    "filter_gain": "filtered_orientation filtered_gravity",
    "filter_bias_gain": "filtered_orientation filtered_gravity",
    "imu": "angular_velocity acceleration orientation projected_gravity filtered_orientation "
    "filtered_gravity",
    "scan_points": "height_scan",
}


def of_policy(policy: Policy) -> Meaning:
    placement = policy._training.get("placement")
    recorded = placement if isinstance(placement, dict) else {}
    return {**recorded, **_of_settings(policy._native.settings(), policy.layout)}


def of_task(envs: Any) -> Meaning:
    return {**_of_settings(settings.settings_of(envs), envs.layout), **placement_of(envs)}


def placement_of(envs: Any) -> Meaning:
    """Where the actor's sensors sit, and what its actions span. Only training records these."""
    text = envs._recipe["settings"]
    task = json.loads(text) if isinstance(text, str) else {}
    facts = {}
    if "scan_points" in task:
        facts["scan_points"] = task["scan_points"]
    if "imu" in task.get("robot", {}):
        site = envs.sim.model.site(name) if (name := task["robot"]["imu"]) else None
        turn = [1.0, 0.0, 0.0, 0.0] if site is None else site.quat
        facts["imu"] = f"turned by the quaternion {[round(float(x), 3) + 0.0 for x in turn]}"
    facts = _read_by(set(envs.layout.space), facts)
    own = getattr(envs, "_own_terms", None)
    if isinstance(own, Task) and own.action is None:
        facts["action"] = list(_spans(envs.sim.model))
    return facts


def formulas_of_task(envs: Any) -> Meaning:
    """Of all the traced observations of the user's own, even those that read the simulator."""
    functions = terms.functions if (terms := getattr(envs, "_terms", None)) else ()
    return {
        f"{function.label} with the formula": _digests(function.program)["value"]
        for function in functions
        if function.kind == "observations" and function.program is not None
    }


def _spans(model: Any) -> Iterator[str]:
    """What an action asks of each of the model's own actuators."""
    for index, ctrlrange in enumerate(model.actuator_ctrlrange):
        (low, high), target = ctrlrange, model.actuator_trnid[index, 0]
        _, spring, damper = model.actuator_biasprm[index, :3]
        kind = "a position" if spring else "a velocity" if damper else "an effort"
        if spring and not low < high and target < len(model.jnt_range):
            low, high = model.jnt_range[target]
        yield f"{model.actuator_names[index] or index} as {kind} from {low:.4g} to {high:.4g}"


def differences(own: Meaning, task: Meaning) -> Iterator[str]:
    """How the policy's facts, `own`, differ from the task's, as clauses for a message."""
    for stage in own.get("Python stages", ()):
        if stage not in task["Python stages"]:
            yield f"it needs {stage}, which the task does not supply"
    for name in ("observations", "actions"):
        if own[name] != task[name]:
            yield f"it has {own[name]} {name}, and the task {task[name]}"
    for name in own:
        mine, theirs = own[name], task.get(name, own[name])
        if name == "Python stages" or mine == theirs:
            continue
        if isinstance(mine, list) and isinstance(theirs, list):
            pairs = zip(mine, theirs, strict=False)
            mine, theirs = next(((a, b) for a, b in pairs if a != b), (mine, theirs))
        yield f"it has the {name} {mine} where the task has {theirs}"


def require_fit(policy: Policy, envs: Any, name: object = "the policy") -> None:
    for difference in differences(of_policy(policy), of_task(envs)):
        trained = policy._native.settings().task or "another task"
        raise ValueError(f"{name}, made for {trained}, does not fit this task: {difference}")


def parts_of(layout: Layout) -> list[str]:
    leaves = zip(layout.paths, layout._leaves, strict=True)
    return [f"{name_of(path)}{list(leaf.shape)}" for path, leaf in leaves]


def _of_settings(fixed: _core.PolicySettings, layout: Layout) -> Meaning:
    meaning: Meaning = {
        "Python stages": fixed.python_stages,
        "observations": fixed.observations.size(),
        "actions": fixed.actions.size(),
    }
    if layout.paths[0] != ():
        meaning["observation"] = parts_of(layout)
    if fixed.actuator_names:
        meaning.update(actuator=fixed.actuator_names, joint=fixed.joint_names)
        meaning["action_repeat"] = fixed.action_repeat
    if fixed.control:
        meaning.update(_of_control(json.loads(fixed.control)))
    if fixed.observe is not None:
        meaning.update(_of_formulas(fixed.observe))
    if fixed.period:
        meaning["period"] = f"{fixed.period:.6g} s"
    return meaning


def _of_control(control: dict[str, Any]) -> Meaning:
    texts = [f"{key} = {control[key]}" for key in ("period", "mode")]
    for items, keys in (
        (control["terms"], ("scale", "clip", "history")),
        (control["joints"], ("default_position", "scale")),
    ):
        texts += [f"{item['name']}.{key} = {item[key]:.6g}" for item in items for key in keys]
    texts += [f"{joint['name']}.wheel" for joint in control["joints"] if joint.get("wheel")]
    return {"setting": texts, **_read_by({term["name"] for term in control["terms"]}, control)}


def _of_formulas(observe: _core.Program) -> Meaning:
    """Of the terms that can run on a robot."""
    formulas = {}
    for port, digest in _digests(observe).items():
        kind, _, name = port.partition(".")
        if kind == "term" and f"supplied.{name}" not in observe.inputs():
            formulas[f"term {name!r} with the formula"] = digest
    return formulas


def _digests(program: _core.Program) -> dict[str, str]:
    """Of what each output is on fixed inputs, small and large, so that it may be reworded."""
    sizes, flags = np.geomspace(0.1, 100, _SAMPLES)[:, None], {"first": 0.0, "deciding": 1.0}
    inputs = [
        np.full((_SAMPLES, width), flags[port])
        if port in flags
        else sizes
        * np.random.RandomState(zlib.crc32(port.encode())).uniform(-1, 1, (_SAMPLES, width))
        for port, width in program.inputs().items()
    ]
    texts = {
        port: " ".join(f"{value + 0.0:.4g}" for value in values.flat)
        for port, values in program.evaluate(_SAMPLES, inputs).items()
    }
    return {port: f"{zlib.crc32(text.encode()):08x}" for port, text in texts.items()}


def _read_by(terms: set[str], facts: dict[str, Any]) -> Meaning:
    return {
        key: facts[key] for key in _READERS if key in facts and terms & {*_READERS[key].split()}
    }
