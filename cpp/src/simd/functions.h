// Elementary functions on lanes.
#pragma once

#include "simd/lanes.h"

namespace ABREAST_LANES {

inline constexpr double kPi = 3.14159265358979323846;
inline constexpr double kInfinity = __builtin_huge_val();

struct SinCos {
  Real sin, cos;
};

// The Taylor series 1/n! - y/(n+2)! + y^2/(n+4)! ..., by Horner's rule. `factorial` is n!.
template <int Terms>
ABREAST_INLINE Real alternating_series(Real y, int n, double factorial) {
  if constexpr (Terms == 1) {
    return 1 / factorial;
  } else {
    return 1 / factorial -
           y * alternating_series<Terms - 1>(y, n + 2, factorial * (n + 1) * (n + 2));
  }
}

// Within a few roundings for angles up to about 6,000 in float32 and a million in float64.
ABREAST_INLINE SinCos sincos(Real angle) {
  // Adding this rounds to a whole number, and leaves it in the low bits.
  constexpr double kRounder = kSingle ? 0x1.8p23 : 0x1.8p52;
  // pi/2 in parts that are short enough for their multiples to be exact.
  constexpr double kHigh = kSingle ? 0x1.92p0 : 0x1.921fb544p0;
  constexpr double kMiddle = kSingle ? 0x1.fb4p-12 : 0x1.0b4611a6p-34;
  constexpr double kLow = kSingle ? kPi / 2 - kHigh - kMiddle : 0x1.3198a2e037073p-69;
  const Real rounded = angle * (2 / kPi) + kRounder;
  const Real quarters = rounded - kRounder;
  const Real x = angle - quarters * kHigh - quarters * kMiddle - quarters * kLow;

  constexpr int kTerms = kSingle ? 4 : 8;
  const Real y = x * x;
  const Real sin = x - x * y * alternating_series<kTerms>(y, 3, 6);
  const Real cos = 1 - y * alternating_series<kTerms>(y, 2, 2);

  constexpr int kToSign = 8 * sizeof(Scalar) - 2;
  const Int quadrant = to_bits(rounded) & 3;
  const Mask odd = has_bit(quadrant, 1);
  return {from_bits(to_bits(select(odd, cos, sin)) ^ ((quadrant & 2) << kToSign)),
          from_bits(to_bits(select(odd, sin, cos)) ^ (((quadrant + 1) & 2) << kToSign))};
}

// The angle less a whole number of double turns, which leaves even its half-angle's sine unchanged.
ABREAST_INLINE Real unwind(const Wide& angle) {
  const Wide turns = angle * (0.25 / kPi) + 0x1.8p52 - 0x1.8p52;
  return narrow(angle - turns * (4 * kPi));
}

// These two are off the common path, and go lane by lane through the C library.
inline Real atan2(Real y, Real x) {
  for (int i = 0; i < kLanes; ++i) y.lanes[i] = __builtin_atan2(y.lanes[i], x.lanes[i]);
  return y;
}

inline Real pow(Real x, double power) {
  for (int i = 0; i < kLanes; ++i) x.lanes[i] = __builtin_pow(x.lanes[i], power);
  return x;
}

}  // namespace ABREAST_LANES
