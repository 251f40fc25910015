// Activation functions on float32 lanes, each within a few roundings. NaN stays NaN.
#pragma once

#include "simd/lanes.h"

namespace ABREAST_LANES {

// e^x as power * (1 + rest), where power is 2^n. It saturates where float32 would overflow.
struct Exponential {
  Real power, rest;
};

ABREAST_INLINE Exponential split_exponential(Real x) {
  // Adding this rounds to a whole number, and leaves that plus the exponent's bias in the low bits.
  constexpr double kRounder = 0x1.8p23 + 127;
  // ln 2, and a part of it that is short enough for its multiples to be exact.
  constexpr double kLog2 = 0.693147180559945309, kHigh = 0x1.62ep-1;
  x = clamp(x, -87, 87);
  const Real rounded = x * (1 / kLog2) + kRounder;
  const Real n = rounded - kRounder;
  const Real r = x - n * kHigh - n * (kLog2 - kHigh);
  const Real series =
      0.5 + r * (1. / 6 + r * (1. / 24 + r * (1. / 120 + r * (1. / 720 + r * (1. / 5040)))));
  return {from_bits((to_bits(rounded) & 0xFF) << 23), r + Real(r * r) * series};
}

ABREAST_INLINE Real exp(Real x) {
  const auto [power, rest] = split_exponential(x);
  return power + power * rest;
}

ABREAST_INLINE Real expm1(Real x) {
  const auto [power, rest] = split_exponential(x);
  return (power - 1) + power * rest;
}

ABREAST_INLINE Real tanh(Real x) {
  const Real grown = expm1(x + x);
  return grown / (grown + 2);
}

ABREAST_INLINE Real sigmoid(Real x) { return 1 / (1 + exp(-x)); }
ABREAST_INLINE Real relu(Real x) { return max(0, x); }
ABREAST_INLINE Real leaky_relu(Real x, Real slope) { return select(x > 0, x, x * slope); }
ABREAST_INLINE Real elu(Real x, Real alpha) { return select(x > 0, x, alpha * expm1(x)); }
ABREAST_INLINE Real silu(Real x) { return x / (1 + exp(-x)); }

// The normal distribution's tail is formula 26.2.17 of Abramowitz and Stegun, within 7.5e-8.
ABREAST_INLINE Real gelu(Real x) {
  const Real t = 1 / (1 + 0.2316419 * abs(x));
  const Real series =
      0.319381530 + t * (-0.356563782 + t * (1.781477937 + t * (-1.821255978 + t * 1.330274429)));
  const Real density = 0.3989422804014327 * exp(Real(-0.5 * x) * x);
  const Real tail = Real(t * series) * density;
  return x * select(x > 0, 1 - tail, tail);
}

// (1 + tanh u) / 2 is sigmoid(2 u), and the constant is 2 sqrt(2 / pi).
ABREAST_INLINE Real gelu_tanh(Real x) {
  return x * sigmoid(Real(1.5957691216057308 * x) * (1 + Real(0.044715 * x) * x));
}

}  // namespace ABREAST_LANES
