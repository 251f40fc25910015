"""The driver and the stand-in, as processes on loopback. `.ci/run unitree` runs these."""

import json
import os
import runpy
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PROGRAMS = Path(os.environ.get("ABREAST_UNITREE_PROGRAMS", ROOT / "build/unitree/unitree"))
DOMAIN = 117  # Robots use 0.


class Rehearsal:
    """Starts programs, and ends those that are left."""

    domain = DOMAIN

    def __init__(self, scenes, folder):
        self.scenes, self.log, self.processes = scenes, folder / "run.log", []

    def policy(self, robot):
        return Path(__file__).parent / "samples" / f"{robot}.safetensors"

    def start(self, program, *arguments):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        command = [PROGRAMS / program, *arguments, "--domain", str(DOMAIN)]
        self.processes.append(subprocess.Popen(command, text=True, bufsize=1, **pipes))
        return self.processes[-1]

    def start_stand_in(self, robot, *options):
        self.stand_in = self.start("abreast-unitree-stand-in", self.scenes[robot], *options)

    def start_driver(self, robot, *options):
        arguments = [self.policy(robot), *options, "--interface", "lo", "--log", self.log]
        self.driver = self.start("abreast-unitree", *arguments)

    def connect(self, robot, *options):
        self.start_stand_in(robot, *{"--lockstep"} & {*options})
        self.start_driver(robot, *options)
        self.expect("connected to a", "passive")

    def expect(self, *beginnings):
        """The driver's next lines."""
        for beginning in beginnings:
            line = self.driver.stdout.readline()
            assert line.startswith(beginning), line or self.driver.stderr.read()

    def do(self, *lines):
        """Has the stand-in follow these, and returns its report."""
        self.stand_in.stdin.write("\n".join([*lines, "report\n"]))
        return json.loads(self.stand_in.stdout.readline())

    def refusal(self, process):
        assert process.wait() == 2
        return process.stderr.read()


@pytest.fixture(scope="session")
def scenes(tmp_path_factory):
    example = runpy.run_path(str(ROOT / "examples/train_unitree.py"))
    folder = tmp_path_factory.mktemp("scenes")
    return {robot: example["write_task_and_scene"](robot, folder)[1] for robot in ("go2", "g1")}


@pytest.fixture
def rehearsal(scenes, tmp_path):
    rehearsal = Rehearsal(scenes, tmp_path)
    yield rehearsal
    for process in rehearsal.processes:
        with process:
            process.kill()
