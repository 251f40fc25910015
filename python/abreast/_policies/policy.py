"""Policy: a trained network with every stage around it."""

from __future__ import annotations

import functools
import json
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike, NDArray

from abreast import _core
from abreast._base import arguments
from abreast._base.extras import require
from abreast._policies import settings, to_onnx
from abreast._policies.layers import Layer, as_array
from abreast._policies.standardizing import standardizer_in
from abreast._structured import leaf as _leaf
from abreast._structured.layout import Layout
from abreast._structured.moments import RunningMoments


class Policy:
    """Turns observations into actions. It never changes, and threads may share it.

    Get one from `load`, `from_torch`, `from_sb3` or `from_onnx`.
    """

    _native: _core.Policy

    def __init__(self) -> None:
        raise TypeError("get a Policy from Policy.load or Policy.from_torch")

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Policy:
        """Reads a policy file. One that is missing, damaged or newer raises ValueError."""
        try:
            return cls._of(_core.Policy.load(path))
        except ValueError as error:
            if not str(path).endswith(".checkpoint"):
                raise
            policy = str(path).removesuffix(".checkpoint")
            raise ValueError(f"{error}; a checkpoint's policy is beside it, in {policy}") from None

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a policy file in one step. If that fails, an earlier file is left as it was."""
        self._native.save(path)

    @classmethod
    def from_torch(
        cls,
        module: Any,
        env: Any,
        *,
        state: Any = None,
        normalizer: RunningMoments | None = None,
        observation_clip: float | None = None,
        log_std: Any = None,
        epsilon: float = 1e-8,
        squash: bool = False,
        simulation_only: bool = False,
    ) -> Policy:
        """Copies a PyTorch network that was trained in `env`, and checks the copy against it.

        The network is given `clip((observation - mean) / sqrt(variance + epsilon),
        -observation_clip, observation_clip)`, as a flat row.

        Args:
            module: A module or a function. It returns the action or its Gaussian, alone or first.
            env: A Gymnasium `Env` or `VectorEnv`. Its spaces and control settings are recorded.
            state: The zeros that a recurrent network takes after its first observation, for a
                batch of one. Needed only if their form cannot be guessed.
            normalizer: The mean and variance. By default, those of a `StandardizeObservation` in
                `env`, with its epsilon and limit. Without either, observations are only clipped.
            log_std: The log of the exploration noise's standard deviation: one number, or one for
                each value of the action.
            squash: Whether outputs reach the action's bounds through tanh, as in SAC. Otherwise
                they are clipped to the bounds.
            simulation_only: Whether to accept, with a warning, a locomotion policy that needs a
                privileged or Python term or a wrapper, and so cannot run on a robot.
        """
        require("torch", "train", "Converting a PyTorch module")
        from abreast._policies.from_torch import TracedNetwork

        network = TracedNetwork(module, Layout(settings.spaces_of(env)[0]), state)
        policy = cls._from_layers(
            network.layers,
            env,
            normalizer=normalizer,
            observation_clip=observation_clip,
            log_std=network.log_std if log_std is None else log_std,
            epsilon=epsilon,
            squash=squash,
            simulation_only=simulation_only,
        )
        network.check(policy)
        return policy

    @classmethod
    def from_sb3(
        cls,
        model: Any,
        env: Any = None,
        *,
        vec_normalize: Any = None,
        simulation_only: bool = False,
    ) -> Policy:
        """Copies a Stable-Baselines3 model, and checks the copy against its `predict`.

        `env` is a Gymnasium environment or a `VecEnv`, by default the model's. `vec_normalize` is
        by default the one in `env` or in the model. `simulation_only` is as for `from_torch`.
        """
        require("stable_baselines3", "sb3", "Converting a Stable-Baselines3 model")
        from abreast._policies.from_sb3 import convert

        return convert(cls, model, env, vec_normalize, simulation_only)

    @classmethod
    def from_onnx(
        cls,
        path: str | os.PathLike[str],
        env: Any,
        *,
        output: str | None = None,
        normalizer: RunningMoments | None = None,
        observation_clip: float | None = None,
        log_std: Any = None,
        epsilon: float = 1e-8,
        squash: bool = False,
        simulation_only: bool = False,
    ) -> Policy:
        """Copies an actor that another trainer exported, and checks the copy against onnxruntime.

        `output` names the model's output that is the action. It is needed only if that is neither
        called so nor the first of its size. The other keywords are as for `from_torch`, and
        describe stages that the model itself lacks.
        """
        require("onnx", "onnx", "Reading an ONNX model")
        from abreast._policies.from_onnx import convert

        return convert(
            cls,
            path,
            env,
            output,
            normalizer=normalizer,
            observation_clip=observation_clip,
            log_std=log_std,
            epsilon=epsilon,
            squash=squash,
            simulation_only=simulation_only,
        )

    def export_onnx(
        self, path: str | os.PathLike[str], *, pipeline: bool = False, inputs: Sequence[str] = ()
    ) -> None:
        """Writes an ONNX model from flat observation to action, once onnxruntime has checked it.

        With `pipeline`, the model is a whole tick of `Controller`, from raw readings to the motors'
        commands. `inputs` then names the terms that the model is given, as for a `Controller`.
        """
        to_onnx.export(self, path, pipeline, inputs)

    def __call__(self, observation: Any) -> NDArray[Any]:
        """The action, within the action space, for a flat or nested observation or a batch."""
        if self._native.memory_size():
            raise ValueError(
                "this policy is recurrent: call `action, state = policy.step(observation, state)`, "
                "starting from `policy.initial_state()`"
            )
        return self._run(observation, _EMPTY)[0]

    def step(self, observation: Any, state: ArrayLike) -> tuple[NDArray[Any], NDArray[np.float32]]:
        """The action and the next state. `state` is left as it is.

        A state has a row for each observation. A single row, such as `initial_state()`, serves for
        a whole batch. Set a row to zero when its episode ends.
        """
        return self._run(observation, state)

    def initial_state(self, batch_size: int | None = None) -> NDArray[np.float32]:
        """The zeros that an episode starts with. They are empty unless the policy is recurrent."""
        rows = () if batch_size is None else (arguments.whole_number("batch_size", batch_size, 0),)
        return np.zeros((*rows, self._native.memory_size()), np.float32)

    @functools.cached_property
    def layout(self) -> Layout:
        """The layout of the observation that the policy takes."""
        return Layout(_leaf.from_native(self._native.settings().observations.space()))

    @functools.cached_property
    def action_space(self) -> gym.spaces.Box:
        """The action space of one environment."""
        space = Layout(_leaf.from_native(self._native.settings().actions.space())).space
        assert isinstance(space, gym.spaces.Box)
        return space

    def __repr__(self) -> str:
        sizes = f"{self._native.observation_size()} -> {self._native.action_size()}"
        return f"Policy({self._native.settings().task!r}, {sizes})"

    def __getstate__(self) -> bytes:
        return self._native.to_bytes()

    def __setstate__(self, state: bytes) -> None:
        self._native = _core.Policy.from_bytes(state)

    @classmethod
    def _of(cls, native: _core.Policy) -> Policy:
        policy = cls.__new__(cls)
        policy._native = native
        return policy

    @classmethod
    def _from_layers(
        cls,
        layers: Sequence[Layer],
        env: Any,
        *,
        normalizer: RunningMoments | None = None,
        observation_clip: float | None = None,
        log_std: Any = None,
        epsilon: float = 1e-8,
        squash: bool = False,
        simulation_only: bool = False,
    ) -> Policy:
        """Every conversion ends here. The keywords are those of `from_torch`."""
        if (wrapper := standardizer_in(env, normalizer)) is not None:
            normalizer, epsilon = wrapper.statistics, wrapper._epsilon
            observation_clip = min(wrapper._limit, observation_clip or math.inf)
        fixed = settings.settings_of(env, wrapper)
        fixed.epsilon, fixed.squash = float(epsilon), bool(squash)
        fixed.observation_clip = math.inf if observation_clip is None else float(observation_clip)
        spread = _spread(log_std, fixed.actions.size())
        native = _core.Policy(fixed, list(layers), _native_moments(normalizer), spread)
        settings.check_for_robot(native, simulation_only)
        return cls._of(native)

    def _with_weights(
        self, parameters: Iterable[Any], normalizer: RunningMoments | None, log_std: Any
    ) -> Policy:
        """The same stages with new numbers, cheaply enough for every iteration of training.

        `parameters` are tensors or arrays in the order of the layers, as `module.parameters()` of
        a Sequential gives them. All are copied. A `normalizer` or `log_std` of None means none.
        NaN or infinity in any of them raises ValueError.
        """
        arrays, outline = list(map(as_array, parameters)), self._outline
        if len(arrays) != (count := sum(sum(present) for _, _, present in outline)):
            raise ValueError(f"the network has {count} tensors, not {len(arrays)}")
        rest = iter(arrays)
        layers = [
            (kind, parameter, *(next(rest) if has else None for has in present))
            for kind, parameter, present in outline
        ]
        spread = _spread(log_std, self._native.action_size())
        policy = self._of(self._native.with_weights(layers, _native_moments(normalizer), spread))
        vars(policy)["_outline"] = outline
        return policy

    def _with_training(self, facts: Mapping[str, Any]) -> Policy:
        """The same policy, with these facts (steps, seed, return) in its file's metadata.

        Values are what JSON holds, or NumPy's scalars. NaN and infinity become None.
        """
        text = json.dumps(dict(facts), default=lambda value: value.tolist())
        fixed = self._native.settings()
        fixed.training = json.dumps(json.loads(text, parse_constant=lambda _: None))
        return self._of(self._native.with_settings(fixed))

    @property
    def _training(self) -> dict[str, Any]:
        return dict(json.loads(self._native.settings().training))

    @property
    def _layers(self) -> list[Layer]:
        """Copies. `_native.settings()`, `.normalizer()` and `.log_std()` have the other stages."""
        return [Layer(*fields) for fields in self._native.layers()]

    @functools.cached_property
    def _outline(self) -> list[tuple[str, float, list[bool]]]:
        """Each layer's kind and parameter, and which tensors it has."""
        return [
            (layer.kind, layer.parameter, [tensor is not None for tensor in layer.tensors])
            for layer in self._layers
        ]

    def _run(
        self, observation: Any, state: ArrayLike, raw: bool = False
    ) -> tuple[NDArray[Any], NDArray[np.float32]]:
        """With `raw`, gives the network's outputs in place of the action."""
        rows = self._flat(observation)
        batch, size = rows.shape[:-1], self._native.memory_size()
        hidden = np.empty((*batch, size), np.float32)
        if state is not _EMPTY:
            hidden[...] = arguments.real_array("the state", state, hidden.shape, (size,))
        space = self.action_space
        action = self._native.evaluate(rows, hidden, raw).reshape((*batch, *space.shape))
        return action if raw else action.astype(space.dtype, copy=False), hidden

    def _flat(self, observation: Any) -> NDArray[Any]:
        """Contiguous rows of float32 or float64."""
        layout = self.layout
        is_leaf = layout.paths[0] == ()
        if not is_leaf and (isinstance(observation, tuple) or hasattr(observation, "keys")):
            observation = layout.flatten(observation)
        rows = np.asarray(observation.detach() if hasattr(observation, "detach") else observation)
        if rows.dtype.kind not in "fiub":
            raise ValueError(f"the observation must hold real numbers, not {rows.dtype}")
        if is_leaf and len(shape := layout._leaves[0].shape) != 1:
            batch = rows.shape[: rows.ndim - len(shape)]
            if rows.shape == (*batch, *shape):
                rows = rows.reshape(*batch, layout.size)
        if rows.shape[-1:] != (layout.size,):
            raise ValueError(
                f"the observation must have shape (..., {layout.size}), not {rows.shape}"
            )
        return np.require(rows, np.float32 if rows.dtype == np.float32 else np.float64, ["C", "A"])


_EMPTY = np.zeros(0, np.float32)


def _native_moments(normalizer: RunningMoments | None) -> _core.RunningMoments | None:
    if normalizer is None:
        return None
    if not isinstance(normalizer, RunningMoments):
        raise ValueError(
            f"normalizer must be an abreast.RunningMoments, not {type(normalizer).__name__}"
        )
    return normalizer._native


def _spread(log_std: Any, size: int) -> NDArray[np.float32]:
    values = _EMPTY if log_std is None else as_array(log_std)
    return np.full(size, values, np.float32) if values.ndim == 0 else values.ravel()
