#include "physics/narrow/epa.h"

#include <utility>

namespace abreast::narrow {
namespace {

constexpr int kMaxCorners = 100;
constexpr int kMaxFacets = 2 * kMaxCorners;
constexpr double kTolerance = 1e-9;  // of the depth (m)
constexpr double kCoplanar = 1e-13;  // a point no farther than this from a plane is on it (m)

// A unit vector at right angles to a simplex of up to three corners.
Vec3 direction_out_of(const Simplex& simplex) {
  if (simplex.size == 1) return unit_axis(2);
  const Vec3 edge = simplex.corners[1].point - simplex.corners[0].point;
  if (simplex.size == 2) return perpendicular(edge);
  return normalized(cross(edge, simplex.corners[2].point - simplex.corners[0].point));
}

bool grow_to_tetrahedron(const Convex& first, const Convex& second, Simplex& simplex) {
  while (simplex.size < 4) {
    const Vec3 direction = direction_out_of(simplex);
    const Difference ahead = farthest_difference(first, second, direction);
    const Difference behind = farthest_difference(first, second, -direction);
    const double rise = dot(ahead.point - simplex.corners[0].point, direction);
    const double fall = dot(simplex.corners[0].point - behind.point, direction);
    if (!(std::max(rise, fall) > kCoplanar)) return false;
    simplex.corners[simplex.size++] = rise > fall ? ahead : behind;
  }
  return true;
}

struct Facet {
  Vec3 normal;
  double offset;  // of its plane from the origin
  std::array<int, 3> corners;
};

// A convex polytope inside the difference and around the origin.
class Polytope {
 public:
  explicit Polytope(const Simplex& tetrahedron) {
    for (const Difference& corner : tetrahedron.corners) corners_.push_back(corner);
    if (dot(cross(point(1) - point(0), point(2) - point(0)), point(3) - point(0)) > 0) {
      std::swap(corners_[0], corners_[1]);
    }
    add_facet(0, 1, 2);
    add_facet(0, 3, 1);
    add_facet(0, 2, 3);
    add_facet(1, 3, 2);
  }

  bool full() const { return corners_.full(); }
  bool has_facets() const { return !facets_.empty(); }

  const Facet& nearest_facet() const {
    return *std::min_element(facets_.begin(), facets_.end(),
                             [](const Facet& a, const Facet& b) { return a.offset < b.offset; });
  }

  // Replaces the facets that `corner` sees with a fan from their rim.
  void add(const Difference& corner) {
    BoundedList<std::array<int, 2>, 3 * kMaxFacets> rim;
    for (int index = facets_.size() - 1; index >= 0; --index) {
      const Facet& facet = facets_[index];
      if (dot(facet.normal, corner.point) - facet.offset <= kCoplanar) continue;
      for (int side = 0; side < 3; ++side) {
        const int from = facet.corners[side];
        const int to = facet.corners[(side + 1) % 3];
        const auto* twin = std::find(rim.begin(), rim.end(), std::array{to, from});
        if (twin == rim.end()) {
          rim.push_back({from, to});
        } else {
          rim.remove(twin - rim.begin());
        }
      }
      facets_.remove(index);
    }
    corners_.push_back(corner);
    for (const auto& [from, to] : rim) add_facet(from, to, corners_.size() - 1);
  }

  // The facet that a ray from the origin leaves by, weighted for the point where it does. That need
  // not be the nearest one, even along its normal: a flat side is split among several.
  Simplex exit_of(const Vec3& ray) const {
    Simplex best = triangle(nearest_facet(), ray);
    double best_weight = dot(nearest_facet().normal, ray) > 0 ? least_weight(best) : -kInfinity;
    for (const Facet& facet : facets_) {
      if (best_weight > -kTolerance) break;
      if (!(dot(facet.normal, ray) > kTolerance)) continue;
      const Simplex other = triangle(facet, ray);
      if (least_weight(other) > best_weight) {
        best = other;
        best_weight = least_weight(other);
      }
    }
    return best;
  }

 private:
  const Vec3& point(int corner) const { return corners_[corner].point; }

  void add_facet(int a, int b, int c) {
    const Vec3 area = cross(point(b) - point(a), point(c) - point(a));
    const double size = length(area);
    // A facet with no area closes the surface, but is never the nearest and is never seen.
    const Vec3 normal = size > 0 ? area / size : Vec3{};
    facets_.push_back({normal, size > 0 ? dot(normal, point(a)) : kInfinity, {a, b, c}});
  }

  Simplex triangle(const Facet& facet, const Vec3& ray) const {
    const auto [a, b, c] = facet.corners;
    const Vec3 weights = plane_weights(point(a), point(b), point(c), ray);
    const Vec3 shares = weights / (weights.x + weights.y + weights.z);
    return {{corners_[a], corners_[b], corners_[c]}, {shares.x, shares.y, shares.z}, 3};
  }

  static double least_weight(const Simplex& triangle) {
    return std::min({triangle.weights[0], triangle.weights[1], triangle.weights[2]});
  }

  BoundedList<Difference, kMaxCorners> corners_;
  BoundedList<Facet, kMaxFacets> facets_;
};

}  // namespace

std::optional<Overlap> expand_to_surface(const Convex& first, const Convex& second,
                                         Simplex& simplex) {
  if (!grow_to_tetrahedron(first, second, simplex)) return std::nullopt;
  Polytope polytope(simplex);
  // The nearest facet bounds the depth from below, and the reach along any normal from above.
  // Curved shapes may use up the corners before the bounds meet; the least reach then stands.
  Overlap best{{}, kInfinity};
  while (polytope.has_facets()) {
    const Facet nearest = polytope.nearest_facet();
    if (nearest.offset == kInfinity) break;
    const Difference corner = farthest_difference(first, second, nearest.normal);
    const double reach = dot(corner.point, nearest.normal);
    const bool converged = !(reach - nearest.offset > kTolerance);
    if (reach < best.depth + (converged ? kTolerance : 0)) best = {nearest.normal, reach};
    if (converged || polytope.full()) break;
    polytope.add(corner);
  }
  if (!polytope.has_facets() || best.depth == kInfinity) return std::nullopt;
  simplex = polytope.exit_of(best.normal);
  return best;
}

}  // namespace abreast::narrow
