"""Ray on loopback, and RLlib's runners."""

import contextlib
import ipaddress
import os
import runpy
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from abreast.adapters import _ray, configure_rllib, local_ray_cluster

JOIN = """
import sys
from abreast.adapters._ray import joined
with joined(sys.argv[1]) as ray:
    assert ray.get(ray.remote(lambda: ray.util.get_node_ip_address()).remote()) == "127.0.0.1"
"""


def check_the_cluster_keeps_to_itself(address):
    import psutil  # Ray carries it.

    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    commands = []
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):  # One that has ended has no command line.
            commands.append(" ".join(process.cmdline()))
    assert any("gcs_server" in command for command in commands)
    # This is the process that asks the clouds' metadata servers.
    assert not any("dashboard/dashboard.py" in command for command in commands)
    ports = set()
    for socket in psutil.net_connections():
        if socket.pid in {process.pid for process in processes} and socket.status == "LISTEN":
            assert ipaddress.ip_address(socket.laddr.ip.removeprefix("::ffff:")).is_loopback
            ports.add(f"127.0.0.1:{socket.laddr.port}")
    assert address in ports


def check_the_runner_holds_one_native_batch(algorithm):
    def report(runner):
        envs = runner.env.unwrapped
        return type(envs).__name__, envs.sim.num_envs, os.getpid()

    runners = algorithm.env_runner_group
    [(kind, count, process)] = runners.foreach_env_runner(report, local_env_runner=False)
    assert (kind, count) == ("RobotVectorEnv", 16)
    assert process != os.getpid()


def check_a_runners_episodes_end_where_they_should():
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.rllib.env.single_agent_env_runner import SingleAgentEnvRunner

    task, keywords = "abreast/InvertedPendulum-v5", {"max_episode_steps": 6, "obs_dtype": "float32"}
    config = configure_rllib(PPOConfig().debugging(seed=8), task, 8, **keywords)
    episodes = SingleAgentEnvRunner(config=config).sample(num_timesteps=200)
    ended = [episode for episode in episodes if episode.is_done]
    assert {episode.is_terminated for episode in ended} == {True, False}
    for episode in ended:
        angles = np.abs(episode.get_observations()[:, 1])
        assert angles[0] <= 0.01
        assert angles[:-1].max() <= 0.2
        assert episode.is_terminated == (angles[-1] > 0.2)
        assert episode.is_truncated == (len(episode) == 6)
        assert episode.get_return() == len(episode) - episode.is_terminated
    starts = {episode.get_observations(0).tobytes() for episode in episodes}
    assert {row.tobytes() for row in gym.make_vec(task, 8, **keywords).reset(seed=8)[0]} <= starts


@pytest.mark.system
def test_rllib_learns_on_a_cluster_that_others_can_join(monkeypatch, tmp_path):
    """One test, since a cluster is slow to start."""
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(filter(None, sys.path)))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setenv("TEST_TMPDIR", str(tmp_path))  # Where Ray puts its results.
    outside = dict(os.environ)
    example = runpy.run_path(str(Path(__file__).parents[3] / "examples/train_rllib.py"))
    with local_ray_cluster(num_cpus=2, object_store_memory=100 << 20) as address:
        subprocess.run([sys.executable, "-c", JOIN, address], env=outside, check=True)
        check_the_cluster_keeps_to_itself(address)
        check_a_runners_episodes_end_where_they_should()
        algorithm = example["make_config"]().build_algo()
        check_the_runner_holds_one_native_batch(algorithm)
        assert example["train"](algorithm, goal=100) >= 100
        algorithm.stop()
    assert all(os.environ.get(name) == outside.get(name) for name in _ray.ENVIRONMENT)


@pytest.mark.parametrize("address", ["local", "", "ray://127.0.0.1:10001", "127.0.0.1"])
def test_joining_needs_the_address_of_a_cluster(address, monkeypatch):
    monkeypatch.setattr(_ray, "_confined", None)  # Ray must not be reached.
    with pytest.raises(ValueError, match="HOST:PORT"), _ray.joined(address):
        pass
    monkeypatch.setenv("RAY_ADDRESS", address or "local")
    with pytest.raises(ValueError, match="RAY_ADDRESS"), _ray.joined("auto"):
        pass


def test_rllib_is_given_only_what_it_can_use():
    with pytest.raises(ValueError, match="not the id"):
        configure_rllib(None, "Ant", 2)
    with pytest.raises(ValueError, match="autoreset_mode"):
        configure_rllib(None, "abreast/Ant-v5", 2, autoreset_mode="SameStep")
