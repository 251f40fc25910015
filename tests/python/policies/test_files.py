"""The policy file: other readers, damage, hostile headers and interrupted saves."""

import json
import os
import pickle
import signal
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import safetensors
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

from abreast import Controller, Layout, Policy, _core
from abreast._policies import stages
from networks import Spaces, network, policy_for, run_policy

SAMPLE = Path(__file__).parent / "samples" / "policy-1.safetensors"
BYTES = SAMPLE.read_bytes()


def split(file=BYTES):
    """The header, with the JSON in its metadata parsed too, and the data."""
    end = 8 + struct.unpack_from("<Q", file)[0]
    header = json.loads(file[8:end])
    for key, text in header["__metadata__"].items():
        header["__metadata__"][key] = json.loads(text) if text.startswith("{") else text
    return header, file[end:]


def join(header, data):
    """A file with a true checksum, by the recipe in the docs."""
    if isinstance(metadata := header.get("__metadata__"), dict):
        texts = {k: v if isinstance(v, str) else json.dumps(v) for k, v in metadata.items()}
        header = {**header, "__metadata__": {**texts, "checksum": "00000000"}}
    text = json.dumps(header, separators=(",", ":")).encode()
    file = struct.pack("<Q", len(text)) + text + data
    return file.replace(b'"checksum":"00000000', b'"checksum":"%08x' % zlib.crc32(file), 1)


def edited(path, value):
    header, data = split()
    node = header
    for key in path[:-1]:
        node = node[key]
    node[path[-1]] = value
    return join(header, data)


def test_the_version_1_sample_gives_the_results_that_it_stores():
    policy, metadata = Policy.load(SAMPLE), split()[0]["__metadata__"]
    steps, ticks = (metadata["test_vectors"][key] for key in ("network", "controller"))
    actions = run_policy(policy, np.array([step["observation"] for step in steps]))
    np.testing.assert_allclose(actions, [step["action"] for step in steps], atol=1e-6)
    controller = Controller(policy, metadata["task"]["joint_names"], metadata["control"]["feet"])
    for tick in ticks:
        commands = controller.tick(**{name: tick[name] for name in controller.needs})
        np.testing.assert_allclose(commands.effort, tick["efforts"], atol=1e-4)
    assert policy._training == {"steps": 0, "seed": 0}


def test_the_safetensors_package_reads_a_saved_policy(tmp_path):
    env, path = gym.make("abreast/Hopper-v5", action_repeat=2), tmp_path / "é 策.safetensors"
    facts = {"steps": np.int64(7), "return": np.nan, "note": '"checksum":"é'}
    policy = policy_for(env, "lstm", log_std=-1)._with_training(facts)
    policy.save(path)
    with safetensors.safe_open(path, "np") as file:
        metadata, layer = file.metadata(), network("lstm", 11, 3)[2]
        weight = file.get_tensor("layers.3.recurrent_weight")
        np.testing.assert_array_equal(weight, layer.weight_hh_l1.detach())
        assert file.get_tensor("log_std").tolist() == [-1] * 3
        assert file.get_tensor("normalizer.mean").dtype == np.float64
    assert (metadata["format"], metadata["version"]) == ("abreast.policy", "1")
    assert Layout.from_json(metadata["layout"]) == env.unwrapped.layout
    task = json.loads(metadata["task"])
    assert (task["id"], task["period"], task["action_repeat"]) == ("abreast/Hopper-v5", 0.008, 2)
    assert "foot_joint" in task["joint_names"]
    loaded = Policy.load(path)
    assert pickle.dumps(loaded) == pickle.dumps(policy) and loaded._native.normalizer().frozen()
    assert loaded._training == {**facts, "return": None}
    assert loaded.action_space == env.action_space and os.listdir(tmp_path) == [path.name]


def test_every_truncation_and_every_altered_byte_is_refused():
    file = Policy.from_torch(nn.Linear(2, 1), Spaces(2, 1))._native.to_bytes()
    for at in range(len(file)):
        with pytest.raises(ValueError, match="truncated"):
            _core.Policy.from_bytes(file[:at])
        for change in (0x01, 0x2A, 0x80):  # The second turns a space into a newline.
            with pytest.raises(ValueError, match=r"damaged|truncated|format|limit|tensor"):
                _core.Policy.from_bytes(file[:at] + bytes([file[at] ^ change]) + file[at + 1 :])
    with pytest.raises(ValueError, match="checksum"):
        _core.Policy.from_bytes(file + b"\0")
    with pytest.raises(ValueError, match="checksum"):
        _core.Policy.from_bytes(BYTES.replace(b'stiffness\\":35', b'stiffness\\":36', 1))


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        (["version"], "3", 'version "3".*upgrade'),
        (["format"], "pt", "not an Abreast policy"),
        (["network", "layers", 1, "kind"], "mish", r"layer 1 \(mish\)"),
        (["network", "layers", 1, "kind"], "sigmoid", "test vector 0 fails: outputs"),
        (["control", "joints", 0, "scale"], -0.5, "test vector 0 fails: positions"),
        (["control", "terms", 0, "scale"], 9, "test vector 0 fails: observation"),
        (["control", "terms", 0, "history"], 1000, "the terms give"),
        (["layout", "space", "items", 0, "shape"], [2**30], "from 1 to 65536"),
        (["network", "layers"], [{"kind": "relu", "parameter": 0}] * 300, "at most 256 layers"),
        (["task", "action_repeat"], 1e99, "action_repeat"),
        (["test_vectors", "network"], [], "test vectors"),
        (["training"], "[" * 10**6, "nested too deeply"),
        (["training"], " " * 2**23, "limit"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_file_with_a_true_checksum_is_still_checked(path, value, cause):
    with pytest.raises(ValueError, match=cause):
        _core.Policy.from_bytes(edited(["__metadata__", *path], value))


def places(node, path=()):
    """The path of every value, but of only the first of each list."""
    items = node.items() if isinstance(node, dict) else []
    for key, child in enumerate(node[:1]) if isinstance(node, list) else items:
        yield (*path, key)
        yield from places(child, (*path, key))


ODD = [None, True, -1, 0, 1, 2**31, 2**64 - 1, 1e308, -1e-320, "", "é\0", [], [0], [[1]], {}]


@settings(max_examples=500, deadline=None, derandomize=True, database=None)
@given(st.sampled_from(list(places(split()[0]))), st.sampled_from(ODD))
def test_any_value_anywhere_is_refused_or_runs(path, value):
    try:
        policy = Policy._of(_core.Policy.from_bytes(edited(path, value)))
    except ValueError as error:
        assert type(error) is ValueError and str(error)
    else:
        action, _ = policy.step(np.zeros(policy.layout.size), policy.initial_state())
        assert action in policy.action_space
        assert stages.describe(stages.figures_of(policy))


def test_what_is_not_a_policy_file_is_named(tmp_path, write):
    os.mkfifo(tmp_path / "pipe")
    os.truncate(write("huge", BYTES), 2**40)
    header, data = split()
    causes = {
        tmp_path / "absent": "No such file",
        tmp_path: "not a regular file",
        tmp_path / "pipe": "not a regular file",
        tmp_path / "huge": "limit of 256 MiB",
        write("empty", b""): "empty",
        write("pickle", pickle.dumps(np.zeros(9))): "not a safetensors file",
        write("length", b"\xff" * 8 + b"{}"): "limit",
        write("shared", join({**header, "x": header["layers.0.weight"]}, data)): "overlap",
    }
    for path, cause in causes.items():
        with pytest.raises(ValueError, match=f"{path.name}: .*{cause}"):
            Policy.load(path)


@pytest.mark.parametrize("killed", [False, True])
def test_an_interrupted_save_leaves_the_earlier_file(killed, write):
    """A limit on the size of files stops the save in its middle."""
    path = write("policy", b"the earlier file")
    script = f"""if True:
        import resource, signal, sys, abreast
        policy = abreast.Policy.load(sys.argv[1])
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL if {killed} else signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        policy.save(sys.argv[2])"""
    result = subprocess.run([sys.executable, "-c", script, SAMPLE, path], capture_output=True)
    assert path.read_bytes() == b"the earlier file"
    if killed:
        assert result.returncode == -signal.SIGXFSZ
    else:
        assert b"cannot save" in result.stderr and os.listdir(path.parent) == ["policy"]


def test_a_save_follows_links_keeps_permissions_and_names_a_bad_path(tmp_path, write):
    policy, target, link = Policy.load(SAMPLE), write("target", b""), tmp_path / "link"
    target.chmod(0o640)
    link.symlink_to(target)
    policy.save(link)
    assert link.is_symlink() and target.stat().st_mode & 0o777 == 0o640
    assert target.read_bytes() == policy._native.to_bytes()
    with pytest.raises(FileNotFoundError, match="absent"):
        policy.save(tmp_path / "absent" / "policy")
    with pytest.raises(IsADirectoryError):
        policy.save(tmp_path)
