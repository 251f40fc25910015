"""Finds a robot's feet, and a pose in which it stands on them."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from abreast._tasks.locomotion.loops import Loops
from abreast._tasks.locomotion.robot import Array, Joint, Robot

Pose = dict[str, float]

_STANDING_WORDS = ("home", "stand", "half_sitting", "knees_bent", "default", "nominal", "init")
_JOINTS_FOR_A_FLAT_FOOT = 5
_LEAST_FIRMNESS = 4.0
_MOST_SAG = 0.08  # of the height
_TIPPING_SAFETY = 3.0
_NEARLY_STRAIGHT = 0.975  # of the height on straight legs
_LOOP_WEIGHT = 10.0  # A gap in a closed chain counts this much more than a foot that misses.


@dataclass
class Leg:
    joints: list[Joint]  # from the base outwards
    geom: int  # the lowest
    stands_out: bool  # its link has other geoms, and they stay clear of the ground

    @property
    def flat_footed(self) -> bool:
        return len(self.joints) >= _JOINTS_FOR_A_FLAT_FOOT


def find_legs(robot: Robot, pose: Pose) -> list[Leg]:
    """The limbs whose ends come close to the lowest of them."""
    lowest = robot.lowest_points(robot.qpos(pose))
    ends: dict[int, int] = {}
    for geom in sorted(lowest, key=lowest.__getitem__):
        ends.setdefault(robot.welds[robot.geom_bodies[geom]], geom)
    inner = {robot.base, *(body for link in ends for body in robot.ancestors(link)[:-1])}
    tips = {link: geom for link, geom in sorted(ends.items()) if link not in inner}
    if not tips:
        raise ValueError(f"{robot.path}: no limb has a collision shape, so there are no feet")
    floor = min(lowest[geom] for geom in tips.values())
    legs = []
    for link, geom in tips.items():
        if lowest[geom] > floor + 0.3 * abs(floor) + 1e-6:
            continue
        joints = [joint for joint in robot.joints.values() if joint.body in robot.ancestors(link)]
        joints = [joint for joint in joints if joint.name not in robot.wheels]
        others = [
            lowest[g] for g in lowest if g != geom and robot.welds[robot.geom_bodies[g]] == link
        ]
        legs.append(
            Leg(joints, geom, min(others, default=floor) > lowest[geom] + 0.04 * abs(floor))
        )
    return legs


def find_wheels(robot: Robot) -> list[Joint]:
    """Unlimited hinges at the ends of legs, whose lowest geom lies around their axis."""
    pose = given_pose(robot)
    ends = [(leg, leg.joints[-1]) for leg in find_legs(robot, pose) if leg.joints]
    return [
        joint
        for leg, joint in ends
        if not (joint.slides or np.isfinite(joint.low))
        and np.linalg.norm(_foot_motion(robot, joint, leg, pose))
        < wheel_radius(robot, joint, pose) / 4
    ]


def wheel_radius(robot: Robot, wheel: Joint, pose: Pose) -> float:
    """The height of its axle over its lowest point."""
    qpos = robot.qpos(pose)
    origin, axes = (each[0, wheel.body] for each in robot.frames(qpos[None]))
    own = [
        z
        for g, z in robot.lowest_points(qpos).items()
        if wheel.body == robot.welds[robot.geom_bodies[g]]
    ]
    return max(float((origin + axes @ wheel.anchor)[2] - min(own, default=np.inf)), 1e-3)


def spine_joints(robot: Robot, joints: list[Joint]) -> set[Joint]:
    """Those that carry a quarter of the robot's mass or more, as a waist does."""
    carried = robot.masses.copy()
    for body in range(len(carried) - 1, robot.base, -1):
        carried[robot.parents[body]] += carried[body]
    return {joint for joint in joints if carried[joint.body] >= robot.masses.sum() / 4}


def swinging_joints(robot: Robot, legs: list[Leg], pose: Pose) -> set[Joint]:
    """Those that pitch, or that move their foot forwards or up more than they move it sideways."""
    axes = robot.frames(robot.qpos(pose)[None])[1][0]

    def swings(joint: Joint, leg: Leg) -> bool:
        pitches = not joint.slides and abs((axes[joint.body] @ joint.axis)[1]) > 0.7
        forward, sideways, up = _foot_motion(robot, joint, leg, pose)
        return bool(pitches or (not leg.flat_footed and np.hypot(forward, up) > abs(sideways)))

    return {joint for leg in legs for joint in leg.joints if swings(joint, leg)}


def _foot_motion(robot: Robot, joint: Joint, leg: Leg, pose: Pose) -> Array:
    """The foot's velocity while the joint alone moves at unit speed."""
    frames = robot.frames(robot.qpos(pose)[None])
    origin, axes = frames[0][0, joint.body], frames[1][0, joint.body]
    arm = robot.geom_centres(frames, [leg.geom])[0, 0] - origin - axes @ joint.anchor
    motion: Array = axes @ joint.axis if joint.slides else np.cross(axes @ joint.axis, arm)
    return motion


def foot_name(robot: Robot, leg: Leg) -> str:
    """A geom's, if its body is a whole shin; otherwise the body's."""
    body = robot.geom_bodies[leg.geom]
    names = robot.names["bodies"][body], robot.names["geoms"][leg.geom]
    shares_body = leg.stands_out and robot.welds[body] == body
    on_shin = shares_body and not leg.flat_footed and names[1] not in ("", *robot.names["bodies"])
    if not (name := names[1] if on_shin else names[0] or names[1]):
        raise ValueError(f"{robot.path}: give each foot's body or geom a name")
    return name


def firmness(robot: Robot, legs: list[Leg], pose: Pose, height: float) -> float:
    """The motors' stiffness that holds this pose, over the weight on one foot times the height.

    A leg is a vertical spring: its compliance is the sum of its joints' squared levers, over their
    stiffness. It must not sag much, and a narrow stance must be firm enough not to tip over.
    """
    if len(legs) < 3:
        return 1.5 if legs[0].flat_footed else _LEAST_FIRMNESS
    frames = robot.frames(robot.qpos(pose)[None])
    feet = robot.geom_centres(frames, [leg.geom for leg in legs])[0]

    levers = max(
        sum(_foot_motion(robot, j, leg, pose)[2] ** 2 for j in leg.joints if not j.slides)
        for leg in legs
    )
    width = max(feet[:, :2].std(axis=0).min(), height / 10)
    needed = levers * max(1 / (_MOST_SAG * height**2), _TIPPING_SAFETY / width**2)
    return float(max(_LEAST_FIRMNESS, needed))


def standing_pose(robot: Robot) -> tuple[Pose, str]:
    """A pose within the joints' limits, and where it came from."""
    pose, origin = _from_keyframe(robot) or _from_srdf(robot) or (_crouch(robot), "computed")
    return _within_limits(robot, pose), origin


def with_bent_knees(robot: Robot, pose: Pose) -> Pose:
    """A biped on straight legs cannot reach forwards with a foot, nor soften a landing."""
    legs = find_legs(robot, pose)
    height, straight = (-min(robot.lowest_points(robot.qpos(p)).values()) for p in (pose, {}))
    if not all(leg.flat_footed for leg in legs) or height < _NEARLY_STRAIGHT * straight:
        return pose
    bent = _within_limits(robot, _crouch(robot))
    return pose | {joint.name: bent[joint.name] for leg in legs for joint in leg.joints}


def given_pose(robot: Robot) -> Pose:
    """The pose that the robot's files give, or else its zero pose, within the limits."""
    pose, _ = _from_keyframe(robot) or _from_srdf(robot) or ({}, "")
    return _within_limits(robot, pose)


def _within_limits(robot: Robot, pose: Pose) -> Pose:
    qpos = robot.qpos(pose)
    return {
        name: float(np.clip(qpos[joint.address], joint.low, joint.high))
        for name, joint in robot.joints.items()
    }


def _preference(name: str) -> tuple[int, int]:
    """Least for the name that most plainly means standing."""
    ranks = [i for i, word in enumerate(_STANDING_WORDS) if word in name.lower()]
    return (ranks[0], len(name)) if ranks else (len(_STANDING_WORDS), 0)


def _from_keyframe(robot: Robot) -> tuple[Pose, str] | None:
    # MJCF's <size nkey> makes blank ones.
    written = [key for key in robot.keyframes if key[0] or key[1] != list(robot.model.qpos0)]
    if not written:
        return None
    name, qpos = min(written, key=lambda keyframe: _preference(keyframe[0]))
    return {key: qpos[joint.address] for key, joint in robot.joints.items()}, f"keyframe {name!r}"


def _from_srdf(robot: Robot) -> tuple[Pose, str] | None:
    """Looks beside the file, and in the folders where ROS packages keep an SRDF."""
    folder = robot.path.absolute().parent
    folders = folder, folder / "srdf", folder.parent / "srdf", folder.parent / "config"
    files = [file for place in folders for file in sorted(place.glob("*.srdf"))]
    for file in sorted(files, key=lambda file: file.stem != robot.path.stem):
        states = _group_states(file, robot)
        for name in sorted(states, key=_preference):
            covers_most = 2 * len(states[name]) > len(robot.driven)
            if covers_most and _preference(name)[0] < len(_STANDING_WORDS):
                return states[name], f"state {name!r} of {file.name}"
    return None


def _group_states(file: Path, robot: Robot) -> dict[str, Pose]:
    """None at all if the file cannot be read: nobody asked for it, and a pose can be computed."""
    states: dict[str, Pose] = {}
    try:
        for state in ElementTree.parse(file).iter("group_state"):
            for joint in state.iter("joint"):
                if (name := joint.get("name", "")) in robot.joints:
                    position = float(joint.get("value", ""))
                    states.setdefault(state.get("name", ""), {})[name] = position
    except (OSError, ValueError, ElementTree.ParseError):
        return {}
    return {name: pose for name, pose in states.items() if np.isfinite([*pose.values()]).all()}


def _crouch(robot: Robot) -> Pose:
    """Raises the feet from where they hang, and centres them under the robot's weight."""
    rest = _within_limits(robot, {})
    legs = find_legs(robot, rest)
    feet = [leg.geom for leg in legs]
    frames = robot.frames(np.array([robot.qpos({}), robot.qpos(rest)]))
    targets, limited = robot.geom_centres(frames, feet)
    pose = {**rest, **_first_bend(legs, rest, frames[1][0], targets - targets.mean(axis=0))}
    if limited[:, 2].mean() < targets[:, 2].mean() - 1e-3:
        return pose  # Its legs stick out sideways, and only their limits bend them down.
    for leg, target in zip(legs, targets, strict=True):
        if len(leg.joints) > 1 and not leg.flat_footed:
            hip, knee = frames[0][0, [joint.body for joint in leg.joints[-2:]]]
            length = np.linalg.norm(knee - hip) + np.linalg.norm(target - knee)
            if hip[2] - target[2] < 0.6 * length:  # At zero it is folded, not hanging.
                target[[0, 2]] = hip[0], hip[2] - length
    hips = np.mean([frames[0][0, leg.joints[0].body, 2] for leg in legs if leg.joints])
    share = 0.94 if legs[0].flat_footed else 0.76
    targets[:, 2] = hips + share * (targets[:, 2].max() - hips)
    middle = _support(robot, frames, legs) if legs[0].flat_footed else targets.mean(axis=0)
    targets[:, :2] += robot.centre_of_mass(frames)[0, :2] - middle[:2]
    return _reach(robot, legs, pose, targets, frames[1][0, robot.geom_bodies[feet]])


def _support(robot: Robot, frames: tuple[Array, Array], legs: list[Leg]) -> Array:
    """The middle of flat feet, each of which may be made of several geoms."""
    soles = robot.geom_bodies[[leg.geom for leg in legs]]
    geoms = [geom for geom in robot.geoms if robot.geom_bodies[geom] in soles]
    middle: Array = robot.geom_centres(frames, geoms)[0].mean(axis=0)
    return middle


def _first_bend(legs: list[Leg], rest: Pose, axes: Array, feet: Array) -> Pose:
    """A straight leg could bend either way. Its limits decide, or else knees point inwards."""
    pose: Pose = {}
    for leg, foot in zip(legs, feet, strict=True):
        knee = leg.joints[-3 if leg.flat_footed else -1 :][:1]
        for joint in leg.joints:
            middle = (joint.low + joint.high) / 2 if np.isfinite(joint.low) else rest[joint.name]
            bend = float(np.clip(0.3 * (middle - rest[joint.name]), -0.6, 0.6))
            if joint in knee and abs(bend) < 0.1 and not joint.slides:
                in_front = len(legs) > 2 and foot[0] > 0
                bend = np.copysign(0.6, (axes[joint.body] @ joint.axis)[1]) * (
                    -1 if in_front else 1
                )
            pose[joint.name] = rest[joint.name] + bend
    return pose


def _reach(robot: Robot, legs: list[Leg], pose: Pose, targets: Array, soles: Array) -> Pose:
    """Damped least squares on the feet's positions and, if they are flat, their axes."""
    loops = Loops(robot)
    moving = [joint for leg in legs for joint in leg.joints]
    joints = list(
        {j.name: j for j in [*moving, *(loops.joints if loops.has_chains else ())]}.values()
    )
    addresses = [joint.address for joint in joints]
    low, high = np.array([(joint.low, joint.high) for joint in joints]).T
    inset = np.minimum(0.05, 0.1 * (high - low))
    feet = [leg.geom for leg in legs]
    length = abs(targets[:, 2]).max() + 1e-3
    flat = np.array([leg.flat_footed for leg in legs])[:, None, None]
    qpos, nudge = robot.qpos(pose), 1e-5
    for _ in range(40):
        trials = np.tile(qpos, (len(joints) + 1, 1))
        trials[1 + np.arange(len(joints)), addresses] += nudge
        frames = robot.frames(trials)
        misses = (robot.geom_centres(frames, feet) - targets) / length
        turns = (frames[1][:, robot.geom_bodies[feet]] - soles) * flat
        errors = np.hstack([misses.reshape(len(trials), -1), turns.reshape(len(trials), -1)])
        if loops.has_chains:
            errors = np.hstack([errors, _LOOP_WEIGHT * loops.gaps(trials, frames) / length])
        slopes = (errors[1:] - errors[0]) / nudge
        step = np.linalg.solve(slopes @ slopes.T + 1e-3 * np.eye(len(joints)), -slopes @ errors[0])
        step *= 0.2 / max(0.2, abs(step).max())
        qpos[addresses] = np.clip(qpos[addresses] + step, low + inset, high - inset)
    return {**pose, **{joint.name: round(qpos[joint.address], 3) + 0.0 for joint in joints}}
