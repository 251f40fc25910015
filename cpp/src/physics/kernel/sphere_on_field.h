// A sphere against a height field, in closed form while its centre is above the triangles near it.
// The rules for the seams between the triangles are those of narrow/prism.cpp.
#pragma once

#include "physics/kernel/field_culling.h"
#include "physics/narrow/seams.h"

namespace ABREAST_LANES {

ABREAST_INLINE Vec3 along_edge(const FieldTriangle& triangle, int edge) {
  return triangle.top[(edge + 1) % 3] - triangle.top[edge];
}

// How far `point` is outside an edge, seen from above.
ABREAST_INLINE Real outside(const FieldTriangle& triangle, int edge, const Vec3& point) {
  const Vec3 offset = point - triangle.top[edge];
  const Real over = offset.x * triangle.field.diagonal[0] + offset.y * triangle.field.diagonal[1];
  if (triangle.half == 0) return edge == 0 ? over : edge == 1 ? offset.y : -offset.x;
  return edge == 0 ? -offset.y : edge == 1 ? offset.x : -over;
}

ABREAST_INLINE Mask is_over_top(const FieldTriangle& triangle, const Vec3& point) {
  return max(outside(triangle, 0, point),
             max(outside(triangle, 1, point), outside(triangle, 2, point))) <= seams::kSlack;
}

// The lanes in which a hit leans over a seam, and among them those where that seam is flat.
struct Leaning {
  Mask over_seam, over_flat_seam;
};

// For a hit on `edge` whose normal leans out across it, in `lanes`.
inline Leaning judge_seam(const FieldTriangle& triangle, int edge, const Vec3& normal, Mask lanes) {
  const FieldView& field = triangle.field;
  const auto [east, north] = seams::kAcross[triangle.half][edge];
  const Real column = triangle.column + east, row = triangle.row + north;
  lanes &=
      (column >= 0) & (column < field.vertices.columns) & (row >= 0) & (row < field.vertices.rows);
  const Real height = heights_at(field.vertices, select(lanes, column, 0), select(lanes, row, 0));
  const Vec3 across{east * field.step[0], north * field.step[1],
                    (height - triangle.base) * field.size[2]};
  const Vec3 along = along_edge(triangle, edge);
  const Vec3 neighbour = cross(across - triangle.top[edge], along);
  // A ridge is a true edge, for the normals between those of its two faces.
  const Mask ridge =
      dot(across, triangle.normal) < outside(triangle, edge, across) * -seams::kRidgeSine;
  const Mask true_edge = ridge & (dot(cross(along, neighbour), normal) <= 0);
  const Mask flat = dot(neighbour, triangle.normal) > norm(neighbour) * seams::kParallelCosine;
  return {lanes & ~true_edge, lanes & ~ridge & flat & (normal.z > seams::kWallSlope)};
}

// A hit on a ridge along one of the grid's axes leans along the edges across it, and rounding must
// not tip it over them.
inline Leaning judge(const FieldTriangle& triangle, const Vec3& from_rim, const Vec3& normal,
                     Mask lanes) {
  const Vec3 rim = triangle.center - from_rim;
  Leaning leaning{};
  lanes &= dot(normal, triangle.normal) <= seams::kParallelCosine;
  for (int edge = 0; edge < 3; ++edge) {
    const Vec3 along = along_edge(triangle, edge);
    const Mask leans =
        lanes & (outside(triangle, edge, rim) >= -seams::kSlack) &
        (dot(cross(along, triangle.normal), from_rim) > dot(along, along) * (4 * kRounding));
    if (!any(leans)) continue;
    const Leaning here = judge_seam(triangle, edge, normal, leans);
    leaning = {leaning.over_seam | here.over_seam, leaning.over_flat_seam | here.over_flat_seam};
  }
  return leaning;
}

// Gathers a sphere's contacts, triangle by triangle. Their positions are from its centre, and all
// vectors are along the field's axes.
class SphereOnField {
 public:
  SphereOnField(const GeomPair& e, PairContacts& contacts)
      : contacts_(contacts), radius_(e.shape2.radius), margin_(e.pair.range) {}

  // The lanes that have no closed form, since the top of some prism is not what is nearest.
  Mask sunk() const { return sunk_; }

  ABREAST_INLINE void meet(const FieldTriangle& triangle, Mask lanes) {
    const Real height = dot(triangle.center, triangle.normal);
    sunk_ |= lanes & ~(height > kRounding);
    lanes &= ~sunk_ & (height - radius_ < margin_);

    // The nearest point of the edges that the centre is beyond.
    Real squared_reach = kInfinity;
    Vec3 from_rim{};
#pragma GCC unroll 3
    for (int edge = 0; edge < 3; ++edge) {
      const Vec3 along = along_edge(triangle, edge);
      const Vec3 offset = triangle.center - triangle.top[edge];
      const Mask beyond = lanes & (dot(cross(along, offset), triangle.normal) < 0);
      const Vec3 from_edge = offset - along * clamp(dot(offset, along) / dot(along, along), 0, 1);
      const Mask nearer = beyond & (dot(from_edge, from_edge) < squared_reach);
      squared_reach = select(nearer, dot(from_edge, from_edge), squared_reach);
      from_rim = select(nearer, from_edge, from_rim);
    }
    const Mask off_top = squared_reach < kInfinity;
    sunk_ |= off_top & (from_rim.z <= 0);
    Touch touch = touch_from_sphere(triangle.normal * -radius_, triangle.normal, height - radius_);
    const Real reach = sqrt(squared_reach);
    const Mask on_rim = off_top & ~sunk_ & (reach - radius_ < margin_);
    lanes &= ~off_top;
    if (any(on_rim)) lanes |= meet_rim(triangle, from_rim, reach, on_rim, touch);
    if (any(lanes)) add_if_new(touch, lanes);
  }

 private:
  static ABREAST_INLINE Touch touch_from_sphere(const Vec3& point, const Vec3& normal,
                                                Real distance) {
    return {distance, point - normal * (distance * 0.5), normal};
  }

  // `touch` comes as that of the sphere's deepest point with the top's plane. Changes it in
  // `lanes`, and returns those of them that have a contact.
  Mask meet_rim(const FieldTriangle& triangle, const Vec3& from_rim, Real reach, Mask lanes,
                Touch& touch) const {
    const Vec3& up = triangle.normal;
    const Vec3 normal = from_rim * (1 / reach);
    const Touch hit = touch_from_sphere(normal * -radius_, normal, reach - radius_);
    const Leaning leaning = judge(triangle, from_rim, normal, lanes);
    const Mask kept = lanes & ~leaning.over_seam;

    // A hit on a seam becomes a contact with the top: of the deepest point if that is over the top,
    // and else of the point that was hit, unless that only grazes.
    const auto presses = [&](const Touch& level) {
      return (level.distance < margin_) &
             is_over_top(triangle, triangle.center + level.position - up * (level.distance * 0.5));
    };
    const Mask deepest = leaning.over_seam & presses(touch);
    const Mask grazes =
        margin_ - touch.distance > (margin_ - hit.distance) * seams::kGrazeRatio + seams::kSlack;
    const Vec3 point = Vec3(normal * -radius_) + (up - normal) * (margin_ * 0.5);
    const Touch level = touch_from_sphere(point, up, dot(triangle.center + point, up));
    const Mask levelled =
        leaning.over_seam & ~leaning.over_flat_seam & ~deepest & ~grazes & presses(level);
    touch = select(kept, hit, select(levelled, level, touch));
    return kept | deepest | levelled;
  }

  // Neighbouring triangles find much the same contact where they meet. The deeper one stays.
  void add_if_new(const Touch& touch, Mask lanes) {
    for (int i = 0; i < contacts_.most; ++i) {
      Touch& known = contacts_.touches[i];
      const Vec3 between = known.position - touch.position;
      const Mask same = lanes & (contacts_.counts > i) &
                        (dot(between, between) <= square(radius_ * seams::kSamePlace)) &
                        (dot(known.normal, touch.normal) > seams::kSameNormalCosine);
      const Mask next = lanes & equal(whole_part(contacts_.counts), splat(i));
      known = select(next | (same & (touch.distance < known.distance)), touch, known);
      contacts_.counts += select(next, 1, 0);
      lanes &= ~(same | next);
    }
    if (!any(lanes)) return;
    if (contacts_.most == kMaxPairContacts) {
      sunk_ |= lanes;  // They have to be thinned out.
      return;
    }
    contacts_.touches[contacts_.most++] = touch;
    contacts_.counts += select(lanes, 1, 0);
  }

  PairContacts& contacts_;
  Real radius_, margin_;
  Mask sunk_{};
};

// Returns those of `near` that are left to narrow/collide.h.
inline Mask collide_field_sphere(const GeomPair& e, Mask near, const Mat3& axes,
                                 PairContacts& contacts) {
  SphereOnField sphere(e, contacts);
  for_each_near_triangle(e, near, axes, axes, [&](const FieldTriangle& triangle, Mask lanes) {
    sphere.meet(triangle, lanes);
    return sphere.sunk();
  });
  for (int i = 0; i < contacts.most; ++i) {
    Touch& touch = contacts.touches[i];
    touch = {touch.distance, e.at2.center + axes * touch.position, axes * touch.normal};
  }
  return sphere.sunk();
}

}  // namespace ABREAST_LANES
