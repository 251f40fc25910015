#include "physics/narrow/gjk.h"

#include "physics/narrow/epa.h"
#include "physics/narrow/simplex.h"

namespace abreast::narrow {
namespace {

constexpr int kMaxGjkIterations = 64;
constexpr double kGjkTolerance = 1e-11;  // of the distance (m)
constexpr double kTouching = 1e-9;       // nearer than this, the gap gives no reliable normal (m)

// `gap` is the signed distance between the cores.
Approach approach_at(const Convex& first, const Convex& second, const Simplex& simplex,
                     const Vec3& normal, double gap) {
  Approach approach;
  Vec3 on_first{};
  for (int index = 0; index < simplex.size; ++index) {
    const Difference& corner = simplex.corners[index];
    on_first = on_first + corner.on_first * simplex.weights[index];
    approach.first.add(corner.first_vertex);
    approach.second.add(corner.second_vertex);
  }
  approach.contact = contact_from_first(on_first + normal * first.shape.radius, normal,
                                        gap - first.shape.radius - second.shape.radius);
  return approach;
}

// Moves the simplex to the point of the cores' difference that is nearest the origin, and returns
// that point. Gives up as soon as some plane shows it to be farther than `reach`.
std::optional<Vec3> descend(const Convex& first, const Convex& second, double reach,
                            Simplex& simplex, Clearance* clearance) {
  Vec3 nearest = normalized(first.place.origin - second.place.origin);
  double distance = 1;
  for (int iteration = 0; iteration < kMaxGjkIterations; ++iteration) {
    const Difference corner = farthest_difference(first, second, -nearest);
    // Both sides of these tests are times the distance.
    const double lower_bound = dot(corner.point, nearest);
    if (!(lower_bound <= reach * distance)) {
      const double padding = first.shape.radius + second.shape.radius;
      if (clearance) *clearance = {-nearest / distance, lower_bound / distance - padding};
      return std::nullopt;
    }
    if (iteration > 0 && (distance - kGjkTolerance) * distance < lower_bound) break;

    const double bound = iteration > 0 ? squared_length(nearest) : kInfinity;
    const std::optional<Vec3> nearer = step_nearer(simplex, corner, bound);
    if (!nearer) break;
    nearest = *nearer;
    distance = length(nearest);
    if (distance < kTouching) break;
  }
  return simplex.size > 0 ? std::optional(nearest) : std::nullopt;
}

}  // namespace

std::optional<Approach> closest_approach(const Convex& first, const Convex& second, double margin,
                                         Clearance* clearance) {
  const double reach = margin + first.shape.radius + second.shape.radius;
  Simplex simplex;
  const std::optional<Vec3> nearest = descend(first, second, reach, simplex, clearance);
  if (!nearest) return std::nullopt;
  const double gap = length(*nearest);
  const std::optional<Overlap> overlap =
      gap < kTouching ? expand_to_surface(first, second, simplex) : Overlap{-*nearest / gap, -gap};
  if (!overlap || !(-overlap->depth < reach)) return std::nullopt;
  return approach_at(first, second, simplex, overlap->normal, -overlap->depth);
}

}  // namespace abreast::narrow
