"""Optional packages, imported on first use."""

import importlib
import sys
from typing import Any

_NOT_FOR_PYTHON_3_10 = ("mujoco", "ray", "tianshou")


class MissingExtraError(ImportError):
    """An optional package is not installed. The message has the command that installs it."""


def require(module: str, extra: str, purpose: str) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        too_old = sys.version_info[:2] == (3, 10) and error.name in _NOT_FOR_PYTHON_3_10
        need = f"{error.name}, and so Python 3.11 or later" if too_old else error.name
        raise MissingExtraError(
            f'{purpose} needs {need}: in the Abreast folder, run pip install ".[{extra}]"'
        ) from None
