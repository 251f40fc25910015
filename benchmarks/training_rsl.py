"""A peer for training_race.py: rsl-rl-lib's PPO on our quadruped, simulated by `mujoco.batch`.

The task is Quadruped-v0 without randomisation and sensor bias, written again in NumPy. Its numbers
come from our own task's settings.
"""

from __future__ import annotations

import contextlib
import json
from typing import Any

import mujoco
import mujoco.batch
import numpy as np
import torch
from rsl_rl.env import VecEnv
from rsl_rl.runners import OnPolicyRunner
from tensordict import TensorDict

import abreast
from abreast._training.mirrors import mirrors_of

NAME = "rsl-rl-lib"
_BIASED = ("orientation", "angular_velocity", "acceleration", "joint_positions")
TASK = {"randomisation": {"enabled": False}, "bias": dict.fromkeys(_BIASED, 0)}
SETTINGS = {
    "num_envs": 256,
    "horizon": 16,
    "init_std": 0.4,
    "symmetry": True,
    "torch_threads": 1,
    "num_learning_epochs": 4,
    "num_mini_batches": 4,
    "gamma": 0.97,
    "lam": 0.9,
    "entropy_coef": 0.003,
    "learning_rate": 3e-3,
    "desired_kl": 0.03,
}


def _with_sensors(xml: str, feet: list[str]) -> Any:
    spec, kinds, objects = mujoco.MjSpec.from_string(xml), mujoco.mjtSensor, mujoco.mjtObj
    for kind in (kinds.mjSENS_FRAMEZAXIS, kinds.mjSENS_VELOCIMETER):
        on_world = kind == kinds.mjSENS_FRAMEZAXIS  # the world's z axis, in the IMU's frame
        frame = {"objtype": objects.mjOBJ_XBODY, "objname": "world"}
        reference = {"reftype": objects.mjOBJ_SITE, "refname": "imu", **frame}
        spec.add_sensor(
            type=kind,
            **(reference if on_world else {"objtype": objects.mjOBJ_SITE, "objname": "imu"}),
        )
    for foot in feet:
        spec.add_sensor(type=kinds.mjSENS_FRAMELINVEL, objtype=objects.mjOBJ_GEOM, objname=foot)
    counted = [(objects.mjOBJ_GEOM, name) for name in (*feet, "hull", "floor")]
    for kind, name in counted:
        spec.add_sensor(type=kinds.mjSENS_CONTACT, objtype=kind, objname=name, intprm=[1, 0, 1])
    return spec.compile()


class Quadrupeds(VecEnv):
    def __init__(self, ours: Any, count: int, seed: int, threads: int) -> None:
        self.cfg = task = json.loads(ours._recipe["settings"])
        file = next(iter(abreast.__path__)) + "/_locomotion/quadruped.xml"
        with open(file) as text:
            model = _with_sensors(text.read(), task["control"]["feet"])
        self._batch = mujoco.batch.Batch(model, count, nthread=threads)
        names = "qpos", "qvel", "ctrl", "sensordata", "actuator_force"
        self._qpos, self._qvel, self._ctrl, self._sensed, self._efforts = map(
            self._batch.bind, names
        )
        self._pose, self._scale, self._low, self._high = (
            np.array([joint[key] for joint in task["control"]["joints"]])
            for key in ("default_position", "scale", "low", "high")
        )
        self._period, self._frame_skip = ours.dt, ours.frame_skip
        self._rng = np.random.default_rng(seed)
        self.num_envs, self.num_actions, self.device = count, len(self._pose), "cpu"
        self.max_episode_length = ours._recipe["max_episode_steps"]
        self.episode_length_buf = torch.zeros(count, dtype=torch.long)
        self._action, self._command = np.zeros((count, self.num_actions)), np.zeros((count, 3))
        self._air_times, self._climbs = np.zeros((2, count, 4))
        self._command_time = np.zeros(count)
        self._restart(np.arange(count))

    def get_observations(self) -> TensorDict:
        noise, qpos, qvel = self.cfg["noise"], self._qpos, self._qvel
        parts = [
            (qvel[:, 3:6], noise["angular_velocity"], 0.25),
            (-self._sensed[:, :3], noise["orientation"], 1),
            (self._command, 0, 1),
            (qpos[:, 7:] - self._pose, noise["joint_positions"], 1),
            (qvel[:, 6:], noise["joint_velocities"], 0.05),
            (self._action, 0, 1),
        ]
        exact = np.hstack([scale * values for values, _, scale in parts])
        spread = np.concatenate([[size * scale] * x.shape[1] for x, size, scale in parts])
        groups = {
            "actor": exact + spread * self._rng.uniform(-1, 1, exact.shape),
            "critic": np.hstack(
                [exact, self._sensed[:, 3:6], qpos[:, 2:3], self._sensed[:, 18:22] > 0]
            ),
        }
        return TensorDict(
            {k: torch.from_numpy(x).float() for k, x in groups.items()}, self.num_envs
        )

    def step(self, actions: torch.Tensor) -> tuple[TensorDict, Any, Any, dict[str, Any]]:
        previous, self._action = self._action, np.clip(actions.numpy(), -1, 1)
        self._ctrl[:] = np.clip(self._pose + self._scale * self._action, self._low, self._high)
        self._batch.step(nstep=self._frame_skip)
        limits, up = self.cfg["terminations"], self._sensed[:, 2]
        fell = (up < np.cos(limits["tilt"])) | (self._qpos[:, 2] < limits["height"])
        fell |= self._sensed[:, 22] > 0
        weights = self.cfg["rewards"]["weights"]
        reward = sum(weights[name] * x for name, x in self._reward_terms(previous, fell).items())
        self.episode_length_buf += 1
        late = self.episode_length_buf.numpy() >= self.max_episode_length
        self._command_time -= self._period
        self._new_commands(np.flatnonzero(self._command_time <= 0))
        if (ended := fell | late).any():
            self._restart(np.flatnonzero(ended))
        extras = {"time_outs": torch.from_numpy(late & ~fell)}
        return (
            self.get_observations(),
            torch.from_numpy(reward).float(),
            torch.from_numpy(ended),
            extras,
        )

    def _reward_terms(self, previous_action: Any, fell: Any) -> dict[str, Any]:
        def squares(rows: Any) -> Any:
            return np.square(rows).sum(-1)

        rewards, command, sensed = self.cfg["rewards"], self._command, self._sensed
        velocity, spin, joints = sensed[:, 3:6], self._qvel[:, 3:6], self._qpos[:, 7:]
        feet, touches = sensed[:, 6:18].reshape(-1, 4, 3), sensed[:, 18:22] > 0
        lands, aim = touches & (self._air_times > 0), rewards["air_time"]
        air_time = (lands * (np.minimum(self._air_times, 2 * aim) - aim)).sum(1)
        impact = squares(lands * np.minimum(self._climbs, 0))
        self._air_times, self._climbs = (
            (self._air_times + self._period) * ~touches,
            feet[..., 2].copy(),
        )
        inset = (1 - rewards["soft_limit"]) * (self._high - self._low) / 2
        sharpness = rewards["tracking_width"] ** -2
        return {
            "velocity_tracking": np.exp(-sharpness * squares(command[:, :2] - velocity[:, :2])),
            "turn_tracking": np.exp(-sharpness * (command[:, 2] - spin[:, 2]) ** 2),
            "vertical_velocity": velocity[:, 2] ** 2,
            "rocking": squares(spin[:, :2]),
            "height": (self._qpos[:, 2] / self.cfg["robot"]["height"] - 1) ** 2,
            "orientation": squares(sensed[:, :2]),
            "posture": squares(joints - self._pose),
            "torque": squares(self._efforts),
            "power": np.abs(self._efforts * self._qvel[:, 6:]).sum(1),
            "action_rate": squares(self._action - previous_action),
            "joint_limits": np.abs(
                joints - np.clip(joints, self._low + inset, self._high - inset)
            ).sum(1),
            "air_time": air_time * (squares(command) > 0.01),
            "foot_slip": (touches * squares(feet[..., :2])).sum(1),
            "foot_impact": impact,
            "unwanted_contact": sensed[:, 23] - sensed[:, 18:22].sum(1),
            "survival": ~fell,
        }

    def _new_commands(self, ids: Any) -> None:
        commands, rng = self.cfg["commands"], self._rng
        low, high = np.transpose([commands[key] for key in ("forward", "sideways", "turning")])
        moves = rng.random((len(ids), 1)) >= commands["standing"]
        self._command[ids] = rng.uniform(low, high, (len(ids), 3)) * moves
        self._command_time[ids] = rng.uniform(*commands["interval"], len(ids))

    def _restart(self, ids: Any) -> None:
        start = self.cfg["start"]
        self._batch.reset(ids, 0)
        self._qpos[ids, 2] += start["drop"]
        self._qpos[ids, 7:] += start["joint_positions"] * self._rng.uniform(-1, 1, (len(ids), 12))
        self._qvel[ids] = start["velocity"] * self._rng.uniform(-1, 1, (len(ids), 18))
        self._action[ids] = self._air_times[ids] = self.episode_length_buf.numpy()[ids] = 0
        self._new_commands(ids)


class _Finished(Exception):
    pass


def _augmentation(envs: Any) -> Any:
    """Adds each sample's mirror image, as rsl-rl-lib's symmetry extension asks."""
    mirrors = dict(zip(("actor", "critic", "action"), mirrors_of(envs), strict=True))

    def doubled(rows: Any, name: str) -> Any:
        source, sign = map(torch.from_numpy, mirrors[name])
        return torch.cat([rows, rows[:, source] * sign.float()])

    def augment(env: Any, obs: Any = None, actions: Any = None) -> tuple[Any, Any]:
        if obs is not None:
            obs = TensorDict({name: doubled(x, name) for name, x in obs.items()}, 2 * len(obs))
        return obs, None if actions is None else doubled(actions, "action")

    return augment


def train(referee: Any, seed: int, threads: int, **changes: Any) -> None:
    settings: dict[str, Any] = {**SETTINGS, **changes}
    torch.manual_seed(seed)
    torch.set_num_threads(min(threads, settings.pop("torch_threads")))
    envs = Quadrupeds(referee.envs, settings.pop("num_envs"), seed, threads)
    horizon = settings.pop("horizon")
    network = {"class_name": "MLPModel", "hidden_dims": [128, 64], "obs_normalization": True}
    gaussian = {"class_name": "GaussianDistribution", "init_std": settings.pop("init_std")}
    if settings.pop("symmetry"):
        augment = {"data_augmentation_func": _augmentation(referee.envs)}
        settings["symmetry_cfg"] = {
            "use_data_augmentation": True,
            "use_mirror_loss": False,
            **augment,
        }
    config = {
        "num_steps_per_env": horizon,
        "obs_groups": {"actor": ["actor"], "critic": ["critic"]},
        "actor": {**network, "distribution_cfg": gaussian},
        "critic": network,
        "algorithm": {"class_name": "PPO", **settings},
        "check_for_nan": False,
    }
    runner = OnPolicyRunner(envs, config)

    def policy() -> abreast.Policy:
        return abreast.Policy.from_torch(runner.alg.actor.as_jit().eval(), referee.envs)

    def watch(_: Any, iteration: int, *__: Any) -> None:
        if referee((iteration + 1) * horizon * envs.num_envs, policy):
            raise _Finished

    runner.iteration_callbacks.append(watch)
    with contextlib.suppress(_Finished):
        runner.learn(10**9, init_at_random_ep_len=True)
