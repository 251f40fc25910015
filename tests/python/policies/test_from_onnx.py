import warnings
from importlib import metadata

import gymnasium as gym
import numpy as np
import onnx
import onnx.parser
import onnxruntime
import pytest
import torch
from torch import nn

from abreast import Policy, RunningMoments
from abreast._policies import comparing
from networks import Spaces, policy_for, run_policy

HOLOSOMA = metadata.distribution("holosoma-inference").locate_file("holosoma_inference/models")


def exported(module, path, *inputs, opset=17, **keywords):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module.eval(), inputs, path, dynamo=False, opset_version=opset, **keywords
        )
    return path


def written(path, body, signature="(float[1,2] x) => (float[1,2] y)"):
    text = f'<ir_version: 8, opset_import: ["" : 17]> actor {signature} {{ {body} }}'
    onnx.save(onnx.parser.parse_model(text), path)
    return path


def kinds(policy):
    return [layer.kind for layer in policy._layers]


@pytest.mark.parametrize("trainer", ["ppo", "fastsac"])
@pytest.mark.parametrize(
    "name", ["loco/g1_29dof/{}_g1_29dof", "loco/t1_29dof/{}_t1_29dof", "wbt/{}_g1_29dof_dancing"]
)
def test_holosomas_actors_agree_with_onnxruntime(name, trainer):
    path = HOLOSOMA / f"{name.format(trainer)}.onnx"
    session = onnxruntime.InferenceSession(path)
    first, *others = session.get_inputs()
    policy = Policy.from_onnx(path, Spaces(first.shape[1], 29))
    hidden = ["linear", "elu"] if trainer == "ppo" else ["linear", "layer_norm", "silu"]
    assert kinds(policy)[: 3 * len(hidden)] == 3 * hidden
    rest = {one.name: np.zeros(one.shape, np.float32) for one in others}
    # Observations are spread as the model's own normaliser says that they were in training.
    rows = np.random.default_rng(0).normal(*comparing.moments(policy), (200, first.shape[1]))
    rows = rows.astype(np.float32)
    expected = [session.run(None, {first.name: row[None], **rest})[0][0] for row in rows]
    assert comparing.agree(policy(rows), np.array(expected), 1e-5)


class Normalized(nn.Module):
    """Its first channel is steady, as an accelerometer's z is."""

    def forward(self, x):
        return ((x - torch.tensor([9.81, 0, 1])) / torch.tensor([1e-3, 2, 0.5])).clamp(-5, 5)


@pytest.mark.parametrize("opset", [11, 17, 20])
def test_the_usual_layers_convert_however_an_opset_spells_them(opset, tmp_path):
    torch.manual_seed(0)
    steps = [nn.ELU(0.5), nn.SiLU(), nn.GELU(), nn.GELU("tanh"), nn.LayerNorm(6, eps=1e-3)]
    steps += [nn.Tanh(), nn.ReLU(), nn.LeakyReLU(0.2), nn.Sigmoid(), nn.SELU(), nn.PReLU()]
    nn.init.normal_(steps[4].weight)
    body = [part for step in steps for part in (step, nn.Linear(6, 6, bias=step is not steps[0]))]
    for linear in body[1::2]:
        nn.init.orthogonal_(linear.weight, 1.5)
    module = nn.Sequential(Normalized(), nn.Linear(3, 6), *body, nn.Hardtanh(-100, 100))
    path = exported(module, tmp_path / "actor.onnx", torch.zeros(4, 3), opset=opset)
    policy = Policy.from_onnx(path, Spaces(3, gym.spaces.Box(-50, 50, (6,))))
    assert kinds(policy)[1:10:2] == ["elu", "silu", "gelu", "gelu_tanh", "layer_norm"]
    assert len(kinds(policy)) == 23 and policy._native.settings().observation_clip == 5
    rows = np.random.default_rng(0).normal([9.81, 0, 1], [3e-3, 6, 1], (50, 3)).astype(np.float32)
    np.testing.assert_allclose(policy(rows), module(torch.tensor(rows)).detach(), atol=1e-5)


class Recurrent(nn.Module):
    def __init__(self, memory):
        super().__init__()
        self.memory, self.head = memory, nn.Linear(5, 2)

    def forward(self, x, *state):
        is_cell = isinstance(self.memory, nn.RNNCellBase)
        result = self.memory(x if is_cell else x[None], state if len(state) == 2 else state[0])
        state = result if is_cell else result[1]
        state = state if isinstance(state, tuple) else (state,)
        return self.head(state[0] if is_cell else result[0][0]), *state


@pytest.mark.parametrize("kind", [nn.GRU, nn.LSTM, nn.GRUCell, nn.LSTMCell])
def test_recurrent_cells_keep_their_memory(kind, tmp_path):
    torch.manual_seed(0)
    stack = () if "Cell" in kind.__name__ else (2,)
    module = Recurrent(kind(3, 5, *stack))
    state = [torch.zeros(*stack, 1, 5) for _ in range(1 + ("LSTM" in kind.__name__))]
    path = exported(module, tmp_path / "actor.onnx", torch.zeros(1, 3), *state)
    policy = Policy.from_onnx(path, Spaces(3, 2))
    rows, expected = torch.randn(8, 1, 3), []
    for row in rows:
        action, *state = module(row, *state)
        expected.append(action.detach())
    np.testing.assert_allclose(run_policy(policy, rows.numpy()), expected, atol=1e-5)


@pytest.mark.parametrize(("kind", "squash"), [("mlp", False), ("gru", True), ("lstm", False)])
def test_our_own_export_comes_back(kind, squash, tmp_path):
    env = gym.make("abreast/Quadruped-v0")
    policy = policy_for(env, kind, squash=squash)
    policy.export_onnx(tmp_path / "actor.onnx")
    back = Policy.from_onnx(tmp_path / "actor.onnx", env)
    rows = np.random.default_rng(0).normal(0, 2, (8, 45))
    np.testing.assert_allclose(run_policy(back, rows), run_policy(policy, rows), atol=1e-5)
    assert back._native.settings().control == policy._native.settings().control


def test_a_normaliser_from_outside_an_output_by_name_and_an_input_for_each_key(tmp_path):
    signature = "(float[N,1] b, float[N,1] a) => (float[N,2] value, float[N,2] out)"
    body = "x = Concat<axis=1>(b, a) value = Cos(x) out = Tanh(x)"
    path = written(tmp_path / "actor.onnx", body, signature)
    box, moments = gym.spaces.Box(-9, 9, (1,)), RunningMoments(2)
    moments.update(np.array([[0.0, 1], [2, 5]]))
    env = Spaces(gym.spaces.Dict(a=box, b=box), 2)
    policy = Policy.from_onnx(path, env, output="out", normalizer=moments)
    np.testing.assert_allclose(policy({"a": [2], "b": [2]}), np.tanh([-0.5, 1]), atol=1e-3)
    with pytest.raises(ValueError, match="no output 'mean', but only 'value', 'out'"):
        Policy.from_onnx(path, env, output="mean")


def test_an_elu_of_comparisons_is_recognised(tmp_path):
    body = """zero = Constant<value_float=0.0>() one = Constant<value_float=1.0>()
        above = Greater(x, zero) e = Exp(x) less = Sub(e, one) y = Where(above, x, less)"""
    assert kinds(Policy.from_onnx(written(tmp_path / "a.onnx", body), Spaces(2, 2))) == ["elu"]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("[odd] s = Softplus(x) t = Tanh(s) y = Mul(x, t)", "node 'odd' .Softplus. is an op"),
        ("t = Tanh(x) [skip] y = Add(x, t)", "node 'skip' .Add. joins two branches"),
        ("y = Softmax(x)", "the node that gives 'y' .Softmax."),
        ("[noise] n = RandomNormalLike(x) y = Add(x, n)", "'noise'.* draws random numbers"),
        ("[own] y = vendor.Relu(x)", "node 'own' .Relu. is an operation"),
        ("[lost] y = Add(x, nothing)", "node 'lost' .Add. is malformed"),
        ("y = Concat<axis=1>(x, x)", "has 4 values, but the environment's action has 2"),
    ],
)
def test_any_other_graph_is_refused_by_its_node(body, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        Policy.from_onnx(written(tmp_path / "actor.onnx", body), Spaces(2, 2))


def test_other_inputs_and_other_files_are_refused(tmp_path):
    path = tmp_path / "actor.onnx"
    with pytest.raises(ValueError, match="no such file"):
        Policy.from_onnx(path, Spaces(2, 2))
    written(path, "[clock] y = Mul(x, time)", "(float[1,2] x, float[1,1] time) => (float[1,2] y)")
    with pytest.raises(ValueError, match=r"node 'clock' \(Mul\) reads the input 'time'"):
        Policy.from_onnx(path, Spaces(2, 2))
    with pytest.raises(ValueError, match=r"has 7 values, but .* 'x' of shape \(1, 2\)"):
        Policy.from_onnx(path, Spaces(7, 2))
    for data in (path.read_bytes()[:40], b"", b"text"):
        path.write_bytes(data)
        with pytest.raises(ValueError, match="ONNX model"):
            Policy.from_onnx(path, Spaces(2, 2))
