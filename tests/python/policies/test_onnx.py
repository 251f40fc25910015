import json

import gymnasium as gym
import numpy as np
import onnx
import onnxruntime
import pytest
from torch import nn

from abreast import Policy, RunningMoments
from abreast._policies import to_onnx
from networks import Spaces, network, policy_for


def assert_runs_alike(policy, path, sequence):
    policy.export_onnx(path)
    onnx.checker.check_model(path, full_check=True)
    # onnxruntime 1.18 and 1.19 refuse a graph in which they fuse nodes that have no names.
    names = [node.name for node in onnx.load(path).graph.node]
    assert all(names) and len(set(names)) == len(names)
    session = onnxruntime.InferenceSession(path)
    state = policy.initial_state(sequence.shape[1])
    feed = {"state": state} if state.size else {}
    for rows in sequence.astype(np.float32):
        action, state = policy.step(rows, state)
        np.testing.assert_allclose(
            session.run(["action"], {"observation": rows, **feed})[0], action, atol=1e-5
        )
        if feed:
            [feed["state"]] = session.run(["next_state"], {"observation": rows, **feed})
            np.testing.assert_allclose(feed["state"], state, atol=1e-5)
    return session


@pytest.mark.parametrize("kind", ["mlp", "gru", "lstm"])
@pytest.mark.parametrize("squash", [False, True])
def test_onnxruntime_gives_the_policys_actions(kind, squash, tmp_path):
    policy = policy_for(gym.make("abreast/Hopper-v5"), kind, squash=squash)
    sequence = np.random.default_rng(1).normal(0, 2, (6, 4, 11))
    session = assert_runs_alike(policy, tmp_path / "é.onnx", sequence)
    facts = json.loads(session.get_modelmeta().custom_metadata_map["abreast"])
    assert (facts["version"], facts["task"], facts["period"]) == (1, "abreast/Hopper-v5", 0.008)


@pytest.mark.parametrize("squash", [False, True])
def test_every_layer_uneven_bounds_and_a_steady_channel(squash, tmp_path):
    layers = [nn.LayerNorm(3, elementwise_affine=False), nn.GELU(), nn.GELU("tanh"), nn.SiLU()]
    layers += [nn.LeakyReLU(0.3), nn.Linear(3, 3, bias=False), nn.ELU(0.5), nn.LayerNorm(3)]
    layers += [nn.GRUCell(3, 4), nn.Sigmoid(), nn.ReLU(), network("lstm", 4, 2)]
    moments, random = RunningMoments(3), np.random.default_rng(0)
    moments.update(random.normal([9.81, 0, 0], [1e-4, 1, 1], (99, 3)))
    actions = gym.spaces.Box(np.float32([-9, 2]), np.float32([1, 3]))
    policy = Policy.from_torch(
        nn.Sequential(*layers), Spaces(3, actions), normalizer=moments, squash=squash
    )
    sequence = random.normal([9.81, 0, 0], [1e-4, 1, 1], (5, 4, 3))
    assert_runs_alike(policy, tmp_path / "all.onnx", sequence)


def test_a_failed_export_leaves_the_earlier_file(tmp_path, monkeypatch):
    policy, path = policy_for(gym.make("abreast/Hopper-v5")), tmp_path / "policy.onnx"
    path.write_text("earlier")
    with pytest.raises(FileNotFoundError, match=r"absent/policy\.onnx"):
        policy.export_onnx(tmp_path / "absent/policy.onnx")
    monkeypatch.setitem(to_onnx.network._PLAIN, "tanh", "Sigmoid")
    with pytest.raises(ValueError, match="differs from its ONNX model"):
        policy.export_onnx(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]
