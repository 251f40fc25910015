"""Steps environments under fixed actions, and gives all that a user can see as frames."""

import gymnasium as gym
import numpy as np

PARAMETERS = (
    "body_mass", "body_ipos", "body_inertia", "dof_armature", "dof_damping", "dof_frictionloss",
    "geom_friction", "pair_friction", "actuator_gainprm", "actuator_biasprm", "gravity",
)  # fmt: skip


def waves(time, shape):
    """Some values pass 1, so that clipping shows. No random generator has to stay the same."""
    count = np.arange(np.prod(shape, dtype=int)).reshape(shape)
    return 1.2 * np.sin(0.9 * time + 1.7 * count + 0.1 * count**2)


def action(space, time):
    if isinstance(space, gym.spaces.Box):
        return waves(time, space.shape) * np.minimum(space.high, 1)
    return (waves(time, space.shape) > 0).astype(int)[()]


def _named(layout, flat):
    whole = layout is not None and np.shape(flat)[-1:] == (layout.size,)
    return layout.unflatten(flat) if whole and isinstance(flat, np.ndarray) else flat


def _info(env, info):
    """An entry whose mask is false promises no value."""
    shown = {}
    for key, value in info.items():
        mask = info.get(f"_{key}")
        if key == "final_info":
            value = _info(env, value)
        elif key == "final_obs":
            value = {index: value[index] for index in np.flatnonzero(mask)}
        elif mask is not None:
            value = np.where(mask, value.T, np.zeros_like(value.T)).T
        if key == "critic_obs":
            value = _named(env.unwrapped.critic_layout, value)
        shown[key] = value
    return shown


def frame(env, observation, info, **more):
    inner = env.unwrapped
    seen = {"obs": _named(getattr(inner, "layout", None), observation), "info": _info(env, info)}
    if hasattr(inner, "sim"):
        seen.update(qpos=inner.sim.qpos.copy(), qvel=inner.sim.qvel.copy())
    if hasattr(inner, "command"):
        seen.update(command=inner.command)
    return {**seen, **more}


def parameters(env):
    return {"params": {name: env.unwrapped.sim.params[name].copy() for name in PARAMETERS}}


def reset(env, **keywords):
    return [frame(env, *env.reset(**keywords))]


def steps(env, count, start=0):
    """Resets what has ended, where the environment does not."""
    frames = []
    by_hand = env.metadata.get("autoreset_mode") == gym.vector.AutoresetMode.DISABLED
    for time in range(start, start + count):
        obs, reward, terminated, truncated, info = env.step(action(env.action_space, time))
        frames.append(
            frame(env, obs, info, reward=reward, terminated=terminated, truncated=truncated)
        )
        ended = terminated | truncated
        if isinstance(env, gym.Env) and ended:
            frames += reset(env)
        elif by_hand and ended.any():
            frames += reset(env, options={"reset_mask": ended})
    return frames


def state_frame(state):
    names = ("obs", "reward", "done", "steps", "info", "metrics")
    fields = {name: getattr(state, name) for name in names}
    return {**fields, "qpos": state.qp.qpos, "qvel": state.qp.qvel, "rng": state.rng % 1000003}


def functional_steps(env, state, count):
    frames = [state_frame(state)]
    for time in range(count):
        state = env.step(state, waves(time, (*state.shape, env.action_size)))
        frames.append(state_frame(state))
    return frames, state
