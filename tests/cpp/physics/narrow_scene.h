// Two shapes and their contacts, for the tests of the narrow phase.
#pragma once

#include <functional>
#include <numbers>
#include <vector>

#include "check.h"
#include "model/data.h"
#include "physics/narrow/contact.h"
#include "physics/narrow/shape_set.h"

namespace abreast::test {

using narrow::Contact;
using narrow::Placement;
using narrow::Vec3;

inline constexpr double kPi = std::numbers::pi;
inline constexpr Vec3 kUp{0, 0, 1};

struct Solid {
  GeomType type;
  Vector3 size{};
  std::shared_ptr<const ConvexMesh> mesh{};
  std::shared_ptr<const HeightField> field{};
};

inline Solid sphere(double radius) { return {GeomType::kSphere, {radius}}; }
inline Solid capsule(double radius, double half) { return {GeomType::kCapsule, {radius, half}}; }
inline Solid cylinder(double radius, double half) { return {GeomType::kCylinder, {radius, half}}; }
inline Solid ellipsoid(double x, double y, double z) { return {GeomType::kEllipsoid, {x, y, z}}; }
inline Solid box(double x, double y, double z) { return {GeomType::kBox, {x, y, z}}; }

// A mesh of `rings` regular polygons about z. Two make a prism, and more a barrel.
inline Solid barrel(int sides, int rings, double radius, double half) {
  auto mesh = std::make_shared<ConvexMesh>();
  const auto index = [&](int ring, int side) { return ring * sides + side % sides; };
  for (int ring = 0; ring < rings; ++ring) {
    const double level = 2.0 * ring / (rings - 1) - 1;
    const double width = rings == 2 ? radius : radius * (1 - level * level / 2);
    for (int side = 0; side < sides; ++side) {
      const double angle = 2 * kPi * side / sides;
      mesh->vertices.push_back({width * std::cos(angle), width * std::sin(angle), half * level});
      if (ring == 0) continue;
      const int below = index(ring - 1, side);
      mesh->triangles.push_back({below, index(ring - 1, side + 1), index(ring, side + 1)});
      mesh->triangles.push_back({below, index(ring, side + 1), index(ring, side)});
    }
  }
  for (int side = 1; side + 1 < sides; ++side) {
    mesh->triangles.push_back({0, side + 1, side});
    mesh->triangles.push_back(
        {index(rings - 1, 0), index(rings - 1, side), index(rings - 1, side + 1)});
  }
  return {GeomType::kMesh, {radius, radius, half}, mesh};
}

// From -1 to 1 m in x and y, in cells of 0.125 m, with heights from 0 to 1 m.
inline Solid terrain(const std::function<double(double, double)>& height) {
  auto field = std::make_shared<HeightField>(HeightField{"", 17, 17, {1, 1, 1, 0.5}, {}});
  for (int row = 0; row < 17; ++row) {
    for (int column = 0; column < 17; ++column) {
      field->heights.push_back(static_cast<float>(height(column / 8.0 - 1, row / 8.0 - 1)));
    }
  }
  return {GeomType::kHeightField, {}, nullptr, field};
}

// `turn` is a rotation vector.
inline Placement at(const Vec3& origin, const Vec3& turn = {}) {
  Placement place{.origin = origin};
  const double angle = length(turn);
  const Vec3 about = normalized(turn);
  for (Vec3& axis : place.axes) {
    const Vec3 along = about * dot(about, axis);
    axis = along + (axis - along) * std::cos(angle) + cross(about, axis) * std::sin(angle);
  }
  return place;
}

inline bool near(const Vec3& a, const Vec3& b, double tolerance = 1e-12) {
  return length(a - b) <= tolerance;
}

class Pair {
 public:
  Pair(const Solid& first, const Solid& second, bool multiccd = true)
      : shapes_(model_of(first, second, multiccd)) {}

  std::vector<Contact> contacts(const Placement& first, const Placement& second,
                                double margin = 0) const {
    std::array<FoundContact, kMaxPairContacts> points{};
    const int count =
        collide(shapes_, 0, frame_of(first), 1, frame_of(second), margin, points.data());
    CHECK(count <= max_contacts(shapes_, 0, 1));
    std::vector<Contact> found;
    for (const auto& [distance, p, n] : std::span(points).first(count)) {
      found.push_back({distance, {p[0], p[1], p[2]}, {n[0], n[1], n[2]}});
    }
    return found;
  }

  // With the first shape at the origin.
  std::vector<Contact> contacts(const Placement& second, double margin = 0) const {
    return contacts({}, second, margin);
  }

 private:
  static ModelData model_of(const Solid& first, const Solid& second, bool multiccd) {
    ModelData model;
    model.options.flags.multiccd = multiccd;
    for (const Solid& solid : {first, second}) {
      Geom& geom = model.geoms.emplace_back();
      geom.type = solid.type;
      geom.size = solid.size;
      geom.bounding_radius = std::hypot(solid.size[0], solid.size[1], solid.size[2]);
      if (solid.mesh) {
        geom.bounds.half = solid.size;
        geom.shape = model.meshes.size();
        model.meshes.push_back(solid.mesh);
      } else if (solid.field) {
        geom.shape = model.height_fields.size();
        model.height_fields.push_back(solid.field);
      }
    }
    return model;
  }

  static GeomFrame frame_of(const Placement& place) {
    GeomFrame frame{};
    for (int row = 0; row < 3; ++row) {
      frame.position[row] = place.origin[row];
      for (int column = 0; column < 3; ++column) {
        frame.rotation[row][column] = place.axes[column][row];
      }
    }
    return frame;
  }

  ShapeSet shapes_;
};

// Whether there are `count` contacts, all with this distance and normal.
inline bool are(const std::vector<Contact>& contacts, size_t count, double distance,
                const Vec3& normal, double tolerance = 1e-12) {
  return contacts.size() == count && std::ranges::all_of(contacts, [&](const Contact& contact) {
           return std::abs(contact.distance - distance) <= tolerance &&
                  near(contact.normal, normal, tolerance);
         });
}

inline bool one_is_at(const std::vector<Contact>& contacts, const Vec3& position) {
  return std::ranges::any_of(
      contacts, [&](const Contact& contact) { return near(contact.position, position, 1e-9); });
}

}  // namespace abreast::test
