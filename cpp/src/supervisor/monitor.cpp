#include "supervisor/monitor.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace abreast::supervisor {
namespace {

using Fault = Supervisor::Fault;

// These two are Controller's own bounds on a reading, and on a quaternion's squared length.
constexpr double kLargestReading = 1e9, kUnitTolerance = 0.1;
constexpr double kGravity = 9.81;
// s: the accelerometer corrects the gyroscope's drift this slowly, so that footfalls average out.
constexpr double kLevellingTime = 1;

double dot(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

std::array<double, 3> normalized(std::array<double, 3> vector) {
  const double length = std::sqrt(dot(vector, vector));
  for (double& value : vector) value = length > 0 ? value / length : 0;
  return vector;
}

}  // namespace

bool is_sound(std::span<const double> reading, std::size_t size) noexcept {
  return reading.size() == size &&
         std::ranges::all_of(reading, [](double x) { return std::abs(x) <= kLargestReading; });
}

Monitor::Monitor(const SupervisorSettings& settings)
    : max_age_(settings.max_age),
      max_overshoot_(settings.max_overshoot),
      can_fall_(settings.max_tilt < std::numbers::pi),
      least_cosine_(std::cos(settings.max_tilt)),
      upright_(normalized(settings.up)) {}

const char* Monitor::update_up(const Readings& readings, double elapsed) noexcept {
  const std::span<const double> q = readings.orientation, spin = readings.angular_velocity,
                                felt = readings.acceleration;
  if (!q.empty() || felt.empty()) {
    if (!is_sound(q, 4) || std::abs(dot(q, q) - 1) > kUnitTolerance) return "orientation";
    up_ = normalized({2 * (q[1] * q[3] - q[0] * q[2]), 2 * (q[2] * q[3] + q[0] * q[1]),
                      q[0] * q[0] - q[1] * q[1] - q[2] * q[2] + q[3] * q[3]});
    return nullptr;
  }
  // A complementary filter serves an IMU that gives no orientation.
  if (!is_sound(spin, 3)) return "angular_velocity";
  if (!is_sound(felt, 3)) return "acceleration";
  const double step = elapsed > 0 ? std::min(elapsed, kLevellingTime) : 0;
  const double trust = up_ == Vector{} ? 1 : step / kLevellingTime;
  Vector next{};
  for (int i = 0; i < 3; ++i) {
    const int j = (i + 1) % 3, k = (i + 2) % 3;
    const double turned = up_[i] + step * (up_[j] * spin[k] - up_[k] * spin[j]);
    next[i] = (1 - trust) * turned + trust * felt[i] / kGravity;
  }
  up_ = normalized(next);
  return nullptr;
}

Finding Monitor::check(const Readings& readings, std::span<const JointControl> joints, double age,
                       double elapsed) noexcept {
  // Readings from the future mean that two clocks are in use, so that their age is unknown.
  if (!(std::abs(age) <= max_age_)) return {Fault::kStaleReadings};
  if (const char* name = can_fall_ ? update_up(readings, elapsed) : nullptr)
    return {Fault::kBadReading, name};
  if (!is_sound(readings.joint_positions, joints.size()))
    return {Fault::kBadReading, "joint_positions"};
  if (!is_sound(readings.joint_velocities, joints.size()))
    return {Fault::kBadReading, "joint_velocities"};
  // These may be absent. If they are given, a wild value shows a failing sensor, used or not.
  for (const auto& [reading, name] : {std::pair{readings.orientation, "orientation"},
                                      {readings.angular_velocity, "angular_velocity"},
                                      {readings.acceleration, "acceleration"},
                                      {readings.joint_efforts, "joint_efforts"},
                                      {readings.foot_forces, "foot_forces"},
                                      {readings.command, "command"}}) {
    if (!is_sound(reading, reading.size())) return {Fault::kBadReading, name};
  }
  if (can_fall_ && dot(up_, upright_) < least_cosine_) return {Fault::kFall};
  for (std::size_t i = 0; i < joints.size(); ++i) {
    const double position = readings.joint_positions[i];
    if (std::max(joints[i].low - position, position - joints[i].high) > max_overshoot_)
      return {Fault::kJointLimit, joints[i].name.c_str()};
  }
  return {};
}

}  // namespace abreast::supervisor
