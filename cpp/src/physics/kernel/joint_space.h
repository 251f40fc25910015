// Solves for the coupled joints' accelerations directly, in the lanes that have many coupling rows:
//   (M + J^T H J) qacc = net_force + J^T H reference
// factorize() has removed the other joints, and left the coupled ones' composite inertias for M.
#pragma once

#include "physics/kernel/articulated.h"
#include "physics/kernel/elimination.h"

namespace ABREAST_LANES {

// A joint's row of M is the wrench that accelerating it takes, along each of the joints above it.
inline void write_tree_row(Workspace& w, int place) {
  const Plan& plan = *w.plan;
  Islands& islands = w.islands;
  const int dof = islands.dof[place];
  Real* row = islands.rows[place];
  row[place] = islands.joints[dof].mass;
  islands.solution[place] = w.links[dof].net_force;
  Wrench wrench = select(islands.coupled[dof], islands.joints[dof].wrench, {});
  for (int below = dof; plan.links[below].parent < plan.nv; below = plan.links[below].parent) {
    const int above = plan.links[below].parent;
    if (plan.links[below].displaced) wrench = carry_back(wrench, w.links[below].offset);
    row[islands.place[above]] =
        dot(w.links[above].axis, turns(plan.links[above]) ? wrench.torque : wrench.force);
  }
}

inline void add_update(Workspace& w, const Real* update, Mask lanes) {
  Islands& islands = w.islands;
  const int count = list_nonzeros(update, 0, w.plan->nv, lanes, islands.list);
  for (int i = 0; i < count; ++i) {
    islands.columns[i] = update[islands.list[i]];
    islands.list[i] = islands.place[islands.list[i]];
  }
  add_products<1>(islands, count, update + w.plan->nv,
                  [](const Real* column, Real* product) { *product = *column; });
}

// Leaves out the joints that the contact moves only in lanes where it does not push.
template <class Law>
void add_contact_hessian(Islands& islands, const Contact& contact, Mask lanes) {
  constexpr int kDimension = Law::kDimension;
  const unsigned pushing = lane_bits(lanes & ~equal(contact.zone, Int{}));
  if (pushing == 0) return;
  int count = 0;
  for (int i = 0; i < contact.dof_count; ++i) {
#pragma GCC unroll 6
    for (int k = 0; k < kDimension; ++k) {
      islands.columns[count * kDimension + k] = contact.jacobian[i * kDimension + k];
    }
    islands.list[count] = islands.place[contact.dofs[i].index];
    count += (contact.dofs[i].lanes & pushing) != 0 ? 1 : 0;
  }
  add_products<kDimension>(
      islands, count, contact.reference,
      [&](const Real* column, Real* product) { times_hessian<Law>(contact, column, product); });
}

// After find_islands and factorize. Leaves net forces from which accelerate() gets the solution.
inline void couple_many(Workspace& w, Mask lanes) {
  Islands& islands = w.islands;
  fill(islands.matrix, islands.entries, 0);
  for (int place = 0; place < islands.size; ++place) write_tree_row(w, place);
  for (int i = 0; i < w.update_count; ++i) add_update(w, update_row(w, i), lanes);
  for_each_coupling_contact(w, lanes, [&](auto law, const Contact& contact) {
    add_contact_hessian<decltype(law)>(islands, contact, lanes);
  });
  const Real cancellation = eliminate(islands, w.joint_scratch, lanes);
  w.cancellation = max(w.cancellation, select(lanes, cancellation, 0));
  for (int place = 0; place < islands.size; ++place) {
    Real& net_force = w.links[islands.dof[place]].net_force;
    net_force = select(islands.coupled[islands.dof[place]], islands.solution[place], net_force);
  }
}

}  // namespace ABREAST_LANES
