"""Scenes of things that come to rest, and how far we are from MuJoCo in them."""

import tempfile
from pathlib import Path

import mujoco
import numpy as np

import abreast
from abreast._simulation import accuracy as _accuracy
from robot_files import HUMANOIDS, ROBOTS

_ROUGH = "mujoco_playground/_src/locomotion/{}/xmls/scene_mjx_feetonly_rough_terrain.xml"
ROBOT_SCENES = {
    "Playground Go1, rough": ROBOTS / _ROUGH.format("go1"),
    "Playground G1, rough": HUMANOIDS / _ROUGH.format("g1"),
    "Menagerie Go1": ROBOTS / "mujoco_menagerie/unitree_go1/scene.xml",
    "Menagerie G1": HUMANOIDS / "mujoco_menagerie/unitree_g1/scene.xml",
    "Menagerie H1": HUMANOIDS / "mujoco_menagerie/unitree_h1/scene.xml",
    "Menagerie Panda": ROBOTS / "mujoco_menagerie/franka_emika_panda/scene.xml",
}

LINK = ROBOTS / "mujoco_menagerie/franka_emika_panda/assets/link1.stl"
BODIES = {
    "sphere": 'type="sphere" size="0.04"',
    "capsule": 'type="capsule" size="0.03 0.05"',
    "ellipsoid": 'type="ellipsoid" size="0.06 0.05 0.03"',
    "cylinder": 'type="cylinder" size="0.05 0.03"',
    "box": 'type="box" size="0.06 0.045 0.03"',
    "cube": 'type="mesh" mesh="cube"',
    "prism": 'type="mesh" mesh="prism"',
    "link": 'type="mesh" mesh="link"',
}
# The top of each is at or just under z = 0. The posts are narrower than the bodies.
SUPPORTS = {
    "plane": 'type="plane" size="1 1 1"',
    "flat": 'type="hfield" hfield="flat"',
    "rough": 'type="hfield" hfield="rough" pos="0 0 -0.01"',
    "box": 'type="box" size="0.4 0.3 0.05" pos="0 0 -0.05"',
    "cylinder": 'type="cylinder" size="0.4 0.05" pos="0 0 -0.05"',
    "mesh": 'type="mesh" mesh="table" pos="0 0 -0.05"',
    "box post": 'type="box" size="0.035 0.03 0.05" pos="0 0 -0.05"',
    "cylinder post": 'type="cylinder" size="0.035 0.05" pos="0 0 -0.05"',
    "mesh post": 'type="mesh" mesh="post" pos="0 0 -0.05"',
}
ATTITUDES = {"upright": [0, 0, 0], "on its side": [np.pi / 2, 0, 0], "upside down": [np.pi, 0, 0]}

# Each body on each support, and in both orders if the two are of one type.
SCENES = [
    (body, support, support_first)
    for body in BODIES
    for support in SUPPORTS
    for support_first in (True, False)
    if support_first or BODIES[body].split()[0] == SUPPORTS[support].split()[0]
]


def _text(values):
    return " ".join(map(str, np.ravel(values)))


def _prism(name, sides, x, y, z):
    angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    corners = [(x * np.cos(a), y * np.sin(a), end) for end in (-z, z) for a in angles]
    return f'<mesh name="{name}" vertex="{_text(corners)}"/>'


def _field(name, heights):
    return f"""<hfield name="{name}" nrow="11" ncol="11" size="0.6 0.6 0.01 0.2"
                       elevation="{_text(heights)}"/>"""


ASSETS = {
    "cube": _prism("cube", 4, 0.06, 0.06, 0.06 / np.sqrt(2)),
    "prism": _prism("prism", 24, 0.055, 0.05, 0.03),
    "table": _prism("table", 7, 0.45, 0.4, 0.05),
    "post": _prism("post", 10, 0.04, 0.035, 0.05),
    "link": f'<mesh name="link" file="{LINK}" scale="0.5 0.5 0.5"/>',
    "flat": _field("flat", np.zeros(121)),
    "rough": _field("rough", np.random.default_rng(0).random(121).round(3)),
}


def scene(body, support, support_first=True):
    """A free body over a fixed support. The order matters between geoms of one type."""
    parts = [
        f"<body><geom name='support' {SUPPORTS[support]}/></body>",
        f"<body><freejoint/><geom name='body' {BODIES[body]}/></body>",
    ]
    geoms = "".join(parts if support_first else parts[::-1])
    assets = "".join(asset for name, asset in ASSETS.items() if f'="{name}"' in geoms)
    return f"<mujoco><asset>{assets}</asset><worldbody>{geoms}</worldbody></mujoco>"


def both_engines(xml):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "scene.xml"
        path.write_text(xml)
        model = abreast.Model.load(path)
    mj_model = mujoco.MjModel.from_xml_string(xml)
    _accuracy.converge(mj_model)
    return model, mj_model


def start_pose(mj_model, attitude, rng):
    """Near the middle of the support, a little tilted, and 2 mm above first touching it."""
    data = mujoco.MjData(mj_model)
    for turn in ([0, 0, rng.uniform(0, 2 * np.pi)], ATTITUDES[attitude], rng.normal(size=3) * 0.01):
        mujoco.mju_quatIntegrate(data.qpos[3:], np.array(turn, float), 1)
    mujoco.mj_kinematics(mj_model, data)
    mujoco.mj_comPos(mj_model, data)
    data.qpos[:2] = rng.uniform(-0.008, 0.008, 2) - data.body(mj_model.jnt_bodyid[0]).xipos[:2]
    data.qpos[2] = 0.2
    while data.ncon == 0:
        data.qpos[2] -= 0.001
        mujoco.mj_kinematics(mj_model, data)
        mujoco.mj_collision(mj_model, data)
    data.qpos[2] += 0.002
    return data.qpos.copy()


def _roll_out(mj_model, attitude, episodes=4, steps=40):
    """qpos, qvel and the next qvel of each step with a contact. Odd episodes begin with a shove."""
    rng = np.random.default_rng(0)
    data = mujoco.MjData(mj_model)
    rows = []
    for episode in range(episodes):
        mujoco.mj_resetData(mj_model, data)
        data.qpos = start_pose(mj_model, attitude, rng)
        data.qvel[:2] = rng.normal(size=2) * 0.1 * (episode % 2)
        for _ in range(steps):
            before = data.qpos.copy(), data.qvel.copy()
            mujoco.mj_step(mj_model, data, _accuracy.SUBSTEPS)
            if data.ncon:
                rows.append((*before, data.qvel.copy()))
    return map(np.array, zip(*rows, strict=True))


def median_error(model, mj_model, attitude):
    """Of qvel after one step, over MuJoCo's rollouts."""
    qpos, qvel, expected = _roll_out(mj_model, attitude)
    sim = abreast.Simulator(model, num_envs=len(qpos), precision="float64")
    sim.qpos, sim.qvel = qpos, qvel
    sim.step(_accuracy.SUBSTEPS)
    return np.median(_accuracy.relative_error(sim.qvel, expected))


def mujocos_own_error(mj_model, attitude):
    """The same median between MuJoCo and itself, with qpos changed by 1e-14."""
    qpos, qvel, expected = _roll_out(mj_model, attitude)
    qpos += np.random.default_rng(0).normal(size=qpos.shape) * 1e-14
    data = mujoco.MjData(mj_model)
    for state in range(len(qpos)):
        data.qpos, data.qvel = qpos[state], qvel[state]
        mujoco.mj_step(mj_model, data, _accuracy.SUBSTEPS)
        qvel[state] = data.qvel
    return np.median(_accuracy.relative_error(qvel, expected))


def resting_gap(model, mj_model, data, seconds):
    """Runs both engines on from `data`. The most that a body's poses differ, in mm and degrees."""
    steps = round(seconds / mj_model.opt.timestep)
    sim = abreast.Simulator(model, num_envs=1, precision="float64")
    sim.qpos[0], sim.ctrl[0] = data.qpos, data.ctrl
    sim.step(steps)
    sim.forward()
    mujoco.mj_step(mj_model, data, steps)
    mujoco.mj_forward(mj_model, data)
    alignment = np.abs(np.sum(sim.xquat[0] * data.xquat, axis=1)).clip(max=1)
    distance = np.linalg.norm(sim.xpos[0] - data.xpos, axis=1)
    return 1e3 * distance.max(), np.degrees(2 * np.arccos(alignment)).max()
