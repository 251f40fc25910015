"""Robots as their makers wrote them compile to MuJoCo's numbers."""

from pathlib import Path

import gymnasium
import mujoco
import pytest

import abreast
from compiled_model import assert_same_model

GYMNASIUM = Path(gymnasium.__file__).parent / "envs/mujoco/assets"


@pytest.mark.parametrize("path", sorted(GYMNASIUM.glob("*.xml")), ids=lambda path: path.stem)
def test_gymnasium_robots_compile_as_in_mujoco(path):
    assert_same_model(abreast.Model.load(path), mujoco.MjModel.from_xml_path(str(path)))
