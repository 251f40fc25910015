// A convex polyhedron with the adjacency that collision needs.
#pragma once

#include <span>
#include <vector>

#include "physics/narrow/geometry.h"
#include "physics/narrow/support_table.h"

namespace abreast::narrow {

// A face with more corners than this keeps an evenly spread choice of them.
inline constexpr int kMaxFaceCorners = 128;

// Lists of indices, stored end to end.
class IndexLists {
 public:
  IndexLists() = default;
  explicit IndexLists(const std::vector<std::vector<int>>& lists);

  std::span<const int> operator[](int list) const {
    return {indices_.data() + starts_[list], indices_.data() + starts_[list + 1]};
  }

 private:
  std::vector<int> starts_{0};
  std::vector<int> indices_;
};

struct Topology {
  Topology() = default;
  // `faces` lists each face's corners, anticlockwise seen from outside. `inner`, if not empty,
  // lists for each face the other vertices that lie on it.
  Topology(int vertex_count, const std::vector<std::vector<int>>& faces,
           const std::vector<std::vector<int>>& inner = {});

  IndexLists corners;     // of each face
  IndexLists faces_at;    // each vertex
  IndexLists edges_from;  // each vertex: the corner before it in each of its faces
};

// Vertex i of a box is on the positive side of axis k if bit k of i is set.
Topology box_topology();
inline constexpr std::array<Vec3, 6> kBoxNormals{
    {{1, 0, 0}, {-1, 0, 0}, {0, 1, 0}, {0, -1, 0}, {0, 0, 1}, {0, 0, -1}}};

// A shape's farthest point in some direction.
struct Support {
  Vec3 point;
  int vertex;  // of a polyhedron; of a segment or cylinder, 1 at the upper end and 0 at the lower
};

// A mesh's hull. Triangles that are nearly in one plane make one face.
class Hull {
 public:
  Hull(std::vector<Vec3> vertices, const std::vector<std::array<int, 3>>& triangles,
       std::vector<Vec3> file_normals, bool mirrored);

  const std::vector<Vec3>& vertices() const { return vertices_; }
  const std::vector<Vec3>& normals() const { return normals_; }
  const Topology& topology() const { return topology_; }

  Support farthest(const Vec3& direction) const {
    const Candidate& best = table_.farthest(direction);
    if (!best.inner) return {best.point(), best.vertex};
    const int corner = farthest_corner(best.vertex, direction);
    return {vertices_[corner], corner};
  }

 private:
  int farthest_corner(int inner_vertex, const Vec3& direction) const;

  std::vector<Vec3> vertices_;
  std::vector<Vec3> normals_;  // of the faces
  Topology topology_;
  SupportTable table_;
};

}  // namespace abreast::narrow
