// Compiled once per instruction set. Every operation is element-wise and correctly rounded, and
// sums run down the rows, so the vector width never changes a bit.
#include "buffers/kernels.h"

#include <cstdint>

#include "simd/vector.h"

namespace abreast::ABREAST_TARGET {
namespace {

using std::size_t;

template <class T>
ABREAST_INLINE T load(const void* address) {
  T value;
  __builtin_memcpy(&value, address, sizeof value);
  return value;
}

template <class T>
ABREAST_INLINE void store(void* address, T value) {
  __builtin_memcpy(address, &value, sizeof value);
}

// A comparison with NaN is false, so NaN passes through.
template <class T>
ABREAST_INLINE T clip(T value, T low, T high) {
  value = value < low ? low : value;
  return high < value ? high : value;
}

// Float32 serves when both ends are float32 and nothing is computed.
template <class Source, class Target, Mode>
struct Arithmetic {
  using Type = double;
};
template <Mode mode>
  requires(mode == Mode::cast || mode == Mode::clip)
struct Arithmetic<float, float, mode> {
  using Type = float;
};

// Leaves start anywhere, so nearly every 64-byte access would straddle two cache lines.
constexpr int kStripBytes = kVectorBytes < 32 ? kVectorBytes : 32;

// `Lanes` neighbouring columns, with their parameters held in registers.
template <class Source, class Target, Mode mode, int Lanes>
struct Strip {
  using Real = typename Arithmetic<Source, Target, mode>::Type;
  using Values = Vector<Real, Lanes>;

  ABREAST_INLINE void place(const Stages& stages, size_t first_column) {
    column = first_column;
    if constexpr (mode != Mode::cast) {
      constexpr bool kFloat = sizeof(Real) == sizeof(float);
      low = kFloat ? load<Values>(stages.low_float + column) : load<Values>(stages.low + column);
      high = kFloat ? load<Values>(stages.high_float + column) : load<Values>(stages.high + column);
    }
    if constexpr (mode == Mode::normalize || mode == Mode::denormalize) {
      centre = load<Values>(stages.centre + column);
      radius = load<Values>(stages.radius + column);
      limit += stages.limit;
    }
  }

  ABREAST_INLINE void read(const std::byte* row) {
    const auto stored = load<Vector<Source, Lanes>>(row + column * sizeof(Source));
    values = __builtin_convertvector(stored, Values);
    if constexpr (mode == Mode::denormalize) values = values * radius + centre;
    if constexpr (mode != Mode::cast) values = clip(values, low, high);
    if constexpr (mode == Mode::normalize) values = clip((values - centre) / radius, -limit, limit);
  }

  ABREAST_INLINE void write(std::byte* row) const {
    store(row + column * sizeof(Target), __builtin_convertvector(values, Vector<Target, Lanes>));
  }

  size_t column = 0;
  Values low{}, high{}, centre{}, radius{}, limit{}, values{};
};

// Runs a band of `Count` strips down all the rows. The last strip ends at column `end`, and so may
// overlap the one before it. That is right even in place, since all read before any writes.
template <class Source, class Target, Mode mode, int Lanes, int Count>
ABREAST_INLINE void transform_band(const Pass& pass, size_t column, size_t end) {
  Strip<Source, Target, mode, Lanes> strips[Count];
#pragma GCC unroll 4
  for (size_t i = 0; i < Count; ++i) {
    strips[i].place(pass.stages, i + 1 < Count ? column + i * Lanes : end - Lanes);
  }
  const std::byte* source = pass.source;
  std::byte* target = pass.target;
  const std::ptrdiff_t source_stride = pass.source_stride, target_stride = pass.target_stride;
#pragma GCC unroll 2
  for (size_t row = pass.rows; row > 0; --row, source += source_stride, target += target_stride) {
#pragma GCC unroll 4
    for (auto& strip : strips) strip.read(source);
#pragma GCC unroll 4
    for (const auto& strip : strips) strip.write(target);
  }
}

// The band with the fewest strips that reaches from `column` to the row's end.
template <class Source, class Target, Mode mode, int Lanes, int Count>
ABREAST_INLINE void transform_last_band(const Pass& pass, size_t column) {
  if (pass.columns - column > size_t{Count - 1} * Lanes) {
    transform_band<Source, Target, mode, Lanes, Count>(pass, column, pass.columns);
  } else if constexpr (Count > 1) {
    transform_last_band<Source, Target, mode, Lanes, Count - 1>(pass, column);
  }
}

// For rows of less than two strips of this width.
template <class Source, class Target, Mode mode, int Lanes>
ABREAST_INLINE void transform_short_rows(const Pass& pass) {
  if (pass.columns >= Lanes) {
    transform_last_band<Source, Target, mode, Lanes, 2>(pass, 0);
  } else if constexpr (Lanes > 1) {
    transform_short_rows<Source, Target, mode, Lanes / 2>(pass);
  }
}

template <class Source, class Target, Mode mode>
ABREAST_INLINE void transform_columns(const Pass& pass) {
  constexpr size_t kLanes = kStripBytes / sizeof(typename Arithmetic<Source, Target, mode>::Type);
  if (pass.columns < kLanes) return transform_short_rows<Source, Target, mode, kLanes / 2>(pass);
  // These leave the last band more than a strip, so that it does not reach back into them.
  size_t column = 0;
  for (; pass.columns - column > 4 * kLanes; column += 3 * kLanes) {
    transform_band<Source, Target, mode, kLanes, 3>(pass, column, column + 3 * kLanes);
  }
  transform_last_band<Source, Target, mode, kLanes, 4>(pass, column);
}

template <class Source, class Target>
void transform(const Pass& pass) {
  switch (pass.stages.mode) {
    case Mode::cast:
      return transform_columns<Source, Target, Mode::cast>(pass);
    case Mode::clip:
      return transform_columns<Source, Target, Mode::clip>(pass);
    case Mode::normalize:
      return transform_columns<Source, Target, Mode::normalize>(pass);
    case Mode::denormalize:
      return transform_columns<Source, Target, Mode::denormalize>(pass);
  }
}

// The loops from here on are plain enough for the compiler to vectorise.

template <class Source>
bool within_bounds(const Pass& pass) {
  const std::byte* source = pass.source;
  for (size_t row = 0; row < pass.rows; ++row, source += pass.source_stride) {
    std::uint64_t outside = 0;
    for (size_t column = 0; column < pass.columns; ++column) {
      const double value = load<Source>(source + column * sizeof(Source));
      outside += clip(value, pass.stages.low[column], pass.stages.high[column]) != value;
    }
    if (outside != 0) return false;
  }
  return true;
}

// Two passes, about the first row: a large offset costs no digits, and a constant column is exact.
template <class Source>
void moments(const void* values, size_t rows, size_t columns, double* __restrict mean,
             double* __restrict squares) {
  const auto* first = static_cast<const Source*>(values);
  const Source* end = first + rows * columns;
  for (size_t column = 0; column < columns; ++column) mean[column] = squares[column] = 0;
  for (const Source* row = first; row != end; row += columns) {
    for (size_t column = 0; column < columns; ++column) {
      mean[column] += static_cast<double>(row[column]) - first[column];
    }
  }
  for (size_t column = 0; column < columns; ++column) {
    mean[column] = first[column] + mean[column] / static_cast<double>(rows);
  }
  for (const Source* row = first; row != end; row += columns) {
    for (size_t column = 0; column < columns; ++column) {
      const double deviation = row[column] - mean[column];
      squares[column] += deviation * deviation;
    }
  }
}

ABREAST_INLINE double power_of_two(int exponent) {
  return __builtin_bit_cast(double, static_cast<std::uint64_t>(exponent + 1023) << 52U);
}

// Each codec says how one dtype is stored, and converts it to and from double.

template <class T>
struct Floating {
  using Stored = T;
  static double decode(T value) { return value; }
  static T encode(double value) { return static_cast<T>(value); }
};

struct Boolean {
  using Stored = std::uint8_t;
  static double decode(Stored value) { return value != 0 ? 1 : 0; }
  static Stored encode(double value) { return value != 0 ? 1 : 0; }
};

template <class T>
struct Integer {
  using Stored = T;
  static constexpr bool kSigned = static_cast<T>(-1) < 0;
  static constexpr T kMost = static_cast<T>(~std::uint64_t{0} >> (64 - 8 * sizeof(T) + kSigned));
  static constexpr T kLeast = kSigned ? -kMost - 1 : 0;

  static double decode(T value) { return static_cast<double>(value); }
  static T encode(double value) {
    if (value >= static_cast<double>(kMost)) return kMost;
    if (value > static_cast<double>(kLeast)) return static_cast<T>(value);
    return __builtin_isnan(value) ? 0 : kLeast;
  }
};

// IEEE binary16, by hand because GCC 11 has no such type on x86.
struct Half {
  using Stored = std::uint16_t;
  static constexpr Stored kSign = 0x8000, kInfinity = 0x7c00, kNaN = 0x7e00;

  static double decode(Stored bits) {
    const int exponent = bits / 1024 % 32, fraction = bits % 1024;
    double size = (fraction + 1024) * power_of_two(exponent - 25);
    if (exponent == 0) size = fraction * power_of_two(-24);
    if (exponent == 31) size = fraction == 0 ? __builtin_inf() : __builtin_nan("");
    return (bits & kSign) != 0 ? -size : size;
  }

  static Stored encode(double value) {
    const Stored sign = __builtin_signbit(value) ? kSign : 0;
    const double size = __builtin_fabs(value);
    if (!(size < 65520)) return sign | (__builtin_isnan(value) ? kNaN : kInfinity);
    int exponent = static_cast<int>(__builtin_bit_cast(std::uint64_t, size) >> 52U) - 1023;
    if (exponent < -14) exponent = -14;
    // Adding 2^52 rounds to the nearest integer, ties to even. A carry raises the exponent field.
    const double significand = (size * power_of_two(10 - exponent) + 0x1p52) - 0x1p52;
    return sign + (exponent + 14) * 1024 + static_cast<int>(significand);
  }
};

template <class Codec>
void widen(const std::byte* __restrict source, double* __restrict target, size_t count) {
  using Stored = typename Codec::Stored;
  for (size_t index = 0; index < count; ++index) {
    target[index] = Codec::decode(load<Stored>(source + index * sizeof(Stored)));
  }
}

template <class Codec>
void narrow(const double* __restrict source, std::byte* __restrict target, size_t count) {
  for (size_t index = 0; index < count; ++index) {
    store(target + index * sizeof(typename Codec::Stored), Codec::encode(source[index]));
  }
}

// The codecs in the order of DType.
template <class... Codec>
constexpr Kernels make_kernels() {
  static_assert(sizeof...(Codec) == kNumDTypes);
  return {.transform = {{transform<float, float>, transform<float, double>},
                        {transform<double, float>, transform<double, double>}},
          .within_bounds = {within_bounds<float>, within_bounds<double>},
          .moments = {moments<float>, moments<double>},
          .widen = {widen<Codec>...},
          .narrow = {narrow<Codec>...}};
}

}  // namespace

extern constexpr Kernels kBufferKernels =
    make_kernels<Boolean, Integer<std::int8_t>, Integer<std::int16_t>, Integer<std::int32_t>,
                 Integer<std::int64_t>, Integer<std::uint8_t>, Integer<std::uint16_t>,
                 Integer<std::uint32_t>, Integer<std::uint64_t>, Half, Floating<float>,
                 Floating<double>>();

}  // namespace abreast::ABREAST_TARGET
