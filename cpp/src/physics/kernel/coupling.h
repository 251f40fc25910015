// The terms of the linear system that join two branches, and so do not fit the tree. They change
// the joints' net forces between the two passes.
//
// A lane with few such rows has an unknown for each. factorize() writes the tree's matrix as
// L D L^T. With z = L^-1 row and x = L^T qacc, the system becomes
// (D + sum z z^T) x = net_force + sum z target, which Woodbury's identity solves. A crowded lane
// has an unknown for each coupled joint instead: see joint_space.h.
#pragma once

#include "physics/kernel/articulated.h"
#include "physics/kernel/joint_space.h"
#include "physics/kernel/planar.h"

namespace ABREAST_LANES {

// A new term |row . qacc - target|^2 / 2 of the cost, at zero. The target follows the nv entries.
inline Real* open_update(Workspace& w) {
  Real* row = update_row(w, w.update_count++);
  fill(row, w.plan->nv + 1, 0);
  return row;
}

// Solves a positive definite system in place, by L D L^T on its lower triangle.
inline void solve_symmetric(Real* matrix, Real* vector, int size) {
  for (int i = 0; i < size; ++i) {
    Real* row = matrix + triangle(i, 0);
    for (int j = 1; j < i; ++j) row[j] -= dot(row, matrix + triangle(j, 0), j);
    Real pivot = row[i];
    for (int j = 0; j < i; ++j) {
      const Real factor = row[j] * matrix[triangle(j, j)];
      pivot -= factor * row[j];
      vector[i] -= factor * vector[j];
      row[j] = factor;
    }
    // The diagonal keeps the inverse. Rounding must not take a pivot through zero.
    row[i] = 1 / max(row[i] * (kSingle ? 1e-7 : 1e-16), pivot);
  }
  for (int i = 0; i < size; ++i) vector[i] = vector[i] * matrix[triangle(i, i)];
  for (int i = size - 1; i > 0; --i) add_scaled(vector, matrix + triangle(i, 0), -vector[i], i);
}

// Each column of the hessian's Cholesky factor gives one update. The friction rows go first: what
// they leave of the normal row is often nothing.
template <class Law>
void add_contact_updates(Workspace& w, const Contact& contact, Mask lanes) {
  constexpr int kDimension = Law::kDimension;
  Real h[triangle(kDimension, 0)];
  for (int i = 0; i < kDimension; ++i) {
    for (int j = 0; j <= i; ++j) {
      h[triangle(i, j)] = Law::couples(i, j) ? contact.hessian[triangle(i, j)] : 0;
    }
  }
  for (int k = kDimension - 1; k >= 0; --k) {
    const Real floor = contact.hessian[triangle(k, k)] * (kSingle ? 1e-6 : 1e-14);
    const Mask usable = lanes & (h[triangle(k, k)] > floor);
    if (!any(usable)) continue;
    const Real scale = select(usable, 1 / sqrt(h[triangle(k, k)]), 0);
    Real column[kDimension];
    for (int i = 0; i <= k; ++i) {
      column[i] = h[triangle(k, i)] * scale;
      if (i < k) add_scaled(h + triangle(i, 0), column, -column[i], i + 1);
    }
    Real* update = open_update(w);
    for (int i = 0; i < contact.dof_count; ++i) {
      update[contact.dofs[i].index] = dot(column, contact.jacobian + i * kDimension, k + 1);
    }
    update[w.plan->nv] = dot(column, contact.reference, k + 1);
  }
}

inline void couple_few(Workspace& w, Mask lanes) {
  const int nv = w.plan->nv;
  const int count = w.update_count;
  for (int i = 0; i < count; ++i) {
    Real* row = update_row(w, i);
    pass_up(w, row);
    Real shortfall = row[nv];
    for (int dof = 0; dof < nv; ++dof) {
      w.joint_scratch[dof] = row[dof] * w.links[dof].inverse_mass;
      shortfall -= w.joint_scratch[dof] * w.links[dof].net_force;
    }
    w.gram_solution[i] = shortfall;
    for (int j = 0; j <= i; ++j) {
      w.gram[triangle(i, j)] = dot(w.joint_scratch, update_row(w, j), nv);
    }
    w.gram[triangle(i, i)] += 1;
  }
  solve_symmetric(w.gram, w.gram_solution, count);
  for (int i = 0; i < count; ++i) {
    const Real* row = update_row(w, i);
    for (int dof = 0; dof < nv; ++dof) {
      Real& net_force = w.links[dof].net_force;
      net_force = select(lanes, net_force + row[dof] * w.gram_solution[i], net_force);
    }
  }
}

// Starts a system with the armatures on its diagonal, and nothing else but the bodies' inertia.
// Only the stale chains will be factorised for it.
ABREAST_INLINE void clear_system(Workspace& w) {
  for (int i = 0; i < w.plan->nv; ++i) w.diagonal[i] = w.parameters.links[i].armature;
  w.update_count = 0;
}

// The lanes that have too many coupling rows for Woodbury's identity to pay.
inline Mask is_crowded(const Workspace& w) {
  return (w.contact_rows_per_lane > w.plan->few_contact_rows) |
         (w.contact_rows_per_lane + w.coupled_per_lane > w.plan->few_rows);
}

inline void factorize_tree(Workspace& w, bool with_loads) {
  if (w.plan->plane_normal < 0) return factorize(w, with_loads);
  with_plane(*w.plan, [&](auto plane) { factorize_in_plane<decltype(plane)>(w, with_loads); });
}

inline void accelerate_tree(Workspace& w, Mask lanes = ~Mask{}) {
  if (w.plan->plane_normal < 0) return accelerate(w, lanes);
  with_plane(*w.plan, [&](auto plane) { accelerate_in_plane<decltype(plane)>(w, lanes); });
}

// Without `constrained`, the links' loads and the contacts are left out. Only `lanes` get a new
// qacc.
inline void solve_system(Workspace& w, bool constrained, Mask lanes, Mask crowded) {
  factorize_tree(w, constrained);
  if (any(lanes & crowded)) couple_many(w, lanes & crowded);
  const Mask few = lanes & ~crowded;
  if (constrained && any(few & (w.contact_rows_per_lane > 0))) {
    for_each_coupling_contact(w, few, [&](auto law, const Contact& contact) {
      add_contact_updates<decltype(law)>(w, contact, few);
    });
  }
  if (w.update_count > 0 && any(few)) couple_few(w, few);
  accelerate_tree(w, lanes);
}

}  // namespace ABREAST_LANES
