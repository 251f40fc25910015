#include "physics/plan/folding.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "physics/plan/parameters.h"

namespace abreast {
namespace {

// The row and column of each entry of a symmetric matrix, in the kernel's order.
constexpr int kEntries[6][2] = {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}};

BodyParameters<double> fold_body(const Body& body, const PlanBody& planned, const double* shift) {
  BodyParameters<double> folded{body.mass, {}, {}, body.invweight0[0]};
  for (int i = 0; i < 3; ++i) folded.center[i] = planned.frame.position[i].wide + shift[i];
  for (int axis = 0; axis < 3; ++axis) {
    const Constant* principal = planned.principal.rotation + 3 * axis;
    for (int i = 0; i < 3; ++i) {
      folded.center[i] += planned.frame.rotation[3 * axis + i].wide * body.inertial.position[axis];
    }
    for (int i = 0; i < 6; ++i) {
      folded.inertia[i] +=
          body.inertia[axis] * principal[kEntries[i][0]].wide * principal[kEntries[i][1]].wide;
    }
  }
  return folded;
}

// By the parallel-axis theorem.
void add_to_link(const BodyParameters<double>& body, LinkParameters<double>& link) {
  const double* c = body.center;
  const double squared = c[0] * c[0] + c[1] * c[1] + c[2] * c[2];
  link.mass += body.mass;
  for (int i = 0; i < 3; ++i) link.moment[i] += body.mass * c[i];
  for (int i = 0; i < 6; ++i) {
    const auto [row, column] = kEntries[i];
    link.inertia[i] += body.inertia[i] + body.mass * ((i < 3 ? squared : 0) - c[row] * c[column]);
  }
}

// The body counts as the box that has its mass and inertia.
DragParameters<double> fold_drag(const Body& body, const Options& options) {
  constexpr double kTiny = 1e-15;
  DragParameters<double> drag{};
  if (body.mass < kTiny) return drag;
  const Vector3& inertia = body.inertia;
  Vector3 half{};
  for (int i = 0; i < 3; ++i) {
    const double excess = inertia[(i + 1) % 3] + inertia[(i + 2) % 3] - inertia[i];
    half[i] = std::sqrt(1.5 * std::max(kTiny, excess) / body.mass);
  }
  for (int i = 0; i < 3; ++i) {
    const double a = half[(i + 1) % 3];
    const double b = half[(i + 2) % 3];
    drag.quadratic_force[i] = 2 * options.density * a * b;
    drag.quadratic_torque[i] = options.density * half[i] * (std::pow(a, 4) + std::pow(b, 4)) / 2;
  }
  const double radius = (half[0] + half[1] + half[2]) / 3;
  drag.viscous_force = 6 * std::numbers::pi * options.viscosity * radius;
  drag.viscous_torque = 8 * std::numbers::pi * options.viscosity * std::pow(radius, 3);
  return drag;
}

// The muscle's `range` of fibre lengths spans the actuator's range of lengths.
MuscleCurve<double> fold_muscle(const Actuator& actuator,
                                const std::optional<MuscleNumbers>& numbers) {
  constexpr double kTiny = 1e-15;
  if (!numbers) return {};
  const auto [low, high, force, scale, lmin, lmax, vmax, fpmax, fvmax] = *numbers;
  const auto [least, most] = actuator.length_range;
  const double optimal = std::max(kTiny, (most - least) / std::max(kTiny, high - low));
  return {force < 0 ? scale / std::max(kTiny, actuator.acc0) : force,
          low - least / optimal,
          1 / optimal,
          1 / std::max(kTiny, optimal * vmax),
          lmin,
          lmax,
          fpmax,
          fvmax};
}

EqualityParameters<double> fold_equality(const ModelData& model, const Equality& equality) {
  EqualityParameters<double> folded{};
  for (int side = 0; side < 2; ++side) {
    const int object = side == 0 ? equality.object1 : equality.object2;
    if (object < 0) continue;
    if (equality.type == EqualityType::kJoint) {
      folded.invweight += model.dofs[model.joints[object].dof_address].invweight0;
      folded.rest[side] = model.qpos0[model.joints[object].qpos_address];
    } else if (equality.type == EqualityType::kTendon) {
      folded.invweight += model.tendons[object].invweight0;
      folded.rest[side] = model.tendons[object].length0;
    } else {
      folded.invweight += model.bodies[object].invweight0[0];
      folded.angular_invweight += model.bodies[object].invweight0[1];
    }
  }
  return folded;
}

void fold_links(const ModelData& model, const Plan& plan, const Parameters<double>& out) {
  const Flags& flags = model.options.flags;
  for (int i = 0; i < plan.nv; ++i) {
    const Dof& dof = model.dofs[i];
    out.links[i] = {0,
                    {},
                    {},
                    dof.armature,
                    flags.damper ? dof.damping : 0,
                    flags.spring ? model.joints[dof.joint].stiffness : 0,
                    dof.frictionloss,
                    dof.invweight0};
  }
  for (int i = 0; i < plan.bodies.size; ++i) {
    out.bodies[i] = fold_body(model.bodies[i], plan.bodies[i], out.body_shifts[i].offset);
    if (const int link = plan.bodies[i].frame.link; link < plan.nv) {
      add_to_link(out.bodies[i], out.links[link]);
    }
    if (plan.fluid) out.drags[i] = fold_drag(model.bodies[i], model.options);
  }
}

}  // namespace

int explicit_pair_count(const ModelData& model) {
  int count = 0;
  for (const ContactPair& pair : model.pairs) count = std::max(count, pair.explicit_index + 1);
  return count;
}

ParameterLayout lay_out_parameters(const ModelData& model, const Plan& plan) {
  ParameterLayout layout;
  layout.size = 3;
  const auto section = [&](std::size_t count, std::size_t bytes) {
    const int start = layout.size;
    layout.size += static_cast<int>(count * bytes / sizeof(double));
    return start;
  };
  layout.links = section(plan.nv, sizeof(LinkParameters<double>));
  layout.bodies = section(model.bodies.size(), sizeof(BodyParameters<double>));
  layout.drags = section(plan.fluid ? model.bodies.size() : 0, sizeof(DragParameters<double>));
  layout.actuators = section(plan.nu, sizeof(ActuatorParameters<double>));
  layout.frictions =
      section(model.geoms.size() + explicit_pair_count(model), sizeof(FrictionParameters<double>));
  layout.tendons = section(model.tendons.size(), sizeof(double));
  layout.equalities = section(model.equalities.size(), sizeof(EqualityParameters<double>));
  layout.muscles = section(plan.muscles, sizeof(MuscleParameters<double>));
  layout.geoms = section(model.geoms.size(), sizeof(GeomParameters<double>));
  layout.link_shifts = section(plan.nv, sizeof(LinkShift<double>));
  layout.body_shifts = section(model.bodies.size(), sizeof(FrameShift<double>));
  layout.tie_shifts = section(model.equalities.size(), sizeof(TieShift<double>));
  return layout;
}

void fold_parameters(const ModelData& model, const Plan& plan, double* numbers) {
  const Parameters<double> out = view_parameters(plan.parameters, numbers);
  for (int i = 0; i < 3; ++i)
    out.gravity[i] = model.options.flags.gravity ? model.options.gravity[i] : 0;
  fold_links(model, plan, out);
  for (int i = 0; i < plan.nu; ++i) {
    const Actuator& actuator = model.actuators[i];
    const auto& [gain, bias] = std::tie(actuator.gain, actuator.bias);
    out.actuators[i] = {{gain[0], gain[1], gain[2]},
                        {bias[0], bias[1], bias[2]},
                        actuator.force_range.low,
                        actuator.force_range.high};
    if (!plan.actuators[i].enabled) out.actuators[i] = {};
    if (const int muscle = plan.actuators[i].muscle; muscle >= 0) {
      out.muscles[muscle] = {fold_muscle(actuator, actuator.muscle_gain),
                             fold_muscle(actuator, actuator.muscle_bias)};
    }
  }
  FrictionParameters<double>* friction = out.frictions;
  for (const Geom& geom : model.geoms) {
    const auto [sliding, spinning, rolling] = geom.friction;
    *friction++ = {{sliding, sliding, spinning, rolling, rolling}};
  }
  for (const ContactPair& pair : model.pairs) {
    if (pair.explicit_index < 0) continue;
    std::ranges::copy(pair.friction, friction[pair.explicit_index].coefficient);
  }
  for (int i = 0; i < plan.tendons.size; ++i)
    out.tendon_invweights[i] = model.tendons[i].invweight0;
  for (std::size_t i = 0; i < model.equalities.size(); ++i) {
    out.equalities[i] = fold_equality(model, model.equalities[i]);
  }
}

}  // namespace abreast
