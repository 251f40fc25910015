// Finds the touches: places the geoms, culls the pairs across all lanes, and collides the rest.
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
    w.geoms[i] = {point_of(w, link, vec3(geom.frame.position)),
                  w.frames[link].rotation * vec3(geom.axis)};
  }
}

// Lists the pairs whose bounding spheres meet in some lane, without a branch on the outcome.
inline int cull_pairs(Workspace& w) {
  int count = 0;
  for (int i = 0; i < w.plan->culls.size; ++i) {
    const PlanCull& cull = w.plan->culls[i];
    const GeomState& at1 = w.geoms[cull.geom1];
    const Vec3 between = w.geoms[cull.geom2].center - at1.center;
    w.candidates[count] = i;
    count += any(dot(cull.flat ? at1.axis : between, between) <= cull.reach) ? 1 : 0;
  }
  return count;
}

ABREAST_INLINE void collide_plane(const Encounter& e) {
  switch (e.geom2.type) {
    case GeomType::kSphere:
      return touch_plane(e, 0, e.at2.center, e.geom2.radius);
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

inline void find_touches(Workspace& w) {
  w.touch_count = 0;
  w.contacts_per_lane = 0;
  place_geoms(w);
  const int count = cull_pairs(w);
  for (int i = 0; i < count; ++i) {
    const Encounter e = encounter(w, w.candidates[i]);
    if (e.geom1.type == GeomType::kPlane) {
      collide_plane(e);
    } else if (e.geom1.type == GeomType::kHeightField) {
      collide_with_ground(e);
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
