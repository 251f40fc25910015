// Moves numbers between rows, one for each environment, and lanes. A square of them is transposed
// in registers, which is several times faster than one number at a time.
#pragma once

#include "simd/lanes.h"

namespace ABREAST_LANES {

// The numbers of this type in a register, and so the rows that are moved at once.
template <class Number>
inline constexpr int kSide = kVectorBytes / sizeof(Number);

// Of each run of 2 Width lanes, takes the first or the second half from `a`, and then from `b`.
template <int Width, int Half, class Lanes, int... Lane>
ABREAST_INLINE Lanes interleave(Lanes a, Lanes b) {
  constexpr int kCount = sizeof a / sizeof a[0];
  if constexpr (sizeof...(Lane) < kCount) {
    return interleave<Width, Half, Lanes, Lane..., sizeof...(Lane)>(a, b);
  } else {
    return __builtin_shufflevector(a, b,
                                   (Lane + Half * Width + Lane / Width % 2 * (kCount - Width))...);
  }
}

// Each round exchanges one bit of the row's number with that bit of the column's.
template <int Width = 1, class Lanes, int Side>
ABREAST_INLINE void transpose(Lanes (&square)[Side]) {
  if constexpr (Width < Side) {
#pragma GCC unroll 16
    for (int i = 0; i < Side; ++i) {
      if (i / Width % 2 != 0) continue;
      const Lanes upper = square[i], lower = square[i + Width];
      square[i] = interleave<Width, 0>(upper, lower);
      square[i + Width] = interleave<Width, 1>(upper, lower);
    }
    transpose<2 * Width>(square);
  }
}

// Calls visit(first) for squares that cover a row. The last may overlap the one before it.
template <int Side, class Visit>
ABREAST_INLINE void for_each_square(int count, Visit visit) {
  for (int first = 0; first < count; first += Side)
    visit(first + Side <= count ? first : count - Side);
}

// Number i of each of kSide<Number> rows goes to the Numbers at lanes(i), for i below `count`.
template <class Number, class Stored, class Lanes>
ABREAST_INLINE void rows_to_lanes(const Stored* const* rows, int count, Lanes lanes) {
  constexpr int kRows = kSide<Number>;
  if (count < kRows) {
    for (int i = 0; i < count; ++i) {
      Vector<Number, kRows> column;
#pragma GCC unroll 16
      for (int row = 0; row < kRows; ++row) column[row] = rows[row][i];
      __builtin_memcpy(lanes(i), &column, sizeof column);
    }
    return;
  }
  for_each_square<kRows>(count, [&](int first) {
    Vector<Number, kRows> square[kRows];
#pragma GCC unroll 16
    for (int row = 0; row < kRows; ++row) {
      Vector<Stored, kRows> stored;
      __builtin_memcpy(&stored, rows[row] + first, sizeof stored);
      square[row] = __builtin_convertvector(stored, Vector<Number, kRows>);
    }
    transpose(square);
#pragma GCC unroll 16
    for (int i = 0; i < kRows; ++i)
      __builtin_memcpy(lanes(first + i), square + i, sizeof square[i]);
  });
}

// The reverse, where column(i) is a vector of kSide<Number> values. A null row gets nothing.
template <class Number, class Stored, class Column>
ABREAST_INLINE void lanes_to_rows(Stored* const* rows, int count, Column column) {
  constexpr int kRows = kSide<Number>;
  if (count < kRows) {
    for (int row = 0; row < kRows; ++row) {
      for (int i = 0; rows[row] != nullptr && i < count; ++i) rows[row][i] = column(i)[row];
    }
    return;
  }
  for_each_square<kRows>(count, [&](int first) {
    Vector<Number, kRows> square[kRows];
#pragma GCC unroll 16
    for (int i = 0; i < kRows; ++i) square[i] = column(first + i);
    transpose(square);
#pragma GCC unroll 16
    for (int row = 0; row < kRows; ++row) {
      const auto stored = __builtin_convertvector(square[row], Vector<Stored, kRows>);
      if (rows[row] != nullptr) __builtin_memcpy(rows[row] + first, &stored, sizeof stored);
    }
  });
}

}  // namespace ABREAST_LANES
