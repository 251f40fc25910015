// The kernel's side of a Probe.
#pragma once

#include "physics/kernel/bodies.h"
#include "physics/kernel/transfer.h"
#include "physics/probe.h"

namespace ABREAST_LANES {

// Lanes beyond the block repeat its last environment.
ABREAST_INLINE Wide get_row(const Workspace& w, const Probe& probe, int row) {
  const double* lanes = probe.rows[row].lanes;
  Wide value;
  if (probe.repeated_step == 0 && w.lane_count == kLanes) {
    __builtin_memcpy(&value.lanes, lanes, sizeof value.lanes);
    return value;
  }
  for (int lane = 0, place = 0; lane < kLanes; ++lane) {
    if (lane < w.lane_count) place = w.readout_rows[lane];
    value.lanes[lane] = lanes[place];
  }
  return value;
}

// Adding zero turns -0 into 0, as in scatter_lane.
ABREAST_INLINE void put_row(const Workspace& w, const Probe& probe, int row, const Wide& value) {
  const Wide clean = value + 0.0;
  double* out = probe.rows[row].lanes;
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

inline Vec3 contact_force(Workspace& w, const unsigned char* members) {
  Vec3 force{};
  for (int i = 0; i < w.contact_point_count; ++i) {
    const ContactPoint& point = w.contact_points[i];
    const GeomPair e = geom_pair(w, point.pair);
    if (members[e.geom1.index] != 0) force += -world_wrench(point).force;
    if (members[e.geom2.index] != 0) force += world_wrench(point).force;
  }
  return force;
}

inline Real contact_count(Workspace& w, const unsigned char* members, double least_force) {
  Real count = 0;
  for (int i = 0; i < w.contact_point_count; ++i) {
    const ContactPoint& point = w.contact_points[i];
    const GeomPair e = geom_pair(w, point.pair);
    if (members[e.geom1.index] != 0 || members[e.geom2.index] != 0)
      count += select(point.pushing & (point.wrench.force.x > least_force), 1, 0);
  }
  return count;
}

inline void write_gauge(Workspace& w, const Probe& probe, const Gauge& gauge) {
  const auto put = [&](Real value) { put_row(w, probe, gauge.row, widen(value)); };
  const PlanFrame& frame = gauge.frame;
  switch (gauge.kind) {
    case Gauge::kPosition: {
      const Vec3 point = position_of(w, frame);
      put_row(w, probe, gauge.row, w.origin.x + widen(point.x));
      put_row(w, probe, gauge.row + 1, w.origin.y + widen(point.y));
      return put_row(w, probe, gauge.row + 2, w.origin.z + widen(point.z));
    }
    case Gauge::kVelocity:
      return put_rows(w, probe, gauge.row,
                      velocity_at(w, frame.link, position_of(w, frame)).linear);
    case Gauge::kAcceleration: {
      const Vec3 felt = acceleration_at(w, frame.link, position_of(w, frame)).linear;
      return put_rows(w, probe, gauge.row, into(rotation_of(w, frame), felt));
    }
    case Gauge::kContactForce:
      return put_rows(w, probe, gauge.row, contact_force(w, gauge.members));
    case Gauge::kInContact:
      return put(select(norm(contact_force(w, gauge.members)) > probe.least_force, 1, 0));
    case Gauge::kContactCount:
      return put(contact_count(w, gauge.members, probe.least_force));
    case Gauge::kEffort:
      return put(w.qfrc_actuator[gauge.dof]);
  }
}

inline void write_probe(Workspace& w, const Probe& probe) {
  unpack_contact_forces(w);
  for (const Gauge& gauge : probe.gauges) write_gauge(w, probe, gauge);
}

// The control under which the ideal actuator applies what a real motor would. Its spring does not
// act within the backlash, and its force lies between two lines that fall with speed.
inline Real control_of_real_motor(const Workspace& w, const Probe& probe, int index) {
  const auto number = [&](int i) {
    return narrow(get_row(w, probe, probe.motors + 3 * index + i));
  };
  const PlanSum& joint = w.plan->actuators[index].sum;
  const ActuatorParameters<Real>& law = w.parameters.actuators[index];
  const Real speed = rate_of(w, joint, w.qvel);
  const Real spring = law.gain[0] * w.ctrl[index] + law.bias[1] * length_of(w, joint);
  const Real ideal = spring + law.bias[2] * speed;
  const Real slack = abs(law.bias[1] * number(0)), stall = number(1), lost = number(2) * speed;
  const Real real =
      clamp(ideal - clamp(spring, -slack, slack), min(-stall - lost, 0), max(stall - lost, 0));
  return w.ctrl[index] + select(abs(law.gain[0]) > 0, (real - ideal) / law.gain[0], 0);
}

// One step of a call with a probe.
class ProbedStep {
 public:
  // Sets the controls of the call's step number `taken`.
  ProbedStep(Workspace& w, const Probe& probe, int taken)
      : w_(w), probe_(probe), step_(probe.repeated_step == 0 ? taken : probe.repeated_step) {
    if (probe.sample_step >= 0) {
      const Real due = narrow(get_row(w, probe, probe.sample_step));
      sampling_ = (due <= step_) & (due >= step_);
    }
    if (probe.early_steps < 0) return;
    const Real early_steps = narrow(get_row(w, probe, probe.early_steps));
    const Mask early = early_steps >= step_;
    const Mask switches = taken == 1 ? early : (early_steps >= step_ - 1) & ~early;
    if (probe.motors < 0 && !any(switches)) return;
    for (int i = 0; i < w.plan->nu; ++i) {
      w.ctrl[i] = select(early, narrow(get_row(w, probe, probe.early_ctrl + i)),
                         narrow(get_row(w, probe, probe.late_ctrl + i)));
      const PlanRange& range = w.plan->actuators[i].ctrl;
      if (range.limited) w.ctrl[i] = clamp(w.ctrl[i], range.low, range.high);
      if (probe.motors >= 0) w.ctrl[i] = control_of_real_motor(w, probe, i);
    }
    w.actuated = false;
  }

  bool samples_gauges() const { return probe_.samples_gauges && any(sampling_); }

  // After the step.
  void record() const {
    for (int i = 0; i < probe_.summed_gauges; ++i) add_to_sum(probe_.gauges[i]);
    if (!any(sampling_)) return;
    Bits chosen;
    for (int lane = 0; lane < kLanes; ++lane) chosen[lane] = holds(sampling_, lane) ? -1 : 0;
    for (int i = 0; probe_.sampled_qpos >= 0 && i < w_.plan->nq; ++i)
      sample(probe_.sampled_qpos + i, chosen, w_.wide_qpos[i]);
    for (int i = 0; probe_.sampled_qvel >= 0 && i < w_.plan->nv; ++i)
      sample(probe_.sampled_qvel + i, chosen, w_.wide_qvel[i]);
    for (const Gauge& gauge : probe_.gauges) {
      for (int i = 0; gauge.sample_row >= 0 && i < gauge.size(); ++i)
        sample(gauge.sample_row + i, chosen, get_row(w_, probe_, gauge.row + i));
    }
  }

 private:
  using Bits = Vector<long long, kLanes>;

  void add_to_sum(const Gauge& gauge) const {
    for (int i = 0; i < gauge.size(); ++i) {
      const Wide earlier = step_ == 1 ? Wide{} : get_row(w_, probe_, gauge.sum_row + i);
      // A lane that is too stiff takes this step again, and adds its value then.
      const Real value = select(w_.too_stiff, 0, narrow(get_row(w_, probe_, gauge.row + i)));
      put_row(w_, probe_, gauge.sum_row + i, earlier + widen(value));
    }
  }

  ABREAST_INLINE void sample(int row, const Bits& chosen, const Wide& value) const {
    const Bits blend = (__builtin_bit_cast(Bits, value) & chosen) |
                       (__builtin_bit_cast(Bits, get_row(w_, probe_, row)) & ~chosen);
    put_row(w_, probe_, row, __builtin_bit_cast(Wide, blend));
  }

  Workspace& w_;
  const Probe& probe_;
  int step_;
  Mask sampling_{};
};

}  // namespace ABREAST_LANES
