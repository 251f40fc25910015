"""Notices, and undoes, what a function does to the Python objects that it can reach.

A traced function is called only a few times, so one that keeps something from call to call must
run in Python. And the calls that find this out must leave no trace of their own.
"""

from __future__ import annotations

import collections
import contextlib
import functools
import numbers
import random
import site
import sysconfig
import types
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from abreast._tracing.array import Traced

_MOST_OBJECTS = 5000
_MOST_BYTES = 1 << 24  # of an array that is watched
_FAR = 252_000 - 1  # entries of a log, which the next call takes to a multiple of most periods
_LIBRARIES = (
    str(Path(__file__).parents[1]),
    sysconfig.get_path("stdlib"),
    site.getusersitepackages(),
    *site.getsitepackages(),
)
_PLAIN = (str, bytes, numbers.Number, type(None), types.ModuleType, Traced)


def is_users_file(filename: str) -> bool:
    return not filename.startswith(_LIBRARIES) and not filename.startswith("<frozen")


class _Count:
    """Stands for a count of calls. It can be counted on, and any other use raises TypeError."""

    def __add__(self, step: Any) -> Any:
        return self if isinstance(step, numbers.Real) else self._used()

    def _used(self, *_: Any, **__: Any) -> Any:
        raise TypeError("it uses a count of calls")

    __sub__ = __radd__ = __add__
    __bool__ = __eq__ = __ne__ = __hash__ = __array__ = _used


class _Watch:
    """Some state of one object: a dict of it, and a way to put such a dict back."""

    def __init__(
        self, get: Callable[[], dict[Any, Any]], put: Callable[[dict[Any, Any]], Any]
    ) -> None:
        self.get, self.put, self.saved = get, put, get()

    def changes(self) -> dict[Any, Any]:
        now = self.get()
        gone = dict.fromkeys(self.saved.keys() - now.keys())
        return gone | {
            key: x
            for key, x in now.items()
            if key not in self.saved or not _is_same(x, self.saved[key])
        }


def _is_same(a: Any, b: Any) -> bool:
    return a is b or (type(a) is type(b) and isinstance(a, bytes | str) and a == b)


def _names_in(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names_in(constant)


def _refill(container: Any, add: str) -> Callable[[Any], None]:
    def put(items: Any) -> None:
        container.clear()
        getattr(container, add)(items if isinstance(container, dict) else items.values())

    return put


def _generator(get: Callable[[], Any], put: Callable[[Any], Any]) -> _Watch:
    saved = get()
    return _Watch(lambda: {"state": repr(get())}, lambda _: put(saved))


def _restore_class(owner: type, old: dict[str, Any]) -> None:
    for key, value in old.items():
        if vars(owner).get(key) is not value:
            setattr(owner, key, value)


def _globals_of(function: types.FunctionType) -> Iterator[_Watch]:
    """Those that it names, in its own module and in the user's modules that it names."""
    names = set(_names_in(function.__code__))

    def watch(space: dict[str, Any]) -> _Watch:
        return _Watch(lambda: {name: space[name] for name in names & space.keys()}, space.update)

    yield (own := watch(function.__globals__))
    for module in own.saved.values():
        if isinstance(module, types.ModuleType) and is_users_file(
            vars(module).get("__file__") or "<frozen"
        ):
            yield watch(vars(module))


def _slots_of(thing: Any) -> _Watch:
    slots = [
        name
        for owner in type(thing).__mro__
        for name, member in vars(owner).items()
        if isinstance(member, types.MemberDescriptorType)
    ]

    def put(old: dict[str, Any]) -> None:
        for name, value in old.items():
            setattr(thing, name, value)

    return _Watch(
        lambda: {name: getattr(thing, name) for name in slots if hasattr(thing, name)}, put
    )


def _watches_of(thing: Any) -> Iterator[_Watch]:
    if isinstance(thing, dict):
        yield _Watch(lambda: dict(thing), _refill(thing, "update"))
    elif isinstance(thing, list | collections.deque | set):
        add = "update" if isinstance(thing, set) else "extend"
        yield _Watch(lambda: dict(enumerate(thing)), _refill(thing, add))
    elif isinstance(thing, np.ndarray):
        if thing.flags.writeable and thing.nbytes <= _MOST_BYTES:
            saved = thing.copy()
            yield _Watch(lambda: {"bytes": thing.tobytes()}, lambda _: np.copyto(thing, saved))
    elif isinstance(thing, np.random.Generator):
        bits = thing.bit_generator
        yield _generator(lambda: bits.state, functools.partial(setattr, bits, "state"))
    elif isinstance(thing, np.random.RandomState):
        yield _generator(thing.get_state, thing.set_state)
    elif isinstance(thing, random.Random):
        yield _generator(thing.getstate, thing.setstate)
    elif isinstance(thing, types.CellType):
        with contextlib.suppress(ValueError):  # It is still empty.
            yield _Watch(
                lambda: {0: thing.cell_contents},
                lambda old: setattr(thing, "cell_contents", old[0]),
            )
    elif isinstance(thing, types.FunctionType) and is_users_file(thing.__code__.co_filename):
        yield from _globals_of(thing)
    elif isinstance(thing, Iterator):  # Its place cannot be seen, so it always counts as changed.
        yield _Watch(lambda: {"place": object()}, lambda _: None)
    elif isinstance(thing, type):
        yield _Watch(
            lambda: {
                key: x
                for key, x in vars(thing).items()
                if not key.startswith("__") or key == "__call__"
            },
            functools.partial(_restore_class, thing),
        )
    elif hasattr(type(thing), "__slots__"):
        yield _slots_of(thing)


def _parts_of(thing: Any) -> Iterable[Any]:
    if isinstance(thing, tuple):
        return thing
    if isinstance(thing, types.MethodType):
        return thing.__self__, thing.__func__
    if isinstance(thing, functools.partial):
        return thing.func, thing.args, thing.keywords
    if isinstance(thing, types.FunctionType):
        return thing.__closure__, thing.__defaults__, thing.__kwdefaults__, vars(thing)
    # Our own environments and simulators change as they step, and are nobody's memory.
    if isinstance(thing, type) or type(thing).__module__.startswith(("abreast", "gymnasium")):
        return ()
    return getattr(thing, "__dict__", None), type(thing)


class Surroundings:
    """The objects that some functions can reach, as they are when this is made."""

    def __init__(self, *functions: Any) -> None:
        self._watches = [
            _generator(np.random.get_state, np.random.set_state),
            _generator(random.getstate, random.setstate),
        ]
        queue, seen = collections.deque(functions), dict[int, Any]()
        while queue and len(seen) < _MOST_OBJECTS:
            thing = queue.popleft()
            if isinstance(thing, _PLAIN) or id(thing) in seen:
                continue
            seen[id(thing)] = thing
            for watch in _watches_of(thing):
                self._watches.append(watch)
                queue.extend(watch.saved.values())
            queue.extend(_parts_of(thing))

    def restore(self) -> None:
        for watch in self._watches:
            if watch.changes():
                watch.put(watch.saved)

    def has_changed(self) -> bool:
        return any(watch.changes() for watch in self._watches)

    def only_counts(self) -> bool:
        """Whether the changes are no more than counts and logs of the calls."""
        return all(
            value is None
            or isinstance(value, numbers.Real)
            or (key not in watch.saved and _is_plain(value))
            for watch in self._watches
            for key, value in watch.changes().items()
        )

    def skip_ahead(self) -> None:
        """Makes those counts unusable, and takes the logs to where many more calls would."""
        for watch in self._watches:
            later = watch.get()
            for key, value in watch.changes().items():
                if key == len(watch.saved) and key not in watch.saved:
                    later |= dict.fromkeys(range(key, _FAR), value)
                elif isinstance(value, numbers.Real) and not isinstance(value, bool):
                    later[key] = _Count()
            if watch.changes():
                watch.put(later)


def _is_plain(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_plain, value))
    return isinstance(value, str | numbers.Number | type | None)
