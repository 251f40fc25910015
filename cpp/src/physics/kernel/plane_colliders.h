// A plane (geom1) against each primitive.
#pragma once

#include "physics/kernel/contact_points.h"

namespace ABREAST_LANES {

ABREAST_INLINE Real height_over_plane(const GeomPair& e, const Vec3& point) {
  return dot(e.at1.axis, point - e.at1.center);
}

// A ball of this radius at `point`, which lies `height` over the plane. `tangent` is called only
// if it touches.
template <class Tangent>
ABREAST_INLINE void touch_plane(const GeomPair& e, int which, const Vec3& point, Real height,
                                Real radius, Mask allowed, Tangent tangent) {
  const Real distance = height - radius;
  const Mask seen = allowed & (distance <= e.pair.range);
  if (!any(seen)) return;
  const Vec3& normal = e.at1.axis;
  add_contact_point(e, which, seen, distance, point - normal * (radius + distance * 0.5), normal,
                    tangent());
}

inline void touch_plane(const GeomPair& e, int which, const Vec3& point, Real radius = 0,
                        Mask allowed = ~Mask{}) {
  touch_plane(e, which, point, height_over_plane(e, point), radius, allowed,
              [&] { return default_tangent(e.at1.axis); });
}

// The tangents follow the capsule's axis.
ABREAST_INLINE void collide_plane_capsule(const GeomPair& e) {
  const Vec3& normal = e.at1.axis;
  const Vec3& axis = e.at2.axis;
  const Real half = e.shape2.half_length;
  const Real height = height_over_plane(e, e.at2.center);
  const Real tilt = dot(normal, axis);
  const auto tangent = [&] {
    // Two cross products stay perpendicular to the normal even when the axis is nearly along it.
    const Vec3 along = cross(cross(normal, axis), normal);
    const Real length = norm(along);
    const Mask upright = length < (kSingle ? 1e-7 : kTiny);
    const Vec3 unit = along * (1 / length);
    return any(upright) ? select(upright, rotation_of(e.w, e.geom1.frame).x, unit) : unit;
  };
  touch_plane(e, 0, e.at2.center + axis * half, height + tilt * half, e.shape2.radius, ~Mask{},
              tangent);
  touch_plane(e, 1, e.at2.center - axis * half, height - tilt * half, e.shape2.radius, ~Mask{},
              tangent);
}

// The corners that lie lower than the centre.
inline void collide_plane_box(const GeomPair& e) {
  const Mat3 axes = rotation_of(e.w, e.geom2.frame);
  const Vec3 size = vec3(e.shape2.size);
  const Vec3 slope = each_times(into(axes, e.at1.axis), size);
  const Real height = height_over_plane(e, e.at2.center);
  for (int corner = 0; corner < 8; ++corner) {
    const auto side = [&](int bit) { return corner / bit % 2 != 0 ? 1.0 : -1.0; };
    const Vec3 sign{side(1), side(2), side(4)};
    const Real rise = dot(slope, sign);
    if (!any(height + rise <= e.pair.range)) continue;
    touch_plane(e, corner, e.at2.center + axes * each_times(sign, size), 0, rise <= 0);
  }
}

// The lowest point of each rim, and two more that make a triangle with it on the lower face.
inline void collide_plane_cylinder(const GeomPair& e) {
  const Vec3& normal = e.at1.axis;
  const Real radius = e.shape2.size[0];
  const Vec3 down = select(dot(normal, e.at2.axis) > 0, -e.at2.axis, e.at2.axis);
  const Vec3 lowest = direction(cross(down, cross(down, normal)), rotation_of(e.w, e.geom2.frame).x,
                                kSingle ? 1e-7 : kTiny);
  const Vec3 face = e.at2.center + down * e.shape2.size[1];
  touch_plane(e, 0, face + lowest * radius);
  touch_plane(e, 1, e.at2.center - down * e.shape2.size[1] + lowest * radius);
  constexpr double kSine60 = 0.86602540378443864676;
  const Vec3 side = cross(lowest, down) * (radius * kSine60);
  touch_plane(e, 2, face - lowest * (radius * 0.5) + side);
  touch_plane(e, 3, face - lowest * (radius * 0.5) - side);
}

inline void collide_plane_ellipsoid(const GeomPair& e) {
  const Mat3 axes = rotation_of(e.w, e.geom2.frame);
  const Vec3 size = vec3(e.shape2.size);
  const Vec3 stretched = each_times(into(axes, e.at1.axis), size);
  touch_plane(e, 0, e.at2.center - axes * each_times(stretched * (1 / norm(stretched)), size));
}

}  // namespace ABREAST_LANES
