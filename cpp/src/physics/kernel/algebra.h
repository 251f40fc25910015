// Vectors, matrices and quaternions on lanes.
#pragma once

#include "physics/plan/plan.h"
#include "simd/functions.h"

namespace ABREAST_LANES {

// Below this, a length or a mass counts as zero.
inline constexpr double kTiny = 1e-15;

struct Vec3 {
  Real x, y, z;
};

// By columns: for a rotation, the frame's three axes.
struct Mat3 {
  Vec3 x, y, z;
};

struct Sym3 {
  Real xx, yy, zz, xy, xz, yz;
};

struct Quat {
  Real w;
  Vec3 v;
};

struct WideVec3 {
  Wide x, y, z;
};

// Three constants or three consecutive lane values.
template <class T>
ABREAST_INLINE Vec3 vec3(const T* values) {
  return {values[0], values[1], values[2]};
}
template <class T>
ABREAST_INLINE Quat quat(const T* values) {
  return {values[0], vec3(values + 1)};
}
ABREAST_INLINE Mat3 mat3(const Constant* columns) {
  return {vec3(columns), vec3(columns + 3), vec3(columns + 6)};
}
ABREAST_INLINE Sym3 sym3(const Real* v) { return {v[0], v[1], v[2], v[3], v[4], v[5]}; }
ABREAST_INLINE void store(Real* values, const Vec3& v) {
  values[0] = v.x;
  values[1] = v.y;
  values[2] = v.z;
}
inline void set_lane(Vec3& vector, int lane, const double* values) {
  vector.x.lanes[lane] = values[0];
  vector.y.lanes[lane] = values[1];
  vector.z.lanes[lane] = values[2];
}

// A scaled vector that is not rounded yet, as Product is for numbers.
struct Scaled {
  ABREAST_INLINE operator Vec3() const { return {v.x * s, v.y * s, v.z * s}; }
  Vec3 v;
  Real s;
};

ABREAST_INLINE Scaled operator*(const Vec3& v, Real s) { return {v, s}; }
ABREAST_INLINE Vec3 operator-(const Vec3& a) { return {-a.x, -a.y, -a.z}; }
ABREAST_INLINE Vec3 operator+(const Vec3& a, const Vec3& b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}
ABREAST_INLINE Vec3 operator-(const Vec3& a, const Vec3& b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}
ABREAST_INLINE Vec3 operator+(const Vec3& a, const Scaled& b) {
  return {a.x + b.v.x * b.s, a.y + b.v.y * b.s, a.z + b.v.z * b.s};
}
ABREAST_INLINE Vec3 operator-(const Vec3& a, const Scaled& b) {
  return {a.x - b.v.x * b.s, a.y - b.v.y * b.s, a.z - b.v.z * b.s};
}
template <class T>
ABREAST_INLINE void operator+=(Vec3& a, const T& b) {
  a = a + b;
}
template <class T>
ABREAST_INLINE void operator-=(Vec3& a, const T& b) {
  a = a - b;
}

ABREAST_INLINE Real dot(const Vec3& a, const Vec3& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
ABREAST_INLINE Real norm(const Vec3& a) { return sqrt(dot(a, a)); }
ABREAST_INLINE Vec3 each_times(const Vec3& a, const Vec3& b) {
  return {a.x * b.x, a.y * b.y, a.z * b.z};
}
ABREAST_INLINE Vec3 abs(const Vec3& a) { return {abs(a.x), abs(a.y), abs(a.z)}; }
ABREAST_INLINE Vec3 min(const Vec3& a, const Vec3& b) {
  return {min(a.x, b.x), min(a.y, b.y), min(a.z, b.z)};
}
ABREAST_INLINE Vec3 max(const Vec3& a, const Vec3& b) {
  return {max(a.x, b.x), max(a.y, b.y), max(a.z, b.z)};
}
ABREAST_INLINE Vec3 cross(const Vec3& a, const Vec3& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
// sum + a x b, in six fused operations instead of nine.
ABREAST_INLINE Vec3 add_cross(const Vec3& sum, const Vec3& a, const Vec3& b) {
  return {sum.x + a.y * b.z - a.z * b.y, sum.y + a.z * b.x - a.x * b.z,
          sum.z + a.x * b.y - a.y * b.x};
}
ABREAST_INLINE Vec3 select(Mask mask, const Vec3& yes, const Vec3& no) {
  return {select(mask, yes.x, no.x), select(mask, yes.y, no.y), select(mask, yes.z, no.z)};
}
// `fallback` where the vector is too short to have a direction.
ABREAST_INLINE Vec3 direction(const Vec3& a, const Vec3& fallback, double shortest = kTiny) {
  const Real length = norm(a);
  return select(length < shortest, fallback, a * (1 / length));
}

ABREAST_INLINE Mat3 identity() { return {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}; }
ABREAST_INLINE Vec3 operator*(const Mat3& m, const Vec3& v) {
  return m.x * v.x + m.y * v.y + m.z * v.z;
}
ABREAST_INLINE Mat3 operator*(const Mat3& a, const Mat3& b) { return {a * b.x, a * b.y, a * b.z}; }
// A world vector in the frame's own axes.
ABREAST_INLINE Vec3 into(const Mat3& frame, const Vec3& v) {
  return {dot(frame.x, v), dot(frame.y, v), dot(frame.z, v)};
}

ABREAST_INLINE Mat3 full(const Sym3& s) {
  return {{s.xx, s.xy, s.xz}, {s.xy, s.yy, s.yz}, {s.xz, s.yz, s.zz}};
}
ABREAST_INLINE Vec3 operator*(const Sym3& s, const Vec3& v) { return full(s) * v; }
ABREAST_INLINE Sym3 operator+(const Sym3& a, const Sym3& b) {
  return {a.xx + b.xx, a.yy + b.yy, a.zz + b.zz, a.xy + b.xy, a.xz + b.xz, a.yz + b.yz};
}
// The upper triangle of s + a b^T. The caller's terms must be symmetric in their sum.
ABREAST_INLINE Sym3 add_outer(const Sym3& s, const Vec3& a, const Vec3& b) {
  return {s.xx + a.x * b.x, s.yy + a.y * b.y, s.zz + a.z * b.z,
          s.xy + a.x * b.y, s.xz + a.x * b.z, s.yz + a.y * b.z};
}
ABREAST_INLINE Mat3 add_outer(const Mat3& m, const Vec3& a, const Vec3& b) {
  return {m.x + a * b.x, m.y + a * b.y, m.z + a * b.z};
}
// R S R^T
ABREAST_INLINE Sym3 rotate(const Mat3& r, const Sym3& s) {
  const Mat3 t = r * full(s);
  const Sym3 first{t.x.x * r.x.x, t.x.y * r.x.y, t.x.z * r.x.z,
                   t.x.x * r.x.y, t.x.x * r.x.z, t.x.y * r.x.z};
  return add_outer(add_outer(first, t.y, r.y), t.z, r.z);
}

ABREAST_INLINE Quat operator*(const Quat& a, const Quat& b) {
  return {a.w * b.w - dot(a.v, b.v), add_cross(b.v * a.w + a.v * b.w, a.v, b.v)};
}
ABREAST_INLINE Quat conjugate(const Quat& q) { return {q.w, -q.v}; }
// A zero quaternion becomes the identity.
ABREAST_INLINE Quat normalized(const Quat& q) {
  const Real length = sqrt(dot(q.v, q.v) + q.w * q.w);
  const Mask zero = length < kTiny;
  const Real scale = select(zero, 0, 1 / length);
  return {select(zero, 1, q.w * scale), q.v * scale};
}
ABREAST_INLINE Mat3 matrix(const Quat& q) {
  const Vec3 twice = q.v + q.v;
  const Vec3 turn = twice * q.w;
  const Vec3& v = q.v;
  return {{1 - twice.y * v.y - twice.z * v.z, twice.x * v.y + turn.z, twice.x * v.z - turn.y},
          {twice.x * v.y - turn.z, 1 - twice.x * v.x - twice.z * v.z, twice.y * v.z + turn.x},
          {twice.x * v.z + turn.y, twice.y * v.z - turn.x, 1 - twice.x * v.x - twice.y * v.y}};
}
// The rotation by a rotation vector, and back. The vector's length is at most pi.
ABREAST_INLINE Quat exponential(const Vec3& turn) {
  const Real angle = norm(turn);
  const SinCos half = sincos(angle * 0.5);
  return {half.cos, turn * select(angle < kTiny, 0.5, half.sin / angle)};
}
inline Vec3 logarithm(const Quat& q) {
  const Real angle = 2 * atan2(norm(q.v), q.w);
  return direction(q.v, {1, 0, 0}) * select(angle > kPi, angle - 2 * kPi, angle);
}

}  // namespace ABREAST_LANES
