#include "physics/narrow/hull.h"

#include <utility>

#include "physics/narrow/hull_faces.h"

namespace abreast::narrow {
namespace {

using Lists = std::vector<std::vector<int>>;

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
  return {8, {{5, 1, 3, 7}, {0, 4, 6, 2}, {6, 7, 3, 2}, {0, 1, 5, 4}, {4, 5, 7, 6}, {1, 0, 2, 3}}};
}

Hull::Hull(std::vector<Vec3> vertices, const std::vector<Triangle>& triangles,
           std::vector<Vec3> file_normals, bool mirrored)
    : vertices_(std::move(vertices)), neighbours_(adjacent_vertices(vertices_.size(), triangles)) {
  Lists faces;
  Lists members;
  for (HullFace& face : merge_triangles(vertices_, triangles, std::move(file_normals), mirrored)) {
    normals_.push_back(face.normal);
    faces.push_back(std::move(face.corners));
    members.push_back(std::move(face.members));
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
  const int vertex = climb(starts_[cell_of(direction)], direction);
  if (!topology_.edges_from[vertex].empty() || topology_.faces_at[vertex].empty()) return vertex;
  // A vertex inside a face gives way to the face's corners.
  const std::span<const int> corners = topology_.corners[topology_.faces_at[vertex][0]];
  return *std::max_element(corners.begin(), corners.end(), [&](int a, int b) {
    return dot(vertices_[a] - vertices_[b], direction) < 0;
  });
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
