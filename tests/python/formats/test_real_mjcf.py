"""Robots as their makers wrote them compile to MuJoCo's numbers."""

import pytest

import abreast
from robot_files import DM_CONTROL, GYMNASIUM, ROBOTS, SCENES


@pytest.mark.parametrize("path", sorted(GYMNASIUM.glob("*.xml")), ids=lambda path: path.stem)
def test_gymnasium_robots_compile_as_in_mujoco(check, path):
    check(path)


@pytest.mark.parametrize("path", SCENES, ids=lambda path: "/".join(path.parts[-3:]))
def test_playground_and_menagerie_scenes_compile_as_in_mujoco(check, path):
    check(path)


@pytest.mark.parametrize("name", ["cheetah", "finger", "fish", "humanoid_CMU", "manipulator"])
def test_control_suite_models_compile_as_in_mujoco(check, name):
    check(DM_CONTROL / f"{name}.xml")


def test_menagerie_go1_has_all_its_candidate_pairs():
    model = abreast.Model.load(ROBOTS / "mujoco_menagerie/unitree_go1/scene.xml")
    assert len(model._fields()["pairs.geom1"]) == 697
