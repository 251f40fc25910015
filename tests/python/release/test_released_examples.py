"""The examples in the manual of release 0.1.0 still work."""

import re
import runpy
from pathlib import Path

import pytest

import manual

_, *_SECTIONS = re.split(
    r"^## (.*)\n", (Path(__file__).parent / "samples/examples.md").read_text(), flags=re.MULTILINE
)
PAGES = dict(zip(_SECTIONS[::2], map(manual.blocks, _SECTIONS[1::2]), strict=True))


@pytest.mark.parametrize("page", PAGES)
def test_the_python_runs_and_the_commands_have_valid_options(page, write, tmp_path, monkeypatch):
    assert PAGES[page]
    monkeypatch.chdir(tmp_path)
    for block in PAGES[page]:
        manual.check_options(block)
    code = "\n".join(block.text for block in PAGES[page] if block.language == "python")
    runpy.run_path(str(write("examples.py", code)))
