// The pairs that have no lane-parallel form. Lanes rule out what they can together, and those that
// are left go one by one through narrow/collide.h.
#pragma once

#include "physics/kernel/round_colliders.h"

namespace ABREAST_LANES {

// How far a geom reaches from its centre along a unit direction; for a mesh, an upper bound.
inline Real extent(GeomType type, const GeomParameters<Real>& shape, const Mat3& axes,
                   const Vec3& along) {
  const Vec3 local = into(axes, along);
  const Vec3 size = vec3(shape.size);
  switch (type) {
    case GeomType::kSphere:
      return size.x;
    case GeomType::kCapsule:
      return size.x + size.y * abs(local.z);
    case GeomType::kCylinder:
      return size.x * sqrt(square(local.x) + square(local.y)) + size.y * abs(local.z);
    case GeomType::kEllipsoid:
      return norm(each_times(size, local));
    default:
      return dot(size, abs(local));
  }
}

// Rounding must never rule out a pair that touches.
inline constexpr double kCullSlack = 1e-5;

// Drops from `near` the lanes where the axis of a face, or `shortest`, separates the geoms.
inline Mask unseparated(const Encounter& e, Mask near, const Mat3& axes1, const Mat3& axes2,
                        const Vec3& shortest) {
  const Vec3 between = e.at2.center - e.at1.center;
  const auto try_axis = [&](const Vec3& axis) {
    if (!any(near)) return;
    const Real reach =
        extent(e.geom1.type, e.shape1, axes1, axis) + extent(e.geom2.type, e.shape2, axes2, axis);
    near &= abs(dot(between, axis)) <= reach + e.pair.range + kCullSlack;
  };
  const auto try_faces = [&](GeomType type, const Mat3& axes) {
    if (type >= GeomType::kCylinder) try_axis(axes.z);
    if (type >= GeomType::kBox) try_axis(axes.x);
    if (type >= GeomType::kBox) try_axis(axes.y);
  };
  try_axis(direction(shortest, axes1.z));
  try_faces(e.geom1.type, axes1);
  try_faces(e.geom2.type, axes2);
  return near;
}

inline GeomFrame frame_in_lane(const Vec3& center, const Mat3& axes,
                               const GeomParameters<Real>& shape, bool resized, int lane) {
  const auto at = [lane](const Real& value) -> double { return value.lanes[lane]; };
  return {{at(center.x), at(center.y), at(center.z)},
          {{at(axes.x.x), at(axes.y.x), at(axes.z.x)},
           {at(axes.x.y), at(axes.y.y), at(axes.z.y)},
           {at(axes.x.z), at(axes.y.z), at(axes.z.z)}},
          resized,
          {at(shape.size[0]), at(shape.size[1]), at(shape.size[2])}};
}

inline void set_lane(Vec3& vector, int lane, const double* values) {
  vector.x.lanes[lane] = values[0];
  vector.y.lanes[lane] = values[1];
  vector.z.lanes[lane] = values[2];
}

inline void collide_lane_by_lane(const Encounter& e, Mask near, const Mat3& axes1,
                                 const Mat3& axes2) {
  struct Found {
    Real distance;
    Vec3 position, normal;
  };
  Found found[kMaxPairContacts];
  ContactPoint points[kMaxPairContacts];
  int most = 0;
  Real counts = 0;
  for (int lane = 0; lane < kLanes; ++lane) {
    if (!holds(near, lane) || lane >= e.w.lane_count) continue;
    const int count =
        collide(*e.w.plan->shapes, e.geom1.index,
                frame_in_lane(e.at1.center, axes1, e.shape1, e.geom1.resized, lane), e.geom2.index,
                frame_in_lane(e.at2.center, axes2, e.shape2, e.geom2.resized, lane),
                e.pair.range.wide, points);
    counts.lanes[lane] = count;
    for (; most < count; ++most) found[most] = {0, {}, {0, 0, 1}};
    for (int i = 0; i < count; ++i) {
      found[i].distance.lanes[lane] = points[i].distance;
      set_lane(found[i].position, lane, points[i].position);
      set_lane(found[i].normal, lane, points[i].normal);
    }
  }
  for (int i = 0; i < most; ++i) {
    add_touch(e, i, counts > i, found[i].distance, found[i].position, found[i].normal,
              default_tangent(found[i].normal));
  }
}

inline void collide_convex(const Encounter& e) {
  const NearestPoints nearest = nearest_points(e);
  Mask near = balls_in_range(e, nearest.on1, nearest.on2);
  if (!any(near)) return;
  const Mat3 axes1 = rotation_of(e.w, e.geom1.frame);
  const Mat3 axes2 = rotation_of(e.w, e.geom2.frame);
  near = unseparated(e, near, axes1, axes2, nearest.on2 - nearest.on1);
  if (any(near)) collide_lane_by_lane(e, near, axes1, axes2);
}

// geom1 is a plane or a height field. Its `radius` is its greatest height.
inline void collide_with_ground(const Encounter& e) {
  const Mat3 axes2 = rotation_of(e.w, e.geom2.frame);
  const Real lowest = dot(e.at1.axis, e.at2.center - e.at1.center) -
                      extent(e.geom2.type, e.shape2, axes2, e.at1.axis);
  const Mask near = lowest <= e.shape1.radius + e.pair.range + kCullSlack;
  if (any(near)) collide_lane_by_lane(e, near, rotation_of(e.w, e.geom1.frame), axes2);
}

}  // namespace ABREAST_LANES
