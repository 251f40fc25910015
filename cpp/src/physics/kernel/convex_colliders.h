// The pairs that have no lane-parallel form. Lanes rule out what they can together, and those that
// are left go one by one through narrow/collide.h.
#pragma once

#include "physics/kernel/sphere_on_field.h"

namespace ABREAST_LANES {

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

inline void collide_lane_by_lane(const GeomPair& e, Mask near, const Mat3& axes1, const Mat3& axes2,
                                 PairContacts& contacts) {
  FoundContact points[kMaxPairContacts];
  Vec3 parting{};
  Real gap = 0;
  const bool keeps = keeps_separation(e);
  const Vec3 origin1 = e.at1.center - axes1 * vec3(e.geom1.middle);
  const Vec3 origin2 = e.at2.center - axes2 * vec3(e.geom2.middle);
  for (unsigned left = lane_bits(near); left != 0; left &= left - 1) {
    const int lane = __builtin_ctz(left);
    if (lane >= e.w.lane_count) break;
    Gap apart;
    const int count =
        collide(*e.w.plan->shapes, e.geom1.index,
                frame_in_lane(origin1, axes1, e.shape1, e.geom1.resized, lane), e.geom2.index,
                frame_in_lane(origin2, axes2, e.shape2, e.geom2.resized, lane), e.pair.range.wide,
                points, kRounding, &apart);
    if (keeps && apart.width > 0) {
      gap.lanes[lane] = apart.width;
      set_lane(parting, lane, apart.normal);
    }
    contacts.counts.lanes[lane] = count;
    for (; contacts.most < count; ++contacts.most) contacts.touches[contacts.most] = {};
    for (int i = 0; i < count; ++i) {
      Touch& touch = contacts.touches[i];
      touch.distance.lanes[lane] = points[i].distance;
      set_lane(touch.position, lane, points[i].position);
      set_lane(touch.normal, lane, points[i].normal);
    }
  }
  if (any(gap > 0)) keep_separation(e, gap > 0, axes1, axes2, parting, gap);
}

inline void collide_convex(const GeomPair& e) {
  const NearestPoints nearest = nearest_points(e);
  Mask near = balls_in_range(e, nearest.on1, nearest.on2);
  if (!any(near)) return;
  const Mat3 axes1 = rotation_of(e.w, e.geom1.frame);
  const Mat3 axes2 = rotation_of(e.w, e.geom2.frame);
  if (keeps_separation(e)) near &= ~still_separated(e, axes1, axes2);
  if (any(near)) near = unseparated(e, near, axes1, axes2, nearest.on2 - nearest.on1);
  if (!any(near)) return;
  PairContacts contacts;
  collide_lane_by_lane(e, near, axes1, axes2, contacts);
  add_contact_points(e, contacts);
}

// geom1 is a plane or a height field. Its `radius` is its greatest height.
inline void collide_with_ground(const GeomPair& e) {
  const Mat3 axes2 = rotation_of(e.w, e.geom2.frame);
  const Real lowest = dot(e.at1.axis, e.at2.center - e.at1.center) -
                      extent(e.geom2.type, e.shape2, into(axes2, e.at1.axis));
  Mask near = lowest <= e.shape1.radius + e.pair.range + kCullSlack;
  if (!any(near)) return;
  const Mat3 axes1 = rotation_of(e.w, e.geom1.frame);
  PairContacts contacts;
  if (e.geom1.type == GeomType::kHeightField) {
    near = e.geom2.type == GeomType::kSphere ? collide_field_sphere(e, near, axes1, contacts)
                                             : reaches_field(e, near, axes1, axes2);
  }
  if (keeps_separation(e)) near &= ~still_separated(e, axes1, axes2);
  if (any(near)) collide_lane_by_lane(e, near, axes1, axes2, contacts);
  add_contact_points(e, contacts);
}

}  // namespace ABREAST_LANES
