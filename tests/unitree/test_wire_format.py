"""Our messages against those of Unitree's own Python SDK, with another release of Cyclone DDS."""

import json
import sys
import threading
import time
from importlib import import_module
from unittest import mock

import numpy as np
import pytest
from cyclonedds.domain import Domain, DomainParticipant
from cyclonedds.pub import DataWriter
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic

import abreast
from abreast._logs.reader import open_log

# The SDK imports a folder that its wheel lacks, and pygame for other joysticks.
sys.modules.update({"unitree_sdk2py.b2": mock.Mock(), "pygame": mock.Mock()})
default = import_module("unitree_sdk2py.idl.default")
Joystick = import_module("unitree_sdk2py.utils.joystick").Joystick
# The wheel lacks the checksum's Linux library too. On other systems the SDK computes it in Python.
with mock.patch("platform.system", return_value="other"):
    checksum = import_module("unitree_sdk2py.utils.crc").CRC().Crc

# The SDK's own way to start DDS would use multicast.
LOOPBACK = """<General><Interfaces><NetworkInterface name="lo"/></Interfaces>
<AllowMulticast>false</AllowMulticast></General><Discovery><ParticipantIndex>auto</ParticipantIndex>
<Peers><Peer address="127.0.0.1"/></Peers></Discovery>"""
# A few motors' places, from Unitree's examples.
PLACES = {
    "go2": {"FR_hip_joint": 0, "FL_thigh_joint": 4, "RR_calf_joint": 8, "RL_hip_joint": 9},
    "g1": {"left_knee_joint": 3, "waist_yaw_joint": 12, "left_elbow_joint": 18}
    | {"right_ankle_roll_joint": 11, "right_wrist_yaw_joint": 28},
}


class Sdk:
    def __init__(self, robot, domain):
        family = "unitree_go" if robot == "go2" else "unitree_hg"
        self.robot = robot
        self.state = getattr(default, f"{family}_msg_dds__LowState_")()
        self.command = getattr(default, f"{family}_msg_dds__LowCmd_")()
        self.domain = Domain(domain, LOOPBACK)
        self.participant = DomainParticipant(domain)
        self.states = Topic(self.participant, "rt/lowstate", type(self.state))
        self.commands = Topic(self.participant, "rt/lowcmd", type(self.command))
        self.done, self.lock, self.threads = threading.Event(), threading.Lock(), []
        self.corrupts = False

    def publish(self, topic, message):
        """Sends the message again and again, as it is then."""
        writer = DataWriter(self.participant, topic)

        def send():
            while not self.done.wait(0.01):
                with self.lock:
                    self.state.tick += 10
                    message.crc = checksum(message) ^ self.corrupts
                    writer.write(message)

        self.threads.append(threading.Thread(target=send))
        self.threads[-1].start()

    def first(self, topic, condition=lambda message: True):
        reader = DataReader(self.participant, topic)
        for _ in range(3000):
            for message in reader.take():
                if isinstance(message, topic.data_type) and condition(message):
                    assert message.crc == checksum(message)
                    return message
            time.sleep(0.01)
        raise TimeoutError

    def hold(self, *buttons, **sticks):
        remote = Joystick()
        for name, value in (dict.fromkeys(buttons, 1) | sticks).items():
            getattr(remote, name).data = value
        with self.lock:
            self.state.wireless_remote = remote.combine()


@pytest.fixture(params=["go2", "g1"])
def sdk(request, rehearsal):
    sdk = Sdk(request.param, rehearsal.domain)
    yield sdk
    sdk.done.set()
    for thread in sdk.threads:
        thread.join()
    vars(sdk).clear()


def test_the_driver_reads_the_sdks_states_and_writes_its_commands(rehearsal, sdk):
    control = abreast.Policy.load(rehearsal.policy(sdk.robot))._native.settings().control
    joints = {joint["name"]: joint for joint in json.loads(control)["joints"]}
    for place, motor in enumerate(sdk.state.motor_state):
        is_calf = sdk.robot == "go2" and place % 3 == 2
        motor.q, motor.dq, motor.tau_est = place / 128 - 1.5 * is_calf, place / 64, place
    imu = sdk.state.imu_state
    imu.quaternion, imu.gyroscope, imu.accelerometer = [0.8, 0, 0, 0.6], [1, 2, 3], [4, 5, 6]
    sdk.state.mode_machine, sdk.state.foot_force = 11, [20, 30, 40, 50]
    sdk.publish(sdk.states, sdk.state)
    patient = ("--max-age", "30", "--max-lateness", "30", "--stand-time", "0.1")
    rehearsal.start_driver(sdk.robot, *patient, "--foot-force", "10", "2")
    rehearsal.expect("connected", "passive")
    assert not any(motor.kp or motor.kd or motor.tau for motor in sdk.first(sdk.commands).motor_cmd)

    sdk.hold("start", ly=1.0, lx=0.5, rx=-0.25)
    rehearsal.expect("standing", "standing: press A")
    command = sdk.first(sdk.commands)
    if sdk.robot == "go2":
        assert (*command.head, command.level_flag) == (0xFE, 0xEF, 0xFF)
    else:
        assert (command.mode_pr, command.mode_machine) == (0, 11)
    for name, place in PLACES[sdk.robot].items():
        motor, joint = command.motor_cmd[place], joints[name]
        wanted = 1, joint["default_position"], max(joint["stiffness"], 40), max(joint["damping"], 2)
        assert (motor.mode, motor.q, motor.kp, motor.kd) == pytest.approx(wanted)
        state = sdk.state.motor_state[place]
        effort = motor.kp * (motor.q - state.q) - motor.kd * state.dq
        limit = joint["effort_limit"]
        assert effort + motor.tau == pytest.approx(np.clip(effort, -limit, limit), abs=1e-4)

    sdk.hold("B", ly=1.0, lx=0.5, rx=-0.25)
    rehearsal.expect("damping: stop")
    motors = sdk.first(sdk.commands).motor_cmd[: len(joints)]
    assert all(motor.kd >= 2 and motor.kp == motor.tau == motor.dq == 0 for motor in motors)
    rehearsal.driver.terminate()
    assert rehearsal.driver.wait() == 0
    with open_log(rehearsal.log) as log:
        seen = {name.split("/")[1]: log.read(name, 0)[-1] for name in log.columns}
        names = list(log.columns["observation/joint_efforts"].attrs["names"])
    assert {name: seen["joint_efforts"][names.index(name)] for name in PLACES[sdk.robot]} == (
        PLACES[sdk.robot]
    )
    assert seen["command"] == pytest.approx([0.5, -0.15, 0.2])
    assert [*seen["orientation"], *seen["angular_velocity"], *seen["acceleration"]] == (
        pytest.approx([0.8, 0, 0, 0.6, 1, 2, 3, 4, 5, 6])
    )
    assert sdk.robot == "g1" or seen["foot_forces"].tolist() == [20, 40, 60, 80]


def test_the_stand_in_writes_the_sdks_states_and_obeys_its_commands(rehearsal, sdk):
    rehearsal.start_stand_in(sdk.robot)
    rehearsal.do("wait 1", "sticks 0.5 0 0")
    state = sdk.first(sdk.states, lambda state: any(state.wireless_remote))
    remote = Joystick()
    remote.extract(state.wireless_remote)
    assert remote.ly.data > 0 and remote.lx.data == 0
    assert state.tick >= 1000
    sdk.first(sdk.states, lambda state: abs(state.imu_state.accelerometer[2] - 9.81) < 0.5)

    place = 1 if sdk.robot == "go2" else 18
    motor = sdk.command.motor_cmd[place]
    motor.mode, motor.q, motor.kp, motor.kd = 1, 2.0, 100, 2
    sdk.corrupts = sdk.robot == "go2"  # G1's command has the wrong mode_machine.
    sdk.publish(sdk.commands, sdk.command)
    assert any(rehearsal.do("wait 0.1")["ignored_commands"] for _ in range(100))
    assert rehearsal.do()["motors"] == "limp"
    with sdk.lock:
        sdk.corrupts, sdk.command.mode_machine = False, getattr(state, "mode_machine", 0)
    reached = sdk.first(sdk.states, lambda state: abs(state.motor_state[place].q - 2) < 0.1)
    assert abs(reached.motor_state[place + 3].q - 2) > 0.3


def test_the_driver_does_not_start_while_another_program_commands(rehearsal, sdk):
    rehearsal.start_stand_in(sdk.robot)
    sdk.publish(sdk.commands, sdk.command)
    rehearsal.start_driver(sdk.robot)
    refusal = rehearsal.refusal(rehearsal.driver)
    assert "another program is commanding" in refusal and "ReleaseMode" in refusal
    assert rehearsal.driver.stdout.read() == ""


@pytest.mark.parametrize("sdk", ["go2"], indirect=True)
def test_the_driver_damps_and_ends_when_another_program_begins(rehearsal, sdk):
    rehearsal.connect("go2", "--lockstep")
    rehearsal.do("wait 0.1", "press start")
    sdk.publish(sdk.commands, sdk.command)
    rehearsal.expect("standing", "damping")
    assert "another program is commanding" in rehearsal.refusal(rehearsal.driver)


@pytest.mark.parametrize("sdk", ["g1"], indirect=True)
def test_states_with_a_wrong_checksum_or_linked_motors_are_not_trusted(rehearsal, sdk):
    sdk.corrupts, sdk.state.mode_pr, sdk.state.imu_state.quaternion = True, 1, [1, 0, 0, 0]
    sdk.publish(sdk.states, sdk.state)
    rehearsal.start_driver("g1")
    assert "wrong checksum" in rehearsal.refusal(rehearsal.driver)
    rehearsal.start_driver("g1", "--ignore-checksum", "--max-age", "30")
    rehearsal.expect("connected", "passive")
    sdk.hold("start")
    rehearsal.expect("damping: bad reading (joint_positions)")
