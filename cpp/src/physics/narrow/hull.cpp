#include "physics/narrow/hull.h"

#include <numeric>
#include <utility>

namespace abreast::narrow {
namespace {

using Triangle = std::array<int, 3>;
using Lists = std::vector<std::vector<int>>;

// Triangles within 0.005 rad of a face's largest triangle belong to that face.
constexpr double kCosineOfMergeAngle = 1 - 0.005 * 0.005 / 2;

// Directions are sorted into the cells of a grid on each side of a cube.
constexpr int kCellsAcross = 6;
constexpr int kCells = 6 * kCellsAcross * kCellsAcross;

int cell_of(const Vec3& direction) {
  const Vec3 size = absolute(direction);
  const int axis = size.x >= size.y && size.x >= size.z ? 0 : (size.y >= size.z ? 1 : 2);
  const double scale = kCellsAcross / 2.0 / size[axis];
  int cell = 2 * axis + (direction[axis] < 0 ? 1 : 0);
  for (const int other : {(axis + 1) % 3, (axis + 2) % 3}) {
    const double place = direction[other] * scale + kCellsAcross / 2.0;
    cell = cell * kCellsAcross +
           (place > 0 ? static_cast<int>(std::min(place, kCellsAcross - 0.5)) : 0);
  }
  return cell;
}

Vec3 middle_of(int cell) {
  const auto place = [](int index) { return (2.0 * index + 1) / kCellsAcross - 1; };
  const int side = cell / (kCellsAcross * kCellsAcross);
  const int axis = side / 2;
  Vec3 direction = kBoxNormals[side];
  direction[(axis + 1) % 3] = place(cell / kCellsAcross % kCellsAcross);
  direction[(axis + 2) % 3] = place(cell % kCellsAcross);
  return direction;
}

void remove_repeats(std::vector<int>& indices) {
  std::sort(indices.begin(), indices.end());
  indices.erase(std::unique(indices.begin(), indices.end()), indices.end());
}

// For each vertex, the others that it shares an edge of `polygons` with.
template <class Polygons>
Lists adjacent_vertices(size_t vertex_count, const Polygons& polygons) {
  Lists adjacent(vertex_count);
  for (const auto& polygon : polygons) {
    int previous = polygon.back();
    for (const int vertex : polygon) {
      adjacent[vertex].push_back(previous);
      adjacent[previous].push_back(vertex);
      previous = vertex;
    }
  }
  for (auto& list : adjacent) remove_repeats(list);
  return adjacent;
}

// The convex outline of `members`, anticlockwise about `normal` (Andrew's monotone chain).
std::vector<int> outline(const std::vector<Vec3>& vertices, std::vector<int> members,
                         const Vec3& normal) {
  const Vec3 right = perpendicular(normal);
  const Vec3 up = cross(normal, right);
  const auto place = [&](int vertex) {
    return std::pair(dot(vertices[vertex], right), dot(vertices[vertex], up));
  };
  const auto turns_left = [&](int a, int b, int c) {
    const auto [ax, ay] = place(a);
    const auto [bx, by] = place(b);
    const auto [cx, cy] = place(c);
    return (bx - ax) * (cy - ay) > (by - ay) * (cx - ax);
  };
  std::sort(members.begin(), members.end(), [&](int a, int b) { return place(a) < place(b); });
  std::vector<int> chain;
  for (int half = 0; half < 2; ++half) {
    const size_t start = chain.size();
    for (const int vertex : members) {
      while (chain.size() >= start + 2 && !turns_left(chain.end()[-2], chain.back(), vertex)) {
        chain.pop_back();
      }
      chain.push_back(vertex);
    }
    chain.pop_back();
    std::reverse(members.begin(), members.end());
  }
  const size_t kept = std::min<size_t>(chain.size(), kMaxFaceCorners);
  for (size_t i = 0; i < kept; ++i) chain[i] = chain[i * chain.size() / kept];
  chain.resize(kept);
  return chain;
}

struct Patch {
  std::vector<int> vertices;
  Vec3 area{};  // along the normal
};

// Grows patches of nearly coplanar triangles, from the largest triangle down.
std::vector<Patch> flat_patches(const std::vector<Vec3>& vertices,
                                const std::vector<Triangle>& triangles) {
  std::vector<Vec3> areas;
  Lists triangles_at(vertices.size());
  for (const auto& [a, b, c] : triangles) {
    for (const int vertex : {a, b, c}) triangles_at[vertex].push_back(areas.size());
    areas.push_back(cross(vertices[b] - vertices[a], vertices[c] - vertices[a]));
  }
  std::vector<int> seeds(triangles.size());
  std::iota(seeds.begin(), seeds.end(), 0);
  std::stable_sort(seeds.begin(), seeds.end(), [&](int a, int b) {
    return squared_length(areas[a]) > squared_length(areas[b]);
  });

  std::vector<Patch> patches;
  std::vector<bool> taken(triangles.size());
  std::vector<int> last_seed(vertices.size(), -1);
  for (const int seed : seeds) {
    if (taken[seed] || squared_length(areas[seed]) == 0) continue;
    const Vec3 normal = normalized(areas[seed]);
    Patch& patch = patches.emplace_back();
    const auto take = [&](int triangle) {
      taken[triangle] = true;
      patch.area = patch.area + areas[triangle];
      for (const int vertex : triangles[triangle]) {
        if (std::exchange(last_seed[vertex], seed) != seed) patch.vertices.push_back(vertex);
      }
    };
    take(seed);
    for (size_t next = 0; next < patch.vertices.size(); ++next) {
      for (const int other : triangles_at[patch.vertices[next]]) {
        const bool flat = dot(areas[other], normal) >= kCosineOfMergeAngle * length(areas[other]);
        if (flat && !taken[other]) take(other);
      }
    }
  }
  return patches;
}

}  // namespace

IndexLists::IndexLists(const Lists& lists) {
  for (const auto& list : lists) {
    indices_.insert(indices_.end(), list.begin(), list.end());
    starts_.push_back(indices_.size());
  }
}

Topology::Topology(int vertex_count, const Lists& faces, const Lists& inner)
    : corners(faces), edges_from(adjacent_vertices(vertex_count, faces)) {
  Lists touching(vertex_count);
  for (size_t face = 0; face < faces.size(); ++face) {
    for (const int vertex : faces[face]) touching[vertex].push_back(face);
  }
  for (size_t face = 0; face < inner.size(); ++face) {
    for (const int vertex : inner[face]) touching[vertex].push_back(face);
  }
  for (auto& list : touching) remove_repeats(list);
  faces_at = IndexLists(touching);
}

Topology box_topology() {
  return {8, {{1, 3, 7, 5}, {0, 4, 6, 2}, {2, 6, 7, 3}, {0, 1, 5, 4}, {4, 5, 7, 6}, {0, 2, 3, 1}}};
}

Hull::Hull(std::vector<Vec3> vertices, const std::vector<Triangle>& triangles)
    : vertices_(std::move(vertices)), neighbours_(adjacent_vertices(vertices_.size(), triangles)) {
  Lists faces;
  Lists members;
  for (Patch& patch : flat_patches(vertices_, triangles)) {
    const Vec3 normal = normalized(patch.area);
    std::vector<int> corners = outline(vertices_, patch.vertices, normal);
    if (corners.size() < 3) continue;
    normals_.push_back(normal);
    faces.push_back(std::move(corners));
    members.push_back(std::move(patch.vertices));
  }
  topology_ = Topology(vertices_.size(), faces, members);

  for (int cell = 0; cell < kCells; ++cell) {
    const Vec3 direction = middle_of(cell);
    const auto lower = [&](const Vec3& a, const Vec3& b) { return dot(a - b, direction) < 0; };
    starts_.push_back(std::max_element(vertices_.begin(), vertices_.end(), lower) -
                      vertices_.begin());
  }
}

int Hull::farthest_vertex(const Vec3& direction) const {
  return climb(starts_[cell_of(direction)], direction);
}

// On a convex surface, a vertex with no higher neighbour is the highest.
int Hull::climb(int vertex, const Vec3& direction) const {
  double height = dot(vertices_[vertex], direction);
  for (int from = -1; from != vertex;) {
    from = vertex;
    for (const int neighbour : neighbours_[from]) {
      const double neighbour_height = dot(vertices_[neighbour], direction);
      if (neighbour_height > height) {
        height = neighbour_height;
        vertex = neighbour;
      }
    }
  }
  return vertex;
}

}  // namespace abreast::narrow
