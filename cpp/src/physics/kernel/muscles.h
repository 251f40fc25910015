// MuJoCo's muscle. Its force is -peak (active(length) hill(speed) activation + passive(length)),
// with lengths in optimal lengths, and each curve made of parabolas.
#pragma once

#include "physics/kernel/workspace.h"

namespace ABREAST_LANES {

ABREAST_INLINE Real fiber_length(const MuscleCurve<Real>& curve, Real length) {
  return curve.offset + length * curve.per_optimal_length;
}

// A bump that rises from the shortest length to 1 at the optimal one, and falls to the longest.
inline Real active_force(const MuscleCurve<Real>& curve, Real length) {
  const Real fiber = fiber_length(curve, length);
  const Real reach = select(fiber < 1, 1 - curve.shortest, curve.longest - 1);
  const Real away = min(abs(fiber - 1) / max(reach, kTiny), 1);
  return select(away < 0.5, 1 - 2 * square(away), 2 * square(1 - away));
}

// The force-velocity relation, and its slope against the actuator's velocity.
struct Hill {
  Real value, slope;
};

inline Hill hill(const MuscleCurve<Real>& curve, Real velocity) {
  const Real speed = velocity * curve.per_top_speed;
  const Real extra = curve.most_active - 1;
  const Real shortening = max(speed + 1, 0);
  const Real room = max(extra - speed, 0);
  const Real fraction = room / max(extra, kTiny);
  const Mask shortens = speed <= 0;
  return {select(shortens, square(shortening), curve.most_active - room * fraction),
          select(shortens, shortening, fraction) * (curve.per_top_speed * 2)};
}

// The force for each unit of activation.
inline Real muscle_gain(const MuscleCurve<Real>& curve, Real length, Real velocity) {
  return -(curve.peak * active_force(curve, length) * hill(curve, velocity).value);
}

// How that gain falls with velocity.
inline Real muscle_damping(const MuscleCurve<Real>& curve, Real length, Real velocity) {
  return curve.peak * active_force(curve, length) * hill(curve, velocity).slope;
}

// The force of a muscle at rest: a parabola from the optimal length, and then a line.
inline Real muscle_bias(const MuscleCurve<Real>& curve, Real length) {
  const Real stretch =
      max(fiber_length(curve, length) - 1, 0) / max((curve.longest - 1) * 0.5, kTiny);
  return -(curve.peak * curve.most_passive *
           select(stretch <= 1, square(stretch) * 0.5, stretch - 0.5));
}

// Millard et al. (2013): the more active a muscle is, the slower it tenses and the faster it
// relaxes.
inline Real muscle_activation_rate(const PlanActivation& muscle, Real ctrl, Real act) {
  const Real shortfall = clamp(ctrl, 0, 1) - act;
  const Real factor = clamp(act, 0, 1) * 1.5 + 0.5;
  const Real rise = factor * muscle.time_constant;
  const Real fall = muscle.fall_time / factor;
  if (muscle.smoothing.wide < kTiny)
    return shortfall / max(select(shortfall > 0, rise, fall), kTiny);
  const Real x = clamp(shortfall / muscle.smoothing + 0.5, 0, 1);
  const Real blend = x * x * x * ((x * 6 - 15) * x + 10);
  return shortfall / max(fall + (rise - fall) * blend, kTiny);
}

}  // namespace ABREAST_LANES
