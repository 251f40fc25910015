// Where a tendon touches a sphere or a cylinder that stands in its way. Kernels include this
// header, so it holds nothing inline.
#pragma once

#include "model/kinds.h"

namespace abreast {

// A stretch of tendon between two sites. All points are in the obstacle's frame.
struct Passage {
  GeomType type;  // a sphere, or an endless cylinder along z
  double radius;
  double from[3], to[3];
  bool has_side;
  double side[3];  // the tendon passes on this side, or through the obstacle if it lies inside
};

struct Wrap {
  double meets[3], leaves[3];
  double length;  // along the surface between them
};

// False if the tendon runs straight.
bool find_wrap(const Passage& passage, Wrap& wrap) noexcept;

}  // namespace abreast
