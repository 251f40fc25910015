// The lengths of tendons and actuators, and their moment arms: the slopes of those lengths along
// each degree of freedom.
#pragma once

#include "model/wrapping.h"
#include "physics/kernel/kinematics.h"

namespace ABREAST_LANES {

// Calls action(dof, moment arm) for each term of the sum.
template <class Action>
ABREAST_INLINE void for_each_moment(const Workspace& w, const PlanSum& sum, Action action) {
  if (sum.measured < 0) {
    for (const PlanTerm& term : sum.terms) action(term.dof, term.coefficient);
    return;
  }
  const Real* moment = w.measures + sum.measured + 1;
  for (const PlanTerm& term : sum.terms) action(term.dof, *moment++ * sum.gear);
}

ABREAST_INLINE Real length_of(const Workspace& w, const PlanSum& sum) {
  if (sum.measured >= 0) return w.measures[sum.measured] * sum.gear;
  Real length = 0;
  for (const PlanTerm& term : sum.terms) length += w.qpos[term.qpos] * term.coefficient;
  return length;
}
// The rate of the sum, for joint velocities or accelerations.
ABREAST_INLINE Real rate_of(const Workspace& w, const PlanSum& sum, const Real* joint_rates) {
  Real rate = 0;
  for_each_moment(w, sum, [&](int dof, Real moment) { rate += joint_rates[dof] * moment; });
  return rate;
}
ABREAST_INLINE void spread(const Workspace& w, const PlanSum& sum, Real force, Real* qfrc) {
  for_each_moment(w, sum, [&](int dof, Real moment) { qfrc[dof] += force * moment; });
}

// A point that moves with a link.
struct Waypoint {
  int link, body;
  Vec3 point;
};

inline Waypoint waypoint(const Workspace& w, const PlanFrame& frame) {
  return {frame.link, frame.body, position_of(w, frame)};
}

// Adds to joint_scratch the joint forces of a wrench at `to` and of its opposite at `from`, but for
// those joints that move both.
inline void pull_apart(Workspace& w, const Waypoint& from, const Waypoint& to,
                       const Wrench& wrench) {
  const Plan& plan = *w.plan;
  const auto moving = [&](int link) { return link < plan.nv ? link : -1; };
  for (int behind = moving(from.link), ahead = moving(to.link); behind != ahead;) {
    if (ahead > behind) {
      w.joint_scratch[ahead] += dot(wrench, unit_motion(w, ahead, to.point));
      ahead = moving(plan.links[ahead].parent);
    } else {
      w.joint_scratch[behind] -= dot(wrench, unit_motion(w, behind, from.point));
      behind = moving(plan.links[behind].parent);
    }
  }
}

// Where each lane's tendon meets and leaves an obstacle, in the obstacle's frame.
struct Wraps {
  Mask wrapped;
  Vec3 meets, leaves;
  Real length;
};

inline Wraps find_wraps(const Workspace& w, const PlanStretch& stretch, const Vec3& from,
                        const Vec3& to, const Vec3& side) {
  const Real radius = w.parameters.geoms[stretch.geom].size[0];
  Wraps wraps{};
  Real found = 0;
  for (int lane = 0; lane < kLanes; ++lane) {
    const auto at = [lane](const Real& value) -> double { return value.lanes[lane]; };
    const Passage passage{stretch.type,
                          at(radius),
                          {at(from.x), at(from.y), at(from.z)},
                          {at(to.x), at(to.y), at(to.z)},
                          stretch.side >= 0,
                          {at(side.x), at(side.y), at(side.z)}};
    Wrap wrap;
    if (!find_wrap(passage, wrap)) continue;
    found.lanes[lane] = 1;
    set_lane(wraps.meets, lane, wrap.meets);
    set_lane(wraps.leaves, lane, wrap.leaves);
    wraps.length.lanes[lane] = wrap.length;
  }
  wraps.wrapped = found > 0;
  return wraps;
}

// Returns the length of a tendon's path. For each straight piece, it calls pull(from, to, force)
// with the force on `to` of a unit push along the tendon, which is zero in lanes that go another
// way.
template <class Pull>
Real follow_path(const Workspace& w, const Table<PlanStretch>& path, Pull pull) {
  const auto run_straight = [&](const Waypoint& from, const Waypoint& to, Real share) {
    const Vec3 between = to.point - from.point;
    if (from.body != to.body) pull(from, to, direction(between, {1, 0, 0}) * share);
    return norm(between);
  };
  const auto run_past = [&](const PlanStretch& stretch, const Waypoint& from, const Waypoint& to) {
    const PlanFrame& frame = w.plan->geom_frames[stretch.geom];
    const Vec3 center = position_of(w, frame);
    const Mat3 axes = rotation_of(w, frame);
    const Vec3 side = stretch.side < 0 ? center : position_of(w, w.plan->sites[stretch.side]);
    const Wraps wraps = find_wraps(w, stretch, into(axes, from.point - center),
                                   into(axes, to.point - center), into(axes, side - center));
    Real length = 0;
    if (any(~wraps.wrapped))
      length = run_straight(from, to, select(wraps.wrapped, 0, stretch.share));
    if (!any(wraps.wrapped)) return length;
    const Real share = select(wraps.wrapped, stretch.share, 0);
    const Real before =
        run_straight(from, {frame.link, frame.body, center + axes * wraps.meets}, share);
    const Real after =
        run_straight({frame.link, frame.body, center + axes * wraps.leaves}, to, share);
    return select(wraps.wrapped, before + wraps.length + after, length);
  };

  Real length = 0;
  for (const PlanStretch& stretch : path) {
    const Waypoint from = waypoint(w, w.plan->sites[stretch.from]);
    const Waypoint to = waypoint(w, w.plan->sites[stretch.to]);
    const Real part =
        stretch.geom < 0 ? run_straight(from, to, stretch.share) : run_past(stretch, from, to);
    length += part * stretch.share;
  }
  return length;
}

inline Real measure_path(Workspace& w, const Table<PlanStretch>& path) {
  return follow_path(w, path, [&](const Waypoint& from, const Waypoint& to, const Vec3& force) {
    pull_apart(w, from, to, {{}, force});
  });
}

// The gear is a wrench in the axes of the reference site, or else in the site's own. The length is
// the work that it would do between the two frames.
inline Real measure_site(Workspace& w, const PlanMeasure& measure) {
  const PlanFrame& site = w.plan->sites[measure.site];
  const bool referred = measure.reference_site >= 0;
  const PlanFrame& reference = referred ? w.plan->sites[measure.reference_site] : site;
  const Mat3 axes = rotation_of(w, reference);
  const Wrench wrench{axes * vec3(measure.gear + 3), axes * vec3(measure.gear)};
  const Waypoint to = waypoint(w, site);
  const Waypoint from = referred ? waypoint(w, reference) : Waypoint{w.plan->world, 0, {}};
  pull_apart(w, from, to, wrench);
  if (!referred) return 0;
  const Real length = dot(wrench.force, to.point - from.point);
  if (!measure.turns) return length;
  const Quat turn = conjugate(orientation_of(w, reference)) * orientation_of(w, site);
  return length + dot(vec3(measure.gear + 3), logarithm(turn));
}

// Sets `measures`, for the transmissions whose moment arms change with the pose.
inline void measure_transmissions(Workspace& w) {
  bool oriented = false;
  for (const PlanMeasure& measure : w.plan->measures) {
    if (measure.turns && !oriented) {
      orient_links(w);
      oriented = true;
    }
    for (const PlanTerm& term : measure.sum.terms) w.joint_scratch[term.dof] = 0;
    Real* out = w.measures + measure.sum.measured;
    *out++ = measure.site < 0 ? measure_path(w, measure.path) : measure_site(w, measure);
    for (const PlanTerm& term : measure.sum.terms) *out++ = w.joint_scratch[term.dof];
  }
}

}  // namespace ABREAST_LANES
