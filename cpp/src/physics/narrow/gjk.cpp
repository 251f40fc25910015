#include "physics/narrow/gjk.h"

#include "physics/narrow/epa.h"
#include "physics/narrow/simplex.h"

namespace abreast::narrow {
namespace {

constexpr int kMaxIterations = 64;
constexpr double kTolerance = 1e-11;  // of the distance (m)
constexpr double kTouching = 1e-9;    // nearer than this, the gap gives no reliable normal (m)

void add_once(Feature& feature, int vertex) {
  if (std::find(feature.begin(), feature.end(), vertex) == feature.end()) feature.push_back(vertex);
}

Approach approach_at(const Simplex& simplex, const Vec3& normal, double first_radius,
                     double second_radius) {
  Approach approach;
  Vec3 on_first{};
  for (int index = 0; index < simplex.size; ++index) {
    const Difference& corner = simplex.corners[index];
    on_first = on_first + corner.on_first * simplex.weights[index];
    add_once(approach.first, corner.first_vertex);
    add_once(approach.second, corner.second_vertex);
  }
  const double distance = -dot(simplex.corners[0].point, normal) - first_radius - second_radius;
  approach.contact = contact_from_first(on_first + normal * first_radius, normal, distance);
  return approach;
}

// Moves the simplex to the point of the cores' difference that is nearest the origin, and returns
// that point. Gives up as soon as some plane shows it to be farther than `reach`.
std::optional<Vec3> descend(const Convex& first, const Convex& second, double reach,
                            Simplex& simplex) {
  Vec3 nearest = normalized(first.place.origin - second.place.origin);
  double distance = 1;
  for (int iteration = 0; iteration < kMaxIterations; ++iteration) {
    const Difference corner = farthest_difference(first, second, -nearest);
    const double lower_bound = dot(corner.point, nearest) / distance;
    if (!(lower_bound <= reach)) return std::nullopt;
    if (iteration > 0 && distance - lower_bound < kTolerance) break;

    Simplex grown = simplex;
    grown.corners[grown.size++] = corner;
    const Vec3 nearer = reduce_to_nearest(grown);
    const double shorter = length(nearer);
    if (iteration > 0 && !(shorter < distance)) break;
    simplex = grown;
    nearest = nearer;
    distance = shorter;
    if (distance < kTouching) break;
  }
  return nearest;
}

}  // namespace

std::optional<Approach> closest_approach(const Convex& first, const Convex& second, double margin) {
  const double reach = std::max(0.0, margin + first.shape.radius + second.shape.radius);
  Simplex simplex{};
  const std::optional<Vec3> nearest = descend(first, second, reach, simplex);
  if (!nearest) return std::nullopt;
  const std::optional<Vec3> normal = length(*nearest) < kTouching
                                         ? expand_to_surface(first, second, simplex)
                                         : normalized(-*nearest);
  if (!normal) return std::nullopt;
  const Approach approach = approach_at(simplex, *normal, first.shape.radius, second.shape.radius);
  if (!(approach.contact.distance < margin)) return std::nullopt;
  return approach;
}

}  // namespace abreast::narrow
