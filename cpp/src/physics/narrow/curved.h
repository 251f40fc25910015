// Where a curved surface sets the depth of an overlap, EPA gains only a bit or two with each
// corner. Newton's method then finishes from one of its facets.
#pragma once

#include "physics/narrow/epa.h"

namespace abreast::narrow {

struct CurvedOverlap {
  Overlap overlap;
  Simplex triangle;  // of the difference's surface, around the point where the normal leaves it
};

// The local minimum of the depth near `normal`, with the edge or the vertices that `facet` has.
// Nothing if there is none with those features.
std::optional<CurvedOverlap> follow_curve(const Convex& first, const Convex& second,
                                          const Simplex& facet, Vec3 normal);

}  // namespace abreast::narrow
