"""Our vector environments in the forms that other libraries ask for.

Each name imports its library when it is first used.
"""

import importlib
from typing import TYPE_CHECKING, Any

from abreast._base.extras import require
from abreast.adapters._ray import local_ray_cluster
from abreast.adapters._rllib import configure_rllib

if TYPE_CHECKING:
    from abreast.adapters._dm_env import DmEnv
    from abreast.adapters._sb3 import SB3VecEnv
    from abreast.adapters._tianshou import TianshouVectorEnv

__all__ = ["DmEnv", "SB3VecEnv", "TianshouVectorEnv", "configure_rllib", "local_ray_cluster"]

# The module that defines each name, the library that it imports, and the extra that installs that.
_HOMES = {
    "DmEnv": ("_dm_env", "dm_env", "dm-env"),
    "SB3VecEnv": ("_sb3", "stable_baselines3", "sb3"),
    "TianshouVectorEnv": ("_tianshou", "tianshou", "tianshou"),
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module, library, extra = _HOMES[name]
    require(library, extra, name)
    return getattr(importlib.import_module(f"{__name__}.{module}"), name)
