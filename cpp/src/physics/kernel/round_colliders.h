// Spheres and capsules against each other: two balls, at the nearest points of their core segments.
// Also a sphere against a box.
#pragma once

#include "physics/kernel/contact_points.h"

namespace ABREAST_LANES {

// The point of a geom's core segment that is nearest to `point`.
ABREAST_INLINE Vec3 nearest_on_core(const GeomParameters<Real>& shape, const GeomState& at,
                                    const Vec3& point) {
  const Real half = shape.half_length;
  return at.center + at.axis * clamp(dot(at.axis, point - at.center), -half, half);
}

struct NearestPoints {
  Vec3 on1, on2;
  Real skew;  // the squared sine of the angle between the segments
};

ABREAST_INLINE NearestPoints nearest_points(const GeomPair& e) {
  const Vec3 across = cross(e.at1.axis, e.at2.axis);
  const Real skew = dot(across, across);
  const Vec3 between = e.at2.center - e.at1.center;
  const Real half1 = e.shape1.half_length;
  const Real half2 = e.shape2.half_length;
  const Real cosine = dot(e.at1.axis, e.at2.axis);
  const Real unbounded = dot(cross(between, e.at2.axis), across) / max(skew, 1e-30);
  const Real along2 =
      clamp(clamp(unbounded, -half1, half1) * cosine - dot(between, e.at2.axis), -half2, half2);
  const Real along1 = clamp(dot(between, e.at1.axis) + along2 * cosine, -half1, half1);
  return {e.at1.center + e.at1.axis * along1, e.at2.center + e.at2.axis * along2, skew};
}

ABREAST_INLINE Mask balls_in_range(const GeomPair& e, const Vec3& center1, const Vec3& center2,
                                   double extra = 0) {
  const Vec3 between = center2 - center1;
  return dot(between, between) <=
         square(e.shape1.radius + e.shape2.radius + (e.pair.range.wide + extra));
}

inline void touch_balls(const GeomPair& e, int which, Mask seen, const Vec3& center1,
                        const Vec3& center2) {
  const Real apart = norm(center2 - center1);
  Vec3 normal = (center2 - center1) * (1 / apart);
  // Cores that cross leave by the way that is perpendicular to both.
  if (const Mask crossed = apart < (kSingle ? 1e-6 : kTiny); any(crossed)) {
    const Vec3 z1 = rotation_of(e.w, e.geom1.frame).z;
    const Vec3 z2 = rotation_of(e.w, e.geom2.frame).z;
    normal = select(crossed, direction(cross(z1, z2), {1, 0, 0}), normal);
  }
  const Real distance = apart - e.shape1.radius - e.shape2.radius;
  add_contact_point(e, which, seen, distance, center1 + normal * (e.shape1.radius + distance * 0.5),
                    normal, default_tangent(normal));
}

// geom1 is a sphere.
ABREAST_INLINE void collide_sphere_round(const GeomPair& e) {
  const Vec3 nearest = e.geom2.type == GeomType::kSphere
                           ? e.at2.center
                           : nearest_on_core(e.shape2, e.at2, e.at1.center);
  const Mask seen = balls_in_range(e, e.at1.center, nearest);
  if (any(seen)) touch_balls(e, 0, seen, e.at1.center, nearest);
}

// A centre inside the box leaves by the nearest face.
inline void collide_sphere_box(const GeomPair& e) {
  const Mat3 axes = rotation_of(e.w, e.geom2.frame);
  const Vec3 center = into(axes, e.at1.center - e.at2.center);
  const Vec3 past = abs(center) - vec3(e.shape2.size);
  const Vec3 outside{max(past.x, 0), max(past.y, 0), max(past.z, 0)};
  const Real apart = norm(outside);
  const Mask inside = apart <= kTiny;
  const Real height = select(inside, max(past.x, max(past.y, past.z)), apart);
  const Real distance = height - e.shape1.radius;
  const Mask seen = distance <= e.pair.range;
  if (!any(seen)) return;
  const Mat3 unit = identity();
  const Vec3 face = select(past.x >= height, unit.x, select(past.y >= height, unit.y, unit.z));
  const auto inward = [](Real place) { return select(place > 0, -1, 1); };
  const Vec3 normal = axes * each_times(select(inside, face, outside * (1 / apart)),
                                        {inward(center.x), inward(center.y), inward(center.z)});
  add_contact_point(e, 0, seen, distance,
                    e.at1.center + normal * (e.shape1.radius + distance * 0.5), normal,
                    default_tangent(normal));
}

// The first two of the four ends that are in range of the other capsule.
inline void collide_parallel_capsules(const GeomPair& e, Mask parallel) {
  Real found = 0;
  for (int end = 0; end < 4; ++end) {
    const bool first = end < 2;
    const Real half = (first ? e.shape1 : e.shape2).half_length;
    const GeomState& at = first ? e.at1 : e.at2;
    const Vec3 tip = at.center + at.axis * (half * (end % 2 == 0 ? 1 : -1));
    const Vec3 on1 = first ? tip : nearest_on_core(e.shape1, e.at1, tip);
    const Vec3 on2 = first ? nearest_on_core(e.shape2, e.at2, tip) : tip;
    const Mask seen = parallel & (found < 2) & balls_in_range(e, on1, on2);
    if (any(seen)) touch_balls(e, 1 + end, seen, on1, on2);
    found += select(seen, 1, 0);
  }
}

ABREAST_INLINE void collide_capsules(const GeomPair& e) {
  const NearestPoints nearest = nearest_points(e);
  const Mask seen = balls_in_range(e, nearest.on1, nearest.on2);
  if (!any(seen)) return;
  // MuJoCo's threshold: an angle of 1e-4, whatever the size.
  const Mask parallel = seen & (nearest.skew < 1e-8);
  if (any(seen & ~parallel)) touch_balls(e, 0, seen & ~parallel, nearest.on1, nearest.on2);
  if (any(parallel)) collide_parallel_capsules(e, parallel);
}

}  // namespace ABREAST_LANES
