"""Today's code gives the results of release 0.1.0, and goes on from what that release stored."""

import importlib
import lzma
import pickle
from pathlib import Path

import numpy as np
import pytest

import abreast
from release import digest
from release.runs import RUNS
from release.stored import STORED


@pytest.fixture(scope="module")
def released():
    return digest.load_results()


@pytest.fixture(scope="module")
def pickles():
    return pickle.loads(lzma.decompress(digest.PICKLES.read_bytes()))


@pytest.mark.parametrize("name", RUNS)
def test_a_seed_gives_the_released_run(name, released):
    digest.assert_same(digest.digest(RUNS[name]()), released[name])


@pytest.mark.parametrize("name", STORED)
def test_what_the_release_stored_goes_on_as_it_did(name, released, pickles):
    stored = STORED[name]
    frames = stored.use(pickle.loads(pickles[name]))
    digest.assert_same(digest.digest(frames), released[f"stored {name}"], stored.tolerance)


@pytest.mark.parametrize("name", ["quadrupeds_own_terms", "quadruped", "functional_state"])
def test_a_released_pickle_can_be_stored_again(name, released, pickles):
    again = pickle.loads(pickle.dumps(pickle.loads(pickles[name])))
    digest.assert_same(digest.digest(STORED[name].use(again)), released[f"stored {name}"])


def test_the_samples_exercise_every_reward_and_both_kinds_of_end(released):
    varied = {}
    for run in ("everything", "crouched", "limited"):
        for name, frames in released[run].items():
            if name.startswith(("info/reward_", "terminated", "truncated")):
                varied[name] = varied.get(name, False) or np.any([*frames.values()])
    assert len(varied) == 20 and all(varied.values()), varied


@pytest.mark.parametrize(
    "name",
    [
        "_errors.ResetNeededError",
        "_extras.MissingExtraError",
        "_locomotion.checks.MistakeError",
        "_policy.controller.MotorCommands",
        "_ray.local_ray_cluster",
        "_rollout.rollout",
    ],
)
def test_other_names_that_a_pickle_can_hold_are_found(name):
    module, _, member = name.rpartition(".")
    assert callable(getattr(importlib.import_module(f"abreast.{module}"), member))


def test_our_robot_is_where_the_released_example_looks_for_it():
    model = abreast.Model.load(Path(abreast.__file__).parent / "_locomotion" / "quadruped.xml")
    assert len(model.joint_names) == 13
