#include <random>

#include "physics/narrow_scene.h"

using namespace abreast;
using namespace abreast::test;

namespace {

// In the order of their types.
std::vector<Solid> convex_solids() {
  return {sphere(0.05),
          capsule(0.03, 0.1),
          ellipsoid(0.05, 0.08, 0.1),
          cylinder(0.07, 0.1),
          box(0.1, 0.07, 0.05),
          barrel(6, 2, 0.1, 0.05),
          barrel(40, 15, 0.1, 0.1)};
}

// How far a solid extends along a unit direction, worked out apart from the code under test.
double extent(const Solid& solid, const Placement& place, const Vec3& direction) {
  const Vec3 d = place.turn_back(direction);
  const auto [a, b, c] = solid.size;
  double local = 0;
  if (solid.type == GeomType::kSphere) local = a;
  if (solid.type == GeomType::kCapsule) local = a + b * std::abs(d.z);
  if (solid.type == GeomType::kEllipsoid) local = std::hypot(a * d.x, b * d.y, c * d.z);
  if (solid.type == GeomType::kCylinder) local = a * std::hypot(d.x, d.y) + b * std::abs(d.z);
  if (solid.type == GeomType::kBox) local = dot({a, b, c}, absolute(d));
  if (solid.mesh) {
    for (const auto& [x, y, z] : solid.mesh->vertices) local = std::max(local, dot({x, y, z}, d));
  }
  return dot(place.origin, direction) + local;
}

class Dice {
 public:
  Vec3 vector(double scale) { return Vec3{normal_(bits_), normal_(bits_), normal_(bits_)} * scale; }
  Placement placement(double spread) { return at(vector(spread), vector(2)); }

  // Square to the axes, and on a lattice that makes faces and edges meet exactly.
  Placement aligned_placement() {
    Placement place{.origin = Vec3{whole(), whole(), whole()} * 0.05};
    std::rotate(place.axes.begin(), place.axes.begin() + bits_() % 3, place.axes.end());
    return place;
  }

 private:
  double whole() { return std::round(1.5 * normal_(bits_)); }

  std::mt19937 bits_{1};  // NOLINT(bugprone-random-generator-seed): the tests must repeat
  std::normal_distribution<double> normal_;
};

// The signed distance of two convex solids is the widest gap between them along any direction.
void check_widest_gap(const Solid& a, const Placement& at_a, const Solid& b, const Placement& at_b,
                      const Contact& contact, Dice& dice) {
  const auto gap = [&](const Vec3& d) { return -extent(b, at_b, -d) - extent(a, at_a, d); };
  // EPA runs out of corners in a deep overlap of curved shapes that have many ways out.
  const double tolerance = 1e-7 + 0.02 * std::max(0.0, -contact.distance - 0.03);
  CHECK_NEAR(length(contact.normal), 1, 1e-12);
  CHECK_NEAR(gap(contact.normal), contact.distance, tolerance);
  for (const double scale : {0.01, 0.1, 1.0, 10.0, 10.0}) {
    CHECK(gap(normalized(contact.normal + dice.vector(scale))) <= contact.distance + tolerance);
    const Vec3 any = normalized(contact.normal + dice.vector(scale));
    CHECK(dot(contact.on_first(), any) <= extent(a, at_a, any) + tolerance);
    CHECK(dot(contact.on_second(), any) <= extent(b, at_b, any) + tolerance);
  }
}

// Calls `action` on each pair that goes to GJK and EPA.
template <class Action>
void for_each_general_pair(Action action) {
  const std::vector<Solid> solids = convex_solids();
  for (const Solid& a : solids) {
    for (const Solid& b : solids) {
      const bool closed_form = b.type <= GeomType::kCapsule ||
                               (b.type == GeomType::kBox && a.type == GeomType::kBox) ||
                               (b.type == GeomType::kBox && a.type == GeomType::kCapsule);
      if (a.type <= b.type && !closed_form) action(a, b);
    }
  }
}

}  // namespace

TEST_CASE("distance is the widest gap in random poses") {
  Dice dice;
  for_each_general_pair([&](const Solid& a, const Solid& b) {
    const Pair pair(a, b, false);
    for (int trial = 0; trial < 300; ++trial) {
      const Placement at_a = dice.placement(0.06);
      const Placement at_b = dice.placement(0.06);
      const auto contacts = pair.contacts(at_a, at_b, 10);
      CHECK(contacts.size() == 1);
      if (contacts.empty()) continue;
      check_widest_gap(a, at_a, b, at_b, contacts[0], dice);
      CHECK(pair.contacts(at_a, at_b).size() == (contacts[0].distance < 0 ? 1 : 0));
    }
  });
}

TEST_CASE("distance is the widest gap in exactly aligned poses") {
  Dice dice;
  for_each_general_pair([&](const Solid& a, const Solid& b) {
    const Pair pair(a, b, false);
    for (int trial = 0; trial < 300; ++trial) {
      const Placement at_b = trial == 0 ? Placement{} : dice.aligned_placement();
      const auto contacts = pair.contacts(at_b, 10);
      CHECK(contacts.size() == 1);
      if (!contacts.empty()) check_widest_gap(a, {}, b, at_b, contacts[0], dice);
    }
  });
}

TEST_CASE("flat ends meet at four points unless multiccd is off") {
  // Meshes are in single precision, which holds this height exactly.
  const std::vector solids{cylinder(0.07, 0.0625), box(0.1, 0.07, 0.0625),
                           barrel(9, 2, 0.1, 0.0625), barrel(500, 2, 0.1, 0.0625)};
  for (const Solid& a : solids) {
    for (const Solid& b : solids) {
      if (a.type > b.type || (a.type == GeomType::kBox && b.type == GeomType::kBox)) continue;
      for (const double shift : {0.0, 0.02}) {
        CHECK(are(Pair(a, b).contacts(at({shift, 0, 0.124})), 4, -0.001, kUp, 1e-9));
        CHECK(are(Pair(a, b).contacts(at({shift, 0, 0.126}), 0.002), 4, 0.001, kUp, 1e-9));
        CHECK(are(Pair(a, b, false).contacts(at({shift, 0, 0.124})), 1, -0.001, kUp, 1e-9));
      }
    }
  }
}

TEST_CASE("a rod on a face is held at its end and at the edge") {
  for (const Solid& rod : {capsule(0.02, 0.1), cylinder(0.02, 0.1)}) {
    const auto contacts =
        Pair(rod, barrel(4, 2, 0.2, 0.1)).contacts(at({0.15, 0, 0.119}, {0, kPi / 2, 0}), at({}));
    CHECK(are(contacts, 2, -0.001, -kUp, 1e-9));
    CHECK(one_is_at(contacts, {0.05, 0, 0.0995}));
    CHECK(one_is_at(contacts, {0.2, 0, 0.0995}));
  }
}

TEST_CASE("a mesh that is only drawn touches nothing") {
  CHECK(Pair(sphere(1), {GeomType::kMesh, {1, 1, 1}}).contacts(at({})).empty());
}

TEST_CASE("every pair ends with finite contacts whatever the input") {
  std::vector<Solid> solids{{GeomType::kPlane}, terrain([](double, double) { return 0.0; })};
  for (const Solid& solid : convex_solids()) solids.push_back(solid);
  for (const Solid& a : solids) {
    for (const Solid& b : solids) {
      if (a.type > b.type) continue;
      const Pair pair(a, b);
      for (const double bad : {std::nan(""), narrow::kInfinity, -narrow::kInfinity, 1e300, 0.0}) {
        const Vec3 wild{bad, bad, bad};
        for (const auto& contacts :
             {pair.contacts(at({0, bad, 0})), pair.contacts(at({0, 0, bad})),
              pair.contacts({{}, {wild, wild, wild}}), pair.contacts(at({0.01, 0, 0}), bad)}) {
          for (const Contact& contact : contacts) {
            CHECK(std::isfinite(contact.distance + dot(contact.position, contact.normal)));
          }
        }
      }
    }
  }
}
