#include "physics/narrow/primitives.h"

namespace abreast::narrow {
namespace {

// A centre nearer than this to a solid counts as inside it (m).
constexpr double kInside = 1e-15;

// `height` is the signed distance of the centre from the other surface, along `outward`.
void add_sphere(const Vec3& centre, double radius, const Vec3& outward, double height,
                double margin, Contacts& contacts) {
  if (height - radius <= margin) {
    contacts.push_back(contact_from_first(centre - outward * radius, -outward, height - radius));
  }
}

}  // namespace

void sphere_cylinder(const Vec3& centre, double radius, const Vec3& cylinder, double margin,
                     Contacts& contacts) {
  const Vec3 radial = normalized({centre.x, centre.y, 0});
  const Vec3 axial{0, 0, centre.z > 0 ? 1.0 : -1.0};
  const double past_side = dot(centre, radial) - cylinder.x;
  const double past_cap = std::abs(centre.z) - cylinder.z;
  if (past_side > 0 && past_cap > 0) {
    const Vec3 from_rim = radial * past_side + axial * past_cap;
    add_sphere(centre, radius, normalized(from_rim), length(from_rim), margin, contacts);
  } else if (past_cap > past_side) {
    add_sphere(centre, radius, axial, past_cap, margin, contacts);
  } else {
    add_sphere(centre, radius, radial, past_side, margin, contacts);
  }
}

void sphere_box(const Vec3& centre, double radius, const Vec3& box, double margin,
                Contacts& contacts) {
  const Vec3 gap = centre - clamp_to_box(centre, box);
  const double distance = length(gap);
  if (distance > kInside) {
    add_sphere(centre, radius, gap / distance, distance, margin, contacts);
    return;
  }
  const Vec3 past = absolute(centre) - box;
  const int axis = past.x >= past.y && past.x >= past.z ? 0 : (past.y >= past.z ? 1 : 2);
  const Vec3 outward = unit_axis(axis) * (centre[axis] > 0 ? 1 : -1);
  add_sphere(centre, radius, outward, past[axis], margin, contacts);
}

}  // namespace abreast::narrow
