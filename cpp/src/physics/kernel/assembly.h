// Adds each constraint, on the piece of its law that is in use, to the linear system.
#pragma once

#include "physics/kernel/contacts.h"
#include "physics/kernel/coupling.h"

namespace ABREAST_LANES {

// Against something fixed, a contact is just more inertia and load on its link.
template <class Law>
ABREAST_INLINE void fold_into_link(Workspace& w, int link, const Contact& contact) {
  Articulated term{};
  if (w.has_link_term[link]) term = w.link_terms[link];
#pragma GCC unroll 6
  for (int i = 0; i < Law::kDimension; ++i) {
    Wrench weighted = contact.rows[0] * contact.hessian[triangle(i, 0)];
#pragma GCC unroll 6
    for (int j = 1; j < Law::kDimension; ++j) {
      if (Law::couples(i, j)) {
        weighted = add_scaled(weighted, contact.rows[j], contact.hessian[triangle(i, j)]);
      }
    }
    add_outer(term, contact.rows[i], weighted);
    term.load = add_scaled(term.load, weighted, contact.reference[i]);
  }
  w.link_terms[link] = term;
  w.has_link_term[link] = true;
}

template <class Law>
ABREAST_INLINE void fold_into_plane(Workspace& w, int link, const Contact& contact) {
  Vec3 rows[Law::kDimension];
  with_plane(*w.plan, [&](auto plane) {
    for (int i = 0; i < Law::kDimension; ++i) rows[i] = plane.flatten(contact.rows[i]);
  });
  PlanarArticulated term{};
  if (w.has_link_term[link]) term = w.planar_terms[link];
#pragma GCC unroll 6
  for (int i = 0; i < Law::kDimension; ++i) {
    Vec3 weighted = rows[0] * contact.hessian[triangle(i, 0)];
#pragma GCC unroll 6
    for (int j = 1; j < Law::kDimension; ++j) {
      if (Law::couples(i, j)) weighted += rows[j] * contact.hessian[triangle(i, j)];
    }
    term = {add_outer(term.inertia, rows[i], weighted),
            term.load + weighted * contact.reference[i]};
  }
  w.planar_terms[link] = term;
  w.has_link_term[link] = true;
}

// Between two moving links, each column of the hessian's Cholesky factor gives one update. The
// friction rows go first: what they leave of the normal row is often nothing.
inline void add_contact_updates(Workspace& w, const Contact& contact, int dimension, Real* h) {
  const int nv = w.plan->nv;
  Real floor[6];
  for (int i = 0; i < dimension; ++i) floor[i] = h[triangle(i, i)] * (kSingle ? 1e-6 : 1e-14);
  for (int k = dimension - 1; k >= 0; --k) {
    const Mask usable = h[triangle(k, k)] > floor[k];
    if (!any(usable)) continue;
    const Real scale = select(usable, 1 / sqrt(h[triangle(k, k)]), 0);
    Real* update = open_update(w);
    Real column[6];
    for (int i = 0; i <= k; ++i) {
      column[i] = h[triangle(k, i)] * scale;
      add_scaled(update, jacobian_row(w, contact.first_row + i), column[i], nv);
      update[nv] += column[i] * contact.reference[i];
      if (i < k) add_scaled(h + triangle(i, 0), column, -column[i], i + 1);
    }
  }
}

template <class Law>
ABREAST_INLINE void assemble_contact(Workspace& w, const PlanGroup& group, Contact& contact) {
  Law::hessian(contact, contact.hessian);
  if (group.link >= 0) {
    return w.plan->plane_normal < 0 ? fold_into_link<Law>(w, group.link, contact)
                                    : fold_into_plane<Law>(w, group.link, contact);
  }
  Real hessian[triangle(Law::kDimension, 0)];
  for (int i = 0; i < Law::kDimension; ++i) {
    for (int j = 0; j <= i; ++j) {
      hessian[triangle(i, j)] = Law::couples(i, j) ? contact.hessian[triangle(i, j)] : 0;
    }
  }
  add_contact_updates(w, contact, Law::kDimension, hessian);
}

inline void assemble(Workspace& w) {
  const int nv = w.plan->nv;
  clear_system(w);
  for (int i = 0; i < nv; ++i) w.joint_force[i] = w.qfrc_smooth[i];
  for (int i = 0; i < w.joint_row_count; ++i) {
    const Row& row = w.joint_rows[i];
    w.diagonal[row.index] += row.stiffness;
    w.joint_force[row.index] += row.bound + row.stiffness * row.reference;
  }
  for (int i = 0; i < w.coupling_row_count; ++i) {
    const Row& row = w.coupling_rows[i];
    const Real* jacobian = jacobian_row(w, row.index);
    if (any(abs(row.bound) > 0)) add_scaled(w.joint_force, jacobian, row.bound, nv);
    if (!any(row.stiffness > 0)) continue;
    const Real scale = sqrt(row.stiffness);
    Real* update = open_update(w);
    add_scaled(update, jacobian, scale, nv);
    update[nv] = scale * row.reference;
  }
  for_each_contact(w, [&](auto law, const PlanGroup& group, Contact& contact) {
    assemble_contact<decltype(law)>(w, group, contact);
  });
}

}  // namespace ABREAST_LANES
