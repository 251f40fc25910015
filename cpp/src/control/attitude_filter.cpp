#include "control/attitude_filter.h"

namespace abreast::control {
namespace {

constexpr double kGravity = 9.81;

}  // namespace

AttitudeFilter AttitudeFilter::load(const double* numbers) {
  return {rotation_at(numbers), vector_at(numbers + 4)};
}

void AttitudeFilter::store(double* numbers) const {
  std::ranges::copy(gyro_bias, std::ranges::copy(attitude, numbers).out);
}

AttitudeFilter AttitudeFilter::starting_from(const Vector& acceleration) {
  const double felt = length(acceleration);
  if (!(std::abs(felt - kGravity) < 0.2 * kGravity)) return {};
  // The least rotation that takes the acceleration to z. Upside down, any half turn will do.
  const auto [x, y, z] = acceleration;
  return {felt + z > 1e-9 ? normalized({felt + z, y, -x, 0}) : Rotation{0, 1, 0, 0}, {}};
}

void AttitudeFilter::update(const Vector& angular_velocity, const Vector& acceleration,
                            double period, double gain, double bias_gain) {
  // In free fall the accelerometer says nothing about "up".
  const double felt = length(acceleration);
  const double weight = felt > 0.1 * kGravity ? 1 / felt : 0;
  const Vector error = cross(down_in(attitude), acceleration);
  Vector turn{};
  for (int i = 0; i < 3; ++i) {
    gyro_bias[i] -= bias_gain * weight * error[i] * period;
    turn[i] = (angular_velocity[i] - gyro_bias[i] + gain * weight * error[i]) * period;
  }
  attitude = turned(attitude, turn);
}

}  // namespace abreast::control
