// Simplices in the Minkowski difference of two cores: the set of all (point of the first) - (point
// of the second). It holds the origin exactly when the cores overlap.
#pragma once

#include <optional>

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

// In proportion to the weights of a, b and c in the point where their plane meets the line through
// the origin along `direction`.
inline Vec3 plane_weights(const Vec3& a, const Vec3& b, const Vec3& c, const Vec3& direction) {
  return {dot(cross(b, c - b), direction), dot(cross(c, a - c), direction),
          dot(cross(a, b - a), direction)};
}

// The triangle, weighted for the point where its plane meets that line.
inline Simplex triangle_along(const Difference& a, const Difference& b, const Difference& c,
                              const Vec3& direction) {
  const Vec3 weights = plane_weights(a.point, b.point, c.point, direction);
  const Vec3 shares = weights / (weights.x + weights.y + weights.z);
  return {{a, b, c}, {shares.x, shares.y, shares.z}, 3};
}

inline double least_weight(const Simplex& triangle) {
  return std::min({triangle.weights[0], triangle.weights[1], triangle.weights[2]});
}

// Adds `corner` to a simplex of up to three, returns the point now nearest the origin, and keeps
// only the corners that this point needs: all four if the origin is inside. Changes and returns
// nothing unless the point's squared length is less than `bound`.
std::optional<Vec3> step_nearer(Simplex& simplex, const Difference& corner, double bound);

}  // namespace abreast::narrow
