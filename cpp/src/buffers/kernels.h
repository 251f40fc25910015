// The loops that are compiled once per instruction set. None needs aligned memory.
#pragma once

#include <cstddef>

#include "abreast/array.h"
#include "simd/target.h"

namespace abreast {

// Which formula of Transform applies.
enum class Mode { cast, clip, normalize, denormalize };

// One parameter per column. Those that the mode does not use may be null.
struct Stages {
  Mode mode = Mode::cast;
  const double* low = nullptr;
  const double* high = nullptr;
  const float* low_float = nullptr;  // Rounded; clipping commutes with rounding.
  const float* high_float = nullptr;
  const double* centre = nullptr;
  const double* radius = nullptr;
  double limit = 0;
};

// A matrix whose rows are contiguous. Source and target are the same memory or do not overlap.
struct Pass {
  const std::byte* source;
  std::ptrdiff_t source_stride;  // Bytes from row to row.
  std::byte* target;
  std::ptrdiff_t target_stride;
  std::size_t rows;
  std::size_t columns;
  Stages stages;
};

// An index of two elements is 0 for float32 and 1 for float64.
struct Kernels {
  void (*transform[2][2])(const Pass&);  // [source][target]
  bool (*within_bounds[2])(const Pass&);

  // Of each column of a dense matrix with at least one row: the mean, and the sum of squared
  // deviations from it.
  void (*moments[2])(const void* values, std::size_t rows, std::size_t columns, double* mean,
                     double* squares);

  // By DType. Narrowing to an integer rounds towards zero and saturates, and NaN gives zero.
  void (*widen[kNumDTypes])(const std::byte* source, double* target, std::size_t count);
  void (*narrow[kNumDTypes])(const double* source, std::byte* target, std::size_t count);
};

// The target must be supported.
const Kernels& kernels_for(Target target);

}  // namespace abreast
