"""Clips as tools and people save them, and those that do not fit the robot."""

import io

import mujoco
import numpy as np
import pytest

from abreast._tasks.locomotion.robot import Robot
from abreast._tasks.tracking.reference import Reference, read_clip
from trot import HEADING, JOINTS, SPEED, as_text, frames
from walker import QUADRUPED

ROBOT = Robot(QUADRUPED)
ROWS = frames()
QPOS = ROWS[:, [0, 1, 2, 6, 3, 4, 5, *range(7, 19)]]
TEXT = as_text(ROWS)
BASE = ["x", "y", "z", "qx", "qy", "qz", "qw"]


def archive(**arrays):
    file = io.BytesIO()
    np.savez(file, **{key: value for key, value in arrays.items() if value is not None})
    return file.getvalue()


def as_holosoma(**changes):
    return archive(**{"fps": [30], "joint_pos": QPOS, "joint_names": JOINTS} | changes)


def as_mjlab(**changes):
    bodies = np.stack([QPOS[:, :7], QPOS[:, :7] + 1], axis=1)
    arrays = {
        "joint_pos": QPOS[:, 7:],
        "body_pos_w": bodies[..., :3],
        "body_quat_w": bodies[..., 3:],
    }
    return archive(**{"fps": [30]} | arrays | changes)


def with_header(names, rows=ROWS):
    return ",".join(names) + "\n" + as_text(rows)


def changed(row, column, value):
    lines = [line.split(",") for line in TEXT.splitlines()]
    lines[row][column] = value
    return "\n".join(map(",".join, lines))


REVERSED = [*range(7), *range(18, 6, -1)]
SAME_CLIP = {
    "plain": TEXT,
    "byte order mark": TEXT.encode("utf-8-sig"),
    "utf-16": TEXT.encode("utf-16"),
    "crlf": TEXT.replace("\n", "\r\n"),
    "semicolons and decimal commas": as_text(ROWS, ";").replace(".", ","),
    "tabs": as_text(ROWS, "\t"),
    "spaces": as_text(ROWS, "  "),
    "empty rows and cells": "\n" + TEXT.replace("\n", ",,\n") + ",,,\n\n",
    "title and header": "Trab, München\n".encode("cp1252") + with_header(BASE + JOINTS).encode(),
    "comments": "# " + with_header(BASE + JOINTS) + "# the end\n",
    "a column of notes": with_header([*BASE, *JOINTS, "note"]).replace("0\n", "0,checked\n"),
    "header of pandas": with_header(map(str, range(19))),
    "header in another order": with_header(BASE + JOINTS[::-1], ROWS[:, REVERSED]),
    "names as people type them, and units": with_header(
        BASE + [f"{name.title().replace('_', ' ')} Joint (rad)" for name in JOINTS[::-1]],
        ROWS[:, REVERSED],
    ).replace("\n", "\n" + ",".join("m" * 19) + "\n", 1),
    "header of numpy": "# " + with_header(BASE + JOINTS[::-1], ROWS[:, REVERSED]).replace(",", " "),
    "frames that are commented out": "# " + as_text(ROWS[:1]) + TEXT + "#" + as_text(ROWS[:1]),
    "header with w first": with_header([*BASE[:3], "qw", *BASE[3:6], *JOINTS], QPOS),
    "holosoma": as_holosoma(),
    "holosoma in another order": as_holosoma(joint_pos=QPOS[:, REVERSED], joint_names=JOINTS[::-1]),
    "mjlab": as_mjlab(),
    "bodies by name": as_mjlab(
        body_names=["world", "trunk"],
        body_pos_w=np.stack([0 * QPOS[:, :3], QPOS[:, :3]], axis=1),
        body_quat_w=np.stack([0 * QPOS[:, 3:7], QPOS[:, 3:7]], axis=1),
    ),
}


@pytest.mark.parametrize("name", SAME_CLIP)
def test_every_spelling_gives_the_same_clip(name, write):
    clip = read_clip(write("clip", SAME_CLIP[name]), ROBOT, None)
    order = [JOINTS.index(joint.name) for joint in clip.joints]
    assert sorted(order) == list(range(12)) and clip.fps == 30 and clip.notes == []
    read = np.hstack(
        [clip.positions, clip.orientations, clip.joint_positions[:, np.argsort(order)]]
    )
    np.testing.assert_allclose(read, QPOS, atol=1e-7)


MISFITS = {
    "no line has a frame": "",
    "at least two frames": as_text(ROWS[:1]),
    "clip:1: .* 18 columns, so there is no column for 'hind_right_knee'": as_text(ROWS[:, :-1]),
    "no joint for column 20": as_text(np.hstack([ROWS[:, :1], ROWS])),
    "clip:61: the line has 18 columns": TEXT[: TEXT.rindex(",")],
    "clip:1: column 2: 'oops' is not a number": changed(0, 1, "oops"),
    "clip:1: column 1: '#N/A' is not a number": changed(0, 0, "#N/A"),
    "clip:5: column 9: '' is not a number": changed(4, 8, ""),
    "clip:1: column 8: 'NA' is not a number": "0,0,0.3,0,0,0,1" + ",NA" * 12 + "\n" + TEXT,
    "clip:3: column 1: nan": changed(2, 0, "NaN"),
    "clip:4: column 4: the base's quaternion has the length": changed(3, 6, "3"),
    "clip:8: column 13: 1 is outside the range of the joint 'front_right_knee'": changed(
        7, 12, "1"
    ),
    "in degrees": as_text(np.hstack([ROWS[:, :7], np.degrees(ROWS[:, 7:])])),
    "lacks the robot's joint 'hind_right_knee'.* no joint 'tail'": with_header(
        [*BASE, *JOINTS[:-1], "tail"]
    ),
    "8 columns before the joints": with_header(["t", *BASE, *JOINTS], ROWS[:, [0, *range(19)]]),
    "has no joint 'tail'": as_holosoma(joint_names=[*JOINTS[:-1], "tail"]),
    "'front_left_roll' twice": as_holosoma(joint_names=[*JOINTS[:-1], JOINTS[0]]),
    "joint_pos has 11 columns, and the robot has 12 joints": as_mjlab(joint_pos=QPOS[:, 8:]),
    r"joint_pos\[\d+, \d+\]: .* outside the range": as_mjlab(joint_pos=QPOS[:, :6:-1]),
    "has no 'body_quat_w'": as_mjlab(body_quat_w=None),
    r"body_pos_w must be numbers of the shape \(61, bodies, 3\)": as_mjlab(body_pos_w=QPOS),
    "give it with --fps": as_mjlab(fps=None),
    "a clip may last 600 s": as_mjlab(fps=0.05),
    "joint_names cannot be read": as_holosoma(joint_names=np.array(JOINTS, object)),
    "the archive cannot be read": as_holosoma()[:500],
}


@pytest.mark.parametrize("message", MISFITS)
def test_a_clip_that_does_not_fit_says_where(message, write):
    with pytest.raises(ValueError, match=message):
        read_clip(write("clip", MISFITS[message]), ROBOT, None)


def test_a_header_that_names_no_joint_is_pointed_out(write):
    text = with_header([*BASE, *(f"q{index}" for index in range(12))])
    assert "Line 1 names none" in read_clip(write("clip", text), ROBOT, None).notes[0]


def test_a_joint_just_beyond_its_range_is_brought_back(write):
    clip = read_clip(write("clip", changed(7, 7, "0.8")), ROBOT, None)
    assert clip.joint_positions[7, 0] == 0.7 and "'front_left_roll' by 0.1" in clip.notes[0]


def reference_of(write, rows, fps=None):
    return Reference(read_clip(write("clip", as_text(rows)), ROBOT, fps), ROBOT, 0.02)


def test_velocities_and_bodies_are_those_that_mujoco_derives(write):
    rows, time = ROWS.copy(), np.arange(len(ROWS)) / 30
    turns = np.column_stack([0.3 * np.sin(time), 0.2 * time, np.sin(2 * time), np.cos(2 * time)])
    signs = (-1.0) ** np.arange(len(rows))  # Either sign is the same rotation.
    rows[:, 3:7] = turns * (signs / np.linalg.norm(turns, axis=1))[:, None]
    reference, model = reference_of(write, rows), mujoco.MjModel.from_xml_path(str(QUADRUPED))
    data, qpos = mujoco.MjData(model), reference.qpos
    assert reference.last == 100
    np.testing.assert_allclose(qpos[:101:5, 7:], rows[::3, 7:], atol=1e-7)
    for frame in range(1, 100):
        data.qpos = qpos[frame]
        mujoco.mj_kinematics(model, data)
        mujoco.mj_differentiatePos(model, data.qvel, 0.04, qpos[frame - 1], qpos[frame + 1])
        np.testing.assert_allclose(reference.xpos[frame], data.xpos, atol=1e-9)
        np.testing.assert_allclose(reference.qvel[frame], data.qvel, atol=1e-6)
    assert abs(reference.qvel[:, 3:6]).max() < 4.5
    assert (qpos[-1] == qpos[-2]).all() and not reference.qvel[-1].any()


def test_the_rate_sets_the_speed(write):
    reference = reference_of(write, ROWS, fps=60)
    assert reference.last == 50
    wanted = 2 * SPEED * np.array([np.cos(HEADING), np.sin(HEADING)])
    np.testing.assert_allclose(reference.qvel[:-1, :2] - wanted, 0, atol=1e-5)


@pytest.mark.parametrize("height", [-0.03, 0, 0.04])
def test_a_clip_is_brought_to_the_ground(height, write):
    reference = reference_of(write, ROWS + height * np.eye(19)[2])
    assert reference.ground_offset() == pytest.approx(-height, abs=1e-3)


@pytest.mark.parametrize(
    ("rows", "message"),
    [(QPOS, "CSV must have x y z w"), (ROWS * [100, 100, 100, *[1] * 16], "in the air")],
)
def test_a_clip_far_from_the_ground_is_refused(rows, message, write):
    with pytest.raises(ValueError, match=message):
        reference_of(write, rows).ground_offset()
