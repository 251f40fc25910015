"""Reads a task from TOML or from a dictionary, and says where its mistakes are."""

from __future__ import annotations

import bisect
import copy
import io
import json
import os
import re
import sys
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from abreast._base.paths import user_path
from abreast._tasks.locomotion import schema
from abreast._tasks.locomotion.checks import Check, MistakeError

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

_MOST_BYTES = 1 << 17
_MOST_LINES_OF_A_VALUE = 200


class TaskDocument:
    """A task of any kind, as it is written."""

    def __init__(self, config: str | os.PathLike[str] | Mapping[str, Any]) -> None:
        self._name, self._lines = "config", list[str]()
        if isinstance(config, Mapping):
            self.document, self._folder = config, Path.cwd()
        elif isinstance(config, str | os.PathLike):
            path = user_path(config)
            self.document, self._folder = self._read(path), path.absolute().parent
        else:
            raise ValueError(f"config must be a task file's path or a dict, not {config!r:.80}")

    def _checked(self, check_task: Check) -> dict[str, Any]:
        """The keys that are given. Paths in them are absolute."""
        version = self.document.get("version")
        if isinstance(version, int) and version > schema.VERSION:
            raise self.error(MistakeError(f"upgrade Abreast to read version {version}", "version"))
        try:
            given: dict[str, Any] = check_task(self.document)
        except MistakeError as mistake:
            raise self.error(mistake) from None
        for keys in (given.get("motion", {}), given.get("robot", {})):
            if "file" in keys:
                keys["file"] = _locate(self._folder, keys["file"])
            for package, place in keys.get("package_dirs", {}).items():
                keys["package_dirs"][package] = _locate(self._folder, place)
        return given

    def _read(self, path: Path) -> dict[str, Any]:
        self._name = str(path)
        try:
            with path.open("rb") as file:
                data = file.read(_MOST_BYTES + 1)
            encoding = json.detect_encoding(data)
            if data[:400].decode(encoding, "ignore").lstrip().startswith("<"):
                raise ValueError("this looks like a robot file; `abreast init` writes its task")
            if len(data) > _MOST_BYTES:
                raise ValueError(f"a task file has at most {_MOST_BYTES} bytes")
            text = io.TextIOWrapper(io.BytesIO(data), encoding).read()
            self._lines = text.split("\n")
            return tomllib.loads(text)
        except OSError as error:
            raise ValueError(f"{path}: {error.strerror}") from None
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise ValueError(f"{path}:{line}: this is not UTF-8; save the file as UTF-8") from None
        except tomllib.TOMLDecodeError as error:
            raise self._syntax_error(str(error)) from None
        except (ValueError, RecursionError) as error:
            raise ValueError(f"{path}: {error}") from None

    def _syntax_error(self, cause: str) -> ValueError:
        place = re.search(r" \(at line (\d+), column (\d+)\)$", cause)
        if place is None:
            return ValueError(f"{self._name}:{len(self._lines)}: {cause}")
        line, column = int(place[1]), int(place[2])
        text = self._lines[line - 1]
        hint = (
            "; use a decimal point" if re.fullmatch(r"\d,\d", text[column - 2 : column + 1]) else ""
        )
        if "\\" in text:
            hint = "; write a path with / or in single quotation marks"
        if not (letter := text[column - 1 : column]).isascii():
            name = unicodedata.name(letter, "character").lower()
            hint = f"; replace the {name} in column {column} with plain ASCII"
        return ValueError(
            f"{self._name}:{line}: {text.strip():.60}: {cause[: place.start()]}{hint}"
        )

    def error(self, mistake: MistakeError) -> ValueError:
        line = self._line_of(mistake.path)
        place = f"{self._name}:{line}" if line else self._name
        return ValueError(f"{place}: {'.'.join(mistake.path)}: {mistake}")

    def _line_of(self, path: Sequence[str]) -> int | None:
        """tomllib keeps no positions, so this finds the shortest beginning that has the key."""
        end = bisect.bisect_left(
            range(len(self._lines) + 1), True, key=lambda count: _has(self._parse(count)[1], path)
        )
        if end > len(self._lines):
            return None
        start = self._parse(end - 1)[0]
        return next((i + 1 for i in range(start, end) if path[-1] in self._lines[i]), start + 1)

    def _parse(self, count: int) -> tuple[int, dict[str, Any]]:
        """The longest beginning of at most `count` lines that does not stop inside a value."""
        for lines in range(count, max(0, count - _MOST_LINES_OF_A_VALUE), -1):
            try:
                return lines, tomllib.loads("\n".join(self._lines[:lines]) + "\n")
            except tomllib.TOMLDecodeError:
                continue
        return 0, {}


class TaskFile(TaskDocument):
    """The checked keys that a user gave for a locomotion task."""

    def __init__(self, config: str | os.PathLike[str] | Mapping[str, Any]) -> None:
        super().__init__(config)
        self.given = self._checked(schema.check_task)
        if self._lines and "version" not in self.given:
            raise ValueError(f"{self._name}:1: a task file begins with version = 1, or version = 2")

    @property
    def version(self) -> int:
        return int(self.given.get("version", 1))

    def fill_from(self, base: TaskFile) -> None:
        """Takes from `base` each key and group that this one does not give."""
        for name, keys in copy.deepcopy(base.given).items():
            own = self.given.setdefault(name, keys)
            if name in schema.SECTIONS:
                self.given[name] = {**keys, **own}


def _has(document: Any, path: Sequence[str]) -> bool:
    for key in path:
        if not isinstance(document, dict) or key not in document:
            return False
        document = document[key]
    return True


def _locate(folder: Path, name: str) -> str:
    literal = folder / name.replace("\\", "/")
    return str(literal if literal.exists() else folder / user_path(name))
