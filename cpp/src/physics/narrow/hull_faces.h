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

// Adjoining triangles that are nearly in one plane make one face. As in MuJoCo, a face begins with
// the first edge of its outline that `triangles` lists, which decides the corners a patch keeps.
std::vector<HullFace> merge_triangles(const std::vector<Vec3>& vertices,
                                      const std::vector<Triangle>& triangles);

}  // namespace abreast::narrow
