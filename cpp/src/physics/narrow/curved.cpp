// At a minimum of the depth, the difference's farthest point along the normal lies on the normal.
// Turning the normal by an angle moves that point aside by (radius of curvature - depth) angle.
#include "physics/narrow/curved.h"

#include "physics/narrow/gjk.h"

namespace abreast::narrow {
namespace {

constexpr int kMaxIterations = 6;
// All in radians.
constexpr double kProbe = 1e-6;  // for finite differences
constexpr double kLongestTurn = 0.6;
constexpr double kConverged = 1e-5;  // the turn after this one would be about its square
constexpr double kSpread = 1e-5;     // of the final triangle

Vec3 edge_of(const Convex& convex, const Feature& ends) {
  const auto& [shape, place] = convex;
  if (!shape.topology) return place.axes[2];
  return normalized(place.turn(shape.vertex(ends[1]) - shape.vertex(ends[0])));
}

struct Search {
  Vec3 farthest(const Vec3& direction) const {
    return first.support(direction).point - second.support(-direction).point;
  }

  // The directions in which the normal may turn are `u`, and `v` unless that is the edge.
  void aim(const Vec3& direction) {
    normal = normalized(edge ? direction - *edge * dot(direction, *edge) : direction);
    v = edge ? *edge : perpendicular(normal);
    u = cross(v, normal);
  }

  // Newton's step. Nothing where the depth has no minimum.
  std::optional<Vec3> turn() const {
    const Vec3 point = farthest(normal);
    const double depth = dot(point, normal);
    const Vec3 along_u = (farthest(normal + u * kProbe) - point) / kProbe;
    const double uu = dot(along_u, u) - depth;
    if (!(uu > 0)) return std::nullopt;
    if (edge) return u * (-dot(point, u) / uu);
    const double uv = dot(along_u, v);
    const double vv = dot(farthest(normal + v * kProbe) - point, v) / kProbe - depth;
    const double determinant = uu * vv - uv * uv;
    if (!(determinant > 0)) return std::nullopt;
    return (u * (uv * dot(point, v) - vv * dot(point, u)) +
            v * (uv * dot(point, u) - uu * dot(point, v))) /
           determinant;
  }

  // The proof that the search is right: the normal passes between the farthest points around it.
  std::optional<CurvedOverlap> enclose() const {
    const auto corner = [&](double a, double b) {
      return farthest_difference(first, second, normal + (u * a + v * b) * kSpread);
    };
    const Difference start = corner(-1, -1);
    const Difference end = corner(1, 1);
    for (const double side : {1.0, -1.0}) {
      const Simplex triangle = triangle_along(start, corner(side, -side), end, normal);
      if (least_weight(triangle) >= 0) {
        return CurvedOverlap{{normal, dot(farthest(normal), normal)}, triangle};
      }
    }
    return std::nullopt;
  }

  const Convex& first;
  const Convex& second;
  std::optional<Vec3> edge{};  // the normal stays at right angles to it
  Vec3 normal{}, u{}, v{};
};

}  // namespace

std::optional<CurvedOverlap> follow_curve(const Convex& first, const Convex& second,
                                          const Simplex& facet, Vec3 normal) {
  const auto& [a, b, c, unused] = facet.corners;
  const Feature on_first{a.first_vertex, b.first_vertex, c.first_vertex};
  const Feature on_second{a.second_vertex, b.second_vertex, c.second_vertex};
  // A face or two edges fix the normal, and EPA finds that quickly.
  if (on_first.size() + on_second.size() > 3) return std::nullopt;
  Search search{first, second};
  if (on_first.size() == 2) search.edge = edge_of(first, on_first);
  if (on_second.size() == 2) search.edge = edge_of(second, on_second);
  search.aim(normal);
  for (int iteration = 0; iteration < kMaxIterations; ++iteration) {
    const std::optional<Vec3> turn = search.turn();
    if (!turn || !(squared_length(*turn) < kLongestTurn * kLongestTurn)) break;
    search.aim(search.normal + *turn);
    if (squared_length(*turn) < kConverged * kConverged) return search.enclose();
  }
  return std::nullopt;
}

}  // namespace abreast::narrow
