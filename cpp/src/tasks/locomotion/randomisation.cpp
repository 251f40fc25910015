#include "tasks/locomotion/randomisation.h"

#include "control/geometry.h"

namespace abreast::locomotion {
namespace {

using Ranges = LocomotionSettings::Randomisation;
using Range = LocomotionSettings::Range;

bool scales(const Range& factor) { return factor != Range{1, 1}; }
bool is_set(const Range& range) { return range != Range{}; }
double within(Random& random, double most) { return random.uniform(-most, most); }

void draw_bodies(const Ranges& ranges, int base, const ModelData& nominal, Random& random,
                 ModelData& model) {
  double total = 0;
  int trunk = base;  // the heaviest body of those that make up the base
  for (int i = base; i < std::ssize(model.bodies) && model.bodies[i].root == base; ++i) {
    const Body& original = nominal.bodies[i];
    total += original.mass;
    if (original.weld == base && original.mass > nominal.bodies[trunk].mass) trunk = i;
    if (scales(ranges.mass)) model.bodies[i].mass = original.mass * draw(random, ranges.mass);
    if (!scales(ranges.inertia)) continue;
    const double factor = draw(random, ranges.inertia);
    for (int axis = 0; axis < 3; ++axis)
      model.bodies[i].inertia[axis] = original.inertia[axis] * factor;
  }
  const Body& original = nominal.bodies[trunk];
  Body& body = model.bodies[trunk];
  if (is_set(ranges.payload)) {
    const double empty = scales(ranges.mass) ? body.mass : original.mass;
    body.mass = std::max(empty + total * draw(random, ranges.payload), 0.1 * empty);
  }
  for (int axis = 0; ranges.center_of_mass > 0 && axis < 3; ++axis) {
    body.inertial.position[axis] =
        original.inertial.position[axis] + within(random, ranges.center_of_mass);
  }
}

void draw_joints(const Ranges& ranges, const Anatomy& anatomy, const ModelData& nominal,
                 Random& random, ModelData& model) {
  const auto scale = [&](double Dof::* member, const Range& factor) {
    if (!scales(factor)) return;
    for (const int dof : anatomy.joint_dofs)
      model.dofs[dof].*member = nominal.dofs[dof].*member * draw(random, factor);
  };
  scale(&Dof::damping, ranges.damping);
  scale(&Dof::armature, ranges.armature);
  scale(&Dof::frictionloss, ranges.joint_friction);
}

bool changes_motors(const Ranges& ranges) {
  return scales(ranges.stiffness_gain) || scales(ranges.damping_gain) ||
         scales(ranges.motor_strength);
}

void draw_motors(const Ranges& ranges, const ModelData& nominal, Random& random, ModelData& model) {
  for (std::size_t i = 0; i < model.actuators.size(); ++i) {
    const Actuator& original = nominal.actuators[i];
    const double strength = draw(random, ranges.motor_strength);
    const bool servo = original.bias[1] != 0;
    const double stiffness = strength * (servo ? draw(random, ranges.stiffness_gain) : 1);
    model.actuators[i].gain[0] = original.gain[0] * stiffness;
    model.actuators[i].bias[1] = original.bias[1] * stiffness;
    model.actuators[i].bias[2] = original.bias[2] * strength * draw(random, ranges.damping_gain);
  }
}

// Both sides get the coefficient, so that it holds however the model mixes them.
void set_friction(double sliding, const Anatomy& anatomy, ModelData& model) {
  for (ContactPair& pair : model.pairs) {
    const auto [least, most] = std::minmax(anatomy.roles[pair.geom1], anatomy.roles[pair.geom2]);
    if (least != Probe::kScenery || most < 0) continue;
    if (pair.explicit_index >= 0) {
      pair.friction[0] = pair.friction[1] = sliding;
    } else {
      model.geoms[pair.geom1].friction[0] = model.geoms[pair.geom2].friction[0] = sliding;
    }
  }
}

// The highest ground under a robot that reaches this far.
double highest_near(const Ground& ground, double x, double y, double reach) {
  constexpr int kSteps = 4;
  double highest = ground.height(x, y);
  for (int i = -kSteps; i <= kSteps; ++i) {
    for (int j = -kSteps; j <= kSteps; ++j)
      highest = std::max(highest, ground.height(x + reach * i / kSteps, y + reach * j / kSteps));
  }
  return highest;
}

}  // namespace

bool changes_parameters(const Ranges& ranges) {
  return scales(ranges.mass) || scales(ranges.inertia) || is_set(ranges.payload) ||
         scales(ranges.damping) || scales(ranges.armature) || scales(ranges.joint_friction) ||
         changes_motors(ranges) || is_set(ranges.friction) || ranges.center_of_mass > 0 ||
         ranges.gravity > 0;
}

void draw_parameters(const Ranges& ranges, const Anatomy& anatomy, const ModelData& nominal,
                     Random& random, ModelData& model) {
  draw_bodies(ranges, anatomy.base, nominal, random, model);
  draw_joints(ranges, anatomy, nominal, random, model);
  if (changes_motors(ranges)) draw_motors(ranges, nominal, random, model);
  if (is_set(ranges.friction)) set_friction(draw(random, ranges.friction), anatomy, model);
  for (int axis = 0; ranges.gravity > 0 && axis < 3; ++axis)
    model.options.gravity[axis] = nominal.options.gravity[axis] + within(random, ranges.gravity);
}

void draw_start(const LocomotionSettings& settings, const Anatomy& anatomy, const Ground& ground,
                Random& random, std::span<double> qpos, std::span<double> qvel) {
  const LocomotionSettings::Start& start = settings.start;
  std::ranges::copy(anatomy.standing, qpos.begin());
  double* base = &qpos[anatomy.base_qpos];
  base[0] = within(random, start.position);
  base[1] = within(random, start.position);
  base[2] += start.drop + highest_near(ground, base[0], base[1], settings.robot.height);
  const auto about = [&](int axis, double most) {
    const double half = within(random, most) / 2;
    control::Rotation rotation{std::cos(half), 0, 0, 0};
    rotation[1 + axis] = std::sin(half);
    return rotation;
  };
  control::Rotation rotation = about(2, start.yaw);
  for (const int axis : {1, 0}) rotation = control::compose(rotation, about(axis, start.tilt));
  std::ranges::copy(rotation, base + 3);
  for (int axis = 0; axis < 3; ++axis) {
    qvel[anatomy.base_dof + axis] = within(random, start.velocity);
    qvel[anatomy.base_dof + 3 + axis] = within(random, start.angular_velocity);
  }
  for (std::size_t i = 0; i < anatomy.joint_qpos.size(); ++i) {
    const JointControl& joint = settings.control.joints[i];
    qpos[anatomy.joint_qpos[i]] = control::clip(
        joint.default_position + within(random, start.joint_positions), joint.low, joint.high);
    qvel[anatomy.joint_dofs[i]] = within(random, start.joint_velocities);
  }
}

}  // namespace abreast::locomotion
