"""Optional packages, imported on first use."""

import importlib
from typing import Any


class MissingExtraError(ImportError):
    """An optional package is not installed. The message has the command that installs it."""


def require(module: str, extra: str, purpose: str) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'{purpose} needs {error.name}: in the Abreast folder, run pip install ".[{extra}]"'
        ) from None
