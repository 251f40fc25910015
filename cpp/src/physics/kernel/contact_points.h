// What the colliders share: the pair being examined, and recording where it touches.
#pragma once

#include "physics/kernel/kinematics.h"
#include "physics/kernel/transfer.h"

namespace ABREAST_LANES {

struct GeomPair {
  Workspace& w;
  int index;
  const PlanPair& pair;
  const PlanGeom& geom1;
  const PlanGeom& geom2;
  const GeomState& at1;
  const GeomState& at2;
  const GeomParameters<Real>& shape1;
  const GeomParameters<Real>& shape2;
};

ABREAST_INLINE GeomPair geom_pair(Workspace& w, int index) {
  const Plan& plan = *w.plan;
  const PlanCull& cull = plan.culls[index];
  return {w,
          index,
          plan.pairs[index],
          plan.geoms[cull.geom1],
          plan.geoms[cull.geom2],
          w.geoms[cull.geom1],
          w.geoms[cull.geom2],
          w.parameters.geoms[plan.geoms[cull.geom1].index],
          w.parameters.geoms[plan.geoms[cull.geom2].index]};
}

// The first tangent of a contact, as MuJoCo chooses it. A pyramid's edges follow the tangents.
ABREAST_INLINE Vec3 default_tangent(const Vec3& normal) {
  const Mask use_y = abs(normal.y) < 0.5;
  const Vec3 axis{0, select(use_y, 1, 0), select(use_y, 0, 1)};
  const Vec3 tangent = axis - normal * dot(axis, normal);
  return tangent * (1 / norm(tangent));
}

// Records the pair's contact number `which` in the lanes `seen`, of which there must be one.
inline void add_contact_point(const GeomPair& e, int which, Mask seen, Real distance,
                              const Vec3& position, const Vec3& normal, const Vec3& tangent) {
  Workspace& w = e.w;
  if (w.plan->contact_keys > w.plan->max_contacts) {
    const Mask full = w.contacts_per_lane >= w.plan->max_contacts;
    flag(w, seen & full, kTooManyContacts);
    seen &= ~full;
    if (!any(seen)) return;
    w.contacts_per_lane += select(seen, 1, 0);
  }
  ContactPoint& contact_point = w.contact_points[w.contact_point_count++];
  contact_point.pair = e.index;
  contact_point.key = e.pair.first_key + which;
  contact_point.seen = seen;
  contact_point.pushing = seen & (distance < e.pair.margin);
  contact_point.distance = distance;
  contact_point.position = position;
  contact_point.normal = normal;
  contact_point.tangent = tangent;
}

// One contact of a pair, before it is recorded.
struct Touch {
  Real distance;
  Vec3 position, normal;
};

ABREAST_INLINE Touch select(Mask mask, const Touch& yes, const Touch& no) {
  return {select(mask, yes.distance, no.distance), select(mask, yes.position, no.position),
          select(mask, yes.normal, no.normal)};
}

// The contacts of a pair whose lanes have different numbers of them.
struct PairContacts {
  Touch touches[kMaxPairContacts];
  Real counts = 0;
  int most = 0;
};

inline void add_contact_points(const GeomPair& e, const PairContacts& contacts) {
  for (int i = 0; i < contacts.most && any(contacts.counts > i); ++i) {
    const Mask seen = contacts.counts > i;
    const auto [distance, position, normal] = select(seen, contacts.touches[i], {0, {}, {0, 0, 1}});
    add_contact_point(e, i, seen, distance, position, normal, default_tangent(normal));
  }
}

}  // namespace ABREAST_LANES
