"""Writing a file so that a failure loses nothing."""

from __future__ import annotations

import os
import secrets

from abreast._base.paths import user_path


def write_whole(path: str | os.PathLike[str], data: bytes) -> None:
    """An earlier file stays as it is until the new one is complete."""
    target = user_path(path)
    partial = target.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with partial.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(target)) from None
    finally:
        partial.unlink(missing_ok=True)
