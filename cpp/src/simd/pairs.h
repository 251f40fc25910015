// The operands of matrix products. With ABREAST_BFLOAT16, each 32-bit lane holds a pair of bfloat16
// numbers, and one instruction adds both of their products to a float32 sum. Without it, a lane
// holds one float32.
#pragma once

#include "simd/lanes.h"

namespace ABREAST_LANES {

#ifdef ABREAST_BFLOAT16
inline constexpr int kPerLane = 2;

ABREAST_INLINE Real add_products(Real sum, Real a, Real b) {
  return Real(_mm512_dpbf16_ps(sum.lanes, __builtin_bit_cast(__m512bh, a.lanes),
                               __builtin_bit_cast(__m512bh, b.lanes)));
}

// Rounds two vectors that follow each other in memory, and pairs neighbouring numbers.
ABREAST_INLINE Real pair_neighbours(const Real (&x)[kPerLane]) {
  return Real(__builtin_bit_cast(Vector<float>, _mm512_cvtne2ps_pbh(x[1].lanes, x[0].lanes)));
}

// Rounds two vectors, and pairs each lane of the first with the same lane of the second.
ABREAST_INLINE Real pair_lanes(const Real (&x)[kPerLane]) {
  constexpr Vector<short> kOrder = {0, 16, 1, 17, 2,  18, 3,  19, 4,  20, 5,  21, 6,  22, 7,  23,
                                    8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31};
  const auto rounded = __builtin_bit_cast(__m512i, pair_neighbours(x).lanes);
  const __m512i paired = _mm512_permutexvar_epi16(__builtin_bit_cast(__m512i, kOrder), rounded);
  return Real(__builtin_bit_cast(Vector<float>, paired));
}
#else
inline constexpr int kPerLane = 1;

ABREAST_INLINE Real add_products(Real sum, Real a, Real b) { return sum + a * b; }
ABREAST_INLINE Real pair_neighbours(const Real (&x)[kPerLane]) { return x[0]; }
ABREAST_INLINE Real pair_lanes(const Real (&x)[kPerLane]) { return x[0]; }
#endif

}  // namespace ABREAST_LANES
