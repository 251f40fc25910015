// A model's geoms, prepared for cast_ray(). Kernels must not include this header.
#pragma once

#include <vector>

#include "model/data.h"
#include "physics/box_tree.h"
#include "physics/rays.h"

namespace abreast {

// The t at which start + t way enters a sphere, an ellipsoid, a capsule, a cylinder or a box, in
// its own frame, and the t at which it leaves. If it misses, the first is the greater.
std::array<double, 2> line_through(GeomType type, const Vector3& size, const Vector3& start,
                                   const Vector3& way);

// A mesh's triangles, in a tree of bounding boxes.
class TriangleTree {
 public:
  explicit TriangleTree(const MeshSurface& surface);

  // As cast_ray, in the mesh's frame.
  double cast(const narrow::Vec3& start, const narrow::Vec3& way) const;

 private:
  using Corners = std::array<narrow::Vec3, 3>;

  std::vector<Corners> triangles_;
  BoxTree tree_;
};

class RayScene {
 public:
  // The model must outlive the scene.
  explicit RayScene(const ModelData& source)
      : model(source), meshes(source.surfaces->begin(), source.surfaces->end()) {}

  const ModelData& model;
  const std::vector<TriangleTree> meshes;  // one for each of the model's surfaces
};

}  // namespace abreast
