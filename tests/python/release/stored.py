"""What users stored. Each entry of STORED makes an object to pickle, and goes on from a copy."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import gymnasium as gym
import numpy as np

import abreast
from abreast import wrappers
from release import own_terms, stepping
from release.runs import EVERYTHING, EXACT, FALLS, SENSED, SOON, quadruped, quadrupeds

HOPPER = Path(__file__).with_name("hopper.xml")
WALKING_POLICY = Path(__file__).parents[1] / "policies/samples/quadruped.safetensors"
_OWN = own_terms.KEYWORDS


class Stored(NamedTuple):
    make: Callable
    use: Callable
    tolerance: float = 1e-7


def _under_way(env):
    env.reset(seed=11)
    stepping.steps(env, 4)
    return env


def _go_on(env):
    latest = getattr(env.unwrapped, "observation_flat", 0)
    return [stepping.frame(env, latest, {}), *stepping.steps(env, 8, 4)]


def _go_on_and_remake(env):
    """A spec names the entry point, and Gymnasium makes the environment again from it."""
    moved = {"xml_file": str(HOPPER)} if "xml_file" in env.spec.kwargs else {}
    again = (gym.make if isinstance(env, gym.Env) else gym.make_vec)(env.spec, **moved)
    return [*_go_on(env), *stepping.reset(again, seed=1)]


def _env(make, *arguments, use=_go_on, tolerance=1e-7, **keywords):
    return Stored(lambda: _under_way(make(*arguments, **keywords)), use, tolerance)


def _snapshot(make, *arguments, **keywords):
    def use(snapshot):
        env = make(*arguments, **keywords)
        env.reset(seed=0)
        env.unwrapped.restore(snapshot)
        return [stepping.parameters(env), *_go_on(env), stepping.parameters(env)]

    return Stored(lambda: _under_way(make(*arguments, **keywords)).unwrapped.snapshot(), use)


def _held_command():
    envs = _under_way(quadrupeds(SOON))
    envs.set_command([0.3, 0.2, 0.1])
    return envs


def _hoppers(name="abreast/Hopper-v5", **keywords):
    return gym.make_vec(name, 2, xml_file=str(HOPPER), max_episode_steps=6, **EXACT, **keywords)


def _hopper(name="abreast/Hopper-v5", **keywords):
    return gym.make(name, xml_file=str(HOPPER), max_episode_steps=6, **EXACT, **keywords)


def _wrapped(make):
    env = wrappers.SelectObservation(make(structured=True), [("qpos",), ("qvel",)])
    env = wrappers.StandardizeObservation(wrappers.StackObservation(env, 2), limit=3)
    env = wrappers.FlattenObservation(env)
    size = getattr(env, "single_observation_space", env.observation_space).shape
    env = wrappers.ClipObservation(env, gym.spaces.Box(-2, 2, size, np.float64))
    env = wrappers.NormalizeObservation(env)
    return wrappers.FlattenAction(wrappers.ClipAction(wrappers.NormalizeAction(env)))


def _functional_env():
    return abreast.functional.make(
        "abreast/Quadruped-v0", batch_size=2, episode_length=6, config=EVERYTHING, **EXACT
    )


def _functional_state(env=None):
    env = env or _functional_env()
    return stepping.functional_steps(env, env.reset(11), 4)[1]


def _simulator():
    sim = abreast.Simulator(abreast.Model.load(HOPPER), 2, precision="float64", num_threads=1)
    sim.set_param("body_mass", sim.params["body_mass"] * [[1], [1.3]])
    sim.ctrl = stepping.waves(0, (2, 3))
    sim.step(40)
    return sim


def _use_simulator(sim):
    sim.step(20)
    names = ("qpos", "qvel", "ctrl", "time", "qacc", "xpos", "xquat", "sensordata", "status")
    return [{name: getattr(sim, name) for name in names}]


def _use_simulator_snapshot(snapshot):
    sim = abreast.Simulator(abreast.Model.load(HOPPER), 2, precision="float64")
    sim.restore(snapshot)
    return _use_simulator(sim)


def _use_model(model):
    names = {"joints": model.joint_names, "bodies": model.body_names, "qpos0": model.qpos0}
    return [names, *_use_simulator(abreast.Simulator(model, 2, precision="float64"))]


def _policy(config):
    import torch

    envs = quadrupeds(config)
    size = envs.single_observation_space.shape[0]
    torch.manual_seed(0)
    layers = torch.nn.Linear(size, 2), torch.nn.Tanh(), torch.nn.Linear(2, 12)
    moments = abreast.RunningMoments(size)
    moments.update(3 * stepping.waves(0, (5, size)))
    return abreast.Policy.from_torch(
        torch.nn.Sequential(*layers), envs, normalizer=moments, observation_clip=5, log_std=-1
    )


def _use_policy(policy, config):
    """Networks run in float32, so only the controller's observations are compared more closely."""
    envs = quadrupeds(config)
    frames = [{"action": policy(envs.reset(seed=2)[0]), "paths": str(policy.layout.paths)}]
    batch = abreast.rollout(envs, policy, 3)
    frames += [{key: batch[key][time] for key in ("obs", "reward")} for time in range(3)]
    joints = sorted(envs.sim.model.joint_names[1:])
    feet = [f"{end}_{side}_foot" for side in ("right", "left") for end in ("hind", "front")]
    controller = abreast.Controller(policy, joints, feet)
    frames.append({"needs": sorted(controller.needs), "period": controller.period})
    for time in range(8):
        if time == 5:
            controller.reset()
        turn = np.array([1, *0.1 * stepping.waves(time, 3)]) * (-1) ** time
        encoders = {
            "joint_positions": 0.8 * stepping.waves(time, 12),
            "joint_velocities": 5 * stepping.waves(time + 9, 12),
        }
        ticked = controller.tick(
            **encoders,
            joint_efforts=stepping.waves(time + 3, 12),
            orientation=turn / np.linalg.norm(turn),
            angular_velocity=stepping.waves(time + 4, 3),
            acceleration=stepping.waves(time + 5, 3) + np.array([0, 0, 9.81]),
            foot_forces=2 + stepping.waves(time + 6, 4),
            command=stepping.waves(time + 7, 3),
        )
        later = controller.update_efforts(**{key: 0.9 * row for key, row in encoders.items()})
        seen = {"observation": controller.observation, "action": controller.action}
        frames.append({**seen, **ticked._asdict(), "later_effort": later.effort})
    return frames


def _controlled(config):
    return Stored(partial(_policy, config), partial(_use_policy, config=config), 1e-4)


def _structured():
    space = gym.spaces.Dict(
        [("b", gym.spaces.Box(-1, 2, (2,))), ("a", gym.spaces.Dict(n=gym.spaces.Discrete(3)))]
    )
    layout = abreast.Layout(space)
    buffer = layout.allocate(batch_shape=(2,))
    buffer.tree["b"][...] = stepping.waves(0, (2, 2))
    moments = abreast.RunningMoments(3)
    moments.update(stepping.waves(0, (4, 3)))
    batch = abreast.Batch(obs={"x": stepping.waves(1, (3, 2))}, act=[0, 1, 2], name=["a", "b", "c"])
    return layout, buffer, moments, batch, layout.to_json(), moments.to_json()


def _use_structured(objects):
    layout, buffer, moments, batch, layout_json, moments_json = objects
    assert abreast.Layout.from_json(layout_json) == layout == buffer.layout
    frozen = abreast.RunningMoments.from_json(moments_json)
    moments.update(stepping.waves(1, (2, 3)))
    return [
        {"high": layout.high, "flat": buffer.flat, "batch": batch[1:]},
        *({"mean": m.mean, "variance": m.variance, "count": m.count} for m in (moments, frozen)),
    ]


_HISTORIES = {
    **{key: value for key, value in EVERYTHING.items() if key != "critic"},
    "actor": {name: EVERYTHING["actor"][name] for name in [*SENSED, "gait_clock"]},
}
_TORQUE = {"action": {"mode": "torque", "scale": 9, "speed_limit": 4, "limit_margin": 0.4}}
_ROUGH = {"terrain": {"roughness": 0.05, "size": 4}, "actor": {"height_scan": {}}}

STORED = {
    "snapshot": _snapshot(quadrupeds),
    "snapshot_everything": _snapshot(quadrupeds, EVERYTHING, num_envs=2),
    "snapshot_ending": _snapshot(quadrupeds, _TORQUE, max_episode_steps=4),
    "snapshot_own_terms": _snapshot(quadrupeds, FALLS, autoreset_mode="SameStep", **_OWN),
    "snapshot_single": _snapshot(quadruped, SOON),
    "snapshot_hopper": _snapshot(_hoppers),
    "quadrupeds": _env(quadrupeds, EVERYTHING, num_envs=2, use=_go_on_and_remake),
    "quadrupeds_rough": _env(quadrupeds, _ROUGH, structured=True, num_envs=2),
    "quadrupeds_own_terms": _env(quadrupeds, FALLS, autoreset_mode="SameStep", **_OWN),
    "quadrupeds_held_command": Stored(_held_command, _go_on),
    "quadrupeds_float32": _env(
        quadrupeds, precision="float32", obs_dtype=None, max_episode_steps=5, tolerance=1e-2
    ),
    "quadrupeds_unstarted": Stored(quadrupeds, lambda envs: _go_on(_under_way(envs))),
    "quadruped": _env(quadruped, SOON, render_mode="rgb_array", use=_go_on_and_remake),
    "quadruped_own_terms": _env(quadruped, FALLS, **_OWN),
    "hoppers": _env(_hoppers, render_mode="rgb_array", use=_go_on_and_remake),
    "hopper": _env(_hopper, ctrl_cost_weight=0.1, use=_go_on_and_remake),
    "wrapped_hoppers": _env(_wrapped, _hoppers),
    "wrapped_hopper": _env(_wrapped, _hopper),
    "seals_hoppers": _env(_hoppers, "abreast-seals/Hopper-v1", use=_go_on_and_remake),
    "seals_hopper": _env(_hopper, "abreast-seals/Hopper-v1", use=_go_on_and_remake),
    "seals_cart_poles": _env(gym.make_vec, "abreast-seals/CartPole-v0", 2, **EXACT),
    "seals_car": _env(gym.make, "abreast-seals/MountainCar-v0", render_mode="rgb_array", **EXACT),
    "seals_cliff": _env(gym.make, "abreast-seals/CliffWorld7x4-v0"),
    "functional_env": Stored(
        _functional_env, lambda env: stepping.functional_steps(env, _functional_state(env), 4)[0]
    ),
    "functional_state": Stored(
        _functional_state, lambda state: stepping.functional_steps(_functional_env(), state, 6)[0]
    ),
    "simulator": Stored(_simulator, _use_simulator),
    "simulator_snapshot": Stored(lambda: _simulator().snapshot(), _use_simulator_snapshot),
    "model": Stored(lambda: abreast.Model.load(HOPPER), _use_model),
    "policy_histories": _controlled(_HISTORIES),
    "policy_torque": _controlled(_TORQUE),
    "policy_file": Stored(
        lambda: None, lambda _: _use_policy(abreast.Policy.load(WALKING_POLICY), None), 1e-4
    ),
    "structured": Stored(_structured, _use_structured),
    "tuples": Stored(
        lambda: (abreast.TimeStep(0, 1.0, 0.5, [2.0]), abreast.PolicyStep([1.0], (), ())),
        lambda pair: [one._asdict() for one in pair],
    ),
}
