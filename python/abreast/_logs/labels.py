"""Names and units for the values in a log. "1" is a pure number, and "" is unknown."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

Labels = Sequence[tuple[str, str]]
"""A name and a unit for each value."""

_MOST_LABELS = 4000  # More would not fit in an HDF5 attribute, which holds 64 KiB.
_JOINT_TARGET = 3  # The value of ObjectType::kJoint in C++.


def _axes(prefix: str, letters: str, unit: str) -> list[tuple[str, str]]:
    return [(f"{prefix}{letter}", unit) for letter in letters]


# By MuJoCo's joint types: free, ball, slide, hinge.
_QUATERNION = _axes("q", "wxyz", "1")
_SPIN = _axes("w", "xyz", "rad/s")
_POSITIONS = (_axes("", "xyz", "m") + _QUATERNION, _QUATERNION, [("", "m")], [("", "rad")])
_VELOCITIES = (_axes("v", "xyz", "m/s") + _SPIN, _SPIN, [("", "m/s")], [("", "rad/s")])
EFFORT_UNITS = {"m/s": "N", "rad/s": "N m"}

# Gymnasium's terms that have these values for each body but the world.
_PER_BODY = {
    "cfrc_ext": _axes("t", "xyz", "N m") + _axes("f", "xyz", "N"),
    "cvel": _SPIN + _axes("v", "xyz", "m/s"),
    "cinert": [(f"I{pair}", "kg m^2") for pair in ("xx", "yy", "zz", "xy", "xz", "yz")]
    + _axes("m", "xyz", "kg m")
    + [("mass", "kg")],
}
_POINTS = ("target", "fingertip_offset", "tips_arm", "object", "goal", "cart_position")


def attributes(labels: Labels | str) -> dict[str, Any]:
    """A dataset's attributes, from its labels or from one unit for all its values."""
    if isinstance(labels, str):
        return {"unit": labels}
    names, units = [name for name, _ in labels], [unit for _, unit in labels]
    each = {"names": names, "units": units} if 0 < len(labels) <= _MOST_LABELS else {}
    return {"unit": ", ".join(dict.fromkeys(units)), **each}


class TaskLabels:
    def __init__(self, task: Any) -> None:
        """`task` is an unwrapped environment of ours."""
        model = task.sim.model
        self._name = task._recipe["task"]
        self._bodies = _named(model.body_names, "body")
        fields = model._fields()
        self._actuators = _named(_actuator_names(model, fields), "actuator")
        kinds = [int(row[0]) for row in fields["joints.type"]]
        joints = list(zip(_named(model.joint_names, "joint"), kinds, strict=True))
        self._qpos = [label for name, kind in joints for label in _of(name, _POSITIONS[kind])]
        self._qvel = [label for name, kind in joints for label in _of(name, _VELOCITIES[kind])]

    def state(self, name: str) -> Labels | str:
        controls = [(actuator, "") for actuator in self._actuators]
        known: dict[str, Labels | str] = {"qpos": self._qpos, "qvel": self._qvel, "ctrl": controls}
        return {**known, "mocap_pos": "m", "mocap_quat": "1"}[name]

    def action(self) -> Labels | str:
        return [(name, "1") for name in self._actuators]

    def critic_observation(self, term: str) -> Labels | str:
        return ""

    def observation(self, term: str, size: int) -> Labels | str:
        if term in _PER_BODY:
            # Most tasks leave out the world.
            bodies = self._bodies[-(size // len(_PER_BODY[term])) :]
            return [label for body in bodies for label in _of(body, _PER_BODY[term])]
        if term in _POINTS:
            return _axes("", "xyz"[:size], "m") if size <= 3 else "m"
        efforts = [(name, EFFORT_UNITS[unit]) for name, unit in self._qvel]
        # The arms leave out the last joints, which place the goal; the others leave out the first.
        arm = self._name.startswith(("Reacher", "Pusher"))
        part = slice(size) if arm else slice(-size, None)
        known: dict[str, Labels | str] = {
            "qpos": self._qpos[part],
            "qvel": self._qvel[part],
            "qfrc_actuator": efforts[-size:],
            "qfrc_constraint": efforts[:size],
            "sin_angles": "1",
            "cos_angles": "1",
        }
        return known.get(term, "")


def _actuator_names(model: Any, fields: dict[str, list[list[float]]]) -> list[str]:
    """An actuator without a name goes by that of its joint."""
    joints = model.joint_names
    kinds, targets = fields["actuators.target_type"], fields["actuators.target"]
    return [
        name or (joints[int(target)] if kind == _JOINT_TARGET else "")
        for name, (kind,), (target,) in zip(model.actuator_names, kinds, targets, strict=True)
    ]


def _named(names: list[str], kind: str) -> list[str]:
    return [name or f"{kind} {index}" for index, name in enumerate(names)]


def _of(owner: str, labels: Labels) -> Labels:
    return [(f"{owner} {name}" if name else owner, unit) for name, unit in labels]
