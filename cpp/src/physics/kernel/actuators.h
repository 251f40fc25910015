// From controls to joint forces: activations, gains and biases, and the limits on the way.
#pragma once

#include "physics/kernel/muscles.h"
#include "physics/kernel/transmissions.h"

namespace ABREAST_LANES {

// A servo whose length is an angle takes the short way round. This is the target, give or take
// whole turns, that is nearest to `present`. For any other actuator, it is the target itself.
ABREAST_INLINE Real nearest_turn(const Workspace& w, int index, Real target, Real present) {
  const Constant& period = w.plan->actuators[index].period;
  if (period.wide == 0) return target;
  // Gains that were set apart no longer make a servo.
  const ActuatorParameters<Real>& law = w.parameters.actuators[index];
  const Mask servo = abs(law.gain[0] + law.bias[1]) <= 0;
  const Wide turns = widen((target - present) / period) + 0x1.8p52 - 0x1.8p52;
  return select(servo, target - narrow(turns) * period, target);
}

// The activation one time step on.
ABREAST_INLINE Real next_activation(const PlanActivation& activation, Real act, Real rate) {
  const Real next = act + rate * activation.step;
  const PlanRange& range = activation.range;
  return range.limited ? clamp(next, range.low, range.high) : next;
}

// Sets act_rate and the inputs.
inline void activate(Workspace& w) {
  const Plan& plan = *w.plan;
  for (int i = 0; i < plan.nu; ++i) w.inputs[i] = w.ctrl[i];
  for (int i = 0; i < plan.na; ++i) {
    const PlanActivation& activation = plan.activations[i];
    Real rate = w.ctrl[activation.actuator];
    if (activation.dynamics == Dynamics::kMuscle) {
      rate = muscle_activation_rate(activation, rate, w.act[i]);
    } else if (activation.dynamics != Dynamics::kIntegrator) {
      rate = nearest_turn(w, activation.actuator, rate - w.act[i], 0) / activation.time_constant;
    }
    w.act_rate[i] = rate;
    w.inputs[activation.actuator] =
        activation.early ? next_activation(activation, w.act[i], rate) : w.act[i];
  }
}

// `start` may be `act` itself.
inline void advance_activations(Workspace& w, const Real* start, const Real* rates) {
  for (int i = 0; i < w.plan->na; ++i) {
    const PlanActivation& activation = w.plan->activations[i];
    const PlanActuator& actuator = w.plan->actuators[activation.actuator];
    w.act[i] = next_activation(activation, start[i], rates[i]);
    if (actuator.period.wide > 0)
      w.act[i] = nearest_turn(w, activation.actuator, w.act[i], length_of(w, actuator.sum));
  }
}

// Before any limit.
ABREAST_INLINE Real actuator_force(const Workspace& w, int index) {
  const PlanActuator& actuator = w.plan->actuators[index];
  const ActuatorParameters<Real>& law = w.parameters.actuators[index];
  const Real length = length_of(w, actuator.sum);
  const Real velocity = rate_of(w, actuator.sum, w.qvel);
  Real input = w.inputs[index];
  Real gain = law.gain[0] + law.gain[1] * length + law.gain[2] * velocity;
  Real bias = law.bias[0];
  if (!w.plan->plain_actuators) {
    if (actuator.muscle >= 0) {
      const MuscleParameters<Real>& muscle = w.parameters.muscles[actuator.muscle];
      gain += muscle_gain(muscle.gain, length, velocity);
      bias += muscle_bias(muscle.bias, length);
    }
    input = nearest_turn(w, index, input, length);
  }
  return bias + gain * input + law.bias[1] * length + law.bias[2] * velocity;
}

// Scales down the actuators of a tendon whose total force is beyond its range.
inline void limit_tendon_drives(Workspace& w) {
  const Plan& plan = *w.plan;
  fill(w.tendon_drive, plan.tendons.size, 0);
  for (int i = 0; i < plan.nu; ++i) {
    if (const int tendon = plan.actuators[i].tendon; tendon >= 0) {
      w.tendon_drive[tendon] += w.actuator_force[i];
    }
  }
  for (int i = 0; i < plan.nu; ++i) {
    const int tendon = plan.actuators[i].tendon;
    if (tendon < 0 || !plan.tendons[tendon].actuator_force.limited) continue;
    const PlanRange& range = plan.tendons[tendon].actuator_force;
    const Real total = w.tendon_drive[tendon];
    const Real scale = select(abs(total) > 0, clamp(total, range.low, range.high) / total, 1);
    w.actuator_force[i] = w.actuator_force[i] * scale;
  }
}

// Sets qfrc_actuator, and takes out of qfrc_gravcomp what the actuators supply.
inline void actuate(Workspace& w) {
  const Plan& plan = *w.plan;
  if (plan.na > 0) activate(w);
  for (int i = 0; i < plan.nu; ++i) w.actuator_force[i] = actuator_force(w, i);
  if (plan.limits_tendon_drives) limit_tendon_drives(w);
  fill(w.qfrc_actuator, plan.nv, 0);
  for (int i = 0; i < plan.nu; ++i) {
    const ActuatorParameters<Real>& law = w.parameters.actuators[i];
    w.actuator_force[i] = clamp(w.actuator_force[i], law.low, law.high);
    spread(w, plan.actuators[i].sum, w.actuator_force[i], w.qfrc_actuator);
  }
  for (const PlanJointDrive& drive : plan.drives) {
    Real& force = w.qfrc_actuator[drive.dof];
    if (drive.gravcomp) {
      force += w.qfrc_gravcomp[drive.dof];
      w.qfrc_gravcomp[drive.dof] = 0;
    }
    if (drive.force.limited) force = clamp(force, drive.force.low, drive.force.high);
  }
}

}  // namespace ABREAST_LANES
