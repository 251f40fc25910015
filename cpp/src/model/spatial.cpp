#include "model/spatial.h"

#include <algorithm>
#include <numbers>

namespace abreast::spatial {
namespace {

// The matrix as seen from the turned frame.
Matrix3 in_frame(const Matrix3& matrix, const Quaternion& rotation) {
  const Matrix3 axes = axes_of(rotation);
  Matrix3 result;
  for (int j = 0; j < 3; ++j) {
    const Vector3 image{dot(matrix[0], axes[j]), dot(matrix[1], axes[j]), dot(matrix[2], axes[j])};
    for (int i = 0; i < 3; ++i) result[i][j] = dot(axes[i], image);
  }
  return result;
}

}  // namespace

double norm(const Quaternion& q) {
  return std::sqrt(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3]);
}

Quaternion normalized(const Quaternion& q) {
  const double length = norm(q);
  return {q[0] / length, q[1] / length, q[2] / length, q[3] / length};
}

Quaternion inverse(const Quaternion& q) { return {q[0], -q[1], -q[2], -q[3]}; }

Quaternion operator*(const Quaternion& a, const Quaternion& b) {
  return {a[0] * b[0] - a[1] * b[1] - a[2] * b[2] - a[3] * b[3],
          a[0] * b[1] + a[1] * b[0] + a[2] * b[3] - a[3] * b[2],
          a[0] * b[2] - a[1] * b[3] + a[2] * b[0] + a[3] * b[1],
          a[0] * b[3] + a[1] * b[2] - a[2] * b[1] + a[3] * b[0]};
}

Vector3 rotate(const Quaternion& rotation, const Vector3& vector) {
  const Vector3 imaginary{rotation[1], rotation[2], rotation[3]};
  const Vector3 twice = cross(imaginary, vector) * 2;
  return vector + twice * rotation[0] + cross(imaginary, twice);
}

Quaternion about_axis(const Vector3& unit, double angle) {
  const Vector3 imaginary = unit * std::sin(angle / 2);
  return {std::cos(angle / 2), imaginary[0], imaginary[1], imaginary[2]};
}

Quaternion turning_z_to(const Vector3& unit) {
  const Vector3 axis = cross(unit_axis(2), unit);
  const double sine = norm(axis);
  return about_axis(sine < 1e-10 ? unit_axis(0) : axis / sine, std::atan2(sine, unit[2]));
}

Quaternion with_axes(const Vector3& x, const Vector3& y, const Vector3& z) {
  // Each line is the quaternion times one of its own components. Take one that is not small.
  if (x[0] + y[1] + z[2] > 0) {
    return normalized({1 + x[0] + y[1] + z[2], y[2] - z[1], z[0] - x[2], x[1] - y[0]});
  }
  if (x[0] > y[1] && x[0] > z[2]) {
    return normalized({y[2] - z[1], 1 + x[0] - y[1] - z[2], y[0] + x[1], z[0] + x[2]});
  }
  if (y[1] > z[2]) {
    return normalized({z[0] - x[2], y[0] + x[1], 1 - x[0] + y[1] - z[2], z[1] + y[2]});
  }
  return normalized({x[1] - y[0], z[0] + x[2], z[1] + y[2], 1 - x[0] - y[1] + z[2]});
}

Matrix3 axes_of(const Quaternion& rotation) {
  return {rotate(rotation, unit_axis(0)), rotate(rotation, unit_axis(1)),
          rotate(rotation, unit_axis(2))};
}

Pose operator*(const Pose& outer, const Pose& inner) {
  return {outer * inner.position, outer.rotation * inner.rotation};
}

Vector3 operator*(const Pose& pose, const Vector3& point) {
  return pose.position + rotate(pose.rotation, point);
}

Pose inverse(const Pose& pose) {
  const Quaternion back = inverse(pose.rotation);
  return {rotate(back, pose.position * -1), back};
}

// Jacobi's method. Any eigensolver gives the same inertia, but the signs of the axes, and the axes
// themselves where two values are equal, show in sensors and fluid drag. Starting from no rotation
// and removing the largest product of inertia each time gives the frame that MuJoCo reports.
PrincipalAxes principal_axes(const Matrix3& symmetric, double precision) {
  double scale = 0;
  for (const Vector3& row : symmetric) {
    for (const double element : row) scale = std::max(scale, std::abs(element));
  }
  const double tolerance = precision * scale;

  Quaternion rotation = kNoRotation;
  Matrix3 turned = symmetric;
  for (int iteration = 0; iteration < 100; ++iteration) {
    const Vector3 product{std::abs(turned[1][2]), std::abs(turned[0][2]), std::abs(turned[0][1])};
    const int axis = static_cast<int>(std::ranges::max_element(product) - product.begin());
    if (product[axis] <= tolerance) break;
    const int i = axis == 0 ? 1 : 0;
    const int j = axis == 2 ? 1 : 2;
    const double cotangent = (turned[j][j] - turned[i][i]) / (2 * turned[i][j]);
    const double angle = std::atan2(cotangent >= 0 ? 1 : -1, std::abs(cotangent)) / 2;
    rotation = normalized(rotation * about_axis(unit_axis(axis), axis == 1 ? angle : -angle));
    turned = in_frame(symmetric, rotation);
  }

  Vector3 values{turned[0][0], turned[1][1], turned[2][2]};
  const double as_good_as_equal = std::max(tolerance, 1e-12 * scale);
  for (const int i : {0, 1, 0}) {
    if (values[i] + as_good_as_equal >= values[i + 1]) continue;
    std::swap(values[i], values[i + 1]);
    rotation = rotation * about_axis(unit_axis((i + 2) % 3), std::numbers::pi / 2);
  }
  return {normalized(rotation), values};
}

std::vector<Pose> world_poses(const ModelData& model) {
  std::vector<Pose> poses(model.bodies.size());
  for (std::size_t i = 1; i < poses.size(); ++i) {
    poses[i] = poses[model.bodies[i].parent] * model.bodies[i].pose;
  }
  return poses;
}

Pose after_joint(const ModelData& model, const Joint& joint, const Pose& before,
                 std::span<const double> qpos) {
  const double* q = &qpos[joint.qpos_address];
  const auto unit = [](const Quaternion& given) {
    return norm(given) < kTiny ? kNoRotation : normalized(given);
  };
  if (joint.type == JointType::kFree) return {{q[0], q[1], q[2]}, unit({q[3], q[4], q[5], q[6]})};
  const double travel = *q - model.qpos0[joint.qpos_address];
  if (joint.type == JointType::kSlide) return {before * (joint.axis * travel), before.rotation};
  const Quaternion turn = joint.type == JointType::kBall ? unit({q[0], q[1], q[2], q[3]})
                                                         : about_axis(joint.axis, travel);
  return before * Pose{joint.anchor - rotate(turn, joint.anchor), turn};
}

Pose pose_at(const ModelData& model, int body, std::span<const double> qpos) {
  if (body == 0) return {};
  const Body& own = model.bodies[body];
  Pose pose = pose_at(model, own.parent, qpos) * own.pose;
  for (int i = 0; i < own.joint_count; ++i)
    pose = after_joint(model, model.joints[own.first_joint + i], pose, qpos);
  return pose;
}

}  // namespace abreast::spatial
