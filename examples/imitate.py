"""Clone a policy from `abreast train`, then go on with GAIL or AIRL from the imitation library.

pip install ".[sb3,train]" && pip install --no-deps imitation==1.0.1
abreast train abreast-seals/HalfCheetah-v1 --minutes 2 -o expert.safetensors
python examples/imitate.py abreast-seals/HalfCheetah-v1 expert.safetensors
"""

from __future__ import annotations

import argparse
import tempfile
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from imitation.algorithms.adversarial.airl import AIRL
from imitation.algorithms.adversarial.gail import GAIL
from imitation.algorithms.bc import BC
from imitation.data.types import TrajectoryWithRew
from imitation.rewards.reward_nets import BasicRewardNet, BasicShapedRewardNet
from imitation.util import logger
from imitation.util.networks import RunningNorm
from stable_baselines3 import PPO

import abreast
from abreast.adapters import SB3VecEnv

ADVERSARIES = {"gail": (GAIL, BasicRewardNet), "airl": (AIRL, BasicShapedRewardNet)}
NUM_ENVS = 32
ROUND_STEPS = 64  # of each environment, between two updates of the discriminator


def play(envs: Any, act: Callable[[Any], Any], seed: int) -> list[TrajectoryWithRew]:
    """An episode of each environment. The horizon is fixed, so they all end in the same step."""
    observations, actions, rewards = [envs.reset(seed=seed)[0]], [], []
    for _ in range(envs.spec.kwargs["max_episode_steps"]):
        actions.append(act(observations[-1]))
        obs, reward, *_ = envs.step(actions[-1])
        observations.append(obs)
        rewards.append(reward)
    by_env = (np.stack(rows, axis=1) for rows in (observations, actions, rewards))
    return [
        TrajectoryWithRew(obs=obs, acts=acts, rews=rews, infos=None, terminal=True)
        for obs, acts, rews in zip(*by_env, strict=True)
    ]


def report(name: str, episodes: list[TrajectoryWithRew]) -> None:
    print(f"{name}: mean return {np.mean([one.rews.sum() for one in episodes]):.1f}", flush=True)


def imitate(options: argparse.Namespace, log_folder: str) -> None:
    def make() -> Any:
        return gym.make_vec(options.task, NUM_ENVS, max_episode_steps=options.horizon)

    envs = make()
    demonstrations = play(envs, abreast.Policy.load(options.expert), options.seed)
    report("expert", demonstrations)

    venv = SB3VecEnv(make(), info_keys=[])
    learner = PPO(
        "MlpPolicy",
        venv,
        n_steps=ROUND_STEPS,
        batch_size=512,
        n_epochs=4,
        learning_rate=5e-5,  # small steps, to keep what cloning has taught
        policy_kwargs={"log_std_init": -1},
        seed=options.seed,
    )

    def evaluate(name: str) -> None:
        def act(obs: Any) -> Any:
            return learner.predict(obs, deterministic=True)[0]

        report(name, play(envs, act, options.seed + 1))

    evaluate("untrained")
    quiet = logger.configure(log_folder, format_strs=[])
    cloning = BC(
        observation_space=venv.observation_space,
        action_space=venv.action_space,
        policy=learner.policy,
        demonstrations=demonstrations,
        batch_size=256,
        rng=np.random.default_rng(options.seed),
        custom_logger=quiet,
    )
    cloning.train(n_epochs=options.epochs, progress_bar=False)
    evaluate("cloned")

    algorithm, network = ADVERSARIES[options.algorithm]
    adversary = algorithm(
        demonstrations=demonstrations,
        demo_batch_size=512,
        venv=venv,
        gen_algo=learner,
        reward_net=network(
            venv.observation_space, venv.action_space, normalize_input_layer=RunningNorm
        ),
        log_dir=log_folder,
        custom_logger=quiet,
    )
    adversary.train(options.rounds * ROUND_STEPS * NUM_ENVS)
    evaluate(options.algorithm)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("task", help="a robot task of the suite, by its full id")
    parser.add_argument("expert", help="a policy file for that task")
    parser.add_argument("--algorithm", choices=ADVERSARIES, default="gail")
    parser.add_argument("--horizon", type=int, default=1000, help="at least 16; default: 1000")
    parser.add_argument("--epochs", type=int, default=10, help="of cloning; default: 10")
    parser.add_argument("--rounds", type=int, default=50, help="of GAIL or AIRL; default: 50")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    torch.set_num_threads(1)  # the networks are too small to gain from more
    with tempfile.TemporaryDirectory() as log_folder:
        imitate(options, log_folder)


if __name__ == "__main__":
    main()
