"""One wrapper class for both of Gymnasium's interfaces, which have no base in common."""

from __future__ import annotations

import functools
from typing import Any

import gymnasium as gym
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from abreast._structured import leaf as _leaf
from abreast._structured.layout import Layout


class EitherWrapper(RecordConstructorArgs):
    """An instance also derives from `gym.Wrapper` or `VectorWrapper`, to suit its environment."""

    env: Any

    def __new__(cls, env: Any, *args: Any, **kwargs: Any) -> Any:
        if not isinstance(env, gym.Env | VectorEnv):
            raise ValueError(f"expected a Gymnasium Env or VectorEnv, got {type(env).__name__}")
        return _blank(vars(cls).get("_general", cls), isinstance(env, VectorEnv))

    def __init__(self, env: Any, **arguments: Any) -> None:
        """`arguments` go into the environment's spec, from which Gymnasium can make it again."""
        RecordConstructorArgs.__init__(self, **arguments)
        self._is_vector = isinstance(env, VectorEnv)
        self._batch_shape = (env.num_envs,) if self._is_vector else ()
        base: Any = VectorWrapper if self._is_vector else gym.Wrapper
        base.__init__(self, env)

    def __del__(self) -> None:
        """Gymnasium before 1.3 closes the batch here, even if the wrapper refused its arguments."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _blank, (vars(type(self))["_general"], self._is_vector), vars(self)

    def _inner_space(self, name: str) -> Any:
        """One environment's "observation_space" or "action_space"."""
        return getattr(self.env, f"single_{name}" if self._is_vector else name)

    def _declare(self, name: str, layout: Layout) -> None:
        if not self._is_vector:
            setattr(self, name, layout.space)
            return
        setattr(self, f"single_{name}", layout.space)
        # Leaf by leaf, because batching a whole Dict may sort its keys.
        batched = [batch_space(leaf.to_space(), self.env.num_envs) for leaf in layout._leaves]
        setattr(self, name, _leaf.to_space(layout._structure.nest(batched)))


def _blank(general: type, is_vector: bool) -> Any:
    return object.__new__(_specialise(general, is_vector))


@functools.cache
def _specialise(general: type, is_vector: bool) -> type:
    members = {"__module__": general.__module__, "__doc__": general.__doc__, "_general": general}
    return type(general.__name__, (general, VectorWrapper if is_vector else gym.Wrapper), members)
