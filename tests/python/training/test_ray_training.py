"""`abreast train --ray`, on a cluster that listens on loopback alone."""

import json
import socket
import subprocess
import sys
import time

import numpy as np
import pytest

import abreast
from abreast._cli import main
from abreast._training.settings import Settings
from abreast._training.source import Source
from abreast._training.trainer import Trainer
from abreast.adapters import local_ray_cluster


@pytest.fixture(scope="module")
def address():
    with local_ray_cluster(num_cpus=2) as address:
        yield address


@pytest.mark.system
def test_the_command_learns_on_a_cluster(address, tmp_path):
    command = ["train", "InvertedPendulum", "--steps", "120000", "--ray", address, "--json"]
    output = subprocess.check_output(
        [sys.executable, "-m", "abreast", *command], cwd=tmp_path, timeout=300
    )
    assert json.loads(output)["mean_return"] > 950
    assert abreast.Policy.load(tmp_path / "InvertedPendulum.safetensors")(np.zeros(4)).shape == (1,)


@pytest.mark.system
def test_actors_have_their_own_streams_and_a_lost_one_is_replaced(address):
    import ray

    trainer = Trainer(Source("Hopper"), Settings(num_envs=16, horizon=4), seed=0)
    trainer.share_with(ray, 2)
    cluster, before = trainer._cluster, trainer._state()
    totals = ray.get([actor.collect.remote(before, 1, False) for actor in cluster._working])
    assert (totals[0] != totals[1]).any()
    trainer.iterate()
    assert trainer.steps == 64 and (trainer._state().actor != before.actor).any()

    ray.kill(cluster._working[0])
    deadline = time.monotonic() + 60
    while not cluster._starting:
        assert time.monotonic() < deadline, "the kill never arrived"
        trainer.iterate()
    ray.get([*cluster._starting], timeout=120)
    steps = trainer.steps
    trainer.iterate()
    assert trainer.steps == steps + 64


def test_an_address_where_nothing_listens_is_refused_at_once(tmp_path, capsys):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        assert main(["train", "Reacher", "--ray", address, "-o", str(tmp_path / "p")]) == 2
    assert f"no Ray cluster answers at {address}" in capsys.readouterr().err
