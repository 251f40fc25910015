"""Works out from the robot and the clip all that a task file leaves open."""

from __future__ import annotations

import collections
import copy
import itertools
import math
from typing import Any
from xml.etree import ElementTree

import numpy as np

from abreast import _core
from abreast._tasks.locomotion.checks import MistakeError, rounded
from abreast._tasks.locomotion.filling import ARMATURE_TIME, Filling, check_names
from abreast._tasks.locomotion.loops import Loops
from abreast._tasks.locomotion.robot import Joint, Robot
from abreast._tasks.locomotion.sizing import MOST_PASSIVE_DAMPING
from abreast._tasks.tracking import schema
from abreast._tasks.tracking.reference import Reference, read_clip
from abreast._tasks.tracking.task_file import TrackingFile

_SATURATING_ERROR = 0.6  # rad from its target, at which a motor reaches its effort limit
_LEAST_SCALE = 0.15  # rad
_DAMPING_TIME = 0.04  # s: damping over stiffness
_DRIVE_PERIOD = 0.002  # s, at most, of the PD loop on a real robot
_LONGEST_TIMESTEP = 0.005


class CompleteTracking(Filling):
    def __init__(self, file: TrackingFile) -> None:
        self.values: dict[str, Any] = {
            section: copy.deepcopy(
                {name: key.default for name, key in keys.items()} | file.given.get(section, {})
            )
            for section, keys in schema.SECTIONS.items()
        }
        try:
            self._load()
            self._choose_bodies()
            self._choose_motors()
            self._choose_the_rest()
        except MistakeError as mistake:
            raise file.error(mistake) from None

    def _load(self) -> None:
        keys, motion = self.values["robot"], self.values["motion"]
        options = {"package_dirs": keys["package_dirs"]}
        self.robot = robot = Robot(self._file_of("robot", "a URDF or MJCF"), **options)
        if self._fill("robot", "self_collision", not robot.from_urdf) and robot.from_urdf:
            self.robot = robot = Robot(robot.path, self_collision=True, **options)
        self.joints = [*robot.driven, *robot.tendon_driven]
        clip = read_clip(self._file_of("motion", "a CSV or NPZ"), robot, motion["fps"])
        motion["fps"] = clip.fps
        self.reference = reference = Reference(clip, robot, self.values["action"]["period"])
        self.notes = clip.notes
        if motion["height_offset"] is None:
            motion["height_offset"] = round(reference.ground_offset(), 3) + 0.0
        reference.lift(motion["height_offset"])
        self._fill("robot", "size", rounded(reference.size))
        if lost := robot.actuators_beyond(self.joints):
            self.notes.append(
                "These actuators are left out, since a task drives single hinges and slides: "
                + ", ".join(lost)
            )

    def _choose_bodies(self) -> None:
        robot, names = self.robot, self.robot.names["bodies"]
        own = np.flatnonzero(robot.roots == robot.base).tolist()
        links = [body for body in own if robot.welds[body] == body != robot.base]
        children = collections.Counter(robot.welds[robot.parents[link]] for link in links)
        notable = [robot.base, *(link for link in links if children[link] != 1)]
        chosen = self._fill("motion", "bodies", [names[body] for body in notable if names[body]])
        if not chosen:
            raise MistakeError("give the robot's bodies names", "robot", "file")
        check_names(chosen, [names[body] for body in own], "body", "motion", "bodies")
        self.bodies = [names.index(name) for name in chosen]
        self.points = np.array(
            [self._tip(b) if not children[b] else [0, 0, 0] for b in self.bodies]
        )
        self._check_imu()

    def _tip(self, body: int) -> Any:
        """In the frame of a limb's last body: its farthest shape, as the foot is on a shin."""
        robot = self.robot
        if not (geoms := robot.geoms_called(robot.names["bodies"][body])):
            return np.zeros(3)
        origins, axes = frames = robot.frames(robot.model.qpos0[None])
        points = (robot.geom_centres(frames, geoms)[0] - origins[0, body]) @ axes[0, body]
        return max(points, key=lambda point: point @ point)

    def _choose_motors(self) -> None:
        size = self.values["robot"]["size"]
        load = float(self.robot.masses.sum() * self.robot.gravity * size)  # N m

        def lever(joint: Joint) -> float:
            return float(size if joint.slides else 1)

        def effort(joint: Joint) -> float:
            limit = joint.effort_limit
            return round(limit, 6) if limit < math.inf else rounded(load / lever(joint))

        def stiffness(joint: Joint) -> float:
            saturating = efforts[joint.name] / (_SATURATING_ERROR * lever(joint))
            return joint.stiffness or rounded(min(saturating, load / lever(joint) ** 2))

        def damping(joint: Joint) -> float:
            """A servo's may stand in its joint. That of a light joint must suit a drive's loop."""
            own = joint.damping + joint.passive_damping
            if joint.stiffness == gains[joint.name] and own > MOST_PASSIVE_DAMPING:
                return round(joint.damping or own, 6)
            most = (joint.armature or math.inf) / _DRIVE_PERIOD
            return rounded(min(_DAMPING_TIME * gains[joint.name], most))

        def scale(joint: Joint) -> float:
            saturating = efforts[joint.name] / gains[joint.name] / lever(joint)
            bounded = min(max(saturating, _LEAST_SCALE), _SATURATING_ERROR)
            return float(f"{bounded * lever(joint):.2g}")

        def armature(joint: Joint) -> float:
            return joint.armature or rounded(ARMATURE_TIME**2 * gains[joint.name])

        efforts = self.fill_joints("action", "effort_limit", effort)
        gains = self.fill_joints("action", "stiffness", stiffness)
        self.fill_joints("action", "damping", damping)
        self.fill_joints("action", "scale", scale)
        self.fill_joints("robot", "armature", armature)
        self.fill_joints("robot", "damping", lambda j: min(j.passive_damping, MOST_PASSIVE_DAMPING))

    def _choose_the_rest(self) -> None:
        has_chains = Loops(self.robot).has_chains
        # A closed chain is as stiff as its file's time step allows.
        longest = self.robot.model.timestep if has_chains else _LONGEST_TIMESTEP
        self._fill_timestep(longest)
        # Each joint's noise is drawn on its own, which would tear such a chain open.
        self._fill("start", "joint_positions", 0.0 if has_chains else 0.05)
        self._fill("randomisation", "center_of_mass", rounded(self.values["robot"]["size"] / 40))

    def scene(self) -> _core.Model:
        """The robot on its ground, with the task's joints, collisions and time step."""
        robot, model_edit = self.robot, ElementTree.Element("amendment")
        for name in (joint.name for joint in self.joints):
            edit = ElementTree.SubElement(
                model_edit, "edit", {"tag": "joint"}, key="name", value=name
            )
            keys = {key: repr(self.values["robot"][key][name]) for key in ("armature", "damping")}
            ElementTree.SubElement(edit, "joint", keys)
        if not (self.values["robot"]["self_collision"] or robot.from_urdf):
            contact = ElementTree.SubElement(model_edit, "contact")
            names = {robot.names["bodies"][body] for body in robot.geom_bodies[robot.geoms]}
            for first, second in itertools.combinations(sorted(names - {""}), 2):
                ElementTree.SubElement(contact, "exclude", body1=first, body2=second)
        timestep = repr(self.values["physics"]["timestep"])
        ElementTree.SubElement(model_edit, "option", timestep=timestep)
        return robot.model._edited(ElementTree.tostring(model_edit, "unicode"))
