"""The ids under abreast-seals/. Their code, in abreast.seals, is loaded when one is made."""

from __future__ import annotations

from typing import Any

import gymnasium as gym

from abreast import _core

# The first and the end of the rows, and of the columns, in which a game shows how well it is going.
SCORE_BOXES = {
    "BeamRider": [((5, 20), (45, 120)), ((28, 40), (15, 40))],
    "Breakout": [((0, 16), (35, 80))],
    "Enduro": [((163, 173), (55, 110)), ((177, 188), (68, 107))],
    "Pong": [((0, 24), (0, 160))],
    "Qbert": [((6, 15), (33, 71))],
    "Seaquest": [((7, 19), (55, 110))],
    "SpaceInvaders": [((10, 20), (0, 160))],
}
# ale-py's games, listed here so that it need not be imported. The older also have NoFrameskip-v4.
_OLDER_GAMES = """
    Adventure AirRaid Alien Amidar Assault Asterix Asteroids Atlantis BankHeist BattleZone BeamRider
    Berzerk Bowling Boxing Breakout Carnival Centipede ChopperCommand CrazyClimber Defender
    DemonAttack DoubleDunk ElevatorAction Enduro FishingDerby Freeway Frostbite Gopher Gravitar Hero
    IceHockey Jamesbond JourneyEscape Kangaroo Krull KungFuMaster MontezumaRevenge MsPacman
    NameThisGame Phoenix Pitfall Pong Pooyan PrivateEye Qbert Riverraid RoadRunner Robotank Seaquest
    Skiing Solaris SpaceInvaders StarGunner Tennis TimePilot Tutankham UpNDown Venture VideoPinball
    WizardOfWor YarsRevenge Zaxxon
"""
_NEWER_GAMES = """
    Atlantis2 Backgammon BasicMath Blackjack Casino Crossbow Darkchambers DonkeyKong Earthworld
    Entombed Et FlagCapture Frogger Galaxian Hangman HauntedHouse HumanCannonball Kaboom
    KeystoneKapers KingKong Klax Koolaid LaserGates LostLuggage MarioBros MiniatureGolf MrDo Othello
    Pacman Pitfall2 SirLancelot SpaceWar Superman Surround Tetris TicTacToe3D Trondead Turmoil
    VideoCheckers VideoChess VideoCube WordZapper
"""
_ATARI_FRAMES = 108_000  # half an hour, the usual limit of a game

_DIAGNOSTIC_HORIZONS = {
    "Branching": 11,
    "EarlyTermNeg": 10,
    "EarlyTermPos": 10,
    "InitShiftTest": 3,
    "InitShiftTrain": 3,
    "LargestSum": 1,
    "NoisyObs": 15,
    "Parabola": 20,
    "ProcGoal": 20,
    "RiskyPath": 5,
    "Sort": 6,
}
_CLASSIC_MAKERS = {"CartPole": "FixedHorizonCartPole", "MountainCar": "mountain_car"}


def register() -> None:
    _register_native()
    _register_diagnostics()
    _register_atari()


def _add(
    name: str, maker: str, steps: int | None, vector: str | None = None, **kwargs: Any
) -> None:
    gym.register(
        f"abreast-seals/{name}",
        entry_point=f"abreast.seals:{maker}",
        vector_entry_point=vector,
        max_episode_steps=steps,
        kwargs=kwargs,
    )


def _register_native() -> None:
    for entry in _core.task_entries():
        suite, _, name = entry.name.rpartition("/")
        task, steps = name.partition("-")[0], entry.max_episode_steps
        if suite != "seals":
            continue
        if task in _CLASSIC_MAKERS:
            _add(name, _CLASSIC_MAKERS[task], steps, f"abreast.seals._classic:{task}VectorEnv")
        else:
            _add(name, f"{task}Env", steps, "abreast._tasks:RobotVectorEnv", task=entry.name)


def _register_diagnostics() -> None:
    for name, horizon in _DIAGNOSTIC_HORIZONS.items():
        _add(f"{name}-v0", f"{name}Env", horizon)
    # The rest terminate at a horizon of their own.
    for width, height, horizon in ((7, 4, 9), (15, 6, 18), (100, 20, 110)):
        for suffix in ("", "XY"):
            _add(
                f"CliffWorld{width}x{height}{suffix}-v0",
                "CliffWorldEnv",
                None,
                width=width,
                height=height,
                horizon=horizon,
                use_xy_obs=bool(suffix),
            )
    _add(
        "Random-v0",
        "RandomTransitionEnv",
        None,
        n_states=16,
        n_actions=3,
        branch_factor=2,
        horizon=20,
        random_obs=True,
        obs_dim=5,
        generator_seed=42,
    )


def _register_atari() -> None:
    families = (
        (_OLDER_GAMES + _NEWER_GAMES, "ALE/", "", "v5", _ATARI_FRAMES // 4),
        (_OLDER_GAMES, "", "NoFrameskip", "v4", _ATARI_FRAMES),
    )
    for games, namespace, kind, version, steps in families:
        for game in games.split():
            inner = f"{namespace}{game}{kind}-{version}"
            for masked in (False, True) if game in SCORE_BOXES else (False,):
                name = f"{game}{kind}{'' if masked else '-Unmasked'}-{version}"
                _add(name, "make_atari_env", steps, atari_env_id=inner, masked=masked)
