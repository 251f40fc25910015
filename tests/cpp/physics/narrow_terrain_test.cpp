#include "physics/narrow_scene.h"

using namespace abreast;
using namespace abreast::test;

namespace {

Solid flat() {
  return terrain([](double, double) { return 0.5; });
}

}  // namespace

TEST_CASE("sphere on flat ground has one contact even over seams") {
  const Pair pair(flat(), sphere(0.1));
  for (int column = -16; column <= 16; ++column) {
    for (int row = -16; row <= 16; ++row) {
      const auto contacts = pair.contacts(at({column / 128.0, row / 128.0, 0.595}));
      CHECK(are(contacts, 1, -0.005, kUp));
      CHECK(one_is_at(contacts, {column / 128.0, row / 128.0, 0.4975}));
    }
  }
}

TEST_CASE("seams of flat ground never push sideways") {
  for (const Solid& solid : {capsule(0.05, 0.2), ellipsoid(0.05, 0.1, 0.2), cylinder(0.05, 0.2),
                             box(0.05, 0.1, 0.2), barrel(8, 2, 0.05, 0.2)}) {
    const Pair pair(flat(), solid);
    for (int step = 0; step < 64; ++step) {
      const auto contacts = pair.contacts(at({step / 256.0, step / 400.0, 0.548}, {0, kPi / 2, 0}));
      CHECK_FALSE(contacts.empty());
      double deepest = 0;
      for (const Contact& contact : contacts) {
        CHECK(near(contact.normal, kUp, 0.005));
        deepest = std::min(deepest, contact.distance);
      }
      CHECK_NEAR(deepest, -0.002, 1e-6);
    }
  }
}

TEST_CASE("box on flat ground is held at its corners") {
  const auto contacts = Pair(flat(), box(0.1, 0.05, 0.02)).contacts(at({0.01, 0.02, 0.519}));
  CHECK(are(contacts, contacts.size(), -0.001, kUp));
  for (const double x : {-0.09, 0.11}) {
    for (const double y : {-0.03, 0.07}) CHECK(one_is_at(contacts, {x, y, 0.4995}));
  }
}

TEST_CASE("sphere on a slope is pushed along its normal") {
  const Pair pair(terrain([](double x, double y) { return 0.5 + x / 4 - y / 8; }), sphere(0.1));
  const Vec3 normal = normalized(Vec3{-0.25, 0.125, 1});
  const Vec3 ground{0.3, 0.2, 0.55};
  CHECK(are(pair.contacts(at(ground + normal * 0.099)), 1, -0.001, normal));
  CHECK(are(pair.contacts(at(ground + normal * 0.101), 0.002), 1, 0.001, normal));
  CHECK(pair.contacts(at(ground + normal * 0.101)).empty());
}

TEST_CASE("rounded heights of a ramp make no ridges") {
  const Pair pair(terrain([](double x, double y) { return 0.5 + 0.37 * x + 0.11 * y; }),
                  sphere(0.1));
  const Vec3 normal = normalized(Vec3{-0.37, -0.11, 1});
  for (int step = -100; step <= 100; ++step) {
    const Vec3 ground = Vec3{0, 0, 0.5} + Vec3{1, 0.7, 0.447} * (step / 150.0);
    CHECK(are(pair.contacts(at(ground + normal * 0.095)), 1, -0.005, normal, 0.005));
  }
}

TEST_CASE("sphere touches a ridge once and a valley twice") {
  const Pair ridge(terrain([](double x, double) { return 0.75 * (1 - std::abs(x)); }), sphere(0.1));
  CHECK(are(ridge.contacts(at({0, 0.06, 0.849})), 1, -0.001, kUp));
  const Pair valley(terrain([](double x, double) { return 0.75 * std::abs(x); }), sphere(0.05));
  const auto contacts = valley.contacts(at({0, 0.07, 0.049 / 0.8}));
  CHECK(contacts.size() == 2);
  for (const Contact& contact : contacts) {
    CHECK(are({contact}, 1, -0.001, {-0.6 * narrow::sign(contact.position.x), 0, 0.8}));
  }
}

TEST_CASE("buried sphere is pushed up") {
  const auto contacts = Pair(flat(), sphere(0.02)).contacts(at({0.09, 0.03, 0.4}));
  CHECK(are(contacts, 1, -0.12, kUp));
}

TEST_CASE("border and underside are solid") {
  const Pair pair(flat(), sphere(0.1));
  CHECK(are(pair.contacts(at({1.099, 0.06, 0.2})), 1, -0.001, {1, 0, 0}));
  CHECK(are(pair.contacts(at({0.09, 0.03, -0.599})), 1, -0.001, -kUp));
  CHECK(pair.contacts(at({1.101, 0.06, 0.2})).empty());
}

TEST_CASE("field may be moved and turned") {
  const Placement field = at({3, -2, 1}, {0.3, 0.2, 1});
  const auto contacts =
      Pair(flat(), sphere(0.1)).contacts(field, at(field.to_outer({0.3, 0.1, 0.599})));
  CHECK(are(contacts, 1, -0.001, field.axes[2]));
  CHECK(one_is_at(contacts, field.to_outer({0.3, 0.1, 0.4995})));
}

TEST_CASE("contacts stop at the limit") {
  const auto contacts = Pair(flat(), box(0.9, 0.9, 0.1)).contacts(at({0, 0, 0.599}));
  CHECK(are(contacts, kMaxPairContacts, -0.001, kUp));
}

TEST_CASE("box has the contacts of the same shape given as a mesh") {
  const Solid rough =
      terrain([](double x, double y) { return 0.5 + 0.01 * std::sin(90 * x * y + 40 * x); });
  const double half = 0.1 / std::sqrt(2.0);
  const Pair as_box(rough, box(half, half, 0.02), false);
  const Pair as_mesh(rough, barrel(4, 2, 0.1, 0.02), false);
  const Placement twist = at({}, kUp * (kPi / 4));
  int touching = 0;
  for (int step = 1; step <= 300; ++step) {
    const Vec3 wobble{std::sin(step), std::sin(2.3 * step), std::sin(3.7 * step)};
    const Placement place = at({wobble.x / 2, wobble.y / 2, 0.526}, wobble / 10);
    const auto expected = as_mesh.contacts(
        {place.origin, {place.turn(twist.axes[0]), place.turn(twist.axes[1]), place.axes[2]}});
    const auto contacts = as_box.contacts(place);
    touching += contacts.empty() ? 0 : 1;
    // The two differ in bounding radius, and so in which near neighbours they merge.
    for (const Contact& contact : contacts) {
      CHECK(std::ranges::any_of(expected, [&](const Contact& other) {
        return near(other.position, contact.position, 2e-4) &&
               std::abs(other.distance - contact.distance) < 3e-5;
      }));
    }
    CHECK(contacts.empty() == expected.empty());
  }
  CHECK(touching > 100);
}
