"""Every pair of geom types, in contact, against MuJoCo."""

import itertools

import mujoco
import numpy as np
import pytest

import abreast
from abreast._simulation.accuracy import relative_error
from tails import has_stray_contact

GEOMS = {
    "plane": 'type="plane" size="1 1 1"',
    "hfield": 'type="hfield" hfield="rough"',
    "sphere": 'type="sphere" size="0.05"',
    "capsule": 'type="capsule" size="0.03 0.1"',
    "ellipsoid": 'type="ellipsoid" size="0.05 0.08 0.1"',
    "cylinder": 'type="cylinder" size="0.07 0.09"',
    "box": 'type="box" size="0.1 0.07 0.05"',
    "mesh": 'type="mesh" mesh="frustum"',
}
GROUNDS = ("plane", "hfield")
PAIRS = [
    pair for pair in itertools.combinations_with_replacement(GEOMS, 2) if pair[1] not in GROUNDS
]
CLOSED_FORM = {
    *(("plane", other) for other in ("sphere", "capsule", "ellipsoid", "cylinder", "box")),
    *(("sphere", other) for other in ("sphere", "capsule", "cylinder", "box")),
    ("capsule", "capsule"),
    ("capsule", "box"),
}
STATES = 200


def scene(first, second, margin):
    """The first geom is fixed, and the second is on a free body."""
    heights = np.random.default_rng(0).random(21 * 21).round(3)
    angles = np.array([0.1, 1.0, 2.2, 3.1, 4.3, 5.2])
    corners = [
        (radius * np.cos(angle), 0.8 * radius * np.sin(angle), height)
        for radius, height in ((0.1, -0.04), (0.07, 0.04))
        for angle in angles
    ]
    return f"""
    <mujoco>
      <option iterations="100" tolerance="0" ccd_tolerance="1e-10" ccd_iterations="200"/>
      <asset>
        <hfield name="rough" nrow="21" ncol="21" size="0.8 0.8 0.02 0.5"
                elevation="{" ".join(map(str, heights))}"/>
        <mesh name="frustum" vertex="{" ".join(map(str, np.ravel(corners)))}"/>
      </asset>
      <worldbody>
        <geom {GEOMS[first]} margin="{margin}"/>
        <body><freejoint/><geom {GEOMS[second]}/></body>
      </worldbody>
    </mujoco>"""


def both_engines(folder, xml, num_envs):
    path = folder / "pair.xml"
    path.write_text(xml)
    model = mujoco.MjModel.from_xml_string(xml)
    sim = abreast.Simulator(abreast.Model.load(path), num_envs=num_envs, precision="float64")
    return model, mujoco.MjData(model), sim


def turned(rotation_vectors):
    quat = np.array([1.0, 0, 0, 0])
    for vector in rotation_vectors:
        mujoco.mju_quatIntegrate(quat, vector, 1)
    return quat


def pose_in_contact(model, data, rng, on_ground, square):
    """Up to 3 mm deep: in any attitude, or with the faces of the two geoms nearly parallel."""
    axes = np.eye(3)
    if square:
        quarter_turns = axes[rng.integers(3)] * rng.integers(4) * np.pi / 2
        tilt = rng.normal(size=3) * 10 ** rng.uniform(-3, -1.5)
        data.qpos[3:] = turned([axes[2] * rng.uniform(0, 2 * np.pi), quarter_turns, tilt])
        start, way = rng.uniform(-0.02, 0.02, 3), axes[rng.integers(3)]
    else:
        data.qpos[3:] = turned([rng.normal(size=3) * 2])
        start, way = np.zeros(3), rng.normal(size=3)
    if on_ground:
        start, way = np.append(rng.uniform(-0.5, 0.5, 2), 0), axes[2]
    way = way / np.linalg.norm(way)

    touching, apart = 0.0, 0.4
    for _ in range(12):
        middle = (touching + apart) / 2
        data.qpos[:3] = start + middle * way
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        touching, apart = (middle, apart) if data.ncon else (touching, middle)
    return np.append(start + (touching - rng.uniform(0, 0.003)) * way, data.qpos[3:])


def one_step_errors(folder, first, second, margin):
    """Leaves out the ties and the stray contacts, as tails.py does."""
    model, data, sim = both_engines(folder, scene(first, second, margin), STATES)
    rng = np.random.default_rng(1)
    expected, nudged = np.empty((2, STATES, model.nv))
    in_contact, stray = np.empty((2, STATES), bool)
    for state in range(STATES):
        qpos = pose_in_contact(model, data, rng, first in GROUNDS, square=state % 2)
        sim.qpos[state], sim.qvel[state] = qpos, rng.normal(size=6) * 0.1
        for results, nudge in [(nudged, 1e-13), (expected, 0)]:
            mujoco.mj_resetData(model, data)
            data.qpos, data.qvel = qpos + rng.normal(size=7) * nudge, sim.qvel[state]
            mujoco.mj_step(model, data)
            results[state] = data.qvel
        in_contact[state], stray[state] = data.ncon > 0, has_stray_contact(model, data)
    sim.step()
    judged = in_contact & ~stray & (relative_error(nudged, expected) <= 1e-4)
    assert judged.mean() > 0.9
    return relative_error(sim.qvel, expected)[judged]


@pytest.mark.parametrize("margin", [0.0, 0.002])
@pytest.mark.parametrize(("first", "second"), PAIRS)
def test_one_step_from_contact_matches_mujoco(tmp_path, first, second, margin):
    errors = one_step_errors(tmp_path, first, second, margin)
    if (first, second) in CLOSED_FORM:
        assert np.percentile(errors, 99) < 1e-9
    elif first == "cylinder" or (first == "hfield" and margin > 0):
        # MuJoCo's rounding chooses among a cap's corners, and it adds contacts within a margin.
        assert np.median(errors) < 1e-6
    else:
        assert np.percentile(errors, 99) < 1e-3


@pytest.mark.parametrize(
    ("first", "second", "height"),
    [
        ("plane", "mesh", 0.04),
        ("hfield", "box", 0.07),
        ("hfield", "cylinder", 0.11),
        ("hfield", "mesh", 0.06),
        ("cylinder", "cylinder", 0.18),
        ("cylinder", "box", 0.14),
        ("cylinder", "mesh", 0.13),
        ("box", "box", 0.1),
        ("box", "mesh", 0.09),
        ("mesh", "mesh", 0.08),
    ],
)
def test_dropped_body_comes_to_rest_as_in_mujoco(tmp_path, first, second, height):
    model, data, sim = both_engines(tmp_path, scene(first, second, margin=0), 1)
    start = [0.01, 0.005, height + 0.005, *turned([np.array([0.02, 0.01, 0.4])])]
    sim.qpos[0] = data.qpos[:] = start
    mujoco.mj_step(model, data, 750)
    sim.step(750)

    turn = np.empty(3)
    mujoco.mju_subQuat(turn, np.array(sim.qpos[0, 3:]), data.qpos[3:])
    assert np.abs(data.qvel).max() < 0.02
    assert np.linalg.norm(sim.qpos[0, :3] - data.qpos[:3]) < 1e-3
    assert np.degrees(np.linalg.norm(turn)) < 0.5
