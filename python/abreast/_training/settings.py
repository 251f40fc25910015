"""The trainer's settings, and those that suit each task. docs/training.md describes them."""

from __future__ import annotations

import dataclasses
import difflib
import math
from collections.abc import Iterable, Mapping
from typing import Any

ACTIVATIONS = ("elu", "relu", "silu", "tanh")
_WIDEST_LAYER = 4096
_MOST_LAYERS = 16
_TRUTH = {"true": True, "on": True, "1": True, "false": False, "off": False, "0": False}
# How a run behaved before these settings existed.
_BEFORE = {
    "max_learning_rate": 1e-2,
    "min_std": 0.0,
    "anneal": 0.0,
    "symmetry": False,
    "bfloat16": False,
}


@dataclasses.dataclass(frozen=True)
class Settings:
    num_envs: int = 512
    horizon: int = 32
    epochs: int = 4
    minibatches: int = 8
    actor: tuple[int, ...] = (64, 64)
    critic: tuple[int, ...] = (64, 64)
    activation: str = "relu"
    discount: float = 0.99
    gae_lambda: float = 0.95
    clip: float = 0.2
    target_kl: float = 0.02
    learning_rate: float = 1e-3
    initial_std: float = 0.5
    entropy: float = 0.0
    max_learning_rate: float = 3e-3
    min_std: float = 0.0
    anneal: float = 1.0
    symmetry: bool = True
    recurrent: int = 0
    imitation: float = 0.5
    observation_clip: float = 10.0
    bfloat16: bool = True

    def __post_init__(self) -> None:
        def require(keys: str, holds: Any, rule: str) -> None:
            for key in keys.split():
                if not holds(getattr(self, key)):
                    raise ValueError(f"{key} is {getattr(self, key)}; it must be {rule}")

        require(
            "num_envs horizon epochs minibatches",
            lambda n: 1 <= n < 2**31,
            "at least 1, and below 2**31",
        )
        require("recurrent", lambda n: 0 <= n <= _WIDEST_LAYER, f"from 0 to {_WIDEST_LAYER}")
        require(
            "discount gae_lambda entropy min_std anneal imitation",
            lambda x: 0 <= x <= 1,
            "from 0 to 1",
        )
        require(
            "clip target_kl learning_rate max_learning_rate initial_std observation_clip",
            lambda x: 0 < x < math.inf,
            "positive",
        )
        require("activation", ACTIVATIONS.__contains__, f"one of {', '.join(ACTIVATIONS)}")
        require(
            "actor critic",
            lambda widths: (
                len(widths) <= _MOST_LAYERS and all(1 <= width <= _WIDEST_LAYER for width in widths)
            ),
            f"up to {_MOST_LAYERS} widths from 1 to {_WIDEST_LAYER}",
        )

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Settings:
        """The inverse of `dataclasses.asdict`, after a trip through JSON."""
        widths = {key: tuple(values[key]) for key in ("actor", "critic")}
        return cls(**{**_BEFORE, **values, **widths})

    def changed(self, assignments: Iterable[str]) -> Settings:
        """Applies texts such as `epochs=2` and `actor=256,128`."""
        values = dataclasses.asdict(self)
        for assignment in assignments:
            key, _, text = (part.strip() for part in assignment.partition("="))
            if key not in values:
                near = difflib.get_close_matches(key, values, 1)
                hint = f"did you mean {near[0]}?" if near else f"there are {', '.join(values)}"
                raise ValueError(f"there is no setting {key!r}; {hint}")
            try:
                values[key] = _parsed(type(getattr(Settings, key)), text)
            except (KeyError, ValueError):
                example = str(values[key]).strip("(,)").replace(" ", "")
                raise ValueError(f"{assignment!r}: write it as in {key}={example}") from None
        return Settings(**values)


def _parsed(kind: type, text: str) -> Any:
    if kind is tuple:
        return tuple(map(int, text.split(",")))
    return _TRUTH[text.lower()] if kind is bool else kind(text)


def as_assignments(changes: Mapping[str, Any]) -> list[str]:
    """Keywords such as `actor=(256, 128)`, as `Settings.changed` takes them."""
    return [
        f"{key}={','.join(map(str, value)) if isinstance(value, tuple | list) else value}"
        for key, value in changes.items()
    ]


_LEGGED = Settings(
    num_envs=256, horizon=16, minibatches=4, actor=(128, 64), critic=(128, 64), activation="silu",
    discount=0.97, gae_lambda=0.9, target_kl=0.04, learning_rate=3e-3, entropy=0.003, min_std=0.25,
)  # fmt: skip
_GAIT = dataclasses.replace(_LEGGED, horizon=24, discount=0.985, initial_std=0.35, min_std=0.15)
# Left to itself the noise soon shrinks, and these robots then keep the first gait that they find.
_UPRIGHT = Settings(
    num_envs=128, horizon=64, epochs=3, activation="silu", target_kl=0.03, learning_rate=2e-3,
    min_std=0.4,
)  # fmt: skip
_HUMANOID = Settings(
    num_envs=256, epochs=3, actor=(128, 64), critic=(128, 64), activation="silu", gae_lambda=0.9,
    clip=0.3, target_kl=0.05, learning_rate=2e-3, initial_std=0.4, min_std=0.35,
)  # fmt: skip
_PRESETS = {
    "Ant": Settings(
        num_envs=256, actor=(128, 64), critic=(128, 64), activation="silu", gae_lambda=0.8,
        target_kl=0.04, learning_rate=2e-3, initial_std=0.25, min_std=0.2, symmetry=False,
    ),
    # These two are for locomotion of version 2.
    "Biped": dataclasses.replace(_GAIT, epochs=3, clip=0.3, target_kl=0.06),
    "Gait": _GAIT,
    "HalfCheetah": Settings(
        num_envs=256, epochs=3, actor=(128, 64), critic=(128, 64), activation="silu", discount=0.98,
        gae_lambda=0.9, clip=0.3, target_kl=0.05, learning_rate=3e-3, initial_std=0.4, min_std=0.4,
    ),
    "Hopper": dataclasses.replace(_UPRIGHT, epochs=4, discount=0.997),
    "Humanoid": _HUMANOID,
    "HumanoidStandup": _HUMANOID,
    "InvertedDoublePendulum": Settings(num_envs=256),
    "InvertedPendulum": Settings(num_envs=128),
    "Locomotion": _LEGGED,
    "Pusher": Settings(discount=0.97),
    "Quadruped": _LEGGED,
    "Reacher": Settings(discount=0.95),
    # A stroke pays off only much later.
    "Swimmer": Settings(
        num_envs=64, horizon=250, discount=0.9995, gae_lambda=0.98, symmetry=False,
    ),
    "Task": Settings(
        num_envs=256, horizon=16, discount=0.97, gae_lambda=0.9, activation="silu", initial_std=0.3,
        learning_rate=3e-3,
    ),
    "Tracking": Settings(
        num_envs=384, horizon=24, epochs=3, minibatches=6, actor=(192, 128), critic=(128, 64),
        activation="silu", discount=0.98, gae_lambda=0.9, clip=0.3, target_kl=0.08,
        learning_rate=2e-3, initial_std=0.2, min_std=0.1, symmetry=False,
    ),
    "Walker2d": _UPRIGHT,
}  # fmt: skip


def preset(task_name: str) -> Settings:
    return _PRESETS.get(task_name, Settings())
