"""Load a robot file, and list its parts and all that the loader repaired or ignored."""

from __future__ import annotations

import argparse
import json
import statistics
import textwrap
from typing import Any

import numpy as np
from tqdm import tqdm

from abreast import _core
from abreast._cli import common
from abreast._simulation import accuracy as _accuracy
from abreast._simulation import speed as _speed
from abreast._simulation.simulator import Simulator

_STATES = 1000
_QUANTITIES = ("qpos", "qvel", "sensordata")
_JOINT_TYPES = ("free", "ball", "slide", "hinge")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="an MJCF or URDF file")
    parser.add_argument(
        "--against-mujoco", action="store_true", help="also compare accuracy and speed with MuJoCo"
    )
    urdf = parser.add_argument_group("for URDF")
    urdf.add_argument("--floating-base", action="store_true", help="free the root link")
    urdf.add_argument("--ground", action="store_true", help="add a floor")
    urdf.add_argument("--self-collision", action="store_true", help="let links hit each other")
    common.add_package_dirs(urdf)
    common.add_seed(parser)
    common.add_json(parser)


def execute(options: argparse.Namespace) -> None:
    common.refuse_task_file(options.model, "a robot file")
    model = _core.Model.load(
        options.model,
        floating_base=options.floating_base,
        ground=options.ground,
        self_collision=options.self_collision,
        package_dirs=dict(options.package_dir),
    )
    report = _parts(model)
    if not options.json:
        print(_describe_parts(options.model, report), flush=True)
    if options.against_mujoco:
        report |= _compare(model, options.model, options.seed)
        if not options.json:
            print(_describe_comparison(report))
    if options.json:
        print(json.dumps(report))


def _parts(model: _core.Model) -> dict[str, Any]:
    return {
        "nq": model.nq,
        "nv": model.nv,
        "nu": model.nu,
        "timestep": model.timestep,
        "mass": float(Simulator(model).params["body_mass"].sum()),
        "bodies": model.body_names[1:],
        "joints": model.joint_names,
        "joint_types": [_JOINT_TYPES[int(kind)] for (kind,) in model._fields()["joints.type"]],
        "actuators": model.actuator_names,
        "sensors": model.sensor_names,
        "notes": model.notes,
    }


def _compare(model: _core.Model, path: str, seed: int) -> dict[str, Any]:
    if model.nv == 0:
        raise ValueError("nothing in this model moves, so there is nothing to compare")
    accuracy = []
    with (
        _accuracy.quiet_mujoco(),
        tqdm(total=3, desc="comparing with MuJoCo", leave=False, disable=None) as bar,
    ):
        rollouts = _accuracy.roll_out(_accuracy.load_in_mujoco(model, path), _STATES, seed)
        bar.update()
        for precision in ("float32", "float64"):
            sim = Simulator(model, len(rollouts.convex), precision)
            errors = _accuracy.step_errors(sim, rollouts)
            accuracy += [
                _summary(errors[name][rollouts.convex == convex], name, precision, bool(convex))
                for convex in np.unique(rollouts.convex)
                for name in _QUANTITIES
                if name != "sensordata" or model.sensor_names
            ]
        bar.update()
        sides = _speed.robot_sides(model, _accuracy.load_in_mujoco(model, path))
        bar.update()
        costs = _speed.race(sides, rounds=5, seconds=0.1)
    return {
        "accuracy": accuracy,
        "speed_ratio": _speed.speed_ratio(costs["abreast"], costs["mujoco"]),
        "seconds_per_step": {name: statistics.median(cost) for name, cost in costs.items()},
        "instruction_set": _core.instruction_set(),
    }


def _summary(errors: Any, quantity: str, precision: str, convex: bool) -> dict[str, Any]:
    return {
        "quantity": quantity,
        "precision": precision,
        "contacts": "convex" if convex else "closed form",
        "states": len(errors),
        "median": float(np.median(errors)),
        "p99": float(np.percentile(errors, 99)),
        "within_bound": _accuracy.meets_bound(errors, precision, convex),
    }


def _printable(text: str) -> str:
    """Names come from the file, and must not be able to drive the terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def _describe_parts(path: str, report: dict[str, Any]) -> str:
    def listed(title: str, names: list[str]) -> str:
        text = _printable(f"{title} ({len(names)}): {', '.join(names) or 'none'}")
        return textwrap.fill(
            text, 100, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
        )

    def named(key: str) -> list[str]:
        return [name or f"#{index}" for index, name in enumerate(report[key])]

    joints = [
        name if kind == "hinge" else f"{name} ({kind})"
        for name, kind in zip(named("joints"), report["joint_types"], strict=True)
    ]
    sizes = "nq {nq}, nv {nv}, nu {nu}, timestep {timestep:g} s".format(**report)
    return "\n".join(
        [
            f"{path}: {len(report['bodies'])} bodies, mass {report['mass']:.6g} kg, {sizes}",
            listed("joints", joints),
            listed("actuators", named("actuators")),
            listed("sensors", named("sensors")),
            f"notes ({len(report['notes'])}):{'' if report['notes'] else ' none'}",
            *(f"  {_printable(note)}" for note in report["notes"]),
        ]
    )


def _describe_comparison(report: dict[str, Any]) -> str:
    columns = "  {:10} {:12} {:11} {:>6} {:>8} {:>8}  {}"
    ours, theirs = (1e6 * report["seconds_per_step"][name] for name in ("abreast", "mujoco"))
    return "\n".join(
        [
            f"accuracy: relative error against MuJoCo after {_accuracy.SUBSTEPS} time steps",
            columns.format("precision", "contacts", "quantity", "states", "median", "99%", "bound"),
            *(
                columns.format(
                    *(row[key] for key in ("precision", "contacts", "quantity", "states")),
                    f"{row['median']:.0e}",
                    f"{row['p99']:.0e}",
                    "met" if row["within_bound"] else "MISSED",
                )
                for row in report["accuracy"]
            ),
            f"speed: {report['speed_ratio']:.1f}x mujoco.batch on one thread "
            f"({ours:.1f} against {theirs:.1f} microseconds, {report['instruction_set']})",
        ]
    )
