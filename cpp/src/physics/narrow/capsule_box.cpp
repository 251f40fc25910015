// A capsule touches a box as two of its spheres do: the one nearest the box, and the one at the far
// end of the stretch of its axis that runs along the same face or edge.
#include <optional>

#include "physics/narrow/primitives.h"

namespace abreast::narrow {
namespace {

// The points middle + t half, for t from -1 to 1.
struct Axis {
  Vec3 middle;
  Vec3 half;

  Vec3 at(double t) const { return middle + half * t; }
};

struct Interval {
  double low = -1;
  double high = 1;
};

// Narrows `interval` to where coordinate `k` of the axis is within the box.
void narrow_to_slab(Interval& interval, const Axis& axis, const Vec3& box, int k) {
  if (axis.half[k] == 0) {
    if (std::abs(axis.middle[k]) > box[k]) interval = {1, -1};
    return;
  }
  const double centre = -axis.middle[k] / axis.half[k];
  const double reach = box[k] / std::abs(axis.half[k]);
  interval = {std::max(interval.low, centre - reach), std::min(interval.high, centre + reach)};
}

// The squared distance to the box is convex in t, and its slope is linear between the points where
// the axis crosses the plane of a face. This brackets the zero of the slope with those points.
double nearest_place(const Axis& axis, const Vec3& box) {
  const auto slope = [&](double t) {
    return dot(axis.at(t) - clamp_to_box(axis.at(t), box), axis.half);
  };
  Interval bracket;
  if (slope(bracket.low) >= 0) return bracket.low;
  if (slope(bracket.high) <= 0) return bracket.high;
  for (int k = 0; k < 3; ++k) {
    for (const double plane : {-box[k], box[k]}) {
      const double t = (plane - axis.middle[k]) / axis.half[k];
      if (t > bracket.low && t < bracket.high) (slope(t) < 0 ? bracket.low : bracket.high) = t;
    }
  }
  const double falling = slope(bracket.low);
  return bracket.low + (bracket.high - bracket.low) * falling / (falling - slope(bracket.high));
}

// How far t goes, in the sense `way`, while the axis covers `span` along coordinate k.
double run(const Axis& axis, int k, double span) { return span / std::abs(axis.half[k]); }

// The same, until the axis is past the box along coordinate k, from the box's point `from`.
double run_across(const Axis& axis, const Vec3& box, const Vec3& from, int k, double way) {
  return run(axis, k, box[k] - from[k] * sign(axis.half[k] * way));
}

// Where the second sphere is, given the first at t.
std::optional<double> second_place(const Axis& axis, const Vec3& box, double t) {
  const Vec3 point = axis.at(t);
  const Vec3 foot = clamp_to_box(point, box);
  // The coordinates in which the foot is at a face, by whether rising t leads in over the box.
  BoundedList<int, 3> inward;
  BoundedList<int, 3> outward;
  for (int k = 0; k < 3; ++k) {
    if (std::abs(point[k]) < box[k] - 1e-14) continue;
    ((axis.half[k] > 0) == (point[k] > 0) ? outward : inward).push_back(k);
  }
  const auto slide = [&](double way, int first, int second) {
    const double reach =
        std::min(run_across(axis, box, foot, first, way), run_across(axis, box, foot, second, way));
    return std::clamp(t + way * reach, -1.0, 1.0);
  };

  if (inward.size() + outward.size() == 1) {
    const int face = inward.empty() ? outward[0] : inward[0];
    return slide(-sign(t), (face + 1) % 3, (face + 2) % 3);
  }
  if (inward.empty() || outward.empty()) return std::nullopt;  // it points at the edge or corner
  if (inward.size() == outward.size()) {
    // Across an edge: over the face that the axis is flatter against.
    const int along = 3 - inward[0] - outward[0];
    const bool rising = std::abs(axis.half[inward[0]]) > std::abs(axis.half[outward[0]]);
    return rising ? slide(1, inward[0], along) : slide(-1, outward[0], along);
  }
  // Past a corner: one way leads along an edge, and the other over a face.
  const double way = inward.size() == 1 ? 1 : -1;
  const int edge = inward.size() == 1 ? inward[0] : outward[0];
  if (2 * axis.half[edge] * axis.half[edge] > squared_length(axis.half)) {
    return slide(way, edge, edge);
  }
  return slide(-way, (edge + 1) % 3, (edge + 2) % 3);
}

}  // namespace

void capsule_box(const Convex& capsule, const Vec3& box, double margin, Contacts& contacts) {
  const Axis axis{capsule.place.origin, capsule.place.axes[2] * capsule.shape.half.z};
  const auto add_sphere = [&](double t) {
    sphere_box(axis.at(t), capsule.shape.radius, box, margin, contacts);
  };
  Interval inside;
  for (int k = 0; k < 3; ++k) narrow_to_slab(inside, axis, box, k);
  if (inside.low <= inside.high) {
    add_sphere(inside.low);
    add_sphere(inside.high);
    return;
  }
  const double nearest = nearest_place(axis, box);
  add_sphere(nearest);
  if (contacts.empty()) return;
  if (const std::optional<double> second = second_place(axis, box, nearest)) add_sphere(*second);
}

}  // namespace abreast::narrow
