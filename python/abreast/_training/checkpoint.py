"""A checkpoint: tensors and a description, in one safetensors file with no pickle."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from abreast._base.files import write_whole

VERSION = 2
_KEY = "abreast.checkpoint"


class Checkpoint(NamedTuple):
    tensors: dict[str, NDArray[Any]]
    facts: dict[str, Any]

    def write(self, path: Path) -> None:
        """An earlier file stays whole until the new one is."""
        data = save(self.tensors, {_KEY: json.dumps({"version": VERSION, **self.facts})})
        write_whole(path, data)

    @classmethod
    def read(cls, path: Path) -> Checkpoint:
        if not path.is_file():
            raise ValueError(f"there is no checkpoint {path}")
        try:
            with safe_open(path, "np") as file:
                facts = json.loads(file.metadata()[_KEY])
                tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            newer = facts["version"] > VERSION
        except (SafetensorError, KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{path} is not a checkpoint, or is damaged: {error}") from None
        if newer:
            raise ValueError(f"{path} was written by a newer Abreast: upgrade")
        return cls(tensors, facts)


@contextlib.contextmanager
def reading(checkpoint: Checkpoint | None) -> Iterator[None]:
    """Turns the errors of a description that lacks something into one that says so."""
    try:
        yield
    except (KeyError, TypeError, AttributeError) as error:
        if checkpoint is None:
            raise
        raise ValueError(f"the checkpoint is damaged: {error!r:.200}") from None
