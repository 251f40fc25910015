// Places the geoms, and finds the pairs that may touch in some lane. A list of the pairs within a
// skin of each other is kept until the geoms have moved. It is only ever too long, so it changes no
// contact, whichever robots it was made for.
#pragma once

#include "physics/kernel/separation.h"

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

inline void place_loose_geoms(Workspace& w) {
  const Plan& plan = *w.plan;
  for (const int i : plan.loose_geoms) {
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
  const Plan& plan = *w.plan;
  const Real room = square(plan.skin) * 0.125;
  Mask stayed = ~Mask{};
  if (plan.scenery.size > 0) {
    const Vec3 shift = from_origin(w, w.listed_origin);
    stayed = dot(shift, shift) < room;
  }
  for (const int i : plan.loose_geoms) {
    const PlanGeom& geom = plan.geoms[i];
    if (geom.type <= GeomType::kHeightField) continue;
    const Vec3 shift = w.geoms[i].center - w.listed_geoms[i].center;
    const Vec3 swing = w.geoms[i].axis - w.listed_geoms[i].axis;
    const Real half_length = w.parameters.geoms[geom.index].half_length;
    // (a + b)^2 is at most 2 a^2 + 2 b^2. A NaN counts as far.
    stayed &= dot(shift, shift) + dot(swing, swing) * square(half_length) < room;
  }
  return !w.listed || any(~stayed);
}

// Sets the pair's bit if its capsules come within the skin.
ABREAST_INLINE void mark_if_nearby(Workspace& w, unsigned pair) {
  const PlanCull& cull = w.plan->culls[pair];
  bool near = cull.flat || cull.always;
  if (!near) {
    const Vec3 between = w.geoms[cull.geom2].center - w.geoms[cull.geom1].center;
    if (!any(dot(between, between) <= cull.loose_reach)) return;
    const GeomPair e = geom_pair(w, pair);
    const NearestPoints nearest = nearest_points(e);
    near = any(balls_in_range(e, nearest.on1, nearest.on2, w.plan->skin.wide + kCullSlack));
  }
  w.nearby_bits[pair / kPairsPerWord] |= (near ? 1ULL : 0ULL) << pair % kPairsPerWord;
}

ABREAST_INLINE bool reaches(const Bounds& bounds, const PlanScenery& node) {
  const auto overlap = [&](int axis, Real low, Real high) {
    return (low <= node.high[axis]) & (high >= node.low[axis]);
  };
  return any(overlap(0, bounds.low.x, bounds.high.x) & overlap(1, bounds.low.y, bounds.high.y) &
             overlap(2, bounds.low.z, bounds.high.z));
}

// Bounds each loose geom, and returns the bounds of them all.
inline Bounds bound_loose_geoms(Workspace& w) {
  const Vec3 origin{narrow(w.origin.x), narrow(w.origin.y), narrow(w.origin.z)};
  const Real slack = kCullSlack + norm(origin) * (4 * kRounding);
  Bounds all{{kInfinity, kInfinity, kInfinity}, {-kInfinity, -kInfinity, -kInfinity}};
  for (const int i : w.plan->loose_geoms) {
    const PlanGeom& geom = w.plan->geoms[i];
    if (geom.type <= GeomType::kHeightField) continue;
    const GeomParameters<Real>& shape = w.parameters.geoms[geom.index];
    const Real radius = shape.radius + slack;
    const Vec3 reach = Vec3{radius, radius, radius} + abs(w.geoms[i].axis) * shape.half_length;
    const Vec3 center = origin + w.geoms[i].center;
    const Bounds& own = w.geom_bounds[i] = {center - reach, center + reach};
    all = {min(own.low, all.low), max(own.high, all.high)};
  }
  return all;
}

inline void mark_nearby_scenery(Workspace& w) {
  const Plan& plan = *w.plan;
  const Bounds all = bound_loose_geoms(w);
  w.nearby_scenery_count = 0;
  for (int index = 0; index < plan.scenery.size;) {
    const PlanScenery& node = plan.scenery[index];
    if (!reaches(all, node)) {
      index = node.next;
      continue;
    }
    ++index;
    bool placed = false;
    for (const int pair : node.pairs) {
      const PlanCull& cull = plan.culls[pair];
      if (!reaches(w.geom_bounds[cull.geom1 == node.geom ? cull.geom2 : cull.geom1], node))
        continue;
      if (!placed) {
        place_fixed_geom(w, plan.geoms[node.geom], w.geoms[node.geom]);
        w.nearby_scenery[w.nearby_scenery_count++] = node.geom;
        placed = true;
      }
      mark_if_nearby(w, pair);
    }
  }
}

// The bits put the pairs back in their order.
inline void list_nearby_pairs(Workspace& w) {
  const Plan& plan = *w.plan;
  for (const int pair : plan.loose_pairs) mark_if_nearby(w, pair);
  if (plan.scenery.size > 0) mark_nearby_scenery(w);
  w.nearby_count = 0;
  for (int word = 0; word * kPairsPerWord < plan.pairs.size; ++word) {
    for (auto& bits = w.nearby_bits[word]; bits != 0; bits &= bits - 1) {
      w.nearby[w.nearby_count++] = word * kPairsPerWord + __builtin_ctzll(bits);
    }
  }
  for (const int i : plan.loose_geoms) w.listed_geoms[i] = w.geoms[i];
  w.listed_origin = w.origin;
  w.listed = true;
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

// Returns the number of candidates.
inline int find_candidates(Workspace& w) {
  place_loose_geoms(w);
  if (w.plan->skin.wide > 0 && list_is_stale(w)) {
    list_nearby_pairs(w);
  } else {
    for (int i = 0; i < w.nearby_scenery_count; ++i) {
      place_fixed_geom(w, w.plan->geoms[w.nearby_scenery[i]], w.geoms[w.nearby_scenery[i]]);
    }
  }
  return cull_pairs(w);
}

}  // namespace ABREAST_LANES
