"""Simulator: many copies of one model, stepped side by side."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from abreast import _core
from abreast._base import arguments

Floats = NDArray[np.float64]


class Contacts(NamedTuple):
    """Each environment's contacts, padded to the longest list with zeros, and -1 in `geom`."""

    geom: NDArray[np.int32]
    dist: Floats
    pos: Floats
    frame: Floats
    force: Floats


class _Live:
    """An array that always shows the simulator's own memory. Assigning to it fills it."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, sim: Simulator | None, owner: type | None = None) -> NDArray[Any]:
        if sim is None:
            return self  # type: ignore[return-value]
        if self._name not in sim._live:
            sim._live[self._name] = sim._native.field(self._name)
        return sim._live[self._name]

    def __set__(self, sim: Simulator, values: ArrayLike) -> None:
        array = self.__get__(sim)
        if not array.flags.writeable:
            raise AttributeError(f"{self._name} is read-only")
        array[...] = arguments.real_array(self._name, values, array.shape, array.shape[1:], ())


class _Derived:
    """An array that is computed when it is first read after a step, and then never changes."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, sim: Simulator | None, owner: type | None = None) -> NDArray[np.float64]:
        return self if sim is None else sim._native.field(self._name)  # type: ignore[return-value]

    def __set__(self, sim: Simulator, values: ArrayLike) -> None:
        raise AttributeError(f"{self._name} is read-only")


class _Parameters(Mapping[str, NDArray[np.float64]]):
    def __init__(self, native: _core.Simulator) -> None:
        self._native = native

    def __getitem__(self, name: str) -> NDArray[np.float64]:
        if name not in self._native.parameter_names():
            raise KeyError(f"there is no parameter {name!r}; there are {', '.join(self)}")
        return self._native.parameter(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._native.parameter_names())

    def __len__(self) -> int:
        return len(self._native.parameter_names())


class Simulator:
    """Steps `num_envs` copies of a model with MuJoCo's physics.

    Arrays have the environment as their first axis, follow MuJoCo's order and frames, and are
    float64 whatever the `precision` of the arithmetic. `num_threads` never changes a result.

    `qpos`, `qvel`, `act`, `ctrl`, the applied forces and the mocap poses are live and writable.
    `time` and `status` (0 is healthy) are live and read-only. `xpos`, `sensordata` and the other
    derived fields describe the state that the last `step`, `forward`, `reset` or `restore` left;
    they are computed when first read, and an array that you keep never changes.
    """

    qpos = _Live()
    qvel = _Live()
    act = _Live()
    ctrl = _Live()
    qfrc_applied = _Live()
    xfrc_applied = _Live()
    mocap_pos = _Live()
    mocap_quat = _Live()
    time = _Live()
    status = _Live()

    xpos = _Derived()
    xquat = _Derived()
    xmat = _Derived()
    xipos = _Derived()
    site_xpos = _Derived()
    site_xmat = _Derived()
    geom_xpos = _Derived()
    geom_xmat = _Derived()
    subtree_com = _Derived()
    cinert = _Derived()
    cvel = _Derived()
    cdof = _Derived()
    ten_length = _Derived()
    ten_velocity = _Derived()
    actuator_force = _Derived()
    qfrc_actuator = _Derived()
    qacc = _Derived()
    qfrc_constraint = _Derived()
    cfrc_ext = _Derived()
    sensordata = _Derived()

    def __init__(
        self,
        model: _core.Model,
        num_envs: int = 1,
        precision: str = "float32",
        num_threads: int | None = None,
    ) -> None:
        if not isinstance(model, _core.Model):
            raise ValueError(f"expected a model from abreast.Model.load(path), not {model!r}")
        options = arguments.simulator_options(num_envs, precision, num_threads)
        self._attach(_core.Simulator(model, options))

    def _attach(self, native: _core.Simulator) -> Simulator:
        self._native = native
        self._live: dict[str, NDArray[Any]] = {}
        return self

    @property
    def model(self) -> _core.Model:
        return self._native.model

    @property
    def num_envs(self) -> int:
        return self._native.num_envs

    @property
    def ncon(self) -> NDArray[np.int32]:
        """The number of contacts in each environment."""
        return self._native.contacts()[0]

    @property
    def contact(self) -> Contacts:
        """MuJoCo's `geom`, `dist`, `pos` and `frame`, and `force` as from `mj_contactForce`."""
        return Contacts(*self._native.contacts()[1:])

    def jac(self, point: ArrayLike, body: int | str) -> tuple[Floats, Floats]:
        """`jacp` and `jacr`, each `(num_envs, 3, nv)`, of a point in the world on a body."""
        shape = (self.num_envs, 3)
        points = np.broadcast_to(arguments.real_array("point", point, shape, (3,)), shape)
        return self._native.jacobian(points, self.model.body(body).id)

    def jac_body(self, body: int | str) -> tuple[Floats, Floats]:
        """The Jacobians of a body's origin, as from `jac`."""
        return self.jac(self.xpos[:, self.model.body(body).id], body)

    def jac_site(self, site: int | str) -> tuple[Floats, Floats]:
        """The Jacobians of a site, as from `jac`."""
        found = self.model.site(site)
        return self.jac(self.site_xpos[:, found.id], found.bodyid[0])

    def ray(
        self,
        pnt: ArrayLike,
        vec: ArrayLike,
        geomgroup: ArrayLike | None = None,
        flg_static: bool = True,
        bodyexclude: int | str = -1,
    ) -> tuple[Floats, NDArray[np.int32]]:
        """How far each ray `pnt + x * vec` goes, and the geom that it meets, as from `mj_ray`.

        `pnt` and `vec` broadcast to `(num_envs, ..., 3)`. Both results are -1 for a miss.
        """
        starts, ways = np.broadcast_arrays(*np.atleast_2d(pnt, vec))
        if starts.shape[-1] != 3 or len(starts) not in (1, self.num_envs):
            raise ValueError(f"rays must have shape ({self.num_envs}, ..., 3), not {starts.shape}")
        shape = (self.num_envs, *starts.shape[1:])
        groups = np.ones(6) if geomgroup is None else geomgroup
        distance, geom = self._native.cast_rays(
            np.broadcast_to(arguments.real_array("pnt", starts, starts.shape), shape),
            np.broadcast_to(arguments.real_array("vec", ways, ways.shape), shape),
            int((arguments.real_array("geomgroup", groups, (6,)) != 0) @ 2 ** np.arange(6)),
            bool(flg_static),
            -1 if bodyexclude == -1 else self.model.body(bodyexclude).id,
        )
        return distance.reshape(shape[:-1]), geom.reshape(shape[:-1])

    @property
    def params(self) -> Mapping[str, NDArray[np.float64]]:
        """Read-only copies of each environment's parameters, by MuJoCo's field names."""
        return _Parameters(self._native)

    def set_param(self, name: str, values: ArrayLike, mask: ArrayLike | None = None) -> None:
        """Set a parameter, and the constants derived from it, where `mask` is true or everywhere.

        `values` has a row for every environment, a row for each masked one, or is one row for all.
        """
        row = tuple(self._native.parameter_shape(name))
        chosen = arguments.env_mask("mask", mask, self.num_envs)
        shapes = [(self.num_envs, *row), row]
        if chosen is not None:
            shapes.append((int(chosen.sum()), *row))
        array = arguments.real_array(name, values, *shapes)
        if array.shape not in shapes[:2]:
            rows = np.zeros(shapes[0])
            rows[chosen] = array
            array = rows
        self._native.set_parameter(name, array, chosen)

    def step(self, nstep: int = 1) -> None:
        """Advance every environment by `nstep` time steps."""
        self._native.step(arguments.whole_number("nstep", nstep, 0))

    def forward(self) -> None:
        """Bring the derived fields up to date after you wrote to the state."""
        self._native.forward()

    def reset(self, mask: ArrayLike | None = None, keyframe: int | str | None = None) -> None:
        """Go to `qpos0`, or to a keyframe by name or index. Parameters stay as they are."""
        if isinstance(keyframe, str):
            keyframe = self._native.find_keyframe(keyframe)
        elif keyframe is not None:
            keyframe = arguments.whole_number("keyframe", keyframe, 0, 2**31 - 1)
        self._native.reset(arguments.env_mask("mask", mask, self.num_envs), keyframe)

    def snapshot(self) -> bytes:
        """The whole state and the parameters, as bytes for `restore`."""
        return self._native.snapshot()

    def restore(self, snapshot: bytes) -> None:
        """Go back to a snapshot. The steps that follow repeat exactly."""
        self._native.restore(arguments.snapshot_bytes(snapshot))

    def __reduce__(self) -> tuple[Any, ...]:
        precision = "float64" if self._native.float64 else "float32"
        given = (self.model, self.num_envs, precision, self._native.num_threads)
        return type(self), given, self.snapshot()

    def __setstate__(self, snapshot: bytes) -> None:
        self.restore(snapshot)


# Pickles store the class's module, so give it the public one, which never moves.
Simulator.__module__ = "abreast"
