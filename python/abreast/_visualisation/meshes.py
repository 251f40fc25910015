"""A scene's geoms as triangles, for a viewer that knows nothing of MuJoCo."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import numpy as np

from abreast._base.extras import require
from abreast._visualisation.scene import Scene

_DEFAULT_COLOUR = (0.5, 0.5, 0.5, 1)
_MOST_HEIGHTS = 512  # along one side of a height field; a finer one is sampled


def body_meshes(scene: Scene) -> dict[tuple[int, tuple[float, ...]], Any]:
    """A trimesh for each body and colour, in the body's frame. Planes are left out."""
    trimesh, model = require("trimesh", "view", "the viewer"), scene.model
    parts = defaultdict(list)
    for geom in scene.shown_geoms():
        mesh, colour = _shape(trimesh, scene, geom), _colour(model, geom)
        if mesh is not None and colour[3] > 0:
            placement = trimesh.transformations.quaternion_matrix(model.geom_quat[geom])
            placement[:3, 3] = model.geom_pos[geom]
            parts[int(model.geom_bodyid[geom]), colour].append(mesh.apply_transform(placement))
    return {key: trimesh.util.concatenate(meshes) for key, meshes in parts.items()}


def _colour(model: Any, geom: int) -> tuple[float, ...]:
    """A geom's colour as MuJoCo draws it, except that a texture counts as its mean colour."""
    own, material = model.geom_rgba[geom], model.geom_matid[geom]
    if material < 0:
        return tuple(own.tolist())
    colour = np.array(model.mat_rgba[material] if tuple(own) == _DEFAULT_COLOUR else own)
    texture = model.mat_texid[material, 1]
    if texture >= 0 and model.tex_nchannel[texture] >= 3:
        shape = model.tex_height[texture] * model.tex_width[texture], model.tex_nchannel[texture]
        texels = model.tex_data[model.tex_adr[texture] :][: shape[0] * shape[1]].reshape(shape)
        colour[:3] *= texels[:, :3].mean(axis=0) / 255
    return tuple(colour.tolist())


def _shape(trimesh: Any, scene: Scene, geom: int) -> Any:
    model, make = scene.model, trimesh.creation
    size, asset = model.geom_size[geom], model.geom_dataid[geom]
    match scene.mujoco.mjtGeom(model.geom_type[geom]).name.removeprefix("mjGEOM_"):
        case "SPHERE":
            return make.icosphere(3, size[0])
        case "ELLIPSOID":
            return make.icosphere(3).apply_scale(size)
        case "CAPSULE":
            return make.capsule(2 * size[1], size[0], count=[24, 24])
        case "CYLINDER":
            return make.cylinder(size[0], 2 * size[1])
        case "BOX":
            return make.box(2 * size)
        case "MESH":
            vertices = model.mesh_vert[model.mesh_vertadr[asset] :][: model.mesh_vertnum[asset]]
            faces = model.mesh_face[model.mesh_faceadr[asset] :][: model.mesh_facenum[asset]]
            return trimesh.Trimesh(vertices, faces, process=False)
        case "HFIELD":
            return trimesh.Trimesh(*_terrain(model, asset), process=False)
    return None


def _terrain(model: Any, field: int) -> tuple[Any, Any]:
    shape = model.hfield_nrow[field], model.hfield_ncol[field]
    heights = model.hfield_data[model.hfield_adr[field] :][: shape[0] * shape[1]].reshape(shape)
    kept = [np.linspace(0, n - 1, min(n, _MOST_HEIGHTS)).round().astype(int) for n in shape]
    row, column = np.meshgrid(*kept, indexing="ij")
    unit = 2 * column / (shape[1] - 1) - 1, 2 * row / (shape[0] - 1) - 1, heights[row, column]
    vertices = np.stack(unit, axis=-1).reshape(-1, 3) * model.hfield_size[field, :3]
    index = np.arange(row.size).reshape(row.shape)
    low, right, up, far = index[:-1, :-1], index[:-1, 1:], index[1:, :-1], index[1:, 1:]
    return vertices, np.stack([low, right, far, low, far, up], axis=-1).reshape(-1, 3)
