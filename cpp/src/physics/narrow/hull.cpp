#include "physics/narrow/hull.h"

#include <utility>

#include "physics/narrow/hull_faces.h"

namespace abreast::narrow {
namespace {

using Lists = std::vector<std::vector<int>>;

void remove_repeats(std::vector<int>& indices) {
  std::sort(indices.begin(), indices.end());
  indices.erase(std::unique(indices.begin(), indices.end()), indices.end());
}

// For each vertex, the corner before it in each of the `polygons`. On a closed surface, those are
// all the vertices that it shares an edge with.
template <class Polygons>
Lists adjacent_vertices(size_t vertex_count, const Polygons& polygons) {
  Lists adjacent(vertex_count);
  for (const auto& polygon : polygons) {
    int previous = polygon.back();
    for (const int vertex : polygon) {
      adjacent[vertex].push_back(previous);
      previous = vertex;
    }
  }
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
  Topology box{
      8, {{5, 1, 3, 7}, {0, 4, 6, 2}, {6, 7, 3, 2}, {0, 1, 5, 4}, {4, 5, 7, 6}, {1, 0, 2, 3}}};
  // MuJoCo tries a corner's edges along x, y and z in turn.
  box.edges_from = IndexLists(
      {{1, 2, 4}, {0, 3, 5}, {3, 0, 6}, {2, 1, 7}, {5, 6, 0}, {4, 7, 1}, {7, 4, 2}, {6, 5, 3}});
  return box;
}

Hull::Hull(std::vector<Vec3> vertices, const std::vector<Triangle>& triangles,
           std::vector<Vec3> file_normals, bool mirrored)
    : vertices_(std::move(vertices)) {
  Lists faces;
  Lists members;
  for (HullFace& face : merge_triangles(vertices_, triangles, std::move(file_normals), mirrored)) {
    normals_.push_back(face.normal);
    faces.push_back(std::move(face.corners));
    members.push_back(std::move(face.members));
  }
  topology_ = Topology(vertices_.size(), faces, members);

  std::vector<Candidate> candidates;
  for (int vertex = 0; vertex < std::ssize(vertices_); ++vertex) {
    const auto [x, y, z] = vertices_[vertex];
    candidates.push_back({static_cast<float>(x), static_cast<float>(y), static_cast<float>(z),
                          vertex, topology_.edges_from[vertex].empty()});
  }
  table_ = SupportTable(candidates, adjacent_vertices(vertices_.size(), triangles));
}

// A vertex inside a face gives way to the face's corners.
int Hull::farthest_corner(int inner_vertex, const Vec3& direction) const {
  if (topology_.faces_at[inner_vertex].empty()) return inner_vertex;
  const std::span<const int> corners = topology_.corners[topology_.faces_at[inner_vertex][0]];
  return *std::max_element(corners.begin(), corners.end(), [&](int a, int b) {
    return dot(vertices_[a] - vertices_[b], direction) < 0;
  });
}

}  // namespace abreast::narrow
