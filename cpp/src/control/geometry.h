// Vectors and rotations, of numbers or of a program's values, from correctly rounded operations.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "abreast/program.h"

namespace abreast::control {

using math::clip, math::select, math::sqrt, std::sqrt;

inline double select(bool condition, double yes, double no) { return condition ? yes : no; }

// NaN stays NaN.
inline double clip(double value, double low, double high) {
  return std::min(std::max(value, low), high);
}

template <class T>
using VectorOf = std::array<T, 3>;
template <class T>
using RotationOf = std::array<T, 4>;  // w, x, y, z
using Vector = VectorOf<double>;
using Rotation = RotationOf<double>;

template <class T>
VectorOf<T> vector_at(const T* v) {
  return {v[0], v[1], v[2]};
}

template <class T>
RotationOf<T> rotation_at(const T* q) {
  return {q[0], q[1], q[2], q[3]};
}

template <class T, std::size_t Size>
Values values_of(const std::array<T, Size>& array) {
  return {array.begin(), array.end()};
}

template <class T = double>
T length(const VectorOf<T>& v) {
  return sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]);
}

template <class T = double>
VectorOf<T> cross(const VectorOf<T>& a, const VectorOf<T>& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

template <class T = double>
RotationOf<T> compose(const RotationOf<T>& a, const RotationOf<T>& b) {
  return {a[0] * b[0] - a[1] * b[1] - a[2] * b[2] - a[3] * b[3],
          a[0] * b[1] + a[1] * b[0] + a[2] * b[3] - a[3] * b[2],
          a[0] * b[2] - a[1] * b[3] + a[2] * b[0] + a[3] * b[1],
          a[0] * b[3] + a[1] * b[2] - a[2] * b[1] + a[3] * b[0]};
}

// All zeros count as no rotation, as in MuJoCo.
template <class T = double>
RotationOf<T> normalized(const RotationOf<T>& q) {
  const T squared = q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3];
  const T scale = select(squared == 0, 0, 1 / sqrt(squared));
  return {select(squared == 0, 1, q[0] * scale), q[1] * scale, q[2] * scale, q[3] * scale};
}

// A frame after a small turn, given in its own axes. It is right to second order in the angle.
template <class T = double>
RotationOf<T> turned(const RotationOf<T>& frame, const VectorOf<T>& turn) {
  return normalized(compose(frame, {1, turn[0] * 0.5, turn[1] * 0.5, turn[2] * 0.5}));
}

// A vector's coordinates in a frame.
template <class T = double>
VectorOf<T> into(const RotationOf<T>& frame, const VectorOf<T>& v) {
  const VectorOf<T> axis{frame[1], frame[2], frame[3]};
  const VectorOf<T> once = cross(v, axis);
  const VectorOf<T> twice = cross(once, axis);
  return {v[0] + 2 * (frame[0] * once[0] + twice[0]), v[1] + 2 * (frame[0] * once[1] + twice[1]),
          v[2] + 2 * (frame[0] * once[2] + twice[2])};
}

// The world's (0, 0, -1) in a frame.
template <class T = double>
VectorOf<T> down_in(const RotationOf<T>& frame) {
  const auto [w, x, y, z] = frame;
  return {2 * (w * y - x * z), -2 * (w * x + y * z), 2 * (x * x + y * y) - 1};
}

// What is left of a number after its whole part. A restored state may hold anything, so this is
// zero for a number that is negative, huge or NaN.
inline Value fraction(Value value) {
  return select(value >= 0 && value < 0x1p53, value - math::floor(value), 0);
}

}  // namespace abreast::control
