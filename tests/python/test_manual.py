"""The manual's examples run, and its commands and tables agree with the code."""

import os
import re
import subprocess
import sys

import pytest

import abreast
import manual
from manual import ROOT

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
WITH_EXAMPLES = [
    page for page in PAGES if any(manual.runs(b, page) for b in manual.blocks(page.read_text()))
]


def follow(page, folder):
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    command = [sys.executable, manual.__file__, page]
    return subprocess.run(command, cwd=folder, env=environment).returncode


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path):
    assert follow(page, tmp_path) == 0


@pytest.mark.parametrize(
    "block", ["```sh\nabreast check absent.xml && true\n```", "```python\nassert False\n```"]
)
def test_a_broken_example_fails(block, tmp_path, write):
    assert follow(write("tutorials/page.md", f"# Broken\n\n{block}\n"), tmp_path) != 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_block_is_found_and_its_commands_have_valid_options(page):
    blocks = manual.blocks(page.read_text())
    assert len(blocks) == len(re.findall(r"^ *```\w", page.read_text(), re.MULTILINE))
    for block in blocks:
        manual.check_options(block)


def test_the_tutorials_task_is_short():
    blocks = manual.blocks((ROOT / "docs/tutorials/your-own-task.md").read_text())
    (task,) = (block.text for block in blocks if block.file == "reach.py")
    assert len(task.splitlines()) <= 40


def test_the_changelog_begins_with_this_version():
    project = (ROOT / "pyproject.toml").read_text()
    assert re.search(r'^version = "(.*)"', project, re.MULTILINE)[1] == abreast.__version__
    changelog = (ROOT / "CHANGELOG.md").read_text()
    assert re.search(r"^## (\S+)", changelog, re.MULTILINE)[1] == abreast.__version__


def test_the_pages_that_the_source_names_exist():
    tops = ("benchmarks", "bindings", "cpp", "examples", "python", "unitree")
    for path in (path for top in tops for path in (ROOT / top).rglob("*")):
        if path.suffix in (".py", ".h", ".cpp", ".toml"):
            for page in re.findall(r"docs/[\w/-]+\.md", path.read_text()):
                assert (ROOT / page).exists(), path
