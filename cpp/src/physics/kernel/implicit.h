// Takes velocity-dependent forces at the end of the step. With D their slope against velocity,
// qacc becomes qacc - (M + h D)^-1 h D qacc: one more articulated-body solve.
#pragma once

#include "physics/kernel/coupling.h"
#include "physics/kernel/forces.h"

namespace ABREAST_LANES {

// Adds a damper of coefficient `damping` along a sum of joints. One that spans two branches stays
// explicit, as in MuJoCo.
inline void add_damper(Workspace& w, const PlanSum& sum, Real damping) {
  if (!sum.one_branch || !any(abs(damping) > 0)) return;
  Real weight = damping * w.plan->timestep;
  if (sum.terms.size == 1) {
    for_each_moment(w, sum,
                    [&](int dof, Real moment) { w.diagonal[dof] += weight * square(moment); });
  } else {
    weight = max(weight, 0);
    spread(w, sum, sqrt(weight), open_update(w));
  }
  spread(w, sum, -(weight * rate_of(w, sum, w.mean_qacc)), w.joint_force);
}

inline void add_tendon_dampers(Workspace& w) {
  for (int i = 0; i < w.plan->tendons.size; ++i) {
    const PlanTendon& tendon = w.plan->tendons[i];
    add_damper(w, tendon.sum,
               tendon.cable
                   ? cable_tension(tendon, w.tendon_length[i], w.tendon_velocity[i]).damping
                   : Real(tendon.damping));
  }
}

ABREAST_INLINE Mask at_either_end(Real value, Real low, Real high) {
  return (value <= low) | (value >= high);
}

// A saturated actuator no longer responds to velocity.
inline void add_actuator_dampers(Workspace& w) {
  const Plan& plan = *w.plan;
  Real* free_joint = w.joint_scratch;
  fill(free_joint, plan.nv, 1);
  for (const PlanJointDrive& drive : plan.drives) {
    if (!drive.force.limited) continue;
    free_joint[drive.dof] =
        select(at_either_end(w.qfrc_actuator[drive.dof], drive.force.low, drive.force.high), 0, 1);
  }
  for (int i = 0; i < plan.nu; ++i) {
    const PlanActuator& actuator = plan.actuators[i];
    const ActuatorParameters<Real>& law = w.parameters.actuators[i];
    Mask saturated = at_either_end(w.actuator_force[i], law.low, law.high);
    if (actuator.tendon >= 0 && plan.limits_tendon_drives) {
      const PlanRange& range = plan.tendons[actuator.tendon].actuator_force;
      saturated |= at_either_end(w.tendon_drive[actuator.tendon], range.low, range.high);
    }
    Mask has_free_joint{};
    for (const PlanTerm& term : actuator.sum.terms) has_free_joint |= free_joint[term.dof] > 0;
    saturated |= ~has_free_joint;
    Real damping = -(law.bias[2] + law.gain[2] * w.inputs[i]);
    if (actuator.muscle >= 0) {
      damping += w.inputs[i] * muscle_damping(w.parameters.muscles[actuator.muscle].gain,
                                              length_of(w, actuator.sum),
                                              rate_of(w, actuator.sum, w.qvel));
    }
    add_damper(w, actuator.sum, select(saturated, 0, damping));
  }
}

inline void add_fluid_dampers(Workspace& w) {
  for (int body = 1; body < w.plan->bodies.size; ++body) {
    const int link = w.plan->bodies[body].frame.link;
    if (link >= w.plan->nv) continue;
    const Flow flow = flow_past(w, body);
    const Motion slope = flow.viscous + flow.quadratic + flow.quadratic;
    const Vec3 lever = flow.center - w.frames[link].position;
    Articulated& term = w.link_terms[link];
    if (!w.has_link_term[link]) term = {};
    w.has_link_term[link] = true;
    const Vec3 axes[] = {flow.axes.x, flow.axes.y, flow.axes.z};
    Real damping[6];
    store(damping, slope.angular);
    store(damping + 3, slope.linear);
    for (int i = 0; i < 6; ++i) {
      const Wrench row = i < 3 ? Wrench{axes[i], {}} : carry_back(Wrench{{}, axes[i - 3]}, lever);
      const Wrench weighted = row * (damping[i] * w.plan->timestep);
      add_outer(term, row, weighted);
      term.load = add_scaled(term.load, weighted, -dot(row, w.links[link].acceleration));
    }
  }
}

// Dampers along several of a lone body's joints are updates, which the factors leave out. This
// changes the body's six net forces for them.
inline void couple_lone_body(const Workspace& w, int first, Real* net_forces) {
  if (w.update_count == 0) return;
  Real matrix[triangle(6, 0)];
  fill(matrix, triangle(6, 0), 0);
  Mask coupled{};
  for (int update = 0; update < w.update_count; ++update) {
    const Real* row = update_row(w, update) + first;
    coupled |= dot(row, row, 6) > 0;
    for (int i = 0; i < 6; ++i) add_scaled(matrix + triangle(i, 0), row, row[i], i + 1);
  }
  if (!any(coupled)) return;
  Real solution[6];
  for (int i = 0; i < 6; ++i) {
    matrix[triangle(i, i)] += 1 / w.links[first + i].inverse_mass;
    solution[i] = net_forces[i];
  }
  solve_symmetric(matrix, solution, 6);
  for (int i = 0; i < 6; ++i)
    net_forces[i] = select(coupled, solution[i] / w.links[first + i].inverse_mass, net_forces[i]);
}

// A lone free body also takes its gyroscopic forces at the end of the step. Their slope G is not
// symmetric, but acts on the three spins alone: with A the matrix just factorised, the change in
// qacc is -A^-1 h G spin, where (1 + A^-1 h G) spin = the angular part of qacc so far.
inline void add_gyroscopic_slope(Workspace& w, int first) {
  const int carrier = first + 5;
  const LinkDynamics& body = w.links[carrier];
  const Vec3& spin = w.frames[carrier].velocity.angular;
  Real response[3][6];
  for (int k = 0; k < 3; ++k) {
    const Vec3& axis = w.links[first + 3 + k].axis;
    const Vec3 torque = add_cross(cross(axis, body.inertia * spin), spin, body.inertia * axis);
    const Vec3 force =
        add_cross(cross(axis, cross(spin, body.moment)), spin, cross(axis, body.moment));
    Wrench load = Wrench{torque, force} * w.plan->timestep;
    for (int i = 5; i >= 0; --i) {
      const LinkDynamics& link = w.links[first + i];
      response[k][i] = dot(link.axis, i < 3 ? load.force : load.torque);
      load = add_scaled(load, link.gain, -response[k][i]);
    }
    couple_lone_body(w, first, response[k]);
    Motion acceleration{};
    for (int i = 0; i < 6; ++i) {
      const LinkDynamics& link = w.links[first + i];
      response[k][i] = response[k][i] * link.inverse_mass - dot(link.gain, acceleration);
      (i < 3 ? acceleration.linear : acceleration.angular) += link.axis * response[k][i];
    }
  }
  const Mat3 unit = identity();
  const Mat3 m{unit.x + vec3(response[0] + 3), unit.y + vec3(response[1] + 3),
               unit.z + vec3(response[2] + 3)};
  const Mat3 adjugate{cross(m.y, m.z), cross(m.z, m.x), cross(m.x, m.y)};
  Real spin_rate[3];
  store(spin_rate, into(adjugate, vec3(w.mean_qacc + first + 3)) * (1 / dot(m.x, adjugate.x)));
  for (int k = 0; k < 3; ++k) add_scaled(w.mean_qacc + first, response[k], -spin_rate[k], 6);
}

// Works on mean_qacc, and overwrites qacc and the links' accelerations.
inline void damp_implicitly(Workspace& w) {
  const Plan& plan = *w.plan;
  const bool fast = plan.integrator == Integrator::kImplicitFast;
  mark_all_stale(w);
  clear_system(w);
  Mask damped{};
  for (int i = 0; i < plan.nv; ++i) {
    const Real weight = w.parameters.links[i].damping * plan.timestep;
    w.diagonal[i] += weight;
    w.joint_force[i] = -(weight * w.mean_qacc[i]);
    damped |= weight > 0;
  }
  if (!fast && !any(damped)) return;
  if (fast) {
    add_tendon_dampers(w);
    add_actuator_dampers(w);
    if (plan.fluid) add_fluid_dampers(w);
  }
  solve_system(w, false, ~Mask{}, Mask{});
  for (int i = 0; i < plan.nv; ++i) w.mean_qacc[i] += w.qacc[i];
  if (fast) {
    for (const int first : plan.lone_bodies) add_gyroscopic_slope(w, first);
  }
}

}  // namespace ABREAST_LANES
