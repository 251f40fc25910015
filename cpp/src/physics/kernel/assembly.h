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

// A contact between two moving links is left to coupling.h.
template <class Law>
ABREAST_INLINE void assemble_contact(Workspace& w, const PlanGroup& group, Contact& contact,
                                     Mask lanes) {
  if (group.link >= 0 && !is_stale(w, group.link)) return;
  Law::hessian(contact, contact.hessian);
  if (group.link < 0 || !any(lanes & ~equal(contact.zone, Int{}))) return;
  return w.plan->plane_normal < 0 ? fold_into_link<Law>(w, group.link, contact)
                                  : fold_into_plane<Law>(w, group.link, contact);
}

inline void assemble(Workspace& w, Mask lanes) {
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
    if (!any(lanes & (row.stiffness > 0))) continue;
    const Real scale = sqrt(row.stiffness);
    Real* update = open_update(w);
    add_scaled(update, jacobian, scale, nv);
    update[nv] = scale * row.reference;
  }
  for_each_contact(w, lanes, [&](auto law, const PlanGroup& group, Contact& contact) {
    assemble_contact<decltype(law)>(w, group, contact, lanes);
  });
}

}  // namespace ABREAST_LANES
