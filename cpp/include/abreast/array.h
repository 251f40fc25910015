// Element types, and a reference to an array that lies anywhere, with any strides.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>

namespace abreast {

enum class DType {
  boolean,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  float32,
  float64,
};
inline constexpr int kNumDTypes = 12;

// NumPy's name for the type.
std::string_view dtype_name(DType dtype) noexcept;

constexpr std::size_t item_size(DType dtype) noexcept {
  constexpr std::size_t kSizes[kNumDTypes] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 4, 8};
  return kSizes[static_cast<int>(dtype)];
}

constexpr bool is_floating(DType dtype) noexcept { return dtype >= DType::float16; }

template <class T>
constexpr DType dtype_of() noexcept {
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8);
  if (std::is_same_v<std::remove_cv_t<T>, bool>) return DType::boolean;
  DType dtype = std::is_floating_point_v<T> ? DType::float16
                : std::is_signed_v<T>       ? DType::int8
                                            : DType::uint8;
  while (item_size(dtype) != sizeof(T)) dtype = static_cast<DType>(static_cast<int>(dtype) + 1);
  return dtype;
}

// Holds any value of any DType exactly. A double would round the 64-bit integers.
// Apple silicon has nothing wider than a double, so there integers beyond 2^53 are rounded.
using Number = long double;

// The most axes that an array may have, batch axes included.
inline constexpr int kMaxAxes = 12;

// Does not own its memory. Elements need not be aligned.
struct ArrayRef {
  // A C-ordered array. Throws std::invalid_argument if it has too many axes.
  static ArrayRef dense(const void* data, DType dtype, std::span<const std::int64_t> shape);

  template <class T>
  static ArrayRef of(std::span<T> values) {
    const std::int64_t shape[] = {static_cast<std::int64_t>(values.size())};
    return dense(values.data(), dtype_of<T>(), shape);
  }

  // Appends an axis. Throws std::invalid_argument beyond kMaxAxes.
  void add_axis(std::int64_t length, std::int64_t stride);

  std::byte* data = nullptr;
  DType dtype = DType::float32;
  int axes = 0;
  std::int64_t shape[kMaxAxes] = {};
  std::int64_t strides[kMaxAxes] = {};  // In bytes; may be zero or negative.
  int block = -1;                       // If not negative: see Transfer::move_sources.
};

}  // namespace abreast
