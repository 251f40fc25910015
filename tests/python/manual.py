"""Follows a page of the manual as a reader would, in the working folder: python manual.py PAGE

CONTRIBUTING.md says which blocks run. With `--command`, this file stands in for `abreast`.
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import abreast
from abreast import _cli

ROOT = Path(__file__).parents[2]
SHORT_RUN = 50_000  # The steps of training that stand in for a budget in minutes.
_BLOCK = re.compile(r"((?:^[^`\n].*\n|^`[^`].*\n)*)\n```(\w*)\n((?:.*\n)*?)```$", re.MULTILINE)
_INSTALLS = re.compile(r"(sudo|apt|pip|cmake|source|python3? -m (pip|venv))\b")


class Block(NamedTuple):
    language: str
    text: str
    file: str | None  # if the paragraph before it says "Save this as `file`"


def blocks(markdown):
    found = []
    for paragraph, language, text in _BLOCK.findall(markdown):
        file = re.search(r"[Ss]ave\s[^.`]*\bas\s`([^`]+)`", paragraph)
        found.append(Block(language, text, file and file[1]))
    return found


def shell_lines(block):
    return block.text.replace("\\\n", " ").splitlines() if block.language == "sh" else []


def runs(block, page):
    return block.language == "python" or (
        block.language == "sh" and page.parent.name == "tutorials"
    )


def parse(words):
    """The options of an `abreast` command. A mistake in them ends the process."""
    parser = argparse.ArgumentParser(f"abreast {words[0]}", allow_abbrev=False)
    _cli._COMMANDS[words[0]].configure(parser)
    return parser.parse_intermixed_args(words[1:])


def check_options(block):
    for line in shell_lines(block):
        for command in re.findall(r"(?:^|&& )abreast (\w[^&|>]*)", line):
            parse(shlex.split(command, comments=True))


def run_command(words):
    if words == ["--version"]:
        return _cli.main(words)
    options = parse(words)
    if words[0] == "view" or getattr(options, "video", None):
        return 0  # These need a browser or OpenGL, and have tests of their own.
    if words[0] == "train" and options.steps is None:
        words = [*words, "--steps", str(SHORT_RUN)]
    if words[0] == "eval" and options.episodes is None:
        words = [*words, "--episodes", "8"]
    return _cli.main(words)


def prepare_shell():
    """Gives the working folder what the tutorials use of a checkout in which they were built."""
    command = Path("bin/abreast")
    command.parent.mkdir()
    stand_in = shlex.join([sys.executable, __file__, "--command"])
    command.write_text(f'#!/bin/sh\nexec {stand_in} "$@"\n')
    command.chmod(0o755)
    folders = [command.parent.absolute(), Path(sys.executable).parent, os.environ["PATH"]]
    os.environ.update(PATH=os.pathsep.join(map(str, folders)), MPLBACKEND="Agg")
    Path("examples").symlink_to(ROOT / "examples")
    # scripts/test and the presets build the example controller with the C++ tests.
    if built := list(ROOT.glob("build/[dt]e*/tests/cpp/example_controller")):
        Path("build/example").mkdir(parents=True)
        Path("build/example/controller").symlink_to(max(built, key=os.path.getmtime))
    Path("variables.sh").touch()


def run_shell(block):
    lines = [line for line in shell_lines(block) if not _INSTALLS.match(line)]
    # Under `set -e`, only the last command of a list with && would stop the script.
    commands = "\n".join(lines).replace(" && ", "; ")
    script = f"set -aeo pipefail\nsource variables.sh\n{commands}\nexport -p > variables.sh"
    subprocess.run(["bash", "-c", script], check=True)


def follow(page):
    train = abreast.train

    def train_briefly(what, **keywords):
        return train(what, **{"steps": SHORT_RUN, **keywords})

    abreast.train = train_briefly
    prepare_shell()
    sys.path.insert(0, os.getcwd())
    variables = {"__name__": "__main__"}
    for number, block in enumerate(blocks(page.read_text(encoding="utf-8"))):
        if block.file:
            Path(block.file).write_text(block.text, encoding="utf-8")
        if runs(block, page) and block.language == "sh":
            run_shell(block)
        elif runs(block, page):
            # A file of its own gives tracebacks, and the tracer's messages, their lines.
            source = Path(block.file or f"block_{number}.py")
            source.write_text(block.text, encoding="utf-8")
            exec(compile(block.text, str(source), "exec"), variables)


if __name__ == "__main__":
    if sys.argv[1] == "--command":
        sys.exit(run_command(sys.argv[2:]))
    follow(Path(sys.argv[1]))
