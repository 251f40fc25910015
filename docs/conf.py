"""Sphinx's settings for the manual, which scripts/docs builds.

The sources are the repository's own Markdown files, so their links work both there and on the site.
The README is the home page, and the sections of its "Manual" part are the site's navigation.
"""

import contextlib
import io
import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.ext.autodoc.mock import mock

import abreast
from abreast import _cli, adapters

ROOT = Path(__file__).resolve().parents[1]
HEADERS = ROOT / "cpp/include/abreast"

# The adapters' libraries may be absent, and are slow to import. `autodoc_mock_imports` would not
# cover the second import that autodoc makes, to read a base class's source.
MOCKS = contextlib.ExitStack()
MOCKS.enter_context(mock(["dm_env", "stable_baselines3", "tianshou"]))

project = "Abreast"
release = abreast.__version__
root_doc = "README"
include_patterns = ["*.md", "docs/**"]
exclude_patterns = ["build", ".*"]
extensions = ["breathe", "myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

myst_heading_anchors = 4  # GitHub's anchors
highlight_language = "none"
default_role = "literal"  # Docstrings put code between single backticks.
autodoc_default_options = {"members": True, "undoc-members": True}
autodoc_member_order = "bysource"
autodoc_inherit_docstrings = False
autodoc_preserve_defaults = True
autodoc_typehints = "none"
napoleon_use_ivar = True
breathe_default_project = "abreast"
breathe_projects: dict[str, str] = {}
breathe_show_include = False
suppress_warnings = ["duplicate_declaration.cpp"]  # Every header declares the namespace again.

html_theme = "furo"
html_title = f"Abreast {release}"
html_copy_source = False
html_show_copyright = False
toc_object_entries = False


def directive(name: str, argument: str = "", body: str = "") -> str:
    return f"\n```{{{name}}} {argument}\n{body}\n```\n"


def navigation(readme: str) -> str:
    """A menu for each section of the manual. A tutorial that the README omits comes last."""
    menus, listed = [], set()
    for section in readme.partition("\n## Manual\n")[2].split("\n### ")[1:]:
        caption = section.partition("\n")[0]
        pages = re.findall(r"\]\(([\w/-]+)\.md\)", section)
        if caption == "Tutorials":
            pages += [f"docs/tutorials/{p.stem}" for p in sorted(ROOT.glob("docs/tutorials/*.md"))]
        pages = [page for page in dict.fromkeys(pages) if page not in listed]
        listed.update(pages)
        body = "\n".join([":hidden:", f":caption: {caption}", "", *pages])
        menus.append(directive("toctree", body=body))
    return "".join(menus)


def command_help() -> str:
    os.environ["COLUMNS"] = "90"
    sections = []
    for name in _cli._COMMANDS:
        with contextlib.redirect_stdout(io.StringIO()) as text, contextlib.suppress(SystemExit):
            _cli.main([name, "--help"])
        sections.append(f"\n## abreast {name}\n\n```text\n{text.getvalue()}```\n")
    return "".join(sections)


def python_reference() -> str:
    """Every name in `__all__`, of the package and of each of its public modules."""
    modules = [name for name in abreast.__all__ if type(getattr(abreast, name)) is type(abreast)]
    sections = []
    for name in abreast.__all__:
        if name not in modules:
            kind = "autoclass" if isinstance(getattr(abreast, name), type) else "autofunction"
            sections += [
                f"\n## {name}\n",
                directive("eval-rst", body=f".. {kind}:: abreast.{name}"),
            ]
    for name in modules:
        entry = f".. automodule:: abreast.{name}"
        if name == "adapters":  # It imports these on first use, which hides them from automodule.
            entry += "".join(
                f"\n.. autoclass:: abreast.adapters.{lazy}" for lazy in adapters._HOMES
            )
        sections += [f"\n## abreast.{name}\n", directive("eval-rst", body=entry)]
    return "".join(sections)


def cpp_reference() -> str:
    return "".join(
        f"\n## {header.name}\n" + directive("eval-rst", body=f".. doxygenfile:: {header.name}")
        for header in sorted(HEADERS.glob("*.h"))
    )


def add_generated_parts(_: Sphinx, page: str, source: list[str]) -> None:
    generators = {
        "README": lambda: navigation(source[0]),
        "docs/api/commands": command_help,
        "docs/api/python": python_reference,
        "docs/api/cpp": cpp_reference,
    }
    if page in generators:
        source[0] += generators[page]()


def end_code_spans(*event: Any) -> None:
    """In "`width`^2", reStructuredText needs an escaped space after the closing backtick."""
    lines = event[-1]
    lines[:] = [re.sub(r"(`[\w.]+`)(?=[\w^])", r"\1\\ ", line) for line in lines]


def run_doxygen(app: Sphinx) -> None:
    folder = Path(app.doctreedir) / "doxygen"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    environment = {**os.environ, "ABREAST_XML": str(folder)}
    subprocess.run(["doxygen", "docs/api/Doxyfile"], cwd=ROOT, env=environment, check=True)
    app.config.breathe_projects["abreast"] = str(folder)


def add_index_page(app: Sphinx, error: Exception | None) -> None:
    if error is None:
        shutil.copy(Path(app.outdir, "README.html"), Path(app.outdir, "index.html"))


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", run_doxygen)
    app.connect("source-read", add_generated_parts)
    app.connect("autodoc-process-docstring", end_code_spans)
    app.connect("build-finished", add_index_page)
