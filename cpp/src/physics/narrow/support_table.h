// Finds a hull's farthest vertex in any direction. Directions are sorted into the cells of a grid
// on each side of a cube, and a cell lists the few vertices that can be farthest somewhere in it.
#pragma once

#include <vector>

#include "physics/narrow/geometry.h"

namespace abreast::narrow {

// A hull's vertex. Meshes are in single precision, so this loses nothing.
struct Candidate {
  Vec3 point() const { return {x, y, z}; }

  float x, y, z;
  int vertex : 31;
  bool inner : 1;  // it is no corner of any face
};

class SupportTable {
 public:
  SupportTable() = default;
  // `neighbours` has, for each vertex, those that it shares an edge with.
  SupportTable(const std::vector<Candidate>& vertices,
               const std::vector<std::vector<int>>& neighbours);

  const Candidate& farthest(const Vec3& direction) const {
    const int cell = cell_of(direction);
    int best = starts_[cell];
    double height = -kInfinity;
    for (int i = starts_[cell]; i < starts_[cell + 1]; ++i) {
      const double other = dot(candidates_[i].point(), direction);
      // Arithmetic, since a branch here would be mispredicted half of the time.
      best += (i - best) * static_cast<int>(other > height);
      height = std::max(height, other);
    }
    return candidates_[best];
  }

 private:
  int cell_of(const Vec3& direction) const {
    const double parts[] = {direction.x, direction.y, direction.z, direction.x, direction.y};
    const Vec3 size = absolute(direction);
    const int axis = size.z > std::max(size.x, size.y) ? 2 : static_cast<int>(size.y > size.x);
    const double half = across_ / 2.0;
    const double scale = half / std::abs(parts[axis]);
    const auto index = [&](double part) {
      return static_cast<int>(std::min(across_ - 0.5, std::max(0.0, part * scale + half)));
    };
    const int side = 2 * axis + static_cast<int>(parts[axis] < 0);
    return (side * across_ + index(parts[axis + 1])) * across_ + index(parts[axis + 2]);
  }

  std::array<Vec3, 4> corners_of(int cell) const;

  int across_ = 0;  // cells along an edge of the cube
  std::vector<int> starts_{0};
  std::vector<Candidate> candidates_;  // copies, so that a cell's lie together in memory
};

}  // namespace abreast::narrow
