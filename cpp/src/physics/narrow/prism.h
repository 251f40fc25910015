// One upright prism of a height field against a convex shape. Its walls are mostly not surfaces of
// the terrain but seams with its neighbours, and must not push sideways.
#pragma once

#include "physics/narrow/contact.h"
#include "physics/narrow/convex.h"
#include "physics/narrow/grid.h"

namespace abreast::narrow {

// What is collided with each prism in turn, placed in the field's frame.
struct Visitor {
  const Convex& convex;
  double margin;
  bool patches;  // whether a prism may give several contacts
};

// The same for every prism.
Topology prism_topology(int half);

// Adds the prism's contacts, but for those that its neighbours have added.
void collide_prism(const Grid& grid, const GridTriangle& triangle, const Topology& topology,
                   const Visitor& visitor, Contacts& contacts);

}  // namespace abreast::narrow
