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
  if constexpr (Width == 1) {
    for (int i = 0; i < transfer.count; ++i) registers[places[i]] = rows[0][i];
  } else {
    for (int part = 0; part < Width; part += kLanes) {
      rows_to_lanes<double>(rows + part, transfer.count,
                            [&](int i) { return registers + places[i] * Width + part; });
    }
  }
}

template <int Width, class Number>
void store_rows(const Storage& storage, const Transfer& transfer, const int* places,
                const double* registers, Lanes lanes) {
  Number* rows[Width];
  for (int lane = 0; lane < Width; ++lane) {
    const bool kept =
        lane < lanes.count && (lanes.skipped >> static_cast<unsigned>(lane) & 1U) == 0;
    rows[lane] = kept ? row_of<Number>(storage, transfer, lane, lanes.count) : nullptr;
  }
  if constexpr (Width == 1) {
    if (rows[0] == nullptr) return;
    for (int i = 0; i < transfer.count; ++i) rows[0][i] = registers[places[i]];
  } else {
    for (int part = 0; part < Width; part += kLanes) {
      lanes_to_rows<double>(rows + part, transfer.count, [&](int i) {
        return *reinterpret_cast<const Doubles*>(registers + places[i] * Width + part);
      });
    }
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
