// What a contact remembers from one solve to the next. It saves iterations, and is no part of the
// answer. Each lane's contacts fill their group's part of the warm start, in order.
#pragma once

#include "physics/kernel/cones.h"

namespace ABREAST_LANES {

// A word of warm start holds a contact's key, never zero, above its zone.
ABREAST_INLINE Int warm_start_key(int key) { return splat(key % 0x1FFFFF + 1); }

// A contact starts in the zone where the last solve left it; a new one, as if nothing accelerated.
template <class Law>
ABREAST_INLINE void guess_zone(const Workspace& w, const PlanGroup& group, Contact& contact) {
  Real* residual = contact.point.residual;
#pragma GCC unroll 6
  for (int i = 0; i < Law::kDimension; ++i) residual[i] = -contact.reference[i];
  Int zone = Law::zone(contact, residual);
  // A link's few slots are searched faster than the end of the search could be predicted.
  const bool couples = group.link < 0;
  Mask sought = contact.present;
  for (int slot = 0; slot < group.remembered && (!couples || any(sought)); ++slot) {
    const Int* words = w.warm_start + group.warm_start + slot * group.words;
    const Mask same = sought & equal(words[0] >> kZoneBits, contact.key);
    sought &= ~(same | equal(words[0], Int{}));
    zone = select(same, words[0] & splat((1U << kZoneBits) - 1), zone);
    for (int i = 0; Law::kElliptic && i < Law::kDimension; ++i) {
      residual[i] = select(same, unpack_single(words[1 + i]), residual[i]);
    }
  }
  contact.zone = zone;
  if (Law::kElliptic) contact.point.force[0] = kInfinity;  // No solve has bounded it yet.
}

ABREAST_INLINE void remember(const PlanGroup& group, const Contact& contact, Mask lanes,
                             Int* words) {
  words[0] = select(lanes, contact.key << kZoneBits | contact.zone, words[0]);
  for (int i = 1; i < group.words; ++i) {
    words[i] = select(lanes, pack_single(contact.trial.residual[i - 1] + 0), words[i]);
  }
}

// A lane may have gaps among the slots of a group that couples several clusters.
inline void remember_without_gaps(Workspace& w, int index) {
  const PlanGroup& group = w.plan->groups[index];
  Int next{};
  for (int slot = 0; slot < w.group_size[index]; ++slot) {
    const Contact& contact = w.contacts[w.slots[group.first_slot + slot]];
    for_each_value(next, contact.present, [&](int place, Mask here) {
      if (place < group.remembered) {
        remember(group, contact, here, w.warm_start + group.warm_start + place * group.words);
      }
    });
    next += select(contact.present, splat(1), Int{});
  }
}

inline void remember_contacts(Workspace& w) {
  const Plan& plan = *w.plan;
  if (plan.groups.size == 0) return;
  Int* word = w.warm_start + plan.groups[0].warm_start;
  for (Int* const end = word + plan.contact_warm_start; word != end; ++word) *word = Int{};
  for (int busy = 0; busy < w.busy_group_count; ++busy) {
    const int index = w.busy_groups[busy];
    const PlanGroup& group = plan.groups[index];
    if (group.link < 0) {
      remember_without_gaps(w, index);
      continue;
    }
    for (int slot = 0; slot < w.group_size[index] && slot < group.remembered; ++slot) {
      const Contact& contact = w.contacts[w.slots[group.first_slot + slot]];
      remember(group, contact, contact.present,
               w.warm_start + group.warm_start + slot * group.words);
    }
  }
}

}  // namespace ABREAST_LANES
