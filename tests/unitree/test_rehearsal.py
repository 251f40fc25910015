"""Whole runs over DDS. In lockstep, times are the stand-in's, whatever the machine's load."""

import signal
import time

import gymnasium as gym
import numpy as np
import pytest

from abreast import Policy
from abreast._cli import main
from abreast._logs.reader import open_log
from abreast._policies.layers import Layer

TICK = 0.002
# A busy machine must not look like a fault, in the tests that run in real time.
PATIENT = ("--max-age", "30", "--max-lateness", "30", "--stand-time", "0.2")


def walk(rehearsal, robot, *options):
    rehearsal.connect(robot, "--lockstep", *options)
    lying = rehearsal.do("wait 0.5")
    standing = rehearsal.do("press start", "wait 2")
    rehearsal.expect("standing", "standing: press A")
    if robot == "g1":
        rehearsal.do("hoist 0.755", "wait 1")
    start = rehearsal.do("release", "press A", "sticks 1 0 0", "wait 1")
    rehearsal.expect("policy 0")
    return lying, standing, start


def ticks_to_damp(rehearsal, *cause):
    before = rehearsal.do()
    after = rehearsal.do(*cause, "wait 0.1")
    assert (before["motors"], after["motors"]) == ("driven", "damping")
    return round((after["since"] - before["time"]) / TICK)


@pytest.mark.parametrize(("robot", "height"), [("go2", 0.27), ("g1", 0.68)])
def test_the_robot_stands_up_walks_and_damps(rehearsal, robot, height, tmp_path):
    lying, standing, start = walk(rehearsal, robot)
    assert lying["motors"] == "limp" and standing["position"][2] > height
    assert robot == "g1" or lying["position"][2] < 0.15
    end = rehearsal.do("wait 5")
    speed = np.hypot(*np.subtract(end["position"], start["position"])[:2]) / 5
    print(f"{robot} walked at {speed:.2f} m/s")
    assert speed == pytest.approx(0.5, abs=0.15) and end["position"][0] > start["position"][0] + 1
    assert end["position"][2] > height and end["tilt"] < 0.3

    assert ticks_to_damp(rehearsal, "press B") <= 2
    rehearsal.expect("damping: stop")
    sunk = rehearsal.do("press A", "wait 2")
    assert sunk["motors"] == "damping" and sunk["position"][2] < 0.7 * height
    assert rehearsal.do("press Y")["motors"] == "limp" and sunk["ignored_commands"] == 0

    rehearsal.driver.terminate()
    assert rehearsal.driver.wait() == 0
    with open_log(rehearsal.log) as log:
        modes = log.read("supervisor/mode", 0).argmax(axis=1)
        assert modes[np.diff(modes, prepend=-1) != 0].tolist() == [0, 1, 2, 3, 0, 3]
        assert not log.read("supervisor/dropped_rows", 0).any()
    main(["plot", str(rehearsal.log), "mode", "-o", str(tmp_path / "run.png")])
    assert (tmp_path / "run.png").exists()


@pytest.mark.parametrize(
    ("cause", "line"),
    [
        ("misread RL_calf_joint nan", "damping: bad reading (joint_positions)"),
        ("misread FL_hip_joint 1.3", "damping: joint past its limit (FL_hip_joint)"),
        ("press select", "damping: stop"),
    ],
)
def test_a_fault_damps_within_two_ticks_until_the_operator_says(rehearsal, cause, line):
    walk(rehearsal, "go2")
    assert ticks_to_damp(rehearsal, cause) <= 2
    rehearsal.expect(line)
    assert rehearsal.do("mend", "wait 1")["motors"] == "damping"
    assert rehearsal.do("press start")["motors"] == "driven"


def test_a_fall_damps_within_two_ticks(rehearsal):
    walk(rehearsal, "g1", "--max-overshoot", "10")
    rehearsal.do("push 0 6")
    tilts = (rehearsal.do(f"wait {5 * TICK}")["tilt"] for _ in range(300))
    assert any(tilt > 0.85 for tilt in tilts)
    reports = (rehearsal.do(f"wait {TICK}") for _ in range(300))
    tipped = next(report for report in reports if report["tilt"] > 1)
    fallen = rehearsal.do("wait 0.1")
    assert fallen["motors"] == "damping" and abs(fallen["since"] - tipped["time"]) < 2.5 * TICK
    rehearsal.expect("damping: fall")


def test_the_remote_switches_between_policies(rehearsal):
    walk(rehearsal, "go2", rehearsal.policy("go2"))
    report = rehearsal.do("press right", "wait 1", "press right", "wait 1")
    rehearsal.expect("policy 1", "policy 0")
    assert report["motors"] == "driven" and report["position"][2] > 0.27


def test_a_policy_may_leave_out_joints_and_must_have_its_sensors(rehearsal, scenes, tmp_path):
    joints = [f"{leg}_{part}_joint" for leg in ("FL", "RR") for part in ("thigh", "calf")]
    config = {"version": 1, "actor": {"foot_contacts": {}}}
    config["robot"] = {"file": str(scenes["go2"]), "joints": joints}
    config["robot"]["feet"] = [f"{leg}_foot" for leg in ("FL", "FR", "RL", "RR")]
    env = gym.make("abreast/Locomotion-v0", config=config)
    policy = Policy._from_layers([Layer("linear", weight=np.zeros((4, 4), np.float32))], env)
    policy.save(path := tmp_path / "some.safetensors")
    rehearsal.start_driver("go2", path)
    assert "some.safetensors needs the reading 'foot_forces'" in rehearsal.refusal(rehearsal.driver)

    options = "--foot-force", "0", "1", "--hold", "FR_calf_joint", "-1.25", "--stand-time", "0.5"
    rehearsal.connect("go2", path, "--lockstep", "--max-tilt", "4", *options)
    rehearsal.do("wait 0.1", "hoist 0.5", "press start", "press right", "wait 0.5", "press A")
    rehearsal.expect("standing", "standing", "standing: press A to run policy 1", "policy 1")
    rehearsal.driver.terminate()
    assert rehearsal.driver.wait() == 0
    with open_log(rehearsal.log) as log:
        running = log.read("supervisor/mode", 0)[:, 2] == 1
        assert log.read("action/position", 0)[running][-1, :3].tolist() == [0, 0, -1.25]
        assert log.read("observation/foot_forces", 0).max() > 1


def stand_in_real_time(rehearsal, *options):
    rehearsal.connect("go2", *PATIENT, *options)
    rehearsal.do("press start", "press start")
    rehearsal.expect("standing", "standing: press A")


def wait_for_damping(rehearsal):
    assert any(rehearsal.do("wait 0.05")["motors"] == "damping" for _ in range(200))


def test_silence_from_the_robot_damps(rehearsal):
    stand_in_real_time(rehearsal, "--max-age", "1")
    rehearsal.do("unplug")
    rehearsal.expect("damping: stale readings")
    wait_for_damping(rehearsal)


def test_a_driver_that_was_held_up_damps(rehearsal):
    stand_in_real_time(rehearsal, "--max-lateness", "1")
    rehearsal.driver.send_signal(signal.SIGSTOP)
    time.sleep(1.2)
    rehearsal.driver.send_signal(signal.SIGCONT)
    rehearsal.expect("damping: missed deadline")
    wait_for_damping(rehearsal)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_a_signal_damps_before_the_driver_ends(rehearsal, number):
    stand_in_real_time(rehearsal)
    rehearsal.driver.send_signal(number)
    rehearsal.expect("damping: signal")
    assert rehearsal.driver.wait() == 0
    wait_for_damping(rehearsal)


def test_mistakes_are_refused_before_anything_is_sent(rehearsal, tmp_path):
    def refusal(*arguments):
        return rehearsal.refusal(rehearsal.start("abreast-unitree", *arguments))

    policy, kept = rehearsal.policy("go2"), tmp_path / "kept"
    kept.write_text("earlier")
    assert "name the network interface" in refusal(policy)
    assert "no network interface named 'absent'" in refusal(policy, "--interface", "absent")
    assert "only for loopback" in refusal(policy, "--interface", "absent", "--lockstep")
    assert "needs a number" in refusal(policy, "--interface", "lo", "--max-age", "soon")
    assert "exists" in refusal(policy, "--interface", "lo", "--log", kept)
    assert "left_knee_joint" in refusal(policy, rehearsal.policy("g1"), "--interface", "lo")
    assert kept.read_text() == "earlier"
    rehearsal.start_stand_in("g1")
    assert "no Go2 is heard on lo" in refusal(policy, "--interface", "lo")
    rehearsal.stand_in.stdin.write("press Z\n")
    assert "no button 'Z'" in rehearsal.refusal(rehearsal.stand_in)
