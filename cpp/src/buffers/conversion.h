// One matrix on its way from one dtype and stride to another, through a Transform.
#pragma once

#include <algorithm>
#include <optional>

#include "abreast/transform.h"

namespace abreast {

// Kernels walk down the rows a few columns at a time, so rows come in tiles that fit the L2 cache.
// Tiles small enough for L1 are slower: too few rows then share the cost of starting a column.
constexpr std::size_t rows_per_tile(std::size_t row_bytes) {
  constexpr std::size_t kTileBytes = 128U << 10U, kMostRows = 256;
  return std::clamp<std::size_t>(kTileBytes / std::max<std::size_t>(1, row_bytes), 1, kMostRows);
}

// Whether every value of `from` is one of `to`, or both are floating-point, where rounding is
// what a cast is expected to do.
bool is_safe_cast(DType from, DType to) noexcept;

// Contiguous float32 and float64 rows go straight through a kernel. All else goes in chunks that
// are widened on the stack, so memory is still read and written once.
struct Conversion {
  struct Side {
    std::byte* data;
    DType dtype;
    std::ptrdiff_t step;    // Bytes from element to element.
    std::ptrdiff_t stride;  // Bytes from row to row.

    bool is_contiguous() const noexcept {
      return step == static_cast<std::ptrdiff_t>(item_size(dtype));
    }
    std::byte* at(std::size_t row, std::size_t column) const noexcept {
      return data + static_cast<std::ptrdiff_t>(row) * stride +
             static_cast<std::ptrdiff_t>(column) * step;
    }
  };

  // At most `most` rows, from row `from` on.
  Conversion some_rows(std::size_t from, std::size_t most) const noexcept {
    Conversion part = *this;
    part.source.data = source.at(from, 0);
    part.target.data = target.at(from, 0);
    part.rows = std::min(most, rows - from);
    return part;
  }

  bool is_plain_copy() const noexcept {
    return transform == nullptr && source.dtype == target.dtype && source.is_contiguous() &&
           target.is_contiguous();
  }

  void run() const noexcept;
  // The first value, after clipping, that the target's dtype would change. Writes nothing.
  std::optional<Number> first_inexact() const noexcept;
  // Whether the source is within the transform's bounds.
  bool within_bounds() const noexcept;

  Side source, target;
  std::size_t rows, count;
  const Transform* transform = nullptr;
  std::size_t first = 0;  // The transform's element that column 0 meets.
  const Kernels* kernels = nullptr;

 private:
  struct Chunk;
  Stages stages(std::size_t column) const noexcept;
  template <class Visit>
  bool each_chunk(bool exact, Visit visit) const;
  void apply(double* values, const Chunk& chunk) const noexcept;
  void apply(Number* values, const Chunk& chunk) const noexcept;
};

}  // namespace abreast
