// Newton's method on MuJoCo's convex problem. With every constraint held on one piece of its law
// the problem is linear, and one pass of articulated.h solves it. A lane is done when the forces
// that those pieces give are the ones that the laws ask for. It then keeps its pieces and its
// qacc, and further passes, made for its neighbours, leave out the coupling that only it has.
#pragma once

#include "physics/kernel/assembly.h"
#include "physics/kernel/refinement.h"

namespace ABREAST_LANES {

// Full steps nearly always end the search. From this one on, a line search guarantees descent.
inline constexpr int kFirstSearchedIteration = 3;
inline constexpr int kPatience = 8;  // iterations after this one are late
inline constexpr int kMostIterations = 100;

// A few roundings. A constraint on the border of two pieces can flip between them for ever, so late
// iterations ask for less.
inline double force_tolerance(int iteration) {
  double tolerance = kSingle ? 2.5e-7 : 5e-16;
  for (int i = kPatience; i < iteration && tolerance < (kSingle ? 1e-4 : 1e-10); ++i)
    tolerance *= 1.5;
  return tolerance;
}

// These two set the trial point, and return the lanes where it breaks the law.
ABREAST_INLINE Mask try_row(Row& row, Real acceleration, Real tolerance) {
  const Real residual = acceleration - row.reference;
  const Real force = row.bound - row.stiffness * residual;
  row.trial = {{residual}, {force}};
  return abs(force - row_force(row, residual)) >
         tolerance * (row.weight * (abs(row.reference) + kSmallAcceleration) + abs(force));
}

template <class Law>
ABREAST_INLINE Mask try_contact(const Workspace& w, const PlanGroup& group, Contact& contact,
                                Real tolerance) {
  constexpr int kDimension = Law::kDimension;
  Real* residual = contact.trial.residual;
  Real acceleration[kDimension] = {};
  if (group.link >= 0) {
#pragma GCC unroll 6
    for (int i = 0; i < kDimension; ++i) {
      acceleration[i] = dot(contact.rows[i], w.links[group.link].acceleration);
    }
  } else {
    for (int k = 0; k < contact.dof_count; ++k) {
      const Real* column = contact.jacobian + k * kDimension;
#pragma GCC unroll 6
      for (int i = 0; i < kDimension; ++i)
        acceleration[i] += column[i] * w.qacc[contact.dofs[k].index];
    }
  }
  Real shortfall[kDimension];
#pragma GCC unroll 6
  for (int i = 0; i < kDimension; ++i) {
    shortfall[i] = contact.reference[i] - acceleration[i];
    residual[i] = -shortfall[i];
  }
  times_hessian<Law>(contact, shortfall, contact.trial.force);
  const Mask doubtful = contact.present & ~(equal(Law::zone(contact, residual), contact.zone) &
                                            Law::is_linear(contact.zone));
  if (!any(doubtful)) return doubtful;
  Real lawful[kDimension];
  Law::force(contact, residual, lawful);
  Real mismatch = 0;
  Real scale = contact.weight * kSmallAcceleration;
#pragma GCC unroll 6
  for (int i = 0; i < kDimension; ++i) {
    mismatch += abs(contact.trial.force[i] - lawful[i]);
    scale += abs(lawful[i]) + contact.weight * abs(residual[i]);
  }
  return doubtful & (mismatch > tolerance * scale);
}

inline Mask try_solution(Workspace& w, Mask lanes, Real tolerance) {
  Mask unlawful{};
  for (int i = 0; i < w.joint_row_count; ++i) {
    unlawful |= try_row(w.joint_rows[i], w.qacc[w.joint_rows[i].index], tolerance);
  }
  for (int i = 0; i < w.coupling_row_count; ++i) {
    Row& row = w.coupling_rows[i];
    unlawful |= try_row(row, dot(jacobian_row(w, row.index), w.qacc, w.plan->nv), tolerance);
  }
  for_each_contact(w, lanes, [&](auto law, const PlanGroup& group, Contact& contact) {
    unlawful |= try_contact<decltype(law)>(w, group, contact, tolerance);
  });
  return unlawful;
}

ABREAST_INLINE Real between(Real from, Real to, Real step) { return from + (to - from) * step; }

// The cost's slope, this far from the point towards the trial. At both ends the bodies' inertia
// balances the constraint forces stored there, and so it does in between: no qacc is needed.
inline Real cost_slope(Workspace& w, Mask lanes, Real step) {
  Real slope = 0;
  for_each_row(w, [&](const Row& row) {
    const Real change = row.trial.residual[0] - row.point.residual[0];
    slope += change * (between(row.point.force[0], row.trial.force[0], step) -
                       row_force(row, row.point.residual[0] + change * step));
  });
  for_each_contact(w, lanes, [&](auto law, const PlanGroup&, const Contact& contact) {
    constexpr int kDimension = decltype(law)::kDimension;
    Real residual[kDimension];
    Real lawful[kDimension];
    for (int i = 0; i < kDimension; ++i) {
      residual[i] = between(contact.point.residual[i], contact.trial.residual[i], step);
    }
    law.force(contact, residual, lawful);
    for (int i = 0; i < kDimension; ++i) {
      slope += (contact.trial.residual[i] - contact.point.residual[i]) *
               (between(contact.point.force[i], contact.trial.force[i], step) - lawful[i]);
    }
  });
  return slope;
}

// Regula falsi on the slope, which only rises. An end that stays put has its slope halved.
inline Real search_line(Workspace& w, Mask lanes) {
  Real low = 0;
  Real high = 1;
  Real high_slope = cost_slope(w, lanes, high);
  lanes &= high_slope > 0;
  if (!any(lanes)) return high;
  Real low_slope = cost_slope(w, lanes, low);
  const Real flat = low_slope * -0.1;
  Real step = 1;
  Real last_slope = 0;
  lanes &= (low_slope < 0) & (high_slope > flat);
  constexpr int kMostTries = 30;
  for (int tries = 0; tries < kMostTries && any(lanes); ++tries) {
    step = select(lanes, between(low, high, low_slope / (low_slope - high_slope)), step);
    const Real slope = cost_slope(w, lanes, step);
    const Mask short_of_it = slope < 0;
    const Real kept = select(slope * last_slope > 0, 0.5, 1);
    low = select(short_of_it, step, low);
    high = select(short_of_it, high, step);
    low_slope = select(short_of_it, slope, low_slope * kept);
    high_slope = select(short_of_it, high_slope * kept, slope);
    last_slope = slope;
    lanes &= abs(slope) > flat;
  }
  return step;
}

// Moves the point towards the trial, or onto it if `step` is null, in `lanes`.
template <int Size, int Capacity>
ABREAST_INLINE void advance(Iterate<Capacity>& point, const Iterate<Capacity>& trial,
                            const Real* step, Mask lanes) {
#pragma GCC unroll 6
  for (int i = 0; i < Size; ++i) {
    const Real residual =
        step ? between(point.residual[i], trial.residual[i], *step) : trial.residual[i];
    const Real force = step ? between(point.force[i], trial.force[i], *step) : trial.force[i];
    point.residual[i] = select(lanes, residual, point.residual[i]);
    point.force[i] = select(lanes, force, point.force[i]);
  }
}

// Returns whether some lane changes its piece.
ABREAST_INLINE bool choose_piece(Row& row, const Real* step, Mask lanes) {
  advance<1>(row.point, row.trial, step, lanes);
  const Real stiffness = row.stiffness, bound = row.bound;
  use_zone(row, row_zone(row, row.point.residual[0]), lanes);
  return any(~(equal(to_bits(stiffness), to_bits(row.stiffness)) &
               equal(to_bits(bound), to_bits(row.bound))));
}

inline void choose_pieces(Workspace& w, const Real* step, Mask lanes) {
  for (int i = 0; i < w.joint_row_count; ++i) {
    is_stale(w, w.joint_rows[i].index) |= choose_piece(w.joint_rows[i], step, lanes);
  }
  for (int i = 0; i < w.coupling_row_count; ++i) {
    if (choose_piece(w.coupling_rows[i], step, lanes)) mark_all_stale(w);
  }
  for_each_contact(w, lanes, [&]<class Law>(Law law, const PlanGroup& group, Contact& contact) {
    advance<Law::kDimension>(contact.point, contact.trial, step, lanes);
    Int zone = law.zone(contact, contact.point.residual);
    if constexpr (Law::kElliptic) {
      if (step == nullptr) zone = select(law.overshot(contact, zone), splat(Law::kSticks), zone);
    }
    zone = select(lanes, zone, contact.zone);
    const Mask kept = equal(zone, contact.zone) & law.is_linear(zone);
    if (group.link >= 0) is_stale(w, group.link) |= any(lanes & contact.present & ~kept);
    contact.zone = zone;
  });
  mark_stale_ancestors(w);
}

// Keeps the pieces in use, as the next solve's first guess.
inline void remember_pieces(Workspace& w) {
  for_each_row(w, [&](const Row& row) {
    if (row.warm_start >= 0) w.warm_start[row.warm_start] = row_zone(row, row.trial.residual[0]);
  });
  remember_contacts(w);
}

// Gives up the lanes that float32 cannot serve, and returns those that need refining.
inline Mask check_precision(Workspace& w, Mask pending, int iteration) {
  const Mask stiff = pending & (w.cancellation > kHarmlessCancellation);
  if (!kSingle || !any(stiff)) return Mask{};
  w.too_stiff |=
      iteration < kMostIterations / 2 ? stiff & (w.cancellation > kMostCancellation) : stiff;
  return stiff;
}

// Flags and returns those of `lanes` whose accelerations are beyond any sound state's. Their step
// will be undone, so there is no use in finding them exactly.
inline Mask flag_explosions(Workspace& w, Mask lanes) {
  Mask sound = ~Mask{};
  for (int i = 0; i < w.plan->nv; ++i) sound &= abs(whole_qacc(w, i)) <= kLargestSound;
  flag(w, lanes & ~sound, kDiverged);
  return lanes & ~sound;
}

// Sets qacc, the links' accelerations, and each constraint's force (that of its trial).
inline void solve_constraints(Workspace& w) {
  const Mask crowded = is_crowded(w);
  if (any(crowded)) find_islands(w, crowded);
  w.refining = false;
  mark_all_stale(w);
  Mask pending = ~w.too_stiff;
  for (int iteration = 0;; ++iteration) {
    const Mask lanes = iteration == 0 ? ~Mask{} : pending;
    assemble(w, lanes);
    solve_system(w, true, lanes, crowded);
    const Mask stiff = check_precision(w, pending, iteration);
    const Mask rough = any(stiff) ? stiff & is_rough(w) : Mask{};
    pending &= (try_solution(w, lanes, force_tolerance(iteration)) | rough) & ~w.too_stiff;
    if (iteration >= kPatience) pending &= ~flag_explosions(w, pending);
    if (!any(pending) || iteration == kMostIterations) break;
    if (any(pending & rough)) settle_solution(w, pending & rough);
    if (iteration < kFirstSearchedIteration) {
      choose_pieces(w, nullptr, pending);
    } else {
      const Real step = search_line(w, pending);
      choose_pieces(w, &step, pending);
    }
  }
  w.islands.size = 0;
  if (w.refining) add_settled_solution(w);
  flag(w, pending, kSolverStalled);
  remember_pieces(w);
}

}  // namespace ABREAST_LANES
