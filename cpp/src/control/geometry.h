// Vectors, rotations and the circle, from correctly rounded operations alone.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

namespace abreast::control {

using Vector = std::array<double, 3>;
using Rotation = std::array<double, 4>;  // w, x, y, z

inline Vector vector_at(const double* v) { return {v[0], v[1], v[2]}; }
inline Rotation rotation_at(const double* q) { return {q[0], q[1], q[2], q[3]}; }

// NaN stays NaN.
inline double clip(double value, double low, double high) {
  return std::min(std::max(value, low), high);
}

// 1 or 0, by way of its bits. A compiler would else branch, and on a foot's contact guess wrongly.
inline double indicator(bool holds) {
  return std::bit_cast<double>(-static_cast<std::uint64_t>(holds) &
                               std::bit_cast<std::uint64_t>(1.0));
}

inline double length(const Vector& v) { return std::sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]); }

inline Vector cross(const Vector& a, const Vector& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

inline Rotation compose(const Rotation& a, const Rotation& b) {
  return {a[0] * b[0] - a[1] * b[1] - a[2] * b[2] - a[3] * b[3],
          a[0] * b[1] + a[1] * b[0] + a[2] * b[3] - a[3] * b[2],
          a[0] * b[2] - a[1] * b[3] + a[2] * b[0] + a[3] * b[1],
          a[0] * b[3] + a[1] * b[2] - a[2] * b[1] + a[3] * b[0]};
}

// All zeros count as no rotation, as in MuJoCo.
inline Rotation normalized(const Rotation& q) {
  const double squared = q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3];
  if (squared == 0) return {1, 0, 0, 0};
  const double scale = 1 / std::sqrt(squared);
  return {q[0] * scale, q[1] * scale, q[2] * scale, q[3] * scale};
}

// A frame after a small turn, given in its own axes. It is right to second order in the angle.
inline Rotation turned(const Rotation& frame, const Vector& turn) {
  return normalized(compose(frame, {1, turn[0] / 2, turn[1] / 2, turn[2] / 2}));
}

// A vector's coordinates in a frame.
inline Vector into(const Rotation& frame, const Vector& v) {
  const Vector axis{frame[1], frame[2], frame[3]};
  const Vector once = cross(v, axis);
  const Vector twice = cross(once, axis);
  return {v[0] + 2 * (frame[0] * once[0] + twice[0]), v[1] + 2 * (frame[0] * once[1] + twice[1]),
          v[2] + 2 * (frame[0] * once[2] + twice[2])};
}

// The world's (0, 0, -1) in a frame.
inline Vector down_in(const Rotation& frame) {
  const auto [w, x, y, z] = frame;
  return {2 * (w * y - x * z), -2 * (w * x + y * z), 2 * (x * x + y * y) - 1};
}

// What is left of a number after its whole part. A restored state may hold anything, so this is
// zero for a number that is negative, huge or NaN.
inline double fraction(double value) {
  if (!(value >= 0 && value < 0x1p53)) return 0;
  return value - static_cast<double>(static_cast<long long>(value));
}

// The sine and cosine of 2 pi phase, for a phase from 0 to 1: Taylor's series about the nearest
// quarter turn, where the first term left out is below 1e-16.
inline std::array<double, 2> on_circle(double phase) {
  const int quarter = (static_cast<int>(8 * phase) + 1) / 2;
  const double x = 2 * std::numbers::pi * (phase - 0.25 * quarter);
  double sine = 1;
  double cosine = 1;
#pragma GCC unroll 8
  for (int n = 16; n > 0; n -= 2) {
    sine = 1 - x * x * (1.0 / (n * (n + 1))) * sine;
    cosine = 1 - x * x * (1.0 / (n * (n - 1))) * cosine;
  }
  sine *= x;
  const double around[] = {sine, cosine, -sine, -cosine};
  return {around[quarter % 4], around[(quarter + 1) % 4]};
}

}  // namespace abreast::control
