// Several contacts from one: where a face meets a face or an edge, the corners of their overlap.
#pragma once

#include "physics/narrow/contact.h"
#include "physics/narrow/gjk.h"

namespace abreast::narrow {

inline constexpr int kMaxPatchContacts = 4;

// The most contacts that add_patch() gives for these shapes.
int max_patch_contacts(const Shape& first, const Shape& second);

// Adds the corners of the patch around `approach`, or its one contact if there is no patch.
void add_patch(const Convex& first, const Convex& second, const Approach& approach, double margin,
               Contacts& contacts);

// The mesh is placed in the plane's frame. Returns the height of its lowest vertex.
double plane_mesh(const Convex& mesh, double margin, Contacts& contacts);

}  // namespace abreast::narrow
