"""`act` is state like any other, and muscles and spatial tendons meet real models and bad ones."""

import mujoco
import numpy as np
import pytest

import abreast
from abreast._simulation.accuracy import meets_bound, roll_out, step_errors
from robot_files import OURS, ROBOTS

MUSCLES = OURS / "features" / "muscles.xml"
MYO_SIM = ROBOTS.parents[1] / "myosuite/assets/myosuite/simhive/myo_sim"


def test_activations_follow_keyframes_resets_and_snapshots():
    model = abreast.Model.load(MUSCLES)
    sim, other = abreast.Simulator(model, 3), abreast.Simulator(model, 3)
    sim.reset(keyframe="tense")
    assert np.array_equal(sim.act, [model.key("tense").act] * 3)
    sim.step(7)
    other.restore(sim.snapshot())
    sim.step(7)
    for _ in range(7):
        other.step()
    assert np.array_equal(sim.act, other.act)
    sim.reset(np.array([False, True, False]))
    assert sim.act.any(axis=1).tolist() == [True, False, True]


def test_a_control_that_is_not_finite_never_gets_into_the_activations():
    sim = abreast.Simulator(abreast.Model.load(MUSCLES), 2)
    sim.ctrl[1, 0] = np.nan
    sim.step()
    assert sim.status.tolist() == [0, 1]
    assert np.isfinite(sim.act).all()


@pytest.mark.parametrize("name", ["elbow/myoelbow_1dof6muscles.xml", "finger/myofinger_v0.xml"])
def test_myosuite_models_with_length_ranges_from_mujocos_compiler(name):
    spec = mujoco.MjSpec.from_file(str(MYO_SIM / name))
    rollouts = roll_out(spec.compile(), 100)
    sim = abreast.Simulator(abreast.Model.load(spec), 100, "float64")
    assert not rollouts.convex.all()
    for field, errors in step_errors(sim, rollouts).items():
        assert meets_bound(errors[~rollouts.convex], "float64", False), field


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ('<site site="a"/>', "start with one site and end with another"),
        ('<site site="a"/><site site="b"/><geom geom="ball"/>', "end with another"),
        ('<geom geom="ball"/><site site="a"/><site site="b"/>', "a site must come before"),
        ('<site site="a"/><geom geom="box"/><site site="b"/>', "sphere or a cylinder"),
        ('<site site="a"/><geom geom="ball"/><geom geom="ball"/><site site="b"/>', "chains"),
        ('<site site="a"/><site site="b"/><pulley divisor="0"/>', "must be positive"),
        ('<site site="a"/><site site="c"/>', 'no site called "c"'),
    ],
)
def test_bad_tendon_paths_are_refused(path, cause):
    with pytest.raises(abreast.ModelError, match=f":3: .*{cause}"):
        abreast.Model.from_xml_string(f"""<mujoco><worldbody><site name="a"/><site name="b"/>
            <geom name="ball" size="1"/><geom name="box" type="box" size="1 1 1"/></worldbody>
            <tendon><spatial>{path}</spatial></tendon></mujoco>""")
