#include "abreast/model.h"
#include "check.h"
#include "model/description.h"

using namespace abreast;

namespace {

// A pendulum about y, with its mass one metre below the hinge.
ModelData pendulum() {
  Description description;
  description.bodies.resize(2);
  BodySpec& bob = description.bodies[1];
  bob.inertial = {{{0, 0, -1}}, 2, {0.5, 0.5, 0.5}};
  bob.inertial_given = true;
  JointSpec& hinge = bob.joints.emplace_back();
  hinge.name = "pivot";
  hinge.axis = {0, 1, 0};
  return compile(description);
}

}  // namespace

TEST_CASE("inverse weights follow changes of mass and armature") {
  ModelData model = pendulum();
  CHECK_NEAR(model.dofs[0].invweight0, 1 / 2.5, 1e-15);
  model.bodies[1].mass = 3;
  model.dofs[0].armature = 0.5;
  derive_constants(model);
  CHECK_NEAR(model.dofs[0].invweight0, 1 / 4.0, 1e-15);
  CHECK_NEAR(model.bodies[1].invweight0[0], 1 / 12.0, 1e-15);
  CHECK_NEAR(model.bodies[1].invweight0[1], 1 / 12.0, 1e-15);
}

TEST_CASE("a joint that moves no mass is named") {
  ModelData model = pendulum();
  model.bodies[1].mass = 0;
  model.bodies[1].inertia = {};
  CHECK_THROWS_WITH_AS(derive_constants(model), Contains("pivot"), ModelError);
}
