#include "physics/narrow_scene.h"

using namespace abreast;
using namespace abreast::test;

namespace {

constexpr Vec3 kLying{0, kPi / 2, 0};  // turns z onto x

}  // namespace

TEST(sphere_meets_the_wall_cap_and_rim_of_a_cylinder) {
  const Pair pair(sphere(0.1), cylinder(0.2, 0.3));
  CHECK(are(pair.contacts(at({0, 0.29, 0.1}), at({})), 1, -0.01, {0, -1, 0}));
  CHECK(are(pair.contacts(at({0.1, 0, 0.39}), at({})), 1, -0.01, -kUp));
  const auto rim = pair.contacts(at({0.23, 0, -0.34}), at({}));
  CHECK(are(rim, 1, -0.05, {-0.6, 0, 0.8}));
  CHECK(one_is_at(rim, {0.185, 0, -0.28}));
  CHECK(pair.contacts(at({0.28, 0, 0.38}), at({})).empty());
}

TEST(sphere_inside_leaves_by_the_nearest_surface) {
  const Pair in_cylinder(sphere(0.1), cylinder(0.2, 0.3));
  CHECK(are(in_cylinder.contacts(at({0.15, 0, 0}), at({})), 1, -0.15, {-1, 0, 0}));
  CHECK(are(in_cylinder.contacts(at({0, 0, -0.25}), at({})), 1, -0.15, kUp));
  const Pair in_box(sphere(0.1), box(0.2, 0.3, 0.4));
  CHECK(are(in_box.contacts(at({0.1, -0.25, 0}), at({})), 1, -0.15, {0, 1, 0}));
}

TEST(sphere_meets_the_corner_of_a_box_within_the_margin) {
  const Pair pair(sphere(0.02), box(0.2, 0.3, 0.4));
  const Placement place = at({0.21, 0.32, 0.42});
  CHECK(pair.contacts(place, at({}), 0.009).empty());
  CHECK(are(pair.contacts(place, at({}), 0.011), 1, 0.01, Vec3{-1, -2, -2} / 3));
}

TEST(capsule_lying_on_a_box_rests_on_both_ends) {
  const auto contacts =
      Pair(capsule(0.02, 0.1), box(0.2, 0.2, 0.1)).contacts(at({0, 0, 0.119}, kLying), at({}));
  CHECK(are(contacts, 2, -0.001, -kUp));
  CHECK(one_is_at(contacts, {-0.1, 0, 0.0995}) && one_is_at(contacts, {0.1, 0, 0.0995}));
}

TEST(capsule_over_the_edge_of_a_box_rests_on_the_edge) {
  const Pair pair(capsule(0.02, 0.5), box(0.2, 0.2, 0.1));
  for (const double side : {-1.0, 1.0}) {
    const auto overhanging = pair.contacts(at({0.4 * side, 0, 0.119}, kLying), at({}));
    CHECK(are(overhanging, 2, -0.001, -kUp));
    CHECK(one_is_at(overhanging, {-0.1 * side, 0, 0.0995}));
    CHECK(one_is_at(overhanging, {0.2 * side, 0, 0.0995}));
  }
  const auto bridging = pair.contacts(at({0, 0, 0.119}, kLying), at({}));
  CHECK(one_is_at(bridging, {-0.2, 0, 0.0995}) && one_is_at(bridging, {0.2, 0, 0.0995}));
}

TEST(capsule_through_a_box_leaves_by_the_nearest_face) {
  const auto contacts =
      Pair(capsule(0.02, 0.5), box(0.2, 0.2, 0.1)).contacts(at({0, 0, 0.06}, kLying), at({}));
  CHECK(are(contacts, 2, -0.06, -kUp));
}

TEST(equal_boxes_stack_on_four_corners) {
  const auto contacts = Pair(box(0.2, 0.2, 0.1), box(0.2, 0.2, 0.1)).contacts(at({0, 0, 0.199}));
  CHECK(are(contacts, 4, -0.001, kUp));
  for (const double x : {-0.2, 0.2}) {
    for (const double y : {-0.2, 0.2}) CHECK(one_is_at(contacts, {x, y, 0.0995}));
  }
}

TEST(twisted_boxes_stack_on_an_octagon) {
  const Pair pair(box(0.2, 0.2, 0.1), box(0.2, 0.2, 0.1));
  const auto contacts = pair.contacts(at({0, 0, 0.199}, kUp * (kPi / 4)));
  CHECK(are(contacts, 8, -0.001, kUp));
  CHECK(one_is_at(contacts, {0.2, 0.2 * std::tan(kPi / 8), 0.0995}));
}

TEST(crossed_edges_of_boxes_touch_at_one_point) {
  const double ridge = 0.1 * std::sqrt(2.0);
  const auto contacts =
      Pair(box(0.3, 0.1, 0.1), box(0.1, 0.3, 0.1))
          .contacts(at({}, {kPi / 4, 0, 0}), at({0.05, 0, 2 * ridge - 0.002}, {0, kPi / 4, 0}));
  CHECK(are(contacts, 1, -0.002, kUp));
  CHECK(one_is_at(contacts, {0.05, 0, ridge - 0.001}));
}

TEST(box_sunk_past_a_thin_plate_is_still_held) {
  const auto contacts = Pair(box(1, 1, 0.001), box(0.1, 0.1, 0.1)).contacts(at({0, 0, 0.05}));
  CHECK(are(contacts, 4, -0.051, kUp));
}

TEST(mesh_stands_on_a_plane_on_corners_of_its_lowest_face) {
  const Pair pair({GeomType::kPlane}, barrel(12, 2, 0.1, 0.05));
  CHECK(are(pair.contacts(at({0, 0, 0.049})), 4, -0.001, kUp));
  CHECK(are(pair.contacts(at({0, 0, 0.051}), 0.002), 4, 0.001, kUp));
  CHECK(pair.contacts(at({0, 0, 0.051})).empty());
  const double reach = 0.1 * std::sin(0.5) + 0.05 * std::cos(0.5);
  CHECK(are(pair.contacts(at({0, 0, reach - 0.001}, {0, 0.5, 0})), 1, -0.001, kUp));
}
