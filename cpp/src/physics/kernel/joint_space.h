// Solves for the coupled joints' accelerations directly, in the lanes that have many coupling rows:
//   (L D L^T + J^T H J) qacc = L net_force + J^T H reference
// L D L^T is the tree's matrix as factorize() left it, with the uncoupled joints already removed.
#pragma once

#include "physics/kernel/articulated.h"
#include "physics/kernel/islands.h"

namespace ABREAST_LANES {

// Adds weight a a^T to the matrix and force a to the right side. The places of a's entries rise.
ABREAST_INLINE void add_rank_one(Islands& islands, const int* places, const Real* a, int count,
                                 Real weight, Real force) {
  for (int i = 0; i < count; ++i) {
    Real* row = islands.rows[places[i]];
    const Real weighted = a[i] * weight;
    for (int j = 0; j <= i; ++j) row[places[j]] += weighted * a[j];
    islands.solution[places[i]] += a[i] * force;
  }
}

// A joint's column of L is 1 at the joint, and its gain along each of the joints above it.
inline void add_tree_column(Workspace& w, int dof) {
  const Plan& plan = *w.plan;
  Islands& islands = w.islands;
  const LinkDynamics& link = w.links[dof];
  Real* column = w.joint_scratch;
  int start = plan.nv - 1;
  column[start] = 1;
  islands.list[start] = islands.place[dof];
  Wrench gain = select(islands.coupled[dof], link.gain, {});
  for (int below = dof; plan.links[below].parent < plan.nv; below = plan.links[below].parent) {
    const int above = plan.links[below].parent;
    if (plan.links[below].displaced) gain = carry_back(gain, w.links[below].offset);
    column[--start] = dot(w.links[above].axis, turns(plan.links[above]) ? gain.torque : gain.force);
    islands.list[start] = islands.place[above];
  }
  add_rank_one(islands, islands.list + start, column + start, plan.nv - start,
               1 / link.inverse_mass, link.net_force);
}

inline void add_update(Workspace& w, const Real* update, Mask lanes) {
  Islands& islands = w.islands;
  const int count = list_nonzeros(update, 0, w.plan->nv, lanes, islands.list);
  for (int i = 0; i < count; ++i) {
    w.joint_scratch[i] = update[islands.list[i]];
    islands.list[i] = islands.place[islands.list[i]];
  }
  add_rank_one(islands, islands.list, w.joint_scratch, count, 1, update[w.plan->nv]);
}

template <class Law>
void add_contact_hessian(Islands& islands, const Contact& contact) {
  constexpr int kDimension = Law::kDimension;
  int* places = islands.list;
  for (int i = 0; i < contact.dof_count; ++i) {
    places[i] = islands.place[contact.dofs[i]];
    Real weighted[kDimension];
    times_hessian<Law>(contact, contact.jacobian + i * kDimension, weighted);
    const auto add_product = [&](Real& sum, const Real* column) {
      Real total = sum;
#pragma GCC unroll 6
      for (int k = 0; k < kDimension; ++k) total += weighted[k] * column[k];
      sum = total;
    };
    Real* row = islands.rows[places[i]];
    for (int j = 0; j <= i; ++j) add_product(row[places[j]], contact.jacobian + j * kDimension);
    add_product(islands.solution[places[i]], contact.reference);
  }
}

// Gaussian elimination from the last row up, in which order a tree fills in nothing. Returns the
// greatest factor by which a pivot fell short of its diagonal entry.
inline Real eliminate(Islands& islands, Real* diagonal, Mask lanes) {
  Real* solution = islands.solution;
  int* columns = islands.list;
  Real cancellation = 0;
  for (int k = 0; k < islands.size; ++k) diagonal[k] = islands.rows[k][k];
  for (int k = islands.size - 1; k >= 0; --k) {
    Real* row = islands.rows[k];
    // The diagonal keeps the inverse. Rounding must not take a pivot through zero.
    const Real inverse = row[k] = 1 / max(diagonal[k] * (kSingle ? 1e-7 : 1e-16), row[k]);
    cancellation =
        max(cancellation, select(islands.coupled[islands.dof[k]], diagonal[k] * inverse, 0));
    const int count = list_nonzeros(row, islands.first_column[k], k, lanes, columns);
    for (int i = 0; i < count; ++i) {
      Real* above = islands.rows[columns[i]];
      const Real factor = row[columns[i]] * inverse;
      for (int j = 0; j <= i; ++j) above[columns[j]] -= factor * row[columns[j]];
      solution[columns[i]] -= factor * solution[k];
    }
  }
  for (int k = 0; k < islands.size; ++k) {
    const Real found = solution[k] = solution[k] * islands.rows[k][k];
    for (int i = k + 1; i < islands.size && islands.first_column[i] <= k; ++i) {
      solution[i] -= islands.rows[i][k] * found;
    }
  }
  return cancellation;
}

// After find_islands and factorize. Leaves factors from which accelerate() gets the solution.
inline void couple_many(Workspace& w, Mask lanes) {
  Islands& islands = w.islands;
  fill(islands.matrix, islands.entries, 0);
  fill(islands.solution, islands.size, 0);
  for (int place = 0; place < islands.size; ++place) add_tree_column(w, islands.dof[place]);
  for (int i = 0; i < w.update_count; ++i) add_update(w, update_row(w, i), lanes);
  for_each_coupling_contact(w, lanes, [&](auto law, const Contact& contact) {
    add_contact_hessian<decltype(law)>(islands, contact);
  });
  const Real cancellation = eliminate(islands, w.joint_scratch, lanes);
  w.cancellation = max(w.cancellation, select(lanes, cancellation, 0));
  for (int place = 0; place < islands.size; ++place) {
    const Mask solved = lanes & islands.coupled[islands.dof[place]];
    LinkDynamics& link = w.links[islands.dof[place]];
    is_stale(w, islands.dof[place]) = true;
    link.gain = select(solved, {}, link.gain);
    link.inverse_mass = select(solved, 1, link.inverse_mass);
    link.net_force = select(solved, islands.solution[place], link.net_force);
  }
}

}  // namespace ABREAST_LANES
