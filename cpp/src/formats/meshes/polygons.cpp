#include "formats/meshes/polygons.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "model/spatial.h"

namespace abreast {
namespace {

using namespace spatial;

// In single precision, since MuJoCo's choices near a tie are made in that.
struct Point {
  float x, y;
};

// The two axes of the coordinate plane that the first true corner of the face lies closest to.
std::array<int, 2> flat_axes(const std::vector<int>& corners, const TriangleMesh& mesh) {
  const auto at = [&](std::size_t i) { return mesh.vertices[corners[i % corners.size()]]; };
  for (std::size_t i = 0; i < corners.size(); ++i) {
    Vector3 normal = cross(at(i + 1) - at(i), at(i + 2) - at(i + 1));
    for (double& value : normal) value = std::abs(value);
    const auto [x, y, z] = normal;
    if (std::max({x, y, z}) <= std::numeric_limits<float>::epsilon()) continue;
    if (x > y && x > z) break;
    return {0, z > x && z > y ? 1 : 2};
  }
  return {1, 2};
}

// By the number of edges that a ray along x crosses.
bool contains(const std::array<Point, 3>& triangle, Point point) {
  bool inside = false;
  for (int i = 0; i < 3; ++i) {
    const Point a = triangle[i];
    const Point b = triangle[(i + 2) % 3];
    const bool spans = (a.y > point.y) != (b.y > point.y);
    if (spans && point.x < (b.x - a.x) * (point.y - a.y) / (b.y - a.y) + a.x) inside = !inside;
  }
  return inside;
}

// MuJoCo takes the face's winding from the way in which the first edge passes the origin. That can
// misjudge a corner of a face which lies away from the origin, and its mass then shows it.
bool turns_inwards(const std::array<Point, 3>& triangle) {
  const auto [a, b, c] = triangle;
  const float turn = (b.x - a.x) * (c.y - b.y) - (b.y - a.y) * (c.x - b.x);
  return !(turn * ((a.x * b.y - a.y * b.x) / 2) < 0);
}

void add_fan(const std::vector<int>& corners, std::size_t apex, TriangleMesh& mesh) {
  const std::size_t count = corners.size();
  for (std::size_t i = apex + 1; i + 1 < apex + count; ++i)
    mesh.triangles.push_back({corners[apex], corners[i % count], corners[(i + 1) % count]});
}

}  // namespace

void PolygonCutter::add(std::vector<int> corners, TriangleMesh& mesh) {
  // check_mesh has the last word on the others.
  const bool known = std::ranges::all_of(
      corners, [&](int corner) { return corner >= 0 && corner < std::ssize(mesh.vertices); });
  if (known && corners.size() == 4) {
    const auto diagonal = [&](int from) {
      return norm(mesh.vertices[corners[from + 2]] - mesh.vertices[corners[from]]);
    };
    return add_fan(corners, diagonal(0) < diagonal(1) ? 0 : 1, mesh);
  }
  if (known && corners.size() > 4) clip_ears(corners, mesh);
  add_fan(corners, 0, mesh);
}

// Leaves the corners that are still to be cut.
void PolygonCutter::clip_ears(std::vector<int>& corners, TriangleMesh& mesh) {
  const std::array<int, 2> axes = flat_axes(corners, mesh);
  std::size_t first = 0;
  const auto corner = [&](std::size_t i) { return corners[(first + i) % corners.size()]; };
  const auto point = [&](std::size_t i) {
    const Vector3& vertex = mesh.vertices[corner(i)];
    return Point{static_cast<float>(vertex[axes[0]]), static_cast<float>(vertex[axes[1]])};
  };
  for (std::size_t failures = 0; corners.size() > 3 && tests_left_ > 0;) {
    // MuJoCo leaves a hole where it finds no ear.
    if (failures > corners.size()) return corners.clear();
    first %= corners.size();
    const std::array triangle{point(0), point(1), point(2)};
    bool is_ear = turns_inwards(triangle);
    std::size_t other = 3;
    for (; is_ear && other < corners.size(); ++other) is_ear = !contains(triangle, point(other));
    tests_left_ -= static_cast<long long>(other);
    if (is_ear) {
      mesh.triangles.push_back({corner(0), corner(1), corner(2)});
      corners.erase(corners.begin() + static_cast<std::ptrdiff_t>((first + 1) % corners.size()));
      failures = 0;
    } else {
      ++first;
      ++failures;
    }
  }
}

}  // namespace abreast
