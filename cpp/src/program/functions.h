// The elementary functions of programs, for one double or a vector of them.
//
// Unlike those of the physics, they fuse nothing, so that every instruction set gives the same
// bits. Each is within a few roundings, and treats NaN, infinities and zeros as the C library does.
#pragma once

#include "simd/lanes.h"

namespace ABREAST_LANES {

using Doubles = Vector<double>;
using Words = Vector<unsigned long long>;

inline constexpr double kPi = 3.14159265358979323846;
inline constexpr double kInfinity = __builtin_huge_val();
inline constexpr double kNan = __builtin_nan("");
// Adding this rounds to a whole number, and leaves it in the low bits.
inline constexpr double kRounder = 0x1.8p52;
// The logarithm of 2, in a part whose multiples are exact and the rest.
inline constexpr double kLn2High = 0x1.62e42feep-1, kLn2Low = 0x1.a39ef35793c76p-33;
inline constexpr unsigned long long kSignBit = 1ULL << 63U, kMantissa = (1ULL << 52U) - 1;

ABREAST_INLINE unsigned long long bits_of(double x) {
  return __builtin_bit_cast(unsigned long long, x);
}
ABREAST_INLINE Words bits_of(Doubles x) { return __builtin_bit_cast(Words, x); }
ABREAST_INLINE double number_of(unsigned long long x) { return __builtin_bit_cast(double, x); }
ABREAST_INLINE Doubles number_of(Words x) { return __builtin_bit_cast(Doubles, x); }
ABREAST_INLINE double square_root(double x) { return __builtin_sqrt(x); }
ABREAST_INLINE Doubles square_root(Doubles x) { return sqrt(Real(x)).lanes; }
ABREAST_INLINE double to_float32(double x) { return static_cast<float>(x); }
ABREAST_INLINE Doubles to_float32(Doubles x) {
  return __builtin_convertvector(__builtin_convertvector(x, Vector<float, kLanes>), Doubles);
}
ABREAST_INLINE bool any_above(double x, double most) { return x > most; }
ABREAST_INLINE bool any_above(Doubles x, double most) { return any(Real(x) > most); }

template <class Function>
ABREAST_INLINE double by_lane(double a, double b, Function function) {
  return function(a, b);
}
template <class Function>
ABREAST_INLINE Doubles by_lane(Doubles a, Doubles b, Function function) {
  for (int lane = 0; lane < kLanes; ++lane) a[lane] = function(a[lane], b[lane]);
  return a;
}

// Subtracting zero, unlike adding it, changes no value.
template <class T>
ABREAST_INLINE T all(double value) {
  return value - T{};
}

template <class T>
ABREAST_INLINE T magnitude(T x) {
  return number_of(bits_of(x) & ~kSignBit);
}

template <class T>
ABREAST_INLINE T with_sign(T x, T sign) {
  return number_of((bits_of(x) & ~kSignBit) | (bits_of(sign) & kSignBit));
}

// To even.
template <class T>
ABREAST_INLINE T nearest_whole(T x) {
  const T size = magnitude(x);
  return size < 0x1p52 ? with_sign(size + 0x1p52 - 0x1p52, x) : x;
}

template <class T>
ABREAST_INLINE T round_down(T x) {
  const T nearest = nearest_whole(x);
  return nearest > x ? nearest - 1 : nearest;
}

// Of a whole number within +-2^51, in two's complement; and back, from 0 up to 2^52.
template <class T>
ABREAST_INLINE auto to_integer(T whole) {
  return bits_of(whole + kRounder) - bits_of(kRounder);
}
template <class Word>
ABREAST_INLINE auto from_integer(Word word) {
  return number_of(word | bits_of(0x1p52)) - 0x1p52;
}

// The sum of coefficient(n) x^n for n below Terms, by Horner's rule.
template <int Terms, int First = 0, class T, class Coefficient>
ABREAST_INLINE T series(T x, Coefficient coefficient) {
  constexpr double kFirst = coefficient(First);
  if constexpr (First + 1 == Terms) {
    return all<T>(kFirst);
  } else {
    return kFirst + x * series<Terms, First + 1>(x, coefficient);
  }
}

constexpr double factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }

template <class T>
ABREAST_INLINE T exponential(T x) {
  x = x < -746 ? all<T>(-746) : x;
  x = x > 710 ? all<T>(710) : x;
  const T twos = x * (1 / (kLn2High + kLn2Low)) + kRounder - kRounder;
  const T rest = x - twos * kLn2High - twos * kLn2Low;
  // In two factors, since 2^twos may itself be out of range.
  const T half = twos * 0.5 + kRounder - kRounder;
  const auto power_of_two = [](T whole) { return number_of(to_integer(whole + 1023) << 52U); };
  return series<14>(rest, [](int n) { return 1 / factorial(n); }) * power_of_two(half) *
         power_of_two(twos - half);
}

// With x = m 2^e and m near 1, log m is 2 atanh((m - 1) / (m + 1)).
template <class T>
ABREAST_INLINE T logarithm(T x) {
  const auto subnormal = x < 0x1p-1022;
  const auto bits = bits_of(subnormal ? x * 0x1p54 : x);
  T twos = from_integer(bits >> 52U) - (subnormal ? all<T>(1023 + 54) : all<T>(1023));
  T m = number_of((bits & kMantissa) | bits_of(1.0));
  const auto large = m > 1.4142135623730951;
  twos = large ? twos + 1 : twos;
  m = large ? m * 0.5 : m;
  const T s = (m - 1) / (m + 1);
  const T near_one = s * series<11>(s * s, [](int n) { return 2.0 / (2 * n + 1); });
  const T ordinary = x < kInfinity ? twos * kLn2High + (twos * kLn2Low + near_one) : x;
  return x > 0 ? ordinary : (x == 0 ? all<T>(-kInfinity) : all<T>(kNan));
}

// The sine of x plus `Quarters` quarter turns, by Taylor's series about the nearest quarter turn.
template <unsigned Quarters, class T>
ABREAST_INLINE T shifted_sine(T x) {
  const T rounded = x * (2 / kPi) + kRounder;
  const T turns = rounded - kRounder;
  const T rest =
      x - turns * 0x1.921fb544p0 - turns * 0x1.0b4611a6p-34 - turns * 0x1.3198a2e037073p-69;
  const T y = -(rest * rest);
  const T sine = rest * series<9>(y, [](int n) { return 1 / factorial(2 * n + 1); });
  const T cosine = series<9>(y, [](int n) { return 1 / factorial(2 * n); });
  const auto quadrant = bits_of(rounded) + Quarters;
  const T result =
      number_of(bits_of((quadrant & 1U) != 0 ? cosine : sine) ^ (quadrant & 2U) << 62U);
  constexpr double kLargest = 1e6;  // beyond it, the multiples of a quarter turn are not exact
  if (!any_above(magnitude(x), kLargest)) return result;
  return by_lane(x, result, [](double angle, double near) {
    if (!(magnitude(angle) > kLargest)) return near;
    return Quarters == 0 ? __builtin_sin(angle) : __builtin_cos(angle);
  });
}

// By Taylor's series about 0, 1 or infinity, whichever is within a sixteenth of a turn.
template <class T>
ABREAST_INLINE T arc_tangent(T x) {
  const T size = magnitude(x);
  const auto small = size < 0.41421356237309503;
  const auto large = size > 2.414213562373095;
  const T t = (small ? size : (large ? all<T>(-1) : size - 1)) /
              (small ? all<T>(1) : (large ? size : size + 1));
  const T centre = small ? T{} : (large ? all<T>(kPi / 2) : all<T>(kPi / 4));
  return with_sign(centre + t * series<21>(-(t * t), [](int n) { return 1.0 / (2 * n + 1); }), x);
}

// As Random::mix.
template <class Word>
ABREAST_INLINE Word mix(Word x) {
  x += 0x9E3779B97F4A7C15ULL;
  x = (x ^ x >> 30U) * 0xBF58476D1CE4E5B9ULL;
  x = (x ^ x >> 27U) * 0x94D049BB133111EBULL;
  return x ^ x >> 31U;
}

}  // namespace ABREAST_LANES
