#include "model/mesh.h"

#include <algorithm>

#include "model/spatial.h"

namespace abreast {
namespace {

using namespace spatial;

// Integrals over the solid or shell that some triangles bound.
class Surface {
 public:
  Surface(const std::vector<Vector3>& vertices, const std::vector<Triangle>& triangles,
          MeshInertia kind)
      : vertices_(vertices), triangles_(triangles), kind_(kind) {}

  Vector3 centre_of_mass() const {
    const Vector3 apex = centroid({}, MeshInertia::kShell);
    return kind_ == MeshInertia::kShell ? apex : centroid(apex, kind_);
  }

  // The volume or area, and the inertia about `centre` at unit density.
  std::pair<double, Matrix3> inertia(const Vector3& centre) const {
    double total = 0;
    Matrix3 second{};  // the integral of x x'
    for (const Triangle& triangle : triangles_) {
      const auto [a, b, c] = corners(triangle, centre);
      const double part = measure(a, b, c, kind_);
      const double weight = part / (kind_ == MeshInertia::kShell ? 12 : 20);
      const Vector3 sum = a + b + c;
      total += part;
      for (int i = 0; i < 3; ++i) {
        second[i] = second[i] + (a * a[i] + b * b[i] + c * c[i] + sum * sum[i]) * weight;
      }
    }
    const double trace = second[0][0] + second[1][1] + second[2][2];
    Matrix3 tensor;
    for (int i = 0; i < 3; ++i) tensor[i] = unit_axis(i) * trace - second[i];
    return {total, tensor};
  }

 private:
  Matrix3 corners(const Triangle& triangle, const Vector3& origin) const {
    return {vertices_[triangle[0]] - origin, vertices_[triangle[1]] - origin,
            vertices_[triangle[2]] - origin};
  }

  // A triangle's area, or the volume of its tetrahedron with the origin.
  static double measure(const Vector3& a, const Vector3& b, const Vector3& c, MeshInertia kind) {
    const Vector3 normal = cross(b - a, c - a);
    if (kind == MeshInertia::kShell) return norm(normal) / 2;
    const double volume = dot(a, normal) / 6;
    return kind == MeshInertia::kLegacy ? std::abs(volume) : volume;
  }

  Vector3 centroid(const Vector3& apex, MeshInertia kind) const {
    double total = 0;
    Vector3 moment{};
    for (const Triangle& triangle : triangles_) {
      const auto [a, b, c] = corners(triangle, apex);
      const double part = measure(a, b, c, kind);
      total += part;
      moment = moment + (a + b + c) * (part / (kind == MeshInertia::kShell ? 3 : 4));
    }
    return apex + moment / total;
  }

  const std::vector<Vector3>& vertices_;
  const std::vector<Triangle>& triangles_;
  MeshInertia kind_;
};

// MuJoCo keeps vertices in single precision, and contacts agree with it only if ours are the same.
Vector3 rounded(const Vector3& point) {
  Vector3 result;
  std::ranges::transform(point, result.begin(), [](double value) {
    const volatile auto single = static_cast<float>(value);  // GCC 12 vectorises the rounding away
    return single;
  });
  return result;
}

ConvexMesh keep_used_vertices(const std::vector<Vector3>& vertices, std::vector<Triangle> hull) {
  std::vector<int> index(vertices.size(), -1);
  for (const Triangle& triangle : hull) {
    for (const int corner : triangle) index[corner] = 0;
  }
  ConvexMesh result;
  for (std::size_t i = 0; i < vertices.size(); ++i) {
    if (index[i] < 0) continue;
    index[i] = static_cast<int>(result.vertices.size());
    result.vertices.push_back(rounded(vertices[i]));
  }
  for (Triangle& triangle : hull) {
    for (int& corner : triangle) corner = index[corner];
  }
  result.triangles = std::move(hull);
  return result;
}

// Of points that surround the origin.
MeshBounds bounds_of(const std::vector<Vector3>& points) {
  Vector3 low{}, high{};
  for (const Vector3& point : points) {
    for (int i = 0; i < 3; ++i) {
      low[i] = std::min(low[i], point[i]);
      high[i] = std::max(high[i], point[i]);
    }
  }
  MeshBounds bounds{(low + high) / 2, (high - low) / 2};
  const auto axis = std::ranges::max_element(bounds.half) - bounds.half.begin();
  const auto squared_radius = [&](const Vector3& point) {
    Vector3 sideways = point - bounds.middle;
    sideways[axis] = 0;
    return dot(sideways, sideways);
  };
  const double widest = squared_radius(std::ranges::max(points, {}, squared_radius));
  bounds.capsule_radius = std::sqrt(widest);
  for (const Vector3& point : points) {
    const Vector3 offset = point - bounds.middle;
    const double in_cap = std::sqrt(widest - squared_radius(point));
    bounds.capsule_half_length =
        std::max(bounds.capsule_half_length, std::abs(offset[axis]) - in_cap);
    bounds.ball_radius = std::max(bounds.ball_radius, norm(offset));
  }
  return bounds;
}

void place(TriangleMesh& mesh, std::vector<Triangle>& hull, const MeshOptions& options) {
  const Pose to_reference = inverse(options.reference);
  for (Vector3& vertex : mesh.vertices) {
    vertex = to_reference * vertex;
    for (int i = 0; i < 3; ++i) vertex[i] *= options.scale[i];
  }
  if (options.scale[0] * options.scale[1] * options.scale[2] > 0) return;
  for (Triangle& triangle : mesh.triangles) std::swap(triangle[1], triangle[2]);
  for (Triangle& triangle : hull) std::swap(triangle[1], triangle[2]);
}

}  // namespace

MeshShape shape_mesh(TriangleMesh mesh, const MeshOptions& options, bool with_hull,
                     const Source& source) {
  if (mesh.vertices.size() < 4) source.fail("a mesh needs at least 4 vertices");
  for (Vector3& vertex : mesh.vertices) vertex = rounded(vertex);
  const bool hull_is_surface = mesh.triangles.empty() || options.inertia == MeshInertia::kConvex;
  std::vector<Triangle> hull;
  if (with_hull || hull_is_surface) {
    hull = convex_hull(mesh.vertices, options.most_hull_vertices, source);
  }
  std::vector<Vector3> file_normals;
  file_normals.reserve(hull.size());
  for (const auto& [a, b, c] : hull) {
    file_normals.push_back(
        cross(mesh.vertices[b] - mesh.vertices[a], mesh.vertices[c] - mesh.vertices[a]));
  }
  place(mesh, hull, options);

  const Surface surface(mesh.vertices, hull_is_surface ? hull : mesh.triangles, options.inertia);
  const Vector3 centre = surface.centre_of_mass();
  const auto [measure, tensor] = surface.inertia(centre);
  const PrincipalAxes principal = principal_axes(tensor, 1e-7);  // where MuJoCo stops too
  if (!(measure > 0 && principal.values[2] > 0 && std::isfinite(principal.values[0]))) {
    source.fail(
        "the mesh encloses no volume, or its faces point inwards; repair it, or in MJCF set "
        "inertia=\"convex\" or \"shell\"");
  }

  MeshShape shape;
  shape.frame = {centre, principal.rotation};
  shape.mass = {measure, principal.values / measure};
  const Quaternion to_frame = inverse(principal.rotation);
  for (Vector3& vertex : mesh.vertices) {
    vertex = rotate(to_frame, vertex - centre);
    for (int i = 0; i < 3; ++i) shape.reach[i] = std::max(shape.reach[i], std::abs(vertex[i]));
  }
  shape.bounds = bounds_of(mesh.vertices);
  shape.surface.triangles = mesh.triangles.empty() ? hull : mesh.triangles;
  std::ranges::transform(mesh.vertices, std::back_inserter(shape.surface.vertices), rounded);
  if (with_hull) {
    shape.hull = keep_used_vertices(mesh.vertices, std::move(hull));
    shape.hull.file_normals = std::move(file_normals);
    shape.hull.mirrored = options.scale[0] * options.scale[1] * options.scale[2] < 0;
  }
  return shape;
}

}  // namespace abreast
