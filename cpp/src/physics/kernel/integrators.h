// One time step: semi-implicit Euler, implicitfast, or fourth-order Runge-Kutta.
#pragma once

#include "physics/kernel/collision.h"
#include "physics/kernel/equalities.h"
#include "physics/kernel/implicit.h"
#include "physics/kernel/noslip.h"
#include "physics/kernel/readouts.h"
#include "physics/kernel/solver.h"

namespace ABREAST_LANES {

// The forward dynamics, after move_links and compute_forces.
inline void constrain(Workspace& w) {
  find_contact_points(w);
  w.joint_row_count = w.coupling_row_count = w.jacobian_rows = 0;
  w.coupled_per_lane = 0;
  add_equalities(w);
  add_frictions(w);
  add_limits(w);
  add_contacts(w);
  solve_constraints(w);
  if (w.plan->noslip_iterations > 0) suppress_slip(w);
}

inline void evaluate(Workspace& w, const Readouts* readouts) {
  move_links(w);
  compute_forces(w);
  constrain(w);
  if (readouts != nullptr) write_readouts(w, *readouts);
}

// qpos = start + rate duration, on each joint's own manifold. `start` may be wide_qpos itself.
inline void advance_positions(Workspace& w, const Wide* start, const Real* rate, double duration) {
  const Plan& plan = *w.plan;
  for (int i = 0; i < plan.nv; ++i) {
    const PlanLink& link = plan.links[i];
    if (link.kind >= LinkKind::kBall) continue;
    const Wide position = start[link.qpos] + widen(rate[i]) * duration;
    w.wide_qpos[link.qpos] = position;
    w.qpos[link.qpos] = narrow(position);
  }
  for (const PlanBall& ball : plan.balls) {
    Real* q = w.qpos + ball.qpos;
    for (int i = 0; i < 4; ++i) q[i] = narrow(start[ball.qpos + i]);
    const Quat turned = normalized(quat(q)) * exponential(vec3(rate + ball.dof) * duration);
    q[0] = turned.w;
    store(q + 1, turned.v);
    for (int i = 0; i < 4; ++i) w.wide_qpos[ball.qpos + i] = widen(q[i]);
  }
}

// Sums in double precision, in which a fast body keeps a small acceleration.
inline void advance_velocities(Workspace& w) {
  for (int i = 0; i < w.plan->nv; ++i) {
    w.wide_qvel[i] = w.wide_qvel[i] + widen(w.mean_qacc[i] * w.plan->timestep);
    w.qvel[i] = narrow(w.wide_qvel[i]);
  }
}

inline void step_euler(Workspace& w, const Readouts* readouts) {
  const Plan& plan = *w.plan;
  evaluate(w, readouts);
  for (int i = 0; i < plan.nv; ++i) w.mean_qacc[i] = w.qacc[i];
  if (plan.implicit_damping) damp_implicitly(w);
  advance_activations(w, w.act, w.act_rate);
  advance_velocities(w);
  advance_positions(w, w.wide_qpos, w.qvel, plan.timestep.wide);
}

// How fast the rotation vector `turn` grows while the body spins at `spin` (Munthe-Kaas).
inline Vec3 turn_rate(const Vec3& turn, const Vec3& spin) {
  const Real squared = dot(turn, turn);
  Real factor =
      1.0 / 12 + squared * (1.0 / 720 + squared * (1.0 / 30240 + squared * (1.0 / 1209600)));
  if (const Mask large = squared > (kSingle ? 1 : 0.01); any(large)) {
    const Real half_angle = sqrt(squared) * 0.5;
    const SinCos half = sincos(half_angle);
    factor = select(large, (1 - half_angle * half.cos / half.sin) / squared, factor);
  }
  const Vec3 once = cross(turn, spin);
  return spin + once * 0.5 + cross(turn, once) * factor;
}

// Moves to the state `duration` after the start, along the previous stage's rates.
inline void enter_stage(Workspace& w, double duration) {
  const Plan& plan = *w.plan;
  advance_positions(w, w.start_qpos, w.stage_rate, duration);
  for (int i = 0; i < plan.na; ++i) w.act[i] = w.start_act[i] + w.act_rate[i] * duration;
  for (int i = 0; i < plan.nv; ++i) {
    w.qvel[i] = w.start_qvel[i] + w.qacc[i] * duration;
    if (plan.links[i].kind < LinkKind::kBall) w.stage_rate[i] = w.qvel[i];
  }
  for (const PlanBall& ball : plan.balls) {
    Real* rate = w.stage_rate + ball.dof;
    store(rate, turn_rate(vec3(rate) * duration, vec3(w.qvel + ball.dof)));
  }
}

inline void step_rk4(Workspace& w, const Readouts* readouts) {
  const Plan& plan = *w.plan;
  const double h = plan.timestep.wide;
  for (int i = 0; i < plan.nq; ++i) w.start_qpos[i] = w.wide_qpos[i];
  for (int i = 0; i < plan.nv; ++i) {
    w.start_qvel[i] = w.stage_rate[i] = w.qvel[i];
    w.mean_rate[i] = w.mean_qacc[i] = 0;
  }
  for (int i = 0; i < plan.na; ++i) w.start_act[i] = w.act[i];
  fill(w.mean_act_rate, plan.na, 0);
  for (int stage = 0; stage < 4; ++stage) {
    if (stage > 0) enter_stage(w, stage == 3 ? h : h / 2);
    evaluate(w, stage == 3 ? readouts : nullptr);
    const Real share = stage == 0 || stage == 3 ? 1.0 / 6 : 1.0 / 3;
    add_scaled(w.mean_rate, w.stage_rate, share, plan.nv);
    add_scaled(w.mean_qacc, w.qacc, share, plan.nv);
    add_scaled(w.mean_act_rate, w.act_rate, share, plan.na);
  }
  advance_activations(w, w.start_act, w.mean_act_rate);
  advance_velocities(w);
  advance_positions(w, w.start_qpos, w.mean_rate, h);
}

// MuJoCo's test. A NaN fails it too.
inline void flag_divergence(Workspace& w) {
  Mask sane = ~Mask{};
  for (int i = 0; i < w.plan->nq; ++i) sane &= abs(w.qpos[i]) <= kLargestSound;
  for (int i = 0; i < w.plan->nv; ++i) {
    sane &= (abs(w.qvel[i]) <= kLargestSound) & (abs(w.mean_qacc[i]) <= kLargestSound);
  }
  for (int i = 0; i < w.plan->na; ++i) sane &= abs(w.act[i]) <= kLargestSound;
  flag(w, ~sane, kDiverged);
}

inline void take_step(Workspace& w, const Readouts* readouts) {
  if (w.plan->integrator == Integrator::kRk4) {
    step_rk4(w, readouts);
  } else {
    step_euler(w, readouts);
  }
  w.time = w.time + w.plan->timestep.wide;
  flag_divergence(w);
}

}  // namespace ABREAST_LANES
