"""Calling a user's PyTorch network, whose arguments and results follow no one convention."""

from __future__ import annotations

import contextlib
import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import torch
from torch import nn
from torch.distributions import Distribution, Independent, Normal

from abreast import tree
from abreast._structured.layout import Layout

Form = Callable[[torch.Tensor], Any]

_RECURRENT = (nn.RNNBase, nn.RNNCellBase)
_ACTION_KEYS = ("action", "actions", "mean", "mu", "loc")


def owner_of(function: Any) -> nn.Module:
    """The module itself, or that of a method. For any other function, an empty one."""
    owner = getattr(function, "__self__", function)
    return owner if isinstance(owner, nn.Module) else nn.Module()


def runnable(function: Any) -> Any:
    """A Sequential cannot run its recurrent layers. Here each passes on its output."""
    function = getattr(function, "_orig_mod", function)  # What torch.compile wrapped.
    layers = list(_unrolled(function))
    if len(layers) == 1 or not any(isinstance(layer, _RECURRENT) for layer in layers):
        return function

    def run(x: torch.Tensor, states: Any = None) -> tuple[torch.Tensor, list[Any]]:
        earlier, later = iter(states or ()), []
        for layer in layers:
            if isinstance(layer, nn.RNNBase):
                x, state = layer(x, next(earlier, None))
            elif isinstance(layer, nn.RNNCellBase):
                state = layer(x, next(earlier, None))
                x = state[0] if isinstance(state, tuple) else state
            else:
                x = layer(x)
                continue
            later.append(state)
        return x, later

    return run


def _unrolled(module: Any) -> Iterator[Any]:
    if getattr(type(module), "forward", None) is not nn.Sequential.forward:
        yield module
        return
    for child in module:
        yield from _unrolled(child)


@contextlib.contextmanager
def evaluating(module: nn.Module) -> Iterator[None]:
    """Evaluation mode. Afterwards the mode, kept states and random numbers are as they were."""
    saved = []
    for part in module.modules():
        kept = {**vars(part), **dict(part.named_buffers(recurse=False)), "training": part.training}
        tensors = [value for value in kept.values() if isinstance(value, torch.Tensor)]
        saved.append((part, kept, [(tensor, tensor.detach().clone()) for tensor in tensors]))
        part.training = False
    try:
        with (
            torch.random.fork_rng(devices=[]),
            torch.inference_mode(),
            torch.jit.optimized_execution(False),  # type: ignore[attr-defined]
        ):
            yield
    finally:
        for part, kept, copies in saved:
            if not isinstance(part, torch.jit.ScriptModule):
                for name in vars(part).keys() - kept.keys():
                    delattr(part, name)
            for name, value in kept.items():
                if getattr(part, name, value) is not value:
                    setattr(part, name, value)
            for tensor, values in copies:
                if not torch.equal(tensor, values):
                    with torch.inference_mode():
                        tensor.copy_(values)


def observation_forms(layout: Layout) -> list[Form]:
    """Ways to show one flat observation to a network, the likeliest first."""

    def nested(row: torch.Tensor) -> Any:
        parts = torch.split(row, [leaf.size for leaf in layout._leaves])
        pairs = zip(parts, layout._leaves, strict=True)
        return layout._structure.nest(part.reshape(1, *leaf.shape) for part, leaf in pairs)

    return [lambda row: row[None], lambda row: row[None, None], nested, lambda row: row]


def first_states(function: Any, owner: nn.Module, state: Any) -> list[tuple[Any, ...]]:
    """What might follow the observation in an episode's first call, the likeliest first."""
    count = sum(_arguments_required(function)) - 1
    if state is not None:
        return [(state,) if count < 2 else tuple(state)]
    if count < 1:
        return [()]
    guesses: list[tuple[Any, ...]] = [(None,) * count]
    layers = [part for part in owner.modules() if isinstance(part, _RECURRENT)]
    for with_depth in (True, False) if layers else ():
        zeros = [_zero_state(layer, with_depth) for layer in layers]
        # Try a state for every layer, then for each alone, since the others may be a critic's.
        for states in (zeros, *([one] for one in zeros)):
            guesses += [tuple(states), tree.flatten(states), (states,)]
    return [guess for guess in guesses if len(guess) == count]


def most_arguments(function: Any) -> int:
    return len(_arguments_required(function))


def _arguments_required(function: Any) -> list[bool]:
    """For each positional argument, whether it has no default."""
    forward = getattr(function, "forward", function)
    if (schema := getattr(forward, "schema", None)) is not None:
        # TorchScript lists a method's own module, which alone has the type of a class.
        given = [one for one in schema.arguments if not one.kwarg_only]
        is_method = bool(given) and given[0].type.kind() == "ClassType"
        return [not one.has_default_value() for one in given[is_method:]]
    try:
        parameters = inspect.signature(forward).parameters.values()
    except ValueError:
        return [True]
    return [p.default is p.empty for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]


def _zero_state(layer: Any, with_depth: bool) -> Any:
    depth = [layer.num_layers] if with_depth and isinstance(layer, nn.RNNBase) else []
    zeros = next(layer.parameters()).new_zeros(*depth, 1, layer.hidden_size)
    return (zeros, zeros.clone()) if isinstance(layer, nn.LSTM | nn.LSTMCell) else zeros


def action_in(result: Any) -> tuple[torch.Tensor, torch.Tensor | None]:
    """The action among a network's results, and its standard deviation if that is given."""
    while not isinstance(result, torch.Tensor | Normal):
        if isinstance(result, tuple | list) and result:
            result = result[0]
        elif isinstance(result, Independent):
            result = result.base_dist
        elif isinstance(result, Mapping) and any(key in result for key in _ACTION_KEYS):
            result = next(result[key] for key in _ACTION_KEYS if key in result)
        else:
            kind = " distribution" if isinstance(result, Distribution) else ""
            raise ValueError(
                f"the network returns a {type(result).__name__}{kind}: convert a function that "
                "returns the action, alone or first"
            )
    return (result.loc, result.scale) if isinstance(result, Normal) else (result, None)
