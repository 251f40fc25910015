"""Networks as people write them. Each is compared with PyTorch on inputs of the test's own."""

import copy
import io
import warnings

import gymnasium as gym
import numpy as np
import pytest
import torch
from torch import nn
from torch.distributions import Categorical, Independent, Normal
from torch.nn import functional as F

from abreast import Policy
from networks import Spaces, run_policy

SEQUENCE = 2 * torch.randn(7, 3, 5, generator=torch.Generator().manual_seed(1))
ENV = Spaces(5, 2)


class Net(nn.Module):
    """Layers to choose from, and a `forward` that a test supplies."""

    def __init__(self, forward):
        super().__init__()
        torch.manual_seed(0)
        # The head comes first: the order of use is what counts.
        self.head, self.value, self.first = nn.Linear(6, 2), nn.Linear(6, 1), nn.Linear(5, 6)
        self.middle, self.drop, self.norm = nn.Linear(6, 6), nn.Dropout(0.5), nn.BatchNorm1d(5)
        self.norm(3 * torch.randn(9, 5) + 1)
        self.matrix, self.log_std = nn.Parameter(torch.randn(6, 2)), nn.Parameter(torch.randn(2))
        self.gru, self.lstm = nn.GRU(5, 6, 2, dropout=0.5), nn.LSTM(5, 6, 2, batch_first=True)
        self.gru_cell, self.lstm_cell = nn.GRUCell(6, 6, bias=False), nn.LSTMCell(5, 6)
        self.forward = forward.__get__(self)


def in_place(n, x):
    x[:, 1] = 0
    x[:, 2:] *= 0.5
    y = torch.zeros(len(x), 6)
    y[:, :5] = x
    return n.head(F.relu(n.middle(y), inplace=True)).tanh_()


def with_critic(n, x):
    hidden = n.first(x).relu()
    return n.head(hidden), F.softplus(n.value(hidden + n.middle(hidden)))


FEED_FORWARD = {
    "functional": lambda n, x: n.head(F.gelu(n.middle(F.leaky_relu(n.first(x), 0.2)))),
    "shared": lambda n, x: n.head(n.middle(torch.sigmoid(n.middle(n.drop(F.silu(n.first(x))))))),
    "scaled": lambda n, x: 1 - 0.4 * torch.tanh(n.head(F.selu(n.first(x.float() / 3)))) * n.log_std,
    "normalised": lambda n, x: n.head(F.celu(n.first(((x - 0.5) / 0.7).clamp(-2, 3)), 0.5)),
    "batch norm": lambda n, x: n.head(F.layer_norm(n.first(n.norm(x)), (6,))),
    "rearranged": lambda n, x: n.first(torch.cat([x[:, 3:], -x[:, [2, 0, 0]]], 1)).chunk(3, -1)[1],
    "matrix": lambda n, x: F.relu6(9 * n.first(x.view(len(x), -1))) @ n.matrix + n.log_std,
    "in place": in_place,
    "with a critic": with_critic,
}


def first(result):
    return (result[0] if isinstance(result, tuple) else result).detach().numpy()


@pytest.mark.parametrize("name", FEED_FORWARD)
def test_a_forward_method_is_followed(name):
    net = Net(FEED_FORWARD[name])
    before, random = copy.deepcopy(net.state_dict()), torch.get_rng_state()
    policy = Policy.from_torch(net, ENV)
    assert net.training and net.drop.training and torch.equal(random, torch.get_rng_state())
    assert all(torch.equal(value, before[key]) for key, value in net.state_dict().items())
    rows = SEQUENCE[0]
    np.testing.assert_allclose(policy(rows), first(net.eval()(rows.clone())), atol=2e-5)


def gru_needing_state(n, x, h):
    y, h = n.gru(x.unsqueeze(0), h.contiguous())
    return n.head(y[0]), h


def lstm_with_value(n, x, state=None):
    y, state = n.lstm(x[:, None], state)
    return n.head(y[:, -1]), n.value(y), state


def cell_with_two_arguments(n, x, h, c):
    h, c = n.lstm_cell(x, (h, c))
    return n.head(h), h, c


def two_cells(n, x, state):
    h, c = n.lstm_cell(x, state["lower"])
    upper = n.gru_cell(h.relu(), state["upper"])
    return n.head(upper), {"lower": (h, c), "upper": upper}


def keeping_its_state(n, x):
    y, n.hidden = n.gru(x[None], getattr(n, "hidden", None))
    return n.head(y.squeeze(0))


def zeros(batch):
    return torch.zeros(batch, 6)


RECURRENT = {
    gru_needing_state: lambda batch: [torch.zeros(2, batch, 6)],
    lstm_with_value: lambda batch: [None],
    cell_with_two_arguments: lambda batch: [zeros(batch), zeros(batch)],
    two_cells: lambda batch: [{"lower": (zeros(batch), zeros(batch)), "upper": zeros(batch)}],
    keeping_its_state: lambda batch: [],
}


@pytest.mark.parametrize("forward", RECURRENT)
def test_recurrent_conventions_are_followed(forward):
    net = Net(forward)
    given = RECURRENT[forward](1)[0] if forward is two_cells else None
    policy = Policy.from_torch(net, ENV, state=given)
    assert not hasattr(net, "hidden")
    state, expected = RECURRENT[forward](3), []
    for rows in SEQUENCE:
        result = net.eval()(rows, *state)
        expected.append(first(result))
        state = result[-len(state) :] if state else state
    np.testing.assert_allclose(run_policy(policy, SEQUENCE), expected, atol=1e-5)


@pytest.mark.parametrize(
    "forward", [lambda n, x: n.head(n.lstm(x)[0][:, -1]), lambda n, x: n.head(n.lstm(x)[1][0][-1])]
)
def test_a_network_over_whole_sequences_becomes_a_recurrent_policy(forward):
    net = Net(forward)
    actions = run_policy(Policy.from_torch(net, ENV), SEQUENCE)
    np.testing.assert_allclose(actions[-1], first(net(SEQUENCE.transpose(0, 1))), atol=1e-5)


@pytest.mark.parametrize("kind", [nn.GRU, nn.LSTM, nn.GRUCell, nn.LSTMCell])
def test_a_bare_recurrent_layer_is_a_policy(kind):
    layer, state = kind(5, 2), None
    for rows in SEQUENCE:
        state = layer(rows[None], state)[1] if "Cell" not in kind.__name__ else layer(rows, state)
    actions = run_policy(Policy.from_torch(layer, ENV), SEQUENCE)
    np.testing.assert_allclose(actions[-1], first(state).reshape(3, 2), atol=1e-5)


class Exported(nn.Module):
    """Keeps an LSTM's state in buffers, as exporters for legged robots do."""

    def __init__(self):
        super().__init__()
        self.memory, self.actor = nn.LSTM(5, 6), nn.Sequential(nn.ELU(), nn.Linear(6, 2))
        self.register_buffer("h", torch.zeros(1, 1, 6))
        self.register_buffer("c", torch.zeros(1, 1, 6))

    def forward(self, x):
        y, (h, c) = self.memory(x.unsqueeze(0), (self.h, self.c))
        self.h[:] = h
        self.c[:] = c
        return self.actor(y.squeeze(0))


def test_a_torchscript_file_with_its_state_in_buffers():
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # TorchScript is deprecated.
        torch.jit.save(torch.jit.script(Exported()), file)
        module = torch.jit.load(io.BytesIO(file.getvalue()))
    actions = run_policy(Policy.from_torch(module, ENV), SEQUENCE[:, :1])
    with torch.no_grad():
        np.testing.assert_allclose(actions, [first(module(x)) for x in SEQUENCE[:, :1]], atol=1e-5)


def test_a_gaussian_gives_its_mean_and_spread():
    net = Net(lambda n, x: Independent(Normal(n.head(n.first(x)), n.log_std.exp()), 1)).double()
    policy = Policy.from_torch(net.forward, ENV)
    np.testing.assert_allclose(policy(SEQUENCE), first(net(SEQUENCE.double()).mean), atol=1e-5)
    np.testing.assert_allclose(policy._native.log_std(), first(net.log_std), atol=1e-6)


def test_a_network_may_take_a_nested_observation():
    space = gym.spaces.Dict([("b", gym.spaces.Box(-9, 9, (2, 2))), ("a", gym.spaces.Box(-9, 9))])
    net = Net(lambda n, x: {"mu": n.head(n.first(torch.cat([x["a"], x["b"].flatten(1)], 1)))})
    nest = {"a": SEQUENCE[0, :, :1], "b": SEQUENCE[1, :, :4].reshape(3, 2, 2)}
    actions = Policy.from_torch(net, Spaces(space, 2))({k: v.numpy() for k, v in nest.items()})
    np.testing.assert_allclose(actions, first(net(nest)["mu"]), atol=1e-5)


def test_a_steady_channel_in_the_networks_own_normaliser_keeps_its_digits():
    mean, deviation = torch.tensor([9.81, 0, 0, 0, 0]), torch.tensor([1e-8, 1, 1, 1, 1])
    net = Net(lambda n, x: n.head(n.first((x - mean) / deviation).tanh()))
    rows = torch.cat([torch.full((3, 1), 9.81), SEQUENCE[0, :, 1:]], 1)
    np.testing.assert_allclose(Policy.from_torch(net, ENV)(rows), first(net(rows)), atol=1e-5)


def feeding_back(n, x, h=None):
    h = n.gru_cell(n.first(x), None if h is None else 2 * h)
    return n.head(h), h


@pytest.mark.parametrize(
    ("module", "cause"),
    [
        (nn.Sequential(nn.Linear(5, 2), nn.Sequential(nn.Mish())), r"mish, in the Mish at '1\.0'"),
        (nn.Sequential(nn.Unflatten(1, (1, 5)), nn.Conv1d(1, 1, 4)), "Conv1d at '1'"),
        (nn.RNN(5, 2), "in the RNN"),
        (nn.LSTM(5, 6, proj_size=2), "projected"),
        (Net(lambda n, x: n.head(torch.sin(n.first(x)))), "sin, in the Net"),
        (Net(lambda n, x: n.head((y := n.first(x)) + n.middle(y))), "skip connection"),
        (Net(lambda n, x: torch.cat([x[:, :1], n.value(n.first(x))], 1)), "two branches"),
        (Net(lambda n, x: Normal(n.head(n.first(x)), 1).rsample()), "random numbers"),
        (Net(lambda n, x: Categorical(logits=n.first(x))), "Categorical"),
        (Net(lambda n, x: n.head(n.lstm_cell(x)[1])), "cell state"),
        (Net(lambda n, x: n.head(n.gru_cell(n.first(x), torch.ones(1, 6)))), "not zero"),
        (Net(lambda n, x: x[:, :2] if x.sum() > 1 else x[:, 3:]), "differs from the network"),
        (Net(lambda n, x: n.head(n.gru_cell(n.first(x)))), "differs from the network"),
        (Net(feeding_back), "differs from the network"),
        (Net(two_cells), "state="),
        (lambda x: F.dropout(x[:, :2]), r"eval\(\)"),
        (lambda x: torch.ones(1, 2), "does not depend"),
        ({"weight": 1}, "expected a PyTorch module"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_a_policy_cannot_do_is_named(module, cause):
    with pytest.raises(ValueError, match=cause):
        Policy.from_torch(module, ENV)
