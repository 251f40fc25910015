"""A whole tick of Controller as an ONNX model: from raw readings to the motors' commands."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from abreast._core import Program, observation_program
from abreast._policies import comparing
from abreast._policies.to_onnx.graph import DOUBLE, FLOAT, Graph, open_session
from abreast._policies.to_onnx.network import add_network, facts_of
from abreast._policies.to_onnx.program import Column, Columns, translate
from abreast._tasks.locomotion.checks import UNLIMITED

if TYPE_CHECKING:
    from abreast._policies.policy import Policy

_ENCODERS = ("readings.joint_positions", "readings.joint_velocities")
_OUTPUTS = ("position", "feedforward", "effort")
_UNIT_TOLERANCE = 1e-5  # As in Controller, a quaternion's squared length is left alone within this.
_CHECKED_TICKS = 12


class _Ports(dict[str, list[Column]]):
    """The values of a tick so far. One that it reads before it writes it comes from the last."""

    def __init__(self, g: Columns) -> None:
        super().__init__()
        self._g = g
        self.kept: dict[str, int] = {}  # the size of each part of the model's state

    def recall(self, name: str, size: int) -> list[Column]:
        if name not in self:
            start, self.kept[name] = sum(self.kept.values()), size
            self[name] = self._g.split(self._g.graph.columns("state", start, size), size)
        return self[name]

    def run(self, program: Program) -> None:
        given = {name: self.recall(name, size) for name, size in program.inputs().items()}
        self.update(translate(self._g, program, given))


def pipeline_model(policy: Policy, supplied: Sequence[str]) -> bytes:
    """Raises ValueError as Controller does, or if onnxruntime's results are not Controller's."""
    from abreast._policies.controller import Controller

    control = json.loads(policy._native.settings().control or "{}")
    joints = control.get("joints", [])
    names = [joint["name"] for joint in joints]
    controller = Controller(policy, names, control.get("feet", []), inputs=supplied)
    programs = policy._native.programs()
    assert programs is not None
    observe, act = observation_program(policy._native, list(supplied)), programs[1]

    graph = Graph()
    g = Columns(graph, "state")
    ports = _Ports(g)
    given = dict.fromkeys(_ENCODERS, len(joints)) | {
        port: size
        for port, size in observe.inputs().items()
        if port.startswith(("readings.", "supplied."))
    }
    inputs = {_input_name(port): (FLOAT, size) for port, size in given.items()}
    for port, size in given.items():
        x = g("Cast", _input_name(port), to=DOUBLE)
        ports[port] = g.split(_unit(g, x) if port == "readings.orientation" else x, size)
    _add_tick(g, ports, policy, observe, act)

    is_servo = control["mode"] == "position"
    gains = {key: [is_servo * joint[key] for joint in joints] for key in ("stiffness", "damping")}
    for name, x in zip(_OUTPUTS, _commands(g, ports, gains, joints), strict=True):
        g("Cast", x, to=FLOAT, name=name)
    g("Identity", g.join([one for port in ports.kept for one in ports[port]]), name="next_state")

    state = DOUBLE, sum(ports.kept.values())
    outputs = dict.fromkeys(_OUTPUTS, (FLOAT, len(joints))) | {"next_state": state}
    facts = facts_of(policy) | gains | {"joint_names": names, "foot_names": control["feet"]}
    facts["effort_limit"] = [joint["effort_limit"] for joint in joints]
    data = graph.to_bytes(inputs | {"state": state}, outputs, facts)
    _check(data, controller, given, [joint["default_position"] for joint in joints], state[1])
    return data


def _input_name(port: str) -> str:
    """A supplied term keeps a prefix, since it may have a reading's name."""
    return port.removeprefix("readings.").replace("supplied.", "inputs.", 1)


def _unit(g: Columns, quaternion: str) -> str:
    axis = g.graph.weight([1], np.int64)
    squared = g("ReduceSum", g("Mul", quaternion, quaternion), axis)
    is_unit = g("Less", g("Abs", g("Sub", squared, 1)), _UNIT_TOLERANCE)
    return g("Div", quaternion, g("Where", is_unit, 1, g("Sqrt", squared)))


def _add_tick(g: Columns, ports: _Ports, policy: Policy, observe: Program, act: Program) -> None:
    repeat, native = policy._native.settings().action_repeat, policy._native
    ticks = g.join(ports.recall("tick count", 1))
    ports["tick count"] = g.split(g("Add", ticks, 1), 1)
    deciding = g("Equal", g("Mod", ticks, repeat, fmod=1), 0)
    ports["first"] = g.split(g("Cast", g("Equal", ticks, 0), to=DOUBLE), 1)
    ports["deciding"] = g.split(g("Cast", deciding, to=DOUBLE), 1)
    ports.run(observe)

    def in_float32(columns: list[Column]) -> str:
        return g("Cast", g.join(columns), to=FLOAT)

    def decide(port: str, size: int, value: str) -> None:
        """An action that is repeated, and the hidden state, change only at its first tick."""
        value = g("Cast", value, to=DOUBLE)
        if repeat > 1:
            value = g("Where", deciding, value, g.join(ports.recall(port, size)))
        ports[port] = g.split(value, size)

    hidden_size = native.memory_size()
    state = in_float32(ports.recall("hidden state", hidden_size)) if hidden_size else ""
    action, next_state = add_network(g.graph, policy, in_float32(ports["observation"]), state)
    decide("given_action", native.action_size(), action)
    if hidden_size:
        decide("hidden state", hidden_size, next_state)
    ports.run(act)


def _commands(g: Columns, ports: _Ports, gains: dict[str, Any], joints: Any) -> list[str]:
    position, feedforward, q, v = (g.join(ports[port]) for port in (*_OUTPUTS[:2], *_ENCODERS))
    pull = g("Mul", gains["stiffness"], g("Sub", position, q))
    effort = g("Add", g("Sub", pull, g("Mul", gains["damping"], v)), feedforward)
    limit, stall, no_load = (
        np.array([joint.get(key, UNLIMITED) for joint in joints])
        for key in ("effort_limit", "stall_effort", "no_load_speed")
    )
    lost = g("Mul", np.where(np.maximum(stall, no_load) < UNLIMITED, stall / no_load, 0), v)
    least = g("Min", g("Max", g("Sub", -stall, lost), -limit), 0 * limit)
    most = g("Min", g("Max", g("Sub", stall, lost), 0 * limit), limit)
    return [position, feedforward, g("Min", g("Max", effort, least), most)]


def _check(data: bytes, controller: Any, given: dict[str, int], pose: Any, state_size: int) -> None:
    session, random = open_session(data), np.random.default_rng(0)
    usual = {"joint_positions": pose, "orientation": [1, 0, 0, 0], "acceleration": [0, 0, 9.81]}
    state, actual, expected = np.zeros((1, state_size)), [], []
    for _ in range(_CHECKED_TICKS):
        row = {
            (name := _input_name(port)): random.normal(usual.get(name, 0), 0.2, size)
            for port, size in given.items()
        }
        if "orientation" in row:
            row["orientation"] *= 1.01 / np.linalg.norm(row["orientation"])
        feed = {name: values.astype(np.float32)[None] for name, values in row.items()}
        *results, state = session.run(None, feed | {"state": state})
        readings = {name: values[0] for name, values in feed.items()}
        terms = [name for name in readings if name.startswith("inputs.")]
        inputs = {name.removeprefix("inputs."): readings.pop(name) for name in terms}
        commands = controller.tick(**readings, inputs=inputs)
        if commands.fault:
            raise ValueError(f"the policy fails on test readings: {commands.fault}")
        actual += [result[0] for result in results]
        expected += [getattr(commands, name) for name in _OUTPUTS]
    cause = "the network may magnify rounding errors"
    comparing.require_agreement(np.array(expected), np.array(actual), "its ONNX model", cause)
