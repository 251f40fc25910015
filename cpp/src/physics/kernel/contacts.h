// Turns touches into contacts. Each lane packs its own into the first free slots of their group, so
// the solver's work follows the busiest lane and not the union of all of them.
#pragma once

#include "physics/kernel/cones.h"
#include "physics/kernel/rows.h"
#include "physics/kernel/touches.h"

namespace ABREAST_LANES {

// A word of warm start holds a contact's key, never zero, above its zone.
ABREAST_INLINE Int memory_key(const Touch& touch) { return splat(touch.key % 0x1FFFFF + 1); }

ABREAST_INLINE Real friction_coefficient(const Workspace& w, const PlanPair& pair, int which) {
  const Real a = w.parameters.frictions[pair.friction[0]].coefficient[which];
  const Real b = w.parameters.frictions[pair.friction[1]].coefficient[which];
  constexpr double kLeast = 1e-5;
  if (w.plan->friction_mix == FrictionMix::kMax) return max(max(a, b), kLeast);
  return max(w.plan->friction_mix == FrictionMix::kMin ? min(a, b) : sqrt(a * b), kLeast);
}

// A touch as a constraint. Rows 0 to 2 are forces along `directions`, and rows 3 to 5 torques.
template <int Dimension>
struct Candidate {
  Vec3 directions[Dimension];
  Real reference[Dimension];
  Real weight, slip_ratio;
  Mask too_stiff;
};

template <int Dimension>
ABREAST_INLINE Real along_row(const Candidate<Dimension>& candidate, int row,
                              const Motion& motion) {
  return dot(candidate.directions[row], row < 3 ? motion.linear : motion.angular);
}

template <class Law>
ABREAST_INLINE Candidate<Law::kDimension> describe(const Encounter& e, const Touch& touch) {
  const Workspace& w = e.w;
  Candidate<Law::kDimension> candidate;
  const Vec3 axes[] = {touch.normal, touch.tangent, cross(touch.normal, touch.tangent)};
  candidate.directions[0] = touch.normal;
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
  const Real error = touch.distance - e.pair.margin;
  const Response response = respond(e.pair.softness, abs(error), invweight);
  candidate.weight = response.weight;
  // A contact's weight joins its link's inertia, and takes as many digits from it as it is larger.
  const Real hardness = response.weight * bodies_invweight;
  constexpr double kHardest = 1000;
  candidate.too_stiff =
      hardness > kHardest * (Law::kElliptic ? min(1, w.plan->inverse_impratio) : 1);

  Motion velocity{};
  if (e.geom2.frame.link < w.plan->nv)
    velocity = velocity_at(w, e.geom2.frame.link, touch.position);
  if (e.geom1.frame.link < w.plan->nv) {
    velocity = velocity - velocity_at(w, e.geom1.frame.link, touch.position);
  }
  candidate.reference[0] =
      reference_acceleration(e.pair.softness, response, error, along_row(candidate, 0, velocity));
#pragma GCC unroll 6
  for (int i = 1; i < Law::kDimension; ++i) {
    candidate.reference[i] = -(e.pair.friction_damping * along_row(candidate, i, velocity));
  }
  return candidate;
}

// Calls action(dof, sign) for each degree of freedom that moves link2 relative to link1.
template <class Action>
ABREAST_INLINE void for_each_dof_between(const Plan& plan, int link1, int link2, Action action) {
  const auto dof_of = [&](int link) { return link < plan.nv ? link : -1; };
  while (link1 != link2) {
    int& deeper = link1 > link2 ? link1 : link2;
    action(deeper, &deeper == &link2 ? 1.0 : -1.0);
    deeper = dof_of(plan.links[deeper].parent);
  }
}

template <int Dimension>
ABREAST_INLINE void write_rows(const Encounter& e, const PlanGroup& group, const Touch& touch,
                               const Candidate<Dimension>& candidate, Mask lanes,
                               Contact& contact) {
  Workspace& w = e.w;
  if (group.link < 0) {
    Real* jacobian = jacobian_row(w, contact.first_row);
    for_each_dof_between(*w.plan, e.geom1.frame.link, e.geom2.frame.link,
                         [&](int dof, double sign) {
                           const Motion motion = unit_motion(w, dof, touch.position);
#pragma GCC unroll 6
                           for (int i = 0; i < Dimension; ++i) {
                             Real& entry = jacobian[i * w.plan->nv + dof];
                             entry = select(lanes, along_row(candidate, i, motion) * sign, entry);
                           }
                         });
    w.coupled_per_lane += select(lanes, Dimension, 0);
    return;
  }
  const Vec3 lever = touch.position - w.frames[group.link].position;
  const bool pushed = e.geom2.frame.link == group.link;
#pragma GCC unroll 6
  for (int i = 0; i < Dimension; ++i) {
    const Vec3 way = pushed ? candidate.directions[i] : -candidate.directions[i];
    const Wrench row = i < 3 ? Wrench{cross(lever, way), way} : Wrench{way, {}};
    contact.rows[i] = select(lanes, row, contact.rows[i]);
  }
}

template <int Dimension>
ABREAST_INLINE void open_contact(Workspace& w, int group_index) {
  const PlanGroup& group = w.plan->groups[group_index];
  w.slots[group.first_slot + w.group_size[group_index]++] = w.contact_count;
  Contact& contact = w.contacts[w.contact_count++];
  contact.present = Mask{};
  contact.weight = 0;
  contact.slip_ratio = 1;
#pragma GCC unroll 6
  for (int i = 0; i < Dimension; ++i) {
    contact.reference[i] = 0;
    if (group.link >= 0) contact.rows[i] = {};
  }
  if (group.link < 0) contact.first_row = open_jacobian_rows(w, Dimension);
}

template <class Law>
void pack_touch(Workspace& w, Touch& touch) {
  constexpr int kDimension = Law::kDimension;
  const Encounter e = encounter(w, touch.pair);
  const PlanGroup& group = w.plan->groups[e.pair.group];
  const Candidate<kDimension> candidate = describe<Law>(e, touch);
  Mask waiting = touch.pushing;
  if (kSingle) {
    w.too_stiff |= waiting & candidate.too_stiff;
  }
  for (int slot = 0; any(waiting); ++slot) {
    if (slot == w.group_size[e.pair.group]) open_contact<kDimension>(w, e.pair.group);
    Contact& contact = w.contacts[w.slots[group.first_slot + slot]];
    const Mask lanes = waiting & ~contact.present;
    if (!any(lanes)) continue;
    waiting &= ~lanes;
    touch.slot = select(lanes, splat(slot), touch.slot);
    contact.present |= lanes;
    contact.key = select(lanes, memory_key(touch), contact.key);
    contact.weight = select(lanes, candidate.weight, contact.weight);
    if (Law::kElliptic)
      contact.slip_ratio = select(lanes, candidate.slip_ratio, contact.slip_ratio);
#pragma GCC unroll 6
    for (int i = 0; i < kDimension; ++i) {
      contact.reference[i] = select(lanes, candidate.reference[i], contact.reference[i]);
    }
    write_rows(e, group, touch, candidate, lanes, contact);
  }
}

// A contact starts in the zone where the last solve left it; a new one, as if nothing accelerated.
template <class Law>
ABREAST_INLINE void guess_zone(const Workspace& w, const PlanGroup& group, Contact& contact) {
  Real* residual = contact.point.residual;
#pragma GCC unroll 6
  for (int i = 0; i < Law::kDimension; ++i) residual[i] = -contact.reference[i];
  Int zone = Law::zone(contact, residual);
  for (int slot = 0; slot < group.remembered; ++slot) {
    const Int* words = w.memory + group.memory + slot * group.words;
    const Mask same = contact.present & equal(words[0] >> kZoneBits, contact.key);
    zone = select(same, words[0] & splat((1U << kZoneBits) - 1), zone);
    for (int i = 0; Law::kElliptic && i < Law::kDimension; ++i) {
      residual[i] = select(same, unpack_single(words[1 + i]), residual[i]);
    }
  }
  contact.zone = zone;
}

inline void remember_contacts(Workspace& w) {
  for (int index = 0; index < w.plan->groups.size; ++index) {
    const PlanGroup& group = w.plan->groups[index];
    for (int slot = 0; slot < group.remembered; ++slot) {
      Int* words = w.memory + group.memory + slot * group.words;
      if (slot >= w.group_size[index]) {
        for (int i = 0; i < group.words; ++i) words[i] = Int{};
        continue;
      }
      const Contact& contact = w.contacts[w.slots[group.first_slot + slot]];
      words[0] = select(contact.present, contact.key << kZoneBits | contact.zone, Int{});
      for (int i = 1; i < group.words; ++i) {
        words[i] = pack_single(select(contact.present, contact.trial.residual[i - 1] + 0, 0));
      }
    }
  }
}

inline void add_contacts(Workspace& w) {
  const Plan& plan = *w.plan;
  w.contact_count = 0;

  for (int i = 0; i < plan.groups.size; ++i) w.group_size[i] = 0;
  for (int i = 0; i < w.touch_count; ++i) {
    Touch& touch = w.touches[i];
    const int group = plan.pairs[touch.pair].group;
    if (group < 0) touch.pushing = Mask{};
    if (!any(touch.pushing)) continue;
    with_law(plan, plan.groups[group].dimension,
             [&](auto law) { pack_touch<decltype(law)>(w, touch); });
  }
  w.busy_group_count = 0;
  for (int i = 0; i < plan.groups.size; ++i) {
    w.busy_groups[w.busy_group_count] = i;
    w.busy_group_count += w.group_size[i] > 0 ? 1 : 0;
  }
  for_each_contact(w, [&](auto law, const PlanGroup& group, Contact& contact) {
    guess_zone<decltype(law)>(w, group, contact);
  });
}

}  // namespace ABREAST_LANES
