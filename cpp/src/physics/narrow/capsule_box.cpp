// A capsule touches a box as two of its spheres do: the one nearest the box, and the one at the far
// end of the stretch of its axis that runs along the same face or edge.
#include <optional>

#include "physics/narrow/primitives.h"

namespace abreast::narrow {
namespace {

constexpr double kAtFace = 1e-14;  // (m)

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

struct Exit {
  double depth = kInfinity;  // not positive if the axis is clear of the box
  Vec3 direction{};
};

// The shortest move that takes the axis out of the box: off a face, or sideways past an edge.
Exit shortest_exit(const Axis& axis, const Vec3& box) {
  Exit best;
  const auto try_direction = [&](const Vec3& direction) {
    const double offset = dot(axis.middle, direction);
    const double depth =
        dot(box, absolute(direction)) + std::abs(dot(axis.half, direction)) - std::abs(offset);
    if (depth < best.depth - 1e-14) best = {depth, direction * sign(offset)};
  };
  for (int k = 0; k < 3; ++k) try_direction(unit_axis(k));
  for (int k = 0; k < 3 && best.depth > 0; ++k) {
    try_direction(normalized(cross(axis.half, unit_axis(k))));
  }
  return best;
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

// The box's point nearest the axis at t. As in MuJoCo, an edge counts as its corner if the line of
// the axis passes nearest to the line of the edge beyond that corner.
Vec3 anchor_on_box(const Axis& axis, const Vec3& box, double t) {
  Vec3 foot = clamp_to_box(axis.at(t), box);
  for (int k = 0; k < 3; ++k) {
    const auto at_face = [&](int other) { return std::abs(foot[other]) >= box[other] - kAtFace; };
    if (at_face(k) || !at_face((k + 1) % 3) || !at_face((k + 2) % 3)) continue;
    Vec3 across = axis.half;
    across[k] = 0;
    const double passing = axis.at(dot(foot - axis.middle, across) / squared_length(across))[k];
    if (std::abs(passing) > box[k]) foot[k] = box[k] * sign(passing);
  }
  return foot;
}

// Where the second sphere is, given the first at t.
std::optional<double> second_place(const Axis& axis, const Vec3& box, double t) {
  const Vec3 foot = anchor_on_box(axis, box, t);
  // The coordinates in which the foot is at a face, by whether rising t leads in over the box.
  BoundedList<int, 3> inward;
  BoundedList<int, 3> outward;
  for (int k = 0; k < 3; ++k) {
    if (std::abs(foot[k]) < box[k] - kAtFace) continue;
    ((axis.half[k] > 0) == (foot[k] > 0) ? outward : inward).push_back(k);
  }
  // Moves t in the sense `way`, until the axis ends or has crossed the box in either coordinate.
  const auto slide = [&](double way, int first, int second) {
    double reach = 2;
    for (const int k : {first, second}) {
      if (axis.half[k] == 0) continue;
      reach =
          std::min(reach, (box[k] - foot[k] * sign(axis.half[k] * way)) / std::abs(axis.half[k]));
    }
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
  const double radius = capsule.shape.radius;
  Axis axis{capsule.place.origin, capsule.place.axes[2] * capsule.shape.half.z};
  const Exit exit = shortest_exit(axis, box);
  if (-exit.depth > radius + margin) return;
  // A capsule whose axis enters the box is lifted until it just touches, and its contacts are then
  // deepened by the lift.
  const double lift = exit.depth > -kAtFace ? exit.depth + radius : 0;
  axis.middle = axis.middle + exit.direction * lift;

  const double nearest = nearest_place(axis, box);
  sphere_box(axis.at(nearest), radius, box, margin + lift, contacts);
  if (contacts.empty()) return;
  if (const std::optional<double> second = second_place(axis, box, nearest)) {
    sphere_box(axis.at(*second), radius, box, margin + lift, contacts);
  }
  for (Contact& contact : contacts) {
    contact.distance -= lift;
    contact.position = contact.position - exit.direction * (lift / 2);
  }
}

}  // namespace abreast::narrow
