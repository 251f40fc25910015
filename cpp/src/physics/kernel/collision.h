// Finds the contact points: places the geoms, culls the pairs across all lanes, and collides the
// rest.
#pragma once

#include "physics/kernel/convex_colliders.h"
#include "physics/kernel/plane_colliders.h"

namespace ABREAST_LANES {

inline void place_fixed_geom(Workspace& w, const PlanGeom& geom, GeomState& at) {
  at.axis = vec3(geom.axis);
  if (geom.type != GeomType::kPlane) {
    at.center = position_of(w, geom.frame);
    return;
  }
  // Any point of a plane will do, and the one under the robot loses the least to rounding.
  const Constant* position = geom.frame.position;
  at.center = at.axis * narrow((position[0].wide - w.origin.x) * geom.axis[0].wide +
                               (position[1].wide - w.origin.y) * geom.axis[1].wide +
                               (position[2].wide - w.origin.z) * geom.axis[2].wide);
  if (w.plan->shifted) at.center += vec3(w.parameters.body_shifts[geom.body].offset);
}

inline void place_geoms(Workspace& w) {
  const Plan& plan = *w.plan;
  for (int i = 0; i < plan.geoms.size; ++i) {
    const PlanGeom& geom = plan.geoms[i];
    const int link = geom.frame.link;
    if (link == plan.world) {
      place_fixed_geom(w, geom, w.geoms[i]);
      continue;
    }
    w.geoms[i] = {point_of(w, link, local_position(w, geom.frame)),
                  w.frames[link].rotation * vec3(geom.axis)};
  }
}

// Whether some geom may have moved by half the skin since the nearby pairs were listed.
inline bool list_is_stale(const Workspace& w) {
  const Real room = square(w.plan->skin) * 0.125;
  Mask stayed = ~Mask{};
  for (int i = 0; i < w.plan->geoms.size; ++i) {
    const PlanGeom& geom = w.plan->geoms[i];
    if (geom.type <= GeomType::kHeightField) continue;
    const Vec3 shift = w.geoms[i].center - w.listed_geoms[i].center;
    const Vec3 swing = w.geoms[i].axis - w.listed_geoms[i].axis;
    const Real half_length = w.parameters.geoms[geom.index].half_length;
    // (a + b)^2 is at most 2 a^2 + 2 b^2. A NaN counts as far.
    stayed &= dot(shift, shift) + dot(swing, swing) * square(half_length) < room;
  }
  return any(~stayed);
}

// The list is only ever too long, so it changes no contact, whichever robots it was made for.
inline void list_nearby_pairs(Workspace& w) {
  const Plan& plan = *w.plan;
  w.nearby_count = 0;
  for (int i = 0; i < plan.culls.size; ++i) {
    const PlanCull& cull = plan.culls[i];
    const Vec3 between = w.geoms[cull.geom2].center - w.geoms[cull.geom1].center;
    bool near = cull.flat || cull.always;
    if (!near && any(dot(between, between) <= cull.loose_reach)) {
      const GeomPair e = geom_pair(w, i);
      const NearestPoints nearest = nearest_points(e);
      near = any(balls_in_range(e, nearest.on1, nearest.on2, plan.skin.wide + kCullSlack));
    }
    w.nearby[w.nearby_count] = i;
    w.nearby_count += near ? 1 : 0;
  }
  for (int i = 0; i < plan.geoms.size; ++i) w.listed_geoms[i] = w.geoms[i];
}

// Lists the pairs whose bounding spheres meet in some lane, without a branch on the outcome.
inline int cull_pairs(Workspace& w) {
  int count = 0;
  for (int entry = 0; entry < w.nearby_count; ++entry) {
    const int i = w.nearby[entry];
    const PlanCull& cull = w.plan->culls[i];
    const GeomState& at1 = w.geoms[cull.geom1];
    const Vec3 between = w.geoms[cull.geom2].center - at1.center;
    w.candidates[count] = i;
    count += any(dot(cull.flat ? at1.axis : between, between) <= cull.reach) ? 1 : 0;
  }
  return count;
}

ABREAST_INLINE void collide_plane(const GeomPair& e) {
  switch (e.geom2.type) {
    case GeomType::kSphere:
      return touch_plane(e, 0, e.at2.center, e.shape2.radius);
    case GeomType::kCapsule:
      return collide_plane_capsule(e);
    case GeomType::kEllipsoid:
      return collide_plane_ellipsoid(e);
    case GeomType::kCylinder:
      return collide_plane_cylinder(e);
    case GeomType::kBox:
      return collide_plane_box(e);
    default:
      return collide_with_ground(e);
  }
}

inline void find_contact_points(Workspace& w) {
  w.contact_point_count = 0;
  w.contacts_per_lane = 0;
  place_geoms(w);
  if (w.plan->skin.wide > 0 && list_is_stale(w)) list_nearby_pairs(w);
  const int count = cull_pairs(w);
  for (int i = 0; i < count; ++i) {
    const GeomPair e = geom_pair(w, w.candidates[i]);
    if (e.geom1.type == GeomType::kPlane) {
      collide_plane(e);
    } else if (e.geom1.type == GeomType::kHeightField) {
      collide_with_ground(e);
    } else if (e.geom1.type == GeomType::kSphere && e.geom2.type == GeomType::kBox) {
      collide_sphere_box(e);
    } else if (e.geom2.type > GeomType::kCapsule) {
      collide_convex(e);
    } else if (e.geom1.type == GeomType::kSphere) {
      collide_sphere_round(e);
    } else {
      collide_capsules(e);
    }
  }
}

}  // namespace ABREAST_LANES
