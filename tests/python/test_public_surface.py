"""What programs may rely on: Python names and signatures, command flags and C++ declarations.

A released line of public_surface.txt must keep working for ever. After adding to the surface on
purpose, run this file as a script to write the list anew.
"""

import argparse
import ast
import functools
import importlib
import inspect
import pkgutil
import re
import textwrap
from pathlib import Path

import gymnasium as gym

import abreast
from abreast._cli import _COMMANDS

PINNED = Path(__file__).with_name("public_surface.txt")
HEADERS = Path(__file__).parents[2] / "cpp" / "include" / "abreast"


def signature(function):
    if not callable(function):  # a cached property
        return ""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):  # A native function states it in its docstring.
        names = re.findall(r"(\w+): ", (function.__doc__ or "").partition("\n")[0])
        return f"({', '.join(names)})"
    bare = [parameter.replace(annotation=inspect.Parameter.empty) for parameter in parameters]
    return re.sub(r"<[^<>]*>", "...", str(inspect.Signature(bare)))


@functools.cache
def members(kind):
    """What a class defines, declares, or assigns to `self`."""
    try:
        source = inspect.getsource(kind)
    except (OSError, TypeError):  # It is native, or names another module as its own.
        source = ""
    nodes = ast.walk(ast.parse(textwrap.dedent(source)))
    stores = [n for n in nodes if isinstance(n, ast.Attribute) and isinstance(n.ctx, ast.Store)]
    assigned = [node.attr for node in stores if ast.unparse(node.value) == "self"]
    return (*vars(kind), *inspect.get_annotations(kind), *assigned)


def describe(name, value, neighbours=()):
    """A class's members, but for those that it has from a class among its neighbours."""
    if not inspect.isclass(value):
        yield name + (signature(value) if inspect.isroutine(value) else "")
        return
    parent = next((base for base in value.__mro__[1:] if base in neighbours), object)
    yield name if parent is object else f"{name} is a {parent.__name__}"
    ours = {base for base in value.__mro__ if base.__module__.startswith("abreast")}
    ours -= set(parent.__mro__)
    for key in {key for base in ours for key in members(base)}:
        member = getattr(value, key, None)
        if not key.startswith("_") or (
            key in ("__init__", "__call__") and inspect.isfunction(member)
        ):
            yield f"{name}.{key}" + (signature(member) if inspect.isroutine(member) else "")


def python_names(module=abreast):
    values = {name: getattr(module, name) for name in module.__all__}
    for name, value in values.items():
        if not inspect.ismodule(value):
            yield from describe(f"{module.__name__}.{name}", value, [*values.values()])
    for found in pkgutil.iter_modules(getattr(module, "__path__", [])):
        if not found.name.startswith("_"):
            yield from python_names(importlib.import_module(f"{module.__name__}.{found.name}"))


def environments():
    # Which Atari games there are is up to ale-py.
    specs = [spec for spec in gym.registry.values() if (spec.namespace or "").startswith("abreast")]
    yield from (f"id {spec.id}" for spec in specs if "atari" not in spec.entry_point)
    quadrupeds = gym.make_vec("abreast/Quadruped-v0")
    yield from describe("VectorEnv", type(quadrupeds))
    yield f"keywords {signature(quadrupeds._open)}"


def flags():
    for name, command in _COMMANDS.items():
        command.configure(parser := argparse.ArgumentParser(add_help=False))
        for action in parser._actions:
            yield f"abreast {name} {' '.join(action.option_strings) or action.dest.upper()}"


def declarations(header):
    """Each statement outside function bodies and private sections, with its class's name."""
    text = re.sub(r"//.*|^#.*", "", header.read_text(), flags=re.MULTILINE)
    text = re.sub(
        r'(?<=[\w"])\{([^{};]*)\}|(?<== )\{\}', r"[\1]", text
    )  # Initialisers are no scopes.
    scopes, statement = [], ""  # A scope is its name, or None if nothing in it is public.
    for token in re.split(r"([{};]|\b(?:public|private|protected):)", text):
        if token not in ("{", "}", ";", "public:", "private:", "protected:"):
            statement = " ".join(token.split())
            continue
        if statement and None not in scopes and not statement.startswith("namespace"):
            yield f"{header.name} {''.join(scopes)}{statement}"
        if token == "{":
            named = re.search(r"\b(?:class|struct|enum) (?!class)(\w+)[^()>]*$", statement)
            is_namespace = statement.startswith("namespace")
            scopes.append("" if is_namespace else named and f"{named[1]}: ")
        elif token == "}":
            scopes.pop()
        elif token == "private:":
            scopes[-1] = None


def surface():
    native = [line for header in sorted(HEADERS.iterdir()) for line in declarations(header)]
    return [*sorted(python_names()), *sorted(environments()), *flags(), *native]


def test_the_public_surface_changes_only_on_purpose():
    pinned, present = set(PINNED.read_text().splitlines()), set(surface())
    assert not pinned - present, "these were removed or changed"
    assert not present - pinned, "these are new: make them private, or pin them"


if __name__ == "__main__":
    PINNED.write_text("\n".join(surface()) + "\n")
