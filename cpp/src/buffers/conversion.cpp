#include "buffers/conversion.h"

#include <cmath>
#include <cstring>
#include <limits>

#include "buffers/kernels.h"

namespace abreast {
namespace {

constexpr std::size_t kChunk = 256;

bool has_kernel(const Conversion::Side& side) {
  return side.dtype >= DType::float32 && side.is_contiguous();
}

bool is_double(DType dtype) { return dtype == DType::float64; }

bool exceeds_double(DType dtype) { return dtype == DType::int64 || dtype == DType::uint64; }

template <std::size_t Bytes>
void copy_items(const std::byte* source, std::ptrdiff_t source_step, std::byte* target,
                std::ptrdiff_t target_step, std::size_t count) {
  for (; count > 0; --count, source += source_step, target += target_step) {
    std::memmove(target, source, Bytes);
  }
}

void copy_strided(DType dtype, const std::byte* source, std::ptrdiff_t source_step,
                  std::byte* target, std::ptrdiff_t target_step, std::size_t count) {
  const std::size_t bytes = item_size(dtype);
  const auto copy = bytes == 1   ? copy_items<1>
                    : bytes == 2 ? copy_items<2>
                    : bytes == 4 ? copy_items<4>
                                 : copy_items<8>;
  copy(source, source_step, target, target_step, count);
}

template <class T>
void decode_as(const std::byte* bytes, Number* values, std::size_t count) {
  for (std::size_t index = 0; index < count; ++index) {
    T value;
    std::memcpy(&value, bytes + index * sizeof(T), sizeof(T));
    values[index] = value;
  }
}

// Saturates as the kernels do.
template <class T>
void encode_as(const Number* values, std::byte* bytes, std::size_t count) {
  using Limits = std::numeric_limits<T>;
  for (std::size_t index = 0; index < count; ++index) {
    const Number number = values[index];
    T value{};
    if constexpr (Limits::is_integer) {
      // Where Number rounds the greatest integer upwards, a clamp would leave it out of range.
      if (number >= static_cast<Number>(Limits::max())) {
        value = Limits::max();
      } else if (!std::isnan(number)) {
        value = static_cast<T>(std::max(number, static_cast<Number>(Limits::min())));
      }
    } else {
      value = static_cast<T>(number);
    }
    std::memcpy(bytes + index * sizeof(T), &value, sizeof(T));
  }
}

void decode(const Kernels& kernels, DType dtype, const std::byte* bytes, double* values,
            std::size_t count) {
  kernels.widen[static_cast<int>(dtype)](bytes, values, count);
}

void encode(const Kernels& kernels, DType dtype, const double* values, std::byte* bytes,
            std::size_t count) {
  kernels.narrow[static_cast<int>(dtype)](values, bytes, count);
}

void decode(const Kernels& kernels, DType dtype, const std::byte* bytes, Number* values,
            std::size_t count) {
  if (dtype == DType::int64) return decode_as<std::int64_t>(bytes, values, count);
  if (dtype == DType::uint64) return decode_as<std::uint64_t>(bytes, values, count);
  double doubles[kChunk];
  decode(kernels, dtype, bytes, doubles, count);
  std::copy_n(doubles, count, values);
}

void encode(const Kernels& kernels, DType dtype, const Number* values, std::byte* bytes,
            std::size_t count) {
  if (dtype == DType::int64) return encode_as<std::int64_t>(values, bytes, count);
  if (dtype == DType::uint64) return encode_as<std::uint64_t>(values, bytes, count);
  // By way of double, a large integer would be rounded twice.
  if (dtype == DType::float32) return encode_as<float>(values, bytes, count);
  double doubles[kChunk];
  std::copy_n(values, count, doubles);
  encode(kernels, dtype, doubles, bytes, count);
}

}  // namespace

bool is_safe_cast(DType from, DType to) noexcept {
  if (from == to || from == DType::boolean) return true;
  if (is_floating(from)) return is_floating(to);
  const auto is_unsigned = [](DType dtype) { return DType::uint8 <= dtype && !is_floating(dtype); };
  return item_size(to) > item_size(from) && (is_unsigned(from) || !is_unsigned(to));
}

struct Conversion::Chunk {
  std::size_t row, column, count;
};

Stages Conversion::stages(std::size_t column) const noexcept {
  return transform == nullptr ? Stages{} : transform->stages(first + column);
}

// Calls visit(values, chunk) on the widened source until it returns false. The values are Numbers
// if `exact`, else doubles.
template <class Visit>
bool Conversion::each_chunk(bool exact, Visit visit) const {
  alignas(64) std::byte gathered[kChunk * sizeof(double)];
  alignas(64) double doubles[kChunk];
  Number numbers[kChunk];
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t column = 0; column < count; column += kChunk) {
      const Chunk chunk{row, column, std::min(kChunk, count - column)};
      const std::byte* bytes = source.at(row, column);
      if (!source.is_contiguous()) {
        copy_strided(source.dtype, bytes, source.step, gathered, item_size(source.dtype),
                     chunk.count);
        bytes = gathered;
      }
      const auto widen_and_visit = [&](auto* values) {
        decode(*kernels, source.dtype, bytes, values, chunk.count);
        return visit(values, chunk);
      };
      if (!(exact ? widen_and_visit(numbers) : widen_and_visit(doubles))) return false;
    }
  }
  return true;
}

void Conversion::apply(double* values, const Chunk& chunk) const noexcept {
  if (transform == nullptr) return;
  auto* bytes = reinterpret_cast<std::byte*>(values);
  kernels->transform[1][1]({bytes, 0, bytes, 0, 1, chunk.count, stages(chunk.column)});
}

void Conversion::apply(Number* values, const Chunk& chunk) const noexcept {
  if (transform == nullptr) return;
  for (std::size_t index = 0; index < chunk.count; ++index) {
    const auto [low, high] = transform->exact_bounds(first + chunk.column + index);
    values[index] = std::clamp(values[index], low, high);
  }
}

void Conversion::run() const noexcept {
  if (has_kernel(source) && has_kernel(target)) {
    // Walking down long rows would put a whole column in few sets of the cache.
    constexpr std::size_t kLongRow = 128;
    const auto kernel = kernels->transform[is_double(source.dtype)][is_double(target.dtype)];
    Pass pass{nullptr, source.stride, nullptr, target.stride, count < kLongRow ? rows : 1,
              count,   stages(0)};
    for (std::size_t row = 0; row < rows; row += pass.rows) {
      pass.source = source.at(row, 0);
      pass.target = target.at(row, 0);
      kernel(pass);
    }
    return;
  }
  if (transform == nullptr && source.dtype == target.dtype) {
    for (std::size_t row = 0; row < rows; ++row) {
      if (is_plain_copy()) {
        std::memmove(target.at(row, 0), source.at(row, 0), count * item_size(source.dtype));
      } else {
        copy_strided(source.dtype, source.at(row, 0), source.step, target.at(row, 0), target.step,
                     count);
      }
    }
    return;
  }
  const bool exact = (exceeds_double(source.dtype) || exceeds_double(target.dtype)) &&
                     (transform == nullptr || !transform->normalizes());
  each_chunk(exact, [&](auto* values, const Chunk& chunk) {
    apply(values, chunk);
    std::byte* place = target.at(chunk.row, chunk.column);
    std::byte packed[kChunk * sizeof(double)];
    encode(*kernels, target.dtype, values, target.is_contiguous() ? place : packed, chunk.count);
    if (!target.is_contiguous()) {
      copy_strided(target.dtype, packed, item_size(target.dtype), place, target.step, chunk.count);
    }
    return true;
  });
}

std::optional<Number> Conversion::first_inexact() const noexcept {
  std::optional<Number> found;
  const bool exact = exceeds_double(source.dtype) || exceeds_double(target.dtype);
  each_chunk(exact, [&]<class Wide>(Wide* values, const Chunk& chunk) {
    apply(values, chunk);
    std::byte packed[kChunk * sizeof(double)];
    Wide returned[kChunk];
    encode(*kernels, target.dtype, values, packed, chunk.count);
    decode(*kernels, target.dtype, packed, returned, chunk.count);
    const Wide* changed = std::mismatch(values, values + chunk.count, returned).first;
    if (changed != values + chunk.count) found = *changed;
    return !found.has_value();
  });
  return found;
}

bool Conversion::within_bounds() const noexcept {
  if (has_kernel(source)) {
    return kernels->within_bounds[is_double(source.dtype)](
        {source.data, source.stride, nullptr, 0, rows, count, stages(0)});
  }
  return each_chunk(exceeds_double(source.dtype),
                    [&]<class Wide>(Wide* values, const Chunk& chunk) {
                      if constexpr (std::is_same_v<Wide, double>) {
                        const auto* bytes = reinterpret_cast<const std::byte*>(values);
                        return kernels->within_bounds[1](
                            {bytes, 0, nullptr, 0, 1, chunk.count, stages(chunk.column)});
                      } else {
                        Number clipped[kChunk];
                        std::copy_n(values, chunk.count, clipped);
                        apply(clipped, chunk);
                        return std::equal(values, values + chunk.count, clipped);
                      }
                    });
}

}  // namespace abreast
