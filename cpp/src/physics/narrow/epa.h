// The depth of an overlap, by the expanding polytope algorithm (van den Bergen, 2001).
#pragma once

#include <optional>

#include "physics/narrow/simplex.h"

namespace abreast::narrow {

struct Overlap {
  Vec3 normal;   // from the first core to the second
  double depth;  // along the normal
};

// Takes a simplex that holds the origin, and replaces it with the triangle nearest the origin on
// the surface of the cores' difference. Returns nothing if the difference has no volume.
std::optional<Overlap> expand_to_surface(const Convex& first, const Convex& second,
                                         Simplex& simplex);

}  // namespace abreast::narrow
