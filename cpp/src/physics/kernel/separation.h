// Shows on lanes that two convex geoms are apart, so that few pairs go on to narrow/collide.h.
// Each test errs only towards "near", so which of them run changes no contact.
#pragma once

#include "physics/kernel/round_colliders.h"

namespace ABREAST_LANES {

// Rounding must never rule out a pair that touches.
inline constexpr double kCullSlack = 1e-5;
inline constexpr double kRounding = kSingle ? 1.2e-7 : 1e-15;

// How far a geom reaches from its centre along a unit direction in its own axes; for a mesh, an
// upper bound. From the ellipsoid on, the result scales with the direction's length.
ABREAST_INLINE Real extent(GeomType type, const GeomParameters<Real>& shape, const Vec3& local) {
  const Vec3 size = vec3(shape.size);
  if (type >= GeomType::kBox) return dot(size, abs(local));
  if (type == GeomType::kSphere) return size.x;
  if (type == GeomType::kCapsule) return size.x + size.y * abs(local.z);
  if (type == GeomType::kEllipsoid) return norm(each_times(size, local));
  return size.x * sqrt(square(local.x) + square(local.y)) + size.y * abs(local.z);
}

// Whether the pair's contacts come from GJK, and not from a closed form.
ABREAST_INLINE bool needs_gjk(const GeomPair& e) {
  if (e.geom2.type == GeomType::kBox) {
    return e.geom1.type == GeomType::kEllipsoid || e.geom1.type == GeomType::kCylinder;
  }
  return e.geom2.type != GeomType::kCylinder || e.geom1.type != GeomType::kSphere;
}

// Drops from `near` the lanes where `shortest`, the normal of a face, or the way across two edges
// separates the geoms.
inline Mask unseparated(const GeomPair& e, Mask near, const Mat3& axes1, const Mat3& axes2,
                        const Vec3& shortest) {
  const Vec3 between = e.at2.center - e.at1.center;
  // To GJK, faces that are flush to within rounding do not touch.
  const bool strict = needs_gjk(e);
  const auto try_axis = [&](const Vec3& axis, bool is_unit) {
    if (!any(near)) return;
    const Real reach1 = extent(e.geom1.type, e.shape1, into(axes1, axis));
    const Real reach2 = extent(e.geom2.type, e.shape2, into(axes2, axis));
    Real allowed = max(e.pair.range, 0) + kCullSlack;
    if (strict && is_unit) allowed = e.pair.range - min(reach1, reach2) * (4 * kRounding);
    near &= abs(dot(between, axis)) - (reach1 + reach2) <= allowed;
  };
  const auto sides = [](GeomType type) {
    return type >= GeomType::kBox ? 3 : type == GeomType::kCylinder ? 1 : 0;
  };
  const Vec3 first[] = {axes1.z, axes1.x, axes1.y};
  const Vec3 second[] = {axes2.z, axes2.x, axes2.y};
  try_axis(direction(shortest, axes1.z), true);
  for (int i = 0; i < sides(e.geom1.type); ++i) try_axis(first[i], true);
  for (int j = 0; j < sides(e.geom2.type); ++j) try_axis(second[j], true);
  for (int i = 0; i < sides(e.geom1.type) && any(near); ++i) {
    for (int j = 0; j < sides(e.geom2.type); ++j) try_axis(cross(first[i], second[j]), false);
  }
  return near;
}

// A separating plane holds for these shapes in any environment, so it outlasts the block.
ABREAST_INLINE bool keeps_separation(const GeomPair& e) {
  return e.geom1.type != GeomType::kHeightField && e.geom2.type >= GeomType::kEllipsoid &&
         needs_gjk(e) && !e.geom1.resized && !e.geom2.resized;
}

// The lanes where the direction that last parted the geoms, fixed in the first, still does. The
// second reaches no farther along it than it did then, plus its extent along the change.
inline Mask still_separated(const GeomPair& e, const Mat3& axes1, const Mat3& axes2) {
  const Separation& last = e.w.separations[e.index];
  const Vec3 normal = axes1 * last.in_first;
  const Vec3 change = into(axes2, normal) - last.in_second;
  const Real gap = dot(e.at2.center - e.at1.center, normal) - last.reach -
                   extent(e.geom2.type, e.shape2, change);
  return gap > max(e.pair.range, 0) + kCullSlack;
}

// In `lanes`, the geoms are `gap` apart along `normal`, which is in the first one's axes.
inline void keep_separation(const GeomPair& e, Mask lanes, const Mat3& axes1, const Mat3& axes2,
                            const Vec3& normal, Real gap) {
  Separation& last = e.w.separations[e.index];
  const Vec3 outer = axes1 * normal;
  last.in_first = select(lanes, normal, last.in_first);
  last.in_second = select(lanes, into(axes2, outer), last.in_second);
  last.reach = select(lanes, dot(e.at2.center - e.at1.center, outer) - gap, last.reach);
}

}  // namespace ABREAST_LANES
