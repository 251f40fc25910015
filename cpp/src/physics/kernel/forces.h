// Every force but the constraints': springs, dampers, actuators, fluid and what the user applies.
#pragma once

#include "physics/kernel/actuators.h"

namespace ABREAST_LANES {

// A cable's tension, and its slope against velocity. The damper's part fades out as it nears the
// spring's pull, or twice that, so the cable never pushes and never jerks as it goes taut.
struct Tension {
  Real force, damping;
};

inline Tension cable_tension(const PlanTendon& cable, Real length, Real velocity) {
  const Real spring = max((length - cable.spring_high) * cable.stiffness, 0);
  const Real damper = velocity * cable.damping;
  const Real most = select(damper > 0, spring + spring, spring);
  const Real fade = select(spring > 0, most / sqrt(square(most) + square(damper)), 0);
  return {spring + damper * fade, fade * fade * fade * cable.damping};
}

// Of its spring and its damper.
ABREAST_INLINE Real passive_tendon_force(const Workspace& w, int index) {
  const PlanTendon& tendon = w.plan->tendons[index];
  const Real length = w.tendon_length[index];
  const Real velocity = w.tendon_velocity[index];
  if (tendon.cable) return -cable_tension(tendon, length, velocity).force;
  const Real slack = clamp(length, tendon.spring_low, tendon.spring_high) - length;
  return slack * tendon.stiffness - velocity * tendon.damping;
}

inline void add_springs_and_dampers(Workspace& w) {
  const Plan& plan = *w.plan;
  for (int i = 0; i < plan.nv; ++i) {
    const PlanLink& link = plan.links[i];
    const LinkParameters<Real>& joint = w.parameters.links[i];
    Real force = w.qfrc_smooth[i] - joint.damping * w.qvel[i];
    if (link.kind < LinkKind::kBall) {
      force -= joint.stiffness * (w.qpos[link.qpos] - link.spring_reference);
    }
    w.qfrc_smooth[i] = force;
  }
  for (const PlanBall& ball : plan.balls) {
    const Real stiffness = w.parameters.links[ball.dof].stiffness;
    if (!any(abs(stiffness) > 0)) continue;
    const Quat turn = conjugate(quat(ball.spring_reference)) * normalized(quat(w.qpos + ball.qpos));
    store(w.qfrc_smooth + ball.dof, vec3(w.qfrc_smooth + ball.dof) - logarithm(turn) * stiffness);
  }
  for (int i = 0; i < plan.tendons.size; ++i) {
    const PlanTendon& tendon = plan.tendons[i];
    w.tendon_length[i] = length_of(w, tendon.sum);
    w.tendon_velocity[i] = rate_of(w, tendon.sum, w.qvel);
    spread(w, tendon.sum, passive_tendon_force(w, i), w.qfrc_smooth);
  }
}

inline void compensate_gravity(Workspace& w) {
  const Plan& plan = *w.plan;
  fill(w.qfrc_gravcomp, plan.nv, 0);
  for (int i = 1; i < plan.bodies.size; ++i) {
    const PlanBody& body = plan.bodies[i];
    if (body.gravcomp.wide == 0) continue;
    const Vec3 lift = vec3(w.parameters.gravity) * -(w.parameters.bodies[i].mass * body.gravcomp);
    add_joint_forces(w, body.frame.link, center_of_mass(w, i), {{}, lift}, w.qfrc_gravcomp);
  }
}

ABREAST_INLINE void load_link(Workspace& w, int link, const Vec3& point, const Wrench& wrench) {
  w.links[link].load = w.links[link].load + carry_back(wrench, point - w.frames[link].position);
}

// A body moving through the fluid. Along and about each principal axis, the resistance is
// (viscous + quadratic) times the speed, where `quadratic` is itself proportional to the speed.
struct Flow {
  Vec3 center;
  Mat3 axes;
  Motion velocity, viscous, quadratic;
};

inline Flow flow_past(const Workspace& w, int body) {
  const PlanFrame& principal = w.plan->bodies[body].principal;
  const DragParameters<Real>& drag = w.parameters.drags[body];
  const Vec3 center = center_of_mass(w, body);
  const Mat3 axes = rotation_of(w, principal);
  const Motion world = velocity_at(w, principal.link, center);
  const Motion local{into(axes, world.angular), into(axes, world.linear - vec3(w.plan->wind))};
  return {center,
          axes,
          local,
          {{drag.viscous_torque, drag.viscous_torque, drag.viscous_torque},
           {drag.viscous_force, drag.viscous_force, drag.viscous_force}},
          {each_times(vec3(drag.quadratic_torque), abs(local.angular)),
           each_times(vec3(drag.quadratic_force), abs(local.linear))}};
}

inline void add_fluid_forces(Workspace& w) {
  for (int body = 1; body < w.plan->bodies.size; ++body) {
    const int link = w.plan->bodies[body].frame.link;
    if (link >= w.plan->nv) continue;
    const Flow flow = flow_past(w, body);
    const Motion resistance = flow.viscous + flow.quadratic;
    load_link(w, link, flow.center,
              -Wrench{flow.axes * each_times(resistance.angular, flow.velocity.angular),
                      flow.axes * each_times(resistance.linear, flow.velocity.linear)});
  }
}

// MuJoCo's xfrc_applied has the force first.
ABREAST_INLINE Wrench applied_wrench(const Workspace& w, int body) {
  return {vec3(w.xfrc_applied + 6 * body + 3), vec3(w.xfrc_applied + 6 * body)};
}

inline void add_applied_wrenches(Workspace& w) {
  for (int body = 1; body < w.plan->bodies.size; ++body) {
    const int link = w.plan->bodies[body].frame.link;
    if (link < w.plan->nv) load_link(w, link, center_of_mass(w, body), applied_wrench(w, body));
  }
}

// Sets qfrc_smooth, and adds to the links' loads.
inline void compute_forces(Workspace& w) {
  const Plan& plan = *w.plan;
  measure_transmissions(w);
  if (plan.gravcomp) compensate_gravity(w);
  if (!w.motors_only || !w.actuated) actuate(w);
  w.actuated = true;
  for (int i = 0; i < plan.nv; ++i) {
    Real force = w.qfrc_actuator[i];
    if (plan.gravcomp) force += w.qfrc_gravcomp[i];
    if (w.has_qfrc_applied) force += w.qfrc_applied[i];
    w.qfrc_smooth[i] = force;
  }
  add_springs_and_dampers(w);
  if (plan.fluid) add_fluid_forces(w);
  if (w.has_xfrc_applied) add_applied_wrenches(w);
}

}  // namespace ABREAST_LANES
