"""A model with its meshes and textures, kept in a log so that any machine can draw it."""

from __future__ import annotations

from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from abreast import _core


def store_model(group: Any, model: _core.Model) -> None:
    root = ElementTree.fromstring(model.to_mjcf())
    assets = group.create_group("assets")
    names: dict[Path, str] = {}
    for element in root.iterfind("*/*"):
        for key, value in element.items():
            if not (key.startswith("file") and value):
                continue
            path = Path(value)
            if key == "file":
                element.set("name", element.get("name") or path.stem)  # MuJoCo's default name
            if path not in names:
                names[path] = f"{len(names)}{path.suffix}"
                _store_bytes(assets, names[path], path.read_bytes())
            element.set(key, names[path])
    _store_bytes(group, "mjcf", ElementTree.tostring(root, encoding="unicode").encode())


def load_model(group: Any) -> tuple[str, dict[str, bytes]]:
    """MJCF text, and the files that it names."""
    assets = {name: dataset[()].tobytes() for name, dataset in group["assets"].items()}
    return group["mjcf"][()].tobytes().decode(), assets


def _store_bytes(group: Any, name: str, data: bytes) -> None:
    values = np.frombuffer(data, np.uint8)
    group.create_dataset(name, data=values, compression="gzip", compression_opts=1)
