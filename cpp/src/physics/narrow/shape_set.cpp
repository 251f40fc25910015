#include "physics/narrow/shape_set.h"

#include <utility>

#include "model/data.h"

namespace abreast {
namespace {

using narrow::Core;
using narrow::Hull;
using narrow::Shape;

std::shared_ptr<const Hull> make_hull(const ConvexMesh& mesh) {
  if (mesh.vertices.empty()) return nullptr;
  std::vector<narrow::Vec3> vertices;
  vertices.reserve(mesh.vertices.size());
  for (const auto& [x, y, z] : mesh.vertices) vertices.push_back({x, y, z});
  std::vector<narrow::Vec3> normals;
  normals.reserve(mesh.file_normals.size());
  for (const auto& [x, y, z] : mesh.file_normals) normals.push_back({x, y, z});
  return std::make_shared<const Hull>(std::move(vertices), mesh.triangles, std::move(normals),
                                      mesh.mirrored);
}

Shape make_shape(GeomType type, const Vector3& size, const narrow::Topology& box_topology,
                 const Hull* hull) {
  const auto [a, b, c] = size;
  switch (type) {
    case GeomType::kSphere:
      return {.core = Core::kPoint, .radius = a};
    case GeomType::kCapsule:
      return {.core = Core::kSegment, .half = {0, 0, b}, .radius = a};
    case GeomType::kEllipsoid:
      return {.core = Core::kEllipsoid, .half = {a, b, c}};
    case GeomType::kCylinder:
      return {.core = Core::kCylinder, .half = {a, a, b}};
    case GeomType::kBox:
      return {.core = Core::kBox,
              .half = {a, b, c},
              .topology = &box_topology,
              .normals = narrow::kBoxNormals.data()};
    default:
      if (!hull) return {};
      return {.core = Core::kHull,
              .topology = &hull->topology(),
              .normals = hull->normals().data(),
              .vertices = hull->vertices().data(),
              .hull = hull};
  }
}

}  // namespace

ShapeSet::ShapeSet(const ModelData& model)
    : box_topology_(std::make_shared<const narrow::Topology>(narrow::box_topology())),
      patches_(model.options.flags.multiccd) {
  std::vector<std::shared_ptr<const Hull>> hulls(model.meshes.size());
  for (const Geom& geom : model.geoms) {
    Entry& entry = entries_.emplace_back();
    entry.type = geom.type;
    if (geom.type == GeomType::kHeightField) {
      entry.terrain = std::make_shared<const narrow::Terrain>(model.height_fields[geom.shape]);
    } else if (geom.type == GeomType::kMesh && geom.shape >= 0) {
      if (!hulls[geom.shape]) hulls[geom.shape] = make_hull(*model.meshes[geom.shape]);
      entry.hull = hulls[geom.shape];
    }
    entry.shape = make_shape(geom.type, geom.size, *box_topology_, entry.hull.get());
    entry.shape.bounding_radius = geom.bounding_radius;
    if (entry.hull) {
      const Vector3& middle = geom.bounds.middle;
      const Vector3& half = geom.bounds.half;
      entry.shape.middle = {middle[0], middle[1], middle[2]};
      entry.shape.half = {half[0], half[1], half[2]};
    }
  }
}

Shape ShapeSet::resized(int geom, const double* size) const {
  const GeomType type = entries_[geom].type;
  const Vector3 sizes{size[0], size[1], size[2]};
  Shape shape = make_shape(type, sizes, *box_topology_, nullptr);
  shape.bounding_radius = bounding_radius(type, sizes);
  return shape;
}

}  // namespace abreast
