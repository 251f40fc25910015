"""Reads a `mujoco.MjSpec`, by way of the MJCF that MuJoCo writes for it."""

from __future__ import annotations

import ctypes
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from abreast import _core
from abreast._base.extras import require


def _exact_xml(spec: Any) -> str:
    """MuJoCo writes six digits, unless a setting that its Python module lacks asks for more."""
    mujoco = require("mujoco", "mujoco", "loading an MjSpec")
    # The extension links MuJoCo's library, so it gives access to that library's functions.
    library = ctypes.CDLL(mujoco._specs.__file__)
    before = library._mjPRIVATE__get_xml_precision()
    library._mjPRIVATE__set_xml_precision(17)
    try:
        return str(spec.to_xml())
    finally:
        library._mjPRIVATE__set_xml_precision(before)


def load_spec(spec: Any) -> _core.Model:
    compiled = spec.compile()
    root = ElementTree.fromstring(_exact_xml(spec))
    # The text forgets the folder of an attached model's files, but the compiled model has it.
    for tag in ("mesh", "hfield"):
        for asset in root.iterfind(f"asset/{tag}[@file]"):
            index = getattr(compiled, tag)(asset.get("name")).id
            start = getattr(compiled, f"{tag}_pathadr")[index]
            path = compiled.paths[start:].partition(b"\0")[0].decode()
            asset.set("file", str(Path(path).absolute()))
    # Only MuJoCo's compiler finds the range of lengths that a muscle can reach.
    for actuator, (low, high) in zip(
        root.iterfind("actuator/*"), compiled.actuator_lengthrange, strict=True
    ):
        if low < high:
            actuator.set("lengthrange", f"{low:.17g} {high:.17g}")
    folder = Path(spec.modelfiledir).absolute()
    for compiler in root.iterfind("compiler"):
        del compiler[:]  # Its only child is <lengthrange>, which is no longer needed.
        compiler.attrib.pop("strippath", None)
        compiler.set("texturedir", str(folder / spec.texturedir))
    text = ElementTree.tostring(root, encoding="unicode")
    return _core.Model.from_xml_string(text, dict(spec.assets))
