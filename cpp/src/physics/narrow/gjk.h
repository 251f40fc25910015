// The signed distance between two convex shapes (Gilbert, Johnson and Keerthi, 1988).
#pragma once

#include <optional>

#include "physics/narrow/contact.h"
#include "physics/narrow/convex.h"

namespace abreast::narrow {

// The distinct vertices that a point of a polyhedron lies among: a corner, an edge or a face.
using Feature = BoundedList<int, 3>;

// Where two shapes are nearest or, if they overlap, the shortest way to part them.
struct Approach {
  Contact contact;
  Feature first;
  Feature second;
};

// Nothing if the shapes are at least `margin` apart.
std::optional<Approach> closest_approach(const Convex& first, const Convex& second, double margin);

}  // namespace abreast::narrow
