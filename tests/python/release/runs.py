"""Short runs of every task from a seed. Each entry of RUNS gives its frames."""

from functools import partial

import gymnasium as gym
import numpy as np

import abreast
from release import own_terms, stepping

TERMS = [
    "angular_velocity", "acceleration", "orientation", "projected_gravity", "filtered_orientation",
    "filtered_gravity", "joint_positions", "joint_velocities", "joint_efforts", "foot_contacts",
    "foot_forces", "command", "last_action", "gait_clock", "base_velocity", "base_height",
    "height_scan", "foot_heights", "air_times",
]  # fmt: skip
READINGS = [
    "orientation", "angular_velocity", "acceleration", "joint_positions", "joint_velocities",
    "joint_efforts", "foot_forces",
]  # fmt: skip
SOON = {
    "command": {"interval": [0.03, 0.1], "standing": 0.3},
    "randomisation": {"push_interval": [0.03, 0.1]},
}
EVERYTHING = {
    "actor": {
        name: {"history": 1 + i % 3, "scale": 0.5 + i / 10, **({"clip": 0.9} if i % 4 == 0 else {})}
        for i, name in enumerate(TERMS)
    },
    "critic": {
        name: {"history": 1 + i % 2, **({"clip": 0.5} if i % 5 == 0 else {})}
        for i, name in enumerate(reversed(TERMS))
    },
    "reward": {"gait": 0.5, "termination": -2, "soft_limit": 0.2, "air_time_target": 0.05},
    "noise": {name: 0.02 + i / 50 for i, name in enumerate(READINGS)},
    "bias": {name: 0.01 + i / 100 for i, name in enumerate(READINGS)},
    "termination": {"tilt": 0.12, "grace": 0.05},
    "command": SOON["command"],
    "randomisation": {
        **SOON["randomisation"],
        "joint_friction": [0.5, 1.5],
        "actuator_delay": [0, 0.05],
        "sensor_delay": [0, 0.05],
    },
}
SENSED = {name: {} for name in TERMS[:13]}
FALLS = {**SOON, "termination": {"tilt": 0.08, "grace": 0.05}}
CONFIGS = {
    "default": {},
    "everything": EVERYTHING,
    "not_randomised": {"randomisation": {"enabled": False}, "actor": SENSED},
    "partly_randomised": {
        "randomisation": {"mass": 1, "friction": 0, "gravity": 0, "push_velocity": 0},
        "noise": {"orientation": 0, "joint_positions": 0},
        "bias": {"angular_velocity": 0},
        "start": {"yaw": 0, "velocity": 0},
        "command": {"sideways": 0, "standing": 0, "interval": 0.06},
    },
    "short_delays": {
        "randomisation": {"actuator_delay": [0.004, 0.016], "sensor_delay": [0.004, 0.016]},
        "actor": SENSED,
    },
    "long_delays": {
        "randomisation": {"actuator_delay": [0.02, 0.07], "sensor_delay": [0.02, 0.07]},
        "actor": SENSED,
    },
    "soon": SOON,
    "torque": {"action": {"mode": "torque", "scale": 4, "speed_limit": 5, "limit_margin": 0.5}},
    "limited": {
        "action": {"clip": 1.1, "scale": 1.5, "speed_limit": 8, "effort_limit": 5},
        "reward": {
            "floor": 0.5,
            "tracking_width": 1,
            "gait": 1,
            "gait_offsets": [0, 0.3, 0.6, 0.9],
        },
        "termination": {"joint_speed": 1.2, "joint_overshoot": -0.25},
    },
    "crouched": {
        "start": {"drop": -0.02, "tilt": 0.5, "joint_positions": 0.7},
        "termination": {"contacts": ["front_left_foot"], "grace": 0.09},
    },
    "rough": {
        "terrain": {"roughness": 0.05, "size": 6, "seed": 3},
        "actor": {"height_scan": {"clip": 0.33}, "base_height": {}, "foot_heights": {}},
        "critic": {},
    },
    "rk4": {"physics": {"integrator": "RK4", "timestep": 0.002}, "actor": SENSED},
    "euler": {"physics": {"integrator": "Euler", "timestep": 0.002}, "action": {"period": 0.01}},
}
GYMNASIUM = (
    "Ant", "HalfCheetah", "Hopper", "Humanoid", "HumanoidStandup", "InvertedPendulum",
    "InvertedDoublePendulum", "Pusher", "Reacher", "Swimmer", "Walker2d",
)  # fmt: skip
EXACT = {"precision": "float64", "obs_dtype": np.float64, "num_threads": 1}


def quadrupeds(config=None, **keywords):
    keywords = {"num_envs": 3, "max_episode_steps": 9, **EXACT, **keywords}
    return gym.make_vec("abreast/Quadruped-v0", config=config, **keywords)


def quadruped(config=None, **keywords):
    keywords = {"max_episode_steps": 9, **EXACT, **keywords}
    return gym.make("abreast/Quadruped-v0", config=config, disable_env_checker=True, **keywords)


def _episodes(make, *arguments, **keywords):
    env = make(*arguments, **keywords)
    start = [*stepping.reset(env, seed=7), stepping.parameters(env)]
    return [*start, *stepping.steps(env, 12), stepping.parameters(env)]


def _gymnasium(name, **keywords):
    envs = gym.make_vec(name, num_envs=2, max_episode_steps=3, **EXACT, **keywords)
    return [*stepping.reset(envs, seed=7), *stepping.steps(envs, 5)]


def _interrupted(change, **keywords):
    envs = quadrupeds(**keywords)
    frames = [*stepping.reset(envs, seed=[3, 1, 2]), *stepping.steps(envs, 3)]
    change(envs)
    frames.append(stepping.frame(envs, envs.observation_flat, {}))
    return [*frames, *stepping.steps(envs, 8, 3), stepping.parameters(envs)]


def _set_state(envs):
    qpos = envs.sim.qpos.copy()
    qpos[:, :3] += [0.2, -0.1, 0.02]
    envs.set_state(qpos, 0.3 * stepping.waves(0, envs.sim.qvel.shape))


def _set_command(envs):
    envs.set_command(stepping.waves(0, (3, 3)))


def _set_parameters(envs):
    envs.sim.set_param("jnt_stiffness", 2.0 * (np.arange(13) > 0))
    envs.sim.set_param("body_mass", 1.5 * envs.sim.params["body_mass"])
    envs.sim.xfrc_applied[:, 1, 0] = 20


def _reset_some(envs):
    envs.reset(seed=5, options={"reset_mask": np.array([True, False, True])})


def _functional():
    env = abreast.functional.make(
        "abreast/Quadruped-v0", batch_size=2, episode_length=5, config=SOON, **EXACT
    )
    frames, state = stepping.functional_steps(env, env.reset(7), 7)
    pushed = state.replace(qp=state.qp.replace(qvel=state.qp.qvel + 0.1))
    return [*frames, *stepping.functional_steps(env, pushed[1].tile(2, seed=1), 5)[0]]


_OWN = own_terms.KEYWORDS
RUNS = {
    **{name: partial(_gymnasium, f"abreast/{name}-v5") for name in GYMNASIUM},
    "Hopper_repeated": partial(
        _gymnasium, "abreast/Hopper-v5", action_repeat=8, autoreset_mode="SameStep"
    ),
    **{
        f"seals_{name}": partial(_gymnasium, f"abreast-seals/{name}")
        for name in ("Ant-v1", "Hopper-v1", "Swimmer-v1", "CartPole-v0", "MountainCar-v0")
    },
    **{name: partial(_episodes, quadrupeds, config) for name, config in CONFIGS.items()},
    **{
        f"{mode}{suffix}": partial(_episodes, quadrupeds, FALLS, autoreset_mode=mode, **terms)
        for mode in ("NextStep", "SameStep", "Disabled")
        for suffix, terms in (("", {}), ("_own_terms", _OWN))
    },
    "action_repeat": partial(_episodes, quadrupeds, FALLS, action_repeat=2, max_episode_steps=4),
    "action_repeat_own_terms": partial(
        _episodes, quadrupeds, FALLS, action_repeat=2, max_episode_steps=4, **_OWN
    ),
    "fixed_horizon_own_terms": partial(_episodes, quadrupeds, FALLS, fixed_horizon=True, **_OWN),
    "structured_float32": partial(_episodes, quadrupeds, structured=True, obs_dtype=None),
    "single": partial(_episodes, quadruped, FALLS),
    "single_own_terms": partial(_episodes, quadruped, FALLS, **_OWN),
    "set_state": partial(_interrupted, _set_state, config=EVERYTHING, num_envs=3),
    "set_state_own_terms": partial(_interrupted, _set_state, **_OWN),
    "set_command": partial(_interrupted, _set_command, config=SOON),
    "set_param": partial(_interrupted, _set_parameters),
    "masked_reset": partial(_interrupted, _reset_some),
    "functional": _functional,
}
