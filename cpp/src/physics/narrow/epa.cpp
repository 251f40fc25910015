#include "physics/narrow/epa.h"

#include <utility>

#include "physics/narrow/curved.h"

namespace abreast::narrow {
namespace {

constexpr int kMaxCorners = 100;
constexpr int kMaxFacets = 2 * kMaxCorners;
constexpr double kTolerance = 1e-9;  // of the depth (m)
constexpr double kCoplanar = 1e-13;  // a point no farther than this from a plane is on it (m)
constexpr int kFirstCurveTry = 4;
// Facets whose normals are this near to that of a curved minimum are taken to lead to it.
constexpr double kSameMinimumCosine = 0.98;

bool is_curved(const Convex& convex) {
  return convex.shape.core == Core::kCylinder || convex.shape.core == Core::kEllipsoid;
}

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
    return nearest_by([](const Facet& facet) { return facet.offset; });
  }

  // The nearest facet that could hide a smaller depth than `known`, away from its normal.
  const Facet* rival_of(const Overlap& known) const {
    const auto rank = [&](const Facet& facet) {
      return dot(facet.normal, known.normal) > kSameMinimumCosine ? kInfinity : facet.offset;
    };
    const Facet& rival = nearest_by(rank);
    return rank(rival) < known.depth - kTolerance ? &rival : nullptr;
  }

  // Replaces the facets that `corner` sees with a fan from their rim. The loops count instead of
  // branching, since which facets are seen cannot be predicted.
  void add(const Difference& corner) {
    std::array<int, kMaxFacets> seen;
    int seen_count = 0;
    for (int index = facets_.size() - 1; index >= 0; --index) {
      const Facet& facet = facets_[index];
      seen[seen_count] = index;
      seen_count += static_cast<int>(dot(facet.normal, corner.point) - facet.offset > kCoplanar);
    }
    std::array<std::array<int, 2>, 3 * kMaxFacets> edges;
    int edge_count = 0;
    for (int i = 0; i < seen_count; ++i) {
      const auto [a, b, c] = facets_[seen[i]].corners;
      for (const auto& [from, to] : {std::array{a, b}, std::array{b, c}, std::array{c, a}}) {
        edges[edge_count++] = {from, to};
        is_seen_[to][from] = false;
      }
      facets_.remove(seen[i]);
    }
    for (int i = 0; i < edge_count; ++i) is_seen_[edges[i][0]][edges[i][1]] = true;
    int rim_count = 0;
    for (int i = 0; i < edge_count; ++i) {
      const auto [from, to] = edges[rim_count] = edges[i];
      rim_count += static_cast<int>(!is_seen_[to][from]);
    }
    corners_.push_back(corner);
    for (int i = 0; i < rim_count; ++i) add_facet(edges[i][0], edges[i][1], corners_.size() - 1);
  }

  Simplex triangle(const Facet& facet, const Vec3& ray) const {
    const auto [a, b, c] = facet.corners;
    return triangle_along(corners_[a], corners_[b], corners_[c], ray);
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

  template <class Rank>
  const Facet& nearest_by(Rank rank) const {
    int nearest = 0;
    double least = kInfinity;
    for (int index = 0; index < facets_.size(); ++index) {
      const double value = rank(facets_[index]);
      nearest += (index - nearest) * static_cast<int>(value < least);
      least = std::min(least, value);
    }
    return facets_[nearest];
  }

  BoundedList<Difference, kMaxCorners> corners_;
  BoundedList<Facet, kMaxFacets> facets_;
  bool is_seen_[kMaxCorners][kMaxCorners];  // scratch of add(), for each directed edge
};

}  // namespace

std::optional<Overlap> expand_to_surface(const Convex& first, const Convex& second,
                                         Simplex& simplex) {
  if (!grow_to_tetrahedron(first, second, simplex)) return std::nullopt;
  Polytope polytope(simplex);
  // The nearest facet bounds the depth from below, and the reach along any normal from above.
  // Curved shapes may use up the corners before the bounds meet; the least reach then stands.
  Overlap best{{}, kInfinity};
  std::optional<CurvedOverlap> curved;
  const bool may_curve = is_curved(first) || is_curved(second);
  for (int iteration = 0; polytope.has_facets(); ++iteration) {
    const Facet* next = curved ? polytope.rival_of(curved->overlap) : &polytope.nearest_facet();
    if (!next) break;
    const Facet nearest = *next;
    if (nearest.offset == kInfinity) break;
    const Difference corner = farthest_difference(first, second, nearest.normal);
    const double reach = dot(corner.point, nearest.normal);
    const bool converged = !(reach - nearest.offset > kTolerance);
    if (reach < best.depth + (converged ? kTolerance : 0)) best = {nearest.normal, reach};
    if (may_curve && !curved && !converged && iteration >= kFirstCurveTry && iteration % 2 == 0) {
      curved =
          follow_curve(first, second, polytope.triangle(nearest, nearest.normal), nearest.normal);
    }
    const bool beaten = curved && best.depth < curved->overlap.depth - kTolerance;
    if (beaten) curved.reset();
    if ((converged && !beaten) || polytope.full()) break;
    if (!converged) polytope.add(corner);
  }
  if (curved) {
    simplex = curved->triangle;
    return curved->overlap;
  }
  if (!polytope.has_facets() || best.depth == kInfinity) return std::nullopt;
  simplex = polytope.exit_of(best.normal);
  return best;
}

}  // namespace abreast::narrow
