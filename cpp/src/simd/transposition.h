// Turns a square of numbers, one row for each environment, into lanes. For the hundreds of
// parameters of a randomised robot, that is several times faster than one number at a time.
#pragma once

#include <cstddef>

#include "simd/lanes.h"

namespace ABREAST_LANES {

// Alternates the lanes of one half of `a` with those of the same half of `b`.
template <int Half, int... Lane>
ABREAST_INLINE Real interleave(Real a, Real b) {
  if constexpr (sizeof...(Lane) < kLanes) {
    return interleave<Half, Lane..., sizeof...(Lane)>(a, b);
  } else {
    return Real(__builtin_shufflevector(a.lanes, b.lanes,
                                        ((Half * kLanes + Lane) / 2 + Lane % 2 * kLanes)...));
  }
}

// A perfect shuffle rotates the bits of each number's index by one, so log2(kLanes) of them swap
// row and column.
template <int Rounds = __builtin_ctz(kLanes)>
ABREAST_INLINE void transpose(Real (&square)[kLanes]) {
  if constexpr (Rounds > 0) {
    Real next[kLanes];
#pragma GCC unroll 8
    for (int i = 0; i < kLanes / 2; ++i) {
      next[2 * i] = interleave<0>(square[i], square[i + kLanes / 2]);
      next[2 * i + 1] = interleave<1>(square[i], square[i + kLanes / 2]);
    }
#pragma GCC unroll 16
    for (int i = 0; i < kLanes; ++i) square[i] = next[i];
    transpose<Rounds - 1>(square);
  }
}

// values[places[i]] gets number i of each lane's row, for i below kLanes.
ABREAST_INLINE void gather_square(Real* values, const int* places, const Scalar* rows,
                                  const std::size_t* starts) {
  Real square[kLanes];
#pragma GCC unroll 16
  for (int lane = 0; lane < kLanes; ++lane)
    __builtin_memcpy(&square[lane].lanes, rows + starts[lane], sizeof(Real));
  transpose(square);
#pragma GCC unroll 16
  for (int i = 0; i < kLanes; ++i) values[places[i]] = square[i];
}

}  // namespace ABREAST_LANES
