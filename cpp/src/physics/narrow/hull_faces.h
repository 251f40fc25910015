// The flat faces of a hull, from its triangles.
#pragma once

#include <vector>

#include "physics/narrow/geometry.h"

namespace abreast::narrow {

using Triangle = std::array<int, 3>;

struct HullFace {
  std::vector<int> corners;  // anticlockwise seen from outside
  std::vector<int> members;  // the corners, and the vertices between and inside them
  Vec3 normal;
};

// Adjoining triangles make one face if their `file_normals`, or without those their own normals,
// have the same latitude and longitude to the nearest 0.01 rad. A face begins with the first edge
// of its outline that `triangles` listed before they were `mirrored`. Both rules are MuJoCo's, and
// decide the corners a patch keeps.
std::vector<HullFace> merge_triangles(const std::vector<Vec3>& vertices,
                                      const std::vector<Triangle>& triangles,
                                      std::vector<Vec3> file_normals, bool mirrored);

}  // namespace abreast::narrow
