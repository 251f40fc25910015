"""The gait table: whether a locomotion policy walks as one would want it to on hardware."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from abreast._policies import Policy
from abreast._policies.acting import keywords_for
from abreast._tasks.locomotion import schema
from abreast._tasks.locomotion.checks import UNLIMITED
from abreast._tasks.locomotion.completion import CompleteTask
from abreast._tasks.locomotion.robot import Array, axes_of
from abreast._tasks.locomotion.task_file import TaskFile
from abreast._training.in_mujoco import MujocoRobot
from abreast._training.source import Source

# Forward and left in m/s, and turning in rad/s.
COMMANDS = {
    "forward 0.2 m/s": (0.2, 0, 0),
    "forward 0.5 m/s": (0.5, 0, 0),
    "forward 0.9 m/s": (0.9, 0, 0),
    "sideways 0.3 m/s": (0, 0.3, 0),
    "turning 0.8 rad/s": (0, 0, 0.8),
    "standing": (0, 0, 0),
}
_WALKING = "forward 0.5 m/s"  # the run whose steps are measured
_SECONDS, _SETTLING = 10.0, 2.0  # of a run, and of its start that is not measured
_SHORTEST_SWING = 0.05  # s: a foot that is in the air for less has bounced, and not stepped
_FALLEN_TILT = 1.0  # rad
_CALM_START = dict.fromkeys(schema.SECTIONS["start"].keys() - {"drop"}, 0)
_NO_ENDS = {"tilt": UNLIMITED, "height": -UNLIMITED, "contacts": [], "joint_overshoot": UNLIMITED}


class Trace(NamedTuple):
    """One run, with a row for each tick."""

    qpos: Array
    qvel: Array
    efforts: Array  # of the driven joints
    contacts: NDArray[np.bool_]  # of the feet, at any time in the tick


def gait_table(source: Source, file: TaskFile, policy: Policy, in_mujoco: bool) -> dict[str, Any]:
    """Runs each command on level ground, with the robot's true shapes, and no noise or pushes."""
    config = {
        **file.given,
        "robot": {**file.given["robot"], "simple_shapes": False},
        "terrain": {},
        "start": _CALM_START,
        "termination": {**_NO_ENDS, "joint_speed": UNLIMITED},
        "randomisation": {"enabled": False},
    }
    # The defaults of version 2 follow the terrain, so those that the policy knows are kept.
    task = CompleteTask(file)
    config |= {key: task.values[key] for key in ("actor", "action", "observation")}
    config["critic"] = {"joint_efforts": {}, "contact_times": {}}
    envs = source.make(
        len(COMMANDS), config=config, max_episode_steps=2**30, num_threads=1, **keywords_for(policy)
    )
    with contextlib.closing(envs):
        envs.reset(seed=0)
        traces = _in_mujoco(envs, policy, task) if in_mujoco else _in_abreast(envs, policy)
        period = envs.dt * (1 if in_mujoco else envs._recipe["action_repeat"])
        judge = _Judge(task, envs.sim.model, period)
        runs = dict(zip(COMMANDS, traces, strict=True))
    rows = list(judge.rows(runs))
    return {
        "engine": "MuJoCo" if in_mujoco else "Abreast",
        "passed": all(row["passed"] for row in rows),
        "rows": rows,
        **judge.peaks(list(runs.values())),
    }


def _in_abreast(envs: Any, policy: Policy) -> list[Trace]:
    envs.set_command(np.array(list(COMMANDS.values())))
    hidden, ticks = policy.initial_state(envs.num_envs), []
    for _ in range(round(_SECONDS / (envs.dt * envs._recipe["action_repeat"]))):
        actions, hidden = policy.step(envs.observation_flat, hidden)
        truth = envs.critic_layout.unflatten(envs.step(actions)[4]["critic_obs"].astype(float))
        state = envs.sim.qpos.copy(), envs.sim.qvel.copy()
        ticks.append((*state, truth["joint_efforts"], truth["contact_times"] > 0))
    columns = [np.array(column) for column in zip(*ticks, strict=True)]
    return [Trace(*(column[:, run] for column in columns)) for run in range(envs.num_envs)]


def _in_mujoco(envs: Any, policy: Policy, task: CompleteTask) -> Iterator[Trace]:
    robot = MujocoRobot(envs, policy, task.values["robot"]["imu"])
    for command in COMMANDS.values():
        robot.reset(envs.sim.qpos[0], envs.sim.qvel[0])
        data, ticks = robot.data, []
        for _ in range(round(_SECONDS / envs.dt)):
            contacts = robot.tick(command)
            ticks.append(
                (data.qpos.copy(), data.qvel.copy(), data.qfrc_applied[robot.dofs], contacts)
            )
        yield Trace(*map(np.array, zip(*ticks, strict=True)))


class _Judge:
    def __init__(self, task: CompleteTask, model: Any, period: float) -> None:
        self._task, self._period, self._first = task, period, round(_SETTLING / period)
        self._base = task.robot.base_address
        self._base_dof = int(model.jnt_dofadr[list(model.jnt_qposadr).index(self._base)])
        self._dofs = [int(np.ravel(model.joint(joint.name).dofadr)[0]) for joint in task.joints]

    def rows(self, runs: dict[str, Trace]) -> Iterator[dict[str, Any]]:
        yield _row("falls", sum(map(self._fell, runs.values())), "runs", most=0)
        for name, command in COMMANDS.items():
            forward, left, turning = self._mean_velocity(runs[name]) - command
            if command[2]:
                yield _row(f"{name}: error", abs(turning), "rad/s", most=0.15)
            elif command[0] or (command[1] and any(self._task.values["command"]["sideways"])):
                yield _row(f"{name}: error", math.hypot(forward, left), "m/s", most=0.1)
        if not self._task.values["action"]["wheels"]:
            yield from self._steps(runs[_WALKING])
        still = runs["standing"]
        yield _row("standing: steps", sum(map(len, self._swings(still))), "", most=0)
        places = still.qpos[self._first :, self._base : self._base + 2]
        yield _row(
            "standing: drift", np.linalg.norm(places - places[0], axis=1).max(), "m", most=0.05
        )

    def peaks(self, traces: list[Trace]) -> dict[str, Any]:
        """Of the joint that comes nearest to its limit, or of the fastest if there is no limit."""

        def peak(values: list[Array], key: str) -> dict[str, Any]:
            most = np.abs(np.concatenate(values)).max(axis=0)
            limits = np.array([motor[key] for motor in self._task.motors()])
            at = int(np.argmax(most / limits))
            limit = float(limits[at]) if limits[at] < UNLIMITED else None
            return {"joint": self._task.joints[at].name, "value": float(most[at]), "limit": limit}

        return {
            "peak_effort": peak([trace.efforts for trace in traces], "effort_limit"),
            "peak_speed": peak([trace.qvel[:, self._dofs] for trace in traces], "speed_limit"),
        }

    def _axes(self, trace: Trace) -> Array:
        return axes_of(trace.qpos[:, self._base + 3 : self._base + 7])

    def _fell(self, trace: Trace) -> bool:
        heights = trace.qpos[:, self._base + 2]
        sank = heights.min() < heights[0] - self._task.values["robot"]["height"] / 2
        return bool(sank or not self._axes(trace)[:, 2, 2].min() > math.cos(_FALLEN_TILT))

    def _mean_velocity(self, trace: Trace) -> Array:
        twist = trace.qvel[:, self._base_dof : self._base_dof + 6]
        own = np.einsum("ti,tij->tj", twist[:, :3], self._axes(trace))
        mean: Array = np.column_stack([own[:, :2], twist[:, 5]])[self._first :].mean(axis=0)
        return mean

    def _swings(self, trace: Trace) -> list[list[slice]]:
        """For each foot, the ticks of each time in the air that begins while it is measured."""
        swings = []
        for contacts in trace.contacts.T:
            edges = np.flatnonzero(np.diff(contacts, prepend=True, append=True)).reshape(-1, 2)
            # The ticks on either side are partly in the air too.
            long = (np.diff(edges)[:, 0] + 1) * self._period >= _SHORTEST_SWING
            swings.append([slice(*edge) for edge in edges[long & (edges[:, 1] > self._first)]])
        return swings

    def _steps(self, trace: Trace) -> Iterator[dict[str, Any]]:
        robot, feet = self._task.robot, self._task.values["robot"]["feet"]
        geoms, swings = [robot.geoms_called(foot) for foot in feet], self._swings(trace)
        lowest = [robot.lowest_points(qpos) for qpos in trace.qpos]
        soles = np.array([[min(points[g] for g in own) for own in geoms] for points in lowest])
        ground = np.median(soles[self._first :].min(axis=1))
        lifts = [
            np.median(
                [sole[swing].max() - ground for swing in own if swing.stop < len(sole)] or [0]
            )
            for sole, own in zip(soles.T, swings, strict=True)
        ]
        yield _row("least foot lift", min(lifts), "m", least=0.04)
        rates = [
            sum(s.start >= self._first for s in own) / (_SECONDS - _SETTLING) for own in swings
        ]
        least, most = (0.8, 2.0) if len(feet) <= 2 else (1.5, 3.0)
        yield _row("slowest foot's steps", min(rates), "Hz", least=least)
        yield _row("fastest foot's steps", max(rates), "Hz", most=most)

        frames = robot.frames(robot.qpos(self._task.values["robot"]["pose"])[None])
        points = robot.geom_centres(frames, [own[-1] for own in geoms])[0]
        opposite = np.linalg.norm(points[:, None] * (1, -1, 1) - points, axis=2).argmin(axis=1)
        duties = trace.contacts[self._first :].mean(axis=0)
        yield _row(
            "left and right duty factors differ",
            abs(duties - duties[opposite]).max(),
            "",
            most=0.06,
        )


def _row(
    name: str, value: Any, unit: str, least: float | None = None, most: float | None = None
) -> dict[str, Any]:
    passed = (least is None or value >= least) and (most is None or value <= most)
    return {
        "name": name,
        "value": float(value),
        "unit": unit,
        "least": least,
        "most": most,
        "passed": bool(passed),
    }


def describe_gait(table: dict[str, Any]) -> list[str]:
    missed = sum(not row["passed"] for row in table["rows"])
    verdict = f"{missed} of {len(table['rows'])} checks FAIL" if missed else "all checks pass"
    lines = [f"gait in {table['engine']}, on level ground: {verdict}"]
    for row in table["rows"]:
        bound = f"at most {row['most']:g}" if row["least"] is None else f"at least {row['least']:g}"
        value = f"{row['value']:.3g} {row['unit']}"
        lines.append(
            f"  {row['name']:<36}{value:<14}{bound:<15}{'ok' if row['passed'] else 'FAIL'}"
        )
    for key, unit in (("peak_effort", "N m"), ("peak_speed", "rad/s")):
        peak = table[key]
        limit = "with no limit" if peak["limit"] is None else f"of {peak['limit']:.3g}"
        lines.append(
            f"  {key.replace('_', ' ')}: {peak['value']:.3g} {unit} {limit}, in {peak['joint']}"
        )
    return lines
