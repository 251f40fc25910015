#include "physics/narrow/collide.h"

#include "physics/narrow/manifold.h"
#include "physics/narrow/primitives.h"
#include "physics/narrow/shape_set.h"

namespace abreast {
namespace {

using namespace narrow;

enum class Method {
  kNone,
  kPlaneMesh,
  kTerrain,
  kSphereCylinder,
  kSphereBox,
  kCapsuleBox,
  kBoxBox,
  kConvex
};

Method method_for(const ShapeSet::Entry& first, const ShapeSet::Entry& second) {
  using enum GeomType;
  if (!first.solid() || !second.solid() || second.type <= kHeightField) return Method::kNone;
  if (first.type == kPlane) return second.type == kMesh ? Method::kPlaneMesh : Method::kNone;
  if (first.type == kHeightField) return Method::kTerrain;
  if (first.type == kSphere && second.type == kCylinder) return Method::kSphereCylinder;
  if (first.type == kSphere && second.type == kBox) return Method::kSphereBox;
  if (first.type == kCapsule && second.type == kBox) return Method::kCapsuleBox;
  if (first.type == kBox && second.type == kBox) return Method::kBoxBox;
  return Method::kConvex;
}

Placement placement_of(const GeomFrame& frame) {
  const auto& r = frame.rotation;
  return {
      {frame.position[0], frame.position[1], frame.position[2]},
      {{{r[0][0], r[1][0], r[2][0]}, {r[0][1], r[1][1], r[2][1]}, {r[0][2], r[1][2], r[2][2]}}}};
}

// Writes the finite contacts, which are in `frame`, in the world's frame.
int write_contacts(const Contacts& found, const Placement& frame, FoundContact* contacts) {
  int count = 0;
  for (const Contact& contact : found) {
    const Vec3 p = frame.to_outer(contact.position);
    const Vec3 n = frame.turn(contact.normal);
    if (!std::isfinite(contact.distance + dot(p, n))) continue;
    contacts[count++] = {contact.distance, {p.x, p.y, p.z}, {n.x, n.y, n.z}};
  }
  return count;
}

}  // namespace

const FieldView& field_of(const ShapeSet& shapes, int geom) noexcept {
  return shapes[geom].terrain->view();
}

int max_contacts(const ShapeSet& shapes, int geom1, int geom2) noexcept {
  switch (method_for(shapes[geom1], shapes[geom2])) {
    case Method::kNone:
      return 0;
    case Method::kPlaneMesh:
      return kMaxPatchContacts;
    case Method::kTerrain:
      return kMaxPairContacts;
    case Method::kCapsuleBox:
      return 2;
    case Method::kBoxBox:
      return kMaxBoxBoxContacts;
    case Method::kConvex:
      return shapes.patches() ? max_patch_contacts(shapes[geom1].shape, shapes[geom2].shape) : 1;
    default:
      return 1;
  }
}

int collide(const ShapeSet& shapes, int geom1, const GeomFrame& frame1, int geom2,
            const GeomFrame& frame2, double margin, FoundContact* contacts, double rounding,
            Gap* gap) noexcept {
  const Shape first = frame1.resized ? shapes.resized(geom1, frame1.size) : shapes[geom1].shape;
  const Shape second = frame2.resized ? shapes.resized(geom2, frame2.size) : shapes[geom2].shape;
  const Method method = method_for(shapes[geom1], shapes[geom2]);

  // Each pair is worked out in the frame of one of its geoms.
  const bool in_second = method == Method::kSphereCylinder || method == Method::kSphereBox ||
                         method == Method::kCapsuleBox;
  const Placement frame = placement_of(in_second ? frame2 : frame1);
  const Convex other{in_second ? first : second,
                     frame.to_local(placement_of(in_second ? frame1 : frame2))};
  Contacts found;
  Clearance clearance;
  switch (method) {
    case Method::kNone:
      break;
    case Method::kPlaneMesh:
      clearance = {unit_axis(2), plane_mesh(other, margin, found)};
      break;
    case Method::kTerrain:
      shapes[geom1].terrain->collide({other, margin, shapes.patches()}, found);
      break;
    case Method::kSphereCylinder:
      sphere_cylinder(other.place.origin, first.radius, second.half, margin, found);
      break;
    case Method::kSphereBox:
      sphere_box(other.place.origin, first.radius, second.half, margin, found);
      break;
    case Method::kCapsuleBox:
      capsule_box(other, second.half, margin, found);
      break;
    case Method::kBoxBox:
      // The boxes of a stack sway by many roundings, which must not change their corners' number.
      box_box(first, other, margin, 32 * rounding, found);
      break;
    case Method::kConvex: {
      const Convex own{first, {}};
      const double flush = 2 * rounding * std::min(first.bounding_radius, second.bounding_radius);
      const std::optional<Approach> approach =
          closest_approach(own, other, margin - flush, &clearance);
      if (approach && shapes.patches()) add_patch(own, other, *approach, margin, found);
      if (approach && !shapes.patches()) found.push_back(approach->contact);
      break;
    }
  }
  const auto [x, y, z] = clearance.normal;
  if (gap != nullptr) *gap = {clearance.width, {x, y, z}};
  return write_contacts(found, frame, contacts);
}

}  // namespace abreast
