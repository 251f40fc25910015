// Finds the contact points: gives each pair that may touch to its collider.
#pragma once

#include "physics/kernel/broad_phase.h"
#include "physics/kernel/convex_colliders.h"
#include "physics/kernel/plane_colliders.h"

namespace ABREAST_LANES {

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
  const int count = find_candidates(w);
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
