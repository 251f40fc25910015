#include "physics/narrow/hull_faces.h"

#include <map>
#include <set>
#include <utility>

#include "physics/narrow/face_order.h"
#include "physics/narrow/hull.h"

namespace abreast::narrow {
namespace {

constexpr double kAngleStep = 0.01;       // (rad)
constexpr int kHalfTurn = 314;            // in those steps; east or west, it is the same longitude
constexpr double kPoleCosine = 1 - 1e-7;  // nearer to a pole, longitude does not count

using VertexPair = std::pair<int, int>;
using Lists = std::vector<std::vector<int>>;

// The closed paths of those `edges` that are not also there in reverse. A path that touches itself
// is parted there.
Lists outlines(const std::vector<VertexPair>& edges) {
  const std::set<VertexPair> all(edges.begin(), edges.end());
  std::multimap<int, int> unused;
  for (const auto& [from, to] : edges) {
    if (!all.contains({to, from})) unused.emplace(from, to);
  }
  Lists paths;
  for (const auto& [start, second] : edges) {
    if (all.contains({second, start})) continue;
    const std::size_t whole = paths.size();
    paths.emplace_back();
    std::vector<int> path;
    std::set<int> passed;
    for (int vertex = start; unused.contains(vertex) && (path.empty() || vertex != start);) {
      if (!passed.insert(vertex).second) {
        const auto loop = std::find(path.rbegin(), path.rend(), vertex).base() - 1;
        for (auto corner = loop + 1; corner != path.end(); ++corner) passed.erase(*corner);
        paths.emplace_back(loop, path.end());
        path.erase(loop, path.end());
      }
      path.push_back(vertex);
      vertex = unused.extract(unused.lower_bound(vertex)).mapped();
    }
    paths[whole] = std::move(path);
  }
  std::erase_if(paths, [](const std::vector<int>& path) { return path.size() < 3; });
  return paths;
}

// Twice the area, along the normal.
Vec3 area_of(const std::vector<Vec3>& vertices, std::span<const int> corners) {
  const Vec3& apex = vertices[corners[0]];
  Vec3 area{};
  for (size_t k = 2; k < corners.size(); ++k) {
    area = area + cross(vertices[corners[k - 1]] - apex, vertices[corners[k]] - apex);
  }
  return area;
}

// The vertices that `edges` lead to from `start`.
std::vector<int> connected(const std::multimap<int, int>& edges, int start) {
  std::vector<int> found{start};
  std::set<int> seen{start};
  for (size_t next = 0; next < found.size(); ++next) {
    for (auto [edge, end] = edges.equal_range(found[next]); edge != end; ++edge) {
      if (seen.insert(edge->second).second) found.push_back(edge->second);
    }
  }
  return found;
}

void thin_out(std::vector<int>& corners) {
  const size_t kept = std::min<size_t>(corners.size(), kMaxFaceCorners);
  for (size_t i = 0; i < kept; ++i) corners[i] = corners[i * corners.size() / kept];
  corners.resize(kept);
}

// The triangles at each latitude and longitude, in order.
Lists flat_groups(const std::vector<Vec3>& normals) {
  std::map<Bearing, std::vector<int>> at_bearing;
  std::vector<Bearing> bearings;
  for (size_t index = 0; index < normals.size(); ++index) {
    const auto [x, y, z] = normalized(normals[index]);
    const double from_pole = std::acos(std::clamp(z, -1.0, 1.0));
    const double longitude = std::abs(z) > kPoleCosine ? 0 : std::atan2(y, x);
    Bearing bearing{std::lround(longitude / kAngleStep), std::lround(from_pole / kAngleStep)};
    if (bearing.first == -kHalfTurn) bearing.first = kHalfTurn;
    std::vector<int>& group = at_bearing[bearing];
    if (group.empty()) bearings.push_back(bearing);
    group.push_back(index);
  }
  Lists groups;
  for (const int face : order_of_faces(bearings)) {
    groups.push_back(std::move(at_bearing[bearings[face]]));
  }
  return groups;
}

}  // namespace

std::vector<HullFace> merge_triangles(const std::vector<Vec3>& vertices,
                                      const std::vector<Triangle>& triangles,
                                      std::vector<Vec3> file_normals, bool mirrored) {
  for (size_t index = file_normals.size(); index < triangles.size(); ++index) {
    file_normals.push_back(area_of(vertices, triangles[index]));
  }
  std::vector<HullFace> faces;
  for (const std::vector<int>& group : flat_groups(file_normals)) {
    std::vector<VertexPair> edges;
    Vec3 whole_area{};
    for (const int index : group) {
      auto [a, b, c] = triangles[index];
      if (mirrored) std::swap(b, c);
      edges.insert(edges.end(), {{a, b}, {b, c}, {c, a}});
      whole_area = whole_area + area_of(vertices, triangles[index]);
    }
    const std::multimap<int, int> links(edges.begin(), edges.end());
    for (std::vector<int>& corners : outlines(edges)) {
      if (mirrored) std::reverse(corners.begin() + 1, corners.end());
      const Vec3 area = area_of(vertices, corners);
      // The outline of a hole runs the other way.
      if (!(dot(area, whole_area) > 0)) continue;
      thin_out(corners);
      std::vector<int> members = connected(links, corners[0]);
      faces.push_back({std::move(corners), std::move(members), normalized(area)});
    }
  }
  return faces;
}

}  // namespace abreast::narrow
