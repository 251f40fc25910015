"""Inference against PyTorch, and the ways to call a policy."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pytest
import torch
from torch import nn

import abreast
from abreast import Policy
from networks import Spaces, network, policy_for, run_policy, run_torch

ACTIVATIONS = [
    nn.ReLU(),
    nn.Tanh(),
    nn.ELU(0.7),
    nn.SiLU(),
    nn.LeakyReLU(0.2),
    nn.Sigmoid(),
    nn.GELU(),
    nn.GELU("tanh"),
]
KINDS = ["mlp", "gru", "lstm"]


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape).astype(np.float32)


@pytest.mark.parametrize("activation", ACTIVATIONS, ids=str)
def test_activations_are_within_a_few_roundings_and_keep_nan(activation):
    sizes = np.concatenate([np.geomspace(1e-20, 1e5, 2000), np.linspace(0, 12, 2000)])
    x = np.concatenate([sizes, -sizes, [np.nan]]).astype(np.float32)[:, None]
    actual = Policy.from_torch(nn.Sequential(activation), Spaces(1, 1))(x)
    expected = activation(torch.tensor(x, dtype=torch.float64)).numpy()
    floor = 4e-7 if isinstance(activation, nn.GELU) else 1e-30
    np.testing.assert_allclose(actual, expected, rtol=4e-7, atol=floor, equal_nan=True)


@pytest.mark.parametrize("width", [1, 7, 16, 40, 129, 200])
@pytest.mark.parametrize("kind", KINDS)
def test_networks_match_pytorch_and_a_row_keeps_its_bits_in_any_batch(kind, width):
    module, sequence = network(kind, 13, 5, width), noise(4, 105, 13)
    policy = Policy.from_torch(module, Spaces(13, 5))
    actions = run_policy(policy, sequence)
    np.testing.assert_allclose(actions, run_torch(module, sequence), atol=2e-6)
    for rows in (0, 104, slice(3, 5), slice(50, 61), slice(None, None, -1)):
        np.testing.assert_array_equal(run_policy(policy, sequence[:, rows]), actions[:, rows])
    np.testing.assert_array_equal(run_policy(policy, sequence.astype(np.float64)), actions)


def test_layer_norms_stacks_and_layers_without_bias():
    torch.manual_seed(0)
    module = nn.Sequential(
        nn.LayerNorm(9, elementwise_affine=False),
        nn.Linear(9, 37, bias=False),
        nn.LayerNorm(37, eps=1e-2),
        nn.LSTM(37, 18, bias=False),
        nn.GRU(18, 33, num_layers=2),
        nn.LayerNorm(33, bias=False),
        nn.Linear(33, 2),
    )
    for parameter in (*module[2].parameters(), module[5].weight):
        nn.init.normal_(parameter)
    policy, sequence = Policy.from_torch(module, Spaces(9, 2)), noise(6, 9, 9) + 3
    assert policy.initial_state(4).shape == (4, 2 * 18 + 2 * 33)
    np.testing.assert_allclose(run_policy(policy, sequence), run_torch(module, sequence), atol=1e-5)


def test_observations_are_normalised_then_clipped_with_frozen_statistics():
    moments, rows = abreast.RunningMoments(3), noise(100, 3) * [1, 10, 0] + [5, 0, 2.5]
    moments.update(rows)
    policy = Policy.from_torch(
        nn.Sequential(), Spaces(3, 3), normalizer=moments, observation_clip=1.5, epsilon=1e-4
    )
    expected = np.clip((rows - moments.mean) / np.sqrt(moments.variance + 1e-4), -1.5, 1.5)
    moments.update(rows + 100)
    np.testing.assert_allclose(policy(rows), expected, atol=1e-6)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("squash", [False, True])
def test_actions_are_within_the_space(squash, dtype):
    low, high = np.array([[-0.1, 0.3, -2]], dtype), np.array([[0.1, 0.7, 5]], dtype)
    space, rows = gym.spaces.Box(low, high, dtype=dtype), 10 * noise(50, 3)
    actions = Policy.from_torch(nn.Identity(), Spaces(3, space), squash=squash)(rows)
    expected = low + (np.tanh(rows) + 1) / 2 * (high - low) if squash else rows.clip(low, high)
    np.testing.assert_allclose(actions[:, 0], expected, atol=1e-6)
    assert all(action in space for action in actions)


def test_observations_may_be_flat_or_nested_and_batched_or_not():
    envs = gym.make_vec("abreast/Hopper-v5", 3, structured=True, num_threads=1)
    policy, (nest, _) = policy_for(envs), envs.reset(seed=0)
    flat = envs.unwrapped.observation_flat
    actions = policy(flat)
    assert actions.shape == (3, 3) and actions.dtype == np.float32 and actions.std(axis=0).all()
    for same in (nest, dict(reversed(nest.items())), flat.tolist(), np.asfortranarray(flat)):
        np.testing.assert_array_equal(policy(same), actions)
    np.testing.assert_array_equal(policy({key: leaf[1] for key, leaf in nest.items()}), actions[1])
    assert policy(flat[:1]).shape == (1, 3) and policy(flat[:0]).shape == (0, 3)
    assert policy(np.stack([flat, flat])).shape == (2, 3, 3)
    with pytest.raises(ValueError, match=r"\(\.\.\., 11\), not \(3, 10\)"):
        policy(flat[:, 1:])

    stacked = Policy.from_torch(nn.Linear(6, 1), Spaces(gym.spaces.Box(-9, 9, (2, 3)), 1))
    np.testing.assert_array_equal(stacked(noise(4, 2, 3)), stacked(noise(4, 6)))


def test_a_recurrent_policy_demands_its_state_and_leaves_it_alone():
    policy = Policy.from_torch(network("gru", 4, 2), Spaces(4, 2))
    state = policy.initial_state(3)
    assert policy.step(noise(3, 4), state)[1].any() and not state.any()
    with pytest.raises(ValueError, match="recurrent"):
        policy(noise(4))
    with pytest.raises(ValueError, match=r"state must have shape \(2, 20\)"):
        policy.step(noise(2, 4), state)


def test_copies_and_threads_give_the_same_bits():
    policy, sequence = Policy.from_torch(network("lstm", 4, 2), Spaces(4, 2)), noise(20, 500, 4)
    copies = [policy, policy, copy.deepcopy(policy), pickle.loads(pickle.dumps(policy))]
    with ThreadPoolExecutor(2) as pool:
        for actions in pool.map(run_policy, copies, [sequence] * 4):
            np.testing.assert_array_equal(actions, run_policy(policy, sequence))


@pytest.mark.parametrize("kind", KINDS)
def test_new_weights_give_the_policy_that_conversion_would(kind):
    module, env, moments = network(kind, 4, 2), Spaces(4, 2), abreast.RunningMoments(4)
    first = Policy.from_torch(module, env, observation_clip=2)
    before = pickle.dumps(first)
    moments.update(noise(9, 4))
    for parameter in module.parameters():
        nn.init.normal_(parameter, std=0.3)
    second = first._with_weights(module.parameters(), moments, torch.tensor([-1.0, -2]))
    converted = Policy.from_torch(
        module, env, observation_clip=2, normalizer=moments, log_std=[-1, -2]
    )
    assert pickle.dumps(second) == pickle.dumps(converted) != before == pickle.dumps(first)


@pytest.mark.parametrize(
    ("module", "keywords", "cause"),
    [
        (nn.Linear(5, 2), {}, r"shape \(1, 4\).*1x4 and 5x2"),
        (nn.Linear(4, 3), {}, "3 outputs, but the action has 2"),
        (nn.Sequential(nn.Linear(4, 2), nn.Softmax(-1)), {}, "Softmax"),
        (nn.GRU(4, 1, bidirectional=True), {}, "bidirectional"),
        (nn.Linear(4, 2), {"normalizer": abreast.RunningMoments(3)}, "3 channels"),
        (nn.Linear(4, 2), {"log_std": [0, 0, 0]}, "log_std has 3"),
        (nn.Linear(4, 2), {"log_std": np.nan}, "log_std holds NaN"),
        (nn.Linear(4, 2), {"observation_clip": 0}, "observation_clip"),
    ],
)
def test_what_does_not_fit_is_named(module, keywords, cause):
    with pytest.raises(ValueError, match=cause):
        Policy.from_torch(module, Spaces(4, 2), **keywords)


def test_diverged_weights_and_discrete_actions_are_refused():
    module = nn.Linear(4, 2)
    with pytest.raises(ValueError, match="must be a Box"):
        Policy.from_torch(module, Spaces(4, gym.spaces.Discrete(2)))
    nn.init.constant_(module.bias, np.inf)
    with pytest.raises(ValueError, match="NaN or infinity"):
        Policy.from_torch(module, Spaces(4, 2))
