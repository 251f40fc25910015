// Iterative refinement, which keeps stiff contacts in float32. A solve's error is its result times
// the rounding times `cancellation`. So the problem is restated about the solution so far, and the
// next solve finds only the small remainder, with an error as much smaller.
#pragma once

#include "physics/kernel/articulated.h"
#include "physics/kernel/cones.h"
#include "physics/kernel/rows.h"

namespace ABREAST_LANES {

// A contact's weight joins its link's inertia, and takes as many digits from it as it is larger.
// Up to the first ratio float32 can spare them, and up to the second refinement wins them back.
inline constexpr double kHarmlessCancellation = 1000;
inline constexpr double kMostCancellation = 1.5e6;

ABREAST_INLINE Real whole_qacc(const Workspace& w, int dof) {
  return w.refining ? w.settled_qacc[dof] + w.qacc[dof] : w.qacc[dof];
}

// The lanes whose last solve may be out by more than kHarmlessCancellation roundings of qacc.
inline Mask is_rough(const Workspace& w) {
  Real change = 0;
  Real size = kSmallAcceleration;
  for (int i = 0; i < w.plan->nv; ++i) {
    change = max(change, abs(w.qacc[i]));
    size = max(size, abs(whole_qacc(w, i)));
  }
  return change * w.cancellation > size * kHarmlessCancellation;
}

// In `lanes`, takes the accelerations just found as the new zero. The loads lose what it takes to
// cause them, and each constraint's reference becomes what it still lacks.
inline void settle_solution(Workspace& w, Mask lanes) {
  const Plan& plan = *w.plan;
  for (int i = 0; i < plan.nv; ++i) {
    LinkDynamics& link = w.links[i];
    const LinkParameters<Real>& body = w.parameters.links[i];
    const Real qacc = select(lanes, w.qacc[i], 0);
    const Motion motion{select(lanes, link.acceleration.angular, {}),
                        select(lanes, link.acceleration.linear, {})};
    w.settled_qacc[i] = w.refining ? w.settled_qacc[i] + qacc : qacc;
    w.settled_motions[i] = w.refining ? w.settled_motions[i] + motion : motion;
    w.qfrc_smooth[i] -= body.armature * qacc;
    if (!plan.links[i].massive) continue;
    link.load.torque -= add_cross(link.inertia * motion.angular, link.moment, motion.linear);
    link.load.force -= add_cross(motion.linear * body.mass, motion.angular, link.moment);
  }
  w.refining = true;
  mark_all_stale(w);
  for_each_row(
      w, [&](Row& row) { row.reference = select(lanes, -row.trial.residual[0], row.reference); });
  for_each_contact(w, [&](auto law, const PlanGroup&, Contact& contact) {
    for (int i = 0; i < law.kDimension; ++i) {
      contact.reference[i] = select(lanes, -contact.trial.residual[i], contact.reference[i]);
    }
  });
}

inline void add_settled_solution(Workspace& w) {
  for (int i = 0; i < w.plan->nv; ++i) {
    w.qacc[i] += w.settled_qacc[i];
    w.links[i].acceleration = w.links[i].acceleration + w.settled_motions[i];
  }
}

}  // namespace ABREAST_LANES
