// Contacts as the pair colliders make them, in whichever frame they work in.
#pragma once

#include "physics/narrow/collide.h"
#include "physics/narrow/geometry.h"

namespace abreast::narrow {

struct Contact {
  double distance;  // negative in overlap
  Vec3 position;    // midway between the surfaces
  Vec3 normal;      // from the first shape to the second

  Vec3 on_first() const { return position - normal * (distance / 2); }
  Vec3 on_second() const { return position + normal * (distance / 2); }
};

inline Contact contact_from_first(const Vec3& on_first, const Vec3& normal, double distance) {
  return {distance, on_first + normal * (distance / 2), normal};
}

inline Contact contact_from_second(const Vec3& on_second, const Vec3& normal, double distance) {
  return {distance, on_second - normal * (distance / 2), normal};
}

// A height field may find more contacts than a pair reports, and then chooses among them.
using Contacts = BoundedList<Contact, 8 * kMaxPairContacts>;

}  // namespace abreast::narrow
