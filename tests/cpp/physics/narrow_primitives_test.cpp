#include "physics/narrow_scene.h"

using namespace abreast;
using namespace abreast::test;

namespace {

constexpr Vec3 kLying{0, kPi / 2, 0};  // turns z onto x

}  // namespace

TEST_CASE("sphere meets the wall cap and rim of a cylinder") {
  const Pair pair(sphere(0.1), cylinder(0.2, 0.3));
  CHECK(are(pair.contacts(at({0, 0.29, 0.1}), at({})), 1, -0.01, {0, -1, 0}));
  CHECK(are(pair.contacts(at({0.1, 0, 0.39}), at({})), 1, -0.01, -kUp));
  const auto rim = pair.contacts(at({0.23, 0, -0.34}), at({}));
  CHECK(are(rim, 1, -0.05, {-0.6, 0, 0.8}));
  CHECK(one_is_at(rim, {0.185, 0, -0.28}));
  CHECK(pair.contacts(at({0.28, 0, 0.38}), at({})).empty());
}

TEST_CASE("sphere inside leaves by the nearest surface") {
  const Pair in_cylinder(sphere(0.1), cylinder(0.2, 0.3));
  CHECK(are(in_cylinder.contacts(at({0.15, 0, 0}), at({})), 1, -0.15, {-1, 0, 0}));
  CHECK(are(in_cylinder.contacts(at({0, 0, -0.25}), at({})), 1, -0.15, kUp));
  const Pair in_box(sphere(0.1), box(0.2, 0.3, 0.4));
  CHECK(are(in_box.contacts(at({0.1, -0.25, 0}), at({})), 1, -0.15, {0, 1, 0}));
}

TEST_CASE("sphere meets the corner of a box within the margin") {
  const Pair pair(sphere(0.02), box(0.2, 0.3, 0.4));
  const Placement place = at({0.21, 0.32, 0.42});
  CHECK(pair.contacts(place, at({}), 0.009).empty());
  CHECK(are(pair.contacts(place, at({}), 0.011), 1, 0.01, Vec3{-1, -2, -2} / 3));
}

TEST_CASE("capsule lying on a box rests on both ends") {
  const auto contacts =
      Pair(capsule(0.02, 0.1), box(0.2, 0.2, 0.1)).contacts(at({0, 0, 0.119}, kLying), at({}));
  CHECK(are(contacts, 2, -0.001, -kUp));
  CHECK(one_is_at(contacts, {-0.1, 0, 0.0995}));
  CHECK(one_is_at(contacts, {0.1, 0, 0.0995}));
}

TEST_CASE("capsule over the edge of a box rests on the edge") {
  const Pair pair(capsule(0.02, 0.5), box(0.2, 0.2, 0.1));
  for (const double side : {-1.0, 1.0}) {
    const auto overhanging = pair.contacts(at({0.4 * side, 0, 0.119}, kLying), at({}));
    CHECK(are(overhanging, 2, -0.001, -kUp));
    CHECK(one_is_at(overhanging, {-0.1 * side, 0, 0.0995}));
    CHECK(one_is_at(overhanging, {0.2 * side, 0, 0.0995}));
  }
  const auto bridging = pair.contacts(at({0, 0, 0.119}, kLying), at({}));
  CHECK(one_is_at(bridging, {-0.2, 0, 0.0995}));
  CHECK(one_is_at(bridging, {0.2, 0, 0.0995}));
}

TEST_CASE("capsule through a box leaves by the nearest face") {
  const auto contacts =
      Pair(capsule(0.02, 0.5), box(0.2, 0.2, 0.1)).contacts(at({0, 0, 0.06}, kLying), at({}));
  CHECK(are(contacts, 2, -0.06, -kUp));
}

TEST_CASE("equal boxes stack on four corners") {
  const auto contacts = Pair(box(0.2, 0.2, 0.1), box(0.2, 0.2, 0.1)).contacts(at({0, 0, 0.199}));
  CHECK(are(contacts, 4, -0.001, kUp));
  for (const double x : {-0.2, 0.2}) {
    for (const double y : {-0.2, 0.2}) CHECK(one_is_at(contacts, {x, y, 0.0995}));
  }
}

TEST_CASE("twisted boxes stack on an octagon") {
  const Pair pair(box(0.2, 0.2, 0.1), box(0.2, 0.2, 0.1));
  const auto contacts = pair.contacts(at({0, 0, 0.199}, kUp * (kPi / 4)));
  CHECK(are(contacts, 8, -0.001, kUp));
  CHECK(one_is_at(contacts, {0.2, 0.2 * std::tan(kPi / 8), 0.0995}));
}

TEST_CASE("crossed edges of boxes touch at one point") {
  const double ridge = 0.1 * std::sqrt(2.0);
  const auto contacts =
      Pair(box(0.3, 0.1, 0.1), box(0.1, 0.3, 0.1))
          .contacts(at({}, {kPi / 4, 0, 0}), at({0.05, 0, 2 * ridge - 0.002}, {0, kPi / 4, 0}));
  CHECK(are(contacts, 1, -0.002, kUp));
  CHECK(one_is_at(contacts, {0.05, 0, ridge - 0.001}));
}

TEST_CASE("box sunk past a thin plate is still held") {
  const auto contacts = Pair(box(1, 1, 0.001), box(0.1, 0.1, 0.1)).contacts(at({0, 0, 0.05}));
  CHECK(are(contacts, 4, -0.051, kUp));
}

TEST_CASE("mesh stands on a plane on corners of its lowest face") {
  const Pair pair({GeomType::kPlane}, barrel(12, 2, 0.1, 0.05));
  CHECK(are(pair.contacts(at({0, 0, 0.049})), 4, -0.001, kUp));
  CHECK(are(pair.contacts(at({0, 0, 0.051}), 0.002), 4, 0.001, kUp));
  CHECK(pair.contacts(at({0, 0, 0.051})).empty());
  const double reach = 0.1 * std::sin(0.5) + 0.05 * std::cos(0.5);
  CHECK(are(pair.contacts(at({0, 0, reach - 0.001}, {0, 0.5, 0})), 1, -0.001, kUp));
}
