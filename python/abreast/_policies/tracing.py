"""Watches the operators that a PyTorch function runs, and describes its results as symbols.

Under inference mode, a dispatch mode sees `linear`, `gru` and the like whole, whether a module, a
function or TorchScript calls them. Symbols shadow the tensors' memory, so views and operations in
place need no rules.
"""

from __future__ import annotations

import inspect
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from abreast import tree
from abreast._policies import chains
from abreast._policies.chains import CONSTANT, Chains, Node, Symbols, UnsupportedError
from abreast._policies.operators import RULES

# These only move numbers, so running them on positions shows where each goes.
_MOVING = frozenset(
    [
        *("cat", "concat", "concatenate", "hstack", "stack", "clone", "contiguous", "flatten"),
        *("reshape", "flip", "gather", "index", "index_select", "repeat", "roll"),
    ]
)
# These take only a shape or a dtype from their tensor.
_FILLING = frozenset(
    [
        *("zero", "empty_like", "full_like", "ones_like", "zeros_like"),
        *("new_empty", "new_full", "new_ones", "new_zeros"),
    ]
)
# These overwrite their first argument with this one.
_SOURCES = {"copy": "src", "fill": "value"}
RANDOM = "draws random numbers: convert the function that gives the mean"


class Trace(TorchDispatchMode):
    def __init__(self, observation: torch.Tensor, names: dict[int, str]) -> None:
        """`names` has the path of each module, by its id, for messages."""
        super().__init__()  # type: ignore[no-untyped-call]
        self.chains = Chains()
        self._names = names
        # By address. Holding the tensor keeps the address from being used again.
        self._shadows: dict[int, tuple[torch.Tensor, Symbols]] = {}
        self._write(observation, self.chains.add(Node(0, observation.numel())))

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Spares the seconds that importing the compiler takes."""
        return False

    def symbols(self, tensor: torch.Tensor) -> Symbols:
        symbols = chains.constants(tensor.detach().to("cpu", torch.float64).numpy())
        if (shadow := self._shadow(tensor)) is not None:
            np.copyto(symbols, shadow, where=shadow["node"] != CONSTANT)
        return symbols

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        name = func.overloadpacket.__name__.removesuffix("_")
        tensors = _tensors([args, kwargs])
        is_random = torch.Tag.nondeterministic_seeded in func.tags and name not in RULES
        if not is_random and all(self._shadow(tensor) is None for tensor in tensors):
            return func(*args, **kwargs)
        inputs = {id(tensor): self.symbols(tensor) for tensor in tensors}
        result = func(*args, **kwargs)
        outputs = _tensors(result)
        writes = func._schema.is_mutable and torch.Tag.inplace_view not in func.tags
        if not writes and set(map(_address, outputs)) <= set(map(_address, tensors)):
            return result
        try:
            if is_random:
                raise UnsupportedError(RANDOM)
            described = self._describe(name, func, args, kwargs, inputs, outputs)
        except UnsupportedError as error:
            described = self._faulty(outputs, f"{self._caller(name)} {error}")
        for output, symbols in zip(outputs, described, strict=True):
            self._write(output, symbols)
        return result

    def _describe(
        self, name: str, func: Any, args: Any, kwargs: Any, inputs: dict[int, Symbols], outputs: Any
    ) -> list[Symbols]:
        given = dict(zip((one.name for one in func._schema.arguments), args, strict=False)) | kwargs
        used = [inputs[id(one)] for one in _tensors(given.get(_SOURCES.get(name, ""), given))]
        if all(map(chains.is_constant, used)) or name in _FILLING:
            return [chains.constants(np.zeros(output.shape)) for output in outputs]
        if name in _MOVING and all(output.is_floating_point() for output in outputs):
            return [self._moved(func, args, kwargs, inputs)]
        if fault := next(filter(None, map(self.chains.fault_of, used)), ""):
            return self._faulty(outputs, fault)
        if name not in RULES:
            raise UnsupportedError("is an operation that a policy lacks")
        if not all(output.is_floating_point() for output in outputs):
            raise UnsupportedError("gives integers, but a policy has only real numbers")
        defaults = {one.name: one.default_value for one in func._schema.arguments}
        arguments = _replace_tensors(defaults | given, lambda tensor: inputs[id(tensor)])
        described = RULES[name](self.chains, SimpleNamespace(**arguments))
        return described if isinstance(described, list) else [described]

    def _moved(self, func: Any, args: Any, kwargs: Any, inputs: dict[int, Symbols]) -> Symbols:
        table: list[Symbols] = []

        def positions(tensor: torch.Tensor) -> torch.Tensor:
            symbols = inputs[id(tensor)]
            if not tensor.is_floating_point():
                if not chains.is_constant(symbols):
                    raise UnsupportedError("chooses by the observation, which a policy cannot")
                return tensor.cpu()
            first = sum(map(len, table))
            table.append(symbols.ravel())
            return torch.arange(first, first + symbols.size).reshape(tensor.shape)

        moved = func(*_replace_tensors(args, positions), **_replace_tensors(kwargs, positions))
        symbols: Symbols = np.concatenate(table)[moved.numpy().ravel()]
        return symbols

    def _faulty(self, outputs: list[torch.Tensor], fault: str) -> list[Symbols]:
        return [self.chains.add(Node(0, output.numel(), fault=fault)) for output in outputs]

    def _caller(self, operator: str) -> str:
        """The operator and the innermost module that is running, such as "softmax in head.1"."""
        frame = inspect.currentframe()
        while frame is not None:
            if isinstance(module := frame.f_locals.get("self"), torch.nn.Module):
                kind, path = type(module).__name__, self._names.get(id(module))
                return f"{operator}, in the {kind}" + (f" at '{path}'," if path else ",")
            frame = frame.f_back
        return operator

    def _shadow(self, tensor: torch.Tensor) -> Symbols | None:
        if not tensor.numel() or (entry := self._shadows.get(_address(tensor))) is None:
            return None
        strides = [step * chains.SYMBOL.itemsize for step in tensor.stride()]
        start = entry[1][tensor.storage_offset() :]
        return np.lib.stride_tricks.as_strided(start, tuple(tensor.shape), strides)

    def _write(self, tensor: torch.Tensor, symbols: Symbols) -> None:
        if _address(tensor) not in self._shadows:
            size = tensor.untyped_storage().nbytes() // tensor.element_size()
            self._shadows[_address(tensor)] = tensor, chains.constants(np.zeros(size))
        if (shadow := self._shadow(tensor)) is not None:
            shadow[...] = symbols.reshape(shadow.shape)


def _address(tensor: torch.Tensor) -> int:
    return tensor.untyped_storage().data_ptr()


def _tensors(nest: Any) -> list[torch.Tensor]:
    return [leaf for leaf in tree.flatten(nest) if isinstance(leaf, torch.Tensor)]


def _replace_tensors(nest: Any, replace: Any) -> Any:
    return tree.map_structure(lambda x: replace(x) if isinstance(x, torch.Tensor) else x, nest)
