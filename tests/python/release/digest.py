"""Shrinks a run's arrays to numbers that are small enough to keep, and compares them."""

import json
import lzma
from collections.abc import Mapping
from pathlib import Path

import numpy as np

SAMPLES = Path(__file__).with_name("samples")
RESULTS = SAMPLES / "results.json.xz"
PICKLES = SAMPLES / "pickles.xz"  # a dict of pickles, which compress far better together


def leaves(nest, path=""):
    if hasattr(nest, "keys"):
        for key in nest.keys():  # noqa: SIM118 (a Batch iterates over its rows)
            yield from leaves(nest[key], f"{path}/{key}" if path else str(key))
    else:
        yield path, nest


def _shrink(value):
    """Keeps the first axis, which is the batch's. Unequal weights make the sum show any swap."""
    array = np.asarray(value)
    kind = f"{array.dtype}{list(array.shape)}"
    if array.dtype.kind in "UO":
        return kind, array.tolist()
    rows = np.atleast_1d(array).astype(np.float64)
    rows = rows.reshape(len(rows), -1) if rows.size else np.zeros((1, 1))
    if array.ndim == 1 and len(array) > 4:
        rows = rows.T
    sums = rows @ (1 + 0.5 * np.sin(np.arange(rows.shape[1])))
    return kind, [float(f"{number:.10g}") for number in sums]


def digest(frames):
    """For each name: its dtype and shape, and its numbers in each frame that has it."""
    result = {}
    for time, frame in enumerate(frames):
        assert isinstance(frame, Mapping)
        for name, value in leaves(frame):
            kind, numbers = _shrink(value)
            result.setdefault(f"{name} {kind}", {})[str(time)] = numbers
    return result


def assert_same(found, released, tolerance=1e-7):
    """Later releases may add names. The message starts with the earliest frame that differs."""
    differences = []
    for name, frames in released.items():
        bound = max(tolerance, 1e-5) if " float32" in name else tolerance
        for time, expected in frames.items():
            actual = found.get(name, {}).get(time)
            if actual != expected and not _close(actual, expected, bound):
                differences.append((int(time), f"{name}: {actual}, and released {expected}"))
                break
    lines = [f"frame {time}: {text}" for time, text in sorted(differences)]
    assert not lines, "\n".join(lines)


def _close(actual, expected, bound):
    numeric = actual is not None and np.asarray(expected).dtype.kind == "f"
    return numeric and np.allclose(actual, expected, rtol=bound, atol=bound)


def load_results():
    return json.loads(lzma.decompress(RESULTS.read_bytes()))


def save_results(results):
    RESULTS.write_bytes(lzma.compress(json.dumps(results, separators=(",", ":")).encode()))
