"""MuJoCo's copy of a model, which is only posed and drawn."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from abreast._base.extras import require
from abreast._simulation.simulator import Simulator

State = Mapping[str, NDArray[np.float64]]
"""One environment's arrays, by MuJoCo's field names."""

STATE_FIELDS = ("qpos", "qvel", "ctrl", "mocap_pos", "mocap_quat")
_SHOWN_GROUPS = 3  # MuJoCo draws the geom groups below this one.
_SPECK_RADIUS = 0.002  # m; `to_mjcf` puts a speck in the place of a mesh that it cannot find.


def copy_state(sim: Simulator, envs: Any) -> dict[str, NDArray[np.float64]]:
    """All that a picture shows of the environments that `envs` indexes."""
    fields = {name: getattr(sim, name) for name in STATE_FIELDS}
    return {name: np.array(values[envs]) for name, values in fields.items() if values.size}


class Scene:
    def __init__(
        self,
        mjcf: str,
        assets: Mapping[str, bytes] | None = None,
        *,
        furnish: bool = False,
        extra: str = "render",
    ) -> None:
        """`furnish` adds the sky, light and floor pattern that the file lacks."""
        try:
            self.mujoco = mujoco = require("mujoco", extra, "drawing a robot")
        except RuntimeError as error:  # MuJoCo checks MUJOCO_GL as it is imported.
            raise ValueError(f"cannot import MuJoCo: {error}") from None
        spec = mujoco.MjSpec.from_string(mjcf, assets=dict(assets or {}))
        if furnish:
            _furnish(mujoco, spec)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # MuJoCo warns about physics, and this only draws.
            self.model = spec.compile()
        self.data = mujoco.MjData(self.model)
        self._show_colliders_for_missing_meshes()
        self.roaming_body = self._find_roaming_body()
        suns = self.model.light_type == mujoco.mjtLightType.mjLIGHT_DIRECTIONAL
        self._carried_lights = np.flatnonzero(suns & furnish)
        self.pose({})

    def pose(self, state: State, *, forces: bool = False) -> None:
        """Contacts and forces are computed only on request, since few pictures show them."""
        for name, values in state.items():
            getattr(self.data, name)[...] = values
        mujoco = self.mujoco
        placing = mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_camlight, mujoco.mj_tendon
        for stage in (mujoco.mj_forward,) if forces else placing:
            stage(self.model, self.data)
        # A distant light casts shadows only near its axis, which is otherwise of no account.
        lights, reach = self._carried_lights, 2 * self.model.stat.extent
        self.data.light_xpos[lights] = self.centre() - reach * self.data.light_xdir[lights]

    def shown_geoms(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.model.geom_group < _SHOWN_GROUPS)

    def centre(self) -> NDArray[np.float64]:
        """The robot's centre of mass, or that of everything if no robot roams."""
        return np.array(self.data.subtree_com[self.roaming_body or 0])

    def radius(self) -> float:
        """Of a ball around `centre` that holds the robot in its present pose."""
        roots = self.model.body_rootid[self.model.geom_bodyid]
        geoms = roots == self.roaming_body if self.roaming_body else roots > 0
        offsets = np.linalg.norm(self.data.geom_xpos[geoms] - self.centre(), axis=1)
        return float(np.max(offsets + self.model.geom_rbound[geoms], initial=0.05))

    def _find_roaming_body(self) -> int | None:
        """The root of the first robot, if it can travel out of any still picture."""
        model, kinds = self.model, self.mujoco.mjtJoint
        if model.njnt == 0:
            return None
        slides = model.jnt_type[0] == kinds.mjJNT_SLIDE and not model.jnt_limited[0]
        if slides or model.jnt_type[0] == kinds.mjJNT_FREE:
            return int(model.body_rootid[model.jnt_bodyid[0]])
        return None

    def _show_colliders_for_missing_meshes(self) -> None:
        model = self.model
        meshes = model.geom_type == self.mujoco.mjtGeom.mjGEOM_MESH
        bodies = model.geom_bodyid[meshes & (model.geom_rbound < _SPECK_RADIUS)]
        model.geom_group[np.isin(model.geom_bodyid, bodies)] = 0


def _furnish(mujoco: Any, spec: Any) -> None:
    kinds, patterns = mujoco.mjtTexture, mujoco.mjtBuiltin
    if not any(texture.type == kinds.mjTEXTURE_SKYBOX for texture in spec.textures):
        spec.add_texture(
            name="abreast sky",
            type=kinds.mjTEXTURE_SKYBOX,
            builtin=patterns.mjBUILTIN_GRADIENT,
            rgb1=[0.5, 0.68, 0.9],
            rgb2=[1, 1, 1],
            width=64,
            height=384,
        )
    spec.add_texture(
        name="abreast tiles",
        type=kinds.mjTEXTURE_2D,
        builtin=patterns.mjBUILTIN_CHECKER,
        rgb1=[0.5, 0.56, 0.6],
        rgb2=[0.42, 0.48, 0.53],
        width=256,
        height=256,
    )
    tiles = spec.add_material(name="abreast tiles", texuniform=True, texrepeat=[2, 2], specular=0)
    tiles.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = "abreast tiles"
    grounds = mujoco.mjtGeom.mjGEOM_PLANE, mujoco.mjtGeom.mjGEOM_HFIELD
    bare = [geom for geom in spec.geoms if geom.type in grounds and not geom.material]
    for geom in bare:
        geom.material, geom.rgba = tiles.name, [1, 1, 1, 1]
    # Software OpenGL speckles the floor at the shadow map's edge, so that is moved far away.
    spec.visual.map.shadowclip = max(spec.visual.map.shadowclip, 6)
    # If the file gave its floor no material, its lights were not meant for a floor either.
    if bare or not spec.lights:
        _light(mujoco, spec)


def _light(mujoco: Any, spec: Any) -> None:
    for light in spec.lights:
        light.active = False
    spec.visual.headlight.ambient = [0.3, 0.3, 0.3]
    spec.visual.headlight.diffuse = [0.4, 0.4, 0.4]
    sun = mujoco.mjtLightType.mjLIGHT_DIRECTIONAL
    spec.worldbody.add_light(type=sun, dir=[0, 0, -1], diffuse=[0.55, 0.55, 0.55])
