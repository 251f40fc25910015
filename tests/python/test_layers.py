"""Imports among the Python packages point one way."""

import ast
from pathlib import Path

PACKAGE = Path(__file__).parents[2] / "python" / "abreast"

# Each may import only those on earlier lines.
LAYERS = [
    {"_core", "_released", "__version__"},
    {"_base"},
    {"_structured", "_simulation", "_tracing", "testing"},
    {"tree", "_visualisation"},
    {"spaces", "_tasks"},
    {"terms", "_logs", "functional", "adapters"},
    {"wrappers"},
    {"_policies"},
    {"seals", "_training"},
    {"_cli"},
    {"__init__", "__main__"},
]
HEIGHTS = {name: height for height, names in enumerate(LAYERS) for name in names}


def imported(path):
    """The parts of Abreast that a file imports anywhere, also inside functions."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            continue
        parts = (f"{name}.__init__".split(".") for name in names)
        yield from (part[1] for part in parts if part[0] == "abreast")


def test_imports_point_one_way():
    for path in PACKAGE.rglob("*.py"):
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for other in set(imported(path)) - {own}:
            assert HEIGHTS[other] < HEIGHTS[own], f"{path} imports abreast.{other}"
