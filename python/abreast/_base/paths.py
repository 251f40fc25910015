"""The one rule for a path that a user gives."""

from __future__ import annotations

import os
from pathlib import Path

from abreast import _core


def user_path(path: str | os.PathLike[str]) -> Path:
    """Takes "~", a file: URI and Windows' separators, as `abreast/paths.h` describes."""
    return Path(_core.expand_path(os.path.expanduser(path)))
