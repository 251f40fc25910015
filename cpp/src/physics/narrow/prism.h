// One upright prism of a height field against a convex shape. Its walls are mostly not surfaces of
// the terrain but seams with its neighbours, and must not push sideways.
#pragma once

#include <optional>

#include "physics/narrow/contact.h"
#include "physics/narrow/convex.h"

namespace abreast::narrow {

struct Prism {
  std::array<Vec3, 3> top;  // anticlockwise seen from above; edge k runs from corner k to the next
  Vec3 normal;              // of the top
  double base;              // the height of the bottom
  // For each edge, the third corner of the triangle across it; nothing at the field's border.
  std::array<std::optional<Vec3>, 3> across;
};

Topology prism_topology();

// What is collided with each prism in turn, placed in the field's frame.
struct Visitor {
  const Convex& convex;
  double margin;
  bool patches;  // whether a prism may give several contacts
};

// `clearance` is the signed distance of the visitor from the plane of the prism's top.
void collide_prism(const Prism& prism, const Topology& topology, const Visitor& visitor,
                   double clearance, Contacts& contacts);

}  // namespace abreast::narrow
