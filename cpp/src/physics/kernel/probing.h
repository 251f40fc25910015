// The kernel's side of a Probe.
#pragma once

#include "physics/kernel/bodies.h"
#include "physics/kernel/transfer.h"
#include "physics/probe.h"

namespace ABREAST_LANES {

// Adding zero turns -0 into 0, as in scatter_lane.
ABREAST_INLINE void put_row(const Workspace& w, const Probe& probe, int row, const Wide& value) {
  const Wide clean = value + 0.0;
  double* out = probe.seen[row].lanes;
  if (probe.repeated_step == 0) {
    __builtin_memcpy(out, &clean.lanes, sizeof clean.lanes);
    return;
  }
  for (int lane = 0; lane < w.lane_count; ++lane) out[w.readout_rows[lane]] = clean.lanes[lane];
}

inline void put_rows(const Workspace& w, const Probe& probe, int row, const Vec3& value) {
  put_row(w, probe, row, widen(value.x));
  put_row(w, probe, row + 1, widen(value.y));
  put_row(w, probe, row + 2, widen(value.z));
}

inline Real foot_force(Workspace& w, const Probe& probe, int foot) {
  Vec3 force{};
  for (int i = 0; i < w.contact_point_count; ++i) {
    const ContactPoint& contact_point = w.contact_points[i];
    const GeomPair e = geom_pair(w, contact_point.pair);
    if (probe.roles[e.geom1.index] == foot) force += -world_wrench(contact_point).force;
    if (probe.roles[e.geom2.index] == foot) force += world_wrench(contact_point).force;
  }
  return norm(force);
}

inline void count_body_contacts(Workspace& w, const Probe& probe) {
  Real on_body = 0;
  Real on_fragile = 0;
  for (int i = 0; i < w.contact_point_count; ++i) {
    const ContactPoint& contact_point = w.contact_points[i];
    const GeomPair e = geom_pair(w, contact_point.pair);
    const int first = probe.roles[e.geom1.index];
    const int second = probe.roles[e.geom2.index];
    const Real counts =
        select(contact_point.pushing & (contact_point.wrench.force.x > probe.least_force), 1, 0);
    if (first <= Probe::kBody || second <= Probe::kBody) on_body += counts;
    if (first == Probe::kFragile || second == Probe::kFragile) on_fragile += counts;
  }
  put_row(w, probe, Probe::kBodyContacts, widen(on_body));
  put_row(w, probe, Probe::kFragileContacts, widen(on_fragile));
}

inline void write_probe(Workspace& w, const Probe& probe) {
  const int nu = w.plan->nu;
  const Vec3 felt = acceleration_at(w, probe.imu.link, position_of(w, probe.imu)).linear;
  put_rows(w, probe, Probe::kAcceleration, into(rotation_of(w, probe.imu), felt));
  for (int i = 0; i < nu; ++i) put_row(w, probe, Probe::kEfforts + i, widen(w.actuator_force[i]));
  unpack_contact_forces(w);
  count_body_contacts(w, probe);
  for (int foot = 0; foot < probe.feet.size; ++foot) {
    const int rows = Probe::kEfforts + nu + foot * Probe::kFootRows;
    const Vec3 point = position_of(w, probe.feet[foot]);
    put_row(w, probe, rows + Probe::kForce, widen(foot_force(w, probe, foot)));
    put_row(w, probe, rows + Probe::kPosition, w.origin.x + widen(point.x));
    put_row(w, probe, rows + Probe::kPosition + 1, w.origin.y + widen(point.y));
    put_row(w, probe, rows + Probe::kPosition + 2, w.origin.z + widen(point.z));
    put_rows(w, probe, rows + Probe::kVelocity,
             velocity_at(w, probe.feet[foot].link, point).linear);
  }
}

// Sets the controls of a call's step number `taken`. Returns whether a sample is due after it.
inline bool begin_probed_step(Workspace& w, const Probe& probe, const BatchArrays& batch,
                              Block block, int taken) {
  const int nu = w.plan->nu;
  const int step = probe.repeated_step == 0 ? taken : probe.repeated_step;
  bool samples = false;
  for (int lane = 0; lane < block.count; ++lane) {
    const int row = w.readout_rows[lane];
    samples |= probe.sample_step[row] == step;
    const int early = probe.early_steps[row];
    if (taken == 1 ? step > early : step != early + 1) continue;
    const double* ctrl = taken == 1 ? probe.early_ctrl[row]
                                    : batch.ctrl + static_cast<std::size_t>(block.envs[lane]) * nu;
    for (int i = 0; i < nu; ++i) lanes_of(w.ctrl[i])[lane] = ctrl[i];
    w.actuated = false;
  }
  return samples;
}

inline void take_samples(Workspace& w, const Probe& probe, int taken) {
  const Plan& plan = *w.plan;
  const int step = probe.repeated_step == 0 ? taken : probe.repeated_step;
  for (int lane = 0; lane < w.lane_count; ++lane) {
    const int row = w.readout_rows[lane];
    if (probe.sample_step[row] != step) continue;
    double* next = probe.sample[row];
    scatter_lane(w.wide_qpos, lane, next, plan.nq);
    scatter_lane(w.wide_qvel, lane, next + plan.nq, plan.nv);
    if (!probe.samples_forces) continue;
    next += plan.nq + plan.nv;
    for (int i = 0; i < 3; ++i) *next++ = probe.seen[Probe::kAcceleration + i].lanes[row];
    for (int i = 0; i < plan.nu; ++i) *next++ = probe.seen[Probe::kEfforts + i].lanes[row];
    for (int foot = 0; foot < probe.feet.size; ++foot) {
      *next++ = probe.seen[Probe::kEfforts + plan.nu + foot * Probe::kFootRows].lanes[row];
    }
  }
}

}  // namespace ABREAST_LANES
