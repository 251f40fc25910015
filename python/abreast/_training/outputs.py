"""A run's files. They never replace the work of another run, or a file of another kind."""

from __future__ import annotations

import contextlib
import itertools
import os
import sys
from pathlib import Path
from typing import NamedTuple

from abreast._policies import Policy
from abreast._training.checkpoint import Checkpoint


class Paths(NamedTuple):
    policy: Path
    checkpoint: Path
    best: Path

    @classmethod
    def of(cls, policy: Path) -> Paths:
        return cls(policy, policy.with_name(f"{policy.name}.checkpoint"), _marked(policy, "best"))


def _marked(path: Path, mark: object) -> Path:
    return path.with_name(f"{path.stem}.{mark}{path.suffix}")


def _identity(path: Path) -> tuple[int, int] | None:
    """None where there is nothing to lose."""
    with contextlib.suppress(FileNotFoundError):
        status = path.stat()
        return (status.st_ino, status.st_mtime_ns) if status.st_size else None
    return None


class Outputs:
    def __init__(self, policy: Path) -> None:
        """Refuses now what would otherwise fail after minutes of training."""
        if policy.is_dir():
            raise ValueError(f"{policy} is a folder; the output must be the name of a file")
        if not policy.parent.is_dir() or not os.access(policy.parent, os.W_OK):
            raise ValueError(f"cannot write {policy}: {policy.parent} is not a writable folder")
        self.paths = Paths.of(policy)
        self._own: dict[Path, tuple[int, int] | None] = {}  # the files that this run may replace
        for path in self.paths:
            if path.exists() and not (_is_empty(path) or is_policy_or_checkpoint(path)):
                raise ValueError(
                    f"{path} exists, and is no policy or checkpoint; give the output another name"
                )

    def take_over(self) -> tuple[Checkpoint, Policy | None, Policy | None]:
        """The checkpoint to resume, and the last and the best policy if they are of its run."""
        checkpoint = Checkpoint.read(self.paths.checkpoint)
        self._note(self.paths.checkpoint)
        facts = checkpoint.facts
        last = self._take_policy(self.paths.policy, facts.get("steps"))
        return checkpoint, last, self._take_policy(self.paths.best, facts.get("best_steps"))

    def write(self, policy: Policy, checkpoint: Checkpoint, best: Policy | None) -> None:
        self._keep_others_work()
        checkpoint.write(self.paths.checkpoint)
        self._note(self.paths.checkpoint)
        for path, each in ((self.paths.policy, policy), (self.paths.best, best)):
            if each is not None:
                each.save(path)
                self._note(path)

    def _note(self, path: Path) -> None:
        self._own[path] = _identity(path)

    def _take_policy(self, path: Path, steps: int | None) -> Policy | None:
        with contextlib.suppress(ValueError):
            policy = Policy.load(path)
            if steps is not None and policy._training.get("steps") == steps:
                self._note(path)
                return policy
        return None

    def _keep_others_work(self) -> None:
        """Moves it to the first numbered name that is free, from which it can be resumed."""
        others = [path for path in self.paths if _identity(path) not in (None, self._own.get(path))]
        if not others:
            return
        numbered = (Paths.of(_marked(self.paths.policy, n)) for n in itertools.count(1))
        free = next(paths for paths in numbered if not any(map(os.path.lexists, paths)))
        moves = [(old, new) for old, new in zip(self.paths, free, strict=True) if old in others]
        for old, new in moves:
            old.rename(new)
        with contextlib.suppress(OSError):  # The terminal may be gone.
            print(f"kept the earlier {moves[0][0]} as {moves[0][1]}", file=sys.stderr)


def _is_empty(path: Path) -> bool:
    return path.is_file() and path.stat().st_size == 0


def is_policy_or_checkpoint(path: Path) -> bool:
    """By the start of a safetensors header, so that a damaged or newer file counts too."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        length, opening = file.read(8), file.read(1)
        header = file.read(min(int.from_bytes(length, "little"), 2**24))
    return opening == b"{" and b"abreast" in header
