// Cuts the faces of an OBJ file into the triangles that MuJoCo cuts them into.
#pragma once

#include <cstddef>
#include <vector>

#include "model/mesh.h"

namespace abreast {

class PolygonCutter {
 public:
  // A face of fewer than three corners adds nothing.
  void add(std::vector<int> corners, TriangleMesh& mesh);

 private:
  void clip_ears(std::vector<int>& corners, TriangleMesh& mesh);

  // Clipping ears can take cubic time. Once a file has used up these tests of a corner against a
  // triangle, its faces become fans, which is right for all that are convex.
  long long tests_left_ = 30'000'000;
};

}  // namespace abreast
