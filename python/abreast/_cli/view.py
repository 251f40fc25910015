"""Watch a task, or replay a log, in a browser."""

from __future__ import annotations

import argparse
import contextlib
from pathlib import Path

import gymnasium as gym

from abreast._base.paths import user_path
from abreast._cli import common
from abreast._cli.sources import Replay, RunningTask
from abreast._logs.reader import open_log
from abreast._policies import Policy
from abreast._policies.acting import Actor, keywords_for
from abreast._tasks.resolving import resolve_task
from abreast._visualisation.browser import Player, Source, serve
from abreast._visualisation.scene import Scene


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("task", metavar="TASK|LOG", help="a task, as for run, or a log")
    parser.add_argument("--policy", type=Path, metavar="FILE", help="default: random actions")
    parser.add_argument(
        "--host",
        default="127.0.0.1",
        help="default: 127.0.0.1, this machine only; the page asks for no password",
    )
    parser.add_argument("--port", type=_port, default=8080, help="default: 8080, or the next free")
    common.add_seed(parser)


def execute(options: argparse.Namespace) -> None:
    source: Source
    with contextlib.ExitStack() as stack:
        if _is_log(user_path(options.task)):
            if options.policy:
                raise ValueError("--policy needs a task; a log is replayed as it was recorded")
            log = stack.enter_context(open_log(options.task))
            title, scene, source = log.task, Scene(*log.model(), extra="view"), Replay(log)
        else:
            title, keywords = resolve_task(options.task)
            policy = Policy.load(options.policy) if options.policy else None
            envs = gym.make_vec(title, 1, **keywords, **keywords_for(policy))
            stack.callback(envs.close)
            actor = Actor(policy, envs, options.policy) if policy else None
            scene = Scene(envs.unwrapped.sim.model.to_mjcf(), extra="view")  # type: ignore[attr-defined]
            source = RunningTask(envs, options.seed, actor)
        server = stack.enter_context(serve(options.host, options.port))
        player = Player(server, scene, source, title)
        host = f"[{options.host}]" if ":" in options.host else options.host
        print(f"open http://{host}:{server.get_port()} in a browser; Ctrl-C stops", flush=True)
        player.play()


def _is_log(path: Path) -> bool:
    suffix = path.suffix.lower()
    return suffix in (".h5", ".hdf5") or (
        path.is_file() and suffix not in (".toml", ".py", ".safetensors", ".urdf", ".xml")
    )


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text!r} is not a port from 0 to 65535")
    return int(text)
