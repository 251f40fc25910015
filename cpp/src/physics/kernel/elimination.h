// Sums and solves the islands' sparse symmetric system. Each entry takes its terms in an order that
// neither the layout nor the neighbours can change.
#pragma once

#include "physics/kernel/islands.h"

namespace ABREAST_LANES {

// C is the first `count` of islands.columns, each `Rank` long, whose rising places are in
// islands.list. Adds C^T W C to the matrix and C^T W target to the right side, where
// weigh(column, product) multiplies by W. Two rows at a time share what they load.
template <int Rank, class Weigh>
ABREAST_INLINE void add_products(Islands& islands, int count, const Real* target, Weigh weigh) {
  const int* places = islands.list;
  const Real* columns = islands.columns;
  const auto plus_product = [](Real sum, const Real* a, const Real* b) {
#pragma GCC unroll 6
    for (int k = 0; k < Rank; ++k) sum += a[k] * b[k];
    return sum;
  };
  const auto open_row = [&](int i, Real* weighted) {
    weigh(columns + i * Rank, weighted);
    const int place = places[i];
    Real* row = islands.rows[place];
    row[place] = plus_product(row[place], weighted, columns + i * Rank);
    islands.solution[place] = plus_product(islands.solution[place], weighted, target);
    return row;
  };
  Real first[Rank], second[Rank];
  if (count % 2 != 0) open_row(0, first);
  for (int i = count % 2; i < count; i += 2) {
    Real* upper = open_row(i, first);
    Real* lower = open_row(i + 1, second);
    lower[places[i]] = plus_product(lower[places[i]], second, columns + i * Rank);
    for (int j = 0; j < i; ++j) {
      const int place = places[j];
      const Real above = plus_product(upper[place], first, columns + j * Rank);
      const Real below = plus_product(lower[place], second, columns + j * Rank);
      upper[place] = above;
      lower[place] = below;
    }
  }
}

// The rows that are eliminated together.
inline constexpr int kPanel = 4;

// Takes the rows from `top` to `bottom` out of each other. Their diagonals keep the inverses.
ABREAST_INLINE void eliminate_within(Islands& islands, int top, int bottom, const Real* diagonal) {
  for (int k = bottom; k >= top; --k) {
    Real* row = islands.rows[k];
    // Rounding must not take a pivot through zero.
    const Real inverse = row[k] = 1 / max(diagonal[k] * (kSingle ? 1e-7 : 1e-16), row[k]);
    const int first = islands.first_column[k];
    for (int i = first > top ? first : top; i < k; ++i) {
      const Real factor = -(row[i] * inverse);
      add_scaled(islands.rows[i] + first, row + first, factor, i + 1 - first);
      islands.solution[i] += factor * islands.solution[k];
    }
  }
}

// Takes the panel that starts at `top` out of all the rows above it.
ABREAST_INLINE void eliminate_above(Islands& islands, int top, Mask lanes) {
  Real weights[kPanel], target[kPanel];
  const Real* rows[kPanel];
  int first[kPanel];
#pragma GCC unroll 4
  for (int k = 0; k < kPanel; ++k) {
    const int place = top + kPanel - 1 - k;
    rows[k] = islands.rows[place];
    first[k] = islands.first_column[place];
    weights[k] = -rows[k][place];
    target[k] = islands.solution[place];
  }
  int count = 0;
  for (int place = first[kPanel - 1]; place < top; ++place) {
    Real size = 0;
#pragma GCC unroll 4
    for (int k = 0; k < kPanel; ++k) {
      const Real entry = place >= first[k] ? rows[k][place] : 0;
      islands.columns[count * kPanel + k] = entry;
      size += abs(entry);
    }
    islands.list[count] = place;
    count += any(lanes & ~(size <= 0)) ? 1 : 0;
  }
  add_products<kPanel>(islands, count, target, [&](const Real* column, Real* product) {
#pragma GCC unroll 4
    for (int k = 0; k < kPanel; ++k) product[k] = column[k] * weights[k];
  });
}

// Gaussian elimination from the last row up, in which order a tree fills in nothing. Returns the
// greatest factor by which a pivot fell short of its diagonal entry.
inline Real eliminate(Islands& islands, Real* diagonal, Mask lanes) {
  for (int k = 0; k < islands.size; ++k) diagonal[k] = islands.rows[k][k];
  for (int bottom = islands.size - 1; bottom >= 0; bottom -= kPanel) {
    const int top = bottom < kPanel ? 0 : bottom + 1 - kPanel;
    eliminate_within(islands, top, bottom, diagonal);
    if (top > 0) eliminate_above(islands, top, lanes);
  }
  Real cancellation = 0;
  for (int k = 0; k < islands.size; ++k) {
    const Real* row = islands.rows[k];
    Real rest = islands.solution[k];
    for (int j = islands.first_column[k]; j < k; ++j) rest -= row[j] * islands.solution[j];
    islands.solution[k] = rest * row[k];
    cancellation =
        max(cancellation, select(islands.coupled[islands.dof[k]], diagonal[k] * row[k], 0));
  }
  return cancellation;
}

}  // namespace ABREAST_LANES
