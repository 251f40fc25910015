// Simplices in the Minkowski difference of two cores: the set of all (point of the first) - (point
// of the second). It holds the origin exactly when the cores overlap.
#pragma once

#include "physics/narrow/convex.h"

namespace abreast::narrow {

struct Difference {
  Vec3 point;  // on_first - the point on the second
  Vec3 on_first;
  int first_vertex;
  int second_vertex;
};

inline Difference farthest_difference(const Convex& first, const Convex& second,
                                      const Vec3& direction) {
  const Support a = first.support(direction);
  const Support b = second.support(-direction);
  return {a.point - b.point, a.point, a.vertex, b.vertex};
}

struct Simplex {
  std::array<Difference, 4> corners;
  std::array<double, 4> weights;  // of the corners, in the point nearest the origin
  int size = 0;
};

// The weights of a, b and c in the point of their plane that is nearest the origin, each times the
// squared length of `normal`, which is (b - a) x (c - a) or a positive multiple of it.
inline Vec3 plane_weights(const Vec3& a, const Vec3& b, const Vec3& c, const Vec3& normal) {
  return {dot(cross(b, c - b), normal), dot(cross(c, a - c), normal), dot(cross(a, b - a), normal)};
}

// Returns the point of the simplex nearest the origin, and keeps only the corners that it needs.
// All four are kept if the origin is inside.
Vec3 reduce_to_nearest(Simplex& simplex);

}  // namespace abreast::narrow
