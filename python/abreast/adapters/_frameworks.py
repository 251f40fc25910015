"""Arrays into and out of each framework, on the same memory wherever it allows that."""

from __future__ import annotations

import contextlib
import hashlib
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from abreast._base.extras import require


class NumPy:
    """NumPy's conversions. The other frameworks' classes have the same methods."""

    def tensor(self, array: NDArray[Any]) -> Any:
        return array

    def array(self, value: Any) -> NDArray[Any]:
        return np.asarray(value)

    def seed(self, seed: int, function: Any) -> Any:
        """The seed in a form that does not make `function` compile again."""
        return seed

    def inference(self) -> AbstractContextManager[Any]:
        return contextlib.nullcontext()


class Torch(NumPy):
    def __init__(self) -> None:
        self._torch = require("torch", "train", "A PyTorch policy")

    def tensor(self, array: NDArray[Any]) -> Any:
        # PyTorch has no read-only tensors, and its strides are whole elements, forwards.
        strided = all(step >= 0 and step % array.itemsize == 0 for step in array.strides)
        return self._torch.from_numpy(array if strided and array.flags.writeable else array.copy())

    def array(self, value: Any) -> NDArray[Any]:
        if isinstance(value, self._torch.Tensor):
            value = value.float() if value.dtype == self._torch.bfloat16 else value
            value = value.numpy(force=True)
        return np.asarray(value)

    def seed(self, seed: int, function: Any) -> Any:
        # Compiled code would treat an int as a constant, and so gets a tensor. Other code gets
        # the int, which is all that torch.Generator accepts.
        scripted = isinstance(
            function, self._torch.jit.ScriptFunction | self._torch.jit.ScriptModule
        )
        compiled = hasattr(function, "_torchdynamo_orig_callable")
        seed = _narrowed(seed, 63)
        return self._torch.tensor(seed) if scripted or compiled else seed

    def inference(self) -> AbstractContextManager[Any]:
        context: AbstractContextManager[Any] = self._torch.no_grad()
        return context


class Jax(NumPy):
    def __init__(self) -> None:
        self._jax = require("jax", "jax", "A JAX policy")

    def tensor(self, array: NDArray[Any]) -> Any:
        return self._jax.device_put(array)

    def seed(self, seed: int, function: Any) -> Any:
        return self._jax.device_put(np.uint32(_narrowed(seed, 32)))


class TensorFlow(NumPy):
    # Its kernels abort the process on memory that is aligned less.
    _ALIGNMENT = 64

    def __init__(self) -> None:
        self._tf = require("tensorflow", "tensorflow", "A TensorFlow policy")

    def tensor(self, array: NDArray[Any]) -> Any:
        plain = array.flags.c_contiguous and array.flags.writeable and array.dtype.kind in "fiu"
        if plain and array.size and array.ctypes.data % self._ALIGNMENT == 0:
            return self._tf.experimental.dlpack.from_dlpack(array.__dlpack__())
        return self._tf.convert_to_tensor(array)

    def array(self, value: Any) -> NDArray[Any]:
        if isinstance(value, self._tf.Tensor):
            # `numpy()` copies. Strings, bfloat16 and tensors on a device have no buffer.
            with contextlib.suppress(BufferError, TypeError, ValueError):
                return np.asarray(memoryview(value))
        return np.asarray(value)

    def seed(self, seed: int, function: Any) -> Any:
        return self._tf.constant(_narrowed(seed, 63), self._tf.int64)


FRAMEWORKS: dict[str, type[NumPy]] = {
    "numpy": NumPy,
    "torch": Torch,
    "jax": Jax,
    "tensorflow": TensorFlow,
}


def _narrowed(seed: int, bits: int) -> int:
    """A seed that is too wide is hashed, so that its high bits still count."""
    if seed < 1 << bits:
        return seed
    digest = hashlib.blake2b(hex(seed).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little") % (1 << bits)
