// Turns contact points into contacts. Each lane packs its own into the first free slots of their
// group, so the solver's work follows the busiest lane and not the union of all of them.
#pragma once

#include "physics/kernel/cones.h"
#include "physics/kernel/contact_points.h"
#include "physics/kernel/rows.h"
#include "physics/kernel/warm_start.h"

namespace ABREAST_LANES {

ABREAST_INLINE Real friction_coefficient(const Workspace& w, const PlanPair& pair, int which) {
  const Real a = w.parameters.frictions[pair.friction[0]].coefficient[which];
  const Real b = w.parameters.frictions[pair.friction[1]].coefficient[which];
  constexpr double kLeast = 1e-5;
  if (w.plan->friction_mix == FrictionMix::kMax) return max(max(a, b), kLeast);
  return max(w.plan->friction_mix == FrictionMix::kMin ? min(a, b) : sqrt(a * b), kLeast);
}

// A contact point as a constraint. Rows 0 to 2 are forces along `directions`, and rows 3 to 5
// torques.
template <int Dimension>
struct Candidate {
  Vec3 directions[Dimension];
  Real reference[Dimension];
  Real weight, slip_ratio;
  Real cancellation;
};

template <int Dimension>
ABREAST_INLINE Real along_row(const Candidate<Dimension>& candidate, int row,
                              const Motion& motion) {
  return dot(candidate.directions[row], row < 3 ? motion.linear : motion.angular);
}

template <class Law>
ABREAST_INLINE Candidate<Law::kDimension> describe(const GeomPair& e,
                                                   const ContactPoint& contact_point) {
  const Workspace& w = e.w;
  Candidate<Law::kDimension> candidate;
  const Vec3 axes[] = {contact_point.normal, contact_point.tangent,
                       cross(contact_point.normal, contact_point.tangent)};
  candidate.directions[0] = contact_point.normal;
#pragma GCC unroll 6
  for (int i = 1; i < Law::kDimension; ++i) {
    candidate.directions[i] = axes[i % 3] * friction_coefficient(w, e.pair, i - 1);
  }

  const Real bodies_invweight =
      w.parameters.bodies[e.geom1.body].invweight + w.parameters.bodies[e.geom2.body].invweight;
  Real invweight = bodies_invweight;
  const Real sliding = square(friction_coefficient(w, e.pair, 0));
  candidate.slip_ratio = sliding * w.plan->inverse_impratio;
  if (Law::kDimension > 1 && !Law::kElliptic) {
    invweight = invweight * (2 + 2 * sliding) * candidate.slip_ratio;
  }
  const Real error = contact_point.distance - e.pair.margin;
  const Response response = respond(e.pair.softness, abs(error), invweight);
  candidate.weight = response.weight;
  candidate.cancellation = response.weight * bodies_invweight;
  if (Law::kElliptic) {
    candidate.cancellation = candidate.cancellation / min(1, w.plan->inverse_impratio);
  }

  Motion velocity{};
  if (e.geom2.frame.link < w.plan->nv)
    velocity = velocity_at(w, e.geom2.frame.link, contact_point.position);
  if (e.geom1.frame.link < w.plan->nv) {
    velocity = velocity - velocity_at(w, e.geom1.frame.link, contact_point.position);
  }
  candidate.reference[0] =
      reference_acceleration(e.pair.softness, response, error, along_row(candidate, 0, velocity));
#pragma GCC unroll 6
  for (int i = 1; i < Law::kDimension; ++i) {
    candidate.reference[i] = -(e.pair.friction_damping * along_row(candidate, i, velocity));
  }
  return candidate;
}

template <int Dimension>
ABREAST_INLINE void write_rows(const GeomPair& e, const PlanGroup& group,
                               const ContactPoint& contact_point,
                               const Candidate<Dimension>& candidate, Mask lanes,
                               Contact& contact) {
  Workspace& w = e.w;
  if (group.link < 0) {
#pragma GCC unroll 6
    for (int i = 0; i < Dimension; ++i) {
      Vec3& way = i < 3 ? contact.rows[i].force : contact.rows[i].torque;
      way = select(lanes, candidate.directions[i], way);
    }
    contact.position = select(lanes, contact_point.position, contact.position);
    contact.link1 = select(lanes, e.geom1.frame.link, contact.link1);
    contact.link2 = select(lanes, e.geom2.frame.link, contact.link2);
    w.contact_rows_per_lane += select(lanes, Dimension, 0);
    return;
  }
  const Vec3 lever = contact_point.position - w.frames[group.link].position;
  const bool pushed = e.geom2.frame.link == group.link;
#pragma GCC unroll 6
  for (int i = 0; i < Dimension; ++i) {
    const Vec3 way = pushed ? candidate.directions[i] : -candidate.directions[i];
    const Wrench row = i < 3 ? Wrench{cross(lever, way), way} : Wrench{way, {}};
    contact.rows[i] = select(lanes, row, contact.rows[i]);
  }
}

// The clusters that a pair joins. A group's slots are sorted by them, which no neighbour can alter.
struct Clusters {
  ABREAST_INLINE bool are_of(const Contact& contact) const {
    return first == contact.clusters[0] && second == contact.clusters[1];
  }
  ABREAST_INLINE bool come_after(const Contact& contact) const {
    return first != contact.clusters[0] ? first > contact.clusters[0]
                                        : second > contact.clusters[1];
  }

  int first, second;
};

ABREAST_INLINE Clusters clusters_of(const GeomPair& e) {
  const int a = e.w.plan->links[e.geom1.frame.link].cluster;
  const int b = e.w.plan->links[e.geom2.frame.link].cluster;
  return a < b ? Clusters{a, b} : Clusters{b, a};
}

// Inserts an empty contact among a group's slots.
template <int Dimension>
ABREAST_INLINE void open_contact(Workspace& w, int group_index, int slot, Clusters clusters) {
  const PlanGroup& group = w.plan->groups[group_index];
  int* slots = w.slots + group.first_slot;
  for (int i = w.group_size[group_index]++; i > slot; --i) slots[i] = slots[i - 1];
  slots[slot] = w.contact_count;
  Contact& contact = w.contacts[w.contact_count++];
  contact.present = Mask{};
  contact.weight = 0;
  contact.slip_ratio = 1;
#pragma GCC unroll 6
  for (int i = 0; i < Dimension; ++i) {
    contact.reference[i] = 0;
    contact.rows[i] = {};
  }
  if (group.link >= 0) return;
  contact.position = {};
  contact.link1 = contact.link2 = -1;
  contact.clusters[0] = clusters.first;
  contact.clusters[1] = clusters.second;
}

template <class Law>
void pack_contact_point(Workspace& w, ContactPoint& contact_point) {
  constexpr int kDimension = Law::kDimension;
  const GeomPair e = geom_pair(w, contact_point.pair);
  const PlanGroup& group = w.plan->groups[e.pair.group];
  const Candidate<kDimension> candidate = describe<Law>(e, contact_point);
  Mask waiting = contact_point.pushing;
  if (kSingle) w.cancellation = max(w.cancellation, select(waiting, candidate.cancellation, 0));

  const int* slots = w.slots + group.first_slot;
  const int& size = w.group_size[e.pair.group];
  const bool couples = group.link < 0;
  const Clusters clusters = couples ? clusters_of(e) : Clusters{};
  int slot = couples ? size : 0;
  while (slot > 0 && !clusters.come_after(w.contacts[slots[slot - 1]])) --slot;
  for (; any(waiting); ++slot) {
    if (slot == size || (couples && !clusters.are_of(w.contacts[slots[slot]]))) {
      open_contact<kDimension>(w, e.pair.group, slot, clusters);
    }
    Contact& contact = w.contacts[slots[slot]];
    const Mask lanes = waiting & ~contact.present;
    if (!any(lanes)) continue;
    waiting &= ~lanes;
    contact_point.slot = select(lanes, splat(slots[slot]), contact_point.slot);
    contact.present |= lanes;
    contact.key = select(lanes, warm_start_key(contact_point.key), contact.key);
    contact.weight = select(lanes, candidate.weight, contact.weight);
    if (Law::kElliptic)
      contact.slip_ratio = select(lanes, candidate.slip_ratio, contact.slip_ratio);
#pragma GCC unroll 6
    for (int i = 0; i < kDimension; ++i) {
      contact.reference[i] = select(lanes, candidate.reference[i], contact.reference[i]);
    }
    write_rows(e, group, contact_point, candidate, lanes, contact);
  }
}

// Lists the degrees of freedom that a coupling contact's rows reach, and writes their columns.
template <int Dimension>
void write_jacobian(const Workspace& w, Contact& contact) {
  const Plan& plan = *w.plan;
  contact.dof_count = 0;
  for (int side = contact.clusters[0] == contact.clusters[1] ? 1 : 0; side < 2; ++side) {
    const int first = contact.clusters[side];
    for (int dof = first; dof < plan.links[first].cluster_end; ++dof) {
      const Real sense = relative_sense(plan, contact, dof);
      const unsigned lanes = lane_bits(abs(sense) > 0);
      if (lanes == 0) continue;
      const Motion motion = unit_motion(w, dof, contact.position);
      Real* column = contact.jacobian + contact.dof_count * Dimension;
#pragma GCC unroll 6
      for (int i = 0; i < Dimension; ++i) {
        const Wrench& row = contact.rows[i];
        column[i] =
            sense * (i < 3 ? dot(row.force, motion.linear) : dot(row.torque, motion.angular));
      }
      contact.dofs[contact.dof_count++] = {dof, lanes};
    }
  }
}

// The force of each of a contact point's rows, as the solver found it.
inline void find_forces(const Workspace& w, const ContactPoint& contact_point, int dimension,
                        Real* force) {
  for_each_value(contact_point.slot, contact_point.pushing, [&](int slot, Mask here) {
    for (int i = 0; i < dimension; ++i) {
      force[i] = select(here, w.contacts[slot].trial.force[i], force[i]);
    }
  });
}

inline void add_contacts(Workspace& w) {
  const Plan& plan = *w.plan;
  w.contact_count = 0;
  w.contact_rows_per_lane = w.cancellation = 0;

  for (int i = 0; i < plan.groups.size; ++i) w.group_size[i] = 0;
  for (int i = 0; i < w.contact_point_count; ++i) {
    ContactPoint& contact_point = w.contact_points[i];
    const int group = plan.pairs[contact_point.pair].group;
    if (group < 0) contact_point.pushing = Mask{};
    if (!any(contact_point.pushing)) continue;
    with_law(plan, plan.groups[group].dimension,
             [&](auto law) { pack_contact_point<decltype(law)>(w, contact_point); });
  }
  w.busy_group_count = 0;
  for (int i = 0; i < plan.groups.size; ++i) {
    w.busy_groups[w.busy_group_count] = i;
    w.busy_group_count += w.group_size[i] > 0 ? 1 : 0;
  }
  ContactDof* dofs = w.contact_dofs;
  Real* jacobian = w.contact_jacobians;
  for_each_contact(w, [&]<class Law>(Law, const PlanGroup& group, Contact& contact) {
    if (Law::kElliptic) {
      contact.sticking_weight = contact.weight / contact.slip_ratio;
      contact.sliding_weight = contact.weight / (1 + contact.slip_ratio);
    }
    guess_zone<Law>(w, group, contact);
    if (group.link >= 0) return;
    contact.dofs = dofs;
    contact.jacobian = jacobian;
    write_jacobian<Law::kDimension>(w, contact);
    dofs += contact.dof_count;
    jacobian += contact.dof_count * Law::kDimension;
  });
}

}  // namespace ABREAST_LANES
