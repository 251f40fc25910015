// The terms of the linear system that join two branches, and so do not fit the tree. They change
// the joints' net forces between the two passes.
//
// factorize() writes the tree's matrix as L D L^T. With z = L^-1 row and x = L^T qacc, the system
// becomes (D + sum z z^T) x = net_force + sum z target. A lane with few rows solves it by
// Woodbury's identity, in as many unknowns as it has rows; a lane with many solves it as it stands.
#pragma once

#include "physics/kernel/articulated.h"
#include "physics/kernel/cones.h"
#include "physics/kernel/planar.h"

namespace ABREAST_LANES {

ABREAST_INLINE Real* update_row(const Workspace& w, int index) {
  return w.updates + static_cast<std::size_t>(index) * (w.plan->nv + 1);
}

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

inline void couple_few(Workspace& w, Mask lanes, bool all_lanes) {
  const int nv = w.plan->nv;
  int count = 0;
  for (int i = 0; i < w.update_count; ++i) {
    const Real* row = update_row(w, i);
    if (all_lanes || any(lanes & (dot(row, row, nv) > 0))) w.chosen_updates[count++] = i;
  }
  for (int i = 0; i < count; ++i) {
    const Real* row = update_row(w, w.chosen_updates[i]);
    Real shortfall = row[nv];
    for (int dof = 0; dof < nv; ++dof) {
      w.joint_scratch[dof] = row[dof] * w.links[dof].inverse_mass;
      shortfall -= w.joint_scratch[dof] * w.links[dof].net_force;
    }
    w.gram_solution[i] = shortfall;
    for (int j = 0; j <= i; ++j) {
      w.gram[triangle(i, j)] = dot(w.joint_scratch, update_row(w, w.chosen_updates[j]), nv);
    }
    w.gram[triangle(i, i)] += 1;
  }
  solve_symmetric(w.gram, w.gram_solution, count);
  for (int i = 0; i < count; ++i) {
    const Real* row = update_row(w, w.chosen_updates[i]);
    for (int dof = 0; dof < nv; ++dof) {
      Real& net_force = w.links[dof].net_force;
      net_force = select(lanes, net_force + row[dof] * w.gram_solution[i], net_force);
    }
  }
}

inline void couple_many(Workspace& w, Mask lanes) {
  const int nv = w.plan->nv;
  fill(w.gram, triangle(nv, 0), 0);
  for (int dof = 0; dof < nv; ++dof) {
    w.gram[triangle(dof, dof)] = 1 / w.links[dof].inverse_mass;
    w.gram_solution[dof] = w.links[dof].net_force;
  }
  for (int i = 0; i < w.update_count; ++i) {
    const Real* row = update_row(w, i);
    add_scaled(w.gram_solution, row, row[nv], nv);
    for (int dof = 0; dof < nv; ++dof) {
      if (any(abs(row[dof]) > 0)) add_scaled(w.gram + triangle(dof, 0), row, row[dof], dof + 1);
    }
  }
  solve_symmetric(w.gram, w.gram_solution, nv);
  for (int dof = 0; dof < nv; ++dof) {
    LinkDynamics& link = w.links[dof];
    link.net_force = select(lanes, w.gram_solution[dof] / link.inverse_mass, link.net_force);
  }
}

// Starts a system with the armatures on its diagonal, and nothing else but the bodies' inertia.
inline void clear_system(Workspace& w) {
  for (int i = 0; i < w.plan->nv; ++i) {
    w.diagonal[i] = w.parameters.links[i].armature;
    w.has_link_term[i] = false;
  }
  w.update_count = 0;
}

// `crowded` are the lanes that have more coupling rows than joints.
inline void solve_system(Workspace& w, bool with_loads, Mask crowded) {
  if (w.plan->plane_normal < 0) {
    factorize(w, with_loads);
  } else {
    with_plane(*w.plan, [&](auto plane) { factorize_in_plane<decltype(plane)>(w, with_loads); });
  }
  for (int i = 0; i < w.update_count; ++i) pass_up(w, update_row(w, i));
  if (w.update_count > 0 && any(~crowded)) couple_few(w, ~crowded, !any(crowded));
  if (any(crowded)) couple_many(w, crowded);
  if (w.plan->plane_normal < 0) return accelerate(w);
  with_plane(*w.plan, [&](auto plane) { accelerate_in_plane<decltype(plane)>(w); });
}

}  // namespace ABREAST_LANES
