// Rays against each kind of geom, worked out in the geom's frame.
#include "physics/narrow/grid.h"
#include "physics/ray_scene.h"

namespace abreast {
namespace {

using namespace narrow;

// The stretch of the line start + t way that lies in a convex solid. Empty if enter > leave.
struct Stretch {
  double enter = -kInfinity, leave = kInfinity;

  bool empty() const { return !(enter <= leave); }
  // A ray that starts inside meets the surface on its way out.
  double first_surface() const {
    if (empty() || leave < 0) return kInfinity;
    return enter >= 0 ? enter : leave;
  }
};

constexpr Stretch kNowhere{kInfinity, -kInfinity};

Stretch overlap(const Stretch& a, const Stretch& b) {
  return {std::max(a.enter, b.enter), std::min(a.leave, b.leave)};
}

// For parts of one convex solid.
Stretch join(const Stretch& a, const Stretch& b) {
  if (a.empty() || b.empty()) return a.empty() ? b : a;
  return {std::min(a.enter, b.enter), std::max(a.leave, b.leave)};
}

Stretch between(double low, double high, double start, double way) {
  if (way == 0) return start >= low && start <= high ? Stretch{} : kNowhere;
  const double to_low = (low - start) / way;
  const double to_high = (high - start) / way;
  return {std::min(to_low, to_high), std::max(to_low, to_high)};
}

Stretch in_box(const Vec3& low, const Vec3& high, const Vec3& start, const Vec3& way) {
  return overlap(
      between(low.x, high.x, start.x, way.x),
      overlap(between(low.y, high.y, start.y, way.y), between(low.z, high.z, start.z, way.z)));
}

// An infinite radius makes it an endless cylinder.
Stretch in_ellipsoid(const Vec3& radii, const Vec3& start, const Vec3& way) {
  const Vec3 from{start.x / radii.x, start.y / radii.y, start.z / radii.z};
  const Vec3 along{way.x / radii.x, way.y / radii.y, way.z / radii.z};
  const double speed = squared_length(along);
  if (speed == 0) return squared_length(from) <= 1 ? Stretch{} : kNowhere;
  const double nearest = -dot(from, along) / speed;
  const double room = 1 - squared_length(from + along * nearest);
  if (room < 0) return kNowhere;
  return {nearest - std::sqrt(room / speed), nearest + std::sqrt(room / speed)};
}

Stretch in_primitive(GeomType type, const Vec3& size, const Vec3& start, const Vec3& way) {
  const Vec3 ball{size.x, size.x, size.x};
  if (type == GeomType::kSphere) return in_ellipsoid(ball, start, way);
  if (type == GeomType::kEllipsoid) return in_ellipsoid(size, start, way);
  if (type == GeomType::kBox) return in_box(-size, size, start, way);
  const Stretch cylinder = overlap(in_ellipsoid({size.x, size.x, kInfinity}, start, way),
                                   between(-size.y, size.y, start.z, way.z));
  if (type == GeomType::kCylinder) return cylinder;
  const Vec3 end{0, 0, size.y};
  return join(cylinder,
              join(in_ellipsoid(ball, start - end, way), in_ellipsoid(ball, start + end, way)));
}

// By Moller and Trumbore's method, from either side. The slack closes the seams between triangles.
double to_triangle(const std::array<Vec3, 3>& corners, const Vec3& start, const Vec3& way) {
  constexpr double kSlack = 1e-12;
  const Vec3 edge1 = corners[1] - corners[0];
  const Vec3 edge2 = corners[2] - corners[0];
  const Vec3 offset = start - corners[0];
  const Vec3 across = cross(way, edge2);
  const Vec3 turn = cross(offset, edge1);
  const double scale = 1 / dot(edge1, across);
  const double u = dot(offset, across) * scale;
  const double v = dot(way, turn) * scale;
  const double t = dot(edge2, turn) * scale;
  return u >= -kSlack && v >= -kSlack && u + v <= 1 + kSlack && t >= 0 ? t : kInfinity;
}

// As in MuJoCo, a ray meets only the front of a plane, and only the part that is drawn.
double to_plane(const Vec3& size, const Vec3& start, const Vec3& way) {
  if (way.z >= 0 || start.z < 0) return kInfinity;
  const double t = -start.z / way.z;
  const Vec3 point = absolute(start + way * t);
  return (size.x <= 0 || point.x <= size.x) && (size.y <= 0 || point.y <= size.y) ? t : kInfinity;
}

// Whether a point on the border of a height field lies in the wall under its edge.
bool is_in_wall(const Grid& grid, const Vec3& point) {
  const int column = grid.column_at(point.x);
  const int row = grid.row_at(point.y);
  const Vec3 corner = grid.vertex(column, row);
  const double x = (point.x - corner.x) * grid.density.x;
  const double y = (point.y - corner.y) * grid.density.y;
  return point.z <
         std::lerp(std::lerp(corner.z, grid.height(column + 1, row), x),
                   std::lerp(grid.height(column, row + 1), grid.height(column + 1, row + 1), x), y);
}

double to_height_field(const Grid& grid, const Vec3& start, const Vec3& way) {
  const Vec3& size = grid.size;
  double nearest =
      in_box({-size.x, -size.y, grid.base}, {size.x, size.y, 0}, start, way).first_surface();
  const Stretch over =
      overlap(between(-size.x, size.x, start.x, way.x), between(-size.y, size.y, start.y, way.y));
  if (over.empty()) return nearest;
  for (const double t : {over.enter, over.leave}) {
    if (t < 0 || t >= nearest) continue;
    const Vec3 point = start + way * t;
    if (point.z >= 0 && is_in_wall(grid, point)) nearest = t;
  }

  // Column by column, the ray passes over a few rows of cells.
  const Stretch inside = overlap(overlap(over, between(0, size.z, start.z, way.z)), {0, nearest});
  if (inside.empty()) return nearest;
  const auto [left, right] =
      std::minmax({start.x + way.x * inside.enter, start.x + way.x * inside.leave});
  for (int column = grid.column_at(left); column <= grid.column_at(right); ++column) {
    const double x = grid.vertex(column, 0).x;
    const Stretch part = overlap(inside, between(x - 1e-9, x + grid.step.x + 1e-9, start.x, way.x));
    if (part.empty() || part.enter > nearest) continue;
    const auto [low, high] =
        std::minmax({start.y + way.y * part.enter, start.y + way.y * part.leave});
    for (int row = grid.row_at(low); row <= grid.row_at(high); ++row) {
      for (const int half : {0, 1})
        nearest = std::min(nearest, to_triangle(grid.corners({column, row, half}), start, way));
    }
  }
  return nearest;
}

Vec3 vec3(const double* values) { return {values[0], values[1], values[2]}; }

std::vector<Box> boxes_of(const MeshSurface& surface) {
  constexpr Vec3 kSlack{1e-9, 1e-9, 1e-9};
  std::vector<Box> boxes;
  for (const auto& triangle : surface.triangles) {
    Box& box = boxes.emplace_back();
    for (const int index : triangle) {
      const Vec3 corner = vec3(surface.vertices[index].data());
      box.include({corner - kSlack, corner + kSlack});
    }
  }
  return boxes;
}

}  // namespace

std::array<double, 2> line_through(GeomType type, const Vector3& size, const Vector3& start,
                                   const Vector3& way) {
  const Stretch inside =
      in_primitive(type, vec3(size.data()), vec3(start.data()), vec3(way.data()));
  return {inside.enter, inside.leave};
}

TriangleTree::TriangleTree(const MeshSurface& surface) : tree_(boxes_of(surface), 4) {
  const auto vertex = [&](int index) { return vec3(surface.vertices[index].data()); };
  for (const int index : tree_.order) {
    const auto& [a, b, c] = surface.triangles[index];
    triangles_.push_back({vertex(a), vertex(b), vertex(c)});
  }
}

double TriangleTree::cast(const Vec3& start, const Vec3& way) const {
  double nearest = kInfinity;
  for (int index = 0; index < std::ssize(tree_.nodes);) {
    const BoxTree::Node& node = tree_.nodes[index];
    if (overlap(in_box(node.box.low, node.box.high, start, way), {0, nearest}).empty()) {
      index = node.next;
      continue;
    }
    for (int i = node.first; i < node.last; ++i)
      nearest = std::min(nearest, to_triangle(triangles_[i], start, way));
    ++index;
  }
  return nearest;
}

double cast_ray(const RayScene& scene, int geom, const GeomFrame& frame, const Ray& ray) noexcept {
  const Geom& target = scene.model.geoms[geom];
  const auto turn_back = [&](const Vec3& outer) {
    return vec3(frame.rotation[0]) * outer.x + vec3(frame.rotation[1]) * outer.y +
           vec3(frame.rotation[2]) * outer.z;
  };
  const Vec3 start = turn_back(vec3(ray.start) - vec3(frame.position));
  const Vec3 way = turn_back(vec3(ray.way));
  if (!std::isfinite(dot(start, way))) return kInfinity;
  const Vec3 size = vec3(frame.resized ? frame.size : target.size.data());
  switch (target.type) {
    case GeomType::kPlane:
      return to_plane(size, start, way);
    case GeomType::kHeightField:
      return to_height_field(Grid(*scene.model.height_fields[target.shape]), start, way);
    case GeomType::kMesh:
      return target.surface < 0 ? kInfinity : scene.meshes[target.surface].cast(start, way);
    default:
      return in_primitive(target.type, size, start, way).first_surface();
  }
}

}  // namespace abreast
