"""How far our steps are from MuJoCo's, over states from MuJoCo's own rollouts."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from abreast import _core
from abreast._base.extras import require
from abreast._base.paths import user_path
from abreast._simulation.simulator import Simulator

SUBSTEPS = 5
"""The time steps in one compared step."""

_EPISODE_STEPS = 60
_WILDEST_SPEED = 1e4
Floats = NDArray[np.float64]


def import_mujoco() -> Any:
    return require("mujoco", "mujoco", "comparing with MuJoCo")


@contextlib.contextmanager
def quiet_mujoco() -> Iterator[None]:
    """MuJoCo would otherwise write its warnings to a log file in the working folder."""
    mujoco = import_mujoco()
    before = mujoco.get_mju_user_warning()
    mujoco.set_mju_user_warning(lambda _: None)
    try:
        yield
    finally:
        mujoco.set_mju_user_warning(before)


def converge(mj_model: Any) -> None:
    """Make MuJoCo solve its constraints to the end, as we always do."""
    mj_model.opt.solver = import_mujoco().mjtSolver.mjSOL_NEWTON
    mj_model.opt.iterations = 100
    mj_model.opt.ls_iterations = 50
    mj_model.opt.tolerance = 0


def relative_error(ours: NDArray[Any], theirs: NDArray[Any]) -> Floats:
    """max|ours - theirs| / max(1, max|theirs|), for each state along the first axis."""
    axes = tuple(range(1, theirs.ndim))
    difference = np.abs(ours - theirs).max(axis=axes, initial=0)
    return np.asarray(difference / np.abs(theirs).max(axis=axes, initial=1))


class NoisyTargets:
    """Controls about the first keyframe's, or about zero, by `scale` times half their range."""

    def __init__(self, mj_model: Any, seed: int) -> None:
        self._rng = np.random.default_rng(seed)
        low, high = mj_model.actuator_ctrlrange.T
        self._centre = mj_model.key_ctrl[0] if mj_model.nkey else np.zeros(mj_model.nu)
        self._reach = np.where(high > low, (high - low) / 2, 1)

    def draw(self, scale: float, batch: tuple[int, ...] = ()) -> Floats:
        noise = self._rng.uniform(-scale, scale, (*batch, len(self._reach)))
        return np.asarray(self._centre + self._reach * noise)


@dataclass
class Rollouts:
    """States, and what MuJoCo makes of each."""

    inputs: dict[str, Floats]
    derived: dict[str, Floats]  # after mj_forward
    stepped: dict[str, Floats]  # after SUBSTEPS time steps
    convex: NDArray[np.bool_]  # some contact on the way had no closed form, or noslip is on


def roll_out(mj_model: Any, count: int, seed: int = 0, pushes: bool = False) -> Rollouts:
    """Episodes from the first keyframe, by turns gentle and wild enough to reach limits and fall.

    With `pushes`, the applied forces and the mocap bodies' poses are random too.
    """
    mujoco = import_mujoco()
    converge(mj_model)
    data = mujoco.MjData(mj_model)
    rng, targets = np.random.default_rng(seed), NoisyTargets(mj_model, seed)
    inputs = ["qpos", "qvel", "act", "ctrl", "mocap_pos", "mocap_quat"]
    inputs += ["qfrc_applied", "xfrc_applied"] if pushes else []
    rows: list[tuple[dict[str, Floats], ...]] = []
    convex = []

    def read(*names: str) -> dict[str, Floats]:
        return {name: getattr(data, name).copy() for name in names}

    episode, age = -1, _EPISODE_STEPS
    while len(rows) < count:
        if age == _EPISODE_STEPS:
            episode, age = episode + 1, 0
            if episode > 2 * count:
                raise ValueError("this model is unstable in MuJoCo too: try a smaller timestep")
            # A keyframe that does not exist gives qpos0.
            mujoco.mj_resetDataKeyframe(mj_model, data, 0)
            mujoco.mj_integratePos(mj_model, data.qpos, rng.normal(size=mj_model.nv), 0.01)
            data.qvel += rng.normal(size=mj_model.nv) * 0.3
        data.ctrl = targets.draw((0.1, 0.3, 1.0)[episode % 3])
        if pushes:
            _push(mj_model, data, rng)
        data.time = 0
        before = read(*inputs)
        _warm_up(mj_model, data)
        mujoco.mj_forward(mj_model, data)
        derived = read("qacc", "xpos", "xquat", "sensordata")
        met_convex = _has_convex_contact(mj_model, data)
        for _ in range(SUBSTEPS):
            _warm_up(mj_model, data)
            mujoco.mj_step(mj_model, data)
            met_convex |= _has_convex_contact(mj_model, data)
        # A run that is blowing up says nothing about either engine.
        if data.warning.number.any() or np.abs(data.qvel).max(initial=0) > _WILDEST_SPEED:
            age = _EPISODE_STEPS
            continue
        age += 1
        rows.append((before, derived, read("qpos", "qvel", "act")))
        convex.append(met_convex)

    stacked = [
        {name: np.array([row[name] for row in part]) for name in part[0]}
        for part in zip(*rows, strict=True)
    ]
    return Rollouts(stacked[0], stacked[1], stacked[2], np.array(convex))


def _warm_up(mj_model: Any, data: Any) -> None:
    """On elliptic cones MuJoCo stops up to 1e-8 short, unless it starts again from its answer."""
    mujoco = import_mujoco()
    for _ in range(2 if mj_model.opt.cone == mujoco.mjtCone.mjCONE_ELLIPTIC else 0):
        mujoco.mj_forward(mj_model, data)
        data.qacc_warmstart = data.qacc


def _push(mj_model: Any, data: Any, rng: np.random.Generator) -> None:
    data.qfrc_applied = rng.normal(size=mj_model.nv) * 0.1
    data.xfrc_applied = rng.normal(size=(mj_model.nbody, 6)) * [1, 1, 1, 0.05, 0.05, 0.05]
    data.mocap_pos += rng.normal(size=data.mocap_pos.shape) * 0.002
    data.mocap_quat += rng.normal(size=data.mocap_quat.shape) * 0.01


def _has_convex_contact(mj_model: Any, data: Any) -> bool:
    geom = import_mujoco().mjtGeom
    plane, sphere, capsule, cylinder, box, mesh = (
        int(getattr(geom, f"mjGEOM_{name}"))
        for name in ("PLANE", "SPHERE", "CAPSULE", "CYLINDER", "BOX", "MESH")
    )
    first, second = mj_model.geom_type[data.contact.geom].T
    closed_form = (
        ((first == plane) & (second != mesh))
        | (((first == sphere) | (first == capsule)) & ((second <= capsule) | (second == box)))
        | ((first == sphere) & (second == cylinder))
    )
    return not closed_form.all() or mj_model.opt.noslip_iterations > 0


def step_errors(sim: Simulator, rollouts: Rollouts) -> dict[str, Floats]:
    """Each quantity's error in each state. The simulator has an environment for each state."""
    for name, values in rollouts.inputs.items():
        setattr(sim, name, values)
    sim.forward()
    errors = {name: relative_error(getattr(sim, name), v) for name, v in rollouts.derived.items()}
    sim.step(SUBSTEPS)
    for name, values in rollouts.stepped.items():
        errors[name] = relative_error(getattr(sim, name), values)
    return errors


def meets_bound(errors: Floats, precision: str, convex: bool) -> bool:
    """Whether the errors over states of one kind are within what docs/physics.md promises."""
    if len(errors) == 0:
        return True
    if convex:
        return bool(np.median(errors) <= 1e-3)
    if precision == "float64":
        return bool(np.percentile(errors, 99) <= 1e-9)
    return bool(np.percentile(errors, 99) <= 1e-4 and np.mean(errors > 1e-3) <= 0.005)


def load_in_mujoco(model: _core.Model, path: str) -> Any:
    """The file as it is written if it is MJCF that MuJoCo loads; otherwise our translation."""
    mujoco = import_mujoco()
    if not path.lower().endswith(".urdf"):
        try:
            as_written = mujoco.MjModel.from_xml_path(str(user_path(path)))
            if (as_written.nq, as_written.nu) == (model.nq, model.nu):
                return as_written
        except ValueError:
            pass
    return mujoco.MjModel.from_xml_string(model.to_mjcf())
