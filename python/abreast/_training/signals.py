"""Putting off the signals that ask a process to end, until its work is saved."""

from __future__ import annotations

import contextlib
import signal
import threading
from collections.abc import Iterator
from typing import Any

_ASKING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGXCPU)
# Schedulers warn of the end with these. A program that handles them has another use for them.
_ENDING_UNLESS_HANDLED = (signal.SIGUSR1, signal.SIGUSR2, signal.SIGALRM)


@contextlib.contextmanager
def deferred() -> Iterator[list[int]]:
    """Notes signals in the list, in place of acting on them. A second Ctrl-C acts as usual."""
    caught: list[int] = []
    earlier: dict[int, Any] = {}
    if threading.current_thread() is threading.main_thread():
        for number in (*_ASKING, *_ENDING_UNLESS_HANDLED):
            handler = signal.getsignal(number)
            # A shell starts a background job with SIGINT ignored, and `kill -INT` should end it.
            ignored = handler is None or (handler == signal.SIG_IGN and number != signal.SIGINT)
            if handler == signal.SIG_DFL or (number in _ASKING and not ignored):
                earlier[number] = handler

    def note(number: int, _: Any) -> None:
        caught.append(number)
        if number == signal.SIGINT:
            signal.signal(number, earlier[number])

    try:
        for each in earlier:
            signal.signal(each, note)
        yield caught
    finally:
        for each, handler in earlier.items():
            signal.signal(each, handler)
