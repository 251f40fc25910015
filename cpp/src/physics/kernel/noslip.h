// MuJoCo's noslip solver. Soft friction lets a loaded contact or joint creep. So after the solve,
// sweeps of projected Gauss-Seidel find the friction forces again, with no softness, while all
// other forces stay as they are. The sweeps do not converge, so their order is MuJoCo's.
//
// With M = L D L^T, a friction row j becomes z = D^-1/2 L^-1 j. Changes t in the rows' forces then
// add up to x = sum z t, and change each row's residual by z . x.
#pragma once

#include "physics/kernel/contacts.h"
#include "physics/kernel/coupling.h"
#include "physics/kernel/refinement.h"

namespace ABREAST_LANES {

// Only an equality or a limit has a force without bound.
ABREAST_INLINE bool is_dry_friction(const Row& row) {
  return any((row.upper > 0) & (row.upper < kInfinity));
}

ABREAST_INLINE Real* grip_row(const Workspace& w, const Grip& grip, int i) {
  return grip.rows + static_cast<std::size_t>(i) * w.plan->nv;
}

inline Grip& open_grip(Workspace& w, int capacity) {
  Grip& grip = w.grips[w.grip_count++];
  grip = {};
  grip.rows = w.grip_rows + static_cast<std::size_t>(w.grip_row_count) * w.plan->nv;
  w.grip_row_count += capacity;
  fill(grip.rows, capacity * w.plan->nv, 0);
  return grip;
}

// Returns the row of its Jacobian, which is zero.
inline Real* add_dry_grip(Workspace& w, const Row& row) {
  Grip& grip = open_grip(w, 1);
  grip.size = 1;
  grip.residual[0] = row.trial.residual[0];
  grip.force[0] = row.trial.force[0];
  grip.bound[0] = row.upper;
  return grip.rows;
}

// Each lane's contacts with friction take the next grips, in the order in which they were found.
inline void open_contact_grips(Workspace& w) {
  Int next = splat(w.grip_count);
  for (int i = 0; i < w.contact_point_count; ++i) {
    const ContactPoint& point = w.contact_points[i];
    if (!any(point.pushing)) continue;
    if (w.plan->groups[w.plan->pairs[point.pair].group].dimension == 1) continue;
    for_each_value(point.slot, point.pushing, [&](int slot, Mask lanes) {
      w.contacts[slot].grip = select(lanes, next, w.contacts[slot].grip);
    });
    if (any(point.pushing & equal(next, splat(w.grip_count)))) open_grip(w, w.plan->friction_rows);
    next += select(point.pushing, splat(1), Int{});
  }
}

// A pair of a pyramid's edges keeps its sum, and an elliptic cone its normal force.
template <class Law>
ABREAST_INLINE Real friction_bound(const Contact& contact, int row) {
  const Real* residual = contact.trial.residual;
  if (Law::kElliptic) return max(contact.trial.force[0], 0);
  return -(contact.weight *
           (min(0, residual[0] + residual[row]) + min(0, residual[0] - residual[row])));
}

template <class Law>
void fill_grips(Workspace& w, const PlanGroup& group, const Contact& contact) {
  for_each_value(contact.grip, contact.present, [&](int index, Mask lanes) {
    Grip& grip = w.grips[index];
    if (grip.size < Law::kDimension - 1) grip.size = Law::kDimension - 1;
    for (int row = 1, i = 0; row < Law::kDimension; ++row, ++i) {
      grip.residual[i] = select(lanes, contact.trial.residual[row], grip.residual[i]);
      grip.force[i] = select(lanes, contact.trial.force[row], grip.force[i]);
      grip.bound[i] = select(lanes, friction_bound<Law>(contact, row), grip.bound[i]);
      Real* jacobian = grip_row(w, grip, i);
      if (group.link >= 0) {
        add_joint_forces(w, group.link, w.frames[group.link].position,
                         select(lanes, contact.rows[row], {}), jacobian);
        continue;
      }
      for (int k = 0; k < contact.dof_count; ++k) {
        jacobian[contact.dofs[k].index] +=
            select(lanes, contact.jacobian[k * Law::kDimension + row], 0);
      }
    }
  });
}

// Turns a grip's rows j into z, given D^-1/2.
inline void normalise(Workspace& w, Grip& grip, const Real* scales) {
  grip.first_dof = w.plan->nv;
  for (int i = 0; i < grip.size; ++i) {
    Real* row = grip_row(w, grip, i);
    pass_up(w, row);
    for (int dof = 0; dof < w.plan->nv; ++dof) {
      if (!any(abs(row[dof]) > 0)) continue;
      row[dof] = row[dof] * scales[dof];
      if (dof < grip.first_dof) grip.first_dof = dof;
      if (dof >= grip.end_dof) grip.end_dof = dof + 1;
    }
  }
  const int first = grip.first_dof;
  for (int i = 0; i < grip.size; ++i) {
    for (int j = 0; j <= i; ++j) {
      grip.mobility[triangle(i, j)] =
          dot(grip_row(w, grip, i) + first, grip_row(w, grip, j) + first, grip.end_dof - first);
    }
  }
}

ABREAST_INLINE Real slip_along(const Workspace& w, const Grip& grip, int i, const Real* x) {
  const int first = grip.first_dof;
  return grip.residual[i] + dot(grip_row(w, grip, i) + first, x + first, grip.end_dof - first);
}

ABREAST_INLINE void change_force(const Workspace& w, Grip& grip, int i, Real change, Real* x) {
  const int first = grip.first_dof;
  grip.force[i] += change;
  add_scaled(x + first, grip_row(w, grip, i) + first, change, grip.end_dof - first);
}

// These two relax a grip in `lanes`, and return by how much the cost fell.
inline Real relax_rows(const Workspace& w, Grip& grip, Mask lanes, Real* x) {
  Real gain = 0;
  for (int i = 0; i < grip.size; ++i) {
    const Real slip = slip_along(w, grip, i, x);
    const Real mobility = grip.mobility[triangle(i, i)];
    // A row that moves nothing, as across a planar model, carries no force.
    constexpr double kImmobile = 1e-15;
    const Real wanted = select(mobility > kImmobile, grip.force[i] - slip / mobility, 0);
    const Real change = select(lanes & (grip.bound[i] > 0),
                               clamp(wanted, -grip.bound[i], grip.bound[i]) - grip.force[i], 0);
    change_force(w, grip, i, change, x);
    gain -= change * (slip + mobility * change * 0.5);
  }
  return gain;
}

// vector = (mobility + shift)^-1 vector
inline void solve_shifted(const Grip& grip, Real shift, Real* vector) {
  Real matrix[triangle(kMostFrictionRows, 0)];
  for (int i = 0; i < grip.size; ++i) {
    for (int j = 0; j <= i; ++j) matrix[triangle(i, j)] = grip.mobility[triangle(i, j)];
    matrix[triangle(i, i)] += shift;
  }
  solve_symmetric(matrix, vector, grip.size);
}

// The force in the cone that slips least is (mobility + shift)^-1 pull, with the least shift that
// keeps it there. 1 / |force| is nearly linear in the shift, and Newton's method finds that.
inline void find_cone_force(const Grip& grip, const Real* pull, Mask lanes, Real* force) {
  constexpr int kMostTries = 20;
  constexpr double kRounding = kSingle ? 1e-5 : 1e-11;
  const Real radius = grip.bound[0];
  Real shift = (grip.mobility[triangle(0, 0)] + grip.mobility[triangle(1, 1)]) * 1e-15 + kTiny;
  Real length = 0;
  for (int tries = 0; tries < kMostTries; ++tries) {
    Real slope[kMostFrictionRows];
    for (int i = 0; i < grip.size; ++i) force[i] = pull[i];
    solve_shifted(grip, shift, force);
    length = sqrt(dot(force, force, grip.size));
    lanes &= length > radius * (1 + kRounding);
    if (!any(lanes) || tries + 1 == kMostTries) break;
    for (int i = 0; i < grip.size; ++i) slope[i] = force[i] / length;
    solve_shifted(grip, shift, slope);
    shift += select(lanes, (length - radius) * length / (radius * dot(force, slope, grip.size)), 0);
  }
  const Real scale = select(length > radius, radius / length, 1);
  for (int i = 0; i < grip.size; ++i) force[i] = force[i] * scale;
}

inline Real relax_cone(const Workspace& w, Grip& grip, Mask lanes, Real* x) {
  const auto times_mobility = [&](const Real* vector, int i) {
    Real sum = 0;
    for (int j = 0; j < grip.size; ++j) sum += grip.mobility[triangle(i, j)] * vector[j];
    return sum;
  };
  lanes &= grip.bound[0] > 0;
  Real slip[kMostFrictionRows], pull[kMostFrictionRows], change[kMostFrictionRows];
  for (int i = 0; i < grip.size; ++i) {
    slip[i] = slip_along(w, grip, i, x);
    pull[i] = times_mobility(grip.force, i) - slip[i];
  }
  find_cone_force(grip, pull, lanes, change);
  for (int i = 0; i < grip.size; ++i) change[i] -= grip.force[i];
  Real gain = 0;
  for (int i = 0; i < grip.size; ++i) {
    gain -= change[i] * (slip[i] + times_mobility(change, i) * 0.5);
  }
  lanes &= gain > 0;
  for (int i = 0; i < grip.size; ++i) change_force(w, grip, i, select(lanes, change[i], 0), x);
  return select(lanes, gain, 0);
}

// Sets x. A lane stops once a sweep after the first gains less than `least_gain`.
inline void sweep_grips(Workspace& w, int first_contact, Real least_gain, Real* x) {
  const bool elliptic = w.plan->cone == Cone::kElliptic;
  fill(x, w.plan->nv, 0);
  Mask lanes = ~w.too_stiff;
  for (int sweep = 0; sweep < w.plan->noslip_iterations && any(lanes); ++sweep) {
    Real gain = 0;
    for (int i = 0; i < w.grip_count; ++i) {
      gain += elliptic && i >= first_contact ? relax_cone(w, w.grips[i], lanes, x)
                                             : relax_rows(w, w.grips[i], lanes, x);
    }
    if (sweep > 0) lanes &= gain > least_gain;
  }
}

// Returns the first of the contacts' grips.
inline int gather_grips(Workspace& w) {
  w.grip_count = w.grip_row_count = 0;
  for (int i = 0; i < w.joint_row_count; ++i) {
    const Row& row = w.joint_rows[i];
    if (is_dry_friction(row)) add_dry_grip(w, row)[row.index] = 1;
  }
  for (int i = 0; i < w.coupling_row_count; ++i) {
    const Row& row = w.coupling_rows[i];
    if (!is_dry_friction(row)) continue;
    add_scaled(add_dry_grip(w, row), jacobian_row(w, row.index), 1, w.plan->nv);
  }
  const int first_contact = w.grip_count;
  open_contact_grips(w);
  for_each_contact(w, [&]<class Law>(Law, const PlanGroup& group, const Contact& contact) {
    if constexpr (Law::kDimension > 1) fill_grips<Law>(w, group, contact);
  });
  return first_contact;
}

inline void hand_back_forces(Workspace& w) {
  const Grip* dry = w.grips;
  for_each_row(w, [&](Row& row) {
    if (is_dry_friction(row)) row.trial.force[0] = (dry++)->force[0];
  });
  for_each_contact(w, [&](auto law, const PlanGroup& group, Contact& contact) {
    if (law.kDimension == 1) return;
    for_each_value(contact.grip, contact.present, [&](int index, Mask lanes) {
      for (int row = 1; row < group.dimension; ++row) {
        Real& force = contact.trial.force[row];
        force = select(lanes, w.grips[index].force[row - 1], force);
      }
    });
  });
}

// Changes qacc, the links' accelerations and the friction forces that solve_constraints found.
inline void suppress_slip(Workspace& w) {
  const int nv = w.plan->nv;
  const int first_contact = gather_grips(w);
  if (w.grip_count == 0) return;
  for (int i = 0; i < nv; ++i) {
    w.settled_qacc[i] = w.qacc[i];
    w.settled_motions[i] = w.links[i].acceleration;
  }
  mark_all_stale(w);
  clear_system(w);
  fill(w.joint_force, nv, 0);
  factorize_tree(w, false);
  Real* scales = w.diagonal;
  Real* x = w.joint_force;
  // MuJoCo's tolerance is relative to the trace of M. That of D is no more, and is at hand.
  Real inertia = 0;
  for (int i = 0; i < nv; ++i) {
    scales[i] = sqrt(w.links[i].inverse_mass);
    inertia += 1 / w.links[i].inverse_mass;
  }
  for (int i = 0; i < w.grip_count; ++i) normalise(w, w.grips[i], scales);
  sweep_grips(w, first_contact, inertia * w.plan->noslip_tolerance, x);
  for (int i = 0; i < nv; ++i) w.links[i].net_force = x[i] / scales[i];
  accelerate_tree(w);
  add_settled_solution(w);
  hand_back_forces(w);
}

}  // namespace ABREAST_LANES
