"""The `abreast` command. Each module here is one subcommand, with `configure` and `execute`."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from abreast import __version__
from abreast._base.extras import MissingExtraError
from abreast._base.paths import user_path
from abreast._cli import check, eval, init, inspect, plot, run, train, view

_COMMANDS = {
    "run": run,
    "train": train,
    "eval": eval,
    "check": check,
    "init": init,
    "inspect": inspect,
    "plot": plot,
    "view": view,
}
_MISTAKE = 2
_INTERRUPTED = 130


class _Parser(argparse.ArgumentParser):
    def __init__(self, **keywords: Any) -> None:
        super().__init__(**keywords)
        self.register("type", Path, user_path)

    def error(self, message: str) -> NoReturn:
        self.exit(_MISTAKE, f"{self.prog}: {message} (see {self.prog} --help)\n")


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _Parser(prog="abreast", description="Simulate robots on the CPU, many at once.")
    parser.add_argument("--version", action="version", version=f"abreast {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, command in _COMMANDS.items():
        summary = command.__doc__
        command.configure(commands.add_parser(name, help=summary, description=summary))
    options, rest = parser.parse_known_args(arguments)
    if rest:
        # Only a parser without subcommands takes positional arguments on both sides of an option.
        words = list(sys.argv[1:] if arguments is None else arguments)
        words.remove(options.command)
        fresh = argparse.Namespace(command=options.command)
        options = commands.choices[options.command].parse_intermixed_args(words, fresh)
    try:
        _COMMANDS[options.command].execute(options)
    except (ValueError, OSError, MissingExtraError) as error:
        print(f"abreast {options.command}:", " ".join(str(error).splitlines()), file=sys.stderr)
        return _MISTAKE
    except MemoryError as error:
        advice = "; try fewer environments" if hasattr(options, "num_envs") else ""
        print(f"abreast {options.command}: out of memory ({error}){advice}", file=sys.stderr)
        return _MISTAKE
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 0
