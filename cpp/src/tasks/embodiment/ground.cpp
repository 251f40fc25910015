#include "tasks/embodiment/ground.h"

#include <algorithm>
#include <set>

#include "model/spatial.h"
#include "physics/ray_scene.h"
#include "tasks/embodiment/anatomy.h"

namespace abreast::tasks {
namespace {

using namespace spatial;

constexpr double kNone = Ground::kNone;

Vector3 local_point(const Pose& pose, double x, double y) {
  const Vector3 offset = Vector3{x, y, 0} - pose.position;
  return pose.rotation == kNoRotation ? offset : rotate(inverse(pose.rotation), offset);
}

// Each cell is two triangles that meet on the diagonal from its least corner, as in collisions.
double height_in(const HeightField& field, const Vector3& point) {
  const double u = (point[0] / field.size[0] + 1) / 2 * (field.columns - 1);
  const double v = (point[1] / field.size[1] + 1) / 2 * (field.rows - 1);
  if (!(u >= 0 && v >= 0 && u <= field.columns - 1 && v <= field.rows - 1)) return -kNone;
  const int column = std::min(static_cast<int>(u), field.columns - 2);
  const int row = std::min(static_cast<int>(v), field.rows - 2);
  const float* corner = &field.heights[static_cast<std::size_t>(row) * field.columns + column];
  const double most = std::max(u - column, v - row);
  const double least = std::min(u - column, v - row);
  const double side = corner[u - column > v - row ? 1 : field.columns];
  return field.size[2] *
         ((1 - most) * corner[0] + (most - least) * side + least * corner[field.columns + 1]);
}

// The line lies inside the hull where it is behind every face.
std::array<double, 2> line_through(const ConvexMesh& hull, const Vector3& start,
                                   const Vector3& way) {
  double enter = -kNone, leave = kNone;
  for (const auto& [a, b, c] : hull.triangles) {
    const Vector3& corner = hull.vertices[a];
    const Vector3 normal = cross(hull.vertices[b] - corner, hull.vertices[c] - corner);
    const double depth = dot(normal, corner - start), rate = dot(normal, way);
    if (rate > 0) leave = std::min(leave, depth / rate);
    if (rate < 0) enter = std::max(enter, depth / rate);
    if (rate == 0 && depth < 0) return {kNone, -kNone};
  }
  return {enter, leave};
}

// A little too large, so that rounding loses no edge.
Vector3 bounds_of(const Geom& geom, const Pose& pose) {
  const bool has_box = geom.type == GeomType::kBox || geom.type == GeomType::kMesh;
  Vector3 bounds = Vector3{1, 1, 1} * (1e-6 + (has_box ? 0 : geom.bounding_radius));
  for (int side = 0; has_box && side < 3; ++side) {
    const Vector3 edge = rotate(pose.rotation, unit_axis(side) * geom.size[side]);
    for (int axis = 0; axis < 3; ++axis) bounds[axis] += std::abs(edge[axis]);
  }
  return bounds;
}

Vector3 up_of(const Pose& pose) { return rotate(pose.rotation, {0, 0, 1}); }

}  // namespace

std::array<double, 2> Ground::Solid::span(double x, double y) const {
  if (std::abs(x - pose.position[0]) > bounds[0] || std::abs(y - pose.position[1]) > bounds[1])
    return {kNone, -kNone};
  const Vector3 start = local_point(pose, x, y), up = up_of(inverse(pose));
  return hull != nullptr ? line_through(*hull, start, up)
                         : abreast::line_through(geom->type, geom->size, start, up);
}

Ground::Ground(const ModelData& model) {
  std::set<int> colliding;
  for (const ContactPair& pair : model.pairs) colliding.insert({pair.geom1, pair.geom2});
  const std::vector<Pose> poses = world_poses(model);
  double lowest_top = kNone;
  for (const int index : colliding) {
    const Geom& geom = model.geoms[index];
    if (model.bodies[geom.body].weld != 0) continue;
    const Pose pose = poses[geom.body] * geom.pose;
    if (geom.type == GeomType::kPlane) {
      if (up_of(pose)[2] <= 0.1) continue;  // It is a wall.
      planes_.push_back(pose);
    } else if (geom.type == GeomType::kHeightField) {
      require(up_of(pose)[2] > 1 - 1e-9, "the height field must not be tilted");
      fields_.push_back({pose, model.height_fields[geom.shape].get()});
    } else {
      const bool is_mesh = geom.type == GeomType::kMesh;
      solids_.push_back(
          {pose, &geom, is_mesh ? model.meshes[geom.shape].get() : nullptr, bounds_of(geom, pose)});
      lowest_top = std::min(lowest_top, solids_.back().span(pose.position[0], pose.position[1])[1]);
      continue;
    }
    lowest_ = std::min(lowest_, pose.position[2]);
  }
  if (lowest_ == kNone) lowest_ = lowest_top;
  level_ = planes_.size() == 1 && up_of(planes_[0])[2] == 1 && fields_.empty() && solids_.empty();
}

Ground::Column Ground::column(double x, double y, double z) const {
  Column found;
  for (const Pose& plane : planes_) {
    const Vector3 normal = up_of(plane);
    found.floor = std::max(found.floor, dot(normal, plane.position - Vector3{x, y, 0}) / normal[2]);
  }
  for (const auto& [pose, heights] : fields_)
    found.floor =
        std::max(found.floor, pose.position[2] + height_in(*heights, local_point(pose, x, y)));
  // Shapes may be stacked, and then each one that is found can be the floor of another.
  constexpr double kSeam = 1e-3;
  for (bool again = !solids_.empty(); again;) {
    found.ceiling = kNone;
    for (const Solid& solid : solids_) {
      const auto [bottom, top] = solid.span(x, y);
      if (!(bottom <= top)) continue;
      if (bottom <= std::max(z, found.floor + kSeam)) {
        found.floor = std::max(found.floor, top);
      } else {
        found.ceiling = std::min(found.ceiling, bottom);
      }
    }
    again = found.ceiling < kNone && found.ceiling <= found.floor + kSeam;
  }
  return found;
}

double Ground::height(double x, double y, double z) const {
  const Column found = level_ ? Column{} : column(x, y, z);
  return found.has_floor() ? found.floor : lowest_;
}

bool Ground::extends_to(double x, double y, double margin) const {
  return std::ranges::any_of(fields_, [&](const Field& field) {
    const Vector3 point = local_point(field.pose, x, y);
    return std::abs(point[0]) + margin <= field.heights->size[0] &&
           std::abs(point[1]) + margin <= field.heights->size[1];
  });
}

Vector3 Ground::core_point(std::size_t solid, const Vector3& near) const {
  const auto& [pose, geom, hull, bounds] = solids_[solid];
  const bool is_round = geom->type == GeomType::kCapsule || geom->type == GeomType::kCylinder;
  const bool has_box = geom->type == GeomType::kBox || geom->type == GeomType::kMesh;
  const Vector3 half = has_box ? geom->size : Vector3{0, 0, is_round ? geom->size[1] : 0};
  const double thickness = std::max(std::ranges::min(half), 1e-6);
  Vector3 point = inverse(pose) * near;
  for (int axis = 0; axis < 3; ++axis) {
    const double most = std::max(half[axis] - thickness, 0.0);
    point[axis] = std::clamp(point[axis], -most, most);
  }
  return pose * point;
}

}  // namespace abreast::tasks
