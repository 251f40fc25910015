"""Swing a pendulum up and hold it there, by sampling-based model-predictive control.

The motor is too weak to lift the pendulum, so it has to swing. At each step the controller copies
the state, tries noisy versions of its plan on the copies, and keeps the best (predictive sampling).
"""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import abreast
from abreast.functional import QP, Env, State

FRAME_SKIP = 10
HORIZON = 24  # steps of 0.1 s
HOLD = 4  # steps for which a sample's noise stays the same


class Pendulum(Env):
    """An angle of zero is upright, and episodes start hanging down."""

    def __init__(self, **options: Any) -> None:
        super().__init__(abreast.Model.load(Path(__file__).with_name("pendulum.xml")), **options)

    def reset(self, rng: NDArray[np.uint64]) -> State:
        random = self.random(rng)
        qp = QP(np.pi + random.uniform(-0.1, 0.1, 1), random.normal(0, 0.1, 1))
        return State(rng=rng, qp=qp, obs=observe(qp))

    def step(self, state: State, action: NDArray[np.float64]) -> State:
        sim = self.simulator(state.qp)
        sim.ctrl = action
        sim.step(FRAME_SKIP)
        qp = QP(sim.qpos, sim.qvel)
        cost = tilt(qp) ** 2 + 0.02 * qp.qvel[:, 0] ** 2
        return state.replace(qp=qp, obs=observe(qp), reward=-cost)


def observe(qp: QP) -> NDArray[np.float64]:
    return np.concatenate([np.cos(qp.qpos), np.sin(qp.qpos), qp.qvel], axis=-1)


def tilt(qp: QP) -> NDArray[np.float64]:
    """The angle from upright, in rad."""
    return np.abs((qp.qpos[..., 0] + np.pi) % (2 * np.pi) - np.pi)


def improve(
    env: Env, state: State, plan: NDArray[np.float64], samples: int, rng: np.random.Generator
) -> NDArray[np.float64]:
    # Wide noise finds the swings, and narrow noise the balance. The first sample is the old plan.
    widths = np.linspace(0, 1.2, samples)[:, None] ** 3
    noise = widths * rng.normal(size=(HORIZON // HOLD, samples, env.action_size))
    plans = np.clip(plan[:, None] + noise.repeat(HOLD, axis=0), -1, 1)
    returns = env.rollout(state.tile(samples), plans).reward.sum(axis=0)
    return plans[:, returns.argmax()]


def control(steps: int = 80, samples: int = 256, seed: int = 0) -> list[State]:
    env, rng = Pendulum(episode_length=-1), np.random.default_rng(seed)
    states, plan = [env.reset(seed)], np.zeros((HORIZON, env.action_size))
    for _ in range(steps):
        plan = improve(env, states[-1], plan, samples, rng)
        states.append(env.step(states[-1], plan[0]))
        plan = np.concatenate([plan[1:], np.zeros_like(plan[:1])])
    return states


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=80)
    parser.add_argument("--samples", type=int, default=256)
    parser.add_argument("--seed", type=int, default=0)
    for state in control(**vars(parser.parse_args()))[::5]:
        print(f"{state.steps / 10:4.1f} s: {np.degrees(tilt(state.qp)):5.1f} degrees from upright")


if __name__ == "__main__":
    main()
