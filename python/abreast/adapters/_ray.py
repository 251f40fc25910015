"""Starting or joining Ray without any contact with the outside.

Left to itself, Ray 2.61 does the following, and what stops it is named after each.

- It finds the node's address by connecting a socket towards a public DNS server, even when told to
  use 127.0.0.1, and then listens on every interface. With clusters "disabled", its default on
  macOS, the address is loopback, and its servers bind to that alone.
- It reports usage statistics: an environment variable.
- It asks Azure's, Google's and Amazon's metadata servers which cloud it is in. The dashboard's
  process does that, and is started for it even with the dashboard and the statistics off. No
  setting prevents it, so we keep the process from starting.
- Where it finds a TPU, it asks Google's metadata server about it: we declare that there is none.
"""

from __future__ import annotations

import logging
import os
import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from abreast._base.extras import require

ENVIRONMENT = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}


@contextmanager
def local_ray_cluster(**options: Any) -> Iterator[str]:
    """Runs Ray on loopback alone, with no dashboard, statistics or cloud probing.

    Gives the address, "127.0.0.1:PORT", at which other processes of this machine can join.
    `options`, such as `num_cpus`, go to `ray.init`.
    """
    with _confined() as ray:
        resources = {**options.pop("resources", {}), "TPU": 0}
        with _replaced(ray._private.node.Node, "start_api_server", lambda *_, **__: None):
            context = ray.init("local", include_dashboard=False, resources=resources, **options)
        yield context.address_info["gcs_address"]


@contextmanager
def joined(address: str, **options: Any) -> Iterator[Any]:
    """Joins the cluster at HOST:PORT, or "auto", of which this machine is a node. Gives `ray`.

    The driver takes its own address from that node, so this suits a real cluster too.
    """
    source = ""
    if address == "auto" and os.environ.get("RAY_ADDRESS"):  # Ray would use this variable.
        address, source = os.environ["RAY_ADDRESS"], ", which RAY_ADDRESS gives"
    # For anything else, Ray would start a cluster with its defaults, or go through its proxy.
    if not re.fullmatch(r"auto|[^/\s]+:\d+", address):
        raise ValueError(f"a Ray address is HOST:PORT or 'auto', not {address!r}{source}")
    if address != "auto":
        _require_listener(address)
    with _confined() as ray:
        ray.init(address, **{"logging_level": logging.ERROR, **options})
        yield ray


def _require_listener(address: str) -> None:
    """Ray itself would keep trying for minutes."""
    host, _, port = address.rpartition(":")
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
    except (OSError, OverflowError) as error:
        raise ConnectionError(f"no Ray cluster answers at {address}: {error}") from None


@contextmanager
def _confined() -> Iterator[Any]:
    before = {name: os.environ.get(name) for name in ENVIRONMENT}
    ray = require("ray", "ray", "A Ray cluster")
    if ray.is_initialized():
        raise ValueError("this process is already connected to Ray: call ray.shutdown() first")
    # The variables reach the processes that Ray starts. This one read them when it imported Ray.
    os.environ.update(ENVIRONMENT)
    with _replaced(ray._private.ray_constants, "ENABLE_RAY_CLUSTER", False):
        try:
            yield ray
        finally:
            ray.shutdown()
            for name, value in before.items():
                if value is None:
                    os.environ.pop(name, None)
                else:
                    os.environ[name] = value


@contextmanager
def _replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
    """Raises if Ray has renamed the attribute, so that a new release cannot quietly probe again."""
    original = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)
