// Moves a block of robots between their rows and the registers' lanes.
#pragma once

#include "program/functions.h"
#include "program/kernel.h"
#include "simd/transposition.h"

namespace ABREAST_LANES {

using program::Lanes;
using program::Storage;
using program::Transfer;

// Lanes beyond the block repeat its last robot.
template <class Number>
ABREAST_INLINE Number* row_of(const Storage& storage, const Transfer& transfer, int lane,
                              int count) {
  return static_cast<Number*>(storage.data) + transfer.offset +
         storage.rows[lane < count ? lane : count - 1] * storage.stride;
}

// Calls visit(first) for squares that cover a run. The last may overlap the one before it.
template <class Visit>
ABREAST_INLINE void for_each_square(int count, Visit visit) {
  for (int first = 0; first < count; first += kLanes)
    visit(first + kLanes <= count ? first : count - kLanes);
}

template <int Width>
void load(const Storage& storage, const Transfer& transfer, const int* places, double* registers,
          int count) {
  if (storage.format == Storage::kLanes) {
    const double* lanes = static_cast<double*>(storage.data) + transfer.offset * storage.stride;
    for (int i = 0; i < transfer.count; ++i)
      __builtin_memcpy(registers + places[i] * Width, lanes + i * storage.stride, Width * 8);
    return;
  }
  const double* rows[Width];
  for (int lane = 0; lane < Width; ++lane)
    rows[lane] = row_of<double>(storage, transfer, lane, count);
  if (Width == 1 || transfer.count < kLanes) {
    for (int i = 0; i < transfer.count; ++i) {
      double* lanes = registers + places[i] * Width;
      for (int lane = 0; lane < Width; ++lane) lanes[lane] = rows[lane][i];
    }
    return;
  }
  for (int part = 0; part + kLanes <= Width; part += kLanes) {
    for_each_square(transfer.count, [&](int first) {
      Real square[kLanes];
#pragma GCC unroll 8
      for (int i = 0; i < kLanes; ++i)
        __builtin_memcpy(&square[i].lanes, rows[part + i] + first, sizeof(Real));
      transpose(square);
#pragma GCC unroll 8
      for (int i = 0; i < kLanes; ++i)
        __builtin_memcpy(registers + places[first + i] * Width + part, &square[i], sizeof(Real));
    });
  }
}

template <int Width, class Number>
void store_rows(const Storage& storage, const Transfer& transfer, const int* places,
                const double* registers, Lanes lanes) {
  if (Width == 1 || transfer.count < kLanes || lanes.skipped != 0) {
    for (int lane = 0; lane < lanes.count; ++lane) {
      if ((lanes.skipped >> static_cast<unsigned>(lane) & 1U) != 0) continue;
      auto* row = row_of<Number>(storage, transfer, lane, lanes.count);
      for (int i = 0; i < transfer.count; ++i) row[i] = registers[places[i] * Width + lane];
    }
    return;
  }
  for (int part = 0; part < lanes.count; part += kLanes) {
    Number* rows[kLanes];
    for (int i = 0; i < kLanes; ++i)
      rows[i] = row_of<Number>(storage, transfer, part + i, lanes.count);
    for_each_square(transfer.count, [&](int first) {
      Real square[kLanes];
#pragma GCC unroll 8
      for (int i = 0; i < kLanes; ++i)
        __builtin_memcpy(&square[i].lanes, registers + places[first + i] * Width + part,
                         sizeof(Real));
      transpose(square);
      // Backwards, so that the last robot's own lane overwrites those beyond the block.
#pragma GCC unroll 8
      for (int i = kLanes - 1; i >= 0; --i) {
        const auto row = __builtin_convertvector(square[i].lanes, Vector<Number, kLanes>);
        __builtin_memcpy(rows[i] + first, &row, sizeof row);
      }
    });
  }
}

template <int Width>
void store(const Storage& storage, const Transfer& transfer, const int* places,
           const double* registers, Lanes lanes) {
  if (storage.format == Storage::kDoubles)
    return store_rows<Width, double>(storage, transfer, places, registers, lanes);
  if (storage.format == Storage::kFloats)
    return store_rows<Width, float>(storage, transfer, places, registers, lanes);
  double* values = static_cast<double*>(storage.data) + transfer.offset * storage.stride;
  for (int i = 0; i < transfer.count; ++i)
    __builtin_memcpy(values + i * storage.stride, registers + places[i] * Width, Width * 8);
}

}  // namespace ABREAST_LANES
