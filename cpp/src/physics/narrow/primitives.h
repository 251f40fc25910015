// The pairs that have a closed form. Boxes and cylinders are given by their half-widths.
#pragma once

#include "physics/narrow/contact.h"
#include "physics/narrow/convex.h"

namespace abreast::narrow {

// These three work in the frame of the second shape.
void sphere_cylinder(const Vec3& centre, double radius, const Vec3& cylinder, double margin,
                     Contacts& contacts);
void sphere_box(const Vec3& centre, double radius, const Vec3& box, double margin,
                Contacts& contacts);
void capsule_box(const Convex& capsule, const Vec3& box, double margin, Contacts& contacts);

inline constexpr int kMaxBoxBoxContacts = 8;

// In the frame of the first box. A corner within `blur` of a face's edge counts as on it.
void box_box(const Shape& box, const Convex& second, double margin, double blur,
             Contacts& contacts);

}  // namespace abreast::narrow
