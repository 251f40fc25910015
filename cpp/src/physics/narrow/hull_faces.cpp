#include "physics/narrow/hull_faces.h"

#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "physics/narrow/hull.h"

namespace abreast::narrow {
namespace {

// Triangles within 0.005 rad of a face's largest triangle belong to that face.
constexpr double kCosineOfMergeAngle = 1 - 0.005 * 0.005 / 2;

using Edge = std::pair<int, int>;
using Lists = std::vector<std::vector<int>>;

// The closed paths of those `edges` that are not also there in reverse.
Lists outlines(const std::vector<Edge>& edges) {
  const std::set<Edge> all(edges.begin(), edges.end());
  std::multimap<int, int> unused;
  for (const auto& [from, to] : edges) {
    if (!all.contains({to, from})) unused.emplace(from, to);
  }
  Lists paths;
  for (const auto& [start, second] : edges) {
    if (all.contains({second, start})) continue;
    std::vector<int> path;
    for (int vertex = start; unused.contains(vertex) && (path.empty() || vertex != start);) {
      path.push_back(vertex);
      vertex = unused.extract(unused.lower_bound(vertex)).mapped();
    }
    if (path.size() >= 3) paths.push_back(std::move(path));
  }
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

// Grows groups of nearly coplanar triangles, from the largest triangle down. Each is in order.
Lists flat_groups(const std::vector<Vec3>& vertices, const std::vector<Triangle>& triangles) {
  std::vector<Vec3> areas;
  std::map<Edge, int> left_of;
  for (const Triangle& triangle : triangles) {
    for (int k = 0; k < 3; ++k) left_of[{triangle[k], triangle[(k + 1) % 3]}] = areas.size();
    areas.push_back(area_of(vertices, triangle));
  }
  std::vector<int> seeds(triangles.size());
  std::iota(seeds.begin(), seeds.end(), 0);
  std::stable_sort(seeds.begin(), seeds.end(), [&](int a, int b) {
    return squared_length(areas[a]) > squared_length(areas[b]);
  });

  Lists groups;
  std::vector<bool> taken(triangles.size());
  for (const int seed : seeds) {
    if (taken[seed]) continue;
    taken[seed] = true;
    const Vec3 normal = normalized(areas[seed]);
    std::vector<int>& group = groups.emplace_back(1, seed);
    for (size_t next = 0; next < group.size(); ++next) {
      const Triangle& triangle = triangles[group[next]];
      for (int k = 0; k < 3; ++k) {
        const int other = left_of[{triangle[(k + 1) % 3], triangle[k]}];
        const bool flat = dot(areas[other], normal) >= kCosineOfMergeAngle * length(areas[other]);
        if (!flat || taken[other]) continue;
        taken[other] = true;
        group.push_back(other);
      }
    }
    std::sort(group.begin(), group.end());
  }
  return groups;
}

}  // namespace

std::vector<HullFace> merge_triangles(const std::vector<Vec3>& vertices,
                                      const std::vector<Triangle>& triangles) {
  std::vector<HullFace> faces;
  for (const std::vector<int>& group : flat_groups(vertices, triangles)) {
    std::vector<Edge> edges;
    Vec3 whole_area{};
    for (const int index : group) {
      const auto [a, b, c] = triangles[index];
      edges.insert(edges.end(), {{a, b}, {b, c}, {c, a}});
      whole_area = whole_area + area_of(vertices, triangles[index]);
    }
    const std::multimap<int, int> links(edges.begin(), edges.end());
    for (std::vector<int>& corners : outlines(edges)) {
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
