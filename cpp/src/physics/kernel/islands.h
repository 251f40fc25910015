// Sorts the degrees of freedom that constraints couple into islands, and lays out a sparse matrix
// for them. The layout serves all lanes, and keeps the order within an island, so the entries that
// only a neighbour needs are exact zeros and change no bit.
#pragma once

#include "physics/kernel/cones.h"
#include "physics/kernel/rows.h"

namespace ABREAST_LANES {

// Union-find. An island is known by its first degree of freedom.
inline int island_of(Islands& islands, int dof) {
  int* leader = islands.leader;
  while (leader[dof] != dof) dof = leader[dof] = leader[leader[dof]];
  return dof;
}

inline void join(Islands& islands, int a, int b) {
  a = island_of(islands, a);
  b = island_of(islands, b);
  islands.leader[a > b ? a : b] = a > b ? b : a;
}

// Lists the entries of a row that are not zero in all of `lanes`, and returns their number.
ABREAST_INLINE int list_nonzeros(const Real* row, int first, int end, Mask lanes, int* list) {
  int count = 0;
  for (int i = first; i < end; ++i) {
    list[count] = i;
    count += any(lanes & (abs(row[i]) > 0)) ? 1 : 0;
  }
  return count;
}

// Notes that `dof` meets the earlier `other` in the matrix.
ABREAST_INLINE void couple_dofs(Islands& islands, int dof, int other) {
  join(islands, dof, other);
  if (other < islands.earliest[dof]) islands.earliest[dof] = other;
}

inline void find_coupled_dofs(Workspace& w, Mask lanes) {
  const Plan& plan = *w.plan;
  Islands& islands = w.islands;
  for (int dof = 0; dof < plan.nv; ++dof) {
    islands.coupled[dof] = Mask{};
    islands.leader[dof] = islands.earliest[dof] = dof;
  }
  for (int i = 0; i < w.coupling_row_count; ++i) {
    const Real* row = jacobian_row(w, w.coupling_rows[i].index);
    const Mask present = lanes & (w.coupling_rows[i].weight > 0);
    const int count = list_nonzeros(row, 0, plan.nv, present, islands.list);
    for (int k = 0; k < count; ++k) {
      const int dof = islands.list[k];
      islands.coupled[dof] |= present & (abs(row[dof]) > 0);
      couple_dofs(islands, dof, islands.list[0]);
    }
  }
  for_each_coupling_contact(w, lanes, [&](auto, const Contact& contact) {
    for (int k = 0; k < contact.dof_count; ++k) {
      const int dof = contact.dofs[k].index;
      islands.coupled[dof] |= lanes & (abs(relative_sense(plan, contact, dof)) > 0);
      couple_dofs(islands, dof, contact.dofs[0].index);
    }
  });
  // A joint's inertia couples it to all the joints above it.
  for (int dof = plan.nv - 1; dof >= 0; --dof) {
    const PlanLink& link = plan.links[dof];
    if (link.parent >= plan.nv || !any(islands.coupled[dof])) continue;
    islands.coupled[link.parent] |= islands.coupled[dof];
    couple_dofs(islands, dof, link.root);
  }
}

// Gives the coupled degrees of freedom their places, island after island, by a counting sort.
inline void place_islands(Islands& islands, int nv) {
  int* next_place = islands.list;
  for (int dof = 0; dof < nv; ++dof) next_place[dof] = 0;
  for (int dof = 0; dof < nv; ++dof) {
    if (any(islands.coupled[dof])) ++next_place[island_of(islands, dof)];
  }
  islands.size = 0;
  for (int dof = 0; dof < nv; ++dof) {
    const int members = next_place[dof];
    next_place[dof] = islands.size;
    islands.size += members;
  }
  for (int dof = 0; dof < nv; ++dof) {
    if (!any(islands.coupled[dof])) continue;
    const int place = islands.place[dof] = next_place[island_of(islands, dof)]++;
    islands.dof[place] = dof;
    islands.first_column[place] = islands.place[islands.earliest[dof]];
  }
}

inline void find_islands(Workspace& w, Mask lanes) {
  Islands& islands = w.islands;
  find_coupled_dofs(w, lanes);
  place_islands(islands, w.plan->nv);
  // Eliminating a row fills in the rows above it, as far left as it reaches itself.
  int* first = islands.first_column;
  for (int row = islands.size - 2; row >= 0; --row) {
    if (first[row + 1] < first[row]) first[row] = first[row + 1];
  }
  islands.entries = 0;
  for (int row = 0; row < islands.size; ++row) {
    islands.rows[row] = islands.matrix + (islands.entries - first[row]);
    islands.entries += row + 1 - first[row];
  }
}

}  // namespace ABREAST_LANES
