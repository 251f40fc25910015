"""A whole tick as an ONNX model, against Controller."""

import json

import gymnasium as gym
import numpy as np
import onnx
import onnxruntime
import pytest

from abreast import Controller, terms
from abreast._policies.to_onnx import program
from abreast._policies.to_onnx.graph import DOUBLE, Graph, open_session
from abreast._tracing import Trace
from networks import policy_for

ACTOR = {
    "acceleration": {"scale": 0.1, "clip": 1.5},
    **{name: {} for name in ("orientation", "projected_gravity", "command", "gait_clock")},
    **{name: {"history": 3} for name in ("filtered_gravity", "last_action", "foot_contacts")},
    **{name: {"scale": 0.05} for name in ("joint_positions", "joint_velocities", "joint_efforts")},
}


def assert_ticks_alike(policy, path, inputs=()):
    """Two robots for 60 ticks, of which the second starts a new episode halfway."""
    policy.export_onnx(path, pipeline=True, inputs=inputs)
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path)
    facts = json.loads(session.get_modelmeta().custom_metadata_map["abreast"])
    robots = [Controller(policy, facts["joint_names"], facts["foot_names"], inputs) for _ in "ab"]
    sizes = {one.name: one.shape[1] for one in session.get_inputs()}
    state, random = np.zeros((2, sizes.pop("state"))), np.random.default_rng(1)
    assert sizes.keys() == {*robots[0].needs, *(f"inputs.{name}" for name in inputs)}
    for tick in range(60):
        feed = {name: random.normal(0, 1.5, (2, n)).astype("f4") for name, n in sizes.items()}
        if "orientation" in feed:
            feed["orientation"] /= 1.02 * np.linalg.norm(feed["orientation"], axis=1)[:, None]
        if tick == 30:
            state[1] = 0
            robots[1].reset()
        position, feedforward, effort, state = session.run(None, feed | {"state": state})
        for row, robot in enumerate(robots):
            given = {name: feed[f"inputs.{name}"][row] for name in inputs}
            commands = robot.tick(**{name: feed[name][row] for name in robot.needs}, inputs=given)
            np.testing.assert_allclose(position[row], commands.position, atol=1e-5)
            np.testing.assert_allclose(feedforward[row], commands.feedforward, atol=1e-4)
            np.testing.assert_allclose(effort[row], commands.effort, atol=1e-4)
    assert facts["stiffness"] == commands.stiffness.tolist()
    assert facts["damping"] == commands.damping.tolist()


@pytest.mark.parametrize(
    ("kind", "mode", "repeat"),
    [("mlp", "position", 1), ("lstm", "position", 3), ("gru", "torque", 1)],
)
def test_the_model_gives_the_controllers_commands(kind, mode, repeat, tmp_path):
    config = {"actor": ACTOR, "action": {"mode": mode}}
    env = gym.make("abreast/Quadruped-v0", config=config, action_repeat=repeat)
    assert_ticks_alike(policy_for(env, kind), tmp_path / "tick.onnx")


def test_a_term_that_a_robot_lacks_is_an_input_or_is_refused(tmp_path):
    env = gym.make("abreast/Quadruped-v0", config={"actor": {"height_scan": {"history": 2}}})
    with pytest.warns(UserWarning, match="only in simulation"):
        policy = policy_for(env, simulation_only=True)
    assert_ticks_alike(policy, tmp_path / "tick.onnx", ["height_scan"])
    with pytest.raises(ValueError, match="height_scan"):
        policy.export_onnx(tmp_path / "other.onnx", pipeline=True)
    with pytest.raises(ValueError, match="pipeline=True"):
        policy.export_onnx(tmp_path / "other.onnx", inputs=["height_scan"])
    with pytest.raises(ValueError, match="how readings become"):
        policy_for(gym.make("abreast/Hopper-v5")).export_onnx(tmp_path / "o.onnx", pipeline=True)
    assert [file.name for file in tmp_path.iterdir()] == ["tick.onnx"]


def test_a_users_own_term_is_in_the_model(tmp_path):
    clip = terms.table(np.random.default_rng(0).normal(size=(100, 2)))

    def own(view):
        frame = np.floor(view.time * 25 + 0.25).astype(int)
        return clip[frame] * np.tanh(view.readings["joint_velocities"][:, :2])

    env = gym.make("abreast/Quadruped-v0", observations={"own": own}, trace=True)
    assert_ticks_alike(policy_for(env), tmp_path / "tick.onnx")


def test_every_operation_of_a_program_is_translated():
    trace = Trace(2)
    x, y = (trace.input(name, (1,)) for name in "xy")
    unary = [np.negative, np.abs, np.sqrt, np.floor, np.rint, np.exp, np.log, np.log2]
    unary += [lambda a: a.astype(np.float32), np.log10, np.cbrt, np.sin, np.cos, np.arctan]
    binary = [np.add, np.subtract, np.multiply, np.divide, np.fmod, np.power, np.minimum]
    binary += [np.maximum, np.copysign, np.less, np.less_equal, np.equal]
    results = [f(x) for f in unary] + [f(x, y) for f in binary]
    results += [np.where(x > 0, x, y), terms.table(np.arange(9.0) ** 2)[np.abs(x).astype(int)]]
    traced = trace.finish({str(i): result for i, result in enumerate(results)})
    assert set(traced.nodes()[:, 0]) == {0, 1, 2, *program._RULES}

    g = program.Columns(graph := Graph(), "x")
    outputs = program.translate(g, traced, {name: g.split(name, 1) for name in "xy"})
    g("Identity", g.join([column for [column] in outputs.values()]), name="all")
    data = graph.to_bytes(dict.fromkeys("xy", (DOUBLE, 1)), {"all": (DOUBLE, len(outputs))}, {})
    values = [0, -0.0, 0.5, -0.5, 1, 1.5, 2.5, -3, 0.1, 7.3]
    feed = dict(zip("xy", np.reshape(np.meshgrid(values, values), (2, -1, 1)), strict=True))
    expected = traced.evaluate(len(feed["x"]), [feed[port] for port in traced.inputs()])
    [actual] = open_session(data).run(None, feed)
    np.testing.assert_allclose(actual, np.hstack([expected[name] for name in outputs]), 2e-7, 1e-15)
