// MuJoCo's soft constraint: how hard it pushes, and towards what acceleration.
#pragma once

#include "physics/kernel/algebra.h"

namespace ABREAST_LANES {

struct Response {
  Real weight;     // 1 / R: the force for each unit of acceleration short of the reference
  Real stiffness;  // of the reference's spring
};

// `violation` is the size of the position error, and `invweight` the constraint's inverse inertia.
ABREAST_INLINE Response respond(const PlanSoftness& law, Real violation, Real invweight) {
  const Real x = min(1, violation * law.inverse_width);
  const Mask low = x <= law.midpoint;
  const Real from_end = select(low, x, 1 - x);
  Real curve = square(from_end);
  if (law.power != 2) curve = law.power == 1 ? from_end : pow(from_end, law.power);
  const Real rise = select(low, curve * law.low_gain, 1 - curve * law.high_gain) * law.rise;
  const Real impedance = law.impedance + rise;
  return {impedance / max((law.compliance - rise) * invweight, impedance * kTiny),
          impedance * law.stiffness};
}

ABREAST_INLINE Real reference_acceleration(const PlanSoftness& law, const Response& response,
                                           Real error, Real velocity) {
  return -(response.stiffness * error + law.damping * velocity);
}

}  // namespace ABREAST_LANES
