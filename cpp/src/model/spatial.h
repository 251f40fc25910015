// Vectors, rotations and poses, for the work done while a model is loaded.
#pragma once

#include <array>
#include <cmath>
#include <span>

#include "model/data.h"

// The operators have a namespace of their own, as Vector3 is a std::array.
namespace abreast::spatial {

using Matrix3 = std::array<Vector3, 3>;  // rows

constexpr Quaternion kNoRotation{1, 0, 0, 0};
constexpr double kTiny = 1e-14;  // a length or a mass below this counts as none

inline Vector3 operator+(const Vector3& a, const Vector3& b) {
  return {a[0] + b[0], a[1] + b[1], a[2] + b[2]};
}
inline Vector3 operator-(const Vector3& a, const Vector3& b) {
  return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}
inline Vector3 operator*(const Vector3& a, double factor) {
  return {a[0] * factor, a[1] * factor, a[2] * factor};
}
inline Vector3 operator/(const Vector3& a, double divisor) {
  return {a[0] / divisor, a[1] / divisor, a[2] / divisor};
}
inline double dot(const Vector3& a, const Vector3& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}
inline Vector3 cross(const Vector3& a, const Vector3& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}
inline double norm(const Vector3& a) { return std::sqrt(dot(a, a)); }
inline Vector3 unit_axis(int axis) {
  Vector3 result{};
  result[axis] = 1;
  return result;
}

double norm(const Quaternion& rotation);
Quaternion normalized(const Quaternion& rotation);
Quaternion inverse(const Quaternion& rotation);
Quaternion operator*(const Quaternion& outer, const Quaternion& inner);
Vector3 rotate(const Quaternion& rotation, const Vector3& vector);

Quaternion about_axis(const Vector3& unit, double angle);
Quaternion turning_z_to(const Vector3& unit);  // the least such rotation
Quaternion with_axes(const Vector3& x, const Vector3& y, const Vector3& z);
Matrix3 axes_of(const Quaternion& rotation);  // one per row

Pose operator*(const Pose& outer, const Pose& inner);
Vector3 operator*(const Pose& pose, const Vector3& point);
Pose inverse(const Pose& pose);

// A symmetric matrix is R diag(values) R', with the values in falling order.
struct PrincipalAxes {
  Quaternion rotation = kNoRotation;
  Vector3 values{};
};
// Products of inertia may remain, up to `precision` times the largest element.
PrincipalAxes principal_axes(const Matrix3& symmetric, double precision = 4e-15);

// From xx, yy, zz, xy, xz, yz.
inline Matrix3 symmetric_matrix(const std::array<double, 6>& m) {
  return {{{m[0], m[3], m[4]}, {m[3], m[1], m[5]}, {m[4], m[5], m[2]}}};
}

// Each body's frame in the world at qpos0.
std::vector<Pose> world_poses(const ModelData& model);

// The frame of a joint's body once the joint has moved to its place in `qpos`. Both are in the
// world.
Pose after_joint(const ModelData& model, const Joint& joint, const Pose& before,
                 std::span<const double> qpos);
// One body's frame in the world.
Pose pose_at(const ModelData& model, int body, std::span<const double> qpos);

}  // namespace abreast::spatial
