#include "tasks/embodiment/ground.h"

#include <algorithm>
#include <set>

#include "model/spatial.h"
#include "tasks/embodiment/anatomy.h"

namespace abreast::tasks {
namespace {

using namespace spatial;

constexpr double kNone = -std::numeric_limits<double>::infinity();

Vector3 local_point(const Pose& pose, double x, double y) {
  const Vector3 offset = Vector3{x, y, 0} - pose.position;
  return pose.rotation == kNoRotation ? offset : rotate(inverse(pose.rotation), offset);
}

// Each cell is two triangles that meet on the diagonal from its least corner, as in collisions.
double height_in(const HeightField& field, const Vector3& point) {
  const double u = (point[0] / field.size[0] + 1) / 2 * (field.columns - 1);
  const double v = (point[1] / field.size[1] + 1) / 2 * (field.rows - 1);
  if (!(u >= 0 && v >= 0 && u <= field.columns - 1 && v <= field.rows - 1)) return kNone;
  const int column = std::min(static_cast<int>(u), field.columns - 2);
  const int row = std::min(static_cast<int>(v), field.rows - 2);
  const float* corner = &field.heights[static_cast<std::size_t>(row) * field.columns + column];
  const double most = std::max(u - column, v - row);
  const double least = std::min(u - column, v - row);
  const double side = corner[u - column > v - row ? 1 : field.columns];
  return field.size[2] *
         ((1 - most) * corner[0] + (most - least) * side + least * corner[field.columns + 1]);
}

// Where the vertical through a point leaves a box.
double top_of_box(const Pose& pose, const Vector3& size, double x, double y) {
  const Vector3 start = local_point(pose, x, y);
  const Vector3 up = rotate(inverse(pose.rotation), {0, 0, 1});
  double enter = kNone;
  double leave = -kNone;
  for (int i = 0; i < 3; ++i) {
    if (std::abs(up[i]) < 1e-12) {
      if (std::abs(start[i]) > size[i]) return kNone;
      continue;
    }
    const double half = size[i] / std::abs(up[i]);
    enter = std::max(enter, -start[i] / up[i] - half);
    leave = std::min(leave, -start[i] / up[i] + half);
  }
  return enter <= leave ? leave : kNone;
}

// Half the sides of an upright box around it, a little too large so that rounding loses no edge.
Vector3 bounds_of_box(const Pose& pose, const Vector3& size) {
  Vector3 bounds{1e-6, 1e-6, 1e-6};
  for (int side = 0; side < 3; ++side) {
    Vector3 edge{};
    edge[side] = size[side];
    edge = rotate(pose.rotation, edge);
    for (int axis = 0; axis < 3; ++axis) bounds[axis] += std::abs(edge[axis]);
  }
  return bounds;
}

}  // namespace

Ground::Ground(const ModelData& model) : floor_(-kNone) {
  std::set<int> colliding;
  for (const ContactPair& pair : model.pairs) colliding.insert({pair.geom1, pair.geom2});
  const std::vector<Pose> poses = world_poses(model);
  for (const int index : colliding) {
    const Geom& geom = model.geoms[index];
    if (model.bodies[geom.body].weld != 0) continue;
    const Pose pose = poses[geom.body] * geom.pose;
    const double upright = rotate(pose.rotation, {0, 0, 1})[2];
    if (geom.type == GeomType::kBox)
      boxes_.push_back({pose, geom.size, nullptr, bounds_of_box(pose, geom.size)});
    if (geom.type == GeomType::kPlane && upright > 0.1) {
      slopes_.push_back({pose, {}, nullptr});
      endless_ = true;
      level_ = upright == 1;
      floor_ = std::min(floor_, pose.position[2]);
    } else if (geom.type == GeomType::kHeightField) {
      require(upright > 1 - 1e-9, "the height field must not be tilted");
      fields_.push_back({pose, {}, model.height_fields[geom.shape].get()});
      floor_ = std::min(floor_, pose.position[2]);
    }
  }
  require(floor_ < -kNone, "nothing of the robot collides with the ground; give its feet geoms");
  level_ = level_ && slopes_.size() == 1 && fields_.empty() && boxes_.empty();
}

double Ground::search(double x, double y) const {
  double top = kNone;
  for (const Solid& slope : slopes_) {
    const Vector3 normal = rotate(slope.pose.rotation, {0, 0, 1});
    top = std::max(top, dot(normal, slope.pose.position - Vector3{x, y, 0}) / normal[2]);
  }
  for (const Solid& solid : fields_) {
    const double height = height_in(*solid.field, local_point(solid.pose, x, y));
    top = std::max(top, solid.pose.position[2] + height);
  }
  for (const Solid& box : boxes_) {
    const Vector3& centre = box.pose.position;
    if (std::abs(x - centre[0]) <= box.bounds[0] && std::abs(y - centre[1]) <= box.bounds[1])
      top = std::max(top, top_of_box(box.pose, box.size, x, y));
  }
  return top > kNone ? top : floor_;
}

bool Ground::extends_to(double x, double y, double margin) const {
  return endless_ || std::ranges::any_of(fields_, [&](const Solid& solid) {
           const Vector3 point = local_point(solid.pose, x, y);
           return std::abs(point[0]) + margin <= solid.field->size[0] &&
                  std::abs(point[1]) + margin <= solid.field->size[1];
         });
}

}  // namespace abreast::tasks
