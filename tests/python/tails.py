"""The error of one time step in states with a convex or height-field contact, state by state."""

from dataclasses import dataclass

import mujoco
import numpy as np

import abreast
from abreast._simulation.accuracy import converge, relative_error, roll_out

BOX, SPHERE, FIELD = (
    getattr(mujoco.mjtGeom, f"mjGEOM_{name}") for name in ("BOX", "SPHERE", "HFIELD")
)


@dataclass
class Tails:
    """`errors` leaves out the states that the other two count."""

    errors: np.ndarray
    ties: int  # MuJoCo differs from itself by over 1e-4 when qpos moves by 1e-13
    strays: int  # MuJoCo puts a contact with a height field outside the box or sphere


def has_stray_contact(model, data):
    for contact in data.contact:
        ground, geom = contact.geom
        if model.geom_type[ground] != FIELD or model.geom_type[geom] not in (BOX, SPHERE):
            continue
        point = contact.pos + contact.frame[:3] * contact.dist / 2 - data.geom_xpos[geom]
        local = np.abs(point @ data.geom_xmat[geom].reshape(3, 3))
        if model.geom_type[geom] == SPHERE:
            local = np.array([np.linalg.norm(local), 0, 0])
        if (local - model.geom_size[geom]).max() > 1e-4:
            return True
    return False


def measure_tails(path, count):
    model = mujoco.MjModel.from_xml_path(str(path))
    rollouts = roll_out(model, count)
    converge(model)
    model.opt.ccd_tolerance, model.opt.ccd_iterations = 1e-10, 200
    inputs = {name: rows[rollouts.convex] for name, rows in rollouts.inputs.items()}
    data, rng = mujoco.MjData(model), np.random.default_rng(0)

    def stepped(row, nudge):
        mujoco.mj_resetData(model, data)
        for name, rows in inputs.items():
            getattr(data, name)[:] = rows[row]
        data.qpos += rng.normal(size=model.nq) * nudge
        mujoco.mj_step(model, data)
        return data.qvel.copy(), has_stray_contact(model, data)

    rows = range(len(inputs["qpos"]))
    if not rows:
        return Tails(np.empty(0), 0, 0)
    expected, stray = map(np.array, zip(*(stepped(row, 0) for row in rows), strict=True))
    tie = relative_error(np.array([stepped(row, 1e-13)[0] for row in rows]), expected) > 1e-4
    sim = abreast.Simulator(abreast.Model.load(path), len(rows), "float64")
    for name, values in inputs.items():
        setattr(sim, name, values)
    sim.step()
    errors = relative_error(sim.qvel, expected)
    return Tails(errors[~tie & ~stray], int(tie.sum()), int((stray & ~tie).sum()))
