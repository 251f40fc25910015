"""The rules that hold the tree together."""

import re
from pathlib import Path

import pytest

from abreast import _core

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]

MAY_USE = {
    "base": set(),
    "simd": {"base"},
    "threads": {"base"},
    "buffers": {"base", "simd"},
    "program": {"base", "simd"},
    "control": {"base", "simd", "buffers", "program"},
    "supervisor": {"control"},
    "model": {"base"},
    "formats": {"base", "model"},
    "physics": {"base", "simd", "threads", "model"},
    "tasks": {
        "base",
        "simd",
        "threads",
        "buffers",
        "program",
        "control",
        "model",
        "formats",
        "physics",
    },
    "learning": {"base", "simd", "threads", "buffers", "control", "tasks"},
}
PUBLIC_HEADERS = {
    "learning": {"learner"},
    "base": {"cpus", "paths", "status"},
    "simd": {"simd"},
    "supervisor": {"supervisor"},
    "model": {"model"},
    "physics": {"simulator"},
    "tasks": {"environment", "functional", "locomotion", "rollout", "task", "terms"},
    "control": {"control", "controller", "policy", "view"},
    "program": {"program"},
}


def includes(path):
    return re.findall(r'^#include "([^"]+)"', path.read_text(), re.MULTILINE)


def module_of(header):
    folder, _, name = header.partition("/")
    if folder != "abreast":
        return folder
    owners = [
        module for module, names in PUBLIC_HEADERS.items() if name.removesuffix(".h") in names
    ]
    return owners[0] if owners else "buffers"


def test_modules_depend_one_way():
    assert {
        folder.name for folder in (ROOT / "cpp/src").glob("*/") if folder.is_dir()
    } == MAY_USE.keys()
    for top in (ROOT / "cpp/src", ROOT / "cpp/include"):
        for path in (*top.rglob("*.h"), *top.rglob("*.cpp")):
            module = module_of(path.relative_to(top).as_posix())
            assert set(map(module_of, includes(path))) <= MAY_USE[module] | {module}, path


def test_bindings_and_public_headers_include_only_public_headers():
    for path in (*(ROOT / "bindings").iterdir(), *(ROOT / "cpp/include/abreast").iterdir()):
        assert all(name.startswith("abreast/") or "/" not in name for name in includes(path)), path


def test_one_file_holds_what_differs_between_systems():
    particular = r"__APPLE__|__linux__|__GLIBC|_LIBCPP|<linux/|<mach|<malloc|<sched|<sys/syscall"
    sources = [path for top in ("cpp", "bindings") for path in (ROOT / top).rglob("*.[ch]*")]
    assert [path.name for path in sources if re.search(particular, path.read_text())] == [
        "system.cpp"
    ]


def test_the_manual_has_every_built_in_term_with_its_defaults():
    page = (ROOT / "docs/locomotion.md").read_text().replace("\N{MINUS SIGN}", "-")
    for term in _core.builtin_terms():
        section = page[page.index("### `[reward]" if term.is_reward else "### `[actor]") :]
        row = rf"^\| (?:`\w+`, )?`{term.name}`(?:, `\w+`)? \| ([^|]*)\|"
        cells = re.search(row, section, re.MULTILINE)
        assert cells and (not term.is_reward or float(cells[1].split()[0]) == term.weight), (
            term.name
        )
        for key, default in term.settings.items():
            assert re.search(rf"`{key}` (is )?{default:g}\b", page), key


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_in_the_docs_lead_somewhere(page):
    for target in re.findall(r"\]\(([^):#]+)(?:#[^)]*)?\)", page.read_text()):
        assert (page.parent / target).exists(), target
